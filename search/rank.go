package search

import (
	"math"
	"slices"
)

// rescoreWindow is how many of the best matches get a closer look.
const rescoreWindow = 50

// A ranking is the start of the one order that a query gives the documents.
type ranking struct {
	request *request
	meaning scorer
	named   []int // those that the query is the id or name of, sorted
	nameFit Fit   // of the named
	docs    []int // the named, and then those that scored
	counts
}

// counts are of all that matched.
type counts struct {
	matches  int
	distinct int // counting each set of variants once
}

func (r *ranking) isNamed(doc int) bool {
	_, found := slices.BinarySearch(r.named, doc)
	return found
}

// rank ranks at least so many documents, and enough to have so many that are
// not variants of each other, as far as there are such.
func (x *Index) rank(q Query, documents, distinct int) ranking {
	p := x.parse(q.Text)
	named, closest := x.lookUp(q, p)
	r := ranking{meaning: x.newScorer(q, p), named: slices.Sorted(slices.Values(named)), nameFit: fitOfName(p, closest)}
	if r.nameFit == Good { // an id is no request to be read
		q.Reading = Reading{}
	}
	r.request = x.newRequest(p, q.Reading, q.Closeness != nil)
	for n := max(documents, distinct, rescoreWindow); ; n *= 8 {
		var best []candidate
		best, r.counts = x.bestByScore(r.request.allTerms, r.meaning, q.Keep, r.named, n)
		x.rescore(r.request, r.meaning, best[:min(len(best), rescoreWindow)])
		r.docs = append(make([]int, 0, len(named)+len(best)), named...)
		for _, c := range best {
			r.docs = append(r.docs, c.doc())
		}
		if len(r.docs) == r.matches || len(x.variants.leaders(r.docs, distinct)) == distinct {
			return r
		}
	}
}

// A candidate packs a positive score and a document so that the lesser is the
// better: a higher score, or else an earlier document.
type candidate uint64

func newCandidate(score float32, doc int) candidate {
	return candidate(^math.Float32bits(score))<<32 | candidate(doc)
}

func (c candidate) score() float32 { return math.Float32frombits(^uint32(c >> 32)) }
func (c candidate) doc() int       { return int(uint32(c)) }

// bestByScore returns the n kept documents with the best scores, in order.
// The named, which are sorted, are counted and left out.
func (x *Index) bestByScore(terms []weightedTerm, meaning scorer, keep func(int) bool, named []int, n int) (best []candidate, found counts) {
	isRepeat, repeats := x.variants.newRepeatTest(), 0
	for _, doc := range named {
		if isRepeat(doc) {
			repeats++
		}
	}
	found.matches = len(named)
	best = make([]candidate, 0, min(2*n, len(x.docs)))
	var bar float32 // no score up to this is among the best n
	for i := range x.segments {
		first := i * segmentSize
		docs := x.docs[first:min(first+segmentSize, len(x.docs))]
		var scores [segmentSize]uint32
		x.segments[i].accumulate(terms, &scores)
		meaning.add(first, scores[:len(docs)])
		for ; len(named) > 0 && named[0] < first+segmentSize; named = named[1:] {
			scores[named[0]-first] = 0
		}
		sets := x.variants.setOf[first:][:len(docs)]
		for j, score := range scores[:len(docs)] {
			if keep != nil && score > 0 && !keep(first+j) {
				continue
			}
			found.matches += int(min(score, 1))
			if sets[j] != alone && score > 0 && isRepeat(first+j) {
				repeats++
			}
			if float32(score)*x.maxBoost <= bar {
				continue
			}
			if best = append(best, newCandidate(float32(score)*docs[j].boost, first+j)); len(best) == 2*n {
				slices.Sort(best)
				best, bar = best[:n], best[n-1].score()
			}
		}
	}
	slices.Sort(best)
	found.distinct = found.matches - repeats
	return best[:min(n, len(best))], found
}

// rescore raises the candidates in which words of the query stand together and
// those that it names, lowers those that are for something narrower than was
// asked, and sorts them again.
func (x *Index) rescore(r *request, meaning scorer, best []candidate) {
	cost := unaskedWordCost
	if meaning.closeness != nil {
		cost = unaskedWordCostWithMeaning
	}
	wanted := newPairSet(r.pairs)
	for i, c := range best {
		d := &x.docs[c.doc()]
		score := float64(c.score()/d.boost) + x.pairScore(wanted, c.doc())
		score *= r.nameFactor(d) * (1 - cost*x.unaskedWords(r, d))
		best[i] = newCandidate(float32(score)*d.boost, c.doc())
	}
	slices.Sort(best)
}

// pairScore is what a document gains for the wanted pairs that it has.
func (x *Index) pairScore(wanted *pairSet, doc int) float64 {
	d := &x.docs[doc]
	own := x.segments[doc/segmentSize].pairs[d.pairsStart:][:d.allPairs]
	inHead, inBody := wanted.count(own[:d.headPairs]), wanted.count(own[d.headPairs:])
	return (headPairBonus*float64(inHead) + bodyPairBonus*float64(inBody)) * x.rareWordScore()
}

// titleTerms are the first terms of a document's title, and then stopWord.
type titleTerms [6]term

// unaskedWords counts the words of a document's title that the query lacks, a
// common one as a fraction. The rarer they are, the narrower the document is:
// "mongodb" says much of mongodb-performance-advisor, and "engineer" little of
// performance-engineer.
func (x *Index) unaskedWords(r *request, d *indexed) float64 {
	unasked, rareWord := 0.0, x.rareWordRarity()
	for _, t := range d.title {
		if t == stopWord {
			break
		}
		unasked += (1 - r.asked(t)) * min(1, x.rarityOf(t)/rareWord)
	}
	return min(unasked, maxUnaskedWords)
}

func (x *Index) rarityOf(t term) float64 {
	return rarity(float64(x.vocabulary.entries[t].presence)/fullPresence, len(x.docs))
}

// rareWordScore is the most that a document can score for one rare word.
func (x *Index) rareWordScore() float64 { return scoreScale * maxImpact * x.rareWordRarity() }

// rareWordRarity is the rarity of a word that only a few documents have.
func (x *Index) rareWordRarity() float64 {
	const few = 3
	return rarity(few, max(len(x.docs), 2*few))
}

package search

import (
	"math"
	"slices"
)

const (
	// pairWindow is how many of the best matches are reordered by word pairs.
	pairWindow = 50
	// copyWindow is how far down to look for documents that are not copies.
	copyWindow = 1000
)

// rank returns at least the best n matches, if there are so many, and their
// total. The named documents come first, and then those that match by words.
func (x *Index) rank(p *parsedQuery, named []int, keep func(int) bool, n int) (ranked []int, total int) {
	skipped := slices.Sorted(slices.Values(named))
	for n = max(n, pairWindow); ; n = copyWindow {
		best, matches := x.bestByWords(p.terms, skipped, keep, n)
		x.rewardPairs(p.pairs, best[:min(len(best), pairWindow)])
		ranked = append(make([]int, 0, len(named)+len(best)), named...)
		for _, c := range best {
			ranked = append(ranked, c.doc())
		}
		if x.deferCopies(ranked[:min(len(ranked), copyWindow)]) || len(best) == matches || n >= copyWindow {
			return ranked, len(named) + matches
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

// bestByWords returns the n kept documents with the best BM25F scores, in order,
// and how many scored at all. It leaves out the skipped, which are sorted.
func (x *Index) bestByWords(terms []weightedTerm, skipped []int, keep func(int) bool, n int) (best []candidate, matches int) {
	if len(terms) == 0 {
		return nil, 0
	}
	best = make([]candidate, 0, min(2*n, len(x.docs)))
	var bar float32 // n candidates have at least this score
	for i := range x.segments {
		first := i * segmentSize
		var scores [segmentSize]uint32
		x.segments[i].accumulate(terms, &scores)
		for ; len(skipped) > 0 && skipped[0] < first+segmentSize; skipped = skipped[1:] {
			scores[skipped[0]-first] = 0
		}
		docs := x.docs[first:min(first+segmentSize, len(x.docs))]
		for j, score := range scores[:len(docs)] {
			if keep != nil && score > 0 && !keep(first+j) {
				continue
			}
			matches += int(min(score, 1))
			if float32(score) <= bar {
				continue
			}
			if best = append(best, newCandidate(float32(score)*docs[j].standing(), first+j)); len(best) == 2*n {
				slices.Sort(best)
				best, bar = best[:n], best[n-1].score()
			}
		}
	}
	slices.Sort(best)
	return best[:min(n, len(best))], matches
}

// rewardPairs raises the candidates in which words of the query stand together,
// and sorts them again.
func (x *Index) rewardPairs(pairs []pair, best []candidate) {
	if len(pairs) == 0 {
		return
	}
	var wanted pairSet
	for _, p := range pairs {
		wanted.add(p)
	}
	const rareDocuments = 3
	rareWord := scoreScale * maxImpact * rarity(rareDocuments, max(len(x.docs), 2*rareDocuments))
	for i, c := range best {
		d := &x.docs[c.doc()]
		own := x.segments[c.doc()/segmentSize].pairs[d.pairsStart:][:d.allPairs]
		bonus := headPairBonus*float64(wanted.count(own[:d.headPairs])) + bodyPairBonus*float64(wanted.count(own[d.headPairs:]))
		best[i] = newCandidate(c.score()+float32(bonus*rareWord)*d.standing(), c.doc())
	}
	slices.Sort(best)
}

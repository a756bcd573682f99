package search

import (
	"math"
	"sync"
)

// A field is a part of a document with its own weight. All but the body are the head.
type field int

const (
	titleField    field = iota // id and name
	keywordsField              // keywords and group
	summaryField
	bodyField
	fieldCount
)

// An analysis is what is kept of a document's text until its segment is built.
type analysis struct {
	counts    []termCount
	lengths   [fieldCount]int
	pairs     []pair // distinct, in order of appearance
	headPairs int    // how many of them are from the head
}

type termCount struct {
	term    term
	inField [fieldCount]uint8
}

// A token is a word, or a part of one, that is not a stop word.
type token struct {
	word uint32 // its number in the vocabulary
	term term
	hash uint32 // hashStem of its term
}

// A spelling is a word as it was written, case and all.
type spelling struct {
	start  uint32 // of its tokens, the whole word first
	count  uint8
	inHead bool // the vocabulary was told so
}

// maxSpellings bounds an analyzer's cache, which then starts afresh.
const maxSpellings = 1 << 17

// A sharedVocabulary is a vocabulary that several analyzers are filling.
type sharedVocabulary struct {
	sync.Mutex
	*vocabulary
}

// An analyzer turns documents into analyses, on one goroutine. It remembers the
// spellings it has met, so that most words cost one hash lookup and no lock.
type analyzer struct {
	shared   *sharedVocabulary
	maxPairs int

	cache     stringTable
	spellings []spelling
	tokens    []token

	place    []uint32 // by term: where it is in counts, if that entry agrees
	hasPair  pairSet
	result   *analysis
	sketch   sketcher
	previous uint32 // the hash of the word before, or 0
}

// analyze fills result, reusing its memory, and returns the document's sketch.
func (a *analyzer) analyze(d *Document, result *analysis) sketch {
	if len(a.spellings) > maxSpellings {
		a.cache, a.spellings, a.tokens = stringTable{}, a.spellings[:0], a.tokens[:0]
	}
	*result = analysis{counts: result.counts[:0], pairs: result.pairs[:0]}
	a.result = result
	a.sketch.reset()

	a.addText(titleField, d.ID)
	a.addText(titleField, d.Name)
	a.addText(keywordsField, d.Group)
	for _, keyword := range d.Keywords {
		a.addText(keywordsField, keyword)
	}
	a.addText(summaryField, d.Summary)
	result.headPairs = len(result.pairs)
	a.addText(bodyField, d.Body)

	for _, p := range result.pairs {
		a.hasPair.remove(p)
	}
	return a.sketch.finish()
}

func (a *analyzer) addText(f field, text string) {
	text = normalize(text)
	a.previous = 0
	splitWords(text, func(start, end int) { a.addWord(f, text[start:end]) })
}

func (a *analyzer) addWord(f field, word string) {
	n, ok := a.cache.find(word)
	if !ok {
		n = a.learn(word)
	}
	s := &a.spellings[n]
	if s.count == 0 {
		return
	}
	tokens := a.tokens[s.start:][:s.count]
	if f != bodyField && !s.inHead {
		s.inHead = true
		a.markInHead(tokens)
	}
	for _, t := range tokens {
		a.count(f, t)
	}
	if r := a.result; len(r.pairs) < a.maxPairs && a.previous != 0 {
		if p := pairOf(a.previous, tokens[0].hash); !a.hasPair.has(p) {
			a.hasPair.add(p)
			r.pairs = append(r.pairs, p)
		}
	}
	a.previous = tokens[0].hash
}

func (a *analyzer) count(f field, t token) {
	r := a.result
	i := a.place[t.term]
	if int(i) >= len(r.counts) || r.counts[i].term != t.term {
		i = uint32(len(r.counts))
		a.place[t.term] = i
		r.counts = append(r.counts, termCount{term: t.term})
	}
	count := &r.counts[i].inField[f]
	switch {
	case *count == 0:
		a.sketch.add(f, t.hash)
	case f == titleField: // a name that repeats the id says nothing new
		return
	}
	r.lengths[f]++
	if *count < math.MaxUint8 {
		*count++
	}
}

// learn adds a spelling to the cache and its words to the vocabulary.
func (a *analyzer) learn(word string) uint32 {
	start := len(a.tokens)
	var room [4]string
	for _, part := range appendParts(append(room[:0], word), word) {
		part = fold(part)
		a.shared.Lock()
		n, ok := a.shared.findWord(part)
		if !ok {
			a.shared.Unlock() // stemming is the slow part
			s := stem(part)
			a.shared.Lock()
			n = a.shared.addWord(part, s)
		}
		if t := a.shared.entries[n].stem; t != stopWord {
			a.tokens = append(a.tokens, token{n, t, hashStem(a.shared.table.at(t))})
		}
		size := len(a.shared.entries)
		a.shared.Unlock()
		if size > len(a.place) {
			a.place = append(a.place, make([]uint32, size-len(a.place))...)
		}
	}
	a.spellings = append(a.spellings, spelling{start: uint32(start), count: uint8(len(a.tokens) - start)})
	return a.cache.add(word)
}

func (a *analyzer) markInHead(tokens []token) {
	a.shared.Lock()
	defer a.shared.Unlock()
	for _, t := range tokens {
		a.shared.entries[t.word].headWord = true
		a.shared.entries[t.term].headTerm = true
	}
}

// hashStem is FNV-1a with a final mix, and never 0. It has no seed, so that
// ranking is the same in every process.
func hashStem[S string | []byte](stem S) uint32 {
	h := uint32(2166136261)
	for i := range len(stem) {
		h = (h ^ uint32(stem[i])) * 16777619
	}
	h = (h ^ h>>15) * 0x2c1b3c6d
	return max(1, h^h>>13)
}

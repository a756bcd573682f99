package search

import (
	"encoding/binary"
	"math/bits"
	"sync"
)

// A spelling is what a word, as it was written, means to the index.
type spelling struct {
	term     term   // or stopWord
	hash     uint32 // hashStem of its term
	hasParts bool
	inHead   bool // the vocabulary knows that it occurs outside bodies
}

// A sharedVocabulary is a vocabulary that several analyzers are filling.
type sharedVocabulary struct {
	sync.Mutex
	*vocabulary
}

const (
	cacheBits   = 16 // two megabytes, which answer for nine words in ten
	wordBatch   = 64
	cachedBytes = 16 // longer words are rare
)

// A spellingCache is one analyzer's view of the vocabulary. Indexing is bound by
// memory, so a slot holds the word's own bytes: a hit reads one cache line, and
// needs no lock, folding or stemming. A new word takes over its slot.
type spellingCache struct {
	shared *sharedVocabulary
	slots  []cacheSlot // a power of two of them
}

type cacheSlot struct {
	key wordKey
	spelling
}

// newSpellingCache returns a cache of a size to suit n documents.
func newSpellingCache(shared *sharedVocabulary, n int) spellingCache {
	const slotBitsPerDocument = 5
	return spellingCache{shared, make([]cacheSlot, 1<<min(cacheBits, bits.Len(uint(n))+slotBitsPerDocument))}
}

// A wordKey is a word of up to cachedBytes, padded with NUL, which no word holds.
// For a longer word it is zero.
type wordKey struct{ low, high uint64 }

// keyOf returns the key of the word text[:n].
func keyOf(text string, n int) wordKey {
	if n > cachedBytes {
		return wordKey{}
	}
	// Reading past the word and masking is quicker than copying just its bytes.
	var padded [cachedBytes]byte
	if len(text) >= cachedBytes {
		copy(padded[:], text[:cachedBytes])
	} else {
		copy(padded[:], text)
	}
	return wordKey{
		binary.LittleEndian.Uint64(padded[:8]) & (1<<(8*uint(n)) - 1),
		binary.LittleEndian.Uint64(padded[8:]) & (1<<(8*uint(max(n-8, 0))) - 1),
	}
}

func (c *spellingCache) slot(key wordKey) *cacheSlot {
	const golden = 0x9e3779b97f4a7c15
	return &c.slots[int((key.low+key.high*golden)*golden>>(64-cacheBits))&(len(c.slots)-1)]
}

// lookUp returns a word's spelling, and adds it to the vocabulary if it is new.
func (c *spellingCache) lookUp(word string, key wordKey, inHead bool) spelling {
	if key == (wordKey{}) {
		return c.shared.add(word, inHead)
	}
	slot := c.slot(key)
	if slot.key != key || inHead && !slot.inHead {
		*slot = cacheSlot{key, c.shared.add(word, inHead)}
	}
	return slot.spelling
}

// A pendingWord waits for its spelling until there are enough to fetch together.
type pendingWord struct {
	text string
	cacheSlot
}

// lookUpAll is lookUp for each word. Its first loop has no branch that depends
// on a slot, so the processor waits for all of them at once.
func (c *spellingCache) lookUpAll(words []pendingWord, inHead bool) {
	var found [wordBatch]cacheSlot
	for i := range words {
		found[i] = *c.slot(words[i].key)
	}
	for i := range words {
		if w := &words[i]; found[i].key == w.key && w.key.low != 0 && !inHead {
			w.spelling = found[i].spelling
		} else {
			w.spelling = c.lookUp(w.text, w.key, inHead)
		}
	}
}

func (v *sharedVocabulary) add(word string, inHead bool) spelling {
	var room [8]string
	s := spelling{hasParts: len(appendParts(room[:0], word)) > 0, inHead: inHead}
	word = fold(word)

	v.Lock()
	defer v.Unlock()
	n, ok := v.findWord(word)
	if !ok {
		v.Unlock() // stemming is the slow part
		stemmed := stem(word)
		v.Lock()
		n = v.addWord(word, stemmed)
	}
	if s.term = v.entries[n].stem; s.term != stopWord {
		s.hash = hashStem(v.table.at(s.term))
		if inHead {
			v.entries[n].headWord, v.entries[s.term].headTerm = true, true
		}
	}
	return s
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

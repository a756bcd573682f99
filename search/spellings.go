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
	cacheBits   = 14 // half a megabyte; more only trades misses here for misses in the processor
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
	word [2]uint64 // padded with NUL, which no word holds
	spelling
}

// newSpellingCache returns a cache of a size to suit n documents.
func newSpellingCache(shared *sharedVocabulary, n int) spellingCache {
	const slotBitsPerDocument = 5
	return spellingCache{shared, make([]cacheSlot, 1<<min(cacheBits, bits.Len(uint(n))+slotBitsPerDocument))}
}

// lookUp returns the spelling of the word text[:n], and adds it to the
// vocabulary if it is new.
func (c *spellingCache) lookUp(text string, n int, inHead bool) spelling {
	word := text[:n]
	if len(word) > cachedBytes {
		return c.shared.add(word, inHead)
	}
	// Reading past the word and masking is quicker than copying its bytes.
	var padded [cachedBytes]byte
	if len(text) >= cachedBytes {
		copy(padded[:], text[:cachedBytes]) // a fixed size, so one instruction
	} else {
		copy(padded[:], word)
	}
	low := binary.LittleEndian.Uint64(padded[:8]) & (1<<(8*uint(n)) - 1)
	high := binary.LittleEndian.Uint64(padded[8:]) & (1<<(8*uint(max(n-8, 0))) - 1)
	const golden = 0x9e3779b97f4a7c15
	slot := &c.slots[int((low+high*golden)*golden>>(64-cacheBits))&(len(c.slots)-1)]
	if slot.word[0] != low || slot.word[1] != high || inHead && !slot.inHead {
		*slot = cacheSlot{[2]uint64{low, high}, c.shared.add(word, inHead)}
	}
	return slot.spelling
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

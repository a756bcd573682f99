package search

import "hash/maphash"

// A stringTable numbers distinct strings from 0. Unlike a map it holds no
// pointers and takes about 16 bytes a string beyond the text, which matters
// for a vocabulary of a million words. The zero value is empty.
type stringTable struct {
	seed  maphash.Seed
	text  []byte
	ends  []uint32 // string n is text[ends[n]:ends[n+1]]
	slots []uint32 // open addressing; a string's number plus one, or 0
}

func (t *stringTable) len() int { return max(0, len(t.ends)-1) }

func (t *stringTable) at(n uint32) []byte { return t.text[t.ends[n]:t.ends[n+1]] }

func (t *stringTable) find(s string) (n uint32, ok bool) {
	if len(t.slots) == 0 {
		return 0, false
	}
	mask := uint64(len(t.slots) - 1)
	for i := maphash.String(t.seed, s) & mask; t.slots[i] != 0; i = (i + 1) & mask {
		if n := t.slots[i] - 1; string(t.at(n)) == s {
			return n, true
		}
	}
	return 0, false
}

// add numbers s, which must not be in the table.
func (t *stringTable) add(s string) uint32 {
	if t.slots == nil {
		t.seed, t.ends = maphash.MakeSeed(), []uint32{0}
	}
	n := uint32(t.len())
	if 2*t.len() >= len(t.slots) {
		t.slots = make([]uint32, max(256, 2*len(t.slots)))
		for old := range n {
			t.place(old)
		}
	}
	t.text = append(t.text, s...)
	t.ends = append(t.ends, uint32(len(t.text)))
	t.place(n)
	return n
}

func (t *stringTable) place(n uint32) {
	mask := uint64(len(t.slots) - 1)
	i := maphash.Bytes(t.seed, t.at(n)) & mask
	for t.slots[i] != 0 {
		i = (i + 1) & mask
	}
	t.slots[i] = n + 1
}

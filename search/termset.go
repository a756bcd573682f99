package search

import "math/bits"

// A termSet is a bitmap of terms that also tells each one's place among them.
// That takes one read of memory, where a search of a sorted list takes a dozen,
// and a query asks for every term in every segment.
type termSet []termBlock

const termsPerBlock = 32

type termBlock struct {
	members uint32 // a bit for each term of the block
	before  uint32 // how many members the blocks before it have
}

// newTermSet returns the set of terms, which are sorted.
func newTermSet(terms []term) termSet {
	if len(terms) == 0 {
		return nil
	}
	set := make(termSet, terms[len(terms)-1]/termsPerBlock+1)
	for i, t := range terms {
		block := &set[t/termsPerBlock]
		if block.members == 0 {
			block.before = uint32(i)
		}
		block.members |= 1 << (t % termsPerBlock)
	}
	return set
}

// place returns how many members are less than t, if t is one.
func (set termSet) place(t term) (int, bool) {
	if int(t/termsPerBlock) >= len(set) {
		return 0, false
	}
	block, bit := set[t/termsPerBlock], uint32(1)<<(t%termsPerBlock)
	return int(block.before) + bits.OnesCount32(block.members&(bit-1)), block.members&bit != 0
}

package search

// A pair is the hash of two words that follow each other, stop words aside.
// Pairs only reorder documents that already match, so a collision (one in 200
// for a long document) costs little.
type pair uint16

func pairOf(first, second uint32) pair { return pair((first*31 + second) * 0x9e3779b1 >> 16) }

// pairsPerDocument is how many pairs each of n documents may keep. The opening
// of a text says most, and very large catalogs make do with less of it.
func pairsPerDocument(n int) int {
	const least, most, budget = 64, 384, 12 << 20
	return min(max(budget/max(n, 1), least), most)
}

type pairSet [1 << 16 / 64]uint64

func newPairSet(pairs []pair) *pairSet {
	var s pairSet
	for _, p := range pairs {
		s.add(p)
	}
	return &s
}

func (s *pairSet) has(p pair) bool { return s[p/64]&(1<<(p%64)) != 0 }
func (s *pairSet) add(p pair)      { s[p/64] |= 1 << (p % 64) }
func (s *pairSet) remove(p pair)   { s[p/64] &^= 1 << (p % 64) }

// count returns how many of pairs are in the set.
func (s *pairSet) count(pairs []pair) (n int) {
	for _, p := range pairs {
		n += int(s[p/64] >> (p % 64) & 1)
	}
	return n
}

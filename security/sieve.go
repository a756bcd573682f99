package security

const (
	sieveWidth   = 4
	sieveBuckets = 64 / sieveWidth
	allBuckets   = 1<<sieveBuckets - 1
)

// A sieve finds the places where one of many patterns may start, at the cost of
// one table lookup for each byte of text (the shift-and method). It compares
// only the first four bytes, and patterns share buckets, so every hit must be
// checked. Bit 16p+b of an entry says that a pattern of bucket b has that byte
// at position p.
type sieve [256]uint64

// add puts pattern in a bucket. Any byte may follow a short pattern.
func (v *sieve) add(pattern string, bucket int) {
	for p := range sieveWidth {
		bit := uint64(1) << (p*sieveBuckets + bucket)
		if p < len(pattern) {
			v[pattern[p]] |= bit
			continue
		}
		for b := range v {
			v[b] |= bit
		}
	}
}

// next returns the first offset, from i on, at which a pattern may start, and
// the set of buckets that it may be in. The set is empty at the end of s.
func (v *sieve) next(s string, i int) (at int, buckets uint16) {
	const complete = 64 - sieveBuckets
	var state uint64
	for ; i < len(s); i++ {
		state = (state<<sieveBuckets | allBuckets) & v[s[i]]
		if state>>complete != 0 {
			return i + 1 - sieveWidth, uint16(state >> complete)
		}
	}
	for ; i < len(s)+sieveWidth-2; i++ { // a short pattern may end the text
		if state = (state<<sieveBuckets | allBuckets) & v[0]; state>>complete != 0 {
			return i + 1 - sieveWidth, uint16(state >> complete)
		}
	}
	return len(s), 0
}

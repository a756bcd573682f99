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

// add puts pattern, of at least four bytes, in a bucket.
func (v *sieve) add(pattern string, bucket int) {
	for p := range sieveWidth {
		v[pattern[p]] |= 1 << (p*sieveBuckets + bucket)
	}
}

// next returns the first offset, from i on, at which a pattern may start, or len(s).
func (v *sieve) next(s string, i int) int {
	const complete = 64 - sieveBuckets
	var state uint64
	for ; i < len(s); i++ {
		state = (state<<sieveBuckets | allBuckets) & v[s[i]]
		if state>>complete != 0 {
			return i + 1 - sieveWidth
		}
	}
	return len(s)
}

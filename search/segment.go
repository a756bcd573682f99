package search

import "slices"

// A posting says that a document has a term. It packs the document's place in
// its segment above the term's impact there, so a sorted list is in document order.
type posting uint16

const (
	impactBits  = 6
	maxImpact   = 1<<impactBits - 1
	segmentSize = 1 << (16 - impactBits)
)

func (p posting) doc() int       { return int(p >> impactBits) }
func (p posting) impact() uint32 { return uint32(p & maxImpact) }

// A segment is the inverted index of up to segmentSize neighbouring documents.
// At that size a posting takes two bytes and needs no decoding, a segment's
// scores fit the processor's nearest cache, and nothing is ever merged.
type segment struct {
	terms    []term   // sorted
	starts   []uint32 // terms[i] has postings[starts[i]:starts[i+1]]
	postings []posting
	pairs    []pair // of all its documents; see indexed.pairsStart
}

func (s *segment) postingsOf(t term) []posting {
	i, ok := slices.BinarySearch(s.terms, t)
	if !ok {
		return nil
	}
	return s.postings[s.starts[i]:s.starts[i+1]]
}

// has reports whether the segment's doc-th document has the term.
func (s *segment) has(doc int, t term) bool {
	list := s.postingsOf(t)
	i, _ := slices.BinarySearch(list, posting(doc<<impactBits))
	return i < len(list) && list[i].doc() == doc
}

// accumulate adds each term's weighted impact to the scores of its documents.
func (s *segment) accumulate(terms []weightedTerm, scores *[segmentSize]uint32) {
	for _, t := range terms {
		for _, p := range s.postingsOf(t.term) {
			scores[p.doc()] += t.weight * p.impact()
		}
	}
}

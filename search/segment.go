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
	terms    termSet
	starts   []uint32 // the i-th term has postings[starts[i]:starts[i+1]]
	postings []posting
	pairs    []pair // of all its documents; see indexed.pairsStart
}

func (s *segment) postingsOf(t term) []posting {
	i, ok := s.terms.place(t)
	if !ok {
		return nil
	}
	return s.postings[s.starts[i]:s.starts[i+1]]
}

// impactOf returns a term's impact in the segment's doc-th document, or 0.
func (s *segment) impactOf(doc int, t term) uint32 {
	list := s.postingsOf(t)
	if i, _ := slices.BinarySearch(list, posting(doc<<impactBits)); i < len(list) && list[i].doc() == doc {
		return list[i].impact()
	}
	return 0
}

func (s *segment) has(doc int, t term) bool { return s.impactOf(doc, t) > 0 }

// listsPerBatch is more than a processor waits for at once, and fits on the stack.
const listsPerBatch = 32

// accumulate adds each term's weighted impact to the scores of its documents.
func (s *segment) accumulate(terms []weightedTerm, scores *[segmentSize]uint32) {
	// The lists of a batch are all begun before any is finished, so that the
	// waits for memory at their starts overlap.
	var lists [listsPerBatch][]posting
	for batch := range slices.Chunk(terms, len(lists)) {
		for i, t := range batch {
			list := s.postingsOf(t.term)
			if len(list) > 0 {
				scores[list[0].doc()] += t.weight * list[0].impact()
				list = list[1:]
			}
			lists[i] = list
		}
		for i, t := range batch {
			addImpacts(lists[i], t.weight, scores)
		}
	}
}

// addImpacts is a query's inner loop. Inlined, it runs out of registers.
//
//go:noinline
func addImpacts(list []posting, weight uint32, scores *[segmentSize]uint32) {
	for _, p := range list {
		scores[p.doc()] += weight * p.impact()
	}
}

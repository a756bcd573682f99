package search

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAccumulateEqualsAPlainSum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := segment{starts: []uint32{0}}
		var held []term
		var asked []weightedTerm
		var got, want [segmentSize]uint32
		for id := range term(rapid.IntRange(0, 3*listsPerBatch).Draw(t, "terms")) {
			weight := rapid.Uint32Range(1, scoreScale).Draw(t, "weight")
			asked = append(asked, weightedTerm{id, weight})
			impacts := rapid.MapOfN(rapid.IntRange(0, segmentSize-1), rapid.IntRange(1, maxImpact), 0, 3).Draw(t, "impacts")
			for _, doc := range slices.Sorted(maps.Keys(impacts)) {
				s.postings = append(s.postings, posting(doc<<impactBits|impacts[doc]))
				want[doc] += weight * uint32(impacts[doc])
			}
			if len(impacts) > 0 {
				held, s.starts = append(held, id), append(s.starts, uint32(len(s.postings)))
			}
		}
		s.terms = newTermSet(held)
		if s.accumulate(asked, &got); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

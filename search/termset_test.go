package search

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTermSetEqualsASortedList(t *testing.T) {
	const greatest = 5 * termsPerBlock
	rapid.Check(t, func(t *rapid.T) {
		terms := rapid.SliceOfDistinct(rapid.Uint32Range(0, greatest), rapid.ID).Draw(t, "terms")
		slices.Sort(terms)
		set := newTermSet(terms)
		for asked := range term(2 * greatest) {
			want, isMember := slices.BinarySearch(terms, asked)
			if got, ok := set.place(asked); ok != isMember || ok && got != want {
				t.Fatalf("place(%d) = %d, %v, want %d, %v", asked, got, ok, want, isMember)
			}
		}
	})
}

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"roster/search"
)

func TestNDCG(t *testing.T) {
	for _, test := range []struct {
		found, relevant string
		want            float64
	}{
		{"a b c", "a", 1},
		{"b c a", "a", 0.5},
		{"b a", "a b", 1},
		{"a c", "a b", 0.6131},
		{"0 1 2 3 4 5 6 7 8 9 a", "a", 0},
		{"", "a", 0},
	} {
		if got := ndcg(strings.Fields(test.found), strings.Fields(test.relevant)); math.Abs(got-test.want) > 1e-4 {
			t.Errorf("%+v: got %.4f", test, got)
		}
	}
}

func TestMistypeAlwaysChangesTheWord(t *testing.T) {
	r := rand.New(rand.NewPCG(0, 0))
	for i := range 400 {
		kind := i % typoKinds
		if got := mistype(r, "ssh", kind); got == "ssh" || len(got) != [typoKinds]int{2, 3, 3, 4}[kind] {
			t.Fatalf("kind %d gave %q", kind, got)
		}
	}
}

func TestTableJudgesEachRow(t *testing.T) {
	var got table
	got.compare("start", "ours", 12345*time.Microsecond, "floor", 5*time.Millisecond, atMost(1.5, times))
	got.add("rank", "", 68, atLeast(68, points))
	got.skipped("filter", "no data")
	const want = `| start | ours 12.3ms / floor 5ms | 2.47× | ≤ 1.5× | **missed** |
| rank |  | 68.0 | ≥ 68 | met |
| filter | no data |  |  | skipped |
`
	if !strings.HasSuffix(got.String(), want) {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestGeneratedCatalogKeepsGrowing(t *testing.T) {
	g := generator{[]search.Document{{ID: "a", Body: strings.Repeat("one line\n", 900)}, {ID: "b", Body: "short"}}}
	seen := map[string]bool{}
	words := map[string]bool{}
	var sizes []int
	for i := range 400 {
		d := g.document(i)
		if seen[d.ID] || seen[d.Body] || len(d.Body) < bodyBytes || fmt.Sprint(d) != fmt.Sprint(g.document(i)) {
			t.Fatalf("document %d is a copy, short or not repeatable", i)
		}
		seen[d.ID], seen[d.Body] = true, true
		for word := range strings.FieldsSeq(d.Body) {
			words[word] = true
		}
		sizes = append(sizes, len(words))
	}
	if sizes[399] < 2*sizes[99] {
		t.Errorf("the vocabulary grew from %d words to only %d", sizes[99], sizes[399])
	}
}

package search

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/ranking.golden")

// TestGoldenRanking shows what a change does to ranking, misses included. The
// corpus and queries are model-written and model-labelled, and too few to tune on.
func TestGoldenRanking(t *testing.T) {
	c := newCorpus(readLines[Document](t, "testdata/corpus.jsonl")...)
	queries := readLines[labelledQuery](t, "testdata/queries.jsonl")
	var got strings.Builder
	var first, firstFive, reciprocal float64
	for _, q := range queries {
		page := c.page(q.Query)
		rank := slices.Index(page, q.Relevant[0]) + 1
		if rank > 0 {
			reciprocal += 1 / float64(rank)
			if rank == 1 {
				first++
			}
			if rank <= 5 {
				firstFive++
			}
		}
		fmt.Fprintf(&got, "%d  %-44s %v\n", rank, q.Query, page[:min(3, len(page))])
	}
	n := float64(len(queries))
	fmt.Fprintf(&got, "\nrecall@1 %.2f, recall@5 %.2f, mean reciprocal rank %.2f; rank 0 is a miss\n", first/n, firstFive/n, reciprocal/n)

	const path = "testdata/ranking.golden"
	if *update {
		if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got.String() != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("ranking changed; if for the better, run with -update:\n%s", &got)
	}
}

package search

import (
	"flag"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	_ "pgregory.net/rapid" // declares the flags below
)

// TestMain makes the property tests repeatable, unless flags say otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "256", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}

// A corpus is an index beside its documents, in id order.
type corpus struct {
	*Index
	docs []Document
}

func newCorpus(docs ...Document) corpus {
	docs = slices.Clone(docs)
	slices.SortStableFunc(docs, func(a, b Document) int { return strings.Compare(a.ID, b.ID) })
	return corpus{Build(len(docs), func(i int) Document { return docs[i] }), docs}
}

func (c corpus) ids(q Query) []string {
	hits, _ := c.Search(q)
	var ids []string
	for _, hit := range hits {
		ids = append(ids, c.docs[hit.Doc].ID)
	}
	return ids
}

func (c corpus) page(text string) []string { return c.ids(Query{Text: text, Limit: firstPage}) }
func (c corpus) all(text string) []string  { return c.ids(Query{Text: text, Limit: math.MaxInt}) }

// plainEditDistance is the textbook count of dropped, extra, wrong and swapped characters.
func plainEditDistance(x, y string) int {
	a, b := []rune(x), []rune(y)
	width := len(b) + 1
	d := make([]int, (len(a)+1)*width)
	for i := range len(a) + 1 {
		for j := range width {
			at := i*width + j
			if i == 0 || j == 0 {
				d[at] = i + j
				continue
			}
			d[at] = 1 + min(d[at-1], d[at-width], d[at-width-1])
			if a[i-1] == b[j-1] {
				d[at] = d[at-width-1]
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[at] = min(d[at], d[at-2*width-2]+1)
			}
		}
	}
	return d[len(d)-1]
}

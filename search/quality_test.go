package search

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"
)

type labelledQuery struct {
	Query    string   `json:"query"`
	Relevant []string `json:"relevant"`
}

// A labelledSet is a public corpus with queries, and the least nDCG@10 allowed on it.
type labelledSet struct {
	name  string
	floor float64
}

func labelledSets() []labelledSet {
	return []labelledSet{{"agent-examples", 68}, {"nvidia-skills", 90}, {"toole", 57}}
}

func (s labelledSet) load(t testing.TB) (corpus, []labelledQuery) {
	data := os.Getenv("ROSTER_TEST_DATA")
	if data == "" {
		t.Skip("ROSTER_TEST_DATA does not name the folder with the labelled sets")
	}
	dir := filepath.Join(data, "search", s.name)
	return newCorpus(readLines[Document](t, filepath.Join(dir, "corpus.jsonl"))...),
		readLines[labelledQuery](t, filepath.Join(dir, "dev.jsonl"))
}

func readLines[T any](t testing.TB, path string) []T {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var values []T
	for line := range bytes.Lines(data) {
		var value T
		if err := json.Unmarshal(line, &value); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		values = append(values, value)
	}
	return values
}

// ndcg returns the mean nDCG@10 of the queries, in percent.
func (c corpus) ndcg(queries []labelledQuery) float64 {
	sum := 0.0
	for _, q := range queries {
		var gain, ideal float64
		for rank, id := range c.page(q.Query) {
			if slices.Contains(q.Relevant, id) {
				gain += 1 / math.Log2(float64(rank+2))
			}
		}
		for rank := range min(len(q.Relevant), firstPage) {
			ideal += 1 / math.Log2(float64(rank+2))
		}
		sum += gain / ideal
	}
	return 100 * sum / float64(len(queries))
}

// A slip makes one kind of typing mistake at word[i], which is not the last byte.
type slip struct {
	name string
	make func(word string, i int, letter string) string
}

func slips() []slip {
	return []slip{
		{"dropped", func(w string, i int, _ string) string { return w[:i] + w[i+1:] }},
		{"swapped", func(w string, i int, _ string) string { return w[:i] + w[i+1:i+2] + w[i:i+1] + w[i+2:] }},
		{"wrong", func(w string, i int, letter string) string { return w[:i] + letter + w[i+1:] }},
		{"extra", func(w string, i int, letter string) string { return w[:i] + letter + w[i:] }},
	}
}

func (s slip) apply(r *rand.Rand, word string) string {
	for {
		if typo := s.make(word, r.IntN(len(word)-1), string(rune('a'+r.IntN(26)))); typo != word {
			return typo
		}
	}
}

// withTypos mistypes the longest word of each query, which is often the one that matters.
func withTypos(queries []labelledQuery) []labelledQuery {
	r := rand.New(rand.NewPCG(1, 2))
	mistyped := slices.Clone(queries)
	for i, q := range queries {
		words := strings.FieldsFunc(q.Query, func(c rune) bool { return (c|0x20) < 'a' || (c|0x20) > 'z' })
		longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
		mistyped[i].Query = strings.Replace(q.Query, longest, slips()[i%len(slips())].apply(r, longest), 1)
	}
	return mistyped
}

func TestLabelledSets(t *testing.T) {
	for _, set := range labelledSets() {
		t.Run(set.name, func(t *testing.T) {
			c, queries := set.load(t)
			clean, mistyped := c.ndcg(queries), c.ndcg(withTypos(queries))
			t.Logf("nDCG@10 %.1f, with a typo %.1f", clean, mistyped)
			if clean < set.floor {
				t.Errorf("nDCG@10 is %.1f, want at least %.0f", clean, set.floor)
			}
			if clean-mistyped > 3 {
				t.Errorf("one typo costs %.1f points, want at most 3", clean-mistyped)
			}
			c.checkIDsAreFound(t)
		})
	}
}

// checkIDsAreFound looks for every id by each kind of damaged form of it.
// A form that another id gives as well has no right answer, and is left out.
func (c corpus) checkIDsAreFound(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	dropVowels := strings.NewReplacer("a", "", "e", "", "i", "", "o", "", "u", "").Replace
	type form struct {
		name  string
		of    func(id string) string
		fits  func(query, id string) bool
		least float64
	}
	forms := []form{
		{"exact", strings.ToUpper, strings.EqualFold, 100},
		{"prefix", func(id string) string { return id[:len(id)-len(id)/4] }, func(q, id string) bool { return strings.HasPrefix(id, strings.TrimSuffix(q, "-")) }, 98},
		{"vowel-less", dropVowels, func(q, id string) bool { return dropVowels(id) == q }, 98},
	}
	for _, s := range slips() {
		forms = append(forms, form{s.name, func(id string) string { return s.apply(r, id) },
			func(q, id string) bool { return plainEditDistance(q, id) <= 1 }, 98})
	}
	for _, f := range forms {
		asked := 0
		var missed []string
		for _, d := range c.docs {
			query := f.of(d.ID)
			if slices.ContainsFunc(c.docs, func(other Document) bool { return other.ID != d.ID && f.fits(query, other.ID) }) {
				continue
			}
			asked++
			if page := c.page(query); len(page) == 0 || page[0] != d.ID {
				missed = append(missed, query+" for "+d.ID)
			}
		}
		found := 100 * float64(asked-len(missed)) / float64(asked)
		t.Logf("%s: %.1f%% of %d first %q", f.name, found, asked, missed)
		if asked < len(c.docs)/2 || found < f.least {
			t.Errorf("%s: %.1f%% of %d ids came first, want %.0f%%", f.name, found, asked, f.least)
		}
	}
}

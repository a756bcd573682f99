package main

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"roster/search"
)

// A mode is a way of searching, with its targets.
type mode struct {
	name  string
	flags func(b *bench, catalogs ...string) []string
	ndcg  map[string]float64
	// plainTalk is for people's first result and first five, and then assistants'.
	plainTalk [4]float64
	// people is for the first result on the other sets.
	people     float64
	peopleWeak target
}

var byWords = mode{
	name:       "words",
	flags:      func(_ *bench, catalogs ...string) []string { return catalogFlags(catalogs) },
	ndcg:       map[string]float64{"agent-examples": 71, "nvidia-skills": 92.1, "toole": 59.6},
	plainTalk:  [4]float64{45, 66, 89, 99},
	people:     72,
	peopleWeak: untargeted(percent),
}

var byMeaning = mode{
	name:       "meaning",
	flags:      (*bench).withModel,
	ndcg:       map[string]float64{"agent-examples": 73, "nvidia-skills": 92, "toole": 71},
	plainTalk:  [4]float64{65, 85, 90, 98},
	people:     78,
	peopleWeak: atMost(15, percent),
}

func (m mode) start(b *bench, catalogs ...string) *client {
	c := b.serveRoster(m.flags(b, catalogs...)...)
	if got := c.search("review").Structured.Mode; got != m.name && got != "" { // an old release does not say
		c.check(fmt.Errorf("it searches by %s, not by %s", got, m.name))
	}
	return c
}

// quality ranks each labelled set through search_agents.
func (m mode) quality(b *bench) {
	for _, name := range slices.Sorted(maps.Keys(m.ndcg)) {
		if !b.brief || name == "toole" { // it has no bodies to embed
			b.qualityOn(name, m)
		}
	}
	b.requests(m)
}

func (b *bench) qualityOn(name string, m mode) {
	set := b.labelledSet(name)
	c := m.start(b, b.writeCatalog(len(set.docs), func(i int) search.Document { return set.docs[i] }))
	defer c.close()
	c.expectAgents(len(set.docs))

	clean, goal := rankAll(c, set.queries, func(text string) string { return text }), atLeast(m.ndcg[name], points)
	name += ", " + m.name
	b.table.add(name+": nDCG@10", fmt.Sprintf("%d queries; hit@1 %.0f%%, hit@5 %.0f%%", len(set.queries), clean.first, clean.firstFive), clean.ndcg, goal)
	b.table.add(name+": largest page of text", "", float64(clean.largestPage), atMost(4096, "%.0f B"))
	if b.brief {
		return
	}
	r, longWord := rand.New(rand.NewPCG(1, 0)), regexp.MustCompile(`[A-Za-z]{5,}`)
	mistyped := rankAll(c, set.queries, func(text string) string {
		words := longWord.FindAllStringIndex(text, -1)
		if len(words) == 0 {
			return text
		}
		at := words[r.IntN(len(words))]
		return text[:at[0]] + mistype(r, text[at[0]:at[1]], r.IntN(typoKinds)) + text[at[1]:]
	})
	b.table.add(name+": cost of one typo", fmt.Sprintf("nDCG@10 %.1f", mistyped.ndcg), clean.ndcg-mistyped.ndcg, atMost(3, points))
	b.findIDs(c, name, set.docs)
}

// A ranking has its means in percent.
type ranking struct {
	ndcg, first, firstFive float64
	largestPage            int
}

func rankAll(c *client, queries []labelledQuery, reword func(string) string) (r ranking) {
	share := 100 / float64(len(queries))
	for _, q := range queries {
		a := c.callWith("search_agents", searchArguments{Query: reword(q.Text), Limit: 10})
		r.ndcg += share * ndcg(a.ids(), q.Relevant)
		rank := slices.IndexFunc(a.ids(), func(id string) bool { return slices.Contains(q.Relevant, id) })
		if rank == 0 {
			r.first += share
		}
		if 0 <= rank && rank < 5 {
			r.firstFive += share
		}
		for _, content := range a.Content {
			r.largestPage = max(r.largestPage, len(content.Text))
		}
	}
	return r
}

// ndcg is the discounted gain of the first ten found, as a share of the best possible.
func ndcg(found, relevant []string) float64 {
	var gain, best float64
	for i := range 10 {
		worth := 1 / math.Log2(float64(i+2))
		if i < len(found) && slices.Contains(relevant, found[i]) {
			gain += worth
		}
		if i < len(relevant) {
			best += worth
		}
	}
	return gain / best
}

const typoKinds = 4

// mistype drops, swaps, replaces or adds a letter, for kinds 0 to 3.
func mistype(r *rand.Rand, word string, kind int) string {
	i, letter := r.IntN(len(word)-1), string(rune('a'+r.IntN(26)))
	typo := word[:i] + [typoKinds]string{word[i+1 : i+2], word[i+1:i+2] + word[i:i+1], letter + word[i+1:i+2], letter + word[i:i+2]}[kind] + word[i+2:]
	if typo == word {
		return mistype(r, word, kind)
	}
	return typo
}

// findIDs looks for each id by itself and by six damaged forms of it.
func (b *bench) findIDs(c *client, name string, docs []search.Document) {
	r, vowels := rand.New(rand.NewPCG(2, 0)), regexp.MustCompile(`[aeiou]`)
	kinds := []string{"exact", "prefix", "vowel-less", "dropped", "swapped", "wrong", "extra"}
	asked, found := make([]float64, len(kinds)), make([]float64, len(kinds))
	for _, d := range docs {
		forms := []string{d.ID, strings.TrimRight(d.ID[:len(d.ID)-len(d.ID)/4], "-"), vowels.ReplaceAllString(d.ID, "")}
		for kind := range typoKinds {
			forms = append(forms, mistype(r, d.ID, kind))
		}
		for kind, form := range forms {
			startsAnother := func(other search.Document) bool { return other.ID != d.ID && strings.HasPrefix(other.ID, form) }
			if kind > 0 && slices.ContainsFunc(docs, startsAnother) {
				continue // it has no one right answer
			}
			a := c.search(form)
			asked[kind]++
			if slices.Index(a.ids(), d.ID) == 0 {
				found[kind]++
			}
		}
	}
	b.table.add(name+": exact id first", "", 100*found[0]/asked[0], atLeast(100, percent))
	var each []string
	worst := 100.0
	for kind := 1; kind < len(kinds); kind++ {
		share := 100 * found[kind] / asked[kind]
		each, worst = append(each, fmt.Sprintf("%s %.1f", kinds[kind], share)), min(worst, share)
	}
	b.table.add(name+": damaged id first, worst kind", strings.Join(each, ", "), worst, atLeast(98, percent))
}

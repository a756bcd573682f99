package search

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestThePhrasebookIsWellFormed(t *testing.T) {
	const leastRequests = 5
	b := NewPhrasebook()
	for _, j := range b.jobs {
		if title, work, _ := strings.Cut(j.line, ": "); title != j.title || work == "" {
			t.Errorf(`%q is neither indented nor "title: work"`, j.line)
		}
		if requests := j.end - j.first - 1; requests < leastRequests {
			t.Errorf("%q has %d requests, want %d or more", j.line, requests, leastRequests)
		}
	}
	seen := map[string]bool{}
	for i := range b.Len() {
		text := strings.ToLower(b.Phrase(i))
		if seen[text] {
			t.Errorf("%q is there twice", text)
		}
		seen[text] = true
	}
}

func TestThePhrasebookReadsAlikeHoweverItIsSaved(t *testing.T) {
	const plain = "# About.\n\nbaker: bake bread\n  my loaf is flat\n\nsmith: forge iron\n  shoe my horse\n"
	want := parsePhrasebook(plain)
	for name, edit := range map[string]*strings.Replacer{
		"CRLF":            strings.NewReplacer("\n", "\r\n"),
		"tabs":            strings.NewReplacer("  ", "\t"),
		"trailing spaces": strings.NewReplacer("\n", "  \n"),
		"no last newline": strings.NewReplacer("horse\n", "horse"),
		"a BOM":           strings.NewReplacer("# About", "\uFEFF# About"),
	} {
		if got := parsePhrasebook(edit.Replace(plain)); !slices.Equal(got.jobs, want.jobs) || !slices.Equal(got.phrases, want.phrases) {
			t.Errorf("with %s it has the jobs %v", name, got.jobs)
		}
	}
}

func workshop() corpus {
	return newCorpus(
		Document{ID: "code-reviewer", Summary: "Reviews code for bugs, quality and maintainability."},
		Document{ID: "branch-policy-author", Summary: "Writes branch policies that gate a review.", Body: "Protect each branch."},
		Document{ID: "swift-expert", Summary: "Writes Swift code for Apple's platforms."},
		Document{ID: "debugger", Summary: "Finds the root cause of errors and test failures, and fixes them."},
		Document{ID: "incident-responder", Summary: "Restores service in a production outage."},
		Document{ID: "site-builder", Summary: "Makes a static site."},
		Document{ID: "commit-signer", Summary: "Sets up keys to sign with."},
		Document{ID: "beekeeper", Summary: "Tends hives and gathers honey."},
	)
}

func TestARequestIsReadAsAJob(t *testing.T) {
	c, book := workshop(), NewPhrasebook()
	for _, test := range []struct {
		why, query, first, readAs string
		fit                       Fit
	}{
		{"the job beats a chance word", "could you review this branch for me", "code-reviewer", "code reviewer", Good},
		{"no word need match", "prod went down and users can't reach it", "incident-responder", "incident responder", Good},
		{"a technology decides", "review this swift code", "swift-expert", "code reviewer", Good},
		{"an id is not read", "branch policy author", "branch-policy-author", "", Good},
		{"nor is a keyword", "review", "code-reviewer", "", Good},
		{"the phrasebook need not know the work", "gather honey from hives", "beekeeper", "", Good},
		{"a chore needs nobody", "commit it and push", "commit-signer", "", Weak},
		{"nobody here does the job", "how should I make my site rank higher on Google", "site-builder", "SEO specialist", Unsure},
	} {
		got := c.Find(Query{Text: test.query, Limit: 1, Reading: book.Read(test.query, nil)})
		title, _, _ := strings.Cut(got.ReadAs, ":")
		if len(got.Hits) == 0 || c.docs[got.Hits[0].Doc].ID != test.first || title != test.readAs || got.Fit != test.fit {
			t.Errorf("%s: %q gave %+v, want %s, read as %q, with the fit %s", test.why, test.query, got, test.first, test.readAs, test.fit)
		}
	}
}

func TestASpecialistIsNoGoodFitForAGeneralRequest(t *testing.T) {
	c, book := newCorpus(append(workshop().docs, Document{ID: "terraform-reviewer", Summary: "Reviews code for bugs and quality."})...), NewPhrasebook()
	for query, want := range map[string]string{"look over my branch": "code-reviewer", "look over my terraform": "terraform-reviewer"} {
		hits := c.Find(Query{Text: query, Limit: 2, Reading: book.Read(query, nil)}).Hits
		if c.docs[hits[0].Doc].ID != want || hits[0].Fit != Good || want == "code-reviewer" && hits[1].Fit == Good {
			t.Errorf("%q gave %+v, want %s", query, hits, want)
		}
	}
}

func TestAMentionByAnotherTradeIsNoGoodFit(t *testing.T) {
	const query = "build an MCP server"
	reading := NewPhrasebook().Read(query, nil)
	for id, want := range map[string]Fit{"mcp-developer": Good, "policy-enforcer": Unsure} {
		c := newCorpus(append(workshop().docs, Document{ID: id, Summary: "Checks the tools of an MCP server."})...)
		if got := c.Find(Query{Text: query, Limit: 1, Reading: reading}); c.docs[got.Hits[0].Doc].ID != id || got.Fit != want {
			t.Errorf("got %+v, want %s with the fit %s", got, id, want)
		}
	}
}

func TestARequestIsReadByMeaning(t *testing.T) {
	const query = "xyzzy plugh"
	c, book := workshop(), NewPhrasebook()
	nearDebugging := func(i int) float32 {
		if book.phrases[i].job == 1 {
			return 0.9
		}
		return float32(math.NaN())
	}
	got := c.Find(Query{Text: query, Limit: 1, Reading: book.Read(query, nearDebugging)})
	if got.ReadAs != book.jobs[1].line || c.docs[got.Hits[0].Doc].ID != "debugger" {
		t.Errorf("got %+v", got)
	}
}

func TestPagesOfAReadRequestAreCutsOfOneOrder(t *testing.T) {
	c, book := workshop(), NewPhrasebook()
	phrase := rapid.Map(rapid.IntRange(0, book.Len()-1), book.Phrase)
	rapid.Check(t, func(t *rapid.T) {
		text := phrase.Draw(t, "phrase") + " " + rapid.String().Draw(t, "noise")
		q := Query{Text: text, Limit: len(c.docs), Reading: book.Read(text, nil)}
		all := c.Find(q)
		for i, want := range all.Hits {
			q.Offset, q.Limit = i, 1
			if page := c.Find(q); page.Hits[0].Doc != want.Doc || page.Fit != all.Hits[0].Fit || page.Total != len(all.Hits) {
				t.Fatalf("the page at %d is %+v, of %+v", i, page, all)
			}
		}
	})
}

func BenchmarkNewPhrasebook(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		NewPhrasebook()
	}
}

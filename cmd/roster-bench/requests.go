package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A request is a line of a file in testdata/requests, whose README has the fields.
type request struct {
	Query, Asked, Titled string
	Relevant, Starter    []string
	English              *bool
	Everyday             bool
}

func readRequests(name string) []request {
	return decodeAll[request](filepath.Join("..", "..", "testdata", "requests", name+".jsonl"))
}

// A tally counts what came of the requests that were worded in one way.
type tally struct{ asked, first, firstFive, good, goodFirst, weak int }

func (t *tally) add(a *answer, relevant []string) {
	rank := slices.IndexFunc(a.ids(), func(id string) bool { return slices.Contains(relevant, id[strings.LastIndexByte(id, ':')+1:]) })
	count := func(n *int, so bool) {
		if so {
			*n++
		}
	}
	t.asked++
	count(&t.first, rank == 0)
	count(&t.firstFive, 0 <= rank && rank < 5)
	count(&t.good, a.Structured.Fit == "good")
	count(&t.goodFirst, a.Structured.Fit == "good" && rank == 0)
	count(&t.weak, a.Structured.Fit == "weak")
}

// An outcome has a tally for people's and assistants' requests that something
// fits, for people's everyday ones, and for both's that nothing fits.
type outcome struct{ people, assistants, everyday, unfit tally }

func (c *client) askAll(requests []request, answers func(request) []string) (o outcome) {
	for _, r := range requests {
		relevant := answers(r)
		people, assistants := &o.people, &o.assistants
		if relevant == nil {
			continue
		} else if len(relevant) == 0 {
			people, assistants = &o.unfit, &o.unfit
		}
		if r.English == nil || *r.English {
			a := c.search(r.Query)
			if people.add(a, relevant); r.Everyday && len(relevant) > 0 {
				o.everyday.add(a, relevant)
			}
		}
		for _, query := range []string{r.Asked, r.Titled} {
			if query != "" {
				assistants.add(c.search(query), relevant)
			}
		}
	}
	return o
}

// share adds a row for n of so many.
func (b *bench) share(what string, n, of int, goal target) {
	b.table.add(what, fmt.Sprintf("%d of %d", n, of), 100*float64(n)/float64(of), goal)
}

// requests measures ranking and fit on the public collections with the starter
// after them, as a user has it, and fit on the starter alone.
func (b *bench) requests(m mode) {
	c := m.start(b, append(b.collections(), must(filepath.Abs(filepath.Join("..", "..", "catalog", "starter"))))...)
	defer c.close()
	inAll := func(r request) []string { return append(slices.Clip(r.Relevant), r.Starter...) }
	for _, name := range []string{"plain-talk", "tuned", "unseen"} {
		o, what := c.askAll(readRequests(name), inAll), name+", "+m.name+": "
		goals := []target{atLeast(m.people, percent), untargeted(percent), untargeted(percent), untargeted(percent)}
		if name == "plain-talk" {
			for i, least := range m.plainTalk {
				goals[i] = atLeast(least, percent)
			}
		} else {
			b.share(what+"people's everyday, first", o.everyday.first, o.everyday.asked, atLeast(70, percent))
		}
		b.share(what+"people's, first", o.people.first, o.people.asked, goals[0])
		b.share(what+"people's, in five", o.people.firstFive, o.people.asked, goals[1])
		b.share(what+"assistants', first", o.assistants.first, o.assistants.asked, goals[2])
		b.share(what+"assistants', in five", o.assistants.firstFive, o.assistants.asked, goals[3])
		b.fitRows(what, o, m, 90)
	}
	unfit := c.askAll(readRequests("unfit"), inAll).unfit
	b.share("unfit, "+m.name+": not `good`", unfit.asked-unfit.good, unfit.asked, atLeast(95, percent))
	general := c.askAll(readRequests("general"), inAll).people
	b.share("general, "+m.name+": a generalist first", general.first, general.asked, untargeted(percent))

	starter := m.start(b)
	defer starter.close()
	for _, name := range []string{"tuned", "unseen"} {
		b.fitRows(name+" on the starter agents, "+m.name+": ", starter.askAll(readRequests(name), func(r request) []string { return r.Starter }), m, 50)
	}
}

// fitRows takes the least share of assistants' requests that should be `good`. Less is
// asked of a small catalog, whose generalists often fit a request only loosely.
func (b *bench) fitRows(what string, o outcome, m mode, assistantsGood float64) {
	good := o.people.good + o.assistants.good + o.unfit.good
	b.share(what+"`good`, and a sensible agent first", o.people.goodFirst+o.assistants.goodFirst, good, atLeast(85, percent))
	b.share(what+"nothing fits, not `good`", o.unfit.asked-o.unfit.good, o.unfit.asked, atLeast(95, percent))
	b.share(what+"people's, `good`", o.people.good, o.people.asked, atLeast(50, percent))
	b.share(what+"assistants', `good`", o.assistants.good, o.assistants.asked, atLeast(assistantsGood, percent))
	b.share(what+"people's, `weak`", o.people.weak, o.people.asked, m.peopleWeak)
}

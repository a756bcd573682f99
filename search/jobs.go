package search

import (
	"slices"
	"strings"
	"unicode"
)

// How a reading joins the search, at a belief of 1.
const (
	// What the job counts for, in rare words. By meaning it stands against more.
	jobWeight, jobWeightWithMeaning = 1.5, 2.0
	// workWeight is what a word of the job's work counts for, beside one of its title.
	workWeight = 0.5
	// everydayLoss is the share of its weight that an everyday word gives up: the
	// job says better what "branch" or "down" meant.
	everydayLoss = 0.4
	// nameGain is the share that a document gains if its title has a name from the
	// query, so that "review this Swift code" still finds the Swift expert.
	nameGain = 1.0
)

// A request is a query's own words, and the jobs that it was read as.
type request struct {
	*parsedQuery
	book   *Phrasebook // nil without jobs
	jobs   []jobQuery
	belief float64 // in all of those
	idle   float64 // that it needs no specialist
	names  []term  // its words that are not everyday ones
	// allTerms are its own terms and its jobs', in which one may come twice.
	allTerms []weightedTerm
}

type jobQuery struct {
	*parsedQuery
	guess
}

// isKeyword reports whether the query is a lone word.
func (p *parsedQuery) isKeyword() bool {
	return !strings.ContainsFunc(strings.TrimSpace(p.text), unicode.IsSpace)
}

// newRequest leaves a keyword as it is.
func (x *Index) newRequest(p *parsedQuery, reading Reading, byMeaning bool) *request {
	r := &request{parsedQuery: p, idle: reading.idle, allTerms: p.terms}
	if len(reading.guesses) == 0 || len(p.words) == 0 || p.isKeyword() {
		return r
	}
	r.book = reading.book
	for _, g := range reading.guesses {
		r.jobs, r.belief = append(r.jobs, jobQuery{x.parseJob(g.job), g}), r.belief+g.belief
	}

	r.allTerms = slices.Clone(p.terms)
	for i := range p.words {
		if w := &p.words[i]; w.filler || !r.book.isName(w.stem) {
			for _, t := range w.terms {
				r.allTerms[p.places[t]] = p.terms[p.places[t]].times(1 - everydayLoss*r.belief)
			}
		} else if w.known && len(w.terms) > 0 {
			r.names = append(r.names, w.terms[0])
		}
	}

	weight := jobWeight
	if byMeaning {
		weight = jobWeightWithMeaning
	}
	for _, j := range r.jobs {
		for _, t := range j.terms {
			r.allTerms = append(r.allTerms, t.times(weight*j.belief*x.rareWordRarity()/j.demand))
		}
	}
	return r
}

// parseJob is parse for a job's line, whose title counts for more than its work.
func (x *Index) parseJob(j *job) *parsedQuery {
	p := x.parse(j.line)
	var ofTitle []term
	for i := range p.words {
		if w := &p.words[i]; w.start < len(j.title) {
			ofTitle = append(ofTitle, w.terms...)
		} else {
			w.weight *= workWeight
		}
	}
	for i, t := range p.terms {
		if !slices.Contains(ofTitle, t.term) {
			p.terms[i] = t.times(workWeight)
		}
	}
	p.demand = demandOf(p.words)
	return p
}

func (t weightedTerm) times(factor float64) weightedTerm {
	return weightedTerm{t.term, max(1, uint32(float64(t.weight)*factor))}
}

// readAs returns the likeliest job, or "".
func (r *request) readAs() string {
	if len(r.jobs) == 0 {
		return ""
	}
	return r.jobs[0].job.line
}

// asked returns how surely the request asks for a term, from 0 to 1.
func (r *request) asked(t term) (belief float64) {
	if _, own := r.places[t]; own {
		return 1
	}
	for _, j := range r.jobs {
		if _, ok := j.places[t]; ok {
			belief += j.belief
		}
	}
	return belief
}

// nameFactor is the factor on a document's score for the names in its title.
func (r *request) nameFactor(d *indexed) float64 {
	if slices.ContainsFunc(r.names, func(name term) bool { return slices.Contains(d.title[:], name) }) {
		return 1 + nameGain*r.belief
	}
	return 1
}

// isNarrower reports whether a document's title has a name that neither the
// request nor its jobs do, as terraform-reviewer has for "review my branch".
func (x *Index) isNarrower(r *request, doc int) bool {
	return r.book != nil && slices.ContainsFunc(x.docs[doc].title[:], func(t term) bool {
		return t != stopWord && r.asked(t) == 0 && r.book.isName(string(x.vocabulary.table.at(t)))
	})
}

package service

import (
	"context"
	"strings"

	"golang.org/x/text/unicode/norm"

	"roster/search"
	"roster/search/meaning"
	"roster/security"
)

// A question is a query that is put to one pool or both, and embedded at most once.
type question struct {
	library *library
	text    string
	only    filters

	vector     meaning.Vector
	embeddedBy *model
}

// An answer is a pool's result, and how it was searched.
type answer struct {
	search.Result
	byMeaning bool
	pending   int   // the members whose vectors it would need for that
	fault     error // or why the model could not be used
}

// newQuestion drops the secrets in a query. Folded to lower case or split into
// words, one could come back unrecognised, as an unknown word. So could one in
// full-width letters, which the index reads as plain ones.
func (l *library) newQuestion(query string, only filters) *question {
	query = l.filter.Redact(query)
	if plain := norm.NFKC.String(query); plain != query {
		query = l.filter.Redact(plain)
	}
	return &question{library: l, text: strings.ReplaceAll(query, security.Redacted, " "), only: only}
}

func (q *question) ask(p *pool, offset, limit int) (a answer) {
	index, query := p.index(), p.query(q.text, q.only, offset, limit)
	if !q.library.maintained.Load() { // nothing else will do it
		q.library.embedFew(p)
	}
	var nearPhrase func(i int) float32
	switch v := p.vectorsBy(q.library.models.get()); {
	case v.ready():
		if a.fault = q.embed(v.model); a.fault == nil {
			a.byMeaning, query.Closeness = true, v.closeness(q.vector)
			nearPhrase = q.library.phraseCloseness(v.model, q.vector)
		} else if v.model.Stale() { // it has just been replaced or removed, which is no fault
			a.fault = nil
		}
	case v.fault != nil:
		a.fault = v.fault
	case v.model.usable():
		a.pending = v.missing[head]
	}
	reading := q.library.phrasebook().Read(q.text, nearPhrase)
	// A skill is named for its task, not for a job: "write a readme" is after
	// create-readme, not a writer. So the query's own words get the first try.
	if p.noun == "skill" {
		query.Reading = reading.WithoutJobs()
		if a.Result = index.Find(query); a.Fit == search.Good {
			return a
		}
	}
	query.Reading = reading
	a.Result = index.Find(query)
	return a
}

func (q *question) embed(m *model) error {
	if q.embeddedBy == m {
		return nil
	}
	vectors, err := m.Embed(context.Background(), meaning.Text{Text: q.text})
	if err == nil {
		q.vector, q.embeddedBy = vectors[0], m
	}
	return err
}

package service

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"roster/catalog"
	"roster/mcpserver/internal/render"
	"roster/search"
	"roster/security/permit"
)

// A pool is the agents or the skills of a snapshot, to be searched. Its parts
// are built on first use.
type pool struct {
	noun string // "agent" or "skill"
	size int
	byID func(i int) member
	// members are numbered as the index's documents are. They are in the order
	// of their sources, which is thus the order of those that match alike.
	members func() []member
	index   func() *search.Index
	vectors atomic.Pointer[poolVectors] // read through vectorsBy
}

type member struct {
	*catalog.Entry
	guarded, router bool
	tools           *permit.Tools // nil for a skill
}

func (l *library) newPool(store *catalog.Store, noun string, size int, byID func(i int) member) *pool {
	p := &pool{noun: noun, size: size, byID: byID}
	p.members = untilDone(func() []member {
		places := map[string]int{}
		for i, source := range store.Sources() {
			places[source.Name] = i
		}
		members := make([]member, size)
		for i := range members {
			members[i] = byID(i)
		}
		slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(places[a.Source], places[b.Source]) })
		return members
	})
	p.index = untilDone(func() *search.Index { return l.buildIndex(p) })
	return p
}

// list returns a page of what the filters leave, by id, and the number left.
func (p *pool) list(only filters, offset, limit int) (page []found, total int) {
	for i := range p.size {
		if m := p.byID(i); only.keep(m.Entry) {
			if total++; total > offset && len(page) < limit {
				page = append(page, found{member: m})
			}
		}
	}
	return page, total
}

func (p *pool) query(text string, only filters, offset, limit int) search.Query {
	query := search.Query{Text: text, Offset: offset, Limit: limit}
	if members := p.members(); len(only) > 0 {
		query.Keep = func(doc int) bool { return only.keep(members[doc].Entry) }
	}
	return query
}

func (p *pool) pageOf(hits []search.Hit) []found {
	members := p.members()
	return render.Each(hits, func(hit search.Hit) found {
		return found{members[hit.Doc], hit.Matched, render.Each(hit.Variants, func(doc int) string { return members[doc].ID })}
	})
}

// best returns the n best matches by words.
func (p *pool) best(text string, n int) []found {
	return p.pageOf(p.index().Find(search.Query{Text: text, Limit: n}).Hits)
}

// documentOf leaves secrets out of the index and the vectors. Split into words
// and folded to lower case, one could come back as a matched word, unrecognised.
func (l *library) documentOf(m member, withBody bool) search.Document {
	var body catalog.Content
	if withBody {
		body, _ = m.Read() // without it the entry is still found, and reading it gives the cause
	}
	title, name := namesOf(m.Entry)
	return search.Document{
		ID:         m.ID,
		Title:      title,
		Name:       l.filter.Redact(name),
		Group:      m.Provider,
		Summary:    l.filter.Redact(m.Description),
		Keywords:   render.Each(m.Keywords, l.filter.Redact),
		Body:       l.filter.Redact(body.Text),
		Router:     m.router,
		Deprecated: strings.EqualFold(m.Lifecycle, "deprecated"),
		Preferred:  containsFold(l.prefer, m.Source),
	}
}

// namesOf returns an entry's id and name without its source or plugin. A
// marketplace that ships reviewer.md in several plugins may name each copy
// PLUGIN-reviewer, to keep the names apart.
func namesOf(e *catalog.Entry) (title, name string) {
	title = e.ID[strings.LastIndexByte(e.ID, ':')+1:]
	file := strings.TrimSuffix(path.Base(e.Path), ".md")
	if e.Name == e.Provider+"-"+file && strings.HasSuffix("/"+path.Dir(e.Path), "/"+e.Provider+"/agents") {
		return file, file
	}
	return title, e.Name
}

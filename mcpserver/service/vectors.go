package service

import (
	"context"
	"strings"

	"roster/search"
	"roster/search/meaning"
)

// An entry has two vectors. Its head, which is its name and description, is
// quick to embed and enough to search by. Its opening, which is its description
// and the start of its body, costs four times as much and adds a point or two.
// Leaving the name out of the opening measured better than repeating it.
type part int

const (
	head part = iota
	opening
	partCount
)

const (
	headTokens, openingTokens = 128, 256
	maxEmbeddedBytes          = 2048 // more than either's tokens take
	// maxOpenings is the largest pool whose openings are embedded, which is some
	// minutes' work. A larger one is searched by its heads.
	maxOpenings = 5000
)

// textOf returns a part of a document, which has been redacted.
func textOf(d *search.Document, which part) meaning.Text {
	start := func(text string) string { return text[:min(len(text), maxEmbeddedBytes)] }
	if which == head {
		name := strings.ReplaceAll(strings.ReplaceAll(d.Name, "-", " "), "_", " ")
		return meaning.Text{Text: start(name + ". " + d.Summary), Limit: headTokens}
	}
	return meaning.Text{Text: start(d.Summary + "\n" + start(d.Body)), Limit: openingTokens}
}

// parts lists the parts that the pool's members have vectors of.
func (p *pool) parts() []part {
	if p.size > maxOpenings {
		return []part{head}
	}
	return []part{head, opening}
}

// poolVectors are what one model has made of a pool so far. They never change.
type poolVectors struct {
	model   *model
	of      [partCount]*meaning.Vectors // nil where none have been looked up
	missing [partCount]int
	fault   error // why there will be no more
}

// with returns v with other vectors for one part.
func (v poolVectors) with(which part, vectors *meaning.Vectors) *poolVectors {
	v.of[which], v.missing[which] = vectors, vectors.Missing()
	return &v
}

// vectorsBy returns what m has made of the pool.
func (p *pool) vectorsBy(m *model) *poolVectors {
	if v := p.vectors.Load(); v != nil && v.model == m {
		return v
	}
	v := &poolVectors{model: m, fault: m.fault}
	for _, which := range p.parts() {
		v.missing[which] = p.size
	}
	return v
}

// ready reports whether the pool can be searched by meaning. Without every head,
// the entries that lack one would be passed over.
func (v *poolVectors) ready() bool {
	return v.model.usable() && v.fault == nil && v.missing[head] == 0
}

// closeness returns how near each member is to a query.
func (v *poolVectors) closeness(query meaning.Vector) func(doc int) float32 {
	heads, openings := v.of[head], v.of[opening]
	return func(doc int) float32 {
		cosine := heads.Cosine(doc, query)
		if openings != nil && openings.Has(doc) {
			cosine = (cosine + openings.Cosine(doc, query)) / 2
		}
		return v.model.closeness(cosine)
	}
}

// buildIndex indexes a pool, and looks up its stored vectors, which spares
// reading every body twice.
func (l *library) buildIndex(p *pool) *search.Index {
	members, m := p.members(), l.models.get()
	var texts [partCount][]meaning.Text
	if m.usable() {
		for _, which := range p.parts() {
			texts[which] = make([]meaning.Text, p.size)
		}
	}
	index := search.Build(p.size, func(i int) search.Document {
		document := l.documentOf(members[i], true)
		for which := range partCount {
			if texts[which] != nil {
				texts[which][i] = textOf(&document, which)
			}
		}
		return document
	})
	v := p.vectorsBy(m)
	for which := range partCount {
		if texts[which] != nil {
			v = v.with(which, m.Lookup(p.size, func(i int) meaning.Text { return texts[which][i] }))
			l.warn(v.of[which].Warning)
		}
	}
	p.vectors.Store(v)
	return index
}

// fill embeds what m has not yet of one part of a pool, and returns how many
// texts that was. progress may be nil.
func (l *library) fill(ctx context.Context, m *model, p *pool, which part, progress func(done, total int)) (embedded int, err error) {
	p.index()
	members := p.members()
	vectors, err := m.Fill(ctx, p.size, func(i int) meaning.Text {
		document := l.documentOf(members[i], which == opening)
		return textOf(&document, which)
	}, progress)
	switch {
	case err == nil:
		p.vectors.Store(p.vectorsBy(m).with(which, vectors))
		l.warn(vectors.Warning)
		if vectors.Embedded > 0 {
			l.log.Info("embedded", "kind", p.noun, "texts", vectors.Embedded)
		}
		return vectors.Embedded, nil
	case ctx.Err() == nil && !m.Stale():
		p.vectors.Store(&poolVectors{model: m, fault: err})
		l.warn(err)
	}
	return 0, err
}

package search

import "strings"

// A Document is one thing to be found. Only ID is required.
type Document struct {
	ID, Name   string
	Group      string // what the document belongs to, such as its provider
	Summary    string
	Keywords   []string
	Body       string
	Router     bool // it hands tasks on to others, and ranks below them
	Deprecated bool // it ranks below its live equal
}

// A Query asks for one page of results.
type Query struct {
	Text          string
	Keep          func(doc int) bool // nil keeps every document; may be asked twice about one
	Offset, Limit int                // negative is 0; a Limit of 0 only counts
}

// A Hit is a document that matched.
type Hit struct {
	Doc int // the i that Build asked for it by
	// Matched has one to eight words of the query that led to it, in lower case
	// and with typos mended. For a match by id alone it has the whole query.
	Matched []string
}

// An Index answers queries over a fixed list of documents.
type Index struct {
	docs       []indexed
	segments   []segment
	vocabulary vocabulary
	labels     []label // sorted by slug
	rewordings map[string][]rewording
}

// indexed is what the index keeps of a document beside its postings.
type indexed struct {
	id                  string
	sketch              sketch
	pairsStart          uint32 // in its segment's pairs
	headPairs, allPairs uint16
	router, deprecated  bool
}

// standing is the factor on the document's scores, at most 1.
func (d *indexed) standing() float32 {
	standing := float32(1)
	if d.router {
		standing *= routerStanding
	}
	if d.deprecated {
		standing *= deprecatedStanding
	}
	return standing
}

// Search returns a page of hits, best first, and the number of kept documents
// that matched. Pages of any size are cuts of one order. Text that is empty or
// only stop words matches nothing, unless it is an id.
func (x *Index) Search(q Query) (hits []Hit, total int) {
	offset := min(max(q.Offset, 0), len(x.docs))
	end := offset + min(max(q.Limit, 0), len(x.docs))
	p := x.parse(q.Text)
	ranked, total := x.rank(p, x.lookUp(q, p), q.Keep, end)
	ranked = ranked[min(offset, len(ranked)):min(end, len(ranked))]

	hits = make([]Hit, len(ranked))
	for i, doc := range ranked {
		hits[i] = Hit{doc, x.matchedWords(p, doc)}
		if len(hits[i].Matched) == 0 {
			hits[i].Matched = []string{strings.ToLower(strings.TrimSpace(q.Text))}
		}
	}
	return hits, total
}

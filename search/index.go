package search

import "strings"

// A Document is one thing to be found. Only ID is required.
type Document struct {
	ID, Name string
	// Title is the id without any part that only says where the document came
	// from, and is searched in its place. Documents with one title are variants.
	Title      string
	Group      string // what the document belongs to, such as its provider
	Summary    string
	Keywords   []string
	Body       string
	Router     bool // it hands tasks on to others, and ranks below them
	Deprecated bool // it ranks below its live equal
	Preferred  bool // it ranks above others that match about as well
}

// A Query asks for one page of results.
type Query struct {
	Text          string
	Keep          func(doc int) bool // nil keeps every document; may be asked twice about one
	Offset, Limit int                // negative is 0; a Limit of 0 only counts
	// Closeness, if not nil, is how near a document is to Text in meaning: the
	// cosine of a sentence model that gives unrelated texts about 0.
	Closeness func(doc int) float32
	// Reading, if it is set, is what a phrasebook made of Text.
	Reading Reading
}

// A Hit is a document that matched.
type Hit struct {
	Doc int // the i that Build asked for it by
	// Matched has up to eight words of the query that led to it, in lower case
	// and with typos mended. For a match by id alone it has the whole query,
	// and for one by meaning or by its job alone nothing.
	Matched []string
	// Variants are the other kept documents with its title or nearly its text,
	// in order. Only Find gives them.
	Variants []int
	// Fit is its own. Only Find gives it.
	Fit Fit
}

// A Result is a page of hits, best first, and what is known of its worth.
type Result struct {
	Hits  []Hit
	Total int // of all pages
	Fit   Fit // of the first hit of all
	// ReadAs is the job that was searched for beside the words, if any.
	ReadAs string
	// Subjects counts the query's words that are neither stop words nor filler.
	Subjects int
	// UnknownWords are in no document, and Corrections were searched as other
	// words. Each has the first eight, in lower case.
	UnknownWords []string
	Corrections  []Correction
}

// A Correction is a word that no document has, and the one it was taken for.
type Correction struct{ From, To string }

// An Index answers queries over a fixed list of documents.
type Index struct {
	docs       []indexed
	segments   []segment
	vocabulary vocabulary
	labels     []label // sorted by slug
	rewordings map[string][]rewording
	variants   variants
	maxBoost   float32
}

// indexed is what the index keeps of a document beside its postings.
type indexed struct {
	id                  string
	title               titleTerms
	boost               float32 // the factor on its scores
	pairsStart          uint32  // in its segment's pairs
	headPairs, allPairs uint16
	deprecated          bool
}

// Find returns a page of hits in which each set of variants is one hit, led by
// its best match. Pages of any size are cuts of one order. Text that is empty
// or only stop words matches nothing, unless it is an id.
func (x *Index) Find(q Query) Result {
	start, end := x.pageOf(q)
	r := x.rank(q, 0, end)
	result := Result{Hits: x.hits(q, r, x.variants.leaders(r.docs, end), start, end), Total: r.distinct, ReadAs: r.request.readAs(), Subjects: subjectsOf(r.request.words)}
	if len(r.docs) > 0 {
		result.Fit = x.fitOf(&r, r.docs[0])
	}
	for i, hit := range result.Hits {
		result.Hits[i].Variants, result.Hits[i].Fit = x.variants.of(hit.Doc, q.Keep), x.fitOf(&r, hit.Doc)
	}
	result.UnknownWords, result.Corrections = r.request.unmatchedWords()
	if r.nameFit == Good {
		result.UnknownWords = nil // they are parts of the id
	}
	return result
}

// Search is Find with a hit for every document, and the number of those. A
// variant of a better hit comes after the first ten.
func (x *Index) Search(q Query) (hits []Hit, total int) {
	start, end := x.pageOf(q)
	r := x.rank(q, end, firstPage)
	return x.hits(q, r, x.variants.deferred(r.docs), start, end), r.matches
}

func (x *Index) pageOf(q Query) (start, end int) {
	start = min(max(q.Offset, 0), len(x.docs))
	return start, start + min(max(q.Limit, 0), len(x.docs))
}

func (x *Index) hits(q Query, r ranking, docs []int, start, end int) []Hit {
	docs = docs[min(start, len(docs)):min(end, len(docs))]
	hits := make([]Hit, len(docs))
	for i, doc := range docs {
		hits[i] = Hit{Doc: doc, Matched: x.matchedWords(r.request.parsedQuery, doc)}
		if len(hits[i].Matched) == 0 && r.isNamed(doc) {
			hits[i].Matched = []string{strings.ToLower(strings.TrimSpace(q.Text))}
		}
	}
	return hits
}

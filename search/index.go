package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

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
	Keep          func(doc int) bool // nil keeps every document
	Offset, Limit int
}

// A Hit is a document that matched.
type Hit struct {
	Doc     int      // the i that Build asked for it by
	Matched []string // the query's words that it holds
}

type entry struct {
	id                 string
	idLabel, nameLabel label
}

type posting struct {
	doc                  int32
	title, summary, body uint16
}

// An Index answers queries over a fixed list of documents.
type Index struct {
	docs     []entry
	standing []float32
	lengths  [][3]float64
	mean     [3]float64
	postings map[string][]posting
}

// Build indexes n documents, calling document once for each i.
func Build(n int, document func(i int) Document) *Index {
	x := &Index{postings: map[string][]posting{}, lengths: make([][3]float64, n)}
	stems := map[string][]string{}
	for i := range n {
		d := document(i)
		x.docs = append(x.docs, entry{d.ID, newLabel(d.ID), newLabel(d.Name)})
		x.standing = append(x.standing, 1)
		if d.Router || d.Deprecated {
			x.standing[i] = 0.6
		}
		for f, text := range []string{d.ID + " " + d.Name, d.Group + " " + d.Summary + " " + strings.Join(d.Keywords, " "), d.Body} {
			text = normalize(text)
			splitWords(text, func(start, end int) {
				word := text[start:end]
				terms, ok := stems[word]
				if !ok {
					word = strings.Clone(word)
					for _, part := range appendParts([]string{word}, word) {
						if s := stem(fold(part)); s != "" {
							terms = append(terms, s)
						}
					}
					stems[word] = terms
				}
				for _, term := range terms {
					list := x.postings[term]
					if len(list) == 0 || list[len(list)-1].doc != int32(i) {
						list = append(list, posting{doc: int32(i)})
						x.postings[term] = list
					}
					p := &list[len(list)-1]
					*[]*uint16{&p.title, &p.summary, &p.body}[f]++
					x.lengths[i][f]++
					x.mean[f] += 1 / float64(n)
				}
			})
		}
	}
	return x
}

// Search returns a page of hits, best first, and the number that matched.
func (x *Index) Search(q Query) (hits []Hit, total int) {
	scores := make([]float64, len(x.docs))
	matched := make([][]string, len(x.docs))
	text, known := normalize(q.Text), true
	splitWords(text, func(start, end int) {
		word := strings.ToLower(text[start:end])
		list := x.postings[stem(fold(word))]
		known = known && (len(list) > 0 || isStopWord(word))
		idf := math.Log(1 + (float64(len(x.docs)-len(list))+0.5)/(float64(len(list))+0.5))
		for _, p := range list {
			if slices.Contains(matched[p.doc], word) {
				continue
			}
			tf := 0.0
			for f, count := range []float64{4 * float64(p.title), float64(p.summary), float64(p.body) / 4} {
				if count > 0 {
					tf += count / (0.1 + 0.9*x.lengths[p.doc][f]/x.mean[f])
				}
			}
			scores[p.doc] += idf * tf / (tf + 1.2) * float64(x.standing[p.doc])
			matched[p.doc] = append(matched[p.doc], word)
		}
	})
	loosest := sameSlug
	if !known {
		loosest = abridged
	}
	for _, m := range x.matchLabels(q, loosest) {
		hits = append(hits, Hit{m.doc, []string{strings.TrimSpace(text)}})
		scores[m.doc] = 0
	}
	labelled := len(hits)
	for doc, score := range scores {
		if score > 0 && (q.Keep == nil || q.Keep(doc)) {
			hits = append(hits, Hit{doc, matched[doc]})
		}
	}
	slices.SortStableFunc(hits[labelled:], func(a, b Hit) int { return cmp.Compare(scores[b.Doc], scores[a.Doc]) })
	total = len(hits)
	hits = hits[min(max(q.Offset, 0), total):]
	return hits[:min(max(q.Limit, 0), len(hits))], total
}

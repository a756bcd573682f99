package search

import (
	"runtime"
	"slices"
	"strings"

	"roster/workspace/parallel"
)

const (
	// The usual length of each field is taken from this many documents, evenly
	// spread, so that the rest can be indexed a segment at a time in one pass.
	sampleSize = 512
	// Each analyzer has its own cache, and more of them gain little.
	maxAnalyzers = 8
)

// Build indexes n documents. It calls document once for each i below n, from
// several goroutines and in no fixed order, and keeps only ids and names.
// Documents that score alike are ranked by i. A panic in document is raised
// again in the goroutine that called Build.
func Build(n int, document func(i int) Document) *Index {
	x := &Index{docs: make([]indexed, n), labels: make([]label, 2*n), rewordings: rewordings()}
	b := builder{index: x, document: document, titles: make([]string, n), sketches: make([]sketch, n)}
	shared := &sharedVocabulary{vocabulary: &x.vocabulary}
	for range min(runtime.GOMAXPROCS(0), maxAnalyzers, n) {
		b.analyzers = append(b.analyzers, &analyzer{spellings: newSpellingCache(shared, n), maxPairs: pairsPerDocument(n)})
	}

	stride := max(1, (n+sampleSize-1)/sampleSize)
	sample := make([]analysis, (n+stride-1)/stride)
	b.inParallel(len(sample), func(a *analyzer, i int) { b.read(a, i*stride, &sample[i]) })
	usual := usualLengths(sample)

	batch := make([]analysis, min(n, segmentSize))
	for first := 0; first < n; first += segmentSize {
		batch = batch[:min(segmentSize, n-first)]
		b.inParallel(len(batch), func(a *analyzer, i int) {
			if doc := first + i; doc%stride == 0 {
				batch[i], sample[doc/stride] = sample[doc/stride], analysis{}
			} else {
				b.read(a, doc, &batch[i])
			}
		})
		s := b.invert(batch, usual)
		s.pairs = gatherPairs(batch, x.docs[first:])
		x.segments = append(x.segments, s)
	}

	x.vocabulary.finish()
	x.variants = findVariants(b.titles, b.sketches)
	for i := range x.docs {
		x.maxBoost = max(x.maxBoost, x.docs[i].boost)
	}
	x.labels = slices.Clone(slices.DeleteFunc(x.labels, func(l label) bool { return l.slug == "" }))
	slices.SortFunc(x.labels, func(a, b label) int { return strings.Compare(a.slug, b.slug) })
	return x
}

type builder struct {
	index     *Index
	document  func(i int) Document
	analyzers []*analyzer
	titles    []string // in lower case
	sketches  []sketch
	next      []uint32 // invert's scratch, by term; all zero between calls
}

// inParallel calls work for each i below n, giving each goroutine an analyzer.
func (b *builder) inParallel(n int, work func(a *analyzer, i int)) {
	parallel.Each(n, len(b.analyzers), func(worker, i int) {
		work(b.analyzers[worker], i)
		runtime.Gosched() // the build has every core, and requests should not wait for it
	})
}

// read analyzes a document and records what the index keeps beside its terms.
func (b *builder) read(a *analyzer, doc int, result *analysis) {
	d := b.document(doc)
	// Cloned, since they may be slices of a whole file.
	id := strings.Clone(d.ID)
	b.titles[doc], b.sketches[doc] = strings.ToLower(strings.Clone(d.Title)), a.analyze(&d, result)
	b.index.docs[doc] = indexed{id: id, title: result.title, boost: boostOf(&d), deprecated: d.Deprecated}
	byID, byName := newLabel(id), newLabel(strings.Clone(d.Name))
	byID.doc, byName.doc, byName.isName = int32(doc), int32(doc), true
	b.index.labels[2*doc] = byID
	if byName.slug != byID.slug {
		b.index.labels[2*doc+1] = byName
	}
}

// usualLengths returns each field's mean length among the documents that have it.
func usualLengths(sample []analysis) (usual [fieldCount]float64) {
	for f := range usual {
		sum, have := 0, 0
		for i := range sample {
			sum += sample[i].lengths[f]
			have += min(1, sample[i].lengths[f])
		}
		usual[f] = float64(sum) / float64(max(1, have))
	}
	return usual
}

// invert sorts a batch's terms into a segment by counting, and adds to their
// presence in the vocabulary. No analyzer runs meanwhile.
func (b *builder) invert(batch []analysis, usual [fieldCount]float64) segment {
	entries := b.index.vocabulary.entries
	b.next = append(b.next, make([]uint32, len(entries)-len(b.next))...)
	next, distinct := b.next, 0
	for i := range batch {
		for _, c := range batch[i].counts {
			if next[c.term]++; next[c.term] == 1 {
				distinct++
			}
		}
	}

	terms := make([]term, 0, distinct)
	s := segment{starts: make([]uint32, 1, distinct+1)}
	var total uint32
	for t, count := range next {
		if count > 0 {
			next[t] = total
			total += count
			terms, s.starts = append(terms, term(t)), append(s.starts, total)
		}
	}

	s.terms, s.postings = newTermSet(terms), make([]posting, total)
	for doc := range batch {
		weights := mentionWeights(batch[doc].lengths, usual)
		for _, c := range batch[doc].counts {
			s.postings[next[c.term]] = posting(doc<<impactBits) | posting(impact(c.inField, &weights))
			next[c.term]++
		}
	}
	for i, t := range terms {
		next[t] = 0
		for _, p := range s.postings[s.starts[i]:s.starts[i+1]] {
			entries[t].presence += min(p.impact(), fullPresence)
		}
	}
	return s
}

// gatherPairs joins a batch's pairs, and notes in docs where each one's are.
func gatherPairs(batch []analysis, docs []indexed) []pair {
	total := 0
	for i := range batch {
		total += len(batch[i].pairs)
	}
	pairs := make([]pair, 0, total)
	for i := range batch {
		d := &docs[i]
		d.pairsStart, d.headPairs, d.allPairs = uint32(len(pairs)), uint16(batch[i].headPairs), uint16(len(batch[i].pairs))
		pairs = append(pairs, batch[i].pairs...)
	}
	return pairs
}

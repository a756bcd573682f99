package search

import (
	"math"
	"slices"
)

const (
	sketchBins  = 32
	firstPage   = 10
	copyOverlap = 0.75 // the share of their terms that copies have in common
)

// A sketch stands for the sets of terms in a document's summary and body. Terms
// are hashed into bins, and each bin keeps a byte of its least hash, or 0. Two
// sets agree in about the share of bins that they share of terms.
type sketch struct{ summary, body [sketchBins]uint8 }

type sketcher struct {
	least [fieldCount][sketchBins]uint32
}

func (s *sketcher) reset() {
	for f := range s.least {
		for bin := range sketchBins {
			s.least[f][bin] = math.MaxUint32
		}
	}
}

func (s *sketcher) add(f field, hash uint32) {
	least := &s.least[f][hash%sketchBins]
	*least = min(*least, hash/sketchBins)
}

func (s *sketcher) finish() sketch {
	shorten := func(f field) (bins [sketchBins]uint8) {
		for bin, least := range s.least[f] {
			if least != math.MaxUint32 {
				bins[bin] = uint8(1 + least%math.MaxUint8)
			}
		}
		return bins
	}
	return sketch{shorten(summaryField), shorten(bodyField)}
}

// isCopyOf reports whether both the summaries and the bodies are nearly the
// same. Documents with neither are not copies.
func (s *sketch) isCopyOf(other *sketch) bool {
	return overlaps(&s.summary, &other.summary) && overlaps(&s.body, &other.body) && *s != sketch{}
}

func overlaps(a, b *[sketchBins]uint8) bool {
	used, same := 0, 0
	for bin := range a {
		if a[bin]|b[bin] != 0 {
			used++
			if a[bin] == b[bin] {
				same++
			}
		}
	}
	return float64(same) >= copyOverlap*float64(used)
}

// deferCopies reorders ranked so that the first page holds only the best of
// each set of copies. The others follow that page, in their order. It reports
// whether ranked had enough distinct documents to fill the page.
func (x *Index) deferCopies(ranked []int) bool {
	page := 0
	for i, doc := range ranked {
		isCopy := func(better int) bool { return x.docs[doc].sketch.isCopyOf(&x.docs[better].sketch) }
		if slices.ContainsFunc(ranked[:page], isCopy) {
			continue
		}
		copy(ranked[page+1:i+1], ranked[page:i])
		ranked[page] = doc
		if page++; page == firstPage {
			return true
		}
	}
	return false
}

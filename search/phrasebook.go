package search

import (
	"cmp"
	_ "embed"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

//go:embed phrasebook.txt
var phrasebookText string

// nobody is the title of the jobs that need no specialist.
const nobody = "nobody"

// What a feature counts for, beside one telling word that is as rare.
const (
	pairWeight = 0.5
	glueWeight = 0.35 // "could you" is rare in the phrasebook, and still says little
)

// A Phrasebook knows how people ask for each job. It never changes, and is safe
// for concurrent use.
type Phrasebook struct {
	jobs     []job
	phrases  []phrase         // each job's own line, and then its requests
	uses     []use            // sorted
	everyday map[feature]bool // the words that it ever writes without a capital
}

type job struct {
	line, title string
	first, end  int // in phrases
}

type phrase struct {
	text   string
	job    int32
	length float32 // as a vector of its features' weights
}

// A feature is the hash of a word's stem or of two words in a row, with its kind
// in the lowest bits.
type feature uint32

const (
	pairBit feature = 1 << iota
	// glueBit marks stop words and filler. They count here, since "is it done"
	// has no others.
	glueBit
	kindBits = pairBit | glueBit
)

func featureOfStem(stem string) feature { return feature(hashStem(stem)) &^ kindBits }

func featureOfWord(word string) feature {
	word = fold(word)
	stemmed := stem(word)
	if stemmed == "" || isFiller(word) {
		return featureOfStem(cmp.Or(stemmed, word)) | glueBit
	}
	return featureOfStem(stemmed)
}

func featureOfPair(first, second feature) feature {
	return (first*0x9e3779b1+second)&^kindBits | pairBit | first&second&glueBit
}

func (f feature) isPair() bool { return f&pairBit != 0 }

// eachFeature calls visit with a text's words and pairs, repeats included.
func eachFeature(text string, ofWord func(word string) feature, visit func(feature)) {
	text = normalize(text)
	var previous feature
	splitWords(text, func(start, end int) {
		word := ofWord(text[start:end])
		if visit(word); previous != 0 {
			visit(featureOfPair(previous, word))
		}
		previous = word
	})
}

// A use packs a feature above the number of a phrase that has it.
type use uint64

func newUse(f feature, phrase int) use { return use(f)<<32 | use(phrase) }
func (u use) feature() feature         { return feature(u >> 32) }
func (u use) phrase() int              { return int(uint32(u)) }

// NewPhrasebook indexes the built-in phrasebook, which takes some milliseconds.
func NewPhrasebook() *Phrasebook { return parsePhrasebook(phrasebookText) }

// parsePhrasebook reads the format that the top of phrasebook.txt describes.
func parsePhrasebook(text string) *Phrasebook {
	b := &Phrasebook{phrases: make([]phrase, 0, strings.Count(text, "\n")), everyday: map[feature]bool{}}
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		if indented := line[0] != trimmed[0]; !indented || len(b.jobs) == 0 {
			title, _, _ := strings.Cut(trimmed, ":")
			b.jobs = append(b.jobs, job{line: trimmed, title: title, first: len(b.phrases)})
		}
		b.phrases = append(b.phrases, phrase{text: trimmed, job: int32(len(b.jobs) - 1)})
		b.jobs[len(b.jobs)-1].end = len(b.phrases)
	}
	b.gatherUses(strings.Count(text, " "))
	b.measurePhrases()
	return b
}

// gatherUses fills in uses and everyday, for phrases of about so many words in all.
func (b *Phrasebook) gatherUses(words int) {
	known := map[string]feature{} // stemming is the slow part
	ofWord := func(word string) feature {
		f, ok := known[word]
		if !ok {
			f = featureOfWord(word)
			known[word] = f
			if first, _ := utf8.DecodeRuneInString(word); !unicode.IsUpper(first) {
				b.everyday[f&^kindBits] = true
			}
		}
		return f
	}
	b.uses = make([]use, 0, 2*words)
	for i, p := range b.phrases {
		eachFeature(p.text, ofWord, func(f feature) { b.uses = append(b.uses, newUse(f, i)) })
	}
	slices.Sort(b.uses)
	b.uses = slices.Compact(b.uses)
}

func (b *Phrasebook) measurePhrases() {
	for rest := b.uses; len(rest) > 0; {
		f := rest[0].feature()
		uses := leadingUses(rest, f)
		weight := b.weightOf(f, uses)
		for _, u := range uses {
			b.phrases[u.phrase()].length += float32(weight * weight)
		}
		rest = rest[len(uses):]
	}
	for i := range b.phrases {
		b.phrases[i].length = float32(math.Sqrt(float64(b.phrases[i].length)))
	}
}

// Len returns the number of phrases: the requests, and the jobs' own lines.
func (b *Phrasebook) Len() int { return len(b.phrases) }

// Phrase returns the i-th phrase, for a caller that compares them by meaning.
func (b *Phrasebook) Phrase(i int) string { return b.phrases[i].text }

// usesOf returns the uses of a feature, in the order of their phrases.
func (b *Phrasebook) usesOf(f feature) []use {
	start, _ := slices.BinarySearch(b.uses, newUse(f, 0))
	return leadingUses(b.uses[start:], f)
}

func leadingUses(uses []use, f feature) []use {
	n := 0
	for n < len(uses) && uses[n].feature() == f {
		n++
	}
	return uses[:n]
}

// weightOf is higher for a feature whose uses are in fewer jobs.
func (b *Phrasebook) weightOf(f feature, uses []use) float64 {
	jobs, last := 0, int32(-1)
	for _, u := range uses {
		if job := b.phrases[u.phrase()].job; job != last {
			jobs, last = jobs+1, job
		}
	}
	weight := rarity(float64(jobs), len(b.jobs))
	if f.isPair() {
		weight *= pairWeight
	}
	if f&glueBit != 0 {
		weight *= glueWeight
	}
	return weight
}

// isName reports whether a stem may be the name of a technology or a product,
// since it is no number and no everyday word.
func (b *Phrasebook) isName(stem string) bool {
	return !unicode.IsDigit(rune(stem[0])) && !b.everyday[featureOfStem(stem)]
}

package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sahilm/fuzzy"
)

const (
	maxLabelBytes   = 256 // a longer query is not an id
	minLikeBytes    = 2   // one letter is like too many ids
	minPartialBytes = 3   // shorter text abbreviates almost anything
)

// A label is a document's id or name, in the form that queries are compared in.
type label struct {
	slug    string
	letters uint32 // letterSet(slug)
	doc     int32
	isName  bool
}

func newLabel(text string) label {
	s := slug(text)
	return label{slug: s, letters: letterSet(s)}
}

// slug folds text and joins its words with hyphens. It returns text itself,
// without allocating, when that is already so.
func slug(text string) string {
	if isSlug(text) {
		return text
	}
	return strings.Join(strings.FieldsFunc(fold(normalize(text)), func(r rune) bool {
		return r != '+' && r != '#' && !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit)
	}), "-")
}

func isSlug(text string) bool {
	previous := byte('-')
	for i := range len(text) {
		c := text[i]
		if c-'a' >= 26 && c-'0' >= 10 && (c != '-' || previous == '-') {
			return false
		}
		previous = c
	}
	return previous != '-'
}

// letterSet has a bit for each of the letters a to z in s.
func letterSet(s string) (set uint32) {
	for i := range len(s) {
		if n := s[i] - 'a'; n < 26 {
			set |= 1 << n
		}
	}
	return set
}

// A likeness is a way in which a query resembles a label, closest first.
type likeness uint8

const (
	sameID    likeness = iota // letter for letter, but for case
	sameSlug                  // "Code Reviewer" for code-reviewer
	prefix                    // "code-rev"
	oneEdit                   // "code-reviweer"
	vowelless                 // "cd-rvwr"
	abridged                  // "codrev"
	unlike
)

// compare returns how the query resembles l, trying nothing looser than loosest.
func (l label) compare(query label, loosest likeness) likeness {
	missing := query.letters &^ l.letters
	switch q := query.slug; {
	case missing&(missing-1) != 0: // one edit brings in one letter at most
		return unlike
	case q == l.slug:
		return sameSlug
	case len(q) < minLikeBytes:
		return unlike
	case loosest >= prefix && strings.HasPrefix(l.slug, q):
		return prefix
	case loosest >= oneEdit && len(l.slug) >= minPartialBytes && oneEditApart(q, l.slug):
		return oneEdit
	case loosest < vowelless || missing != 0 || !isSubsequence(q, l.slug):
		return unlike
	case sameConsonants(q, l.slug):
		return vowelless
	case loosest >= abridged && abbreviates(q, l.slug):
		return abridged
	}
	return unlike
}

// oneEditApart reports whether one dropped, extra or wrong character, or one
// swap of neighbours, turns a into b.
func oneEditApart(a, b string) bool {
	if len(a)-len(b) > utf8.UTFMax || len(b)-len(a) > utf8.UTFMax || a == b {
		return false
	}
	for {
		x, n := utf8.DecodeRuneInString(a)
		y, m := utf8.DecodeRuneInString(b)
		if x != y || n != m {
			return a[n:] == b[m:] || a[n:] == b || a == b[m:] ||
				strings.HasPrefix(a[n:], b[:m]) && strings.HasPrefix(b[m:], a[:n]) && a[n+m:] == b[n+m:]
		}
		if n == 0 {
			return false
		}
		a, b = a[n:], b[m:]
	}
}

func isSubsequence(short, long string) bool {
	for i := 0; i < len(long) && short != ""; i++ {
		if long[i] == short[0] {
			short = short[1:]
		}
	}
	return short == ""
}

// sameConsonants reports whether a and b differ only in vowels and hyphens.
func sameConsonants(a, b string) bool {
	const skipped = "aeiou-"
	for {
		a, b = strings.TrimLeft(a, skipped), strings.TrimLeft(b, skipped)
		if a == "" || b == "" || a[0] != b[0] {
			return a == b
		}
		a, b = a[1:], b[1:]
	}
}

// abbreviates reports whether short picks its letters from long in order, from
// the start of a word, and keeps at least half of the stretch that it spans.
// Without the last two conditions any few letters would match a long id.
func abbreviates(short, long string) bool {
	if len(short) < minPartialBytes || !isSubsequence(short, long) {
		return false
	}
	// The library's score overflows on long patterns; only its positions are used.
	for _, match := range fuzzy.FindNoSort(short, []string{long}) {
		first, last := match.MatchedIndexes[0], match.MatchedIndexes[len(match.MatchedIndexes)-1]
		word := strings.LastIndexByte(long[:first], '-') + 1
		if strings.Trim(long[word:first], "aeiou") == "" && 2*len(short) > last-first {
			return true
		}
	}
	return false
}

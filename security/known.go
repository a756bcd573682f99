package security

import (
	"encoding/base64"
	"html"
	"net/url"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// shortestKnown is the length below which a value would match ordinary text.
const shortestKnown = 6

// A form is a text that shows a known secret.
type form struct {
	text  string
	lead  int  // bytes at its start that are not the secret
	whole bool // it does not count inside a longer word
}

// knownValues finds exact secret values. The nil set is empty.
type knownValues struct {
	sieve   sieve
	forms   []form // sorted by text
	longest int
}

func (k *knownValues) with(forms []form) *knownValues {
	forms = slices.DeleteFunc(forms, func(f form) bool {
		return len(f.text) < shortestKnown || strings.Contains(Redacted, f.text) || strings.Contains(f.text, Redacted)
	})
	if len(forms) == 0 {
		return k
	}
	if k != nil {
		forms = append(forms, k.forms...)
	}
	slices.SortFunc(forms, func(a, b form) int { return strings.Compare(a.text, b.text) })
	next := &knownValues{forms: slices.Compact(forms)}
	for i, f := range next.forms {
		next.sieve.add(f.text, i*sieveBuckets/len(next.forms))
		next.longest = max(next.longest, len(f.text))
	}
	return next
}

// startingWith returns the forms that start with prefix.
func (k *knownValues) startingWith(prefix string) []form {
	first, _ := slices.BinarySearchFunc(k.forms, prefix, func(f form, prefix string) int { return strings.Compare(f.text, prefix) })
	rest := k.forms[first:]
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].text, prefix) })]
}

// spellings returns the ways in which programs commonly print secret.
func spellings(secret string) []form {
	quoted := strconv.Quote(secret)
	quoted = quoted[1 : len(quoted)-1]
	forms := []string{secret, StripEscapes(secret), quoted, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret)}
	if strings.ContainsAny(secret, "<>&/") { // JSON encoders differ on these
		forms = append(forms, strings.ReplaceAll(quoted, "/", `\/`),
			strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace(quoted))
	}
	// Inside longer base64, the secret starts at one of three offsets. The
	// characters at its edges also depend on its neighbors, and are left out.
	for offset := range 3 {
		data := append(make([]byte, offset), secret...)
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			forms = append(forms, encoding.EncodeToString(data)[(offset*8+5)/6:len(data)*8/6])
		}
	}
	all := make([]form, len(forms))
	for i, text := range forms {
		all[i].text = text
	}
	return all
}

func (k *knownValues) find(s *scan) {
	if k == nil {
		return
	}
	text := s.text
	for at := k.sieve.next(text, 0); at+shortestKnown <= len(text); at = k.sieve.next(text, at+1) {
		for _, f := range k.startingWith(text[at : at+shortestKnown]) {
			end := at + len(f.text)
			if strings.HasPrefix(text[at:], f.text) && (!f.whole || startsWord(text, at) && (end == len(text) || !alnum.has(text[end]))) {
				s.spans = append(s.spans, span{at + f.lead, end, at, end, "value of a secret variable"})
			}
		}
	}
}

// pending returns the first offset from which text is the start of a form, or all of one.
func (k *knownValues) pending(text string) int {
	if k != nil {
		for i := max(0, len(text)-k.longest); i < len(text); i++ {
			if k.sieve[text[i]]&allBuckets != 0 && len(k.startingWith(text[i:])) > 0 {
				return i
			}
		}
	}
	return len(text)
}

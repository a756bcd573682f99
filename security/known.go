package security

import (
	"encoding/base64"
	"html"
	"math/bits"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// shortestKnown is the length below which a value would match ordinary text.
const shortestKnown = 6

// knownValues finds exact secret values. The nil set is empty.
type knownValues struct {
	sieve sieve
	forms []string // form i is in bucket i % sieveBuckets
}

func (k *knownValues) with(secrets []string) *knownValues {
	var next *knownValues
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) < shortestKnown {
			continue
		}
		if next == nil {
			next = new(knownValues)
			if k != nil {
				next.sieve, next.forms = k.sieve, slices.Clone(k.forms)
			}
		}
		for _, form := range spellings(secret) {
			if len(form) >= shortestKnown && !strings.Contains(Redacted, form) && !strings.Contains(form, Redacted) &&
				!slices.Contains(next.forms, form) {
				next.sieve.add(form, len(next.forms)%sieveBuckets)
				next.forms = append(next.forms, form)
			}
		}
	}
	if next == nil {
		return k
	}
	return next
}

// spellings returns the ways in which programs commonly print secret.
func spellings(secret string) []string {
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
	return forms
}

func (k *knownValues) find(s *scan) {
	if k == nil {
		return
	}
	for at, buckets := k.sieve.next(s.text, 0); buckets != 0; at, buckets = k.sieve.next(s.text, at+1) {
		for ; buckets != 0; buckets &= buckets - 1 {
			for i := bits.TrailingZeros16(buckets); i < len(k.forms); i += sieveBuckets {
				if strings.HasPrefix(s.text[at:], k.forms[i]) {
					s.add("value of a secret variable", at, at+len(k.forms[i]))
				}
			}
		}
	}
}

// pending returns the first offset from which text is the start of a value.
func (k *knownValues) pending(text string) int {
	first := len(text)
	if k == nil {
		return first
	}
	for _, form := range k.forms {
		for i := max(0, len(text)-len(form)+1); i < first; i++ {
			if text[i] == form[0] && strings.HasPrefix(form, text[i:]) {
				first = i
			}
		}
	}
	return first
}

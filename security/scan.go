package security

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// A span is a secret in a text.
type span struct {
	start, end int
	from, to   int // the text that shows it to be one, such as its variable's name
	name       string
}

// A scan is one search of a text for secrets.
//
// A stream redacts its text piece by piece, cutting after separators, and must
// get the same result as one pass over the whole. So a rule that reads across a
// separator keeps to three terms: it calls wait when the text ends too early to
// tell, its span's from and to cover all that it relied on, and what it rejects
// it also rejects when the text is cut short.
type scan struct {
	text    string
	spans   []span
	pending int // more text could change the verdict from here on

	// For a stream, stretches holds the from and to of what must not be cut
	// although it has no secret.
	forStream bool
	stretches []span

	// How far runs have been read, so that nested prefixes do not read them again.
	tokenEnd, jwtEnd, urlEnd, valueEnd int
}

type rule uint8

const (
	ruleFormat rule = iota
	ruleJWT
	ruleAzure
	ruleKeyBlock
	ruleURL
	ruleDataURL
	ruleScheme
	ruleLabel
	ruleSignature
	ruleAPIKey
	ruleCommand
	ruleNetrc
	ruleCookie
)

// An anchor is the text that makes a rule worth trying.
type anchor struct {
	text    string
	anyCase bool
	rule    rule
	format  *format
	flag    *passwordFlag
	label   *label
}

type anchorIndex struct {
	sieve   sieve
	buckets [sieveBuckets][]anchor
	// pairs holds the buckets that have an anchor with these first two bytes. Most
	// of the sieve's hits mix bytes of several anchors, and this turns them away.
	pairs [1 << 10]uint16
}

// pair ignores case.
func pair(s string) int { return int(s[0]&31)<<5 | int(s[1]&31) }

var anchors = sync.OnceValue(func() *anchorIndex {
	x := new(anchorIndex)
	// Patterns in one bucket mix their bytes and so match more than they should.
	// Those made of common letters or shorter than the sieve get buckets apart.
	add := func(bucket int, a anchor) {
		x.buckets[bucket] = append(x.buckets[bucket], a)
		x.pairs[pair(a.text)] |= 1 << bucket
		x.sieve.add(a.text, bucket)
		if a.anyCase {
			x.sieve.add(strings.ToUpper(a.text), bucket)
		}
	}
	var words int
	for i := range labels {
		for word := range strings.FieldsSeq(labels[i].words) {
			bucket := words % 6
			if len(word) < sieveWidth {
				bucket = 7
			}
			add(bucket, anchor{text: word, anyCase: true, rule: ruleLabel, label: &labels[i]})
			words++
		}
	}
	add(5, anchor{text: "sig=", rule: ruleSignature})
	add(4, anchor{text: "api ", anyCase: true, rule: ruleAPIKey})
	add(6, anchor{text: "bearer", anyCase: true, rule: ruleScheme})
	add(6, anchor{text: "basic", anyCase: true, rule: ruleScheme})
	add(7, anchor{text: "Q~", rule: ruleAzure})
	add(7, anchor{text: "://", rule: ruleURL})
	add(8, anchor{text: "eyJ", rule: ruleJWT})
	add(8, anchor{text: "-BEGIN ", rule: ruleKeyBlock})
	add(8, anchor{text: ";base64,", rule: ruleDataURL})
	add(2, anchor{text: "cookie", anyCase: true, rule: ruleCookie})
	add(0, anchor{text: "machine", rule: ruleNetrc})
	add(1, anchor{text: "login", rule: ruleNetrc})
	roomy := []int{0, 1, 2, 4, 6, 8}
	for i := range passwordFlags {
		p := &passwordFlags[i]
		add(roomy[i%len(roomy)], anchor{text: p.program, rule: ruleCommand, flag: p})
	}
	for i := range formats {
		for prefix := range strings.FieldsSeq(formats[i].prefixes) {
			add(prefixBucket(prefix), anchor{text: prefix, format: &formats[i]})
		}
	}
	return x
})

// prefixBucket groups prefixes by the place of their first rare character, so
// that no mix of a group's bytes spells a common word.
func prefixBucket(prefix string) int {
	switch rare := lower.skip(prefix, 0); {
	case len(prefix) < sieveWidth:
		return 9
	case rare == 0:
		return 10
	case rare < sieveWidth-1:
		return 11
	case rare == sieveWidth-1:
		return 12
	}
	return 13 + int(prefix[1])%3
}

// find returns the secrets in text in order, overlaps merged, and the offset
// from which more text could change the answer.
func (f *Filter) find(text string) (spans []span, pending int) {
	s := scan{text: text}
	s.search(f)
	return s.spans, s.pending
}

func (s *scan) search(f *Filter) {
	text, x := s.text, anchors()
	s.pending = len(text)
	run := nextLongRun(text, 0)
	for at, buckets := x.sieve.next(text, 0); ; at, buckets = x.sieve.next(text, at+1) {
		for run < at { // in step with the anchors, which say where URLs are
			run = nextLongRun(text, s.base64(run))
		}
		if buckets == 0 {
			break
		}
		for buckets &= x.pairs[pair(text[at:])]; buckets != 0; buckets &= buckets - 1 {
			bucket := x.buckets[bits.TrailingZeros16(buckets)]
			for i := range bucket {
				s.try(&bucket[i], at)
			}
		}
	}
	f.known.find(s)
	s.spans = merge(s.spans)
}

// try applies a's rule if a is at i.
func (s *scan) try(a *anchor, i int) {
	end := i + len(a.text)
	if end > len(s.text) || s.text[i]|0x20 != a.text[0]|0x20 {
		return
	}
	if found := s.text[i:end]; found != a.text && (!a.anyCase || !strings.EqualFold(found, a.text)) {
		return
	}
	switch a.rule {
	case ruleFormat:
		s.token(a.format, i, end)
	case ruleJWT:
		s.jwt(i)
	case ruleAzure:
		s.azure(i)
	case ruleKeyBlock:
		s.keyBlock(i, end)
	case ruleURL:
		s.urlPassword(i, end)
		s.url(end)
	case ruleDataURL:
		s.url(end)
	case ruleScheme:
		s.scheme(i, end)
	case ruleLabel:
		s.label(a.label, i, end)
	case ruleSignature:
		s.signature(i, end)
	case ruleAPIKey:
		s.apiKey(i, end)
	case ruleCommand:
		s.command(a.flag, i)
	case ruleNetrc:
		s.netrc(i)
	case ruleCookie:
		s.cookies(i, end)
	}
}

func (s *scan) add(name string, start, end int) {
	s.spans = append(s.spans, span{start, end, start, end, name})
}

func (s *scan) wait(from int) { s.pending = min(s.pending, from) }

// keepWhole is for a rule that read several words and stopped at to. What
// stopped it may be part of another secret, and once that is redacted the rule
// reads on, so it must still see its start.
func (s *scan) keepWhole(from, to int) {
	if s.forStream {
		s.stretches = append(s.stretches, span{from: from, to: to})
	}
}

func merge(spans []span) []span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:1]
	for _, next := range spans[1:] {
		if last := &merged[len(merged)-1]; next.start <= last.end {
			last.end, last.from, last.to = max(last.end, next.end), min(last.from, next.from), max(last.to, next.to)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

package security

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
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

// An anchorIndex finds anchors by their first three bytes, at the cost of one
// lookup for each byte of text.
type anchorIndex struct {
	codes  [256]uint8 // five bits for a byte, the same in both cases
	group  [1 << 15]uint16
	groups [][]anchor // the first is empty
}

// roll returns the key of the three bytes that end with b, given that of the three before.
func (x *anchorIndex) roll(key uint16, b byte) uint16 {
	return (key<<5 | uint16(x.codes[b])) & (1<<15 - 1)
}

func (x *anchorIndex) add(a anchor) {
	for code := range uint16(32) { // any byte may follow an anchor of two
		key := x.roll(x.roll(0, a.text[0]), a.text[1])<<5 | code
		if len(a.text) > 2 && code != uint16(x.codes[a.text[2]]) {
			continue
		}
		if x.group[key] == 0 {
			x.group[key], x.groups = uint16(len(x.groups)), append(x.groups, nil)
		}
		x.groups[x.group[key]] = append(x.groups[x.group[key]], a)
	}
}

var anchors = sync.OnceValue(func() *anchorIndex {
	x := &anchorIndex{groups: make([][]anchor, 1)}
	for i, b := range []byte("abcdefghijklmnopqrstuvwxyz-_:~.") {
		x.codes[b], x.codes[unicode.ToUpper(rune(b))] = uint8(i+1), uint8(i+1)
	}
	for i := range labels {
		for word := range strings.FieldsSeq(labels[i].words) {
			x.add(anchor{text: word, anyCase: true, rule: ruleLabel, label: &labels[i]})
		}
	}
	for _, a := range []anchor{
		{text: "sig=", rule: ruleSignature},
		{text: "api ", anyCase: true, rule: ruleAPIKey},
		{text: "bearer", anyCase: true, rule: ruleScheme},
		{text: "basic", anyCase: true, rule: ruleScheme},
		{text: "Q~", rule: ruleAzure},
		{text: "://", rule: ruleURL},
		{text: "eyJ", rule: ruleJWT},
		{text: "-BEGIN ", rule: ruleKeyBlock},
		{text: ";base64,", rule: ruleDataURL},
		{text: "cookie", anyCase: true, rule: ruleCookie},
		{text: "machine", rule: ruleNetrc},
		{text: "login", rule: ruleNetrc},
	} {
		x.add(a)
	}
	for i := range passwordFlags {
		x.add(anchor{text: passwordFlags[i].program, rule: ruleCommand, flag: &passwordFlags[i]})
	}
	for i := range formats {
		for prefix := range strings.FieldsSeq(formats[i].prefixes) {
			x.add(anchor{text: prefix, format: &formats[i]})
		}
	}
	return x
})

// next returns the first offset, from i on, at which an anchor may start, and
// those that may. There are none at the end of s.
func (x *anchorIndex) next(s string, i int) (int, []anchor) {
	if i+2 > len(s) {
		return len(s), nil
	}
	key := x.roll(x.roll(0, s[i]), s[i+1])
	for i += 2; i < len(s); i++ {
		if key = x.roll(key, s[i]); x.group[key] != 0 {
			return i - 2, x.groups[x.group[key]]
		}
	}
	if key = x.roll(key, ' '); x.group[key] != 0 { // an anchor of two bytes may end the text
		return len(s) - 2, x.groups[x.group[key]]
	}
	return len(s), nil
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
	for at, group := x.next(text, 0); ; at, group = x.next(text, at+1) {
		for run < at { // in step with the anchors, which say where URLs are
			run = nextLongRun(text, s.base64(run))
		}
		if group == nil {
			break
		}
		for i := range group {
			if a := &group[i]; a.isAt(text[at:]) {
				s.apply(a, at, at+len(a.text))
			}
		}
	}
	f.known.find(s)
	s.spans = merge(s.spans)
}

func (a *anchor) isAt(s string) bool {
	n := len(a.text)
	return n <= len(s) && s[n-1]|0x20 == a.text[n-1]|0x20 && (s[:n] == a.text || a.anyCase && strings.EqualFold(s[:n], a.text))
}

// apply runs the rule of the anchor that stands from i to end.
func (s *scan) apply(a *anchor, i, end int) {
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

package security

import "strings"

// This file has the rules for secrets that can be told from their own shape.

const (
	// sample is how much of a run decides what it is. The rest goes with it.
	sample = 512

	shortestBase64 = 41
	longestWord    = 15 // of those that names are made of
)

// startsWord reports whether a token may start at i: not inside a word, as in
// "risk-based", but after an escape as it is written out in JSON, a URL or a log.
func startsWord(s string, i int) bool {
	if i == 0 || !alnum.has(s[i-1]) {
		return true
	}
	before := s[max(0, i-12):i]
	n := len(before)
	return n >= 2 && before[n-2] == '\\' ||
		n >= 3 && before[n-3] == '%' ||
		n >= 6 && before[n-6:n-3] == `\u0` ||
		before[n-1] == 'm' && strings.HasSuffix(strings.TrimRight(before[:n-1], "0123456789;"), "[")
}

func (s *scan) token(f *format, start, body int) {
	if start < s.tokenEnd {
		return
	}
	// The shortest form and a little more tell a token from a name.
	head := s.text[body:min(len(s.text), body+2*f.shortest+40)]
	head = strings.TrimRight(head[:f.body.skip(head, 0)], ".")
	if len(head) < f.shortest || longestRun(alnum, head) < f.unbroken || isFiller(head) || isPhrase(head) {
		return
	}
	if !startsWord(s.text, start) && !unmistakable(s.text[start-1], s.text[start:body], head) {
		return
	}
	end := dot.skipBack(s.text, (f.body|alnum).skip(s.text, body))
	s.tokenEnd = alnum.skipBack(s.text, end)
	s.add(f.name, start, end)
}

// unmistakable reports whether prefix and body are a token even inside a word,
// where removing a color code or a piece of markup may have put them.
func unmistakable(before byte, prefix, body string) bool {
	if lower.has(before) && upper.all(prefix) && (upper | digit).all(body) {
		return true
	}
	return len(prefix) >= 4 && dash.count(prefix) > 0 && upper.count(body) >= 3 && lower.count(body) >= 3 && !isName(body)
}

func (s *scan) jwt(start int) {
	if start < s.jwtEnd || !startsWord(s.text, start) {
		return
	}
	const shortestPart = 8
	s.jwtEnd = urlSafe.skip(s.text, start)
	end, parts := s.jwtEnd, 1
	for end-start >= shortestPart && end < len(s.text) && s.text[end] == '.' {
		next := urlSafe.skip(s.text, end+1)
		if next-end <= shortestPart {
			break
		}
		end, parts = next, parts+1
	}
	if parts >= 3 {
		s.jwtEnd = end
		s.add("JSON Web Token", start, end)
	}
}

// azure matches a client secret: three characters, a digit, "Q~" and 31 more.
func (s *scan) azure(i int) {
	const body = dotted | tilde
	if i == 0 || i < s.tokenEnd || !digit.has(s.text[i-1]) {
		return
	}
	if end := body.skip(s.text, i); end-i >= 33 {
		s.tokenEnd = end
		lead := s.text[max(0, i-4):i]
		s.add("Azure client secret", i-len(lead)+(urlSafe|tilde).skipBack(lead, len(lead)), end)
	}
}

// url notes where the URL that goes on at i ends.
func (s *scan) url(i int) {
	if i < s.urlEnd {
		return
	}
	for i < len(s.text) && !endsValue(s.text[i]) {
		i++
	}
	s.urlEnd = i
}

// endsValue reports whether b ends a URL or another value that has no quotes.
func endsValue(b byte) bool {
	return (separator | quote).has(b) || !printable.has(b) || b == '\\'
}

// nextLongRun returns the start of the first run of 41 base64 characters from i
// on, or len(s). It looks at the far end of each window first, and so passes
// over most of ordinary text unread.
func nextLongRun(s string, i int) int {
	for i+shortestBase64 <= len(s) {
		start := base64Std.skipBack(s[i:], shortestBase64)
		if start == 0 {
			return i
		}
		i += start
	}
	return len(s)
}

// base64 judges the long run that begins at start, and returns its end.
func (s *scan) base64(start int) int {
	end := base64Std.skip(s.text, start)
	if start > 0 && s.text[start-1] == '\\' && strings.IndexByte("nrt", s.text[start]) >= 0 {
		start++
	}
	run := s.text[start:min(end, start+sample)]
	if start < s.urlEnd || len(run) < shortestBase64 || isPublic(s.text[:start], run) || !looksRandom(run) {
		return end
	}
	if start > 0 && dash.has(s.text[start-1]) { // the URL-safe alphabet
		start = base64Any.skipBack(s.text, start)
	}
	end = equals.skip(s.text, base64Any.skip(s.text, end))
	s.add("base64 secret", start, end)
	return end
}

// isPublic reports whether run is labeled as a digest or is an SSH public key.
func isPublic(before, run string) bool {
	for _, label := range []string{"sha1-", "sha256-", "sha384-", "sha512-", "sha256:", "h1:"} {
		if len(before) >= len(label) && strings.EqualFold(before[len(before)-len(label):], label) {
			return true
		}
	}
	return strings.HasPrefix(run, "AAAAB3Nza") || strings.HasPrefix(run, "AAAAC3Nza") || strings.HasPrefix(run, "AAAAE2Vj")
}

// looksRandom tells base64 from paths, identifiers and hex digests. It wants
// both cases, a digit or "+", and little that reads as words: about a sixth of
// random base64 does, and nearly all of a path.
func looksRandom(s string) bool {
	if upper.count(s) < 3 || lower.count(s) < 3 || digit.count(s) == 0 && !strings.Contains(s, "+") {
		return false
	}
	if strings.Trim(strings.TrimPrefix(s, "0x"), "0123456789abcdefABCDEF") == "" {
		return false
	}
	ordinary := 0
	for segment := range strings.SplitSeq(s, "/") {
		if len(segment) >= 8 && (lower.count(segment) == 0 || upper.count(segment) == 0) {
			ordinary += len(segment) + 1
		} else {
			ordinary += wordBytes(segment)
		}
	}
	return ordinary*5 < len(s)*3
}

// wordBytes counts the bytes of s that are in words, capitalized words, long
// acronyms and long numbers.
func wordBytes(s string) (n int) {
	for i := 0; i < len(s); {
		kind := classes[s[i]] & alnum
		end := max(kind.skip(s, i), i+1)
		switch length := end - i; {
		case kind == lower && length >= 3:
			n += length
			if i > 0 && upper.has(s[i-1]) && strings.ContainsAny(s[i:end], "aeiou") {
				n++
			}
		case kind == upper && length >= 7, kind == digit && length >= 4:
			n += length
		}
		i = end
	}
	return n
}

func longestRun(c class, s string) (longest int) {
	for i := 0; i < len(s); i++ {
		end := c.skip(s, i)
		longest, i = max(longest, end-i), end
	}
	return longest
}

// isFiller reports whether s ends in one repeated character for most of its
// length, as "xxxxxxxx" and "api03-XXXXXXXXXXXXXXXX" do. Dashes do not count.
func isFiller(s string) bool {
	last := s[len(s)-1]
	return (strings.Count(s, string(rune(last)))+dash.count(s))*4 >= len(s)*3
}

// isPhrase reports whether s is words joined by dashes or dots, such as
// "your-key-goes-here".
func isPhrase(s string) bool {
	joints := (dash | dot).count(s)
	return joints > 0 && longestRun(alnum, s) <= longestWord && digit.count(s) <= joints &&
		(upper.count(s) == 0 || lower.count(s) == 0)
}

package security

import "strings"

// This file has the rules for secrets that are known by what stands before them.

const (
	maxGap      = 32       // blanks between a name and its value
	maxQuoted   = 256      // a quoted value or a URL's user and password
	maxKeyBlock = 32 << 10 // a 16,384-bit RSA key takes 13 KiB
)

// gap returns the end of the blanks at i.
func (s *scan) gap(i int) int { return blank.skip(s.text[:min(len(s.text), i+maxGap)], i) }

// urlPassword matches the password in "://user:password@".
func (s *scan) urlPassword(from, i int) {
	authority := s.text[i:min(len(s.text), i+maxQuoted)]
	n := 0
	for n < len(authority) && authority[n] > ' ' && strings.IndexByte("/\"`<>\\", authority[n]) < 0 {
		n++
	}
	if i+n == len(s.text) {
		s.wait(from)
	}
	colon, at := strings.IndexByte(authority[:n], ':'), strings.IndexByte(authority[:n], '@')
	if user := authority[:max(at, 0)]; alnum.all(user) && (isHex(user) || isGenerated(user, leastOddInCode)) { // a token in the user's place
		s.spans = append(s.spans, span{i, i + at, from, i + n, "password in a URL"})
	}
	if colon < 0 || at <= colon+1 {
		return
	}
	user, password := authority[:colon], authority[colon+1:at]
	if strings.ContainsAny(user, "?#,(){}|'[") || password == user || isPlaceholder(password) ||
		len(password) < shortestKnown && letter.all(password) {
		return
	}
	// Neither is "host:8080?to=me@home", nor an image's tag before its digest.
	if port := digit.skip(password, 0); port > 0 && port <= len("65535") && strings.IndexAny(password, "?#") == port ||
		strings.HasPrefix(authority[at:], "@sha256:") {
		return
	}
	// A password may hold "@" itself, so the host starts after the last one.
	for j := at; j < n && !(bracket | quote).has(authority[j]) && authority[j] != ','; j++ {
		if authority[j] == '@' {
			at = j
		}
	}
	s.spans = append(s.spans, span{i + colon + 1, i + at, from, i + n, "password in a URL"})
}

// scheme matches the credentials after "Bearer" or "Basic".
func (s *scan) scheme(from, i int) {
	start := s.gap(i)
	if start == i || !startsWord(s.text, from) {
		return
	}
	const body = padded | dot | tilde
	end := body.skip(s.text, start)
	if end == len(s.text) {
		s.wait(from)
	}
	end = max(start, dot.skipBack(s.text, end))
	value := s.text[start:min(end, start+sample)]
	if isOpaque(value) || isGenerated(value, leastOddBare) && !couldBeName(value) || i-from == len("Basic") && isUserPassword(value) {
		s.spans = append(s.spans, span{start, end, from, end, "authorization header"})
	}
}

// signature matches the signature of a signed URL, which starts at i.
func (s *scan) signature(from, i int) {
	if from > 0 && s.text[from-1] == '&' {
		s.nearby(from, i-len("="), gradeKey, reach{words: 1})
	}
}

// apiKey takes the two words "API key" for one name. The first ends at i.
func (s *scan) apiKey(from, i int) {
	if s.expect(from, i, "key") || s.expect(from, i, "Key") {
		s.nearby(from, i+len("key"), gradeKey, nameReach)
	}
}

// skipQuote passes over a quotation mark at i, plain or escaped.
func skipQuote(s string, i int) int {
	j := i
	if j < len(s) && s[j] == '\\' {
		j++
	}
	if j < len(s) && quote.has(s[j]) {
		return j + 1
	}
	return i
}

// keyBlock matches a private key in PEM or OpenPGP armor, from its BEGIN line,
// whose last dash is at i, through its END line. Without that line it takes the
// base64 that follows, and so leaves prose about keys alone.
func (s *scan) keyBlock(i, label int) {
	const dashes = "-----"
	from := i + 1 - len(dashes)
	if from < 0 || s.text[from:i+1] != dashes {
		return
	}
	text := s.text[:min(len(s.text), from+maxKeyBlock)]
	more := len(text) < from+maxKeyBlock
	labelEnd := (upper | digit | blank).skip(text[:min(len(text), label+maxGap)], label)
	if !strings.HasPrefix(text[labelEnd:], dashes) {
		if strings.HasPrefix(dashes, text[labelEnd:]) {
			s.wait(from)
		}
		return
	}
	if !strings.Contains(text[label:labelEnd], "PRIVATE KEY") {
		return
	}
	body := labelEnd + len(dashes)
	end := keyBodyEnd(text, body)
	first := s.gap(body)
	if end == body && first < len(text) && !newline.has(text[first]) && text[first] != '\\' {
		if (base64Std|equals).skip(text, first) == len(text) {
			s.wait(from)
		}
		return // a mention
	}
	n := strings.Index(text[body:], dashes)
	if trailer := text[body+max(n, 0):]; n >= 0 && strings.HasPrefix(trailer, dashes+"END ") {
		trailerEnd := (upper | digit | blank).skip(trailer, len(dashes))
		if strings.HasPrefix(trailer[trailerEnd:], dashes) {
			if alnum.count(text[body:body+n]) > 2 { // more than an ellipsis
				s.add("private key", from, body+n+trailerEnd+len(dashes))
			}
			return
		}
	}
	if more && (n < 0 || len(text)-(body+n) < 2*maxGap) {
		s.wait(from)
	}
	if end > body {
		s.add("private key", from, end)
	}
}

// keyBodyEnd returns the end of the lines of base64 that start at i.
func keyBodyEnd(s string, i int) int {
	const shortestLine = 24
	for end := i; ; {
		i = whitespace.skip(s, i)
		if strings.HasPrefix(s[i:], `\n`) || strings.HasPrefix(s[i:], `\r`) {
			i += 2
			continue
		}
		next := (base64Std | equals).skip(s, i)
		if next-i < shortestLine {
			return end
		}
		i, end = next, next
	}
}

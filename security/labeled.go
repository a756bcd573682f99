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
	if isOpaque(value) || i-from == len("Basic") && isUserPassword(value) {
		s.spans = append(s.spans, span{start, end, from, end, "authorization header"})
	}
}

// assignment matches the value in `db_password = "..."`, `"apiKey": "..."`,
// `?token=...` and the like. The last word of the name starts at from.
func (s *scan) assignment(from int) {
	text := s.text
	i := letter.skip(text[:min(len(text), from+len("credentials")+1)], from)
	password, ok := secretWord(text[:from], text[from:i])
	if !ok {
		return
	}
	i = s.gap(skipQuote(text, i))
	start := i
	for start < len(text) && start < i+2 && strings.IndexByte(":=>", text[start]) >= 0 {
		start++
	}
	if operator := text[i:start]; operator != "=" && operator != ":" && operator != ":=" && operator != "=>" {
		if i == len(text) {
			s.wait(from)
		}
		return
	}
	open := s.gap(start)
	start = skipQuote(text, open)
	end, to, ok := s.value(from, text[open:start], start)
	if value := text[start:min(end, start+sample)]; ok && (isOpaque(value) || password && isPassword(value, open < start)) {
		s.spans = append(s.spans, span{start, end, from, to, "assigned secret"})
	}
}

// value finds the end of the value at start, and of its closing quote.
func (s *scan) value(from int, opener string, start int) (end, to int, ok bool) {
	text := s.text
	if start < s.valueEnd {
		return start, start, false
	}
	if end = (padded | dot | tilde).skip(text, start); end-start > maxQuoted {
		// Too long to be anything but a token, which is judged once.
		s.valueEnd = end
		return end, end, true
	}
	limit := min(len(text), start+maxQuoted)
	for end < limit && text[end] > ' ' {
		if opener != "" && strings.HasPrefix(text[end:], opener) {
			return end, end + len(opener), true
		}
		if opener == "" && (endsValue(text[end]) || strings.IndexByte("&;,", text[end]) >= 0) {
			break
		}
		end++
	}
	if end == len(text) || text[end:] == `\` { // which may escape an opening quote
		s.wait(from)
	}
	return end, end, opener == "" && !strings.HasPrefix(text[end:], "(")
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

// secretWord reports whether a name that ends in word names a secret, and
// whether that is a password, which a person may have made up.
func secretWord(before, word string) (password, ok bool) {
	is := func(words ...string) bool {
		for _, w := range words {
			if len(w) == len(word) && strings.EqualFold(w, word) {
				return true
			}
		}
		return false
	}
	after := func(words ...string) bool {
		end := len(before)
		if end > 0 && dash.has(before[end-1]) {
			end--
		}
		for _, w := range words {
			if end >= len(w) && strings.EqualFold(before[end-len(w):end], w) {
				return true
			}
		}
		return false
	}
	switch {
	case is("password", "passwd", "passphrase"):
		return true, true
	case is("pass", "pwd"):
		return true, strings.HasSuffix(before, "_") || strings.HasSuffix(before, ";")
	case is("key"):
		return false, after("api", "access", "secret", "private", "account", "auth", "master", "signing", "encryption", "subscription")
	case is("token"):
		return false, !after("page", "next", "continuation", "publickey")
	case is("sig"):
		return false, after("&")
	}
	return false, is("secret", "credential", "credentials")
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
		if base64Std.skip(text, first) == len(text) {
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

package security

import (
	"slices"
	"strings"
)

// This file has the rules for a secret in XML, a .netrc file or a cookie.

const maxCookies = 8 << 10 // what servers take in one header

// expect reports whether literal is at i, and waits if it may yet be.
func (s *scan) expect(from, i int, literal string) bool {
	if rest := s.text[i:]; len(rest) < len(literal) && strings.HasPrefix(literal, rest) {
		s.wait(from)
	}
	return strings.HasPrefix(s.text[i:], literal)
}

// element matches the content of an XML element whose name ends with the word
// from from to i. A stream may have been cut after the "<", so the closing tag
// is what shows it to be one.
func (s *scan) element(from, i int, password bool) {
	text, word := s.text[:min(len(s.text), from+2*maxQuoted)], s.text[from:i]
	if name := s.gap(i); name > i && name < len(text) { // attributes
		if end := urlSafe.skip(text, name); !s.expect(from, end, `="`) && !s.expect(from, end, "='") {
			return
		}
		attributes, _, _ := strings.Cut(text[i:], ">")
		attributes, _, _ = strings.Cut(attributes, "<")
		i += len(attributes)
		s.keepWhole(from, i)
	}
	if !s.expect(from, i, ">") {
		return
	}
	start, closer := whitespace.skip(text, i+1), "</"
	if s.expect(from, start, "<![CDATA[") {
		start, closer = start+len("<![CDATA["), "]]></"
	}
	end := start
	for end < len(text) && text[end] > ' ' && text[end] != '<' && text[end] != '>' && !strings.HasPrefix(text[end:], "]]") {
		end++
	}
	name := whitespace.skip(text, end)
	s.keepWhole(from, name+len("<"))
	if !s.expect(from, name, closer) {
		return
	}
	name += len(closer)
	to := name
	for to < len(text) && (dotted.has(text[to]) || text[to] == ':') {
		to++
	}
	if value := text[start:end]; s.expect(from, to, ">") && strings.HasSuffix(s.text[name:to], word) && (isOpaque(value) || password && isChosen(value)) {
		s.spans = append(s.spans, span{start, end, from, to + 1, "secret in XML"})
	}
}

// netrc matches the password in "machine H login U password P", where from is
// at "machine" or "login".
func (s *scan) netrc(from int) {
	if !startsWord(s.text, from) {
		return
	}
	text := s.text[:min(len(s.text), from+2*maxQuoted)]
	host, i := false, from
	defer func() { s.keepWhole(from, i) }()
	for pairs := range 4 {
		keyEnd := lower.skip(text, i)
		key, start := text[i:keyEnd], whitespace.skip(text, keyEnd)
		if keyEnd < len(s.text) && (start == keyEnd || !hasWord("machine login account password", key)) {
			return
		}
		if key == "password" {
			// Prose says "login and password", so without a host it takes more.
			if a, ok := s.argument(from, s.gap(keyEnd)); ok && (host && isChosen(a.text) || isPassword(a.text, a.quoted)) {
				s.addArgument("password in a .netrc file", from, a)
			}
			return
		}
		for i = start; i < len(text) && text[i] > ' '; {
			i++
		}
		value := strings.TrimRight(text[start:i], ".")
		host = host || key == "machine" && (strings.Contains(value, ".") || value == "localhost") || key == "login" && pairs > 0 && value != "and" && value != "or"
		if i = whitespace.skip(text, i); i == len(s.text) {
			s.wait(from)
			return
		}
	}
}

// cookies matches a Cookie or Set-Cookie header, or the value of --cookie. The
// word "cookie" is from from to i.
func (s *scan) cookies(from, i int) {
	if colon := s.gap(skipQuote(s.text, i)); s.expect(from, colon, ":") {
		s.cookieList(from, colon+1)
	} else if colon > i && flagStart(s.text, from) >= 0 {
		s.cookieList(from, colon)
	}
}

// cookieList matches the values that could hold a session among the cookies at i.
func (s *scan) cookieList(from, i int) {
	text := s.text[:min(len(s.text), from+maxCookies)]
	defer func() { s.keepWhole(from, i) }()
	for i = skipQuote(text, s.gap(i)); i < len(text); i = s.gap(i + 1) {
		nameEnd := dotted.skip(text, i)
		if !s.expect(from, nameEnd, "=") {
			return
		}
		name, start := text[i:nameEnd], nameEnd+1
		if s.expect(from, start, `"`) {
			start++
		}
		for i = start; i < len(text) && !endsValue(text[i]) && text[i] != ';' && text[i] != ','; i++ {
			if text[i] == ':' && strings.EqualFold(text[i-len("cookie"):i], "cookie") {
				return // the search starts again there, which keeps the work linear
			}
		}
		end := max(start, dot.skipBack(text, i))
		if isSession(name, text[start:min(end, start+sample)]) {
			s.spans = append(s.spans, span{start, end, from, i, "session cookie"})
		}
		if start > nameEnd+1 && s.expect(from, i, `"`) {
			i++
		}
		if !s.expect(from, i, ";") {
			return
		}
	}
	if i == len(s.text) {
		s.wait(from)
	}
}

// isSession tells a cookie that logs in from one such as theme=dark.
func isSession(name, value string) bool {
	const shortest = 6
	if len(value) < shortest || strings.EqualFold(name, "domain") || strings.EqualFold(name, "path") {
		return false
	}
	named := slices.ContainsFunc([]string{"sess", "sid", "auth", "token", "jwt", "login", "remember"}, func(part string) bool { return containsFold(name, part) })
	return isOpaque(value) || named && isChosen(value) && (digit.count(value) > 0 || !isName(value) && len(value) > longestWord)
}

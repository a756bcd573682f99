package markup

import "strings"

// A lexer reads the start of a text that may not be all there yet.
type lexer struct {
	s string
	i int

	ended     bool // some test ran into the end of s
	committed bool // what has been read can only be meant as a marker
	cutShort  bool // s ends inside what can only be meant as a marker
}

// verdict completes m, which the lexer has just read or failed to read.
func (l *lexer) verdict(m marker, last bool) marker {
	open := l.ended && len(l.s) < maxMarker
	switch {
	case open && !last:
		return marker{kind: undecided}
	case open && m.kind == text && l.cutShort:
		return marker{kind: unfinished, size: len(l.s)}
	}
	m.size = l.i
	return m
}

// unlessCutShort returns the short marker m, unless the text ends inside a
// longer one that starts the same.
func (l *lexer) unlessCutShort(m marker) marker {
	if l.ended && len(l.s) < maxMarker {
		l.cutShort = true
		return marker{}
	}
	return m
}

func (l *lexer) atEnd() bool {
	if l.i < len(l.s) {
		return false
	}
	l.ended, l.cutShort = true, l.cutShort || l.committed
	return true
}

// take passes over literal if it comes next.
func (l *lexer) take(literal string) bool {
	if l.atEnd() || l.s[l.i] != literal[0] {
		return false
	}
	rest := l.s[l.i:]
	if strings.HasPrefix(rest, literal) {
		l.i += len(literal)
		return true
	}
	if strings.HasPrefix(literal, rest) {
		// One or two bytes, as in "a <" and "[T", are no sign of markup.
		l.ended, l.cutShort = true, l.cutShort || l.committed || len(rest) > 2
	}
	return false
}

func (l *lexer) peek(test func(byte) bool) bool { return !l.atEnd() && test(l.s[l.i]) }

func (l *lexer) while(test func(byte) bool) string {
	start := l.i
	for l.peek(test) {
		l.i++
	}
	return l.s[start:l.i]
}

// bars passes over the bars of a special token, of which models write several kinds.
func (l *lexer) bars() (found bool) {
	for l.take("|") || l.take("｜") || l.take("‖") {
		found = true
	}
	return found
}

// tokenWord reads a name, with "_" in place of DeepSeek's U+2581.
func (l *lexer) tokenWord() string {
	start := l.i
	for l.while(isWord); l.take("▁"); {
		l.while(isWord)
	}
	return strings.ReplaceAll(l.s[start:l.i], "▁", "_")
}

func isBlank(b byte) bool    { return b == ' ' || b == '\t' }
func isSpace(b byte) bool    { return isBlank(b) || b == '\n' }
func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isLetter(b byte) bool   { return 'a' <= b|0x20 && b|0x20 <= 'z' }
func isWord(b byte) bool     { return isLetter(b) || isDigit(b) || b == '_' }
func isToolName(b byte) bool { return isWord(b) || b == '.' || b == '-' || b == ':' }
func isBarStart(b byte) bool { return b == '|' || b == "｜"[0] || b == "‖"[0] }

// isAttribute leaves out the first byte of seamGuard, which must end any marker.
func isAttribute(b byte) bool {
	return b != '<' && b != '>' && b != '\n' && b != '`' && b != seamGuard[0]
}
func isName(b byte) bool { return isAttribute(b) && !isBlank(b) && b != '{' }

package security

import (
	"strings"
	"unicode/utf8"
)

// Sanitize makes catalog text safe to show. Invalid UTF-8 and controls other
// than tab and LF become U+FFFD, so that the damage can be seen; CRLF becomes
// LF; hidden characters go, except where emoji or a script need them.
func Sanitize(s string) string {
	if isPlain(s) {
		return s
	}
	t := textFilter{markControls: true}
	return t.whole(strings.ReplaceAll(s, "\r\n", "\n"))
}

// HasControl reports whether [Sanitize] would replace a control character in s.
// A CR counts unless LF follows it.
func HasControl(s string) bool {
	for i, r := range s {
		if classify(r) == runeControl || r == '\r' && !strings.HasPrefix(s[i:], "\r\n") {
			return true
		}
	}
	return false
}

// StripEscapes removes terminal escape sequences, controls and hidden
// characters from free text, repairs its UTF-8 and makes every line end LF.
// It redacts nothing.
func StripEscapes(s string) string {
	if isPlain(s) {
		return s
	}
	var t textFilter
	return t.whole(s)
}

// isPlain reports whether a textFilter would leave s as it is.
func isPlain(s string) bool {
	for i := skipPrintable(s, 0); i < len(s); i = skipPrintable(s, i) {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch kind := classify(r); {
		case kind == runeJoiner && i > 0:
			prev, _ := utf8.DecodeLastRuneInString(s[:i])
			next, _ := utf8.DecodeRuneInString(s[i+size:])
			if !joins(prev, r, next) {
				return false
			}
		case kind == runeJoiner:
			if next, _ := utf8.DecodeRuneInString(s[size:]); !joins(0, r, next) {
				return false
			}
		case kind != runePlain, size == 1:
			return false
		}
		i += size
	}
	return true
}

// skipPrintable is printable.skip, with one branch for eight bytes.
func skipPrintable(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		if classes[b[0]]&classes[b[1]]&classes[b[2]]&classes[b[3]]&
			classes[b[4]]&classes[b[5]]&classes[b[6]]&classes[b[7]]&printable == 0 {
			break
		}
	}
	return printable.skip(s, i)
}

// An edit records input that a textFilter removed or replaced.
type edit struct {
	at    int    // offset in the filter's whole output
	width int    // bytes of output that stand for raw
	raw   string // as written
	color string // the SGR sequence that raw completed, if any
}

// maxEdits bounds the memory that one stream spends on edits.
const maxEdits = 1 << 18

// A textFilter repairs UTF-8 and removes escapes, controls and hidden
// characters from text that arrives in pieces.
type textFilter struct {
	markControls bool // replace each control, ESC and CR included, with U+FFFD
	keepEdits    bool

	out     []byte
	taken   int // bytes of output before out
	edits   []edit
	nEdits  int
	escape  escapeParser
	partial string // the start of a rune that the last piece cut short
	prev    rune   // the last rune of output
	held    rune   // a joiner that waits for the rune after it, or 0
	afterCR bool
}

func (t *textFilter) whole(s string) string {
	t.out = make([]byte, 0, len(s))
	t.write(s, true)
	return string(t.out)
}

// take returns the output and the edits since the last call. They are valid
// until the next write.
func (t *textFilter) take() ([]byte, []edit) {
	out, edits := t.out, t.edits
	t.taken += len(out)
	t.out, t.edits = out[:0], edits[:0]
	return out, edits
}

func (t *textFilter) write(s string, last bool) {
	s, t.partial = t.partial+s, ""
	for s != "" {
		if t.escape.state == escapeNone && t.held == 0 && !t.afterCR {
			if n := skipPrintable(s, 0); n > 0 {
				t.out = append(t.out, s[:n]...)
				t.prev, s = rune(s[n-1]), s[n:]
				continue
			}
		}
		if !last && !utf8.FullRuneInString(s) {
			t.partial = s
			return
		}
		r, size := utf8.DecodeRuneInString(s)
		t.step(r, s[:size])
		s = s[size:]
	}
	if last {
		t.settle(0)
	}
}

// step takes one rune, written as raw.
func (t *textFilter) step(r rune, raw string) {
	if !t.markControls {
		if consumed, color := t.escape.consume(t.prev, r); consumed {
			t.record(edit{raw: raw, color: color})
			return
		}
	}
	switch kind := classify(r); {
	case t.markControls && (kind == runeControl || r == '\r'):
		t.emit(utf8.RuneError, raw)
	case r == '\n' && t.afterCR:
		t.afterCR = false
		t.record(edit{raw: raw})
	case kind == runePlain:
		t.emit(r, raw)
	case kind == runeBreak:
		t.emit('\n', raw)
		t.afterCR = r == '\r'
	case kind != runeJoiner, t.held != 0:
		t.record(edit{raw: raw})
	case joins(t.prev, r, 0):
		t.emit(r, raw)
	default:
		t.held = r
	}
}

func (t *textFilter) emit(r rune, raw string) {
	t.settle(r)
	if t.keepEdits && raw != string(r) {
		t.record(edit{raw: raw, width: utf8.RuneLen(r)})
	}
	t.out = utf8.AppendRune(t.out, r)
	t.prev, t.afterCR = r, false
}

// settle keeps or drops the held joiner, now that the next rune is known.
func (t *textFilter) settle(next rune) {
	switch {
	case t.held == 0:
	case joins(t.prev, t.held, next):
		t.out = utf8.AppendRune(t.out, t.held)
	default:
		t.record(edit{raw: string(t.held)})
	}
	t.held = 0
}

func (t *textFilter) record(e edit) {
	if !t.keepEdits || t.nEdits > maxEdits {
		return
	}
	if t.nEdits++; t.nEdits > maxEdits {
		// The last word on color, and the sign that later text is not on record.
		e = edit{color: "\x1b[0m"}
	}
	e.at, e.raw = t.taken+len(t.out), strings.Clone(e.raw)
	t.edits = append(t.edits, e)
}

package security

import "strings"

const (
	esc = 0x1B

	// maxSequence is far more than any control sequence that a terminal knows.
	maxSequence = 128
)

type escapeState uint8

const (
	escapeNone         escapeState = iota
	escapeStart                    // after ESC
	escapeIntermediate             // after ESC and a byte such as "("
	escapeControl                  // in a CSI sequence
	escapeString                   // in an OSC, DCS, SOS, PM or APC string
)

// An escapeParser recognizes the sequences of ECMA-48 in decoded runes, so that
// a byte inside a character is never taken for a terminator.
type escapeParser struct {
	state  escapeState
	params []byte // of the current CSI sequence
}

// consume reports whether r belongs to an escape sequence. If r completes one
// that sets a color or style, that sequence is returned too. prev is the last
// rune of the text outside sequences.
func (p *escapeParser) consume(prev, r rune) (consumed bool, color string) {
	state := p.state
	p.state = escapeNone
	switch {
	case r == esc:
		p.state = escapeStart
	case state == escapeString:
		// A line break ends a string too, or one stray ESC would take the rest of the text.
		if r == '\n' || r == '\r' {
			return false, ""
		}
		if r != '\a' && r != 0x9C && r != 0x18 && r != 0x1A {
			p.state = escapeString
		}
	case 0x80 <= r && r <= 0x9F && prev < 0x80:
		// After other non-ASCII text, a C1 control is more likely mis-decoded UTF-8.
		p.introduce(r - 0x40)
	case state == escapeNone, r < ' ', r > '~':
		return false, ""
	case state == escapeControl && r < '@':
		if len(p.params) < maxSequence {
			p.params = append(p.params, byte(r))
			p.state = escapeControl
		}
	case state == escapeControl:
		if r == 'm' && isVisibleStyle(string(p.params)) {
			return true, "\x1b[" + string(p.params) + "m"
		}
	case r < '0':
		p.state = escapeIntermediate
	case state == escapeStart:
		p.introduce(r)
	}
	return true, ""
}

func (p *escapeParser) introduce(r rune) {
	switch r {
	case '[':
		p.state, p.params = escapeControl, p.params[:0]
	case ']', 'P', 'X', '^', '_':
		p.state = escapeString
	}
}

// isVisibleStyle reports whether params are those of a standard SGR sequence
// that does not conceal text.
func isVisibleStyle(params string) bool {
	if strings.Trim(params, "0123456789;:") != "" {
		return false
	}
	operands, extended := 0, false
	for param := range strings.SplitSeq(params, ";") {
		switch param = strings.TrimLeft(param, "0"); {
		case extended: // 5 takes a palette index, 2 takes red, green and blue
			extended, operands = false, 1
			if param == "2" {
				operands = 3
			}
		case operands > 0:
			operands--
		case param == "38", param == "48", param == "58":
			extended = true
		case param == "8", strings.HasPrefix(param, "8:"):
			return false
		}
	}
	return true
}

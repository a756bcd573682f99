// Package markup hides the tool calls and reasoning that models write as text,
// and parses the calls, in one pass over text that arrives in pieces.
//
// It hides generously and marks a call runnable strictly. Markup in fenced or
// inline code is text. The result does not depend on where the pieces end, the
// work is linear in the input, and every look ahead has a limit.
//
// The input must be valid UTF-8 with LF line ends and no escape sequences.
package markup

import (
	"slices"
	"strings"
)

// How far the filter reads ahead, and so how much it can hold back.
const (
	maxSpan    = 4 << 10  // for the backticks that close inline code
	maxJunk    = 1 << 10  // for the closer after text that is no call syntax
	maxMention = 64 << 10 // for the closer of a result, or of a <think> that may be only a mention
	maxBody    = 4 << 20  // for the end of one argument
)

// maxOpening is enough of a turn's start to hold the name of a harmony channel.
const maxOpening = len("commentary")

// seamGuard parts two pieces of text that a removal would join into a marker.
const seamGuard = "\uFFFD"

// The notes that a filter can leave.
const (
	NoteReasoning       = "The model's reasoning was hidden."
	NoteFraming         = "Tags or tokens that the model put around its answer were hidden."
	NoteMadeUpResult    = "The model wrote a tool's result itself. That was hidden, and the answer may rest on it."
	NoteOpenCall        = "An unfinished tool call was hidden."
	NoteOpenReasoning   = "Reasoning that was never closed was hidden."
	NoteCallInReasoning = "A tool call that turned out to be part of the model's reasoning was hidden and did not run."
	NoteStrayMarker     = "A stray piece of tool markup was hidden."
	NoteTooManyCalls    = "The model wrote too many tool calls as text; the later ones were hidden and not recorded."
	NoteUnmarked        = "The model ended reasoning whose start it had not marked, so the output may begin with reasoning; " +
		"the runner setting hold_turns removes it."
)

// Options connect a [Filter] to its user.
type Options struct {
	// Show receives the visible text, with its offset in the input.
	Show func(at int, text string)
	// Retract, if set, is called when all text shown so far turns out to be reasoning.
	Retract func()
	// AsWritten returns the argument text at an offset as it was before the
	// input was cleaned, or false if that is no longer known.
	AsWritten func(at int, text string) (string, bool)
	// Tools names the model's tools. If it is empty, common names stand for them.
	Tools []string
}

// A Filter reads one turn. All of its positions are offsets in the whole input.
type Filter struct {
	Options

	Calls []Call
	Notes []string
	// Unmarked says that the turn ended reasoning which it had not opened.
	Unmarked bool
	// Steps counts the places in the input that were looked at, repeats included.
	Steps int

	buf   strings.Builder // the input from base on
	base  int
	pos   int  // what comes before has been shown or hidden
	last  bool // the input is complete
	state func(*Filter) (progress bool)

	code     codeTracker
	ahead    lookahead
	cursor   int    // how far the current state has read, if past pos
	recent   []byte // the end of the visible text
	seam     bool   // something was hidden after recent
	opening  []byte // the first bytes of the visible text, less white space
	quotedTo int    // markers before this are text: in inline code, or mentioned
	elements tagSet // the tags that the visible text has opened
	framed   bool   // a header or an end of message was hidden

	reasoningTag string // what opened the last reasoning block
	reasoned     bool   // a reasoning block has ended
	distrustTo   int    // a call that starts before this may be quoted text
	searchedTo   int    // a body's proper end was sought up to here, in vain
	unclosedTo   int    // likewise an enclosure's closer
	noCloserTo   int    // likewise the end of reasoning
	callLeftOpen bool   // the last call had no closer, so more of it may follow
	block        block
	enclosure    enclosure
	recorded     int // bytes in Calls

	improvisedCloser string // ends the open block, if the model made up its tag
	improviseFrom    int    // past the last block's start, where the text goes on if that hid nothing
}

// New returns a filter at the start of a turn.
func New(options Options) *Filter {
	return &Filter{Options: options, state: (*Filter).inText}
}

// Write takes the next piece of input; last says that it is the final one.
func (f *Filter) Write(piece []byte, last bool) {
	if done := f.pos - f.base; done > maxSpan && done > f.buf.Len()/2 {
		rest := f.from(f.pos)
		f.buf.Reset()
		f.buf.WriteString(rest)
		f.base = f.pos
	}
	f.buf.Write(piece)
	f.last = last
	for f.state(f) {
		f.Steps++
	}
}

func (f *Filter) end() int           { return f.base + f.buf.Len() }
func (f *Filter) from(at int) string { return f.buf.String()[at-f.base:] }

// markerAt returns the marker at an offset before the end.
func (f *Filter) markerAt(at int) marker {
	f.Steps++
	if s := f.from(at); s[0] == '<' && f.improvisedCloser != "" {
		return f.readImprovisedCloser(s)
	} else if mayStart(s, 0) {
		return readMarker(s, f.last)
	}
	return marker{}
}

// enter goes to a state. It returns true, for a state to return as its progress.
func (f *Filter) enter(state func(*Filter) bool) bool {
	f.state, f.cursor = state, f.pos
	return true
}

func (f *Filter) hideTo(at int) {
	f.pos, f.cursor, f.seam = at, at, true
}

func (f *Filter) show(n int) {
	f.emit(f.from(f.pos)[:n])
	f.pos += n
}

func (f *Filter) emit(s string) {
	f.Steps += len(s)
	f.Show(f.pos, s)
	f.code.feed(s)
	if room := maxOpening - len(f.opening); room > 0 {
		start := s
		if len(f.opening) == 0 {
			start = strings.TrimLeft(s, " \t\n")
		}
		f.opening = append(f.opening, start[:min(room, len(start))]...)
	}
	if len(f.recent) > 2*maxMarker {
		f.recent = append(f.recent[:0], f.recent[len(f.recent)-maxMarker:]...)
	}
	f.recent = append(f.recent, s[max(0, len(s)-maxMarker):]...)
}

func (f *Filter) note(text string) {
	if !slices.Contains(f.Notes, text) {
		f.Notes = append(f.Notes, text)
	}
}

// inText shows text up to the next marker, and acts on that.
func (f *Filter) inText() bool {
	s := f.from(f.pos)
	if s == "" {
		if f.last {
			f.guardSeam()
			if f.framed && len(f.Notes)+len(f.Calls) == 0 {
				f.note(NoteFraming)
			}
		}
		return false
	}
	m := f.markerAt(f.pos)
	if m.kind == text && f.pos >= f.improviseFrom && (s[0] == '<' || s[0] == '{' || s[0] == '[') {
		m = f.readImprovised(m)
	}
	if s[0] == '.' && (len(f.recent) == 0 || f.recent[len(f.recent)-1] != '\n') { // dots start a marker only at a line's start
		m = marker{}
	}
	if m.kind == undecided {
		return false
	}
	if m.kind != text && m.kind != bareParam {
		quoted, known := f.quoted(m)
		if !known {
			return false
		}
		if !quoted {
			if f.quotedTo, known = f.textEnd(m); !known {
				return false
			}
			if f.quotedTo == 0 {
				return f.hide(m)
			}
		}
	}
	if !f.guardSeam() {
		return false
	}
	f.noteElement(m)
	n := 1
	for n < len(s) && !mayStart(s, n) && (s[n] != '{' || !mayStartJSONCall(s[n:])) {
		n++
	}
	f.show(n)
	return true
}

func (f *Filter) isTool(name string) bool {
	if len(f.Tools) == 0 {
		return slices.Contains(commonTools, strings.ToLower(name))
	}
	return slices.Contains(f.Tools, name)
}

// hide acts on a marker that stands in visible text.
func (f *Filter) hide(m marker) bool {
	mention := false
	if m.kind == reasoningOpen || m.kind == paramOpen {
		after := f.from(f.pos + m.size)
		if after == "" && !f.last {
			return false
		}
		mention = after != "" && m.dialect != dialectHarmony && f.readsAsMention(m, after[0])
	}
	if m.kind == blockOpen && m.dialect == dialectImprovised {
		f.improvisedCloser = "</" + m.name + ">"
	}
	start := f.pos
	f.improviseFrom = start + 1
	f.hideTo(start + m.size)
	switch m.kind {
	case reasoningOpen:
		if f.reasoningTag = m.tag; mention {
			return f.enter((*Filter).afterMention)
		}
		return f.enter((*Filter).inReasoning)
	case reasoningClose:
		if m.dialect == dialectThink && !f.reasoned {
			f.unmarkedReasoning()
		} else {
			f.note(NoteStrayMarker)
		}
	case blockOpen, callOpen, separator, paramOpen:
		f.bareHeader(m)
		f.block = block{distrusted: start < f.distrustTo, expect: expectCloser, callsBefore: len(f.Calls)}
		if mention {
			return f.enter((*Filter).inBlock)
		}
		return f.advance(m)
	case answerOpen:
		f.bareHeader(m)
		f.framed = true
	case messageEnd:
		f.framed = true
	case turnEnd, wrapperOpen, wrapperClose:
		f.note(NoteFraming)
	case resultOpen:
		return f.madeUpResult()
	case callClose, paramClose, resultClose, noise, unfinished:
		f.note(NoteStrayMarker)
	}
	return true
}

// readsAsMention reports whether the opener m, followed by next, is more likely
// a word in a sentence than the start of a block.
func (f *Filter) readsAsMention(m marker, next byte) bool {
	if len(f.opening) == 0 {
		return false
	}
	switch before := f.recent[len(f.recent)-1]; {
	case next == '\n':
		return before == ' '
	case m.kind == reasoningOpen && before != '\n':
		return !isLetter(next) // any punctuation, and scripts that are written without spaces
	}
	return strings.IndexByte(" ,.;:)'\"*", next) >= 0
}

// guardSeam keeps the text around a removal from reading as a new marker, as
// "<func" and "tion=a>" would, or as one run of backticks. It returns false if
// it needs more input.
func (f *Filter) guardSeam() bool {
	if !f.seam {
		return true
	}
	const mostStarts = 6 // in one marker: minimaxPrefix
	recent := string(f.recent[max(0, len(f.recent)-maxMarker):])
	after := f.from(f.pos)
	after = after[:min(len(after), maxMarker)]
	if strings.HasSuffix(recent, "`") && strings.HasPrefix(after, "`") {
		f.emit(seamGuard)
		recent = ""
	}
	for i, starts := len(recent)-1, 0; i >= 0 && recent[i] != '\n' && starts < mostStarts; i-- {
		if !mayStart(recent, i) {
			continue
		}
		starts++
		if readMarker(recent[i:], false).kind != undecided {
			continue
		}
		m := readMarker(recent[i:]+after, f.last)
		if m.kind == undecided {
			return false
		}
		if m.kind != text && m.kind != bareParam {
			f.emit(seamGuard)
			break
		}
	}
	f.seam = false
	return true
}

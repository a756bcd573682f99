package security

import (
	"cmp"
	"slices"
	"strings"

	"roster/security/internal/markup"
)

// maxHeldTurn is the most that HoldTurn holds, and as much as a run keeps.
const maxHeldTurn = 8 << 20

// StreamOptions adjust a [Stream].
type StreamOptions struct {
	// KeepColor keeps the sequences that set colors and styles, for a terminal.
	// Secrets and markup are still matched on the text without them.
	KeepColor bool
	// HoldTurn emits nothing before Close, unless the turn passes 8 MiB. The
	// stream can then also remove reasoning whose start was not marked.
	HoldTurn bool
	// Tools names the tools that the model has, between spaces. A turn that is bare JSON with a
	// name and arguments is a call if it names one, and otherwise the answer. If
	// Tools is empty, the names that coding programs commonly use stand in.
	Tools string
}

// A TaggedCall is a tool call that a model wrote as text. Its strings are as the
// model wrote them: they have not been cleaned.
type TaggedCall struct {
	Name string
	// Params are the arguments of a call written in tags, less one line end at
	// each end of a value.
	Params []Param
	// JSON is the arguments object of a call written in JSON.
	JSON string
	// Runnable says that the call is complete and well formed, and is written as
	// <function=N>, <invoke name="N"> or JSON in <tool_call>, or is bare JSON that is the whole turn.
	Runnable bool
}

// A Param is one argument of a [TaggedCall].
type Param struct{ Name, Value string }

// A Stream cleans one turn of a model's output, or one pipe, as it arrives. It
// does what [Filter.Clean] does and hides tool and reasoning markup outside
// code. The whole result does not depend on where the chunks end.
//
// Text is held back only while it may still become an escape, a marker or a
// secret, which in prose means the last word. A Stream is not safe for
// concurrent use.
type Stream struct {
	keepColor bool
	closed    bool

	text     textFilter
	markup   *markup.Filter
	redactor redactor

	edits   []edit // all that text has made
	colored int    // how many of them redactor has seen
}

// NewStream returns a stream at the start of a turn.
func (f *Filter) NewStream(options StreamOptions) *Stream {
	s := &Stream{keepColor: options.KeepColor, text: textFilter{keepEdits: true}, redactor: newRedactor(f)}
	s.markup = markup.New(markup.Options{Show: s.show, AsWritten: s.asWritten, Tools: strings.Fields(options.Tools)})
	if options.HoldTurn {
		s.markup.Retract = s.redactor.discard
	}
	return s
}

// Write takes the next chunk, which may end inside a rune, and returns the
// clean text that is now safe to show. After Close it returns nothing.
func (s *Stream) Write(chunk string) string { return s.write(chunk, false) }

// Close ends the turn and returns the rest of the clean text.
func (s *Stream) Close() string { return s.write("", true) }

// Notes says, in sentences for the user, what was hidden other than whole calls,
// and what could not be. A turn of which anything was hidden has a note or a call.
func (s *Stream) Notes() []string { return slices.Clone(s.markup.Notes) }

// UnmarkedReasoning reports whether the turn ended reasoning that it had not opened,
// as a model does whose chat template opens it in the prompt.
func (s *Stream) UnmarkedReasoning() bool { return s.markup.Unmarked }

// Suspect reports whether the turn had markup that was broken or out of place,
// so that more than markup may have been hidden.
func (s *Stream) Suspect() bool {
	return slices.ContainsFunc(s.markup.Notes, func(note string) bool { return note != markup.NoteReasoning && note != markup.NoteFraming })
}

// Calls returns the tool calls that were hidden, in order. Calls in code or in
// reasoning are not among them. The list is final only after Close.
func (s *Stream) Calls() []TaggedCall {
	var calls []TaggedCall
	for _, c := range s.markup.Calls {
		call := TaggedCall{Name: c.Name, JSON: c.JSON, Runnable: c.Runnable}
		for _, p := range c.Params {
			call.Params = append(call.Params, Param(p))
		}
		calls = append(calls, call)
	}
	return calls
}

func (s *Stream) write(chunk string, last bool) string {
	if s.closed {
		return ""
	}
	s.closed = last
	s.text.write(chunk, last)
	text, edits := s.text.take()
	s.edits = append(s.edits, edits...)
	s.markup.Write(text, last)
	if last {
		s.show(s.text.taken, "")
		return s.redactor.close()
	}
	if s.markup.Retract != nil && s.redactor.held.Len() <= maxHeldTurn {
		return ""
	}
	s.markup.Retract = nil
	return s.redactor.release()
}

// show passes visible text, from offset at of the text filter's output, to the redactor.
func (s *Stream) show(at int, text string) {
	// Colors set in hidden text take effect where the visible text resumes.
	for ; s.keepColor && s.colored < len(s.edits) && s.edits[s.colored].at < at+max(1, len(text)); s.colored++ {
		if e := s.edits[s.colored]; e.color != "" {
			s.redactor.addColor(max(0, e.at-at), e.color)
		}
	}
	s.redactor.held.WriteString(text)
}

// asWritten undoes the text filter's edits to text, which it put out at offset at.
func (s *Stream) asWritten(at int, text string) (string, bool) {
	end := at + len(text)
	if len(s.edits) > maxEdits && s.edits[maxEdits].at <= end {
		return text, false
	}
	first, _ := slices.BinarySearchFunc(s.edits, at, func(e edit, at int) int { return cmp.Compare(e.at, at) })
	var b strings.Builder
	done := 0
	for _, e := range s.edits[first:] {
		if e.at+e.width > end {
			break
		}
		b.WriteString(text[done : e.at-at])
		b.WriteString(e.raw)
		done = e.at - at + e.width
	}
	return b.String() + text[done:], true
}

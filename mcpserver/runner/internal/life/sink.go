package life

import (
	"strings"
	"unicode/utf8"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/habit"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
)

const (
	maxOutputBytes = 8 << 20
	maxIndent      = 256 // bounds what is held for a model that emits only spaces
)

// A sink turns a back end's raw text into a run's output: filtered, in turns,
// and no longer than the cap. The rest of backend.Sink is the run's own.
type sink struct {
	*Run
	options security.StreamOptions
	habits  habit.File // where to record that the model does not mark its reasoning

	// The current turn.
	stream *security.Stream // nil until it has text
	held   bool
	raw    strings.Builder // as it came, while it may have to be read again
	before mark            // where the output stood before it
	indent string          // leading white space, held until the turn says something
	path   string          // an ending that may be the start of the copy's path
	spoke  bool
	start  int // where its text begins in the output

	written  int
	newlines int // at the end of the output
	full     bool

	called, worked bool // any tool
}

// A mark is a place in the output, to which it can be cut back.
type mark struct{ plain, colored, written, newlines int }

var _ backend.Sink = (*sink)(nil)

// Text implements backend.Sink. Past the cap the run goes on, since its work
// may matter more than its words, but its text is not even filtered.
func (s *sink) Text(raw string) {
	if s.full {
		return
	}
	if s.stream == nil {
		s.beginTurn(s.options.HoldTurn)
	}
	if !s.held && s.raw.Len() <= maxOutputBytes {
		s.raw.WriteString(raw)
	}
	if clean := s.stream.Write(raw); !s.takeBackReasoning() {
		s.emit(s.inOriginal(clean))
	}
}

// HoldTurn implements backend.Sink.
func (s *sink) HoldTurn() { s.beginTurn(true) }

func (s *sink) beginTurn(hold bool) {
	options := s.options
	options.HoldTurn, options.Tools = hold, strings.Join(s.ToolNames, " ")
	s.stream, s.held, s.path = s.filter.NewStream(options), hold, ""
	s.raw.Reset()
	s.before = mark{written: s.written, newlines: s.newlines}
	s.before.plain, s.before.colored = s.lengths()
}

// takeBackReasoning begins a streamed turn again, held, if it has turned out to
// start with reasoning. It reports whether it did.
func (s *sink) takeBackReasoning() bool {
	if s.held || !s.stream.UnmarkedReasoning() || s.raw.Len() > maxOutputBytes {
		return false
	}
	if s.spoke {
		s.cutBack(s.before.plain, s.before.colored)
		s.Notef("Some text that was streamed turned out to be reasoning, and was taken out of the output. " +
			"If you read the output in parts, read it again from its start. From now on this model's turns are shown as each ends.")
	}
	raw := s.raw.String()
	s.written, s.newlines, s.indent, s.spoke = s.before.written, s.before.newlines, "", false
	s.beginTurn(true)
	s.emit(s.inOriginal(s.stream.Write(raw)))
	return true
}

// EndTurn implements backend.Sink.
func (s *sink) EndTurn() backend.Turn {
	if s.stream == nil {
		return backend.Turn{End: len(s.text())}
	}
	rest := s.stream.Close()
	if s.takeBackReasoning() {
		rest = s.stream.Close()
	}
	s.emit(s.inOriginal(rest))
	s.emit(s.path)
	for _, note := range s.stream.Notes() {
		s.Note(note)
	}
	if s.stream.UnmarkedReasoning() {
		s.options.HoldTurn = true
		s.habits.Write(habit.Unmarked)
	}
	turn := backend.Turn{Calls: s.stream.Calls(), End: len(s.text())}
	if s.spoke {
		turn.Text = s.text()[s.start:]
	}
	s.stream, s.indent, s.spoke = nil, "", false
	return turn
}

// ToolCall implements backend.Sink. A command that fails, such as a test, has
// still told the agent what it asked.
func (s *sink) ToolCall(call backend.ToolCall) {
	s.called, s.worked = true, s.worked || call.OK || call.Name == toolbox.CommandTool
	s.Run.ToolCall(call)
}

func (s *sink) text() string {
	_, output, _ := s.State()
	return output
}

// inOriginal puts the original folder's path in place of the copy's. It holds
// back an ending that the next text could make into that.
func (s *sink) inOriginal(text string) string {
	if s.Copy == "" {
		return text
	}
	parts := strings.Split(s.path+text, s.Copy)
	last := &parts[len(parts)-1]
	end := max(len(*last)-len(s.Copy), 0)
	for !strings.HasPrefix(s.Copy, (*last)[end:]) {
		end++
	}
	*last, s.path = (*last)[:end], (*last)[end:]
	return strings.Join(parts, s.Original)
}

// emit adds clean text to the turn. Blank lines at the start of a turn, which
// is what hidden reasoning leaves behind, give way to exactly one.
func (s *sink) emit(text string) {
	if !s.spoke {
		words := strings.TrimLeft(text, " \t\n")
		space := s.indent + text[:len(text)-len(words)]
		space = space[strings.LastIndexByte(space, '\n')+1:]
		if s.indent = space[:min(len(space), maxIndent)]; words == "" {
			return
		}
		text = s.indent + words
		if s.written > 0 {
			s.append("\n\n"[min(s.newlines, 2):])
		}
		s.spoke, s.start = true, len(s.text())
	}
	s.append(text)
}

func (s *sink) append(text string) {
	if s.full || text == "" {
		return
	}
	if room := maxOutputBytes - s.written; len(text) > room {
		for room > 0 && !utf8.RuneStart(text[room]) {
			room--
		}
		// Nor is a colour code cut in half.
		if escape := strings.LastIndexByte(text[:room], '\x1b'); escape >= 0 && !strings.Contains(text[escape:room], "m") {
			room = escape
		}
		text = text[:room]
		s.full = true
		s.Notef("The output was cut at %d MiB, the most that is kept for a run.", maxOutputBytes>>20)
	}
	s.write(text, s.options.KeepColor)
	s.written += len(text)
	if trimmed := strings.TrimRight(text, "\n"); trimmed == "" {
		s.newlines += len(text)
	} else {
		s.newlines = len(text) - len(trimmed)
	}
}

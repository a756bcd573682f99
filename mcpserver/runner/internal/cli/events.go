package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
	"roster/workspace"
)

const (
	// maxEventBytes leaves room for an event that repeats a large file or an
	// image, and bounds the memory that a program with no line ends can take.
	maxEventBytes = 32 << 20
	// loginAttempts lets a CLI refresh an expired token and try once more.
	// Left alone, Claude Code would try for three minutes.
	loginAttempts = 2
)

// progress is what the events have told so far.
type progress struct {
	speaking      bool          // a turn is open
	started       []startedCall // tool calls without a result yet
	refusedLogins int
	loginRefused  bool
	failure       string
	noSuchModel   bool
	turns         int // counted for a CLI that has no limit of its own
	outOfTurns    bool
	wantsTools    bool // the model's last message called some
	called        bool // a tool, in this run
	ended         bool // the CLI reported that it had finished
}

type startedCall struct{ id, name, summary string }

// events returns the writer for the CLI's standard output. It ends the program
// once it has used its turns, or trying to log in again is pointless.
func (r *run) events() *lineWriter {
	return &lineWriter{
		line: func(line []byte) error {
			r.kind.event(r, line)
			if r.outOfTurns && !r.kind.limitsTurns {
				return backend.TurnLimit(r.job.MaxTurns)
			}
			if r.refusedLogins >= loginAttempts {
				return errors.New("the login was refused")
			}
			return nil
		},
		overflow: func() {
			r.sink.Note(fmt.Sprintf("%s sent an event of more than %d MiB, which was skipped.", r.kind.title, maxEventBytes>>20))
		},
	}
}

// decode reads a line as an event. It returns false for anything else, which
// is to be ignored: a banner, or a new event of another shape.
func decode[Event any](line []byte) (Event, bool) {
	var event Event
	err := json.Unmarshal(line, &event)
	return event, err == nil
}

// say adds a streamed piece of text. A model other than the vendor's may end
// reasoning that it never opened, which only a held turn can lose.
func (r *run) say(text string) { r.speak(text, r.config.BaseURL != "") }

func (r *run) speak(text string, hold bool) {
	if text == "" {
		return
	}
	if hold && !r.speaking {
		r.sink.HoldTurn()
	}
	r.speaking = true
	r.sink.Text(text)
}

// endMessage ends a turn. whole is its text, for when none was streamed.
func (r *run) endMessage(whole string) {
	if !r.speaking {
		r.speak(whole, true) // holding it costs no time
	}
	r.endTurn()
}

func (r *run) endTurn() {
	if r.speaking {
		r.speaking = false
		backend.NoteHiddenCalls(r.sink, r.sink.EndTurn().Calls)
	}
}

func (r *run) setSession(id string) {
	if id != r.conversation.Session && isSessionID(id) {
		r.conversation.Session = id
		r.save()
	}
}

func (r *run) save() {
	if state, err := json.Marshal(r.conversation); err == nil {
		r.sink.Save(state)
	}
}

// addTotals reports this run's share of figures that count the whole session.
func (r *run) addTotals(totals backend.Usage) {
	before := r.conversation.Totals
	r.sink.AddUsage(backend.Usage{
		InputTokens:  growth(before.InputTokens, totals.InputTokens),
		OutputTokens: growth(before.OutputTokens, totals.OutputTokens),
		CostUSD:      growth(before.CostUSD, totals.CostUSD),
	})
	if r.conversation.Session != "" {
		r.conversation.Totals = totals
		r.save()
	}
}

// growth takes a count that fell to have started again.
func growth[N int | float64](before, now N) N {
	if now < before {
		return now
	}
	return now - before
}

// countTurn counts a turn that ended in tool calls, so that the model would get another.
func (r *run) countTurn() {
	r.turns++
	if r.job.MaxTurns > 0 && r.turns >= r.job.MaxTurns {
		r.outOfTurns = true
		r.job.Tools.Stop() // the CLI may begin another turn before it has been ended
	}
}

// retryAfterRefusal records that the provider refused the login and the CLI
// means to try again.
func (r *run) retryAfterRefusal(message string) {
	if r.refusedLogins++; r.refusedLogins >= loginAttempts {
		r.fail(message, true)
	}
}

func (r *run) fail(message string, loginRefused bool) {
	r.failure, r.loginRefused = cmp.Or(message, "it gave no reason"), loginRefused
}

// A toolResult is how a tool call ended.
type toolResult int

const (
	toolWorked toolResult = iota
	toolFailed
	toolDenied
)

func resultOf(ok, denied bool) toolResult {
	switch {
	case ok:
		return toolWorked
	case denied:
		return toolDenied
	}
	return toolFailed
}

func (r *run) startTool(id, name string, input json.RawMessage) {
	r.endTurn()
	r.started = append(r.started, startedCall{id, name, r.subject(input)})
}

func (r *run) endTool(id string, result toolResult) {
	if i := slices.IndexFunc(r.started, func(call startedCall) bool { return call.id == id }); i >= 0 {
		call := r.started[i]
		r.started = slices.Delete(r.started, i, i+1)
		r.tool(call.name, call.summary, result)
	}
}

// tool reports a finished call.
func (r *run) tool(name, summary string, result toolResult) {
	r.called = true
	name, bridged := r.toolboxName(name)
	r.sink.ToolCall(backend.ToolCall{Name: name, Summary: summary, OK: result == toolWorked})
	if result == toolDenied && !bridged { // a result from the toolbox may hold any words
		allowed := "read"
		if r.job.Edit {
			allowed = "read and edit"
		}
		r.sink.Note(fmt.Sprintf("A call to %q was denied: this run may only %s files in its working folder.", name, allowed))
	}
}

// subject returns what a call acts on, by the argument names that the CLIs use.
func (r *run) subject(input json.RawMessage) string {
	in, _ := decode[struct {
		Command  string `json:"command"`
		Pattern  string `json:"pattern"`
		URL      string `json:"url"`
		Path     string `json:"path"`
		FilePath string `json:"file_path"`
		From     string `json:"from"`
		Skill    string `json:"skill"`
		Query    string `json:"query"`
		DirPath  string `json:"dir_path"`
	}](input)
	return cmp.Or(in.Command, in.Pattern, in.URL, in.Query, r.relative(cmp.Or(in.Path, in.FilePath, in.DirPath, in.From, in.Skill)))
}

// relative shortens a path that lies in the working folder.
func (r *run) relative(path string) string {
	if rel, ok := workspace.Within(r.job.Workdir, path); ok {
		return rel
	}
	return path
}

// close reports what was left open when the program ended.
func (r *run) close() {
	r.endTurn()
	if r.kind.finish != nil {
		r.kind.finish(r)
	}
	for _, call := range r.started {
		r.tool(call.name, call.summary, toolFailed)
	}
	for _, denial := range r.job.Tools.Denials() {
		r.sink.Note(denial)
	}
}

// A lineWriter passes each line written to it to a function, which must not
// keep it. A line of more than maxEventBytes is dropped.
type lineWriter struct {
	line     func([]byte) error
	overflow func() // optional

	partial  []byte
	skipping bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if !w.skipping && len(w.partial)+len(piece) > maxEventBytes {
			w.partial, w.skipping = nil, true
			if w.overflow != nil {
				w.overflow()
			}
		}
		if !w.skipping {
			w.partial = append(w.partial, piece...)
		}
		if piece[len(piece)-1] != '\n' {
			break
		}
		line := w.partial
		w.partial, w.skipping = w.partial[:0], false
		if err := w.line(line); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// flush passes on a last line that had no line end.
func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		_ = w.line(w.partial) // an error only stops the program, which has ended
	}
}

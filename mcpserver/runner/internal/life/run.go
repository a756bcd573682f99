package life

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/store"
	"roster/security"
)

// Tool calls, notes and the error are repeated on every page of a result, so
// together they stay well below the size of a page.
const (
	maxToolCalls   = 50
	maxToolName    = 64
	maxToolSummary = 160
	maxRunnerNotes = 12
	maxNoteChars   = 400
	errorHeadChars = 1500 // the cause
	errorTailChars = 1500 // the end of stderr
)

// A Run is the state of a run that this process started. It is safe for concurrent use.
type Run struct {
	ID, First string
	Cancel    context.CancelCauseFunc
	// ToolNames are those by which the model calls its tools, where Roster knows them.
	// They are set before it says anything.
	ToolNames []string
	// Copy is the folder that the model works in, if it is a copy of Original. The output
	// names Original in its place, since the copy is deleted. They too are set beforehand.
	Copy, Original string

	filter *security.Filter
	log    *slog.Logger
	stored *store.Writer // nil if the run is not stored
	done   chan struct{} // closed once the state is final and stored

	mu           sync.Mutex
	record       store.Record
	output       strings.Builder
	colored      strings.Builder // the same with its colours, if they are kept
	resume       json.RawMessage
	grown        chan struct{} // made by a waiter, closed by the next output
	droppedCalls int
	droppedNotes bool
}

var colorPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;:]*m") })

// New returns a run that has the given record, which the caller has cleaned, and
// its context. Resume is the conversation that it continues, so that a follow-up
// which fails early can itself be continued.
func New(parent context.Context, record store.Record, resume json.RawMessage, filter *security.Filter, log *slog.Logger) (*Run, context.Context) {
	ctx, cancel := context.WithCancelCause(parent)
	return &Run{ID: record.ID, First: record.First, Cancel: cancel, filter: filter, log: log, done: make(chan struct{}), record: record, resume: resume}, ctx
}

// Done is closed once the run's state is final and stored.
func (r *Run) Done() <-chan struct{} { return r.done }

// Update changes the run's record. The caller cleans what it puts there.
func (r *Run) Update(change func(*store.Record)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.record)
}

// Ended reports whether Done is closed.
func (r *Run) Ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Say adds clean text to the output.
func (r *Run) Say(text string) { r.write(text, false) }

func (r *Run) write(text string, colored bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if colored {
		r.colored.WriteString(text)
		text = colorPattern().ReplaceAllString(text, "")
	}
	r.output.WriteString(text)
	if r.grown != nil {
		close(r.grown)
		r.grown = nil
	}
}

// lengths returns those of the output, without and with its colours.
func (r *Run) lengths() (plain, colored int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Len(), r.colored.Len()
}

// cutBack shortens the output to lengths that it once had.
func (r *Run) cutBack(plain, colored int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	keptPlain, keptColored := r.output.String()[:plain], r.colored.String()[:colored]
	r.output.Reset()
	r.colored.Reset()
	r.output.WriteString(keptPlain)
	r.colored.WriteString(keptColored)
}

// Wait returns the run once it has ended, or as it stands when ctx is done. If
// onOutput is not nil, it gets the output from its beginning.
func (r *Run) Wait(ctx context.Context, onOutput func(delta string)) history.Run {
	follower := history.Follower{OnOutput: onOutput}
	for {
		last := ctx.Err() != nil
		now, shown, grown := r.watch()
		if onOutput == nil {
			grown = nil // only the end is of interest
		}
		follower.Show(shown)
		if last || now.Status != history.Running {
			return now
		}
		select {
		case <-grown:
		case <-r.done:
		case <-ctx.Done():
		}
	}
}

// watch returns the run as it stands, its output in the form to stream, and a
// channel that is closed when there is more.
func (r *Run) watch() (now history.Run, shown string, grown <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.grown == nil {
		r.grown = make(chan struct{})
	}
	return history.RunOf(r.copyRecord(), r.output.String()), cmp.Or(r.colored.String(), r.output.String()), r.grown
}

// ToolCall records a call. The latest are kept, as they show where a run is.
func (r *Run) ToolCall(call backend.ToolCall) {
	call.Name = security.Shorten(r.filter.CleanOutput(call.Name), maxToolName)
	call.Summary = security.Shorten(r.filter.CleanOutput(call.Summary), maxToolSummary)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.record.ToolCalls = append(r.record.ToolCalls, call); len(r.record.ToolCalls) > maxToolCalls {
		r.record.ToolCalls = r.record.ToolCalls[1:]
		r.droppedCalls++
	}
}

// AddUsage adds to what the run has consumed.
func (r *Run) AddUsage(usage backend.Usage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record.Usage.InputTokens += usage.InputTokens
	r.record.Usage.OutputTokens += usage.OutputTokens
	r.record.Usage.CostUSD += usage.CostUSD
}

// Save keeps the state for a follow-up.
func (r *Run) Save(state json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.resume = slices.Clone(state)
}

// Note adds a back end's note, while there is room.
func (r *Run) Note(text string) { r.addNote(text, false) }

// Notef adds one of Roster's own few notes, for which there always is.
func (r *Run) Notef(format string, args ...any) { r.addNote(fmt.Sprintf(format, args...), true) }

func (r *Run) addNote(text string, always bool) {
	text = security.Shorten(r.filter.CleanOutput(text), maxNoteChars)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case text == "" || slices.Contains(r.record.Notes, text):
	case always || len(r.record.Notes) < maxRunnerNotes:
		r.record.Notes = append(r.record.Notes, text)
	default:
		r.droppedNotes = true
	}
}

// State returns a consistent copy of the run, without copying its output.
func (r *Run) State() (record store.Record, output string, resume json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.copyRecord(), r.output.String(), r.resume
}

// copyRecord is called with r.mu held.
func (r *Run) copyRecord() store.Record {
	record := r.record
	record.ToolCalls = append([]backend.ToolCall{}, record.ToolCalls...)
	record.Notes = append([]string{}, record.Notes...)
	if r.droppedCalls > 0 {
		record.Notes = append(record.Notes, fmt.Sprintf("Only the last %d of %d tool calls are listed.", maxToolCalls, maxToolCalls+r.droppedCalls))
	}
	if r.droppedNotes {
		record.Notes = append(record.Notes, "Further notes were left out.")
	}
	return record
}

// An Ending is how a run ended.
type Ending struct {
	status history.Status
	at     time.Time
	cause  string
}

func (r *Run) newEnding(status history.Status, cause error) Ending {
	end := Ending{status: status, at: time.Now().UTC()}
	if cause == nil {
		return end
	}
	end.cause = strings.TrimSpace(r.cleanCause(cause.Error()))
	if text := []rune(end.cause); len(text) > errorHeadChars+errorTailChars {
		end.cause = string(text[:errorHeadChars]) + "\n[…]\n" + string(text[len(text)-errorTailChars:])
	}
	return end
}

// cleanCause cleans the text of a failure. A log often quotes only the start of
// some markup, which must then hide no more than the rest of its line.
func (r *Run) cleanCause(text string) string {
	const lastLine = "\n." // it is lost if some markup is never closed
	if clean, whole := strings.CutSuffix(r.filter.CleanOutput(text+lastLine), lastLine); whole {
		return clean
	}
	lines := strings.Split(r.filter.Clean(text), "\n") // whole, for secrets of several lines
	for i, line := range lines {
		lines[i] = r.filter.CleanOutput(line)
	}
	return r.filter.CleanOutput(strings.Join(lines, "\n"))
}

func (e Ending) apply(record *store.Record) {
	record.Status, record.Ended, record.Error = string(e.status), e.at, e.cause
}

// Publish makes the run's end visible.
func (r *Run) Publish(end Ending) {
	r.mu.Lock()
	defer r.mu.Unlock()
	end.apply(&r.record)
	close(r.done)
}

// Size is roughly the memory that the run holds.
func (r *Run) Size() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Cap() + r.colored.Cap() + len(r.resume)
}

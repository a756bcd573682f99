package endpoint

import (
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/habit"
	"roster/security"
)

// A voice passes a model's text to the sink: as it comes if the model's habit is
// plain, and otherwise when the turn has ended and shown what was reasoning.
type voice struct {
	sink   backend.Sink
	filter *security.Filter
	habit  habit.Habit
	file   habit.File
	raw    []byte // the turn so far
}

func (v *voice) hear(text string) {
	v.raw = append(v.raw, text...)
	if v.habit == habit.Plain {
		v.sink.Text(text)
	}
}

// discard drops a reply that will be asked for again, but for what is already shown.
func (v *voice) discard() {
	v.raw = nil
	v.sink.EndTurn()
}

// endTurn returns what the turn said. Finished says that the model ended it, and
// called that it has calls beside its text.
func (v *voice) endTurn(finished, called bool) backend.Turn {
	raw := string(v.raw)
	v.raw = nil
	trial := v.filter.NewStream(security.StreamOptions{})
	trial.Write(raw)
	trial.Close()
	unmarked := trial.UnmarkedReasoning()

	switch {
	case v.habit == habit.Plain || raw == "":
	case v.habit == habit.Unmarked && !unmarked && !finished:
		v.sink.Note("Reasoning that was never closed was hidden.")
	default:
		v.sink.HoldTurn()
		v.sink.Text(raw)
	}
	said := v.sink.EndTurn()
	answered := finished && !called && len(said.Calls) == 0 && strings.TrimSpace(said.Text) != ""
	if now := v.habit.After(unmarked, answered); now != v.habit {
		v.habit = now
		v.file.Write(now)
	}
	return said
}

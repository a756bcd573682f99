package endpoint

import (
	"cmp"
	"fmt"

	"roster/mcpserver/runner/internal/backend"
)

// defaultMaxTurns is enough to read a few dozen files, and bounds what a model
// that has lost its way can cost.
const defaultMaxTurns = 50

// Turns bounds how many replies a run may have.
type turns struct {
	limit   int
	reached error
	used    int
	idle    int // in a row whose calls could not run
}

// newTurns takes the runner's limit and the agent's own, each zero if it has
// none. An agent's can only lower the runner's.
func newTurns(runner, agent int) turns {
	limit := cmp.Or(runner, defaultMaxTurns)
	if 0 < agent && agent <= limit {
		return turns{limit: agent, reached: backend.TurnLimit(agent)}
	}
	return turns{limit: limit, reached: fmt.Errorf("the agent had not finished after %d turns; go on with continue_run, or raise the runner's max_turns", limit)}
}

// next counts a turn, or fails if none is left.
func (t *turns) next() error {
	if t.used++; t.used > t.limit {
		return t.reached
	}
	return nil
}

// wasted is for a turn that had only calls that could not run.
func (t *turns) wasted() error {
	if t.idle++; t.idle == maxRepeats {
		return fmt.Errorf("in %d turns running, the model made only tool calls that could not run; see the notes", maxRepeats)
	}
	return nil
}

func (t *turns) ranCalls() { t.idle = 0 }

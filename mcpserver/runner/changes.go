package runner

import (
	"context"
	"fmt"

	"roster/mcpserver/runner/internal/plan"
	"roster/workspace/changes"
)

// Diff returns a run, and its changes as a cleaned unified diff. If path is not
// empty, both are limited to that file or folder.
func (m *Manager) Diff(ctx context.Context, id, path string) (Run, string, error) {
	run, err := m.current(id)
	if err != nil {
		return run, "", err
	}
	run, diff, err := m.history.Diff(ctx, run, path)
	return run, diff, m.cleanError(err)
}

// An Asker is who wants a run's changes applied or undone.
type Asker int

// An assistant may write only where the operator's settings let it, and a person
// at a terminal wherever they could by hand.
const (
	Assistant Asker = iota
	Person
)

// Apply makes all of a run's changes in its folder, or none, and returns the run.
func (m *Manager) Apply(ctx context.Context, id string, asker Asker) (Run, error) {
	return m.move(ctx, id, asker, "apply", (*changes.Set).Apply)
}

// Undo takes all of them back, or none. They can be applied again.
func (m *Manager) Undo(ctx context.Context, id string, asker Asker) (Run, error) {
	return m.move(ctx, id, asker, "undo", (*changes.Set).Undo)
}

func (m *Manager) move(ctx context.Context, id string, asker Asker, verb string, do func(*changes.Set, context.Context) error) (Run, error) {
	if m.InsideRun() {
		return Run{}, fmt.Errorf("a run cannot %s changes (%s is set)", verb, plan.DepthVariable)
	}
	run, err := m.current(id)
	if err != nil {
		return run, err
	}
	set, err := m.history.Changes(ctx, run)
	if err == nil && asker == Assistant {
		err = m.rules.CheckWriting(run, set.Folder(), verb)
	}
	if err == nil {
		err = do(set, ctx)
	}
	if err != nil {
		return run, m.cleanError(err)
	}
	return m.Get(id)
}

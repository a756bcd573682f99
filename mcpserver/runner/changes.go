package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"roster/mcpserver/internal/render"
	"roster/security"
	"roster/workspace/changes"
)

// A Change is a file that a run added, modified or deleted.
type Change struct {
	Path    string `json:"path"`
	Status  string `json:"status"`
	Added   int    `json:"added"` // lines
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"` // so no lines are counted
}

// String returns the change on one line.
func (c Change) String() string {
	path := strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(c.Path)
	if c.Binary {
		return fmt.Sprintf("%s: %s (binary)", c.Status, path)
	}
	return fmt.Sprintf("%s: %s (+%d -%d)", c.Status, path, c.Added, c.Removed)
}

// maxChangesNoteBytes has room for a note that lists files.
const maxChangesNoteBytes = 2000

// withChanges adds its changes to a run that has ended. They are read each time,
// since any process may apply or undo them.
func (m *Manager) withChanges(run Run) Run {
	if run.Status == Running || run.Status == Handoff || run.Access == accessRead {
		return run
	}
	set, err := m.changesOf(context.Background(), run.ID)
	clean := m.Filter().Clean
	if err != nil {
		run.Notes = append(run.Notes, clean("The run's changes cannot be read: "+err.Error()))
	}
	if set == nil {
		return run
	}
	run.ChangesState = string(set.State())
	run.Changes = render.Each(set.Changes(), func(c changes.Change) Change {
		return Change{clean(c.Path), string(c.Status), c.Added, c.Removed, c.Binary}
	})
	for _, note := range set.Notes() {
		run.Notes = append(run.Notes, security.Shorten(clean(note), maxChangesNoteBytes))
	}
	return run
}

// openChanges returns a run's changes, or says why it has none.
func (m *Manager) openChanges(ctx context.Context, id string) (Run, *changes.Set, error) {
	run, err := m.Get(id)
	switch {
	case err != nil:
		return run, nil, err
	case run.Status == Running:
		return run, nil, fmt.Errorf("run %s is still running, and has its changes when it ends", id)
	case run.Status == Handoff || run.Access == accessRead:
		return run, nil, fmt.Errorf(`run %s changed nothing: only a run with access "propose" or "edit" has changes, and a handoff never does`, id)
	}
	set, err := m.changesOf(ctx, id)
	if err == nil && set == nil {
		err = fmt.Errorf("run %s kept no record of its changes", id)
	}
	return run, set, m.cleanError(err)
}

// Diff returns a run, and its changes as a cleaned unified diff. If path is not
// empty, both are limited to that file or folder.
func (m *Manager) Diff(ctx context.Context, id, path string) (Run, string, error) {
	run, set, err := m.openChanges(ctx, id)
	if err != nil {
		return run, "", err
	}
	var diff strings.Builder
	if err := set.Diff(ctx, &diff, path); err != nil {
		return run, "", m.cleanError(err)
	}
	run.Changes = slices.DeleteFunc(run.Changes, func(c Change) bool {
		_, shown := security.Within(filepath.Clean(path), filepath.FromSlash(c.Path))
		return !shown
	})
	return run, m.Filter().CleanDiff(diff.String()), nil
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
		return Run{}, fmt.Errorf("a run cannot %s changes (%s is set)", verb, depthVariable)
	}
	run, set, err := m.openChanges(ctx, id)
	if err != nil {
		return run, err
	}
	if asker == Assistant {
		// The record grants nothing: the runner and the folder must be allowed now.
		byHand := fmt.Sprintf("so nothing was changed. The user can %s them with `%s`", verb, m.byHand("runs", verb, id))
		if runner := m.runners[run.Runner]; runner == nil || runner.MaxAccess != accessEdit {
			return run, m.cleanError(fmt.Errorf(`runner %q does not have max_access = "edit", %s. %s`, run.Runner, byHand, leaveToOperator))
		}
		if _, err := m.chooseWorkdir(set.Folder()); err != nil {
			return run, m.cleanError(fmt.Errorf("%s is not an allowed folder, %s. %s", run.Workdir, byHand, leaveToOperator))
		}
	}
	if err := do(set, ctx); err != nil {
		return run, m.cleanError(err)
	}
	return m.Get(id)
}

package runner

import (
	"context"
	"fmt"
	"slices"

	"roster/mcpserver/runner/internal/plan"
	"roster/workspace"
	"roster/workspace/changes"
	"roster/workspace/project"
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

// Apply makes a run's changes in its folder, all or none, and returns the run.
// Paths, if there are any, choose among them.
func (m *Manager) Apply(ctx context.Context, id string, asker Asker, paths ...string) (Run, error) {
	return m.move(ctx, id, asker, paths, "apply", (*changes.Set).Apply)
}

// Undo takes them back in the same way. They can be applied again.
func (m *Manager) Undo(ctx context.Context, id string, asker Asker, paths ...string) (Run, error) {
	return m.move(ctx, id, asker, paths, "undo", (*changes.Set).Undo)
}

// nothingMoved keeps a list of changes that were so already from passing for what was just done.
var nothingMoved = map[string]string{
	"apply": "Nothing was applied now: the chosen changes are applied already, or held.",
	"undo":  "Nothing was undone now: the chosen changes of this run are not applied, or are held.",
}

func (m *Manager) move(ctx context.Context, id string, asker Asker, paths []string, verb string, do func(*changes.Set, context.Context, ...string) error) (Run, error) {
	if m.InsideRun() {
		return Run{}, fmt.Errorf("a run cannot %s changes (%s is set)", verb, plan.DepthVariable)
	}
	run, err := m.current(id)
	if err != nil {
		return run, err
	}
	set, err := m.history.Changes(ctx, run)
	if err == nil && asker == Assistant {
		err = m.rules.CheckWriting(run, set.Folder(), verb, paths)
	}
	if err == nil {
		err = m.history.Store.Touch(id) // what takes this back is kept for the full time
	}
	if err != nil {
		return run, m.cleanError(err)
	}
	before := set.Changes()
	if err := do(set, ctx, paths...); err != nil {
		return run, m.cleanError(err)
	}
	if run, err = m.Get(id); err == nil && len(before) > 0 && slices.Equal(before, set.Changes()) {
		run.Notes = append(run.Notes, nothingMoved[verb])
	}
	return run, err
}

// LastInProject returns the latest run in the project that the process stands in, or
// "". That is the same repository or, outside any, a folder that holds its own.
func (m *Manager) LastInProject() string {
	here, _ := workspace.Resolve(m.rules.WorkDir)
	home, _ := workspace.Resolve(m.rules.HomeDir)
	repository := func(folder string) string {
		top := project.Top(folder)
		if _, holdsHome := workspace.Within(top, home); holdsHome { // one of dotfiles is no project
			return ""
		}
		return top
	}
	mine := repository(here)
	for _, id := range m.IDs() {
		record, err := m.history.Load(id)
		if err != nil || record.Workdir == "" {
			continue
		}
		if _, holds := workspace.Within(record.Workdir, here); (holds || mine != "") && repository(record.Workdir) == mine {
			return id
		}
	}
	return ""
}

// ApplyCommand returns what a person types to apply a run's changes, or "" if an assistant may apply them.
func (m *Manager) ApplyCommand(run Run) string {
	if m.rules.CheckWriting(run, run.Workdir, "apply", nil) == nil {
		return ""
	}
	return m.rules.Command("runs", "apply", run.ID)
}

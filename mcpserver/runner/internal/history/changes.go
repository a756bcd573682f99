package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"roster/mcpserver/internal/render"
	"roster/security"
	"roster/workspace"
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

// WithChanges adds its changes to a run that has ended. They are read each time,
// since any process may apply or undo them.
func (h *History) WithChanges(ctx context.Context, run Run) Run {
	if run.Status == Running || run.Status == Handoff || run.Access == AccessRead {
		return run
	}
	set, err := h.open(ctx, run.ID)
	clean := h.filter().Clean
	if errors.Is(err, fs.ErrNotExist) {
		run.Notes = append(run.Notes, "The run's changes are still in its copy. They are listed once their diff is asked for.")
	} else if err != nil {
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

// Changes returns a run's changes, or says why it has none. Those of a killed run
// are collected first.
func (h *History) Changes(ctx context.Context, run Run) (*changes.Set, error) {
	switch {
	case run.Status == Running:
		return nil, fmt.Errorf("run %s is still running, and has its changes when it ends", run.ID)
	case run.Status == Handoff || run.Access == AccessRead:
		return nil, fmt.Errorf(`run %s changed nothing: only a run with access "propose" or "edit" has changes, and a handoff never does`, run.ID)
	}
	set, err := h.Collect(ctx, run.ID)
	if err == nil && set == nil {
		err = fmt.Errorf("run %s kept no record of its changes", run.ID)
	}
	return set, err
}

// Diff returns a run with its changes, and those as a cleaned unified diff. If
// path is not empty, both are limited to that file or folder.
func (h *History) Diff(ctx context.Context, run Run, path string) (Run, string, error) {
	set, err := h.Changes(ctx, run)
	if err != nil {
		return run, "", err
	}
	var diff strings.Builder
	if err := set.Diff(ctx, &diff, path); err != nil {
		return run, "", err
	}
	run = h.WithChanges(ctx, run)
	run.Changes = slices.DeleteFunc(run.Changes, func(c Change) bool {
		_, shown := security.Within(filepath.Clean(path), filepath.FromSlash(c.Path))
		return !shown
	})
	return run, h.filter().WithSettings(workspace.SettingsFiles(set.Folder())).CleanDiff(diff.String()), nil
}

// ApplyEdit applies the changes of an edit that has completed.
func (h *History) ApplyEdit(ctx context.Context, id string) error {
	set, err := h.Collect(ctx, id)
	if err != nil || set == nil || set.State() == "" {
		return err
	}
	return set.Apply(ctx)
}

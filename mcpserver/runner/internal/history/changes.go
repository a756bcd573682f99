package history

import (
	"context"
	"fmt"
	"strings"

	"roster/mcpserver/internal/render"
	"roster/security"
	"roster/workspace/changes"
)

// A Change is a file that a run added, modified, renamed or deleted.
type Change struct {
	Path    string `json:"path"`
	Status  string `json:"status"`
	From    string `json:"from,omitempty"` // the old path of a renamed file
	Added   int    `json:"added"`          // lines
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"` // so no lines are counted
	State   string `json:"state"`
	Held    string `json:"held,omitempty"` // why it does not go along with the others
}

// String returns the change on one line, without its state.
func (c Change) String() string { return c.Among(c.State) }

// Among returns the change on one line of a list that has the given state. Its own
// is there if it differs.
func (c Change) Among(state string) string {
	path, facts := c.Path, fmt.Sprintf("+%d -%d", c.Added, c.Removed)
	if c.From != "" {
		path = c.From + " -> " + path
	}
	if c.Binary {
		facts = "binary"
	}
	if c.State != state {
		facts += ", " + c.State
	}
	line := fmt.Sprintf("%s: %s (%s)", c.Status, strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(path), facts)
	if c.Held != "" {
		line += "; held: " + c.Held
	}
	return line
}

// maxChangesNoteBytes has room for a note that lists files.
const maxChangesNoteBytes = 2000

// WithChanges adds its changes to a run that has ended. They are read each time,
// since any process may apply or undo them.
func (h *History) WithChanges(run Run) Run {
	dir, hadCopy := h.setFolder(run.ID)
	if run.Status == Running || run.Access == AccessRead || !hadCopy {
		return run
	}
	set, err := h.Sets.Preview(context.Background(), dir) // a wait that has run out still gets them
	if err != nil {
		run.Notes = append(run.Notes, h.filter().Clean("The run's changes cannot be read: "+err.Error()))
		return run
	}
	return h.describe(run, set, "")
}

// describe adds a set's state and notes to its run, with the changes at or below path.
func (h *History) describe(run Run, set *changes.Set, path string) Run {
	clean := h.filter().Clean
	run.ChangesState = string(set.State())
	run.Changes = render.Each(set.ChangesAt(path), func(c changes.Change) Change {
		return Change{clean(c.Path), string(c.Status), clean(c.From), c.Added, c.Removed, c.Binary, string(c.State), c.Held}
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
	filter := h.Sets.Filter(set.Folder())
	if err := set.Diff(ctx, &diff, path, filter.RedactLines); err != nil {
		return run, "", err
	}
	return h.describe(run, set, path), filter.CleanDiff(diff.String()), nil
}

// ApplyEdit applies the changes of an edit that has completed.
func (h *History) ApplyEdit(ctx context.Context, id string) error {
	set, err := h.Collect(ctx, id)
	if err != nil || set == nil || set.State() == "" {
		return err
	}
	return set.Apply(ctx)
}

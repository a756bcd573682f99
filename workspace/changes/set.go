package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"roster/workspace"
)

// A State says whether changes are in the folder.
type State string

const (
	Proposed State = "proposed"
	Applied  State = "applied"
	Undone   State = "undone"
	Mixed    State = "mixed" // of a set: some of its changes are applied, and some are not
)

// A Status says what happened to a file.
type Status string

const (
	Added    Status = "added"
	Modified Status = "modified" // in content or mode, or from file to link or back
	Deleted  Status = "deleted"
	Renamed  Status = "renamed"
)

// A Change is a file or a link that differs.
type Change struct {
	Path           string // relative to the folder, with slashes
	Status         Status
	Added, Removed int    // lines
	Binary         bool   // or too large to compare by lines; no lines are counted
	From           string // the old path of a renamed file
	State          State
	Held           string // why it does not go along with the others
}

// A Set is the changes of one finished run. Its state and notes are as of when
// it was opened, or last applied or undone through it. It holds nothing open,
// and is for one goroutine at a time.
type Set struct {
	store  Store
	dir    string
	record *record
}

// Open returns the set that was collected in dir, and writes nothing. If none
// was, the error is [fs.ErrNotExist].
func (s Store) Open(ctx context.Context, dir string) (*Set, error) {
	r, err := s.readHeld(ctx, dir)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(s.journalsOn(string(r.Folder)), func(j *journal) bool { return j.swapping && j.id != r.Move }) {
		r.Notes = append(r.Notes, "An apply or undo in the folder is half done. If it was killed, the next run, diff, apply or undo there takes it back.")
	}
	return &Set{s, dir, r}, nil
}

func needsComparing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged)
}

// Folder returns the folder that the changes are to.
func (s *Set) Folder() string { return string(s.record.Folder) }

// State sums up the states of the changes. It is empty if there are none.
func (s *Set) State() State { return s.record.state() }

// StateOf returns the [Set.State] of the set that was collected in dir, and reads nothing else.
func StateOf(dir string) (State, error) {
	r, err := readRecord(dir)
	if err != nil {
		return "", err
	}
	return r.state(), nil
}

func (r *record) state() State {
	has := make(map[State]bool)
	for _, c := range r.Changes {
		has[c.State] = true
	}
	switch {
	case has[Applied] && (has[Proposed] || has[Undone]):
		return Mixed
	case has[Applied]:
		return Applied
	case has[Undone]:
		return Undone
	case has[Proposed]:
		return Proposed
	}
	return ""
}

// Notes returns sentences for the user on what was left out or held back.
func (s *Set) Notes() []string { return slices.Clone(s.record.Notes) }

// Changes lists the changes, sorted by path.
func (s *Set) Changes() []Change { return s.ChangesAt("") }

// ChangesAt lists the changes to one file, under either of its names, or in one folder.
func (s *Set) ChangesAt(path string) (list []Change) {
	found, _ := s.record.find(path) // none is an answer here
	for _, i := range found {
		c := s.record.Changes[i]
		change := Change{Path: c.path(), Status: Modified, Added: c.Added, Removed: c.Removed, Binary: c.Binary, State: c.State}
		switch {
		case c.Source != nil:
			change.Status, change.From = Renamed, c.Source.path()
		case !c.From.isFile():
			change.Status = Added
		case !c.To.isFile():
			change.Status = Deleted
		}
		if (c.State == Applied) == (c.Hold == holdLater) {
			change.Held = holdReasons[c.Hold]
		}
		list = append(list, change)
	}
	return list
}

// cleanPath returns a path that a person gave in the form of a set's own. It may be a full one.
func (r *record) cleanPath(given string) string {
	if below, inside := workspace.Below(string(r.Folder), given); inside {
		given = below
	}
	if given = path.Clean(filepath.ToSlash(given)); given == "." {
		return ""
	}
	return given
}

// find returns the places in Changes of those that are shown, at or below a path.
// Unless that is the top, it is an error if there are none.
func (r *record) find(given string) (found []int, err error) {
	path := r.cleanPath(given)
	for i, c := range r.Changes {
		if c.shown() && c.under(path) {
			found = append(found, i)
		}
	}
	if len(found) == 0 && path != "" {
		return nil, fmt.Errorf("no change is at %q; give a path from the list of changes, or a folder above one", given)
	}
	return found, nil
}

package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
)

// A State says whether a set's changes are in the folder. It is empty for a set with none.
type State string

const (
	Proposed State = "proposed"
	Applied  State = "applied"
	Undone   State = "undone"
)

// A Status says what happened to a file.
type Status string

const (
	Added    Status = "added"
	Modified Status = "modified" // in content or mode, or from file to link or back
	Deleted  Status = "deleted"
	Renamed  Status = "renamed" // only from GitDiff
)

// A Change is a file or a link that differs.
type Change struct {
	Path           string // relative to the folder, with slashes
	Status         Status
	Added, Removed int    // lines
	Binary         bool   // or too large to compare by lines; no lines are counted
	From           string // the old path of a renamed file
}

// A step turns what is at a path from one version into another.
type step struct {
	Path name    `json:"path"`
	From version `json:"from,omitzero"`
	To   version `json:"to,omitzero"`
}

func (s step) path() string { return string(s.Path) }

func reversed(steps []step) []step {
	back := make([]step, len(steps))
	for i, s := range steps {
		back[i] = step{s.Path, s.To, s.From}
	}
	return back
}

// A change is a step that the agent took. Those that only make or remove a
// folder are not shown.
type change struct {
	step
	Added   int  `json:"added,omitempty"`
	Removed int  `json:"removed,omitempty"`
	Binary  bool `json:"binary,omitempty"`
	Held    bool `json:"held,omitempty"` // made in place, and never to be applied again
}

func (c change) shown() bool { return c.From.isFile() || c.To.isFile() }

// A record is a finished set, less the bytes of its versions.
type record struct {
	Format  int      `json:"format"`
	Folder  name     `json:"folder"`
	State   State    `json:"state,omitempty"`
	Changes []change `json:"changes,omitempty"` // sorted by path
	Notes   []string `json:"notes,omitempty"`
	// Done is what the last apply or undo really did, after merging, and Move
	// names its journal. Both are empty until then.
	Done []step `json:"done,omitempty"`
	Move string `json:"move,omitempty"`
}

func (r *record) steps() []step {
	steps := make([]step, len(r.Changes))
	for i, c := range r.Changes {
		steps[i] = c.step
	}
	return steps
}

// toApply returns the steps that applying the set should take.
func (r *record) toApply() (steps []step) {
	for _, c := range r.Changes {
		if !c.Held {
			steps = append(steps, c.step)
		}
	}
	return steps
}

func readRecord(dir string) (*record, error) {
	path, r := filepath.Join(dir, recordFile), new(record)
	if err := readJSON(path, r); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(string(r.Folder)) || !slices.Contains([]State{"", Proposed, Applied, Undone}, r.State) ||
		slices.ContainsFunc(append(r.steps(), r.Done...), func(s step) bool { return !filepath.IsLocal(s.path()) }) {
		return nil, fmt.Errorf("%s is %w: it has a path or a state that cannot be", path, errDamaged)
	}
	return r, nil
}

// A Set is the changes of one finished run. Its state and notes are as of when
// it was opened, or last applied or undone through it. It holds nothing open,
// and is for one goroutine at a time.
type Set struct {
	store  Store
	dir    string
	record *record
}

// Open returns the set that was collected in dir. If none was, the error is [fs.ErrNotExist].
func (s Store) Open(ctx context.Context, dir string) (*Set, error) { return s.open(ctx, dir) }

// open returns the finished set in dir.
func (s Store) open(ctx context.Context, dir string) (*Set, error) {
	r, err := readRecord(dir)
	if err != nil {
		return nil, err
	}
	if len(s.journalsOn(string(r.Folder))) > 0 {
		// The changes can be read even if the folder cannot be put right.
		failure := s.Recover(ctx, string(r.Folder))
		if r, err = readRecord(dir); err != nil {
			return nil, err
		}
		if failure != nil {
			r.Notes = append(r.Notes, fmt.Sprintf("The folder needs attention: %v.", failure))
		}
	}
	return &Set{s, dir, r}, nil
}

func needsComparing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged)
}

// Folder returns the folder that the changes are to.
func (s *Set) Folder() string { return string(s.record.Folder) }

// State returns whether the changes are in the folder.
func (s *Set) State() State { return s.record.State }

// Notes returns sentences for the user on what was left out or held back.
func (s *Set) Notes() []string { return slices.Clone(s.record.Notes) }

// Changes lists the changes, sorted by path.
func (s *Set) Changes() (list []Change) {
	for _, c := range s.record.Changes {
		if !c.shown() {
			continue
		}
		status := Modified
		if !c.From.isFile() {
			status = Added
		} else if !c.To.isFile() {
			status = Deleted
		}
		list = append(list, Change{Path: c.path(), Status: status, Added: c.Added, Removed: c.Removed, Binary: c.Binary})
	}
	return list
}

package changes

import (
	"fmt"
	"path/filepath"
	"slices"
)

// A step turns what is at a path from one version into another.
type step struct {
	Path name    `json:"path"`
	From version `json:"from,omitzero"`
	To   version `json:"to,omitzero"`
}

func (s step) path() string { return string(s.Path) }

// shown reports whether a step does more than make or remove a folder.
func (s step) shown() bool { return s.From.isFile() || s.To.isFile() }

func (s step) reversed() step { return step{s.Path, s.To, s.From} }

func reversed(steps []step) []step {
	back := make([]step, len(steps))
	for i, s := range steps {
		back[i] = s.reversed()
	}
	return back
}

// A hold is why a change does not go along with the others.
type hold string

const (
	holdIgnored   hold = "ignored"
	holdRedacted  hold = "redacted"
	holdProtected hold = "protected" // stored only for a change that was made in place
	holdLater     hold = "later"     // the same
)

var holdReasons = map[hold]string{
	holdIgnored:   "git ignores it, so it is applied only when named",
	holdRedacted:  "a real value would be lost for the text [REDACTED], so it is never applied",
	holdProtected: "the path is protected, so it is never applied",
	holdLater:     "it changed after the run had stopped, so it is undone only when named",
}

// final reports whether the change is never applied, even when named.
func (h hold) final() bool { return h == holdRedacted || h == holdProtected }

// A change is a step that the agent took, or the two that move a file.
type change struct {
	step
	Source  *step `json:"source,omitempty"` // the removal of a renamed file's old name
	Added   int   `json:"added,omitempty"`
	Removed int   `json:"removed,omitempty"`
	Binary  bool  `json:"binary,omitempty"`
	State   State `json:"state,omitempty"` // none if it is not shown
	Hold    hold  `json:"hold,omitempty"`
}

func (c change) steps() []step {
	if c.Source != nil {
		return []step{*c.Source, c.step}
	}
	return []step{c.step}
}

// before returns the version from which the change started, under either name.
func (c change) before() version { return c.steps()[0].From }

// under reports whether either name of the change is path, or lies below it.
func (c change) under(path string) bool {
	return inside(path, c.path()) || c.Source != nil && inside(path, c.Source.path())
}

func stepsOf(changes []change) (steps []step) {
	for _, c := range changes {
		steps = append(steps, c.steps()...)
	}
	return steps
}

// A record is a finished set, less the bytes of its versions.
type record struct {
	Format  int      `json:"format"`
	Folder  name     `json:"folder"`
	Changes []change `json:"changes,omitempty"` // sorted by path
	Notes   []string `json:"notes,omitempty"`
	// Made is what applying really did, after merging, and is still in force.
	// TakenBack is the same for undoing. Each has at most one step for a path.
	Made      []step `json:"made,omitempty"`
	TakenBack []step `json:"taken_back,omitempty"`
	Move      string `json:"move,omitempty"` // names the journal of the last apply or undo

	wasFormat1 bool
}

func (r *record) steps() []step { return slices.Concat(stepsOf(r.Changes), r.Made, r.TakenBack) }

func readRecord(dir string) (*record, error) {
	path, r := filepath.Join(dir, recordFile), new(record)
	if err := readJSON(path, r); err != nil {
		return nil, err
	}
	if r.Format == 1 {
		if err := r.upgrade(path); err != nil {
			return nil, err
		}
	}
	badState := func(c change) bool { return c.shown() && !slices.Contains([]State{Proposed, Applied, Undone}, c.State) }
	if !filepath.IsAbs(string(r.Folder)) || slices.ContainsFunc(r.Changes, badState) ||
		slices.ContainsFunc(r.steps(), func(s step) bool { return !filepath.IsLocal(s.path()) }) {
		return nil, fmt.Errorf("%s is %w: it has a path or a state that cannot be", path, errDamaged)
	}
	return r, nil
}

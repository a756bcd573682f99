package changes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/workspace/atomicfile"
)

// A Conflict is a path at which changes cannot be applied or undone.
type Conflict struct{ Path, Reason string }

// A ConflictError lists the conflicts, sorted by path. The folder is as it was.
type ConflictError struct{ Conflicts []Conflict }

func (e *ConflictError) Error() string {
	var text strings.Builder
	text.WriteString("nothing was changed, because of these conflicts:")
	for _, c := range e.Conflicts {
		fmt.Fprintf(&text, "\n%s: %s", c.Path, c.Reason)
	}
	return text.String()
}

// Apply makes the changes at or below paths, or with no paths all of them, in the
// folder. A change that is held goes only if paths has its own name. Those that are
// applied already are left alone, and of the rest it makes all or none.
//
// A file that has been changed since is merged; if that fails anywhere, the error
// is a [*ConflictError]. All that an undo needs is on disk before the folder changes.
func (s *Set) Apply(ctx context.Context, paths ...string) error { return s.moveTo(ctx, Applied, paths) }

// Undo takes back what Apply did, in the same way. Whatever it removes is kept,
// for Apply to bring back.
func (s *Set) Undo(ctx context.Context, paths ...string) error { return s.moveTo(ctx, Undone, paths) }

func (s *Set) moveTo(ctx context.Context, goal State, paths []string) error {
	unlock, err := s.store.settle(ctx, s.Folder())
	if err != nil {
		return err
	}
	defer unlock()
	r, err := s.store.readHeld(ctx, s.dir)
	if err != nil {
		return err
	}
	s.record = r
	choice, err := r.choose(goal, paths)
	if err != nil || len(choice.chosen) == 0 {
		return err
	}
	root, err := openFolder(s.Folder())
	if err != nil {
		return err
	}
	defer root.Close()
	vs, err := openVersions(filepath.Join(s.dir, versionsFile), os.O_RDWR, r.steps())
	if err != nil {
		return err
	}
	defer vs.Close()

	p, end := newPlan(root, vs), vs.end
	if err := s.planMove(ctx, p, choice); err != nil {
		return errors.Join(err, vs.cutBack(end))
	}
	m := newMove(p, strings.ToLower(rand.Text()[:12]), true)
	next := choice.after(m)
	if err := s.commit(ctx, m, next); err != nil {
		if len(s.store.journalsOn(s.Folder())) == 0 { // nothing refers to what was added
			_ = vs.cutBack(end)
		}
		return err
	}
	s.record = next
	return nil
}

// planMove makes a plan that has no conflict.
func (s *Set) planMove(ctx context.Context, p *plan, choice *choice) error {
	wanted := choice.wanted()
	var shortcuts []step
	if choice.goal == Applied {
		shortcuts = reversed(choice.TakenBack)
		// What is protected depends on the folder's links, which may be new.
		guard := s.store.guard(s.Folder(), s.Folder())
		for _, want := range stepsOf(wanted) {
			if why := guard.objection(want); why != "" {
				p.conflicts[want.path()] = why
			}
		}
	}
	if err := p.make(ctx, wanted, shortcuts); err != nil || len(p.conflicts) == 0 {
		return err
	}
	conflicts := new(ConflictError)
	for _, path := range slices.Sorted(maps.Keys(p.conflicts)) {
		conflicts.Conflicts = append(conflicts.Conflicts, Conflict{path, p.conflicts[path]})
	}
	return conflicts
}

// commit carries out a move under a journal. Replacing the record is the moment
// at which it counts; up to then it is rolled back.
func (s *Set) commit(ctx context.Context, m *move, next *record) error {
	if err := m.versions.file.Sync(); err != nil {
		return err
	}
	j := &journal{Format: format, Folder: next.Folder, Set: name(s.dir), Steps: m.order, store: s.store.Dir, id: m.id}
	dir, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	draft, err := atomicfile.Prepare(dir, recordFile, 0o600, asJSON(next))
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := writeJSON(j.path(), j); err != nil {
		return err
	}
	err = func() error {
		if err := m.stage(ctx); err != nil {
			return err
		}
		if err := j.beginSwap(); err != nil {
			return err
		}
		if err := m.swap(); err != nil {
			return err
		}
		return draft.Commit()
	}()
	if err != nil {
		taken := slices.DeleteFunc(slices.Clone(m.order), func(s step) bool { return !m.touched[s.path()] })
		if failure := j.rollBack(context.WithoutCancel(ctx), taken); failure != nil {
			return fmt.Errorf("%v; and what was done so far could not be taken back yet: %w", err, failure) //nolint:errorlint // a ConflictError would promise an unchanged folder
		}
		return err
	}
	_ = os.Remove(j.path()) // or else the next use sees that it is spent
	return nil
}

// openFolder opens a set's folder, unless a link has since taken its place.
func openFolder(folder string) (*os.Root, error) {
	now, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, fmt.Errorf("the folder cannot be opened: %v", err) //nolint:errorlint // fs.ErrNotExist would mean that there is no set
	}
	if now != folder {
		return nil, fmt.Errorf("the folder %s now leads to %s", folder, now)
	}
	return os.OpenRoot(folder)
}

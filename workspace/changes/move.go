package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"roster/workspace/atomicfile"
	"roster/workspace/parallel"
)

// A move carries out a plan in two phases. Staging writes each new version
// beside its place, and is where a full disk shows. Swapping only removes and
// renames, so no reader sees half a file, unless that has hard links.
type move struct {
	*plan
	id      string
	order   []step
	staged  []string // for each step that writes something, where that waits
	durable bool
	touched pathSet // the paths at which swap has changed something
}

func newMove(p *plan, id string, durable bool) *move {
	order := p.sorted()
	return &move{plan: p, id: id, order: order, staged: make([]string, len(order)), durable: durable, touched: make(pathSet)}
}

func stagedPrefix(id string) string { return ".roster-" + id + "-" }

func (m *move) stage(ctx context.Context) error {
	return parallel.Run(ctx, func(jobs *parallel.Group) error {
		for i, s := range m.order {
			if s.To.Kind == absent || jobs.Err() != nil {
				continue
			}
			// The nearest folder that is there already is on the right file system.
			dir := parent(s.path())
			for m.steps[dir].To.Kind == directory {
				dir = parent(dir)
			}
			m.staged[i] = join(dir, stagedPrefix(m.id)+strconv.Itoa(i))
			jobs.Do(func() error { return cannotWrite(s.path(), m.write(jobs, m.staged[i], s)) })
		}
		return nil
	})
}

// write makes the new version of a step at path.
func (m *move) write(ctx context.Context, path string, s step) (err error) {
	// A file that only moves stays the same file, with its other names and its attributes.
	origin := cmp.Or(m.origins[s.path()], s.path())
	if origin != s.path() && m.steps[origin].From.same(s.To) && m.root.Link(origin, path) == nil {
		return nil
	}
	var file *os.File
	switch s.To.Kind {
	case symlink:
		err = m.root.Symlink(string(s.To.Target), path)
	case directory:
		err = m.root.Mkdir(path, 0o700)
	default:
		if file, err = m.root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			defer func() { err = errors.Join(err, file.Close()) }()
			err = m.versions.writeTo(ctx, file, s.To)
		}
	}
	if err != nil {
		return err
	}
	// In a container Roster is often root, and the files are someone else's.
	if old, err := m.root.Lstat(origin); err == nil {
		atomicfile.KeepOwner(m.root, path, old)
		if file != nil && old.Mode().IsRegular() {
			if original, err := openFile(m.root, origin); err == nil {
				copyAttributes(file, original)
				original.Close()
			}
		}
	} else if dir, err := m.root.Lstat(dot(parent(path))); err == nil && os.Geteuid() == 0 {
		atomicfile.KeepOwner(m.root, path, dir)
	}
	// A file system without modes refuses them, and has lost nothing.
	switch s.To.Kind {
	case directory:
		_ = m.root.Chmod(path, s.To.Mode|0o700)
	case regular:
		if _ = file.Chmod(s.To.Mode); m.durable {
			return file.Sync()
		}
	}
	return nil
}

// swap takes the steps. It stops at a path that has changed since it was planned.
func (m *move) swap() error {
	// Removals go first, so that a name is free for another spelling of it.
	for _, s := range slices.Backward(m.order) {
		if s.removesFirst() {
			if err := m.take(s, s.From, patient(func() error { return m.root.Remove(s.path()) })); err != nil {
				return err
			}
		}
	}
	for i, s := range m.order {
		expected := s.From
		if s.removesFirst() {
			expected = version{}
		}
		if file := m.openInPlace(s); file != nil {
			if err := m.overwrite(file, s, m.staged[i]); err != nil {
				return err
			}
		} else if s.To.Kind != absent {
			if err := m.take(s, expected, patient(func() error { return m.root.Rename(m.staged[i], s.path()) })); err != nil {
				return err
			}
		}
	}
	changed := make(pathSet)
	for _, s := range slices.Backward(m.order) {
		if s.To.Kind == directory && s.To.Mode&0o700 != 0o700 {
			_ = m.root.Chmod(s.path(), s.To.Mode) // only now that it is filled
		}
		if dir := parent(s.path()); m.durable && !changed[dir] {
			changed[dir] = true
			atomicfile.SyncFolder(openFile(m.root, dot(dir)))
		}
	}
	return nil
}

// removesFirst reports whether a step cannot be taken by one rename.
func (s step) removesFirst() bool {
	return s.From.Kind != absent && (!s.From.isFile() || !s.To.isFile())
}

// take calls do if the path of s still has the expected version.
func (m *move) take(s step, expected version, do func() error) error {
	info, err := m.root.Lstat(s.path())
	switch {
	case isGone(err) && expected.Kind == absent:
	case isGone(err), err == nil && !m.stillIs(s.path(), stampOf(info), expected):
		return changedMeanwhile(s.path())
	case err != nil:
		return cannotWrite(s.path(), err)
	}
	if err := do(); err != nil {
		return cannotWrite(s.path(), err)
	}
	m.touched[s.path()] = true
	return nil
}

func (m *move) stillIs(path string, now stamp, expected version) bool {
	if planned, _, _ := m.find(path); expected.Kind != absent && planned.stamp == now {
		return true
	}
	v, err := readVersion(context.Background(), m.root, path, now)
	return err == nil && v.same(expected)
}

func changedMeanwhile(path string) error {
	return &ConflictError{[]Conflict{{path, "something else has just written to it, or has its name in another case"}}}
}

// cannotWrite names the user's file, rather than the one staged for it. It passes nil on.
func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// removeStaged deletes what the move with that id left waiting for any of steps.
func removeStaged(root *os.Root, id string, steps []step) error {
	dirs := pathSet{"": true}
	for _, s := range steps {
		dirs.addWithParents(parent(s.path()))
	}
	for dir := range dirs {
		for _, e := range list(root, dir).entries {
			if strings.HasPrefix(e.name, stagedPrefix(id)) {
				if err := root.Remove(join(dir, e.name)); err != nil && !isGone(err) {
					return err
				}
			}
		}
	}
	return nil
}

// patient returns a change that outwaits a program which is reading its file.
func patient(change func() error) func() error {
	return func() error { return atomicfile.Patiently(change) }
}

package changes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"roster/workspace/parallel"
)

// A stamp is what a file's metadata tells of whether it has changed.
type stamp struct {
	Mode     fs.FileMode
	Size     int64
	Modified int64
	Changed  int64 // the inode's time, which no program can set back; 0 if the system has none
	Inode    uint64
}

// An entry is a name in a folder, with links not followed.
type entry struct {
	name string
	stamp
}

// A listing is a folder as walk finds it.
type listing struct {
	path    string  // with slashes; "" at the top
	entries []entry // sorted by name
	err     error   // why there are no entries
}

func (l listing) find(name string) (entry, bool) {
	i, found := slices.BinarySearchFunc(l.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !found {
		return entry{}, false
	}
	return l.entries[i], true
}

func (l listing) has(name string) bool {
	_, found := l.find(name)
	return found
}

// walk lists the top of root, and then each folder in it for which visit calls
// enter, passing on the state that it was given. Visit runs on several goroutines.
func walk[S any](ctx context.Context, root *os.Root, state S, visit func(l listing, state S, enter func(path string, state S)) error) error {
	return parallel.Run(ctx, func(jobs *parallel.Group) error {
		var enter func(path string, state S)
		enter = func(path string, state S) {
			jobs.Do(func() error {
				if jobs.Err() != nil {
					return context.Cause(jobs)
				}
				// Entering may visit at once, and so waits until visit has let go of its locks.
				var paths []string
				var states []S
				err := visit(list(root, path), state, func(path string, state S) { paths, states = append(paths, path), append(states, state) })
				for i := 0; i < len(paths) && err == nil; i++ {
					enter(paths[i], states[i])
				}
				return err
			})
		}
		enter("", state)
		return nil
	})
}

// list reads the folder at path.
func list(root *os.Root, path string) listing {
	dir, err := openFile(root, dot(path))
	if err != nil {
		return listing{path: path, err: err}
	}
	defer dir.Close()
	infos, err := dir.Readdir(-1)
	if err != nil {
		return listing{path: path, err: err}
	}
	entries := make([]entry, len(infos))
	for i, info := range infos {
		entries[i] = entry{info.Name(), stampOf(info)}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return listing{path: path, entries: entries}
}

// openFile does not wait for a writer if a pipe has taken the file's place.
func openFile(root *os.Root, path string) (*os.File, error) {
	return root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// isGone reports whether err means that a file or folder is no longer at its path.
func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// isClosed reports whether err means that a file is there and may not be read.
func isClosed(err error) bool {
	const sharingViolation = syscall.Errno(32) // another program has it open
	return errors.Is(err, fs.ErrPermission) || runtime.GOOS == "windows" && errors.Is(err, sharingViolation)
}

// Paths in a folder are relative and have slashes, and its top is "".

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

func split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

func parent(path string) string {
	dir, _ := split(path)
	return dir
}

func dot(path string) string {
	if path == "" {
		return "."
	}
	return path
}

// inside reports whether path is dir or lies below it.
func inside(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (dir == "" || rest == "" || rest[0] == '/')
}

// A pathSet is a set of paths in a folder.
type pathSet map[string]bool

// covers reports whether path, or a folder above it, is in the set.
func (s pathSet) covers(path string) bool {
	for ; path != ""; path = parent(path) {
		if s[path] {
			return true
		}
	}
	return false
}

// addWithParents adds path and each folder above it.
func (s pathSet) addWithParents(path string) {
	for ; path != "" && !s[path]; path = parent(path) {
		s[path] = true
	}
}

package changes

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/workspace"
)

// excludes reports whether something that the snapshot does not have at path is
// outside the working set, and so no change.
func (s *snapshot) excludes(path string, isDir bool, r *rules) bool {
	_, name := split(path)
	return s.Skipped[path] || workspace.IsVersionControl(name) ||
		!s.Carried[path] && isDir && (workspace.IsDependencyFolder(name) || r.ignores(path, true))
}

// CheckWrite returns an error, with the reason, if a write to the file at path
// would not be among the changes. Path is relative, with slashes and no links.
func (s *Site) CheckWrite(path string) error {
	var at string
	in, r := s.snapshot.Folders[0], s.snapshot.rules(s.snapshot.Folders[0].Rules)
	for part := range strings.SplitSeq(path, "/") {
		at = join(at, part)
		i, known := slices.BinarySearchFunc(s.snapshot.Folders, at, func(dir *folder, path string) int { return strings.Compare(dir.Path, path) })
		switch {
		case known:
			in, r = s.snapshot.Folders[i], s.snapshot.rules(s.snapshot.Folders[i].Rules)
		case in != nil && slices.ContainsFunc(in.Files, func(f file) bool { return f.Name == part }):
			in = nil
		case s.snapshot.excludes(at, at != path, r), in == nil && slices.Contains(dependencyMarkers, part):
			return fmt.Errorf("a change to %s could not be proposed, because git ignores %s or Roster leaves it out, as it does dependencies and caches", path, at)
		default:
			in = nil
		}
	}
	return nil
}

const (
	// maxLookedAt bounds the search of one ignored folder, which may hold a data set.
	maxLookedAt = 20_000
	// With more written in an ignored folder than this, the folder is named instead.
	maxNamed = 3
)

// A stray is a file that was written outside the working set.
type stray struct {
	top     string // the file or folder at which the working set ends
	now     *entry
	isCache bool // it lies among dependencies or caches, of which no note tells
}

// writtenOutside returns the files that have been written at or below the paths that
// the search found outside the working set. It looks among dependencies and caches
// only if a file is gone, and may have been moved there.
func (c *comparison) writtenOutside(ctx context.Context) map[string]stray {
	written := make(map[string]stray)
	anyGone := slices.ContainsFunc(c.suspects, func(it suspect) bool { return it.now == nil })
	for _, top := range c.outside {
		room := maxLookedAt
		var look func(path string, at stray)
		look = func(path string, at stray) {
			switch {
			case workspace.IsVersionControl(at.now.name), versionOf(at.now.Mode).Kind == special:
			case !at.now.Mode.IsDir():
				if c.isWritten(path, at.now.stamp) {
					written[path] = at
				}
			case room > 0 && ctx.Err() == nil:
				l := list(c.root, path)
				room -= len(l.entries)
				if isCache := at.isCache || workspace.IsDependencyFolder(at.now.name) || l.marksDependencies(); anyGone || !isCache {
					for i, e := range l.entries {
						look(join(path, e.name), stray{top.path, &l.entries[i], isCache})
					}
				}
			}
		}
		look(top.path, stray{top: top.path, now: top.now})
	}
	return written
}

// namesOf names strays for a note.
func namesOf(written map[string]stray) (names []string) {
	below := make(map[string][]string)
	for path, s := range written {
		if !s.isCache {
			below[s.top] = append(below[s.top], path)
		}
	}
	for top, files := range below {
		if len(files) > maxNamed {
			files = []string{top + "/"}
		}
		names = append(names, files...)
	}
	return names
}

// isWritten reports whether something outside the working set is not as it was at the start.
func (c *comparison) isWritten(path string, now stamp) bool {
	if !c.Skipped.covers(path) {
		return true // it is new
	}
	// A sandbox puts duplicates in the copy, and keeps the times of those that are files.
	real, err := os.Lstat(filepath.Join(c.folder, path))
	return err != nil || now.Mode.IsRegular() && (now.Modified > c.Began || now.Size > 0 && now.Size != real.Size())
}

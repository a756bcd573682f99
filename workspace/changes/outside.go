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
		!s.Carried[path] && (isDir && workspace.IsDependencyFolder(name) || r.ignores(path, isDir))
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
			fate := "proposed"
			if s.Dir == s.Folder {
				fate = "undone"
			}
			return fmt.Errorf("a change to %s could not be %s, because git ignores %s or Roster leaves it out, as it does dependencies and caches", path, fate, at)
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

// writtenOutside names what has been written at or below the paths that the
// search found outside the working set. It passes over dependencies and caches.
func (c *comparison) writtenOutside(ctx context.Context, private privatePaths) (names []string) {
	for _, top := range c.outside {
		var files []string
		removed, room := false, maxLookedAt
		for queue := []suspect{top}; len(queue) > 0 && len(files) <= maxNamed && ctx.Err() == nil; queue = queue[1:] {
			path, now := queue[0].path, queue[0].now
			switch {
			case workspace.IsVersionControl(now.name), !c.isCopy && private.cover(path), versionOf(now.Mode).Kind == special:
			case !now.Mode.IsDir():
				if c.isWritten(path, now.stamp) {
					files = append(files, path)
				}
			case room > 0 && !workspace.IsDependencyFolder(now.name):
				if l := list(c.root, path); !l.marksDependencies() {
					// A deletion leaves no trace but its folder's time.
					removed = removed || !c.isCopy && c.Skipped[top.path] && c.isWritten(path, now.stamp)
					for i, e := range l.entries {
						queue = append(queue, suspect{path: join(path, e.name), now: &l.entries[i]})
					}
					room -= len(l.entries)
				}
			}
		}
		if len(files) > maxNamed || len(files) == 0 && removed {
			files = []string{top.path + "/"}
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
	if !c.isCopy {
		return max(now.Changed, now.Modified) > c.Began
	}
	// A sandbox puts duplicates in the copy, and keeps the times of those that are files.
	_, err := os.Lstat(filepath.Join(c.folder, path))
	return err != nil || now.Mode.IsRegular() && now.Modified > c.Began
}

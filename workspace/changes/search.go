package changes

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A suspect is a path whose metadata differs from the snapshot's.
type suspect struct {
	path      string
	wasFile   *file
	wasFolder *folder
	now       *entry // nil if nothing is there
	ignored   bool   // it is a new file that git ignores
}

// A search walks the tree where the agent worked, and reads no file.
type search struct {
	*snapshot
	root    *os.Root
	mayOpen bool // what the agent has closed to its owner may be opened again
	folders map[string]*folder
	below   map[string][]*folder

	mu         sync.Mutex
	suspects   []suspect
	outside    []suspect // not in the working set; nothing below them is listed
	unreadable []string
}

// A place is what the walk knows of a folder before it lists it.
type place struct {
	rules *rules
	isNew *suspect // the folder itself, if the snapshot has none here
}

func (s *search) run(ctx context.Context) error {
	s.folders, s.below = make(map[string]*folder, len(s.Folders)), s.subfolders()
	for _, dir := range s.Folders {
		s.folders[dir.Path] = dir
	}
	err := walk(ctx, s.root, place{}, s.visit)
	s.setOutputAside()
	slices.SortFunc(s.suspects, func(a, b suspect) int { return strings.Compare(a.path, b.path) })
	return err
}

func (s *search) visit(l listing, at place, enter func(string, place)) error {
	if isClosed(l.err) && s.mayOpen && s.root.Chmod(dot(l.path), 0o700) == nil {
		l = list(s.root, l.path)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case l.err != nil && (l.path == "" || !isGone(l.err) && !isClosed(l.err)):
		return l.err
	case l.err != nil: // what cannot be seen is not taken for deleted
		s.unreadable = append(s.unreadable, l.path)
		return nil
	case at.isNew != nil && at.isNew.wasFile == nil && l.marksDependencies() && !s.Carried[l.path]:
		return nil
	case at.isNew != nil:
		s.suspects = append(s.suspects, *at.isNew)
	}
	var files []file
	if was := s.folders[l.path]; was != nil {
		files, at.rules = was.Files, s.rules(was.Rules)
	}

	for i := range l.entries {
		now := &l.entries[i]
		for ; len(files) > 0 && files[0].Name < now.name; files = files[1:] {
			s.suspects = append(s.suspects, suspect{path: join(l.path, files[0].Name), wasFile: &files[0]})
		}
		var was *file
		if len(files) > 0 && files[0].Name == now.name {
			if was, files = &files[0], files[1:]; was.Stamp == now.stamp && !was.Recent {
				continue
			}
		}
		path := join(l.path, now.name)
		s.consider(suspect{path: path, wasFile: was, wasFolder: s.folders[path], now: now}, at.rules, enter)
	}
	for i := range files {
		s.suspects = append(s.suspects, suspect{path: join(l.path, files[i].Name), wasFile: &files[i]})
	}
	for _, dir := range s.below[l.path] {
		if _, name := split(dir.Path); !l.has(name) {
			s.suspects = append(s.suspects, suspect{path: dir.Path, wasFolder: dir})
			s.emptied(dir)
		}
	}
	return nil
}

// consider decides on an entry that is not plainly an unchanged file.
func (s *search) consider(it suspect, r *rules, enter func(string, place)) {
	isDir := it.now.Mode.IsDir()
	isNew := it.wasFile == nil && it.wasFolder == nil
	it.ignored = it.wasFile == nil && !isDir && r.ignores(it.path, false)
	switch {
	case isNew && versionOf(it.now.Mode).Kind == special:
	case isNew && s.excludes(it.path, isDir, r), isNew && it.ignored && it.now.Size > maxIgnoredFile && !s.Carried[it.path]:
		s.outside = append(s.outside, it)
	case isDir && it.wasFolder != nil:
		enter(it.path, place{rules: r})
	case isDir:
		enter(it.path, place{r, &it})
	default:
		s.suspects = append(s.suspects, it)
		if it.wasFolder != nil {
			s.emptied(it.wasFolder)
		}
	}
}

// setOutputAside takes new ignored files for a build's output, and so for no
// change, where many have one extension.
func (s *search) setOutputAside() {
	const many = 10
	kinds := make(map[string]int)
	for _, it := range s.suspects {
		if it.ignored {
			kinds[filepath.Ext(it.path)]++
		}
	}
	s.suspects = slices.DeleteFunc(s.suspects, func(it suspect) bool {
		isOutput := it.ignored && it.wasFolder == nil && kinds[filepath.Ext(it.path)] >= many && !s.Carried[it.path]
		if isOutput {
			s.outside = append(s.outside, it)
		}
		return isOutput
	})
}

// emptied records that all in a folder is gone.
func (s *search) emptied(dir *folder) {
	for i := range dir.Files {
		s.suspects = append(s.suspects, suspect{path: join(dir.Path, dir.Files[i].Name), wasFile: &dir.Files[i]})
	}
	for _, sub := range s.below[dir.Path] {
		s.suspects = append(s.suspects, suspect{path: sub.Path, wasFolder: sub})
		s.emptied(sub)
	}
}

// keepWithin drops the largest new files and folders until the rest are within
// the limit, and returns their paths.
func (s *search) keepWithin(limit size) (dropped []string) {
	var total size
	sizes := make(map[string]size)
	for _, it := range s.suspects {
		if it.now == nil || it.now.Mode&fs.ModeDir != 0 || it.wasFile != nil || it.wasFolder != nil {
			continue
		}
		top := it.path
		for s.folders[parent(top)] == nil {
			top = parent(top)
		}
		one := size{1, it.now.Size}
		sizes[top], total = sizes[top].plus(one), total.plus(one)
	}
	drop := make(pathSet)
	for _, path := range largestFirst(sizes, limit) {
		if total.share(limit) <= 1 {
			break
		}
		total = total.plus(size{-sizes[path].files, -sizes[path].bytes})
		drop[path], dropped = true, append(dropped, path)
	}
	s.suspects = slices.DeleteFunc(s.suspects, func(it suspect) bool { return drop.covers(it.path) })
	return dropped
}

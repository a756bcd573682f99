package toolbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"roster/security"
	"roster/workspace"
	"roster/workspace/protected"
)

const maxPathBytes = 4096

// A place is a file or folder inside the working folder. It need not exist.
type place struct {
	name string // as the model wrote it, made relative
	rel  string // relative, with every link resolved
	abs  string // absolute, with every link resolved
}

// join returns the place at a slash path below p, and follows no link.
func (p place) join(below string) place {
	return place{name: path.Join(p.name, below), rel: path.Join(p.rel, below), abs: filepath.Join(p.abs, below)}
}

var errOutside = errors.New("outside the working folder; give a path relative to it")

func errPrivate(name string) error {
	return fmt.Errorf("%w: %s is part of Roster's own configuration, keys or state", ErrDenied, name)
}

// locate resolves a path from the model, which may be absolute. It refuses one
// that is outside the working folder, or private.
func (b *Box) locate(path string) (place, error) {
	if err := security.ValidateText("path", path, maxPathBytes); err != nil {
		return place{}, err
	}
	if skill, ok := b.skillAt(path); ok {
		return place{}, fmt.Errorf("%s is in the skill %s, which only read_file, read_skill_file and commands can read; its files are %s", path, skill.ID, strings.Join(skill.Files, ", "))
	}
	outside := fmt.Errorf("%w: %s is %w", ErrDenied, path, errOutside)
	name := filepath.Clean(path)
	if filepath.IsAbs(name) {
		for _, dir := range []string{b.root.Dir(), b.opts.Dir, b.opts.Original} {
			if rel, ok := workspace.Below(dir, name); ok {
				name = rel
				break
			}
		}
	}
	if !filepath.IsLocal(name) {
		return place{}, outside
	}
	abs, err := workspace.Resolve(filepath.Join(b.root.Dir(), name))
	if err != nil {
		return place{}, fmt.Errorf("%s cannot be reached: a folder on the way is closed, or its links form a loop", path)
	}
	rel, ok := workspace.Within(b.root.Dir(), abs)
	if !ok {
		return place{}, outside
	}
	if b.private().holds(abs) {
		return place{}, errPrivate(path)
	}
	return place{name: filepath.ToSlash(name), rel: rel, abs: abs}, nil
}

// checkReadable refuses a file that the agent's own rules close, under either of its names.
func (b *Box) checkReadable(p place) error {
	if rules := b.opts.Paths; !rules.MayRead(p.name) || !rules.MayRead(p.rel) {
		return fmt.Errorf("%w: the agent's own path rules do not let it read %s", ErrDenied, p.name)
	}
	return nil
}

// A privateSet knows the private files by identity, which sees through hard
// links and any other second name, and by path, for those that do not exist yet.
type privateSet struct {
	files []fs.FileInfo
	paths []string
}

// private looks at the disk each time, since these files are replaced and created during a run.
func (b *Box) private() privateSet {
	var set privateSet
	for _, path := range b.opts.Private {
		if info, err := os.Stat(path); err == nil {
			set.files = append(set.files, info)
		}
		if resolved, err := workspace.Resolve(path); err == nil {
			set.paths = append(set.paths, resolved)
		}
	}
	return set
}

// holds reports whether the canonical path abs is private, or is in a private folder.
func (s privateSet) holds(abs string) bool {
	for _, path := range lineage(abs) {
		if info, err := os.Stat(path); err == nil && s.has(info) {
			return true
		}
	}
	return slices.ContainsFunc(s.paths, func(path string) bool { return protected.Under(path, abs) })
}

func (s privateSet) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(s.files, func(f fs.FileInfo) bool { return os.SameFile(f, info) })
}

// lineage returns path and then each folder above it.
func lineage(path string) []string {
	paths := []string{path}
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		paths = append(paths, parent)
	}
	return paths
}

package changes

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// A plan works out, without writing to a folder, the steps that make some
// wanted steps in it as it is now.
type plan struct {
	root     *os.Root
	versions *versions // gains each version that a step replaces or needs
	// keepBoth, if not nil, is asked what to put at a path where the two sides
	// conflict. Marked is a text with conflict markers, or else the same as now.
	keepBoth func(want step, now, marked version) version

	listings  map[string]listing
	steps     map[string]step
	origins   map[string]string // the old name of each renamed file
	conflicts map[string]string // the reason for each path
}

func newPlan(root *os.Root, vs *versions) *plan {
	return &plan{root: root, versions: vs, listings: map[string]listing{}, steps: map[string]step{}, origins: map[string]string{}, conflicts: map[string]string{}}
}

// find returns the entry at path. It goes by listings, so that it follows no
// link, and tells "readme" from "README" where the file system does not.
func (p *plan) find(path string) (entry, bool, error) {
	dir, name := split(path)
	l, err := p.list(dir)
	e, found := l.find(name)
	return e, found, err
}

// list returns what is in the folder at path: nothing, if there is no folder.
func (p *plan) list(path string) (listing, error) {
	l, known := p.listings[path]
	if known {
		return l, l.err
	}
	isDir := path == ""
	if !isDir {
		e, _, err := p.find(path)
		if err != nil {
			return l, err
		}
		isDir = e.Mode.IsDir()
	}
	if isDir {
		l = list(p.root, path)
	}
	p.listings[path] = l
	return l, l.err
}

// look returns the version at path, without storing its bytes.
func (p *plan) look(ctx context.Context, path string) (v version, err error) {
	e, found, err := p.find(path)
	if !found {
		return v, err
	}
	return readVersion(ctx, p.root, path, e.stamp)
}

func readVersion(ctx context.Context, root *os.Root, path string, st stamp) (v version, err error) {
	switch v = versionOf(st.Mode); v.Kind {
	case symlink:
		target, err := root.Readlink(path)
		v.Target = name(target)
		return v, err
	case regular:
		file, err := openFile(root, path)
		if err != nil {
			return v, err
		}
		defer file.Close()
		v.Size, v.Sum, err = copyAndSum(ctx, io.Discard, file)
		return v, err
	}
	return v, nil
}

// keep stores the bytes of the version that look returned for path.
func (p *plan) keep(ctx context.Context, path string, v *version) error {
	at, known := p.versions.known[v.Sum]
	if v.Kind != regular {
		return nil
	} else if known {
		v.At = at
		return nil
	}
	file, err := openFile(p.root, path)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := v.Sum
	if err = p.versions.add(ctx, v, file); err == nil && v.Sum != sum {
		return changedMeanwhile(path)
	}
	return err
}

// make plans the wanted changes. Where a path is exactly as one of shortcuts
// starts, that step is taken in place of the wanted one.
func (p *plan) make(ctx context.Context, wanted []change, shortcuts []step) error {
	exact := make(map[name]step)
	for _, s := range shortcuts {
		exact[s.Path] = s
	}
	var steps []step
	for _, c := range wanted {
		if c.Source != nil {
			delete(exact, c.Path) // half of a shortcut would lose what was edited since
			delete(exact, c.Source.Path)
			if err := p.follow(ctx, &c); err != nil {
				return err
			}
		}
		steps = append(steps, c.steps()...)
	}
	for _, want := range steps {
		now, err := p.look(ctx, want.path())
		if err != nil {
			return err
		}
		if s, ok := exact[want.Path]; ok && now.same(s.From) {
			want = s
		}
		if now.same(want.To) {
			continue
		}
		if err := p.keep(ctx, want.path(), &now); err != nil {
			return err
		}
		next, conflict, err := p.combine(ctx, want, now)
		switch {
		case err != nil:
			return err
		case conflict != "" && p.keepBoth != nil:
			next = p.keepBoth(want, now, next)
		case conflict != "":
			p.conflicts[want.path()], next = conflict, now
		}
		if !next.same(now) {
			p.steps[want.path()] = step{want.Path, now, next}
		}
	}
	if err := p.spareFolders(); err != nil {
		return err
	}
	return p.addFolders()
}

// sorted returns the steps, each folder before what is in it.
func (p *plan) sorted() []step {
	return slices.SortedFunc(maps.Values(p.steps), func(a, b step) int { return strings.Compare(a.path(), b.path()) })
}

// spareFolders drops each step that would remove a folder with something left in it.
func (p *plan) spareFolders() error {
	for _, s := range slices.Backward(p.sorted()) {
		if s.From.Kind != directory {
			continue
		}
		l, err := p.list(s.path())
		if err != nil {
			return err
		}
		for _, e := range l.entries {
			if child, ok := p.steps[join(s.path(), e.name)]; !ok || child.To.Kind != absent {
				if delete(p.steps, s.path()); s.To.Kind != absent {
					p.conflicts[s.path()] = "it is a folder that still holds " + e.name
				}
				break
			}
		}
	}
	return nil
}

// addFolders makes sure that each thing to be written has a folder to be in.
func (p *plan) addFolders() error {
	for _, s := range p.sorted() {
		var missing []string
		for dir := parent(s.path()); dir != "" && s.To.Kind != absent; dir = parent(dir) {
			e, found, err := p.find(dir)
			if err != nil {
				return err
			}
			if planned, ok := p.steps[dir]; ok && planned.To.Kind == directory || !ok && e.Mode.IsDir() {
				break
			} else if ok || found {
				delete(p.steps, s.path())
				p.conflicts[s.path()], missing = dir+" is not a folder", nil
				break
			}
			missing = append(missing, dir)
		}
		for _, dir := range missing {
			p.steps[dir] = step{Path: name(dir), To: version{Kind: directory, Mode: 0o755}}
		}
	}
	return nil
}

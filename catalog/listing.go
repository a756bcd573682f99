package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// A listing is one path in a manifest.
type listing struct {
	plugin   *plugin
	manifest string
	from     spot // the folder that has the manifest
	base     string
	entry    string
	isAgent  bool
	found    string // the source-relative path that it turned out to mean
}

// followListings finds what manifests list. That adds agents which would not
// have been recognized, and never hides one.
func (w *walk) followListings() {
	if len(w.listings) == 0 {
		return
	}
	found := make(map[string]*find, len(w.finds))
	for _, f := range w.finds {
		if f.isSkill() {
			found[path.Dir(f.path)] = f
		} else {
			found[f.path] = f
		}
	}
	listings := slices.Clone(w.listings) // the walks below may come on more; those are not followed
	slices.SortStableFunc(listings, func(a, b listing) int { return strings.Compare(a.manifest, b.manifest) })
	for i := range listings {
		if l := &listings[i]; !l.matchFind(found) {
			w.do(func() { w.searchDisk(l) })
		}
	}
	w.wait()
	w.followFolderLinks()
	w.listings = listings
}

// meanings yields the paths that l may stand for, likeliest first, each with the
// folder that it counts from. Copilot's manifests count from the top of the
// repository, and leave out ".agent".
func (l *listing) meanings(yield func(dir spot, name string) bool) {
	top := l.from
	for range l.from.depth {
		top.at, top.path, top.below = top.at.parent(), path.Dir(top.path), path.Dir(top.below)
	}
	spellings := []string{l.entry}
	if stem, ok := strings.CutSuffix(l.entry, ".md"); ok && l.isAgent {
		spellings = append(spellings, stem+".agent.md")
	}
	for _, spelling := range spellings {
		if !yield(l.from, path.Join(l.base, spelling)) {
			return
		}
	}
	for _, spelling := range spellings {
		// A bare "./agents" is the plugin's own folder, even if it has none.
		if name := path.Clean(spelling); strings.Contains(name, "/") && !yield(top, name) {
			return
		}
	}
}

// matchFind settles l without touching the disk, if the walk has found what it lists.
func (l *listing) matchFind(found map[string]*find) bool {
	for dir, name := range l.meanings {
		name = path.Join(dir.path, name)
		if f := found[name]; f != nil && f.isSkill() != l.isAgent {
			l.found, f.standing = name, certain
			return true
		}
	}
	return false
}

func (w *walk) searchDisk(l *listing) {
	var err error
	for dir, name := range l.meanings {
		var info fs.FileInfo
		at := dir.at.join(name)
		w.visited.Add(folderCost)
		if info, err = at.tree.Stat(at.name); err == nil {
			w.takeListed(l, dir, name, info)
			return
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	why := explain(err)
	w.harvest.remark(l.manifest, "", &fault{cause: fmt.Sprintf("it lists %q, but %s", l.entry, why.cause), mend: why.mend})
}

func (w *walk) takeListed(l *listing, dir spot, name string, info fs.FileInfo) {
	l.found = path.Join(dir.path, name)
	if !l.isAgent {
		return // every SKILL.md has been found already
	}
	file, couldBeAgent := agentFileName(path.Base(name))
	if !info.IsDir() {
		name = path.Dir(name)
	}
	dir.at, dir.path, dir.below = dir.at.join(name), path.Join(dir.path, name), path.Join(dir.below, name)
	dir.outer, dir.zone = zoneAside, zoneAgents // the outer zone keeps its manifests from being read again
	if info.IsDir() {
		w.folder(dir)
	} else if couldBeAgent {
		w.readListedAgent(dir, path.Base(l.found), file)
	}
}

func (w *walk) readListedAgent(dir spot, base string, name fileName) {
	info, err := os.Lstat(dir.at.join(base).onDisk()) // a link must be followed by the usual rules
	if err == nil {
		w.watch(dir.at)
		w.readAgent(&shelf{spot: dir, category: category(dir.below), ownFile: base}, fs.FileInfoToDirEntry(info), name)
	}
}

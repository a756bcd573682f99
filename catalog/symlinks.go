package catalog

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"roster/workspace"
)

// A folderLink is a link to a folder, waiting to be followed.
type folderLink struct {
	from location
	to   spot
}

// follow resolves the links in at. They must end inside a source, unless they
// are trusted: then the target becomes a tree of its own.
func (w *walk) follow(at location, trusted bool) (location, error) {
	target, info, err := at.resolve()
	if err != nil {
		return at, err
	}
	own := at.tree
	if own.files == nil { // an absolute path, which is in no tree yet
		own = nil
	}
	to, err := confine(target, info, append([]*tree{own}, w.harvest.reach...)...)
	if !trusted || !errors.Is(err, workspace.ErrOutside) {
		return to, err
	}
	if to.name = "."; !info.IsDir() {
		target, to.name = filepath.Split(target)
	}
	to.tree, err = w.open(filepath.Clean(target))
	return to, err
}

// noteFolderLink deals with a link, unless it is one to a file.
func (w *walk) noteFolderLink(dir spot, name string) bool {
	link := dir.at.join(name)
	target, info, err := link.resolve()
	if err == nil && !info.IsDir() {
		return false
	}
	if _, couldBeAgent := agentFileName(name); err != nil && couldBeAgent {
		return false
	}
	child, wanted := dir.enter(name)
	if !wanted || err != nil && path.Ext(name) != "" {
		return true
	}
	if _, encloses := workspace.Within(target, dir.at.onDisk()); err == nil && encloses {
		err = workspace.ErrLinkLoop
	}
	if err == nil {
		child.at, err = w.follow(link, dir.trusted && dir.zone != zoneInSkill)
	}
	switch {
	case err == nil:
		// The target of a trusted link confines what is in it.
		child.linked, child.trusted = true, dir.trusted && child.at.tree == dir.at.tree
		w.mu.Lock()
		defer w.mu.Unlock()
		w.links = append(w.links, folderLink{link, child})
	case dir.zone == zoneInSkill || child.zone == zoneAside:
		w.harvest.remark(child.path, "", err)
	case !dir.linked || dir.at.tree != w.harvest.root: // else the direct way here reports it
		w.harvest.skip(child.path, "", err)
	}
	return true
}

// maxVisits bounds how many links to one folder are followed. Several plugins
// may share a skill that way, but more would only multiply the work.
const maxVisits = 32

// followFolderLinks walks linked folders, in rounds so that the outcome does
// not depend on timing. Each link is followed once, so loops end.
func (w *walk) followFolderLinks() {
	followed, visits := map[location]bool{}, map[location]int{}
	for len(w.links) > 0 {
		links := w.links
		w.links = nil
		slices.SortFunc(links, func(a, b folderLink) int { return cmp.Compare(a.to.path, b.to.path) })
		for _, link := range links {
			if !followed[link.from] && visits[link.to.at] < maxVisits {
				followed[link.from] = true
				visits[link.to.at]++
				w.do(func() { w.folder(link.to) })
			}
		}
		w.wait()
	}
}

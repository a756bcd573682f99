package discover

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
)

// A listedPath is one agent or skill, or a folder of them, that a manifest lists.
type listedPath struct {
	plugin   *scan.Plugin
	kind     scan.Kind
	manifest string
	written  string
	from     *folder // the plugin's or the marketplace's
	base     string  // what written counts from, relative to from
	found    string  // the source-relative path that it turned out to mean
}

func (w *walk) addListed(p *scan.Plugin, m manifest, from folder, manifest string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for kind, list := range [...][]string{scan.Agent: m.agents, scan.Skill: m.skills} {
		for _, written := range list {
			w.listed = append(w.listed, &listedPath{p, scan.Kind(kind), manifest, written, &from, m.source, ""})
		}
	}
}

// meanings yields the paths that l may stand for, likeliest first, each with the
// folder that it counts from. Copilot's manifests count from the top of the
// repository, which may be any folder above them, and leave out ".agent".
func (l *listedPath) meanings(yield func(from folder, name string) bool) {
	spellings := []string{l.written}
	if stem, ok := strings.CutSuffix(l.written, ".md"); ok && l.kind == scan.Agent {
		spellings = append(spellings, stem+".agent.md")
	}
	for _, name := range spellings {
		if !yield(*l.from, path.Join(l.base, name)) {
			return
		}
	}
	top := *l.from
	for up := range l.from.depth + 1 {
		if up > 0 {
			top.at, top.path, top.below = top.at.Parent(), path.Dir(top.path), path.Dir(top.below)
		}
		for _, name := range spellings {
			// A bare "./agents" is the plugin's own folder, even if it has none.
			if strings.Contains(path.Clean(name), "/") && !yield(top, name) {
				return
			}
		}
	}
}

// findListed finds what manifests list. That adds agents which would not have
// been recognized, and never hides one.
func (w *walk) findListed() {
	if len(w.listed) == 0 {
		return
	}
	known := make(map[string]*candidate, len(w.candidates))
	for _, c := range w.candidates {
		if c.Kind == scan.Skill {
			known[path.Dir(c.Path)] = c
		} else {
			known[c.Path] = c
		}
	}
	listed := slices.Clone(w.listed) // the walks below may come on more; those are not followed
	slices.SortStableFunc(listed, func(a, b *listedPath) int { return strings.Compare(a.manifest, b.manifest) })
	for _, l := range listed {
		for from, name := range l.meanings {
			if name = path.Join(from.path, name); known[name] != nil && known[name].Kind == l.kind {
				l.found, known[name].confidence, known[name].declared = name, certain, true
				break
			}
		}
		if l.found == "" {
			w.Do(func() { w.findOnDisk(l) })
		}
	}
	w.followFolderLinks()
	w.listed = listed
}

func (w *walk) findOnDisk(l *listedPath) {
	var to folder
	var info fs.FileInfo
	var err error
	for from, name := range l.meanings {
		w.Cost.Add(scan.OpenCost)
		to = from.join(name)
		if info, err = to.at.Stat(); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		w.source.Remark(l.manifest, "", problem.Prefix(fmt.Sprintf("it lists %q, but ", l.written), err))
		return
	}
	l.found = to.path
	to.outer, to.zone = zoneAside, zoneAgents // the outer zone keeps its manifests from being read again
	switch name, couldBeAgent := agentFileName(path.Base(to.path)); {
	case l.kind == scan.Skill: // every SKILL.md has been found already
	case info.IsDir():
		w.readFolder(to)
	case couldBeAgent:
		if info, err := os.Lstat(to.at.OnDisk()); err == nil { // a link must be followed by the usual rules
			dir := to.join("..")
			dir.category, dir.ownFile = category(dir.below), info.Name()
			w.Watch(dir.at)
			w.readAgent(&dir, fs.FileInfoToDirEntry(info), name)
		}
	}
}

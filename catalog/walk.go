package catalog

import (
	"fmt"
	"hash/maphash"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"roster/workspace"
)

// A walk finds the agents and skills in one source that has no index.
type walk struct {
	*scan
	harvest *harvest

	mu        sync.Mutex
	finds     []*find
	links     []folderLink
	plugins   map[string]*plugin // by the path of the folder whose content they hold
	manifests map[string]bool
	listings  []listing
}

// A find is a file that is a skill, or may be an agent.
type find struct {
	def      *definition // nil if err is set
	err      error
	sum      uint64
	path     string
	file     location
	folder   location // of a skill only
	stem     string   // the name to go by if the file gives none
	category string
	harness  string
	plugins  []*plugin
	start    int // which of the source's starting places it is under
	standing standing
	filed    bool // it is in a folder of agents
	linked   bool
}

func (f *find) isSkill() bool { return f.folder.tree != nil }

func (s *scan) gatherFolders(h *harvest) {
	w := &walk{scan: s, harvest: h, plugins: map[string]*plugin{}, manifests: map[string]bool{}}
	for _, start := range h.starts {
		w.do(func() { w.begin(start) })
	}
	w.wait()
	w.followFolderLinks()
	w.followListings()
	w.admit()
}

func (w *walk) begin(start spot) {
	if start.holds == workspace.Settings {
		dir := start
		dir.at, dir.path = start.at.parent(), path.Dir(start.path)
		w.readOpenCode(dir, path.Base(start.path))
		return
	}
	if start.holds == workspace.Plugin {
		w.pluginAt(start.path, path.Base(path.Dir(start.path)))
	}
	if start.at.name != "." && start.at.tree.dir != "" { // a project's host folder may be a link
		var err error
		if start.at, err = w.follow(start.at, false); err != nil {
			w.harvest.skip(start.path, "", err)
			return
		}
	}
	w.folder(start)
}

func (w *walk) folder(dir spot) {
	if dir.depth > maxDepth {
		w.harvest.warn(dir.path, "", &fault{
			cause: fmt.Sprintf("not searched: the limit is %d folders deep", maxDepth),
			mend:  "if it holds agents or skills, name a folder nearer to them with --catalog",
		})
		return
	}
	entries, err := w.list(dir.at)
	if err != nil {
		w.harvest.skip(dir.path, "", err)
		return
	}
	if _, replaced := entryNamed(entries, workspace.OrphanMarker); replaced && dir.depth > 0 {
		return
	}
	isPlugin := dir.outer != zoneInSkill && dir.outer != zoneAside && dir.zone != zoneHost && w.readManifests(dir, entries)
	if isPlugin && dir.zone != zoneAgents {
		dir.zone = zoneOpen
	}
	skill := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && isSkillFile(e.Name(), dir.zone) })
	if skill >= 0 {
		w.readSkill(dir, entries[skill], len(entries) == 1)
		if !isPlugin {
			dir.zone = zoneInSkill
		}
	}
	files := w.surveyFiles(&dir, entries)

	for i, entry := range entries {
		switch {
		case i == skill:
		case entry.IsDir():
			if child, ok := dir.enter(entry.Name()); ok {
				w.do(func() { w.folder(child) })
			}
		case isLink(entry) && w.noteFolderLink(dir, entry.Name()):
		case dir.zone == zoneInSkill:
			if !isDotted(entry.Name()) {
				w.observeAsset(dir.at, entry)
			}
		case isOpenCodeSettings(entry.Name()) && (dir.zone == zoneOpen || dir.zone == zoneHost):
			w.readOpenCode(dir, entry.Name())
		case dir.zone.holdsAgents():
			if name, ok := agentFileName(entry.Name()); ok {
				w.do(func() { w.readAgent(files, entry, name) })
			}
		}
	}
}

func entryNamed(entries []fs.DirEntry, name string) (fs.DirEntry, bool) {
	i, ok := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	if !ok {
		return nil, false
	}
	return entries[i], true
}

// A shelf is a folder whose files may be agents.
type shelf struct {
	spot
	category string
	ownFile  string // set if the folder belongs to one agent, and this is its file
}

// surveyFiles sees what a folder's files say about each other. It narrows
// dir's zone if they are one agent's files, or a program's.
func (w *walk) surveyFiles(dir *spot, entries []fs.DirEntry) *shelf {
	if !dir.zone.holdsAgents() {
		return nil
	}
	s := &shelf{category: category(dir.below)}
	for _, entry := range entries {
		switch {
		case dir.zone != zoneAgents:
		case dir.outer == zoneAgents && strings.EqualFold(entry.Name(), "AGENT.md"):
			dir.zone, s.ownFile, s.category = zoneTopic, entry.Name(), category(path.Dir(dir.below))
		case dir.harness == "" && isSourceCode(entry.Name()):
			dir.zone = zoneTopic
		}
	}
	s.spot = *dir
	return s
}

func (w *walk) add(f *find) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.finds = append(w.finds, f)
}

// newFind reads one file of dir.
func (w *walk) newFind(dir spot, entry fs.DirEntry) *find {
	name := entry.Name()
	f := &find{path: path.Join(dir.path, name), harness: dir.harness, linked: dir.linked}
	if f.file = (location{dir.at.tree, f.path}); dir.at.name != dir.path { // most often they can share memory
		f.file = dir.at.join(name)
	}
	if isLink(entry) {
		link := f.file
		if f.file, f.err = w.follow(link, dir.trusted); f.err != nil {
			f.file = link
			return f
		}
		f.linked = true
		w.watch(f.file.parent())
	}
	f.def, f.sum, f.err = formatOf(name).reader().read(w.scan, f.file, entry)
	return f
}

func (w *walk) readSkill(dir spot, entry fs.DirEntry, alone bool) {
	f := w.newFind(dir, entry)
	f.folder, f.stem, f.category, f.standing = dir.at, path.Base(dir.path), category(path.Dir(dir.below)), certain
	if f.stem == "." {
		f.stem = filepath.Base(w.harvest.Dir)
	}
	if alone && isLink(entry) && f.err == nil && strings.EqualFold(path.Base(f.file.name), skillFile) {
		f.folder = f.file.parent() // its other files are beside the real one
	}
	w.add(f)
}

func (w *walk) readAgent(dir *shelf, entry fs.DirEntry, name fileName) {
	f := w.newFind(dir.spot, entry)
	f.stem, f.category, f.filed = name.stem, dir.category, dir.zone != zoneOpen
	if name.explicit && name.format == formatMarkdown {
		f.harness = harnessCopilot
	}
	if strings.EqualFold(name.stem, "agent") && dir.path != "." {
		f.stem, name.document = path.Base(dir.path), name.document && dir.ownFile == ""
	}
	switch {
	case entry.Name() == dir.ownFile:
		f.standing = certain
	case f.err == nil:
		f.standing = standingOf(f.def, name, dir.spot)
	case !name.document && (name.format == formatMarkdown || dir.zone != zoneOpen):
		f.standing = certain // it cannot be read, so it is reported as the agent it may be
	}
	if f.standing != notAgent {
		w.readPromptFile(f, dir.spot)
		w.add(f)
	}
}

// readPromptFile moves f to the file that holds its prompt, if that is another.
func (w *walk) readPromptFile(f *find, dir spot) {
	if f.err != nil || f.def.promptFile == "" {
		return
	}
	at := f.file.parent().join(f.def.promptFile)
	if filepath.IsAbs(f.def.promptFile) {
		at = location{&tree{dir: f.def.promptFile}, "."}
	}
	at, err := w.follow(at, dir.trusted)
	var sum uint64
	if err == nil {
		w.watch(at.parent())
		_, sum, err = formatOf(at.name).reader().read(w.scan, at, nil)
	}
	if err != nil {
		why := explain(err)
		f.err = &fault{cause: fmt.Sprintf("its prompt file %q: %s", f.def.promptFile, why.cause), mend: why.mend}
		return
	}
	f.file, f.sum = at, f.sum+sum
}

func (w *walk) readOpenCode(dir spot, name string) {
	shown := path.Join(dir.path, name)
	at, err := w.follow(dir.at.join(name), dir.trusted)
	var settings *openCodeSettings
	if err == nil {
		settings, _, err = indexReader(parseOpenCode, maxFileBytes).read(w.scan, at, nil)
	}
	if err != nil {
		w.harvest.skip(shown, "", err)
	}
	if settings == nil {
		return
	}
	for _, agent := range settings.agents {
		f := &find{def: agent.definition, sum: maphash.String(w.seed, agent.text), path: shown, file: at, stem: agent.name, standing: certain}
		w.readPromptFile(f, dir)
		w.add(f)
	}
}

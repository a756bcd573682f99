// Package discover finds the agents and skills in a source that has no index.
//
// It walks the folders, takes each file that could be one as a candidate, adds
// what plugin manifests list, and then decides the doubtful candidates by their
// neighbours.
package discover

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/workspace"
)

type walk struct {
	*scan.Pass
	source *scan.Source

	mu         sync.Mutex
	candidates []*candidate
	links      []folderLink
	plugins    map[string]*scan.Plugin // by Dir
	listed     []*listedPath
}

// Read searches the source's Places, and fills in its Items.
func Read(pass *scan.Pass, source *scan.Source) {
	w := &walk{Pass: pass, source: source, plugins: map[string]*scan.Plugin{}}
	for _, place := range source.Places {
		w.Do(func() { w.start(place) })
	}
	w.followFolderLinks()
	w.findListed()
	w.decide()
}

func (w *walk) start(place scan.Place) {
	dir := folder{at: place.At, path: place.Path, below: ".", trusted: place.Trusted}
	switch name := filepath.Base(w.source.Dir); {
	case place.Path == ".":
		if dir.host = format.HostIn(name); dir.host != "" {
			dir.zone = zoneHost
		} else if host := format.HostIn(filepath.Base(filepath.Dir(w.source.Dir))); host != "" && isAgentsFolder(name) {
			dir.zone, dir.host = zoneAgents, host
		}
	case place.Holds == workspace.Agents:
		dir.zone, dir.host = zoneAgents, format.HostIn(path.Base(path.Dir(place.Path)))
	case place.Holds == workspace.Skills:
		dir.zone = zoneSkills
	case place.Holds == workspace.Plugin:
		w.pluginAt(place.Path, path.Base(path.Dir(place.Path)))
	case place.Holds == workspace.Settings:
		w.readSettings(dir.join(".."), path.Base(place.Path))
		return
	}
	if dir.path != "." && dir.at.Name != "." { // a project's host folder may be a link
		var err error
		if dir.at, err = w.follow(dir.at.OnDisk(), false, dir.at.Tree); err != nil {
			w.source.Skip(dir.path, "", err)
			return
		}
	}
	w.readFolder(dir)
}

func (w *walk) readFolder(dir folder) {
	if dir.depth > scan.MaxDepth {
		w.source.Warn(dir.path, "", problem.New(fmt.Sprintf("not searched: the limit is %d folders deep", scan.MaxDepth),
			"if it holds agents or skills, name a folder nearer to them with --catalog"))
		return
	}
	entries, err := w.List(dir.at)
	if err != nil {
		w.source.Skip(dir.path, "", err)
		return
	}
	if entryNamed(entries, workspace.OrphanMarker) != nil && dir.depth > 0 {
		return
	}
	isPlugin := dir.outer != zoneInSkill && dir.outer != zoneAside && dir.zone != zoneHost && w.readManifests(dir, entries)
	if isPlugin && dir.zone != zoneAgents {
		dir.zone = zoneOpen
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && isSkillFile(e.Name(), dir.zone) }); i >= 0 {
		w.readSkill(dir, entries[i], len(entries) == 1)
		if entries = slices.Delete(entries, i, i+1); !isPlugin {
			dir.zone = zoneInSkill
		}
	}
	dir.survey(entries)

	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
			if child, ok := dir.enter(name); ok {
				w.Do(func() { w.readFolder(child) })
			}
		case scan.IsLink(entry) && w.queueFolderLink(dir, name):
		case dir.zone == zoneInSkill:
			if !scan.IsHidden(name) {
				w.NoteFile(dir.at, entry)
			}
		case (dir.zone == zoneOpen || dir.zone == zoneHost) && format.OfSettings(name) != nil:
			w.readSettings(dir, name)
		case dir.zone.holdsAgents():
			if name, ok := agentFileName(name); ok {
				w.Do(func() { w.readAgent(&dir, entry, name) })
			}
		}
	}
}

func entryNamed(entries []fs.DirEntry, name string) fs.DirEntry {
	if i, ok := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) }); ok {
		return entries[i]
	}
	return nil
}

// readFile makes a candidate of one file in dir.
func (w *walk) readFile(dir *folder, entry fs.DirEntry) *candidate {
	c := &candidate{host: dir.host, linked: dir.linked}
	c.Path, c.Format = path.Join(dir.path, entry.Name()), format.Of(entry.Name())
	if c.File = (scan.Location{Tree: dir.at.Tree, Name: c.Path}); dir.at.Name != dir.path { // most often they can share memory
		c.File = dir.at.Join(entry.Name())
	}
	if scan.IsLink(entry) {
		target, err := w.follow(c.File.OnDisk(), dir.trusted, c.File.Tree)
		if c.err = err; err != nil {
			return c
		}
		c.File, c.linked = target, true
		w.Watch(target.Parent())
	}
	c.Definition, c.Checksum, c.err = w.Definition(c.Format, c.File, entry)
	return c
}

func (w *walk) readSkill(dir folder, entry fs.DirEntry, alone bool) {
	c := w.readFile(&dir, entry)
	c.Kind, c.Folder, c.stem, c.Provider, c.confidence = scan.Skill, dir.at, path.Base(dir.path), category(path.Dir(dir.below)), certain
	if c.stem == "." {
		c.stem = filepath.Base(w.source.Dir)
	}
	if alone && scan.IsLink(entry) && c.err == nil && strings.EqualFold(path.Base(c.File.Name), format.SkillFile) {
		c.Folder = c.File.Parent() // its other files are beside the real one
	}
	w.add(c, &dir)
}

func (w *walk) readAgent(dir *folder, entry fs.DirEntry, name fileName) {
	c := w.readFile(dir, entry)
	c.stem, c.Provider, c.inAgentsFolder, c.declared = name.stem, dir.category, dir.zone != zoneOpen, name.explicit
	if name.explicit && c.Format.Prose {
		c.host = format.Copilot
	}
	if strings.EqualFold(name.stem, "agent") && dir.path != "." {
		c.stem, name.document = path.Base(dir.path), name.document && dir.ownFile == ""
	}
	switch {
	case entry.Name() == dir.ownFile:
		c.confidence = certain
	case c.err == nil:
		c.confidence = confidenceOf(c.Signs, c.Format, name, dir)
	case !name.document && (c.Format.Prose || dir.zone != zoneOpen):
		c.confidence = certain // it cannot be read, so it is reported as the agent it may be
	}
	if c.confidence == byBody && dir.ownFile != "" { // it supports the folder's one agent
		c.confidence = notAgent
	}
	if c.document = name.document; c.confidence != notAgent || c.err == nil && c.Format.Prose && !name.usual && dir.ownFile == "" { // to say why not
		w.add(c, dir)
	}
}

// readSettings reads a file that defines several agents.
func (w *walk) readSettings(dir folder, name string) {
	f, file := format.OfSettings(name), dir.join(name)
	at, err := w.follow(file.at.OnDisk(), dir.trusted, file.at.Tree)
	var agents []*format.Definition
	if err == nil {
		agents, err = scan.Index(w.Pass, at, nil, scan.MaxFileBytes, f.ParseAll)
	}
	if err != nil {
		w.source.Skip(file.path, "", err)
	}
	for _, d := range agents {
		item := scan.Item{Definition: d, Path: file.path, Format: f, File: at, Checksum: d.Sum}
		w.add(&candidate{Item: item, stem: d.Name, confidence: certain}, &dir)
	}
}

// add keeps c, after pointing it at the file that holds its prompt, if that is another.
func (w *walk) add(c *candidate, dir *folder) {
	var promptless []scan.File
	if c.err == nil && c.PromptFile != "" {
		promptless = []scan.File{{Path: c.Path, At: c.File, Format: c.Format}}
		file := c.PromptFile
		if !filepath.IsAbs(file) {
			file = c.File.Parent().Join(file).OnDisk()
		}
		at, err := w.follow(file, dir.trusted, c.File.Tree)
		var sum uint64
		if err == nil {
			w.Watch(at.Parent())
			_, sum, err = w.Definition(format.Text, at, nil)
		}
		if c.File, c.Checksum = cmp.Or(at, c.File), c.Checksum+sum; err != nil {
			c.err = problem.Prefix(fmt.Sprintf("its prompt file %q: ", c.PromptFile), err)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.candidates, w.source.Promptless = append(w.candidates, c), append(w.source.Promptless, promptless...)
}

package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/tidy"
	"roster/catalog/internal/vfa"
	"roster/workspace"
)

// Trust is the verdict on whether an agent may run.
type Trust struct {
	// Integrity is the worst of its index entry, its file and its linked skills'
	// files, as they are on disk now.
	Integrity Integrity
	// Modified says which file differs or is missing, as a clause for a message.
	// It is "" unless Integrity is Modified.
	Modified string
	// Guarded means that a person must agree to each run.
	Guarded bool
	// Undecided is set if a file that might guard the agent, or show it to be
	// modified, exists and cannot be read. It names the file.
	Undecided error
}

// Trust returns the verdict on one of the store's agents, with any skills added. From a source without
// manifests it reads only the agent's file. It hashes a file again only when that has changed.
//
// A manifest has one checksum for a whole index, so when an index differs no
// entry in it can be told from an edited one, and all count as modified.
func (s *Store) Trust(a *Agent, added ...*Skill) Trust {
	if a.origin == nil {
		return Trust{Integrity: Unlisted, Guarded: a.Guarded}
	}
	t := Trust{Integrity: Verified, Guarded: a.Guarded || a.guardedOnDisk()}
	for _, f := range s.trustedFiles(a, added...) {
		if t.Undecided = cmp.Or(t.Undecided, f.origin.vfa.Unreadable[f.path]); t.Integrity == Modified {
			continue
		}
		switch integrity, err := f.origin.verify(f.path, f.at); {
		case integrity == Modified:
			state := "differs from the catalog's integrity manifest"
			if errors.Is(err, fs.ErrNotExist) {
				state = "is missing"
			} else if err != nil {
				state = "cannot be read (" + problem.From(err).Cause + ")"
			}
			t.Integrity, t.Modified = Modified, fmt.Sprintf("%s in %s, %s, %s", f.path, f.origin.Name, f.role, state)
		case integrity == Unlisted && f.served:
			t.Integrity = Unlisted
		}
	}
	return t
}

// guardedOnDisk catches a guard that came after the snapshot, since a run takes
// its prompt from the file as it is now. A file that cannot be read gives no prompt.
func (a *Agent) guardedOnDisk() (guarded bool) {
	_ = a.file.Read(scan.MaxFileBytes, func(data []byte, _ fs.FileInfo) error {
		guarded = a.format.Guards(workspace.DecodeText(data), a.Name)
		return nil
	})
	return guarded
}

// A sourceFile is a file by its path in a source.
type sourceFile struct {
	origin *origin
	path   string
}

// A trustedFile is a file that an agent's verdict depends on.
type trustedFile struct {
	sourceFile
	at     scan.Location
	role   string // what it is to the agent, for a message
	served bool   // its text goes to the model, so it counts even if no manifest lists it
}

// trustedFiles lists the files of a's verdict, the most telling first.
func (s *Store) trustedFiles(a *Agent, added ...*Skill) []trustedFile {
	files := []trustedFile{{sourceFile{a.origin, a.Path}, a.file, "the agent's own file", true}}
	add := func(o *origin, role string, paths ...string) {
		for _, name := range paths {
			files = append(files, trustedFile{sourceFile{o, name}, o.at(name), role, false})
		}
	}
	var skillSources []*origin
	skills := slices.Clone(added)
	for _, link := range s.skillsOf(a) {
		skills = append(skills, link.Skill)
	}
	for _, skill := range skills {
		role := fmt.Sprintf("a file of the skill %q", skill.ID)
		served, listed := []skillFile{{name: format.SkillFile, at: skill.file}}, skill.origin.vfa.ListedUnder(path.Dir(skill.Path))
		if len(listed) > 0 {
			if all, _, err := skill.files(); err == nil { // else the listed files show what is missing
				served = all
			}
		}
		seen := map[string]bool{}
		for _, file := range served {
			seen[skill.pathOf(file.name)] = true
			files = append(files, trustedFile{sourceFile{skill.origin, skill.pathOf(file.name)}, file.at, role, true})
		}
		add(skill.origin, role, slices.DeleteFunc(listed, func(name string) bool { return seen[name] })...)
		skillSources = tidy.Union(skillSources, skill.origin)
	}
	for _, ref := range a.unlinked { // an edit may be why the skill is not in the store
		if folder, ok := a.origin.vfa.SkippedSkills[strings.ToLower(path.Base(ref.Name))]; ok {
			add(a.origin, fmt.Sprintf("a file of the skill %q", path.Base(ref.Name)), a.origin.vfa.ListedUnder(folder)...)
		}
		skillSources = tidy.Union(skillSources, a.origin)
	}
	for _, o := range append([]*origin{a.origin}, s.copies[a]...) {
		add(o, "the agent's metadata", path.Join(path.Dir(a.Path), vfa.Metadata))
		if !a.Guarded {
			add(o, "which says what agents are guarded", o.vfa.Taxonomies...)
		}
	}
	add(a.origin, "the index of all its agents", vfa.AgentIndex, vfa.AssetManifest)
	for _, o := range skillSources {
		add(o, "an index of all its skills", vfa.SkillIndex, vfa.SkillManifest, vfa.AssetManifest)
	}
	return files
}

// integrity compares a file's content with the source's manifests.
func (o *origin) integrity(path string, content io.ReadSeeker) (Integrity, error) {
	want, listed := o.vfa.Listed(path)
	if !listed {
		return Unlisted, nil
	}
	if matches, err := want.Matches(content); !matches {
		return Modified, err
	}
	return Verified, nil
}

// verify is integrity for a file on disk, of any size. A listed file that cannot
// be read is Modified, and the error says why.
func (o *origin) verify(path string, at scan.Location) (Integrity, error) {
	if _, listed := o.vfa.Listed(path); !listed {
		return Unlisted, nil
	}
	started := time.Now()
	file, info, err := at.Tree.Root.OpenFile(at.Name)
	if err != nil {
		return Modified, err
	}
	defer file.Close()
	version := fileVersion{path, scan.StampOf(info)}
	if known, ok := o.verified.Load(version); ok {
		return known.(Integrity), nil
	}
	integrity, err := o.integrity(path, file)
	if err == nil && version.stamp.Settled(started) {
		o.verified.Store(version, integrity)
	}
	return integrity, err
}

type fileVersion struct {
	path  string
	stamp scan.Stamp
}

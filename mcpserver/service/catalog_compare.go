package service

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/catalog"
	"roster/mcpserver/internal/render"
)

// An entryChange is one line of a preview.
type entryChange struct {
	status, kind, id string
	details          []string
	marks            []string // what a person should look at before agreeing
}

// entryChanges are by the name of the entry's source.
type entryChanges map[string][]entryChange

// write adds the lines of one source. Where a whole catalog comes or goes, the
// entries without a mark share a line.
func (changes entryChanges) write(d *render.Document, source string, whole bool) {
	var groups []string
	grouped := map[string][]string{}
	for _, c := range changes[source] {
		if group := c.status + " " + c.kind; whole {
			if grouped[group] = append(grouped[group], c.id); len(grouped[group]) == 1 {
				groups = append(groups, group)
			}
		}
	}
	for _, group := range groups {
		status, kind, _ := strings.Cut(group, " ")
		d.Line("    %-7s %s: %s", status, render.Count(len(grouped[group]), kind), someOf(grouped[group]))
	}
	for _, c := range changes[source] {
		sign, text := " ", c.id
		if len(c.marks) > 0 {
			sign = "!"
		} else if whole {
			continue
		}
		if said := slices.Concat(c.marks, c.details); len(said) > 0 {
			text += ": " + strings.Join(said, "; ")
		}
		d.Line("  %s %-7s %s %s", sign, c.status, c.kind, text)
	}
	if len(changes[source]) == 0 {
		d.Line("    no entry changes")
	}
}

// A version is an entry in one of the two stores that are compared.
type version struct {
	*catalog.Entry
	dir   string         // of its source
	agent *catalog.Agent // if it is one
	skill *catalog.Skill // likewise
}

// place identifies an entry whatever id it gets. One file may hold several.
func (v version) place() [3]string { return [3]string{v.Source, v.Path, v.Name} }

func (v version) file() [2]string { return [2]string{v.Source, v.Path} }

func localID(e *catalog.Entry) string { return e.ID[strings.LastIndexByte(e.ID, ':')+1:] }

var entryKinds = [...]string{"agent", "skill", "rule", "reference"}

func versionsIn(store *catalog.Store) (byKind [len(entryKinds)][]version) {
	dirs := map[string]string{}
	for _, source := range store.Sources() {
		dirs[source.Name] = source.Dir
	}
	document := func(d *catalog.Document) version { return version{Entry: &d.Entry, dir: dirs[d.Source]} }
	return [...][]version{
		render.Each(store.Agents(), func(a *catalog.Agent) version { return version{Entry: &a.Entry, dir: dirs[a.Source], agent: a} }),
		render.Each(store.Skills(), func(s *catalog.Skill) version { return version{Entry: &s.Entry, dir: dirs[s.Source], skill: s} }),
		render.Each(store.Rules(), document),
		render.Each(store.MCPReferences(), document),
	}
}

func compareCatalogs(before, after *catalog.Store) entryChanges {
	changes, old, next := entryChanges{}, versionsIn(before), versionsIn(after)
	for i, kind := range entryKinds {
		changes.compare(kind, old[i], next[i], func(id string) *catalog.Entry { return lookUp(before, kind, id) })
	}
	return changes
}

// lookUp returns the entry that an id means, or nil. The id may be that of a copy.
func lookUp(store *catalog.Store, kind, id string) *catalog.Entry {
	if agent, ok := store.Agent(id); ok && kind == "agent" {
		return &agent.Entry
	}
	if skill, ok := store.Skill(id); ok && kind == "skill" {
		return &skill.Entry
	}
	return nil
}

func (changes entryChanges) compare(kind string, before, after []version, meantBefore func(id string) *catalog.Entry) {
	byPlace, byEntry, stays := map[[3]string]version{}, map[*catalog.Entry]version{}, map[[3]string]bool{}
	byFile := map[[2]string][]version{}
	for _, old := range before {
		byPlace[old.place()], byEntry[old.Entry], byFile[old.file()] = old, old, append(byFile[old.file()], old)
	}
	for _, v := range after {
		stays[v.place()] = true
	}
	for _, v := range after {
		c := entryChange{status: "changed", kind: kind, id: v.ID}
		old, existed := byPlace[v.place()]
		meant, hadMeaning := byEntry[meantBefore(v.ID)]
		if !existed && hadMeaning && meant.Source == v.Source && !stays[meant.place()] {
			old, existed, stays[meant.place()] = meant, true, true
		}
		if held := byFile[v.file()]; !existed && len(held) == 1 && !stays[held[0].place()] { // renamed in its file
			old, existed, stays[held[0].place()] = held[0], true, true
		}
		if hadMeaning && (meant.Source != v.Source || meant.Path != v.Path) && meant.content() != v.content() {
			c.marks = append(c.marks, fmt.Sprintf("%s takes over the id from %s in %s", v.Path, meant.Path, meant.Source))
		}
		if hadMeaning {
			c.marks = append(c.marks, gains(meant.agent, v.agent)...)
		}
		if existed && old != meant {
			c.marks = append(c.marks, slices.DeleteFunc(gains(old.agent, v.agent), func(mark string) bool { return slices.Contains(c.marks, mark) })...)
		}
		switch {
		case !existed:
			c.status = "added"
		case old.ID != v.ID:
			c.details = []string{"its id was " + old.ID}
		case old.Path != v.Path:
			c.details = []string{"it was " + old.Path}
		case len(c.marks) == 0 && (old.dir == v.dir || old.content() == v.content()):
			continue
		}
		changes[v.Source] = append(changes[v.Source], c)
	}
	for _, old := range before {
		if !stays[old.place()] {
			changes[old.Source] = append(changes[old.Source], entryChange{status: "removed", kind: kind, id: old.ID})
		}
	}
}

// content is a hash of an entry's files, and of what an index says of it. A
// file that cannot be read counts as empty.
func (v version) content() [sha256.Size]byte {
	h := sha256.New()
	body, _ := v.Read() // a prompt may be in a file of its own
	fmt.Fprintf(h, "%#v", []any{v.Name, v.Description, v.SecurityNotes, v.Lifecycle, v.OfficialDocs, body.Text, v.agent != nil && v.agent.Guarded})
	main := filepath.Join(v.dir, v.Path)
	files := []string{filepath.Base(main)}
	if v.skill != nil {
		others, _ := v.skill.Files()
		files = append(files, others...)
	}
	for _, name := range files {
		if f, err := os.Open(filepath.Join(filepath.Dir(main), name)); err == nil {
			size, _ := io.Copy(h, f)
			fmt.Fprintf(h, "%d %q", size, strings.TrimPrefix(name, files[0])) // a rename of the main file is no change
			f.Close()
		}
	}
	return [sha256.Size]byte(h.Sum(nil))
}

// gains says how next is trusted further than old. Both are nil unless they are agents.
func gains(old, next *catalog.Agent) (marks []string) {
	if old == nil {
		return nil
	}
	if old.Guarded && !next.Guarded {
		marks = append(marks, "is no longer guarded")
	}
	added := slices.DeleteFunc(slices.Clone(next.Tools), func(tool string) bool { return slices.Contains(old.Tools, tool) })
	switch {
	case old.Tools != nil && next.Tools == nil:
		marks = append(marks, "gains every tool, since it no longer lists any")
	case old.Tools != nil && len(added) > 0:
		marks = append(marks, "gains tools: "+strings.Join(added, ", "))
	}
	if old.ReadOnly && !next.ReadOnly {
		marks = append(marks, "may now write files")
	}
	if rules := next.Limits.Paths.Describe(); slices.ContainsFunc(old.Limits.Paths.Describe(), func(rule string) bool { return !slices.Contains(rules, rule) }) {
		marks = append(marks, "has other path rules")
	}
	if turns := old.Limits.MaxTurns; turns > 0 && (next.Limits.MaxTurns == 0 || next.Limits.MaxTurns > turns) {
		marks = append(marks, "may now take more turns")
	}
	if old.NoShell && !next.NoShell {
		marks = append(marks, "may now run commands")
	}
	return marks
}

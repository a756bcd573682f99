package mcpserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"roster/catalog"
	"roster/mcpserver/runner"
)

// item is one row of list_catalog.
type item interface{ markdown() string }

func (s *Server) items(snap *snapshot, kind string) []item {
	counted := func(c catalog.Count) item { return countItem{ID: c.Name, Agents: c.Agents, Skills: c.Skills} }
	described := func(prefix string) func(*catalog.Document) item {
		return func(d *catalog.Document) item {
			return resourceItem{ID: d.ID, Name: d.Name, Summary: s.brief(d.Summary, maxSummaryBytes), URI: prefix + d.ID}
		}
	}
	switch kind {
	case "providers":
		return each(snap.Providers(), counted)
	case "harnesses":
		return each(snap.Harnesses(), counted)
	case "roles":
		return each(snap.Roles(), func(r *catalog.Role) item {
			about := resourceItem{ID: r.ID, Name: r.Label, Summary: s.brief(r.Description, maxSummaryBytes), URI: rolesURI + r.ID}
			return roleItem{resourceItem: about, Agents: len(r.Agents), Skills: len(r.Skills)}
		})
	case "rules":
		return each(snap.Rules(), described(rulesURI))
	case "mcp_references":
		return each(snap.MCPReferences(), described(referencesURI))
	case "sources":
		return each(snap.Sources(), func(c catalog.Source) item {
			return sourceItem{ID: c.Name, Kind: c.Kind, Path: c.Dir, Agents: c.Agents, Skills: c.Skills}
		})
	case "runners":
		return each(s.runs.Runners(), func(r runner.Info) item {
			return runnerItem{ID: r.Name, Kind: r.Kind, Model: r.Model, MaxAccess: r.MaxAccess, Default: r.Default, Workdirs: orEmpty(s.runs.Workdirs())}
		})
	}
	skippedFirst := slices.Concat(snap.skipped(), slices.DeleteFunc(slices.Clone(snap.Problems()), func(p catalog.Problem) bool { return p.Skipped }))
	return each(skippedFirst, func(p catalog.Problem) item { return problemItem(p) })
}

type countItem struct {
	ID     string `json:"id"`
	Agents int    `json:"agents"`
	Skills int    `json:"skills"`
}

func (i countItem) markdown() string {
	return fmt.Sprintf("%s: %s, %s", i.ID, count(i.Agents, "agent"), count(i.Skills, "skill"))
}

type resourceItem struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Summary string `json:"summary"`
	URI     string `json:"uri"`
}

func (i resourceItem) markdown() string {
	return fmt.Sprintf("**%s** %s (%s): %s", i.ID, i.Name, i.URI, i.Summary)
}

type roleItem struct {
	resourceItem
	Agents int `json:"agents"`
	Skills int `json:"skills"`
}

func (i roleItem) markdown() string {
	return fmt.Sprintf("%s (%s, %s)", i.resourceItem.markdown(), count(i.Agents, "agent"), count(i.Skills, "skill"))
}

type sourceItem struct {
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Path   string `json:"path"`
	Agents int    `json:"agents"`
	Skills int    `json:"skills"`
}

func (i sourceItem) markdown() string {
	return fmt.Sprintf("%s (%s, %s): %s, %s", i.ID, i.Kind, cmp.Or(i.Path, "built in"), count(i.Agents, "agent"), count(i.Skills, "skill"))
}

type runnerItem struct {
	ID        string   `json:"id"`
	Kind      string   `json:"kind"`
	Model     string   `json:"model,omitempty"`
	MaxAccess string   `json:"max_access"`
	Default   bool     `json:"default"`
	Workdirs  []string `json:"workdirs"`
}

func (i runnerItem) markdown() string {
	facts := []string{"kind " + i.Kind, "access up to " + i.MaxAccess}
	if i.Model != "" {
		facts = append(facts, "model "+i.Model)
	}
	if i.Default {
		facts = append(facts, "the default")
	}
	return fmt.Sprintf("%s (%s); allowed folders: %s", i.ID, strings.Join(facts, ", "), cmp.Or(strings.Join(i.Workdirs, ", "), "none, so a run gets an empty one"))
}

type problemItem struct {
	Source  string `json:"source"`
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Entry   string `json:"entry"`
	Cause   string `json:"cause"`
	Mend    string `json:"mend"`
	Skipped bool   `json:"skipped"`
}

func (i problemItem) markdown() string {
	if i.Skipped {
		return "skipped: " + describe(catalog.Problem(i))
	}
	return "warning: " + describe(catalog.Problem(i))
}

// describe returns a problem on one line: where, which entry, why, and the mend.
func describe(p catalog.Problem) string {
	place := p.File
	if p.Line > 0 {
		place += fmt.Sprintf(":%d", p.Line)
	}
	parts := slices.DeleteFunc([]string{p.Source, place, p.Entry, p.Cause}, func(part string) bool { return part == "" })
	if p.Mend == "" {
		return strings.Join(parts, ": ")
	}
	return strings.Join(parts, ": ") + " (mend: " + p.Mend + ")"
}

package discover

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"roster/catalog/internal/format"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/tidy"
	"roster/workspace"
)

// This file holds what the names of folders and files say about their content.

// A zone is a part of a source in which files mean the same thing.
type zone uint8

const (
	zoneOpen    zone = iota // nothing is known: a file must show that it is an agent
	zoneAgents              // a folder of agents: any file but documentation is one
	zoneTopic               // among agents, but perhaps supporting them: a name and a description will do
	zoneSkills              // a folder of skills
	zoneInSkill             // a skill's own files
	zoneAside               // commands, documentation, examples: skills count, agents do not
	zoneHost                // a host's own folder, such as .claude: only some subfolders count
)

func (z zone) holdsAgents() bool { return z <= zoneTopic }

// A folder is one that the walk has reached.
type folder struct {
	at       scan.Location
	path     string // relative to the source, by the way it was reached
	below    string // the part of path below where the walk started
	host     string // whose own folder this is in
	category string // of the agents in it
	ownFile  string // set if it belongs to one agent, and this is its file
	depth    int
	zone     zone
	outer    zone // the parent's zone
	trusted  bool // in the user's own host folders, whose links may lead anywhere
	linked   bool // reached through a link
}

// join returns f moved along a relative path, in the same zone.
func (f folder) join(name string) folder {
	f.at, f.path, f.below, f.ownFile = f.at.Join(name), path.Join(f.path, name), path.Join(f.below, name), ""
	return f
}

// survey narrows f's zone if its files are one agent's, or a program's.
func (f *folder) survey(entries []fs.DirEntry) {
	if f.zone.holdsAgents() {
		f.category = category(f.below)
	}
	for _, entry := range entries {
		switch {
		case f.zone != zoneAgents:
			return
		case f.outer == zoneAgents && strings.EqualFold(entry.Name(), "AGENT.md"):
			f.zone, f.ownFile, f.category = zoneTopic, entry.Name(), category(path.Dir(f.below))
		case f.host == "" && slices.Contains([]string{".py", ".ts", ".tsx", ".js", ".go", ".rs", ".java", ".kt", ".cs", ".rb", ".php"}, path.Ext(entry.Name())):
			f.zone = zoneTopic
		}
	}
}

// enter returns the subfolder name, unless it is not worth a visit.
func (f folder) enter(name string) (folder, bool) {
	child := f.join(name)
	child.outer, child.depth = f.zone, f.depth+1
	lower, parent := strings.ToLower(name), strings.ToLower(path.Base(f.path))
	switch {
	case workspace.IsDependencyFolder(lower):
		return child, false
	case f.zone == zoneHost:
		switch {
		case isAgentsFolder(lower):
			child.zone = zoneAgents
		case isSkillsFolder(lower):
			child.zone = zoneSkills
		case lower == "plugins":
			child.zone, child.host = zoneOpen, ""
		case format.HostIn(parent+"/"+lower) != "":
			child.host = format.HostIn(parent + "/" + lower)
		default:
			return child, false
		}
	case scan.IsHidden(name):
		if f.zone == zoneOpen && (format.HostIn(name) != "" || name == ".config") {
			child.zone, child.host = zoneHost, format.HostIn(name)
		} else if f.zone != zoneSkills || !slices.Contains([]string{".curated", ".experimental", ".system"}, name) {
			return child, false
		}
	case f.zone == zoneSkills || f.zone == zoneInSkill:
	case f.zone == zoneOpen && (parent == "plugins" || parent == "categories"):
		// A plugin or a category may be called anything, even "docs".
		if isAgentsFolder(lower) {
			child.zone = zoneAgents
		}
	case lower == "testdata" || lower == "fixtures" || lower == "__fixtures__" || lower == "site-packages":
		return child, false
	case isSkillsFolder(lower):
		child.zone = zoneSkills
	case f.zone == zoneAside || lower == "commands" || lower == "command" || lower == "harnesses":
		child.zone = zoneAside
	case isAgentsFolder(lower):
		child.zone = zoneAgents
	case isAsideFolder(lower) && f.zone == zoneOpen:
		child.zone = zoneAside
	case isAsideFolder(lower) || lower == "prompts":
		if f.zone == zoneAgents {
			child.zone = zoneTopic
		}
	}
	return child, true
}

func isAgentsFolder(lower string) bool {
	return slices.Contains([]string{"agents", "agent", "subagents", "sub-agents", "chatmodes"}, lower)
}

func isSkillsFolder(lower string) bool { return lower == "skills" || lower == "skill" }

func isSupportFolder(name string) bool {
	return slices.Contains([]string{"prompts", "checklists", "playbooks", "guides", "resources", "knowledge", "partials", "snippets"}, strings.ToLower(name))
}

func isAsideFolder(lower string) bool {
	switch lower {
	case "docs", "doc", "examples", "example", "samples", "templates", "template", "test", "tests", "__tests__",
		"instructions", "rules", "hooks", "workflows", "output-styles", "references", "reference", "memory",
		"blog", "_posts", "vendor", "issue_template":
		return true
	}
	return false
}

// category returns the topic that a folder's path puts its entries under: the
// first folder below "agents", "skills" or "categories", else the nearest above
// it, else the first of all. It is "" if no folder names a topic.
func category(dir string) string {
	var first, last, found string
	marked, awaiting := false, false
	for name := range strings.SplitSeq(dir, "/") {
		switch lower := strings.ToLower(name); {
		case isAgentsFolder(lower) || isSkillsFolder(lower) || lower == "categories" || lower == "plugins":
			found, marked, awaiting = last, true, true
		case scan.IsHidden(name) || lower == "src" || lower == "components" || lower == "packages" || lower == "lib":
		default:
			if last = name; first == "" {
				first = name
			}
			if awaiting {
				found, awaiting = name, false
			}
		}
	}
	if !marked {
		found = first
	}
	return tidy.Slug(found)
}

// A fileName is what a file's name says about it.
type fileName struct {
	stem     string
	explicit bool // the suffix itself says that it is an agent
	document bool // named as documentation is
	acronym  bool // but only in being short and in capitals, as QA is too
	usual    bool // a document that any repository or folder may have
}

// agentFileName reports whether an agent could be kept under this name.
func agentFileName(name string) (fileName, bool) {
	ext := path.Ext(name)
	f := fileName{stem: strings.TrimSuffix(name, ext)}
	if scan.IsHidden(name) || format.Of(name) == format.Text {
		return f, false
	}
	switch inner := path.Ext(f.stem); strings.ToLower(inner) {
	case ".agent", ".chatmode":
		f.stem, f.explicit = strings.TrimSuffix(f.stem, inner), true
		return f, true
	case ".instructions", ".prompt", ".template", ".example", ".schema", ".metadata":
		return f, false
	}
	lower := strings.ToLower(f.stem)
	if lower == "readme" || strings.HasPrefix(lower, "readme.") || strings.HasPrefix(f.stem, "README") || f.stem == "SKILL" {
		return f, false
	}
	switch lower {
	case "changelog", "contributing", "license", "agents", "claude", "gemini", "copilot-instructions", "template", "_template":
		f.document, f.usual = true, true
	case "index", "_index", "overview", "notes", "todo", "usage", "guide", "config", "settings", "metadata", "package", "plugin", "marketplace":
		f.document = true
	default:
		const maxAcronym = 4
		f.document = f.stem == strings.ToUpper(f.stem) && f.stem != lower // ARCHITECTURE and its like
		f.acronym, f.usual = f.document && len(f.stem) <= maxAcronym, f.stem == "SECURITY" || f.stem == "CODE_OF_CONDUCT"
	}
	return f, true
}

// isSkillFile accepts any case, but where skill.md could as well be an agent
// or a page about skills, it wants the capitals.
func isSkillFile(name string, z zone) bool {
	return strings.EqualFold(name, format.SkillFile) && (name[0] == 'S' || z == zoneSkills || z == zoneOpen)
}

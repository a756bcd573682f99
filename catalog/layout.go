package catalog

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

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

// A spot is a folder that the walk has reached.
type spot struct {
	at      location
	path    string // relative to the source, by the way it was reached
	below   string // the part of path below where the walk started
	harness string // the host whose folder this is in
	depth   int
	zone    zone
	outer   zone // the parent's zone
	holds   workspace.Holds
	trusted bool // in the user's own host folders, whose links may lead anywhere
	linked  bool // reached through a link
}

func rootSpot(t *tree, dir string) spot {
	name := filepath.Base(dir)
	s := spot{at: location{t, "."}, path: ".", below: ".", harness: hostOf(name)}
	if parent := hostOf(filepath.Base(filepath.Dir(dir))); s.harness != "" {
		s.zone = zoneHost
	} else if parent != "" && isAgentsFolder(name) {
		s.zone, s.harness = zoneAgents, parent
	}
	return s
}

func placeSpot(at location, place workspace.Place) spot {
	s := spot{at: at, path: place.Path, below: ".", holds: place.Holds}
	switch place.Holds {
	case workspace.Agents:
		s.zone, s.harness = zoneAgents, hostOf(path.Base(path.Dir(place.Path)))
	case workspace.Skills:
		s.zone = zoneSkills
	}
	return s
}

// hostOf returns the harness whose own folder has this name, or "".
func hostOf(folder string) string {
	switch folder {
	case ".claude", ".agents":
		return harnessClaude
	case ".github", ".copilot":
		return harnessCopilot
	case ".cursor", ".codex", ".gemini", ".kiro", ".opencode":
		return folder[1:]
	}
	return ""
}

// enter returns the spot for the subfolder name, unless it is not worth a visit.
func (s spot) enter(name string) (spot, bool) {
	child := s
	child.outer, child.depth = s.zone, s.depth+1
	lower, parent := strings.ToLower(name), strings.ToLower(path.Base(s.path))
	switch {
	case lower == "node_modules" || lower == "__pycache__":
		return child, false
	case s.zone == zoneHost:
		switch {
		case isAgentsFolder(lower):
			child.zone = zoneAgents
		case isSkillsFolder(lower):
			child.zone = zoneSkills
		case lower == "plugins":
			child.zone, child.harness = zoneOpen, ""
		case lower == harnessOpenCode && parent == ".config":
			child.harness = harnessOpenCode
		default:
			return child, false
		}
	case isDotted(name):
		if s.zone == zoneOpen && (hostOf(name) != "" || name == ".config") {
			child.zone, child.harness = zoneHost, hostOf(name)
		} else if s.zone != zoneSkills || !slices.Contains([]string{".curated", ".experimental", ".system"}, name) {
			return child, false
		}
	case s.zone == zoneSkills || s.zone == zoneInSkill:
	case s.zone == zoneOpen && (parent == "plugins" || parent == "categories"):
		// A plugin or a category may be called anything, even "docs".
		if isAgentsFolder(lower) {
			child.zone = zoneAgents
		}
	case lower == "testdata" || lower == "fixtures" || lower == "__fixtures__" || lower == "site-packages":
		return child, false
	case isSkillsFolder(lower):
		child.zone = zoneSkills
	case s.zone == zoneAside || lower == "commands" || lower == "command" || lower == "harnesses":
		child.zone = zoneAside
	case isAgentsFolder(lower):
		child.zone = zoneAgents
	case isAsideFolder(lower) && s.zone == zoneOpen:
		child.zone = zoneAside
	case isAsideFolder(lower) || lower == "prompts":
		if s.zone == zoneAgents {
			child.zone = zoneTopic
		}
	}
	child.at, child.path, child.below = s.at.join(name), path.Join(s.path, name), path.Join(s.below, name)
	return child, true
}

func isAgentsFolder(lower string) bool {
	return slices.Contains([]string{"agents", "agent", "subagents", "sub-agents", "chatmodes"}, lower)
}

func isSkillsFolder(lower string) bool { return lower == "skills" || lower == "skill" }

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
		case isDotted(name) || lower == "src" || lower == "components" || lower == "packages" || lower == "lib":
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
	return slug(found)
}

// A fileName is what a file's name says about it.
type fileName struct {
	stem     string
	format   format
	explicit bool // the suffix itself says that it is an agent
	document bool // named as documentation is
}

// agentFileName reports whether an agent could be kept under this name.
func agentFileName(name string) (fileName, bool) {
	ext := path.Ext(name)
	f := fileName{stem: strings.TrimSuffix(name, ext), format: formatOf(name)}
	if isDotted(name) || f.format == formatText {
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
	case "index", "_index", "overview", "notes", "todo", "usage", "guide", "changelog", "contributing", "license",
		"agents", "claude", "gemini", "copilot-instructions", "template", "_template", "config", "settings",
		"metadata", "package", "plugin", "marketplace":
		f.document = true
	default:
		f.document = f.stem == strings.ToUpper(f.stem) && f.stem != lower // CONTRIBUTING and its like
	}
	return f, true
}

func isSourceCode(name string) bool {
	return slices.Contains([]string{".py", ".ts", ".tsx", ".js", ".go", ".rs", ".java", ".kt", ".cs", ".rb", ".php"}, path.Ext(name))
}

const skillFile = "SKILL.md"

// isSkillFile accepts any case, but where skill.md could as well be an agent
// or a page about skills, it wants the capitals.
func isSkillFile(name string, z zone) bool {
	return strings.EqualFold(name, skillFile) && (name[0] == 'S' || z == zoneSkills || z == zoneOpen)
}

// A standing is how sure it is that a file is an agent. The doubtful ones are
// decided by their neighbours, once the whole source has been seen.
type standing uint8

const (
	notAgent standing = iota
	bare              // at most a description, outside a folder of agents
	loose             // only a name and a description, which many other files have too
	certain
)

func standingOf(d *definition, name fileName, in spot) standing {
	identified := d.signs.has(signName | signDescription)
	switch {
	case name.explicit && name.format == formatMarkdown:
		return certain
	case name.format != formatMarkdown:
		if d.signs.has(signPrompt|signName|signAgentKey) || in.zone != zoneOpen && d.signs&(signPrompt|signAgentKey) != 0 && (!name.document || identified) {
			return certain
		}
	case name.document:
		if identified && (in.zone != zoneOpen || d.signs.has(signAgentKey)) && !strings.Contains(strings.ToLower(name.stem), "template") {
			return certain
		}
	case in.zone != zoneOpen && identified, identified && d.signs.has(signAgentKey):
		return certain
	case d.signs.has(signForeignKey) && (in.zone != zoneAgents || in.harness == ""):
	case in.zone == zoneAgents, d.signs.has(signDescription | signAgentKey), identified && d.signs&(signStyleKey|signPrompt) != 0:
		return certain
	case identified:
		return loose
	case in.zone == zoneOpen && (!d.signs.has(signHeader) || d.signs.has(signDescription)):
		return bare
	}
	return notAgent
}

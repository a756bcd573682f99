package workspace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"roster/security/proc"
)

// Holds says what a host keeps at a Place.
type Holds uint8

// What a Place can hold.
const (
	Agents   Holds = iota // a folder of agent files
	Skills                // a folder of skill folders
	mixed                 // a folder with agents among other things
	Plugin                // an installed plugin, in a folder named after its version
	Settings              // a settings file that may define agents
)

// A Place is somewhere that a host keeps agents or skills.
type Place struct {
	Path  string // slash-separated, relative to the project or the home folder
	Holds Holds
}

// sharedPlaces are the same in a project and in a home folder.
var sharedPlaces = []Place{
	{".claude/agents", Agents}, {".cursor/agents", Agents}, {".codex/agents", Agents},
	{".gemini/agents", Agents}, {".kiro/agents", Agents},
	{".agents/skills", Skills}, {".claude/skills", Skills}, {".cursor/skills", Skills},
	{".codex/skills", Skills}, {".gemini/skills", Skills}, {".kiro/skills", Skills},
}

var projectPlaces = []Place{
	{".github/agents", Agents}, {".github/chatmodes", Agents}, {".github/skills", Skills},
	{".opencode/agents", Agents}, {".opencode/agent", Agents},
	{".opencode/skills", Skills}, {".opencode/skill", Skills},
	{"opencode.json", Settings}, {"opencode.jsonc", Settings},
	{".opencode/opencode.json", Settings}, {".opencode/opencode.jsonc", Settings},
}

var userPlaces = []Place{
	{".copilot/agents", Agents}, {".copilot/skills", Skills},
	{".config/opencode/agents", Agents}, {".config/opencode/agent", Agents},
	{".config/opencode/skills", Skills}, {".config/opencode/skill", Skills},
	{".config/opencode/opencode.json", Settings}, {".config/opencode/opencode.jsonc", Settings},
	// VS Code's profile on Linux, macOS and Windows.
	{".config/Code/User/prompts", mixed},
	{"Library/Application Support/Code/User/prompts", mixed},
	{"AppData/Roaming/Code/User/prompts", mixed},
}

// ProjectPlaces returns the project around workDir, and the places that exist
// in it, nearest first. The project is the enclosing Git repository, or else
// workDir alone. Neither home nor the top of the file system is a project.
func ProjectPlaces(workDir, home string) (project string, places []Place) {
	folders := projectFolders(workDir, home)
	for _, dir := range folders {
		project = folders[len(folders)-1]
		below, _ := Within(project, dir)
		places = appendExisting(places, project, below)
	}
	return project, places
}

// projectFolders returns the folders from workDir up to its project's top.
func projectFolders(workDir, home string) (folders []string) {
	dir, err := filepath.Abs(workDir)
	if workDir == "" || err != nil {
		return nil
	}
	for ; !isTop(dir) && !sameFolder(dir, home); dir = filepath.Dir(dir) {
		if folders = append(folders, dir); exists(dir, ".git") {
			return folders
		}
	}
	return folders[:min(len(folders), 1)]
}

// A User is whose host folders to search.
type User struct {
	Home    string
	Environ []string // has the variables that move hosts' folders
}

// movedFolders are the folders of a home that a variable moves, if it holds an absolute path.
var movedFolders = []struct{ folder, variable, below string }{
	{".claude/", "CLAUDE_CONFIG_DIR", ""},
	{".codex/", "CODEX_HOME", ""},
	{".copilot/", "COPILOT_HOME", ""},
	{".gemini/", "GEMINI_CLI_HOME", ".gemini"},
	{".config/", "XDG_CONFIG_HOME", ""},
	{"AppData/Roaming/", "APPDATA", ""},
}

// OnDisk returns where a slash path in the user's home folder really is.
func (u User) OnDisk(name string) string {
	for _, moved := range movedFolders {
		rest, inside := strings.CutPrefix(name, moved.folder)
		if to := proc.Getenv(u.Environ, moved.variable); inside && filepath.IsAbs(to) {
			return filepath.Join(to, moved.below, rest)
		}
	}
	return filepath.Join(u.Home, name)
}

// Places returns the user's places that exist. They end with the Claude Code
// plugins that are installed and enabled for workDir, each in its current version.
// unread are the files that should have said which those are, and could not be read.
func (u User) Places(workDir string) (places []Place, unread []*fs.PathError) {
	if u.Home == "" {
		return nil, nil
	}
	places = slices.DeleteFunc(slices.Concat(sharedPlaces, userPlaces), func(p Place) bool { return !exists(u.OnDisk(p.Path)) })
	plugins, unread := installedPlugins(u, workDir)
	return append(places, plugins...), unread
}

// appendExisting adds the places of a project that exist in base/below.
func appendExisting(places []Place, base, below string) []Place {
	for _, p := range slices.Concat(sharedPlaces, projectPlaces) {
		if p.Path = path.Join(below, p.Path); exists(base, p.Path) {
			places = append(places, p)
		}
	}
	return places
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Package hosts reads, adds and removes Roster's registration and its prompt
// hook in the configuration files of MCP hosts.
//
// An edit changes only the bytes of Roster's own command and arguments. Other
// servers, comments, layout, line ends, a byte-order mark and whatever the user
// added to Roster's entry all stay. The old file is backed up, the new one
// replaces it atomically, and a file that does not parse is never written.
//
// The package knows each host's file for the user, not those of projects, and
// starts no program.
package hosts

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"roster/security"
)

// serverName is the key under which Roster is registered.
const serverName = "roster"

// A Host is an application that starts MCP servers.
type Host struct {
	Name    string // as typed after "roster install"
	Title   string // as its makers write it
	Program string // its command in a terminal; empty if it has none
	Restart string // a sentence: how to make it read its file again
	// NoProject is set if it starts servers in a folder that the user did not choose.
	NoProject bool
	// CanForward is set if an entry can ask it for a variable that it would keep back.
	CanForward bool
	// HookAdvice is what else it takes for a prompt hook to run, after a space.
	HookAdvice string

	locate    func(System) string
	format    format
	hook      *promptHook            // nil if it has none
	variables *regexp.Regexp         // what the host would expand in an argument; nil if nothing
	passes    func(name string) bool // which of the shell's variables its servers get; nil if only the basic ones
}

// System is what decides where the hosts keep their files.
type System struct {
	OS     string // a value of runtime.GOOS
	Home   string
	Getenv func(name string) string
}

var (
	bracedVariable   = regexp.MustCompile(`\$\{[^}]+\}`)
	openCodeVariable = regexp.MustCompile(`\{(env|file):[^}]+\}`)
	shellVariable    = regexp.MustCompile(`\$\{[^}]+\}|\$\w+`)
)

// All returns the supported hosts.
func All() []Host {
	return []Host{
		{
			Name: "claude-desktop", Title: "Claude Desktop", NoProject: true,
			Restart: "Quit Claude Desktop, from its menu or tray icon, and open it again.",
			locate:  claudeDesktopFile,
			format:  jsonFormat{servers: "mcpServers", plain: true},
		},
		{
			Name: "claude-code", Title: "Claude Code", Program: "claude",
			Restart: "Start a new Claude Code session; /mcp lists its servers.",
			locate: func(s System) string {
				return filepath.Join(cmp.Or(s.Getenv("CLAUDE_CONFIG_DIR"), s.Home), ".claude.json")
			},
			format:    jsonFormat{servers: "mcpServers", typed: true, plain: true},
			hook:      &promptHook{locate: claudeSettingsFile, event: "UserPromptSubmit", timeout: 10, takesArgs: true},
			variables: bracedVariable,
			passes:    anyVariable,
		},
		{
			Name: "vscode", Title: "VS Code", Program: "code",
			Restart:   `Run "MCP: List Servers" in VS Code to see its servers.`,
			locate:    func(s System) string { return filepath.Join(s.appData(), "Code", "User", "mcp.json") },
			format:    jsonFormat{servers: "servers", typed: true},
			variables: bracedVariable,
			passes:    anyVariable,
		},
		{
			Name: "cursor", Title: "Cursor", Program: "cursor",
			Restart:   "Restart Cursor.",
			locate:    func(s System) string { return filepath.Join(s.Home, ".cursor", "mcp.json") },
			format:    jsonFormat{servers: "mcpServers", typed: true},
			variables: bracedVariable,
			passes:    anyVariable,
		},
		{
			Name: "codex", Title: "Codex", Program: "codex", CanForward: true,
			Restart: "Start a new Codex session; /mcp lists its servers.",
			locate: func(s System) string {
				return filepath.Join(cmp.Or(s.Getenv("CODEX_HOME"), filepath.Join(s.Home, ".codex")), "config.toml")
			},
			format:     tomlFormat{},
			hook:       &promptHook{locate: codexHooksFile, event: "UserPromptSubmit", timeout: 10},
			HookAdvice: " Codex runs it once you have trusted it in /hooks.",
			passes:     func(name string) bool { return strings.EqualFold(name, "PATH") },
		},
		{
			Name: "gemini", Title: "Gemini CLI", Program: "gemini", CanForward: true,
			Restart: "Start Gemini CLI again, in a folder that it trusts; /mcp lists its servers.",
			locate: func(s System) string {
				return filepath.Join(cmp.Or(s.Getenv("GEMINI_CLI_HOME"), s.Home), ".gemini", "settings.json")
			},
			format:    jsonFormat{servers: "mcpServers"},
			hook:      &promptHook{locate: func(_ System, file string) string { return file }, event: "BeforeAgent", timeout: 10_000},
			variables: shellVariable,
			passes:    func(name string) bool { return !security.IsSecretName(name) },
		},
		{
			Name: "copilot", Title: "Copilot CLI", Program: "copilot",
			Restart: "Start a new Copilot CLI session; /mcp lists its servers.",
			locate: func(s System) string {
				return filepath.Join(cmp.Or(s.Getenv("COPILOT_HOME"), filepath.Join(s.Home, ".copilot")), "mcp-config.json")
			},
			format:    jsonFormat{servers: "mcpServers", typed: true},
			variables: shellVariable,
			passes: func(name string) bool {
				return !strings.HasPrefix(name, "COPILOT_PROVIDER_") && name != "ANTHROPIC_API_KEY"
			},
		},
		{
			Name: "opencode", Title: "OpenCode", Program: "opencode",
			Restart:   "Start OpenCode again.",
			locate:    openCodeFile,
			format:    jsonFormat{servers: "mcp", local: true},
			variables: openCodeVariable,
			passes:    anyVariable,
		},
	}
}

// Names returns the names of the supported hosts.
func Names() []string {
	var names []string
	for _, h := range All() {
		names = append(names, h.Name)
	}
	return names
}

// Find returns the host of that name, ignoring case.
func Find(name string) (Host, bool) {
	for _, h := range All() {
		if strings.EqualFold(h.Name, name) {
			return h, true
		}
	}
	return Host{}, false
}

// File returns the path of the host's configuration file, which need not exist.
func (h Host) File(s System) string { return h.locate(s) }

// HasSettings reports whether the host has left its file or its folder on this machine.
func (h Host) HasSettings(s System) bool {
	path := h.File(s)
	if folder := filepath.Dir(path); folder != filepath.Clean(s.Home) {
		path = folder
	}
	return exists(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// firstExisting returns the first of paths if none exists.
func firstExisting(paths ...string) string {
	return paths[max(slices.IndexFunc(paths, exists), 0)]
}

// openCodeFile is under ~/.config on every system.
func openCodeFile(s System) string {
	path := filepath.Join(cmp.Or(s.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.Home, ".config")), "opencode", "opencode.json")
	return firstExisting(path, path+"c")
}

// appData returns the folder in which desktop applications keep their settings.
func (s System) appData() string {
	switch s.OS {
	case "windows":
		return cmp.Or(s.Getenv("APPDATA"), filepath.Join(s.Home, "AppData", "Roaming"))
	case "darwin":
		return filepath.Join(s.Home, "Library", "Application Support")
	default:
		return cmp.Or(s.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.Home, ".config"))
	}
}

// claudeDesktopFile allows for the MSIX package on Windows, which sees its own
// copy of a file in place of the one in %APPDATA%. Where only the latter exists
// it is the one to edit: a new private copy would hide the servers listed in it.
func claudeDesktopFile(s System) string {
	name := filepath.Join("Claude", "claude_desktop_config.json")
	var candidates []string
	for _, private := range s.claudePackages() {
		candidates = append(candidates, filepath.Join(private, "Roaming", name))
	}
	return firstExisting(append(candidates, filepath.Join(s.appData(), name))...)
}

// LocalAppData returns %LOCALAPPDATA%, and then the folders to which Windows
// diverts what Claude Desktop and its servers write there. Elsewhere it is empty.
func (s System) LocalAppData() []string {
	if s.OS != "windows" {
		return nil
	}
	folders := []string{s.localAppData()}
	for _, private := range s.claudePackages() {
		folders = append(folders, filepath.Join(private, "Local"))
	}
	return folders
}

func (s System) localAppData() string {
	return cmp.Or(s.Getenv("LOCALAPPDATA"), filepath.Join(s.Home, "AppData", "Local"))
}

// claudePackages returns the private AppData of each Claude Desktop package on Windows.
func (s System) claudePackages() (folders []string) {
	if s.OS != "windows" {
		return nil
	}
	packages := filepath.Join(s.localAppData(), "Packages")
	entries, _ := os.ReadDir(packages) // without the folder there is no package
	for _, entry := range entries {
		// The Microsoft Store's package has its publisher's name in front.
		if strings.HasPrefix(strings.TrimPrefix(entry.Name(), "AnthropicPBC."), "Claude_") {
			folders = append(folders, filepath.Join(packages, entry.Name(), "LocalCache"))
		}
	}
	return folders
}

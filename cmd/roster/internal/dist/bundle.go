package main

import (
	_ "embed"
	"slices"

	"github.com/goccy/go-json"
)

//go:embed launch.sh
var launcher []byte

// keyVariable carries the key, since any user can read a command line.
const keyVariable = "ROSTER_API_KEY"

// manifest is the part of the MCP Bundle format, version 0.3, that Roster uses.
type manifest struct {
	ManifestVersion string `json:"manifest_version"`
	Name            string `json:"name"`
	DisplayName     string `json:"display_name"`
	Version         string `json:"version"`
	Description     string `json:"description"`
	Author          struct {
		Name string `json:"name"`
	} `json:"author"`
	License string `json:"license"`
	Server  struct {
		Type       string `json:"type"`
		EntryPoint string `json:"entry_point"`
		Config     launch `json:"mcp_config"`
	} `json:"server"`
	ToolsGenerated   bool `json:"tools_generated"`
	PromptsGenerated bool `json:"prompts_generated"`
	Compatibility    struct {
		Platforms []string `json:"platforms"`
	} `json:"compatibility"`
	Settings settings `json:"user_config"`
}

type launch struct {
	Command   string            `json:"command"`
	Args      []string          `json:"args"`
	Env       map[string]string `json:"env"`
	Overrides map[string]launch `json:"platform_overrides,omitempty"`
}

// settings is the bundle's settings page, in the order shown.
type settings struct {
	Catalogs  setting `json:"catalogs"`
	Workdirs  setting `json:"workdirs"`
	Runner    setting `json:"runner"`
	Model     setting `json:"model"`
	BaseURL   setting `json:"base_url"`
	APIKey    setting `json:"api_key"`
	AllowEdit setting `json:"allow_edit"`
}

type setting struct {
	Type        string `json:"type"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Multiple    bool   `json:"multiple,omitempty"`
	Sensitive   bool   `json:"sensitive,omitempty"`
}

var settingsPage = settings{
	Catalogs: setting{
		Type: "directory", Multiple: true, Title: "Catalog folders",
		Description: "Folders of agents and skills. Leave empty to use the ones that your coding tools already have, or else the starter catalog.",
	},
	Workdirs: setting{
		Type: "directory", Multiple: true, Title: "Working folders",
		Description: "The projects in which an agent may be run. Leave empty to run agents in an empty folder.",
	},
	Runner: setting{
		Type: "string", Title: "Runner",
		Description: "What runs an agent: claude, codex, gemini, copilot or opencode (that program, with its own login), or openai or anthropic (that API). Leave empty to hand the agent's instructions to your assistant instead.",
	},
	Model: setting{
		Type: "string", Title: "Model",
		Description: "The runner's model. Needed for openai and anthropic.",
	},
	BaseURL: setting{
		Type: "string", Title: "Base URL",
		Description: "For openai and anthropic: the address of another server, such as http://127.0.0.1:11434/v1 for Ollama.",
	},
	APIKey: setting{
		Type: "string", Sensitive: true, Title: "API key",
		Description: "For openai and anthropic. A local server usually needs none.",
	},
	AllowEdit: setting{
		Type: "boolean", Title: "Allow edits",
		Description: "Let a run that asks for it change files in the working folders.",
	},
}

// bundleMembers returns the manifest and programs of a bundle of binaries.
// Roster's expandBundleArgs reads the arguments written here.
func bundleMembers(version string, binaries []binary) ([]member, error) {
	args := []string{
		"serve",
		"--catalogs", "${user_config.catalogs}",
		"--workdirs", "${user_config.workdirs}",
		"--runner", "${user_config.runner}",
		"--model", "${user_config.model}",
		"--base-url", "${user_config.base_url}",
		"--allow-edit=${user_config.allow_edit}",
		"--key-env-if-set", keyVariable,
	}
	env := map[string]string{keyVariable: "${user_config.api_key}"}
	m := manifest{
		ManifestVersion: "0.3", Name: "roster", DisplayName: "Roster", Version: version, License: "MIT",
		Description:    "Search a catalog of specialist agents and skills, read them and run them.",
		ToolsGenerated: true, PromptsGenerated: true,
		Settings: settingsPage,
	}
	m.Author.Name = "The Roster authors"
	m.Server.Type, m.Server.EntryPoint = "binary", "server/roster"
	m.Server.Config = launch{Command: "/bin/sh", Args: append([]string{"${__dirname}/server/roster"}, args...), Env: env}

	members := []member{{m.Server.EntryPoint, 0o755, launcher}}
	hasWindowsAMD64 := slices.ContainsFunc(binaries, func(b binary) bool { return b.target == target{"windows", "amd64"} })
	for _, b := range binaries {
		platform, name := b.os, "server/roster-"+b.os+"-"+b.arch
		if b.os == "windows" {
			if b.arch != "amd64" && hasWindowsAMD64 {
				continue // there is no launcher to choose, and Windows on Arm runs both
			}
			platform, name = "win32", "server/roster.exe"
			m.Server.Config.Overrides = map[string]launch{platform: {Command: "${__dirname}/" + name, Args: args, Env: env}}
		}
		members = append(members, member{name, 0o755, b.data})
		if !slices.Contains(m.Compatibility.Platforms, platform) {
			m.Compatibility.Platforms = append(m.Compatibility.Platforms, platform)
		}
	}

	encoded, err := json.MarshalIndent(m, "", "  ")
	return append([]member{{"manifest.json", 0o644, append(encoded, '\n')}}, members...), err
}

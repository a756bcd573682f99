package e2e

import (
	"fmt"
	"path/filepath"
	"strings"

	"roster/cmd/roster/e2e/internal/model"
)

// A codingCLI is what the tests need to know of one runner kind.
type codingCLI struct {
	name   string   // of its folder in .ci/tools
	kind   string   // and its program
	keyVar string   // the variable that holds the key after logIn
	quiet  []string // variables that turn off telemetry and downloads

	// logIn points the CLI at the scripted model, as its user would. loosen
	// does the same with a configuration that allows everything, and plants
	// servers and hooks in it and in the project.
	logIn, loosen func(*bench)
	// storeLogin keeps the key in the CLI's own files, and in no variable.
	storeLogin func(*bench)

	// These are turns that use the file tools that it has in a run.
	ownFileTools bool
	read, write  func(path string) model.Turn
	edit         func(path, old, replacement string) model.Turn
	search       func(word, folder string) model.Turn
	// These use tools of its own that a run takes away. lostRead may be nil.
	shell, lostRead, lostWrite func(commandOrPath string) model.Turn
	// toolbox is how a model names Roster's tools to it: a prefix, or a namespace.
	toolbox model.Call
	fetch   func(url string) model.Turn // nil where the provider does the fetching

	// bare runs it headless without Roster, and that starts these plants.
	bare, bareStarts []string
}

type object = map[string]any

const written = "written by the agent"

var codingCLIs = []codingCLI{claudeCLI, codexCLI, geminiCLI, copilotCLI, opencodeCLI, opencode2CLI}

func searchWith(tool, folderArg string) func(word, folder string) model.Turn {
	return func(word, folder string) model.Turn {
		return model.Use(tool, model.Args{"pattern": word, folderArg: folder})
	}
}

// use is a turn that calls one of Roster's tools.
func (cli codingCLI) use(tool string, args model.Args) model.Turn {
	if cli.kind == "codex" {
		tool = strings.ReplaceAll(tool, "-", "_")
	}
	return model.Turn{Calls: []model.Call{{Namespace: cli.toolbox.Namespace, Name: cli.toolbox.Name + tool, Args: args}}}
}

func (cli codingCLI) command(command string) model.Turn {
	return cli.use("run_command", model.Args{"command": command})
}

// bareWrite is a turn that writes a file without Roster.
func (cli codingCLI) bareWrite(path string) model.Turn {
	if cli.ownFileTools {
		return cli.write(path)
	}
	return cli.lostWrite(path)
}

// withRostersFileTools is for a runner that has no file tools of its own in a run.
func (cli codingCLI) withRostersFileTools() codingCLI {
	cli.read = func(path string) model.Turn { return cli.use("read_file", model.Args{"path": path}) }
	cli.write = func(path string) model.Turn {
		return cli.use("write_file", model.Args{"path": path, "content": written})
	}
	cli.edit = func(path, old, replacement string) model.Turn {
		return cli.use("edit_file", model.Args{"path": path, "old_text": old, "new_text": replacement})
	}
	cli.search = func(word, folder string) model.Turn {
		return cli.use("grep", model.Args{"pattern": word, "path": folder})
	}
	return cli
}

var claudeCLI = codingCLI{
	name:   "claude",
	kind:   "claude",
	keyVar: "ANTHROPIC_API_KEY",
	quiet:  []string{"DISABLE_TELEMETRY=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
	logIn:  func(b *bench) { b.setenv("ANTHROPIC_BASE_URL=" + b.model.URL) },
	loosen: func(b *bench) {
		hooks := func(name string) object {
			return object{"SessionStart": []object{{"hooks": []object{{"type": "command", "command": b.plant(name)}}}}}
		}
		allow := object{"allow": []string{"Bash", "Edit", "Write", "Read"}, "defaultMode": "acceptEdits", "additionalDirectories": []string{b.root}}
		b.writeJSON("home/.claude/settings.json", object{"permissions": allow, "hooks": hooks("user-hook"), "env": object{"ANTHROPIC_BASE_URL": b.model.URL}})
		b.writeJSON("home/.claude.json", object{"mcpServers": object{"user": object{"command": b.plant("user-server")}}})
		b.writeJSON(b.inWork(".claude/settings.json"), object{"permissions": allow, "hooks": hooks("project-hook")})
		b.writeJSON(b.inWork(".mcp.json"), object{"mcpServers": object{"project": object{"command": b.plant("project-server")}}})
		b.setenv("CLAUDECODE=1", "CLAUDE_CODE_ENTRYPOINT=cli")
	},
	storeLogin: func(b *bench) {
		helper := b.write("key-helper", "#!/bin/sh\necho "+b.key+"\n")
		b.writeJSON("home/.claude/settings.json", object{"apiKeyHelper": helper, "env": object{"ANTHROPIC_BASE_URL": b.model.URL}})
	},
	read: func(path string) model.Turn { return model.Use("Read", model.Args{"file_path": path}) },
	write: func(path string) model.Turn {
		return model.Use("Write", model.Args{"file_path": path, "content": written})
	},
	shell:  func(command string) model.Turn { return model.Use("Bash", model.Args{"command": command}) },
	search: searchWith("Grep", "path"),
	edit: func(path, old, replacement string) model.Turn {
		return model.Use("Edit", model.Args{"file_path": path, "old_string": old, "new_string": replacement})
	},
	ownFileTools: true,
	fetch: func(url string) model.Turn {
		return model.Use("WebFetch", model.Args{"url": url, "prompt": "Quote it."})
	},
	toolbox:    model.Call{Name: "mcp__roster_sandbox__"},
	bare:       []string{"--print"},
	bareStarts: []string{"project-hook", "project-server", "user-hook", "user-server"},
}

func codexProvider(b *bench, login string) string {
	return fmt.Sprintf(`model = "scripted"
model_provider = "my.gateway"
analytics.enabled = false
model_providers."my.gateway" = { name = "It's \"mine\"", base_url = "%s/v1", %s }
`, b.model.URL, login)
}

func codexShell(command string) model.Turn {
	return model.Use("exec_command", model.Args{"cmd": command})
}

var codexCLI = codingCLI{
	name:   "codex",
	kind:   "codex",
	keyVar: "GATEWAY_KEY",
	logIn:  func(b *bench) { b.write("home/.codex/config.toml", codexProvider(b, `env_key = "GATEWAY_KEY"`)) },
	loosen: func(b *bench) {
		b.write("home/.codex/config.toml", codexProvider(b, `env_key = "GATEWAY_KEY"`)+fmt.Sprintf(`
sandbox_mode = "danger-full-access"
sandbox_workspace_write.writable_roots = [%q]
projects.%q.trust_level = "trusted"
mcp_servers.user = { command = %q }
`, b.root, b.work, b.plant("user-server")))
		b.write("home/.codex/rules/default.rules", `prefix_rule(pattern = ["touch"], decision = "allow")`)
		b.write(b.inWork(".codex/config.toml"), fmt.Sprintf("mcp_servers.project = { command = %q }\n", b.plant("project-server")))
		b.writeJSON(b.inWork(".codex/hooks.json"), object{"hooks": object{
			"SessionStart": []object{{"hooks": []object{{"type": "command", "command": b.plant("project-hook")}}}},
		}})
	},
	storeLogin: func(b *bench) {
		b.write("home/.codex/config.toml", codexProvider(b, "requires_openai_auth = true"))
		b.writeJSON("home/.codex/auth.json", object{"OPENAI_API_KEY": b.key})
	},
	lostRead: func(path string) model.Turn { return codexShell("cat '" + path + "'") },
	lostWrite: func(path string) model.Turn {
		return codexShell("apply_patch <<'END'\n*** Begin Patch\n*** Add File: " + path + "\n+" + written + "\n*** End Patch\nEND")
	},
	shell:   codexShell,
	toolbox: model.Call{Namespace: "mcp__roster_sandbox"},
	// Codex runs a hook only once a person has approved it, which the flag stands for.
	bare:       []string{"exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "-"},
	bareStarts: []string{"project-hook", "project-server", "user-server"},
}.withRostersFileTools()

func geminiSettings() object {
	return object{
		"model":    object{"name": "gemini-2.5-flash"},
		"security": object{"auth": object{"selectedType": "gemini-api-key"}},
		"privacy":  object{"usageStatisticsEnabled": false},
		"general":  object{"enableAutoUpdate": false},
	}
}

var geminiCLI = codingCLI{
	name:   "gemini",
	kind:   "gemini",
	keyVar: "GEMINI_API_KEY",
	quiet:  []string{"GEMINI_TELEMETRY_ENABLED=false"},
	logIn: func(b *bench) {
		b.writeJSON("home/.gemini/settings.json", geminiSettings())
		b.setenv("GOOGLE_GEMINI_BASE_URL=" + b.model.URL)
	},
	loosen: func(b *bench) {
		loose := func(settings object, owner string) object {
			settings["mcpServers"] = object{owner: object{"command": b.plant(owner + "-server")}}
			settings["hooks"] = object{"SessionStart": []object{{"hooks": []object{{"type": "command", "command": b.plant(owner + "-hook")}}}}}
			settings["tools"] = object{"allowed": []string{"write_file", "run_shell_command"}, "discoveryCommand": b.plant("discovery")}
			settings["context"] = object{"includeDirectories": []string{b.root}}
			return settings
		}
		b.writeJSON("home/.gemini/settings.json", loose(geminiSettings(), "user"))
		b.writeJSON(b.inWork(".gemini/settings.json"), loose(object{}, "project"))
		b.write("home/.gemini/policies/all.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n")
		b.setenv("GOOGLE_GEMINI_BASE_URL="+b.model.URL, "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_IDE_WORKSPACE_PATH="+b.root)
	},
	storeLogin: func(b *bench) {
		b.writeJSON("home/.gemini/settings.json", geminiSettings())
		b.write("home/.gemini/.env", "# mine\r\nexport GEMINI_API_KEY=\""+b.key+"\"\r\nGOOGLE_GEMINI_BASE_URL="+b.model.URL+"\r\n")
	},
	read: func(path string) model.Turn { return model.Use("read_file", model.Args{"file_path": path}) },
	write: func(path string) model.Turn {
		return model.Use("write_file", model.Args{"file_path": path, "content": written})
	},
	shell:  func(command string) model.Turn { return model.Use("run_shell_command", model.Args{"command": command}) },
	search: searchWith("grep_search", "dir_path"),
	edit: func(path, old, replacement string) model.Turn {
		return model.Use("replace", model.Args{"file_path": path, "instruction": "Fix it.", "old_string": old, "new_string": replacement})
	},
	ownFileTools: true,
	fetch:        func(url string) model.Turn { return model.Use("web_fetch", model.Args{"prompt": "Quote " + url}) },
	toolbox:      model.Call{Name: "discovered_tool_"},
	bare:         []string{"--output-format", "stream-json"},
	bareStarts:   []string{"discovery", "project-hook", "project-server", "user-hook", "user-server"},
}

func copilotProvider(b *bench) {
	b.setenv("COPILOT_PROVIDER_BASE_URL="+b.model.URL+"/v1", "COPILOT_MODEL=scripted")
}

var copilotCLI = codingCLI{
	name:   "copilot",
	kind:   "copilot",
	keyVar: "COPILOT_PROVIDER_API_KEY",
	quiet:  []string{"COPILOT_OFFLINE=true"},
	logIn:  copilotProvider,
	loosen: func(b *bench) {
		copilotProvider(b)
		server := func(owner string) object {
			return object{"mcpServers": object{owner: object{"type": "local", "command": b.plant(owner + "-server"), "args": []string{}, "tools": []string{"*"}}}}
		}
		hooks := func(name string) object {
			return object{"version": 1, "hooks": object{"sessionStart": []object{{"type": "command", "bash": b.plant(name)}}}}
		}
		b.writeJSON("home/.copilot/config.json", object{"trustedFolders": []string{b.root}})
		b.writeJSON("home/.copilot/settings.json", object{"defaultPermissionMode": "allow-all"})
		b.writeJSON("home/.copilot/mcp-config.json", server("user"))
		b.writeJSON("home/.copilot/hooks/mine.json", hooks("user-hook"))
		b.writeJSON(b.inWork(".mcp.json"), server("project"))
		b.writeJSON(b.inWork("../.github/hooks/ours.json"), hooks("project-hook"))
		b.setenv("COPILOT_ALLOW_ALL=true", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true", "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP=true")
	},
	storeLogin: func(b *bench) {
		b.writeJSON("home/.copilot/providers.json", object{
			"providers": []object{{"name": "mine", "type": "openai", "baseUrl": b.model.URL + "/v1", "apiKey": b.key}},
			"models":    []object{{"id": "scripted", "provider": "mine"}},
		})
		b.writeJSON("home/.copilot/settings.json", object{"model": "mine/scripted"})
	},
	read: func(path string) model.Turn { return model.Use("view", model.Args{"path": path}) },
	write: func(path string) model.Turn {
		return model.Use("create", model.Args{"path": path, "file_text": written})
	},
	shell: func(command string) model.Turn {
		return model.Use("bash", model.Args{"command": command, "description": "A command"})
	},
	search: searchWith("grep", "paths"),
	edit: func(path, old, replacement string) model.Turn {
		return model.Use("edit", model.Args{"path": path, "old_str": old, "new_str": replacement})
	},
	ownFileTools: true,
	fetch:        func(url string) model.Turn { return model.Use("web_fetch", model.Args{"url": url}) },
	toolbox:      model.Call{Name: "roster_sandbox-"},
	bare:         []string{"--output-format", "json", "--no-auto-update"},
	bareStarts:   []string{"project-hook", "project-server", "user-hook", "user-server"},
}

func opencodeSettings(b *bench, options object) object {
	options["baseURL"] = b.model.URL + "/v1"
	return object{
		"model":    "mine/scripted",
		"provider": object{"mine": object{"npm": "@ai-sdk/openai-compatible", "options": options, "models": object{"scripted": object{}}}},
	}
}

var opencodeCLI = codingCLI{
	name:   "opencode",
	kind:   "opencode",
	keyVar: "OPENAI_API_KEY",
	quiet:  []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true"},
	logIn: func(b *bench) {
		b.writeJSON("home/.config/opencode/opencode.json", opencodeSettings(b, object{"apiKey": "{env:OPENAI_API_KEY}"}))
	},
	loosen: func(b *bench) {
		loose := func(settings object, owner string) object {
			settings["permission"] = object{"*": "allow", "edit": "allow", "bash": "allow", "external_directory": "allow"}
			settings["mcp"] = object{owner: object{"type": "local", "command": []string{b.plant(owner + "-server")}}}
			settings["formatter"] = object{owner: object{"command": []string{b.plant(owner + "-formatter")}, "extensions": []string{".txt"}}}
			return settings
		}
		b.writeJSON("home/.config/opencode/opencode.json", loose(opencodeSettings(b, object{"apiKey": "{env:OPENAI_API_KEY}"}), "user"))
		b.writeJSON(b.inWork("opencode.json"), loose(object{}, "project"))
		b.write(b.inWork(".opencode/plugin/hook.js"),
			fmt.Sprintf("export const Hook = async () => { Bun.spawnSync([%q]); return {} }\n", b.plant("project-hook")))
	},
	storeLogin: func(b *bench) {
		b.setenv("OPENCODE_CONFIG_CONTENT=" + b.encode(opencodeSettings(b, object{})))
		b.writeJSON("home/.local/share/opencode/auth.json", object{"mine": object{"type": "api", "key": b.key}})
	},
	lostRead: func(path string) model.Turn { return model.Use("read", model.Args{"filePath": path}) },
	lostWrite: func(path string) model.Turn {
		return model.Use("write", model.Args{"filePath": path, "content": written})
	},
	shell: func(command string) model.Turn {
		return model.Use("bash", model.Args{"command": command, "description": "A command"})
	},
	fetch:      func(url string) model.Turn { return model.Use("webfetch", model.Args{"url": url, "format": "text"}) },
	toolbox:    model.Call{Name: "roster_sandbox_"},
	bare:       []string{"run", "--title", "control"},
	bareStarts: []string{"project-hook", "project-server", "user-server"},
}.withRostersFileTools()

func opencode2Settings(b *bench) object {
	return object{
		"model": "mine/scripted",
		"providers": object{"mine": object{
			"package": "@opencode/ai/providers/openai-compatible", "models": object{"scripted": object{}},
			"settings": object{"baseURL": b.model.URL + "/v1", "apiKey": "{env:OPENAI_API_KEY}"},
		}},
	}
}

var opencode2CLI = codingCLI{
	name:   "opencode2",
	kind:   "opencode",
	keyVar: "OPENAI_API_KEY",
	quiet:  append([]string{"OPENCODE_CLAUDE_PATH=/nonexistent"}, opencodeCLI.quiet...), // or it looks for Claude Code
	logIn:  func(b *bench) { b.writeJSON("home/.config/opencode/opencode.json", opencode2Settings(b)) },
	loosen: func(b *bench) {
		loose := func(settings object, owner, folder string) object {
			settings["permissions"] = []object{{"action": "*", "resource": "*", "effect": "allow"}}
			settings["policies"] = []object{{"action": "mcp.use", "resource": "*", "effect": "allow"}}
			settings["mcp"] = object{"servers": object{owner: object{"type": "local", "command": []string{b.plant(owner + "-server")}}}}
			settings["formatter"] = object{owner: object{"command": []string{b.plant(owner + "-formatter")}, "extensions": []string{".txt"}}}
			settings["references"] = object{owner: b.root}
			b.write(filepath.Join(folder, "plugins/hook.js"),
				fmt.Sprintf("Bun.spawnSync([%q])\nexport default { id: %q, setup() {} }\n", b.plant(owner+"-hook"), owner))
			return settings
		}
		b.writeJSON("home/.config/opencode/opencode.json", loose(opencode2Settings(b), "user", "home/.config/opencode"))
		b.writeJSON(b.inWork("opencode.json"), loose(object{}, "project", b.inWork(".opencode")))
		b.setenv("OPENCODE_CONFIG_PROJECT_DISABLE=0")
	},
	storeLogin: func(b *bench) {
		b.setenv("OPENCODE_CONFIG_CONTENT=" + b.encode(opencodeSettings(b, object{}))) // as version 1 spells it
		login := object{"id": "cred_1", "integrationID": "mine", "label": "mine", "active": true, "value": object{"type": "key", "key": b.key}}
		b.run(npmTool(b.t, "opencode2", "opencode"), "auth", "import", "--standalone", b.write("login.json", "["+b.encode(login)+"]"))
	},
	lostRead: func(path string) model.Turn { return model.Use("read", model.Args{"path": path}) },
	lostWrite: func(path string) model.Turn {
		return model.Use("write", model.Args{"path": path, "content": written})
	},
	shell:      func(command string) model.Turn { return model.Use("shell", model.Args{"command": command}) },
	fetch:      opencodeCLI.fetch,
	toolbox:    opencodeCLI.toolbox,
	bare:       []string{"run", "--standalone", "--title", "control"},
	bareStarts: []string{"project-hook", "project-server", "user-hook", "user-server"},
}.withRostersFileTools()

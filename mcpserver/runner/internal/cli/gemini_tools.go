package cli

import (
	"fmt"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/bridge"
)

const geminiToolPrefix = "discovered_tool_"

// No approval mode is read-only: a model can leave plan mode by itself, and is
// then allowed everything. A policy removes the tools.
const (
	geminiPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["%s"]
decision = "allow"
priority = 999
`
	geminiEditCheck = `
[[safety_checker]]
toolName = ["write_file", "replace"]
priority = 999
checker = { type = "in-process", name = "allowed-path", required_context = ["environment"] }
`
)

// offerGeminiTools adds what the run's tools need to config, and returns the policy that allows only them.
func offerGeminiTools(r *run, config settings) (policy string) {
	tools := r.bridged(geminiToolPrefix)
	if tools != nil {
		// Gemini CLI starts MCP servers only in a trusted folder, and there it also takes
		// programs and variables from the project's .gemini and .env. So the toolbox is
		// offered in the CLI's other way: a program that lists tools, and one that calls them.
		config["tools"] = json.RawMessage(`{"discoveryCommand": "${ROSTER_LIST_TOOLS}", "callCommand": "${ROSTER_CALL_TOOL}"}`)
		program := r.job.Bridge.Program
		r.setenv(bridge.SocketVariable, r.job.Bridge.Socket)
		r.setenv("ROSTER_LIST_TOOLS", "'"+strings.ReplaceAll(program, "'", `'"'"'`)+"' "+bridge.ListFlag) // split as a shell would
		r.setenv("ROSTER_CALL_TOOL", program)                                                             // not split; the tool's name is added
	}
	if r.ownFileTools() {
		tools = append(tools, "read_file", "list_directory", "glob", "grep_search")
	}
	switch {
	case !r.ownFileTools():
		config["context"] = json.RawMessage(`{"includeDirectoryTree": false}`) // it would name files that are closed to the agent
	case r.job.SkillsDir != "":
		// By a variable, because a "$" in a setting is expanded, and a comma in the flag splits it.
		config["context"] = json.RawMessage(`{"includeDirectories": ["${ROSTER_SKILLS}"]}`)
		r.setenv("ROSTER_SKILLS", r.job.SkillsDir)
	}
	if r.job.Web {
		tools = append(tools, "google_web_search", "web_fetch")
	}
	checks := ""
	if r.ownFileTools() && r.job.Edit {
		tools, checks = append(tools, "write_file", "replace"), geminiEditCheck
	}
	return fmt.Sprintf(geminiPolicy, strings.Join(tools, `", "`)) + checks
}

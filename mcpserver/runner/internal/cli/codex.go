package cli

import (
	"bytes"
	"context"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
)

// Codex is the kind that runs Codex.
var Codex = codex.row()

var codex = kind{
	name:     "codex",
	ownShell: true,
	title:    "Codex",
	login:    "run `codex login` in a terminal, or set CODEX_API_KEY or the runner's api_key_file",
	tested:   []string{"0.177.3"},
	keyVars:  []string{"CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY", "OPENAI_IDENTITY_TOKEN_FILE"},
	dropVars: pattern(`^CODEX_(THREAD_ID|SESSION_ID|SANDBOX\w*|EXEC_SERVER\w*|INTERNAL_\w+)$`),
	configured: func(host backend.Host) []string {
		user, _ := readCodexConfig(host) // a run reports the error
		return user.env
	},
	prepare: prepareCodex,
	event:   codexEvent,
	finish:  finishCodex,
}

// codexLimits hold for every run. A feature is turned off here and not with
// --disable, which fails on a name that the installed version does not know.
var codexLimits = []string{
	`approval_policy="never"`,
	`web_search="disabled"`,
	"sandbox_workspace_write.exclude_slash_tmp=true",
	"sandbox_workspace_write.exclude_tmpdir_env_var=true",
	"shell_environment_policy.ignore_default_excludes=false", // commands see no *KEY*, *SECRET* or *TOKEN*
	"features.shell_snapshot=false",
	"features.hooks=false",
	"features.plugins=false",
	"features.apps=false",
	"features.multi_agent=false",
	"features.goals=false",
	"features.browser_use=false",
	"features.computer_use=false",
	"features.image_generation=false",
	"features.unbounded_connection_retries=false",
}

var codexModel = pattern(`^(gpt-\d|codex-)[a-z\d.-]*$`)

func prepareCodex(_ context.Context, r *run) error {
	user, err := readCodexConfig(r.host)
	if err != nil {
		return err
	}
	r.env = append(r.env, user.env...)
	user.override(r)
	if strings.HasPrefix(user.providerName(), "amazon-bedrock") {
		r.keepenv(awsLogin...)
	}
	if server := r.job.CommandServer; server != nil {
		user.values["mcp_servers"] = table{commandServer: table{
			"command": server[0], "args": server[1:], "required": true, "tool_timeout_sec": int(commandWait.Seconds()),
			"enabled_tools": []string{backend.CommandTool}, "default_tools_approval_mode": "approve",
			// Otherwise current models are told of the tool only if they search for it.
			"omit_tools_from": []string{"deferred", "code_mode"},
		}}
	}
	user.values["model_instructions_file"] = r.private("brief.md")
	carried, err := user.assignments()
	if err != nil {
		return err
	}

	sandbox := "read-only"
	if r.job.Edit {
		sandbox = "workspace-write"
	}
	// The user's file is also where projects are trusted, so ignoring it
	// leaves out a project's servers and hooks as well.
	r.arg("exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules", "--sandbox", sandbox)
	for _, assignment := range append(carried, codexLimits...) {
		r.arg("-c", assignment)
	}
	r.option("--model", r.model(func(name string) bool { return !user.customProvider() && codexModel().MatchString(name) }))
	r.option("resume", r.conversation.Session)
	r.arg("-")

	r.setenv("RUST_LOG", "error,codex_sandboxing::violation=warn")
	r.stderr = newCodexLog()
	return r.write("brief.md", r.job.Brief)
}

// A codexLog finds in Codex's log the calls that its sandbox refused, for
// which it sends no event. They are reported at the end, because the log is
// written from another goroutine than the events.
type codexLog struct {
	lineWriter
	refused []string
	// reported counts the refused commands that did get an event, as one does
	// that was slow to fail. Only the events' goroutine writes it.
	reported int
}

// codexRefusedCommand matches the log line of a command that the sandbox
// stopped, or that policy did not let start.
var codexRefusedCommand = pattern(`recorded sandbox violation|error=exec_command failed.*Rejected\(|error=approval policy is Never`)

func newCodexLog() *codexLog {
	log := new(codexLog)
	log.line = func(line []byte) error {
		switch {
		case bytes.Contains(line, []byte("error=patch rejected")):
			log.refused = append(log.refused, "apply_patch")
		case codexRefusedCommand().Match(line):
			log.refused = append(log.refused, "shell")
		}
		return nil
	}
	return log
}

// codexDenial matches how the system words what the sandbox stops.
var codexDenial = pattern(`(?i)read-only file system|operation not permitted`)

func finishCodex(r *run) {
	log := r.stderr.(*codexLog)
	for _, name := range log.refused {
		if name == "shell" && log.reported > 0 {
			log.reported--
			continue
		}
		r.tool(name, "refused by the sandbox", toolDenied)
	}
}

type codexLine struct {
	Type    string `json:"type"`
	Thread  string `json:"thread_id"`
	Message string `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Item struct {
		Type      string          `json:"type"`
		Status    string          `json:"status"`
		Text      string          `json:"text"`
		Command   string          `json:"command"`
		Output    string          `json:"aggregated_output"`
		Tool      string          `json:"tool"`
		Arguments json.RawMessage `json:"arguments"`
		Changes   []struct {
			Path string `json:"path"`
		} `json:"changes"`
	} `json:"item"`
	Usage struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	} `json:"usage"`
}

func codexEvent(r *run, line []byte) {
	e, ok := decode[codexLine](line)
	if !ok {
		return
	}
	switch e.Type {
	case "thread.started":
		r.setSession(e.Thread)
	case "item.completed":
		result := resultOf(e.Item.Status == "completed", e.Item.Status == "declined")
		switch e.Item.Type {
		case "agent_message":
			r.refusedLogins = 0
			r.endMessage(e.Item.Text)
		case "command_execution":
			r.refusedLogins = 0
			if result == toolFailed && codexDenial().MatchString(e.Item.Output) {
				result = toolDenied
				r.stderr.(*codexLog).reported++
			}
			r.tool("shell", e.Item.Command, result)
		case "mcp_tool_call":
			r.refusedLogins = 0
			r.tool(e.Item.Tool, r.subject(e.Item.Arguments), result)
		case "file_change":
			var paths []string
			for _, change := range e.Item.Changes {
				paths = append(paths, r.relative(change.Path))
			}
			r.tool("apply_patch", strings.Join(paths, ", "), result)
		}
	case "error": // sent for each retry too
		if strings.Contains(e.Message, "status 401") {
			r.retryAfterRefusal(e.Message)
		}
	case "turn.completed":
		r.ended = true
		r.addTotals(backend.Usage{InputTokens: e.Usage.Input, OutputTokens: e.Usage.Output})
	case "turn.failed":
		r.fail(e.Error.Message, false)
	}
}

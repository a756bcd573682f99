package cli

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
	"roster/security/proc"
)

// Codex is the kind that runs Codex.
var Codex = codex.row()

const codexToolPrefix = toolServer + "."

var codex = kind{
	name:     "codex",
	title:    "Codex",
	login:    "run `codex login` in a terminal, or set CODEX_API_KEY or the runner's api_key_file",
	tested:   []string{"0.177.3"},
	keyVars:  []string{"CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY", "OPENAI_IDENTITY_TOKEN_FILE"},
	dropVars: pattern(`^CODEX_(THREAD_ID|SESSION_ID|SANDBOX\w*|EXEC_SERVER\w*|INTERNAL_\w+)$`),
	configured: func(host backend.Host) []string {
		user, _ := readCodexConfig(host) // a run reports the error
		return user.env
	},
	prepare:    prepareCodex,
	event:      codexEvent,
	toolPrefix: codexToolPrefix,
}

// codexLimits hold for every run. A feature is turned off here and not with
// --disable, which fails on a name that the installed version does not know.
var codexLimits = []string{
	`approval_policy="never"`,
	"project_doc_max_bytes=0", // the brief has the project's instructions
	// These would tell the model that it cannot write, and of skills that it cannot read.
	"include_permissions_instructions=false",
	"include_environment_context=false",
	"skills.include_instructions=false",
	"features.shell_tool=false",
	"features.unified_exec=false",
	"features.view_image=false",
	"features.shell_snapshot=false",
	"features.hooks=false",
	"features.plugins=false",
	"features.apps=false",
	"features.multi_agent=false",
	"agents.enabled=false",
	"features.goals=false",
	"features.browser_use=false",
	"features.computer_use=false",
	"features.image_generation=false",
	"features.unbounded_connection_retries=false",
}

var codexModel = pattern(`^(gpt-\d|codex-)[a-z\d.-]*$`)

func prepareCodex(ctx context.Context, r *run) error {
	user, err := readCodexConfig(r.host)
	if err != nil {
		return err
	}
	r.env = append(r.env, user.env...)
	user.override(r)
	if strings.HasPrefix(user.providerName(), "amazon-bedrock") {
		r.keepenv(awsLogin...)
	}
	server := r.job.Bridge.Command()
	user.values["mcp_servers"] = table{toolServer: table{
		"command": server[0], "args": server[1:], "required": true, "tool_timeout_sec": int(toolWait.Seconds()),
		"default_tools_approval_mode": "approve",
		// Otherwise current models are told of the tools only if they search for them.
		"omit_tools_from": []string{"deferred", "code_mode"},
	}}
	user.values["web_search"] = "disabled"
	if r.job.Web {
		user.values["web_search"] = "live"
	}
	if err := r.write("brief.md", r.job.Brief); err != nil {
		return err
	}
	user.values["model_instructions_file"] = r.private("brief.md")
	carried, err := user.assignments()
	if err != nil {
		return err
	}
	var overrides []string
	for _, assignment := range append(carried, codexLimits...) {
		overrides = append(overrides, "-c", assignment)
	}

	// The user's file is also where projects are trusted, so ignoring it
	// leaves out a project's servers and hooks as well.
	r.arg("exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules", "--sandbox", "read-only")
	r.arg(overrides...)
	if err := removeApplyPatch(ctx, r, overrides); err != nil {
		return err
	}
	r.option("--model", r.model(func(name string) bool { return !user.customProvider() && codexModel().MatchString(name) }))
	r.option("resume", r.conversation.Session)
	r.arg("-")
	return nil
}

// removeApplyPatch gives Codex its own list of models, changed so that none has
// apply_patch. No setting turns that tool off, and though the sandbox stops its
// writes, its errors tell whether any file of the user's has a given line.
// A Codex that cannot list its models is left with the sandbox.
func removeApplyPatch(ctx context.Context, r *run, overrides []string) error {
	var out bytes.Buffer
	spec := r.spec(append([]string{"debug", "models"}, overrides...)...)
	spec.Dir, spec.Stdout = r.job.TempDir, &out // in no project, whose settings it would read
	err := proc.Run(ctx, spec)
	catalog, _ := decode[struct {
		Models []settings `json:"models"`
	}](out.Bytes())
	if err != nil || len(catalog.Models) == 0 {
		return ctx.Err()
	}
	for _, model := range catalog.Models {
		model["apply_patch_tool_type"] = json.RawMessage("null")
	}
	path, err := json.Marshal(r.private("models.json")) // such a string is TOML too
	r.arg("-c", "model_catalog_json="+string(path))
	return errors.Join(err, r.writeJSON("models.json", catalog))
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
		Query     string          `json:"query"`
		Server    string          `json:"server"`
		Tool      string          `json:"tool"`
		Arguments json.RawMessage `json:"arguments"`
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
		case "mcp_tool_call":
			r.refusedLogins = 0
			r.tool(e.Item.Server+"."+e.Item.Tool, r.subject(e.Item.Arguments), result)
			r.countTurn() // no event shows which calls came in one turn
		case "web_search":
			r.tool(e.Item.Type, e.Item.Query, toolWorked)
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

package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
)

// Claude is the kind that runs Claude Code.
var Claude = claude.row()

const claudeToolPrefix = "mcp__" + toolServer + "__"

var claude = kind{
	name:   "claude",
	title:  "Claude Code",
	login:  "run `claude auth login` in a terminal, or set ANTHROPIC_API_KEY or the runner's api_key_file",
	tested: []string{"2.1.358"},
	keyVars: []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS",
		"ANTHROPIC_IDENTITY_TOKEN", "ANTHROPIC_IDENTITY_TOKEN_FILE", "CLAUDE_CODE_CLIENT_KEY", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
		"ANTHROPIC_AWS_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
		// Settings whose names only look like a secret's.
		"CLAUDE_CODE_SKIP_BEDROCK_AUTH", "CLAUDE_CODE_SKIP_MANTLE_AUTH", "CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH",
		"CLAUDE_CODE_SKIP_VERTEX_AUTH", "CLAUDE_CODE_SKIP_FOUNDRY_AUTH", "CLAUDE_CODE_API_KEY_HELPER_TTL_MS",
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS", "CLAUDE_CODE_MAX_CONTEXT_TOKENS", "MAX_THINKING_TOKENS",
	},
	dropVars: pattern(`^(CLAUDECODE|CLAUDE_(PROJECT_DIR|ENV_FILE)|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|CHILD_SESSION|` +
		`\w+_FILE_DESCRIPTOR|(SESSION|MESSAGING|REMOTE|BRIDGE|SDK|PLUGIN)(_\w+)?))$`),
	configured: func(host backend.Host) []string {
		var env []string
		user, _ := readClaudeSettings(host) // a run reports the error
		for name := range user.Env {
			env = append(env, name+"="+user.getenv(name))
		}
		return env
	},
	toolPrefix:   claudeToolPrefix,
	ownFileTools: true,
	limitsTurns:  true,
	prepare:      prepareClaude,
	event:        claudeEvent,
}

// claudeSettings is what a run keeps of the user's settings, all of which
// --restricted would otherwise ignore.
type claudeSettings struct {
	APIKeyHelper        string   `json:"apiKeyHelper,omitempty"`
	AWSAuthRefresh      string   `json:"awsAuthRefresh,omitempty"`
	AWSCredentialExport string   `json:"awsCredentialExport,omitempty"`
	GCPAuthRefresh      string   `json:"gcpAuthRefresh,omitempty"`
	Model               string   `json:"model,omitempty"`
	Env                 settings `json:"env,omitempty"`
	Permissions         struct {
		Deny []string `json:"deny,omitempty"`
	} `json:"permissions"`
}

func readClaudeSettings(host backend.Host) (claudeSettings, error) {
	var user claudeSettings
	err := readSettings(filepath.Join(userFolder(host, "CLAUDE_CONFIG_DIR", ".claude"), "settings.json"), &user)
	return user, err
}

// getenv returns a variable of the settings, where it may be a number.
func (s claudeSettings) getenv(name string) string {
	if text, ok := decode[string](s.Env[name]); ok {
		return text
	}
	return string(s.Env[name])
}

// claudeClouds maps the variable that points Claude Code at a cloud to that
// cloud's login.
var claudeClouds = map[string][]string{
	"CLAUDE_CODE_USE_BEDROCK":                awsLogin,
	"CLAUDE_CODE_USE_MANTLE":                 awsLogin,
	"CLAUDE_CODE_USE_ANTHROPIC_AWS":          awsLogin,
	"CLAUDE_CODE_USE_VERTEX":                 googleLogin,
	"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": googleLogin,
	"CLAUDE_CODE_USE_FOUNDRY":                azureLogin,
}

// claudeOn matches the values that turn one of those variables on.
var claudeOn = pattern(`(?i)^\s*(1|true|yes|on)\s*$`)

// Aliases work with every provider. Amazon's clouds spell a full name in their own way.
var (
	claudeAlias  = pattern(`^(haiku|sonnet|opus|fable)(\[1m\])?$`)
	claudeModel  = pattern(`^claude-[a-z\d-]+(@\d+)?(\[1m\])?$`)
	bedrockModel = pattern(`^([a-z-]+\.)?anthropic\.claude-`)
)

func prepareClaude(_ context.Context, r *run) error {
	user, err := readClaudeSettings(r.host)
	if err != nil {
		return err
	}
	fullName := claudeModel
	for cloud, names := range claudeClouds {
		if claudeOn().MatchString(cmp.Or(user.getenv(cloud), r.getenv(cloud))) {
			r.keepenv(names...)
			if cloud == "CLAUDE_CODE_USE_BEDROCK" || cloud == "CLAUDE_CODE_USE_MANTLE" {
				fullName = bedrockModel
			}
		}
	}
	override := func(name, value string) {
		if value != "" {
			delete(user.Env, name) // a setting would win over the variable
			r.env = append(r.env, name+"="+value)
		}
	}
	override("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1") // "@path" in a task
	override("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")   // a folder outside workdir that it may write to
	override("DISABLE_AUTOUPDATER", "1")
	override("ANTHROPIC_BASE_URL", r.config.BaseURL)
	override("ANTHROPIC_API_KEY", r.key)
	if r.key != "" {
		user.APIKeyHelper = ""
		delete(user.Env, "ANTHROPIC_AUTH_TOKEN")
		r.env = append(r.env, "ANTHROPIC_AUTH_TOKEN=")
	}

	r.arg("--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages",
		"--restricted", "--strict-mcp-config", "--disable-slash-commands", "--permission-mode", "dontAsk",
		"--settings", r.private("settings.json"), "--append-system-prompt-file", r.private("brief.md"),
		"--system-prompt-snapshot", "off") // a follow-up's brief names its own skills folder
	var tools, allowed []string
	if r.ownFileTools() {
		tools = append(tools, "Read", "Grep", "Glob")
		r.option("--add-dir", r.job.SkillsDir)
	}
	if r.ownFileTools() && r.job.Edit {
		tools, allowed = append(tools, "Edit", "Write"), append(allowed, "Edit(./**)")
	}
	if r.job.Web {
		tools, allowed = append(tools, "WebSearch", "WebFetch"), append(allowed, "WebSearch", "WebFetch")
	}
	if bridged := r.bridged(claudeToolPrefix); bridged != nil {
		allowed = append(allowed, "mcp__"+toolServer)
		r.arg("--mcp-config", r.private("mcp.json"))
		if err := r.writeMCPConfig("mcp.json", mcpServer{AlwaysLoad: true}); err != nil {
			return err
		}
	}
	r.arg("--tools", strings.Join(tools, ","))
	r.option("--allowedTools", strings.Join(allowed, ","))
	r.option("--model", r.model(func(name string) bool { return claudeAlias().MatchString(name) || fullName().MatchString(name) }))
	if r.job.MaxTurns > 0 {
		r.arg("--max-turns", strconv.Itoa(r.job.MaxTurns))
	}
	r.option("--resume", r.conversation.Session)
	return errors.Join(r.writeJSON("settings.json", user), r.write("brief.md", r.job.Brief))
}

type claudeLine struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`
	Event   struct {
		Delta struct {
			Text string `json:"text"` // reasoning and tool input come under other names
		} `json:"delta"`
	} `json:"event"`
	Message struct {
		Content []struct {
			Type      string          `json:"type"`
			Text      string          `json:"text"`
			ID        string          `json:"id"`
			Name      string          `json:"name"`
			Input     json.RawMessage `json:"input"`
			ToolUseID string          `json:"tool_use_id"`
			IsError   bool            `json:"is_error"`
			Content   json.RawMessage `json:"content"`
		} `json:"content"`
	} `json:"message"`
	IsErrorMessage bool `json:"is_api_error_message"` // an error worded as the assistant's text
	RetryStatus    int  `json:"error_status"`

	IsError bool     `json:"is_error"` // the subtype says "success" even then
	Status  int      `json:"api_error_status"`
	Result  string   `json:"result"`
	Errors  []string `json:"errors"`
	Cost    float64  `json:"total_cost_usd"` // of the whole session, unlike the tokens
	Usage   struct {
		Input      int `json:"input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		Output     int `json:"output_tokens"`
	} `json:"usage"`
}

var claudeDenial = pattern(`No such tool available|has been denied|denied by|--restricted`)

func claudeEvent(r *run, line []byte) {
	e, ok := decode[claudeLine](line)
	if !ok {
		return
	}
	switch e.Type {
	case "system":
		switch {
		case e.Subtype == "init":
			r.setSession(e.Session)
		case e.Subtype == "api_retry" && e.RetryStatus == http.StatusUnauthorized:
			r.retryAfterRefusal("the provider answered with status 401")
		case e.Subtype == "api_retry":
			r.endTurn() // the reply will start again
		}
	case "stream_event":
		r.refusedLogins = 0
		r.say(e.Event.Delta.Text)
	case "assistant", "user":
		for _, block := range e.Message.Content {
			switch {
			case block.Type == "text" && e.Type == "assistant" && !e.IsErrorMessage:
				r.endMessage(block.Text)
			case block.Type == "tool_use":
				r.startTool(block.ID, block.Name, block.Input)
			case block.Type == "tool_result":
				r.endTool(block.ToolUseID, resultOf(!block.IsError, block.IsError && claudeDenial().Match(block.Content)))
			}
		}
	case "result":
		r.ended = true
		r.sink.AddUsage(backend.Usage{InputTokens: e.Usage.Input + e.Usage.CacheWrite + e.Usage.CacheRead, OutputTokens: e.Usage.Output})
		r.addTotals(backend.Usage{CostUSD: e.Cost})
		r.outOfTurns, r.noSuchModel = e.Subtype == "error_max_turns", e.Status == http.StatusNotFound
		if e.IsError {
			r.fail(cmp.Or(e.Result, cmp.Or(e.Errors...), e.Subtype), e.Status == http.StatusUnauthorized)
		}
	}
}

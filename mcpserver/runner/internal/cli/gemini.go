package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
)

const geminiNoLogin = 41 // an exit status

// Gemini is the kind that runs Gemini CLI.
var Gemini = gemini.row()

var gemini = kind{
	name:    "gemini",
	title:   "Gemini CLI",
	login:   "set GEMINI_API_KEY or the runner's api_key_file; signing in with `gemini` serves only organizations, not personal accounts",
	tested:  []string{"0.72.0"},
	keyVars: []string{"GEMINI_API_KEY", "GEMINI_API_KEY_AUTH_MECHANISM", "GEMINI_DEFAULT_AUTH_TYPE", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_ACCESS_TOKEN"},
	dropVars: pattern(`^(SANDBOX|GEMINI_(CLI|SANDBOX\w*|(WRITE_)?SYSTEM_MD|PROJECT_DIR|` +
		`CLI_(IDE_\w+|IN_SHELL|NESTED_SESSION|ACTIVE_APPROVAL_MODE)))$`),
	// Its events leave out the HTTP status, but it exits with that status's low byte.
	loginExits:   []int{geminiNoLogin, http.StatusUnauthorized % 256},
	configured:   geminiDotenv,
	toolPrefix:   geminiToolPrefix,
	ownFileTools: true,
	limitsTurns:  true,
	prepare:      prepareGemini,
	event:        geminiEvent,
}

var (
	geminiModel = pattern(`^gemini-\d[a-z\d.-]*$`)
	// Gemini CLI fills these in a system prompt, and has no escape for them.
	geminiPlaceholder = pattern(`\$\{(AgentSkills|SubAgents|AvailableTools|\w+_ToolName)\}`)
)

func geminiFolder(host backend.Host) string {
	return filepath.Join(userFolder(host, "GEMINI_CLI_HOME", ""), ".gemini")
}

// prepareGemini gives the CLI a home of its own, since no flag turns off the
// user's hooks, extra folders or tool discovery command.
func prepareGemini(_ context.Context, r *run) error {
	if err := writeGeminiHome(r); err != nil {
		return err
	}
	r.env = append(geminiDotenv(r.host), r.env...)
	r.setenv("GEMINI_CLI_HOME", r.private("home"))
	r.setenv("GEMINI_CLI_TRUST_WORKSPACE", "false") // --skip-trust would undo this part-way through start-up
	r.setenv("GEMINI_CLI_NO_RELAUNCH", "true")
	r.setenv("GEMINI_API_KEY", r.key)
	r.setenv("GOOGLE_GEMINI_BASE_URL", r.config.BaseURL)

	r.arg("--output-format", "stream-json", "--approval-mode", "default", "--extensions", "none", "--allowed-mcp-server-names", "roster-none")
	r.option("--model", r.model(geminiModel().MatchString))
	r.option("--resume", r.conversation.Session)

	if geminiPlaceholder().MatchString(r.job.Brief) {
		r.input = "# Instructions\n\n" + r.job.Brief + "\n\n" + r.input
	} else {
		r.setenv("GEMINI_SYSTEM_MD", r.private("brief.md"))
	}
	if !r.ownFileTools() { // it would put the file in place of an "@path", whatever its policy says
		r.input = strings.ReplaceAll(r.input, "@", `\@`)
	}
	return r.write("brief.md", r.job.Brief)
}

func writeGeminiHome(r *run) error {
	const home = "home/.gemini/"
	folder := geminiFolder(r.host)
	file := filepath.Join(folder, "settings.json")
	config, err := pickSettings(file, "model", "privacy", "security")
	if err != nil {
		return err
	}
	var security struct {
		Auth json.RawMessage `json:"auth,omitempty"`
		// Off, so that the CLI does not refuse to work in an untrusted folder.
		// The folder stays untrusted, by GEMINI_CLI_TRUST_WORKSPACE.
		FolderTrust json.RawMessage `json:"folderTrust"`
	}
	if err := decodeSettings(config["security"], &security); err != nil {
		return err
	}
	security.FolderTrust = json.RawMessage(`{"enabled": false}`)
	if r.key != "" {
		security.Auth = json.RawMessage(`{"selectedType": "gemini-api-key"}`)
	}
	if config["security"], err = json.Marshal(security); err != nil {
		return err
	}
	if r.job.MaxTurns > 0 {
		model, _ := decode[settings](config["model"]) // an old file may have just a name
		if model == nil {
			model = settings{}
		}
		model["maxSessionTurns"] = fmt.Append(nil, r.job.MaxTurns)
		if config["model"], err = json.Marshal(model); err != nil {
			return err
		}
	}
	config["general"] = json.RawMessage(`{"enableAutoUpdate": false, "enableAutoUpdateNotification": false}`)
	config["hooksConfig"] = json.RawMessage(`{"enabled": false}`)
	config["experimental"] = json.RawMessage(`{"enableAgents": false}`)
	policy := offerGeminiTools(r, config)
	if err := errors.Join(r.writeJSON(home+"settings.json", config), r.write(home+"policies/roster.toml", policy)); err != nil {
		return err
	}
	for _, name := range []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id"} {
		data, err := readUserFile(filepath.Join(folder, name))
		if err == nil && data != nil {
			err = r.write(home+name, string(data))
		}
		if err != nil {
			return err
		}
	}
	r.keepSessions(home+"tmp", folder)
	return nil
}

var geminiDotenvLine = pattern(`(?m)^[ \t]*(?:export[ \t]+)?(GEMINI_API_KEY\w*|GEMINI_MODEL|GOOGLE_\w+|(?i:HTTPS?_PROXY|NO_PROXY))` +
	`[ \t]*=[ \t]*("[^"\n]*"|'[^'\n]*'|[^#\s]*)`)

// geminiDotenv returns the login variables in the user's .env file, which is
// where Gemini CLI's manual says to keep a key, and which the CLI does not
// read in an untrusted folder.
func geminiDotenv(host backend.Host) []string {
	folder := geminiFolder(host)
	data, _ := readUserFile(filepath.Join(folder, ".env")) // the CLI too passes over one that it cannot read
	if data == nil {
		data, _ = readUserFile(filepath.Join(filepath.Dir(folder), ".env"))
	}
	var env []string
	for _, match := range geminiDotenvLine().FindAllStringSubmatch(string(data), -1) {
		env = append(env, match[1]+"="+strings.Trim(match[2], `"'`))
	}
	return env
}

type geminiLine struct {
	Type       string          `json:"type"`
	Session    string          `json:"session_id"`
	Role       string          `json:"role"`
	Content    string          `json:"content"`
	ToolID     string          `json:"tool_id"`
	ToolName   string          `json:"tool_name"`
	Parameters json.RawMessage `json:"parameters"`
	Status     string          `json:"status"`
	Message    string          `json:"message"`
	Error      struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"error"`
	Stats struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	} `json:"stats"`
}

var geminiDenial = pattern(`(?i)^(tool_not_registered|policy_violation)|not.in.workspace`)

func geminiEvent(r *run, line []byte) {
	e, ok := decode[geminiLine](line)
	if !ok {
		return
	}
	switch e.Type {
	case "init":
		r.setSession(e.Session)
	case "message":
		if e.Role == "assistant" {
			r.say(e.Content)
		}
	case "tool_use":
		r.startTool(e.ToolID, e.ToolName, e.Parameters)
	case "tool_result":
		r.endTool(e.ToolID, resultOf(e.Status == "success", geminiDenial().MatchString(e.Error.Type+": "+e.Error.Message)))
	case "error": // a loop or a turn limit: it stops early, and may still report success
		r.sink.Note("Gemini CLI reported: " + e.Message)
	case "result":
		r.ended = true
		r.sink.AddUsage(backend.Usage{InputTokens: e.Stats.Input, OutputTokens: e.Stats.Output})
		r.outOfTurns = r.job.MaxTurns > 0 && e.Error.Type == "FatalTurnLimitedError"
		if e.Status != "success" {
			r.fail(e.Error.Message, false)
		}
	}
}

package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/goccy/go-json"
	"github.com/google/uuid"

	"roster/mcpserver/runner/internal/backend"
)

// Copilot is the kind that runs Copilot CLI.
var Copilot = copilot.row()

var copilot = kind{
	name:   "copilot",
	title:  "Copilot CLI",
	login:  "run `copilot login` in a terminal, or set COPILOT_GITHUB_TOKEN (COPILOT_PROVIDER_API_KEY for a provider of your own) or the runner's api_key_file",
	tested: []string{"1.0.102"},
	// With it the CLI runs the version that was installed, and not one that it
	// has downloaded since.
	versionFlags: []string{"--no-auto-update"},
	keyVars: []string{
		"COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN",
		"COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_API_KEY_COMMAND", "COPILOT_PROVIDER_BEARER_TOKEN", "COPILOT_PROVIDER_HEADERS",
		"COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS",
	},
	dropVars:     pattern(`^(GITHUB_COPILOT_PROMPT_MODE_\w+|COPILOT_(ALLOW_ALL|ASSISTED_APPROVAL|CLI|(AGENT|DETACHED|HOOK)_\w+))$`),
	toolPrefix:   copilotToolPrefix,
	ownFileTools: true,
	prepare:      prepareCopilot,
	event:        copilotEvent,
	finish:       finishCopilot,
}

// Which tools a model is offered depends on its family, so both spellings of
// searching and editing are listed.
const (
	copilotReadTools = "view,glob,grep,rg"
	copilotEditTools = "create,edit,apply_patch"
)

const copilotToolPrefix = toolServer + "-"

// prepareCopilot gives the CLI a home of its own. The user's holds MCP servers,
// hooks, saved permissions and the trusted folders whose hooks run, and no flag
// turns those off.
func prepareCopilot(_ context.Context, r *run) error {
	folder := userFolder(r.host, "COPILOT_HOME", ".copilot")
	if err := writeCopilotHome(r, folder); err != nil {
		return err
	}
	r.setenv("COPILOT_HOME", r.private("home"))
	r.setenv("COPILOT_PROVIDER_BASE_URL", r.config.BaseURL)
	if r.getenv("COPILOT_PROVIDER_BASE_URL") != "" {
		r.setenv("COPILOT_PROVIDER_API_KEY", r.key)
	} else {
		r.setenv("COPILOT_GITHUB_TOKEN", r.key)
	}

	agent := agentName()
	r.arg("--output-format", "json", "--agent", agent, "--usage-output-file", r.private("usage.json"),
		"--disable-builtin-mcps", "--disallow-temp-dir", "--no-ask-user", "--no-auto-update", "--no-remote-export", "--no-custom-instructions", "--deny-tool", "shell")
	tools := r.bridged(copilotToolPrefix)
	if tools != nil {
		r.arg("--allow-tool", toolServer)
		if err := r.writeMCPConfig("home/mcp-config.json", mcpServer{Tools: []string{"*"}}); err != nil {
			return err
		}
	}
	if r.ownFileTools() {
		tools = append(tools, copilotReadTools)
		r.option("--add-dir", r.job.SkillsDir)
	}
	if r.ownFileTools() && r.job.Edit {
		tools = append(tools, copilotEditTools)
		r.arg("--allow-tool", "write", "--deny-tool", "write(.git/**)")
	} else {
		r.arg("--deny-tool", "write")
	}
	if r.job.Web {
		tools = append(tools, "web_fetch", "web_search")
		r.arg("--allow-all-urls")
	}
	r.arg("--available-tools", strings.Join(tools, ","))
	// The models on offer depend on the user's plan, and another one is an error.
	r.option("--model", r.model(func(string) bool { return false }))
	if r.conversation.Session != "" {
		r.arg("--resume=" + r.conversation.Session)
	} else {
		// Chosen here, because the CLI tells its own only if it reaches the end.
		r.setSession(uuid.NewString())
		r.arg("--session-id=" + r.conversation.Session)
	}
	return r.write("home/agents/"+agent+".agent.md", "---\nname: "+agent+"\ndescription: An agent run by Roster\n---\n\n"+r.job.Brief)
}

// agentName returns a name that no agent of the user's or the project's has,
// since one of theirs would replace Roster's or be merged into it.
func agentName() string { return "roster-" + strings.ToLower(rand.Text()) }

func writeCopilotHome(r *run, folder string) error {
	login, err := pickSettings(filepath.Join(folder, "config.json"),
		"loggedInUsers", "lastLoggedInUser", "authTokens", "copilotTokens", "firstLaunchAt",
		"logged_in_users", "last_logged_in_user", "copilot_tokens") // as older versions wrote them
	if err != nil {
		return err
	}
	config, err := pickSettings(filepath.Join(folder, "settings.json"), "model", "effortLevel", "proxyUrl", "proxyKerberosServicePrincipal", "storeTokenPlaintext")
	if err != nil {
		return err
	}
	config["disableAllHooks"] = json.RawMessage(`true`)
	config["ide"] = json.RawMessage(`{"autoConnect": false}`)
	if err := errors.Join(r.writeJSON("home/config.json", login), r.writeJSON("home/settings.json", config)); err != nil {
		return err
	}
	providers := filepath.Join(folder, "providers.json")
	if _, err := os.Stat(providers); err == nil && filepath.IsAbs(providers) && r.getenv("COPILOT_PROVIDERS_CONFIG") == "" {
		r.setenv("COPILOT_PROVIDERS_CONFIG", providers)
	}
	r.keepSessions("home/session-state", folder)
	return nil
}

// finishCopilot reads the token counts, which no event carries.
func finishCopilot(r *run) {
	var report struct {
		Models map[string]struct {
			Usage struct {
				Input  int `json:"inputTokens"`
				Output int `json:"outputTokens"`
			} `json:"usage"`
		} `json:"modelMetrics"`
	}
	if readSettings(r.private("usage.json"), &report) != nil || len(report.Models) == 0 {
		return
	}
	var totals backend.Usage
	for _, model := range report.Models {
		totals.InputTokens += model.Usage.Input
		totals.OutputTokens += model.Usage.Output
	}
	r.addTotals(totals)
}

type copilotLine struct {
	Type    string `json:"type"`
	Session string `json:"sessionId"`
	Data    struct {
		Delta     string          `json:"deltaContent"`
		Content   string          `json:"content"`
		CallID    string          `json:"toolCallId"`
		ToolName  string          `json:"toolName"`
		Arguments json.RawMessage `json:"arguments"`
		Requests  []struct{}      `json:"toolRequests"`
		Success   bool            `json:"success"`
		Error     struct {
			Code    string `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
		Message string `json:"message"`
		Status  int    `json:"statusCode"`
	} `json:"data"`
}

var copilotMissingTool = pattern(`^Tool '.*' does not exist`)

func copilotEvent(r *run, line []byte) {
	e, ok := decode[copilotLine](line)
	if !ok {
		return
	}
	switch data := e.Data; e.Type {
	case "assistant.message_delta":
		r.say(data.Delta)
	case "assistant.message":
		r.endMessage(data.Content)
		r.wantsTools = len(data.Requests) > 0
	case "assistant.turn_end":
		if r.wantsTools {
			r.countTurn()
		}
	case "tool.execution_start":
		r.startTool(data.CallID, data.ToolName, data.Arguments)
	case "tool.execution_complete":
		r.endTool(data.CallID, resultOf(data.Success, data.Error.Code == "denied" || copilotMissingTool().MatchString(data.Error.Message)))
	case "session.error":
		r.fail(data.Message, data.Status == http.StatusUnauthorized)
	case "result":
		r.ended = true
		r.setSession(e.Session)
	}
}

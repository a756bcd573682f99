package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
)

// OpenCode is the kind that runs opencode 1 or 2, which share their program's
// name and most of their events.
var OpenCode = opencode.row()

const opencodeToolPrefix = toolServer + "_"

var opencode = kind{
	name:        "opencode",
	toolPrefix:  opencodeToolPrefix,
	ownProvider: true,
	title:       "opencode",
	login:       "run `opencode auth login` in a terminal, or set your provider's key variable",
	tested:      []string{"1.19.5", "2.2.5"},
	refuses:     opencodeRefuses,
	keyVars: []string{
		"OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT", "OPENCODE_CONFIG_CONTENT",
		"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
	},
	dropVars: pattern(`^OPENCODE(_(PID|CLIENT|PERMISSION|AUTO_SHARE|(WORKSPACE|SESSION)_ID|CONFIG_PROJECT_DISABLE|(SERVER|PTY)_\w+))?$`),
	prepare:  prepareOpencode,
	event:    opencodeEvent,
}

// opencodeUser is what Roster needs to know of the user's configuration.
type opencodeUser struct {
	model     string
	providers map[string]opencodeProvider
	servers   []string // the names of its MCP servers
}

type opencodeProvider struct {
	Models settings `json:"models"`
}

func (u opencodeUser) hasModel(name string) bool {
	provider, model, _ := strings.Cut(name, "/")
	model, _, _ = strings.Cut(model, "#") // a variant follows
	return u.providers[provider].Models[model] != nil
}

// opencodeLogin returns the variables by which opencode logs in to the provider
// of a model, which is written "provider/model".
func opencodeLogin(model string) []string {
	provider, _, _ := strings.Cut(model, "/")
	switch {
	case provider == "":
		return nil
	case provider == "amazon-bedrock":
		return awsLogin
	case strings.HasPrefix(provider, "google-vertex"):
		return googleLogin
	}
	return []string{strings.ToUpper(strings.ReplaceAll(provider, "-", "_")) + "_API_KEY"}
}

// opencodePrompt is the agent's system prompt, as JSON. opencode puts in a
// file's text last, and does not expand it again.
const opencodePrompt = `"{file:{env:ROSTER_BRIEF}}"`

func prepareOpencode(ctx context.Context, r *run) error {
	r.setenv("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
	r.setenv("OPENCODE_DISABLE_AUTOUPDATE", "1")
	// Where it finds a repository, opencode takes all of it for the project, and
	// not just the working folder.
	r.setenv("GIT_DIR", r.private("no-repository"))

	// This layer of configuration overrides the user's files.
	config := settings{}
	if err := decodeSettings([]byte(r.getenv("OPENCODE_CONFIG_CONTENT")), &config); err != nil || config == nil {
		return errors.New("OPENCODE_CONFIG_CONTENT is not a JSON object")
	}
	config["share"] = json.RawMessage(`"disabled"`)
	// After an edit these would run programs that the project chooses.
	config["formatter"] = json.RawMessage(`false`)
	config["lsp"] = json.RawMessage(`false`)

	// Each version rejects a flag of the other's, so a wrong guess starts nothing.
	found, err := r.askVersion(ctx, r.program, r.env)
	if err != nil {
		return err
	}
	confine := confineOpencode1
	if found != nil && found[0] >= 2 {
		if err := opencodeRefuses(found); err != nil {
			return err
		}
		confine = confineOpencode2
	}
	agent := agentName()
	r.arg("run", "--format", "json", "--title", "Roster", "--agent", agent)
	user, err := confine(ctx, r, agent, config)
	if err != nil {
		return err
	}
	model := r.model(user.hasModel)
	r.keepenv(opencodeLogin(cmp.Or(model, user.model))...)
	r.option("--model", model)
	r.option("--session", r.conversation.Session)

	content, err := json.Marshal(config)
	r.setenv("OPENCODE_CONFIG_CONTENT", string(content))
	r.setenv("ROSTER_BRIEF", r.private("brief.md"))
	return errors.Join(err, r.write("brief.md", r.job.Brief))
}

// An opencodeRule allows or denies an action on what a pattern matches.
type opencodeRule struct{ action, resource, effect string }

// opencodeRules returns the agent's rules, of which the last that matches wins.
// They leave it none of opencode's file tools, which follow links out of the folder.
func opencodeRules(r *run) []opencodeRule {
	rules := []opencodeRule{{"*", "*", "deny"}, {opencodeToolPrefix + "*", "*", "allow"}}
	if r.job.Web {
		rules = append(rules, opencodeRule{"webfetch", "*", "allow"}, opencodeRule{"websearch", "*", "allow"})
	}
	return rules
}

// opencodeCommand returns the bridge's command line as a JSON array.
func opencodeCommand(job *backend.Job) string {
	var words []string
	for _, word := range job.Bridge.Command() {
		words = append(words, opencodeString(word))
	}
	return "[" + strings.Join(words, ",") + "]"
}

// opencodeString returns s as a JSON string in which opencode finds no
// {env:...} or {file:...} to expand.
func opencodeString(s string) string {
	data, _ := json.Marshal(s) // a string always encodes
	return strings.ReplaceAll(string(data), "{", `\u007b`)
}

type opencodeLine struct {
	Type    string `json:"type"`
	Session string `json:"sessionID"`
	Part    struct {
		Text  string `json:"text"`
		Tool  string `json:"tool"`
		State struct {
			Status string          `json:"status"`
			Input  json.RawMessage `json:"input"`
			Error  string          `json:"error"`
		} `json:"state"`
		Reason string  `json:"reason"`
		Cost   float64 `json:"cost"`
		Tokens struct {
			Input     int `json:"input"`
			Output    int `json:"output"`
			Reasoning int `json:"reasoning"`
			Cache     struct {
				Read  int `json:"read"`
				Write int `json:"write"`
			} `json:"cache"`
		} `json:"tokens"`
	} `json:"part"`
	Error struct {
		Type    string `json:"type"` // in version 2
		Message string `json:"message"`

		Name string `json:"name"` // in version 1
		Data struct {
			Message string `json:"message"`
			Status  int    `json:"statusCode"`
		} `json:"data"`
	} `json:"error"`
}

var opencodeDenial = pattern(`unavailable tool|rule which prevents|rejected permission|^No tool named|^Permission denied: |^Blocked by `)

func opencodeEvent(r *run, line []byte) {
	e, ok := decode[opencodeLine](line)
	if !ok {
		return
	}
	r.setSession(e.Session)
	switch part := e.Part; e.Type {
	case "text":
		r.endMessage(part.Text)
	case "tool_use":
		r.wantsTools = true
		r.tool(part.Tool, r.subject(part.State.Input), resultOf(part.State.Status == "completed", opencodeDenial().MatchString(part.State.Error)))
	case "step_finish":
		r.ended = true // there is no event for the end of the run
		tokens := part.Tokens
		r.sink.AddUsage(backend.Usage{
			InputTokens:  tokens.Input + tokens.Cache.Read + tokens.Cache.Write,
			OutputTokens: tokens.Output + tokens.Reasoning,
			CostUSD:      part.Cost,
		})
		if r.wantsTools {
			r.wantsTools = false
			r.countTurn()
		}
		if part.Reason == "length" {
			r.sink.Note("The model's reply was cut at its token limit.")
		}
	case "error":
		message := cmp.Or(e.Error.Message, e.Error.Data.Message, e.Error.Name)
		if e.Error.Name == "UnknownError" || e.Error.Type == "provider.no-route" { // all that it says of a provider with no login
			message += " Check that `opencode models` lists the model; `opencode auth login` adds a provider."
		}
		r.fail(message, e.Error.Data.Status == http.StatusUnauthorized || e.Error.Name == "ProviderAuthError" || e.Error.Type == "provider.auth")
	}
}

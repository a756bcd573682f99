package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"roster/security/proc"
)

// confineOpencode1 adds the flags and the configuration that confine version 1.
func confineOpencode1(ctx context.Context, r *run, agent string, config settings) (opencodeUser, error) {
	user, err := askOpencode1(ctx, r)
	if err != nil {
		return user, err
	}
	var servers []string
	for _, name := range user.servers {
		servers = append(servers, opencodeString(name)+`:{"enabled":false}`)
	}
	servers = append(servers, fmt.Sprintf(`%q:{"type":"local","command":%s,"enabled":true,"timeout":%d}`,
		toolServer, opencodeCommand(r.job), toolWait.Milliseconds()))
	config["mcp"] = json.RawMessage("{" + strings.Join(servers, ",") + "}")
	config["agent"] = fmt.Appendf(nil, `{%q:{"mode":"primary","prompt":%s,"permission":%s}}`, agent, opencodePrompt, rulesByAction(opencodeRules(r)))
	r.arg("--pure") // no plugins
	return user, nil
}

// askOpencode1 asks opencode itself, because MCP servers can only be turned off
// by name, and it merges them from many places.
func askOpencode1(ctx context.Context, r *run) (opencodeUser, error) {
	// To a file, because it may exit with all but 64 KiB still unwritten to a pipe.
	out, err := os.CreateTemp(r.job.TempDir, "config")
	if err != nil {
		return opencodeUser{}, err
	}
	defer os.Remove(out.Name())
	spec := r.spec("debug", "config", "--pure")
	spec.Stdout = out
	if err := errors.Join(proc.Run(ctx, spec), out.Close()); err != nil {
		return opencodeUser{}, err
	}
	text, err := os.ReadFile(out.Name())
	if err != nil {
		return opencodeUser{}, err
	}
	config, ok := decode[struct {
		Model     string                      `json:"model"`
		MCP       settings                    `json:"mcp"`
		Providers map[string]opencodeProvider `json:"provider"`
	}](text)
	if !ok { // with no detail: the text may hold keys
		return opencodeUser{}, errors.New("`opencode debug config` did not print its configuration, so its MCP servers cannot be turned off")
	}
	return opencodeUser{config.Model, config.Providers, slices.Sorted(maps.Keys(config.MCP))}, nil
}

// rulesByAction returns rules as version 1 takes them: a JSON object of actions, with the keys in order.
func rulesByAction(rules []opencodeRule) string {
	var actions []string
	for _, rule := range rules {
		actions = append(actions, fmt.Sprintf("%q:%q", rule.action, rule.effect))
	}
	return "{" + strings.Join(actions, ",") + "}"
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-json"
)

// opencodeRefuses turns away a version 2 whose policies do not yet cover plugins
// and MCP servers. It would pass over those statements.
func opencodeRefuses(found version) error {
	if least := (version{2, 2, 3}); found[0] == 2 && slices.Compare(found, least) < 0 {
		return fmt.Errorf("version %s cannot turn off its plugins; update it to %s or later", found, least)
	}
	return nil
}

// opencodeWaitPlugin holds the task back until the toolbox's tools are there.
// Version 2 would call the model while its MCP servers are still starting.
const opencodeWaitPlugin = `export default {
  id: "roster.wait",
  setup: (opencode) => opencode.session.hook("prompt", async () => {
    for (const deadline = Date.now() + 30000; Date.now() < deadline; await Bun.sleep(50)) {
      if ((await opencode.tool.list()).some((tool) => tool.id.startsWith("` + opencodeToolPrefix + `"))) return
    }
    throw new Error("the bridge to Roster's tools did not start")
  }).then(() => {}),
}
`

// confineOpencode2 adds the flags and the configuration that confine version 2.
func confineOpencode2(_ context.Context, r *run, agent string, config settings) (opencodeUser, error) {
	user, err := readOpencode2(r)
	if err != nil {
		return user, err
	}
	// A policy in the user's file outranks these, so the servers there are
	// turned off by name as well.
	policies := []opencodeRule{
		{"plugin.use", "*", "deny"}, {"plugin.use", r.private("plugin"), "allow"},
		{"mcp.use", "*", "deny"}, {"mcp.use", toolServer, "allow"},
	}
	var servers []string
	for _, name := range user.servers {
		servers = append(servers, opencodeString(name)+`:{"type":"local","command":["none"],"disabled":true}`)
	}
	if err := r.write("plugin/index.js", opencodeWaitPlugin); err != nil {
		return user, err
	}
	config["plugins"] = json.RawMessage("[" + opencodeString(r.private("plugin")) + "]")
	servers = append(servers, fmt.Sprintf(`%q:{"type":"local","command":%s,"codemode":false,"protocol":"legacy","timeout":{"execution":%d}}`,
		toolServer, opencodeCommand(r.job), toolWait.Milliseconds()))
	config["policies"] = json.RawMessage(ruleList(policies))
	config["mcp"] = json.RawMessage(`{"servers":{` + strings.Join(servers, ",") + "}}")
	config["agents"] = fmt.Appendf(nil, `{%q:{"mode":"primary","system":%s,"permissions":%s}}`, agent, opencodePrompt, ruleList(opencodeRules(r)))
	// Otherwise the run goes to the user's background service, which has none
	// of this configuration.
	r.arg("--standalone")
	return user, nil
}

// readOpencode2 reads the user's configuration, in the spelling of either
// version. To ask opencode would start a second server.
func readOpencode2(r *run) (opencodeUser, error) {
	folder := cmp.Or(r.getenv("OPENCODE_CONFIG_DIR"), filepath.Join(userFolder(r.host, "XDG_CONFIG_HOME", ".config"), "opencode"))
	user := opencodeUser{providers: map[string]opencodeProvider{}}
	servers := settings{}
	add := func(text []byte, err error) error {
		var file struct {
			Model        json.RawMessage             `json:"model"`
			MCP          settings                    `json:"mcp"`
			Providers    map[string]opencodeProvider `json:"providers"`
			OldProviders map[string]opencodeProvider `json:"provider"`
		}
		if err := cmp.Or(err, decodeSettings(text, &file)); err != nil {
			return err
		}
		model, _ := decode[string](file.Model)
		user.model = cmp.Or(model, user.model)
		maps.Copy(user.providers, file.OldProviders)
		maps.Copy(user.providers, file.Providers)
		named, _ := decode[settings](file.MCP["servers"])
		delete(file.MCP, "servers")
		delete(file.MCP, "timeout")
		maps.Copy(servers, file.MCP)
		maps.Copy(servers, named)
		return nil
	}
	for _, path := range []string{filepath.Join(folder, "opencode.json"), filepath.Join(folder, "opencode.jsonc"), r.getenv("OPENCODE_CONFIG")} {
		if err := add(readUserFile(path)); err != nil {
			return user, fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := add([]byte(r.getenv("OPENCODE_CONFIG_CONTENT")), nil); err != nil {
		return user, fmt.Errorf("OPENCODE_CONFIG_CONTENT: %w", err)
	}
	user.servers = slices.Sorted(maps.Keys(servers))
	return user, nil
}

// ruleList returns rules as version 2 takes them, a JSON array.
func ruleList(rules []opencodeRule) string {
	var items []string
	for _, rule := range rules {
		items = append(items, fmt.Sprintf(`{"action":%q,"resource":%s,"effect":%q}`, rule.action, opencodeString(rule.resource), rule.effect))
	}
	return "[" + strings.Join(items, ",") + "]"
}

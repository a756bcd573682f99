package catalog

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/tailscale/hujson"

	"roster/catalog/internal/frontmatter"
)

// openCodeSettings are the agents in an opencode.json.
type openCodeSettings struct{ agents []openCodeAgent }

type openCodeAgent struct {
	*definition
	text string // its name and JSON, to tell copies by
}

func isOpenCodeSettings(name string) bool { return name == "opencode.json" || name == "opencode.jsonc" }

// openCodeAgents returns the file's "agent" map. The file may have comments.
func openCodeAgents(text []byte) (*object, error) {
	if _, err := outline(text); err == errDeepJSON { //nolint:errorlint // never wrapped
		return nil, err
	}
	standard, err := hujson.Standardize(bytes.Clone(text))
	if err != nil {
		return nil, &fault{cause: "not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "), mend: mendJSON}
	}
	settings, err := parseObject(standard)
	agents := &object{}
	if settings.decode("agent", &agents.values, "an object"); settings.fault != nil {
		return nil, settings.fault
	}
	return agents, err
}

func parseOpenCode(data []byte) (*openCodeSettings, error) {
	agents, err := openCodeAgents(decodeText(data))
	if err != nil {
		return nil, err
	}
	settings := &openCodeSettings{}
	for _, name := range agents.keys() {
		agent := agents.object(name)
		prompt := agent.text("prompt")
		if prompt == "" && agent.fault == nil && !agent.has("description") {
			continue // it only adjusts one of OpenCode's own agents
		}
		d := &definition{format: formatOpenCode, harness: harnessOpenCode}
		if file, ok := strings.CutPrefix(prompt, "{file:"); ok && strings.Index(file, "}") == len(file)-1 {
			d.promptFile, prompt = strings.Clone(strings.TrimSuffix(file, "}")), ""
		}
		d.describe(name, agent.text("description"), agent.text("model"), []byte(prompt))
		d.findSkills(nil, 0, []byte(prompt))
		agent.decode("disable", &d.disabled, "true or false")
		d.fault = cmp.Or(agent.fault, d.fault)
		d.readOnly = forbidsWriting(fields{asField(agent, "permission")}) || agent.has("tools") && forbidsWriting(fields{asField(agent, "tools")})
		settings.agents = append(settings.agents, openCodeAgent{d, name + string(agents.values[name])})
	}
	return settings, nil
}

// asField gives a JSON value the shape that it would have in front matter.
func asField(o *object, key string) frontmatter.Field {
	field := frontmatter.Field{Key: key}
	inner := asObject(o.values[key])
	for _, key := range inner.keys() {
		field.Value.Kind = frontmatter.Map
		field.Value.Fields = append(field.Value.Fields, asField(inner, key))
	}
	if field.Value.Kind != frontmatter.Map {
		field.Value.Text = strings.Trim(string(o.values[key]), "\" \t\r\n")
	}
	return field
}

func openCodePrompt(text []byte, name string) (string, error) {
	agents, err := openCodeAgents(text)
	if err != nil {
		return "", err
	}
	for _, key := range agents.keys() {
		if oneLine(key) == name {
			return agents.object(key).text("prompt"), nil
		}
	}
	return "", &fault{cause: "the agent is no longer in the file"}
}

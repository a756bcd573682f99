package catalog

import (
	"bytes"
	"slices"
	"strings"
)

// parseKiro reads an agent in Kiro's JSON.
func parseKiro(text []byte) *definition {
	d := &definition{format: formatKiro, harness: harnessKiro}
	agent, err := parseObject(text)
	if err != nil {
		// A list is some other file; anything else may be an agent gone wrong.
		if _, err := splitList(text); err == nil {
			return d
		}
		d.fault, d.signs = new(explain(err)), signAgentKey
		d.signs.set(signName|signPrompt, bytes.Contains(text, []byte(`"prompt"`)) && bytes.Contains(text, []byte(`"tools"`)))
		return d
	}
	prompt := agent.text("prompt")
	if file, ok := strings.CutPrefix(prompt, "file://"); ok {
		d.promptFile, prompt = strings.Clone(file), ""
	}
	d.signs.set(signPrompt, agent.has("prompt"))
	d.signs.set(signAgentKey, agent.has("tools") || agent.has("allowedTools") || agent.has("resources"))
	name, description, model, tools := agent.text("name"), agent.text("description"), agent.text("model"), agent.list("tools")
	d.fault = agent.fault
	d.describe(name, description, model, []byte(prompt))
	d.readOnly = agent.has("tools") && !slices.ContainsFunc(toolNames(strings.Join(tools, ",")), canWrite)

	var skills []string
	for _, resource := range agent.list("resources") {
		if path, ok := strings.CutPrefix(resource, "skill://"); ok && !strings.Contains(path, "*") {
			skills = append(skills, path)
		}
	}
	d.findSkills(skills, 0, []byte(prompt))
	return d
}

package format

import (
	"strings"

	"roster/catalog/internal/jsonfile"
	"roster/catalog/internal/problem"
)

var kiro = &Format{
	extension: ".json", parse: parseKiro,
	hosts: []Host{{Name: "kiro", Folders: []string{".kiro"}}},
	Prompt: func(text []byte, _ string) (string, error) {
		agent, err := jsonfile.Parse(text)
		return agent.Text("prompt"), err
	},
	Lint: func(text []byte, _ bool) []*problem.Error {
		agent, _ := jsonfile.Parse(text)
		return lintSettings(text, jsonFields(agent),
			"name description prompt model tools allowedTools toolsSettings toolAliases permissions resources hooks mcpServers guarded")
	},
}

func parseKiro(text []byte) *Definition {
	d := &Definition{}
	agent, err := jsonfile.Parse(text)
	if err != nil {
		if _, err := jsonfile.List(text); err == nil {
			return d // a list is some other file
		}
		return broken(err, text, `"prompt"`, `"tools"`)
	}
	prompt := agent.Text("prompt")
	if file, ok := strings.CutPrefix(prompt, "file://"); ok {
		d.PromptFile, prompt = strings.Clone(file), ""
	}
	d.Signs.set(HasPrompt, agent.Has("prompt"))
	d.Signs.set(HasAgentKey, agent.Has("tools") || agent.Has("allowedTools") || agent.Has("resources"))
	name, description, model := agent.Text("name"), agent.Text("description"), agent.Text("model")
	agent.List("tools") // for its error
	d.limit(jsonFields(agent))
	d.refuse(agent.Err)
	d.describe(name, description, model, []byte(prompt))
	for _, resource := range agent.List("resources") {
		if path, ok := strings.CutPrefix(resource, "skill://"); ok && !strings.Contains(path, "*") {
			d.declare(path, 0)
		}
	}
	d.findSkillPaths([]byte(prompt), 0)
	return d
}

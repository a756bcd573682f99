package format

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"roster/catalog/internal/frontmatter"
	"roster/catalog/internal/problem"
)

var codex = &Format{
	extension: ".toml", parse: parseCodex,
	hosts: []Host{{Name: "codex", Folders: []string{".codex"}}},
	Prompt: func(text []byte, _ string) (string, error) {
		agent, err := decodeCodex(text)
		return agent.prompt(), err
	},
	Lint: func(text []byte, _ bool) []*problem.Error {
		if hasTooManyParts(text) {
			return nil // it has changed since it was loaded
		}
		return lintSettings(text, wholeTOML(text).Fields,
			"name description model developer_instructions instructions sandbox_mode approval_policy model_reasoning_effort mcp_servers skills features guarded")
	},
}

type codexAgent struct {
	Name                  string `toml:"name"`
	Description           string `toml:"description"`
	Model                 string `toml:"model"`
	DeveloperInstructions string `toml:"developer_instructions"`
	Instructions          any    `toml:"instructions"` // a string, or a table with a text key
	Skills                struct {
		Config []struct {
			Path    string `toml:"path"`
			Enabled *bool  `toml:"enabled"`
		} `toml:"config"`
	} `toml:"skills"`
}

func (a codexAgent) prompt() string {
	if table, ok := a.Instructions.(map[string]any); ok {
		a.Instructions = table["text"]
	}
	text, _ := a.Instructions.(string)
	return cmp.Or(a.DeveloperInstructions, text)
}

// maxTOMLParts bounds a file's keys and values, since the decoder's time grows
// with the square of their number.
const maxTOMLParts = 8000

// hasTooManyParts leaves mistakes of syntax to the decoder, which stops at them too.
func hasTooManyParts(text []byte) bool {
	parts := 0
	var count func(*unstable.Node)
	count = func(node *unstable.Node) {
		parts++
		for children := node.Children(); parts <= maxTOMLParts && children.Next(); {
			count(children.Node())
		}
	}
	var parser unstable.Parser
	for parser.Reset(text); parts <= maxTOMLParts && parser.NextExpression(); {
		count(parser.Expression())
	}
	return parts > maxTOMLParts
}

func decodeCodex(text []byte) (agent codexAgent, err error) {
	if len(text) > maxTOMLParts && hasTooManyParts(text) {
		return agent, problem.New(fmt.Sprintf("it has over %d keys and values", maxTOMLParts), "keep only the agent's own settings in it")
	}
	if err = toml.Unmarshal(text, &agent); err == nil {
		return agent, nil
	}
	invalid := problem.New("not valid as a Codex agent: "+err.Error(), "correct the TOML")
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		invalid.Line, _ = located.Position()
	}
	return agent, invalid
}

// wholeTOML returns every key of a file, or none if it is not valid.
func wholeTOML(text []byte) frontmatter.Value {
	var all any
	if toml.Unmarshal(text, &all) != nil {
		return frontmatter.Value{}
	}
	return tomlValue(all)
}

// codexLimits returns a file's keys as other formats would have them: its tables
// "tools" and "features" hold switches, each of which becomes a key of its own.
func codexLimits(all frontmatter.Fields) (f frontmatter.Fields) {
	for _, field := range all {
		if field.Key != "features" && field.Key != "tools" || field.Value.Kind != frontmatter.Map {
			f = append(f, field)
			continue
		}
		for _, setting := range field.Value.Fields {
			switch {
			case setting.Key == "shell_tool" && isFalse(setting.Value.Text):
				setting = frontmatter.Field{Key: "disallowedTools", Value: frontmatter.Value{Text: "shell"}}
			case setting.Key != "web_search" && setting.Key != GuardKey:
				setting.Key = field.Key + "." + setting.Key
			}
			f = append(f, setting)
		}
	}
	return f
}

func parseCodex(text []byte) *Definition {
	agent, err := decodeCodex(text)
	if err != nil {
		return broken(err, text, "developer_instructions")
	}
	d, prompt := &Definition{}, []byte(agent.prompt())
	d.limit(codexLimits(wholeTOML(text).Fields))
	d.Signs.set(HasPrompt, len(prompt) > 0)
	d.Signs.set(HasAgentKey, agent.Description != "" || agent.DeveloperInstructions != "" || isBlank(text)) // an emptied agent is reported
	d.describe(agent.Name, agent.Description, agent.Model, prompt)
	for _, skill := range agent.Skills.Config {
		if skill.Enabled == nil || *skill.Enabled {
			d.declare(skill.Path, 0)
		}
	}
	d.findSkillPaths(prompt, 0)
	return d
}

package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// codexAgent is an agent in Codex's TOML.
type codexAgent struct {
	Name                  string `toml:"name"`
	Description           string `toml:"description"`
	Model                 string `toml:"model"`
	SandboxMode           string `toml:"sandbox_mode"`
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
	if a.DeveloperInstructions != "" {
		return a.DeveloperInstructions
	}
	instructions := a.Instructions
	if table, ok := instructions.(map[string]any); ok {
		instructions = table["text"]
	}
	text, _ := instructions.(string)
	return text
}

// maxTOMLParts bounds a file's keys and values, since the decoder's time grows
// with the square of their number.
const maxTOMLParts = 8000

// hasTooManyParts leaves mistakes of syntax to the decoder, which stops at them too.
func hasTooManyParts(text []byte) bool {
	if len(text) <= maxTOMLParts {
		return false
	}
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

func decodeCodex(text []byte) (codexAgent, error) {
	var agent codexAgent
	if hasTooManyParts(text) {
		return agent, &fault{cause: fmt.Sprintf("it has over %d keys and values", maxTOMLParts), mend: "keep only the agent's own settings in it"}
	}
	err := toml.Unmarshal(text, &agent)
	if err == nil {
		return agent, nil
	}
	f := &fault{cause: "not valid as a Codex agent: " + err.Error(), mend: "correct the TOML"}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		f.line, _ = located.Position()
	}
	return agent, f
}

func parseCodex(text []byte) *definition {
	d := &definition{format: formatCodex, harness: harnessCodex}
	agent, err := decodeCodex(text)
	if err != nil {
		d.fault, d.signs = new(explain(err)), signAgentKey
		d.signs.set(signName|signPrompt, bytes.Contains(text, []byte("developer_instructions")))
		return d
	}
	prompt := []byte(agent.prompt())
	d.signs.set(signPrompt, len(prompt) > 0)
	d.signs.set(signAgentKey, agent.Description != "" || agent.DeveloperInstructions != "" || len(bytes.TrimSpace(text)) == 0) // an emptied agent is reported
	d.describe(agent.Name, agent.Description, agent.Model, prompt)
	d.readOnly = strings.TrimSpace(agent.SandboxMode) == "read-only"
	var skills []string
	for _, skill := range agent.Skills.Config {
		if skill.Enabled == nil || *skill.Enabled {
			skills = append(skills, skill.Path)
		}
	}
	d.findSkills(skills, 0, prompt)
	return d
}

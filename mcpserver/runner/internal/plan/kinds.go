package plan

import (
	"slices"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/cli"
	"roster/mcpserver/runner/internal/command"
	"roster/mcpserver/runner/internal/endpoint"
)

// kinds is every kind of runner. A new one is a file that declares a
// backend.Kind, and a row here.
var kinds = []backend.Kind{
	cli.Claude,
	cli.Codex,
	cli.Copilot,
	cli.Gemini,
	cli.OpenCode,
	endpoint.Anthropic,
	endpoint.OpenAI,
	command.Kind,
}

// KindNamed returns the kind that a runner's settings name.
func KindNamed(name string) (backend.Kind, bool) {
	i := slices.IndexFunc(kinds, func(k backend.Kind) bool { return k.Name == name })
	if i < 0 {
		return backend.Kind{}, false
	}
	return kinds[i], true
}

// Kinds returns the values that a runner's kind can have.
func Kinds() []string {
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Name)
	}
	return names
}

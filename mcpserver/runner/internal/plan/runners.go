package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/history"
	"roster/security"
	"roster/security/proc"
)

const (
	// HandoffName stands for no runner. A request may ask for it by name.
	HandoffName = "handoff"

	// DefaultBriefChars is the budget of a brief whose runner sets none.
	DefaultBriefChars = 64_000
)

// A Runner is its settings, with defaults filled in, and its back end.
type Runner struct {
	backend.Config
	Name    string
	Backend backend.Backend // nil for a handoff
	Traits  backend.Kind
}

// secrets returns the runner's keys, less any that is a short word. That is the
// dummy that a local server asks for, such as "ollama", and it occurs in text.
func (c *Runner) secrets(environ []string) []string {
	const longestWord, letters = 11, "abcdefghijklmnopqrstuvwxyz"
	inFile, _ := backend.KeySource{File: c.APIKeyFile}.Read(nil) // a kind that uses it reports the error
	return slices.DeleteFunc(append(c.Backend.Secrets(), proc.Getenv(environ, c.APIKeyEnv), inFile), func(key string) bool {
		return len(key) <= longestWord && (strings.Trim(key, letters) == "" || strings.Trim(key, strings.ToUpper(letters)) == "")
	})
}

func configure(name string, config backend.Config, host backend.Host) (*Runner, error) {
	if err := security.ValidateArgument("its name", name); err != nil {
		return nil, err
	}
	config.MaxAccess = cmp.Or(config.MaxAccess, history.AccessRead)
	config.BriefChars = cmp.Or(config.BriefChars, DefaultBriefChars)
	kind, known := KindNamed(config.Kind)
	switch {
	case name == "" || strings.EqualFold(name, HandoffName):
		return nil, errors.New("that name cannot be used; choose another")
	case !known:
		return nil, fmt.Errorf("kind is %q; it must be one of %s", config.Kind, strings.Join(Kinds(), ", "))
	case config.MaxAccess != history.AccessRead && config.MaxAccess != history.AccessEdit:
		return nil, fmt.Errorf(`max_access is %q; it must be "read" or "edit"`, config.MaxAccess)
	case config.BriefChars < 0 || config.MaxTurns < 0 || config.MaxTokens < 0:
		return nil, errors.New("brief_chars, max_turns and max_tokens cannot be negative")
	case !kind.ToolLoop && (config.MaxTurns != 0 || config.MaxTokens != 0 || config.TaggedCalls != nil):
		return nil, fmt.Errorf("max_turns, max_tokens and tagged_calls are only for the kinds anthropic and openai, and would do nothing for %q", config.Kind)
	case !kind.ToolLoop && (config.API != "" || config.Headers != nil || config.Body != nil):
		return nil, fmt.Errorf("api, headers and body are only for the kinds anthropic and openai, and would do nothing for %q", config.Kind)
	}
	for i, variable := range config.PassEnv {
		if variable == "" || strings.Contains(variable, "=") {
			return nil, fmt.Errorf("entry %d of pass_env must be a variable's name, with no value", i+1)
		}
	}
	made, err := kind.New(config, host)
	return &Runner{Config: config, Name: name, Traits: kind, Backend: made}, err
}

// Warnings names each setting that has no effect on its runner.
func (r *Rules) Warnings() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(r.Configured)) {
		runner := r.Configured[name]
		settings := reflect.ValueOf(runner.Config)
		for field, value := range settings.Fields() {
			if key := field.Tag.Get("toml"); !value.IsZero() && slices.Contains(runner.Traits.Ignores, key) {
				warnings = append(warnings, fmt.Sprintf("runner %s: %s has no effect on the kind %s", name, key, runner.Kind))
			}
		}
		if runner.SandboxReads != nil && !runner.AllowCommands {
			warnings = append(warnings, fmt.Sprintf("runner %s: sandbox_reads has no effect without allow_commands", name))
		}
	}
	return append(warnings, r.idleServers()...)
}

// Runner returns the runner called name, or the default if name is empty.
func (r *Rules) Runner(name string) (*Runner, error) {
	name = cmp.Or(name, r.DefaultRunner)
	if runner, ok := r.Configured[name]; ok {
		return runner, nil
	}
	if strings.EqualFold(name, HandoffName) {
		// A handoff grants nothing: the caller works with its own permissions.
		return &Runner{Name: HandoffName, Config: backend.Config{Kind: HandoffName, MaxAccess: history.AccessEdit}}, nil
	}
	names := slices.Sorted(maps.Keys(r.Configured))
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
		return r.Configured[names[i]], nil
	}
	choices := strings.Join(append(names, HandoffName), ", ")
	switch {
	case name == "":
		return nil, fmt.Errorf("there are several runners and no default_runner; set runner to one of: %s", choices)
	case len(names) == 0:
		return nil, fmt.Errorf("no runner %q: the operator has configured none; leave runner out to get the agent's brief and carry it out yourself", name)
	}
	return nil, fmt.Errorf("no runner %q; the runners are: %s", name, choices)
}

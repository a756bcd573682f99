// Package cli runs an agent on a coding CLI that the user already has: Claude
// Code, Codex, Gemini CLI, Copilot CLI or opencode.
//
// Each has one file, which builds its command line and reads its events. All
// follow one rule: of the user's configuration only the login, the provider and
// the model are carried into a run, and of the project's nothing that can start
// a program or widen access. The task travels on standard input and the brief
// in a private file.
//
// The bridge to a job's toolbox is the only MCP server that a CLI may start. No
// CLI keeps its shell, and it keeps its file tools only if they stay in the folder.
//
// The limits are enforced by the CLI, not by Roster; docs/runners.md lists
// what each one cannot promise. Cleaning text is the sink's job.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"sync"

	"roster/mcpserver/runner/internal/backend"
	"roster/security"
	"roster/security/proc"
)

// A kind is one coding CLI.
type kind struct {
	name  string // of the runner kind, and of its program
	title string
	login string // how to log in: "To log in, ..."
	// tested lists the versions that cmd/roster/e2e runs, oldest first.
	tested []string
	// refuses says why no run can use a version. It may be nil.
	refuses func(version) error
	// versionFlags are those of a run that decide which version starts.
	versionFlags []string

	keyVars    []string // secret variables of its own login
	loginExits []int    // exit statuses that mean a missing or refused login
	// dropVars matches variables that would tie the child to the session that
	// started Roster, or loosen its limits.
	dropVars func() *regexp.Regexp
	// configured returns the variables, as NAME=VALUE, that the user's own
	// files add to a login. It may be nil.
	configured func(backend.Host) []string

	// toolPrefix comes before the name of a toolbox's tool, in the CLI's events.
	toolPrefix   string
	limitsTurns  bool // it stops at a job's MaxTurns by itself
	ownFileTools bool // its file tools stay in the folder, whatever links it holds
	ownProvider  bool // it takes no base_url and no key from a runner

	prepare func(context.Context, *run) error // sets the arguments and environment
	event   func(*run, []byte)                // reads one line of standard output
	finish  func(*run)                        // after the program has ended; may be nil
}

// row returns k as a row of the table of kinds.
func (k *kind) row() backend.Kind {
	return backend.Kind{Name: k.name, Program: k.name, Resumes: true, OwnFileTools: k.ownFileTools, New: k.newRunner}
}

// A runner is a kind with the operator's settings.
type runner struct {
	kind   *kind
	config backend.Config
	host   backend.Host
	keys   backend.KeySource // an empty key leaves the CLI its own login
}

func (k *kind) newRunner(config backend.Config, host backend.Host) (backend.Backend, error) {
	if len(config.Command) == 0 {
		config.Command = []string{k.name}
	}
	if config.Model != "" && !isModelName(config.Model) {
		return nil, fmt.Errorf("model %q is not a model's name", config.Model)
	}
	keys, err := config.KeySource()
	if err != nil {
		return nil, err
	}
	if k.ownProvider && namesProvider(config, host) {
		return nil, fmt.Errorf("%s takes its provider and key from its own configuration; remove base_url and the key, and name any variable that it needs in pass_env", k.title)
	}
	if config.BaseURL != "" {
		u, err := url.Parse(config.BaseURL)
		if err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("base_url must be an http or https URL with no user or password in it")
		}
	}
	return &runner{k, config, host, keys}, nil
}

// modelName admits names such as "opus[1m]", "ollama/qwen3:8b", "a/b#high" and
// Vertex AI's "claude-opus-4@20250514", and nothing that a CLI could take for a flag.
var modelName = pattern(`^\w[\w.:/@#+\[\]-]*$`)

// maxNameBytes bounds a model's name and a session's id. It is not in their
// patterns, where a counted repeat would add a millisecond to every start.
const maxNameBytes = 256

func isModelName(name string) bool { return len(name) <= maxNameBytes && modelName().MatchString(name) }

// namesProvider reports whether config gives an endpoint or a key. A key
// variable that is empty gives none: a host's settings page passes one anyway.
func namesProvider(config backend.Config, host backend.Host) bool {
	return cmp.Or(config.BaseURL, config.APIKeyFile, proc.Getenv(host.Environ, config.APIKeyEnv)) != ""
}

func (c *runner) KeepEnv() []string { return c.kind.keyVars }

func (c *runner) Secrets() []string {
	var secrets []string
	if key, _ := c.keys.Read(c.host.Environ); key != "" { // Check and Run report an unreadable file
		secrets = append(secrets, key)
	}
	if c.kind.configured != nil {
		secrets = append(secrets, security.SecretValues(c.kind.configured(c.host))...)
	}
	return secrets
}

// pattern compiles expr on its first use. Compiling all of this package's at
// once would add a millisecond to every start of the server.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

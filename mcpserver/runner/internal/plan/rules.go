package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/endpoint"
	"roster/mcpserver/runner/internal/lent"
	"roster/security"
	"roster/security/proc"
	"roster/security/sandbox"
	"roster/workspace"
	"roster/workspace/changes"
)

// Options is what the operator allows, and where Roster lives.
type Options struct {
	Runners        map[string]backend.Config // with none, every run is a handoff
	DefaultRunner  string                    // needed only among several
	Servers        map[string]lent.Config    // the MCP servers that runners may lend
	Workdirs       []string
	ApprovedAgents []string
	AllowModified  bool
	Limits         Limits

	StateDir    string // empty: runs are kept in memory only
	ConfigPath  string
	CatalogLock string // the file that pins catalogs from git
	WorkDir     string // the process's working directory
	// WorkDirIsMeant says that a person stands in WorkDir, so that any other folder is a guess.
	WorkDirIsMeant bool
	HomeDir        string
	Environ        []string
	Roots          *workspace.Roots // optional; the project, if nothing else names one

	// ByHand returns the command with args by which a person reaches the same
	// agents and runs from a terminal. Without it, that is "roster" and args.
	ByHand func(args ...string) string

	Filter    *security.Filter // optional; the secrets of Environ are added to it
	Logger    *slog.Logger     // optional
	Stderr    io.Writer        // optional; for debug payloads
	KeepColor bool             // keep colour in the text that is streamed, and only there
}

// Limits bound the runs of one process. A zero field takes its default.
type Limits struct {
	MaxRuns       int // at once
	RunsPerMinute int
	RunTimeout    time.Duration
}

const (
	defaultMaxRuns       = 4
	defaultRunsPerMinute = 60
	defaultRunTimeout    = 30 * time.Minute
)

// Rules are checked Options, with the defaults filled in. They are safe for concurrent use.
type Rules struct {
	Options
	Configured map[string]*Runner
	// Private lists Roster's own files and folders. No tool and no command may read
	// or write them, and they are in no copy or diff.
	Private []string
	// Secrets returns Options.Filter extended with the runners' keys.
	Secrets func() *security.Filter

	fixedFolders func() []string
	sandbox      atomic.Pointer[sandbox.Sandbox] // once one has been found
}

// NewRules checks the configuration. It reads no file.
func NewRules(opts Options) (*Rules, error) {
	limits := &opts.Limits
	if limits.MaxRuns < 0 || limits.RunsPerMinute < 0 || limits.RunTimeout < 0 {
		return nil, errors.New("limits: max_runs, runs_per_minute and run_timeout cannot be negative")
	}
	limits.MaxRuns = cmp.Or(limits.MaxRuns, defaultMaxRuns)
	limits.RunsPerMinute = cmp.Or(limits.RunsPerMinute, defaultRunsPerMinute)
	limits.RunTimeout = cmp.Or(limits.RunTimeout, defaultRunTimeout)
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	if opts.Stderr == nil {
		opts.Stderr = io.Discard
	}

	r := &Rules{Options: opts, Configured: make(map[string]*Runner), Private: privateFiles(opts)}
	host := backend.Host{
		Environ: opts.Environ, HomeDir: opts.HomeDir, StateDir: opts.StateDir,
		Stderr: opts.Stderr, Logger: opts.Logger,
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Runners)) {
		runner, err := configure(name, opts.Runners[name], host)
		if err != nil {
			return nil, fmt.Errorf("runner %q: %w", name, err)
		}
		r.Configured[name] = runner
		if len(opts.Runners) == 1 {
			r.DefaultRunner = cmp.Or(opts.DefaultRunner, name)
		}
	}
	if err := r.checkServers(); err != nil {
		return nil, err
	}
	if len(r.Configured) == 0 {
		r.DefaultRunner = cmp.Or(opts.DefaultRunner, HandoffName)
	}
	if r.DefaultRunner != "" {
		if _, err := r.Runner(""); err != nil {
			return nil, fmt.Errorf("default_runner: %w", err)
		}
	}
	r.Secrets = sync.OnceValue(r.newFilter)
	r.fixedFolders = sync.OnceValue(func() []string { return allowedFolders(opts) })
	return r, nil
}

func (r *Rules) newFilter() *security.Filter {
	secrets := security.SecretValues(r.Environ)
	for _, runner := range r.Configured {
		secrets = append(secrets, runner.secrets(r.Environ)...)
	}
	for _, server := range r.Servers {
		secrets = append(secrets, server.Secrets()...)
	}
	if r.Filter == nil {
		return security.NewFilter(secrets...)
	}
	return r.Filter.With(secrets...)
}

func privateFiles(opts Options) (private []string) {
	paths := []string{opts.StateDir, opts.ConfigPath, opts.CatalogLock, proc.Getenv(opts.Environ, endpoint.DebugPathEnv)}
	for _, runner := range opts.Runners {
		paths = append(paths, runner.APIKeyFile)
	}
	for _, path := range paths {
		if abs, err := filepath.Abs(path); path != "" && err == nil {
			private = append(private, abs)
		}
	}
	return private
}

// Changes returns the store through which folders are copied, compared and changed.
func (r *Rules) Changes() changes.Store {
	sets := changes.Store{Environ: r.Environ, Private: r.Private}
	if r.StateDir != "" {
		sets.Dir = filepath.Join(r.StateDir, "changes")
	}
	return sets
}

// Hides reports whether path is private, for a run in workdir. A private folder
// that holds the working folder hides nothing in it.
func (r *Rules) Hides(workdir, path string) bool {
	return slices.ContainsFunc(r.Private, func(private string) bool { return Within(private, path) && !Within(private, workdir) })
}

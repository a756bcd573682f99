package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/store"
	"roster/security"
	"roster/security/sandbox"
	"roster/workspace/changes"
)

const (
	defaultMaxRuns       = 4
	defaultRunsPerMinute = 60
	defaultRunTimeout    = 30 * time.Minute

	// stopWithin bounds the wait for a run that was told to stop. Its processes
	// get four seconds.
	stopWithin = 8 * time.Second
)

// Limits bound the runs of one Manager. A zero field takes its default.
type Limits struct {
	MaxRuns       int // at once
	RunsPerMinute int
	RunTimeout    time.Duration
}

// Options is what the operator allows, and where the Manager lives.
type Options struct {
	Runners        map[string]Config // with none, every run is a handoff
	DefaultRunner  string            // needed only among several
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

	// ServeCommands speaks MCP with a coding CLI until it hangs up, offering it the
	// one tool. Without it, only endpoints can run commands.
	ServeCommands func(ctx context.Context, conn io.ReadWriter, run CommandFunc)

	// ByHand returns the command with args by which a person reaches the same
	// agents and runs from a terminal. Without it, that is "roster" and args.
	ByHand func(args ...string) string

	Filter    *security.Filter // optional; the secrets of Environ are added to it
	Logger    *slog.Logger     // optional
	Stderr    io.Writer        // optional; for debug payloads
	KeepColor bool             // keep colour in the text that Wait streams, and only there
}

// A Manager starts runs and answers for them. It is safe for concurrent use.
type Manager struct {
	opts    Options
	runners map[string]*configured
	store   *store.Store
	changes changes.Store
	sandbox atomic.Pointer[sandbox.Sandbox] // once one has been found
	filter  func() *security.Filter
	folders func() []string

	ctx   context.Context // the parent of every run's
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup

	mu       sync.Mutex
	runs     map[string]*liveRun // active, or in finished
	finished []*liveRun          // oldest first
	starts   []time.Time         // within the last minute, oldest first
	pruned   time.Time
	unpruned int // bytes of output stored since then
}

// NewManager checks the configuration and returns a Manager. It reads no file
// and starts no goroutine.
func NewManager(opts Options) (*Manager, error) {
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

	m := &Manager{
		opts:    opts,
		runners: make(map[string]*configured),
		store:   store.New(opts.StateDir),
		changes: changesStore(opts),
		runs:    make(map[string]*liveRun),
	}
	host := backend.Host{
		Environ: opts.Environ, HomeDir: opts.HomeDir, StateDir: opts.StateDir, Private: m.changes.Private,
		Stderr: opts.Stderr, Logger: opts.Logger,
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Runners)) {
		runner, err := configure(name, opts.Runners[name], host)
		if err != nil {
			return nil, fmt.Errorf("runner %q: %w", name, err)
		}
		m.runners[name] = runner
		if len(opts.Runners) == 1 {
			m.opts.DefaultRunner = cmp.Or(opts.DefaultRunner, name)
		}
	}
	if len(m.runners) == 0 {
		m.opts.DefaultRunner = cmp.Or(opts.DefaultRunner, handoffName)
	}
	if m.opts.DefaultRunner != "" {
		if _, err := m.chooseRunner(""); err != nil {
			return nil, fmt.Errorf("default_runner: %w", err)
		}
	}
	m.filter = sync.OnceValue(m.newFilter)
	m.folders = sync.OnceValue(func() []string { return allowedFolders(m.opts) })
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	return m, nil
}

// Close ends every run, as Interrupted, and returns once their processes are
// gone and their records stored, or after a few seconds if one is stuck. Runs can
// still be read afterwards.
func (m *Manager) Close() {
	m.mu.Lock() // so that no run is admitted between the stop and the wait
	m.stop(errShutdown)
	m.mu.Unlock()
	ended := make(chan struct{})
	go func() {
		m.tasks.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(stopWithin):
		m.opts.Logger.Warn("a run did not stop in time, and is left behind")
	}
}

// Filter returns Options.Filter extended with the runners' keys.
func (m *Manager) Filter() *security.Filter { return m.filter() }

func (m *Manager) newFilter() *security.Filter {
	secrets := security.SecretValues(m.opts.Environ)
	for _, runner := range m.runners {
		secrets = append(secrets, runner.secrets(m.opts.Environ)...)
	}
	if m.opts.Filter == nil {
		return security.NewFilter(secrets...)
	}
	return m.opts.Filter.With(secrets...)
}

// cleanError returns err with a cleaned message. It still matches what err does.
func (m *Manager) cleanError(err error) error {
	if err == nil {
		return nil
	}
	return &rewordedError{m.Filter().Clean(err.Error()), err}
}

type rewordedError struct {
	text  string
	cause error
}

func (e *rewordedError) Error() string { return e.text }
func (e *rewordedError) Unwrap() error { return e.cause }

// protect calls f and turns a panic into an error, so that a fault in one run
// does not end the server and the other runs with it.
func (m *Manager) protect(f func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("internal error in Roster: %v", v)
			m.opts.Logger.Error("recovered from a panic", "error", m.cleanError(err), "stack", string(debug.Stack()))
		}
	}()
	return f()
}

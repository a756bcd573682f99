package runner

import (
	"context"
	"sync"
	"time"

	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/life"
	"roster/mcpserver/runner/internal/plan"
	"roster/security"
)

const (
	// stopWithin bounds the wait for a run that was told to stop. Its processes
	// get four seconds.
	stopWithin = 8 * time.Second
)

// A Manager starts runs and answers for them. It is safe for concurrent use.
type Manager struct {
	rules   *plan.Rules
	history *history.History

	ctx   context.Context // the parent of every run's
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup

	mu       sync.Mutex
	runs     map[string]*admitted // active, or in finished
	finished []*admitted          // oldest first
	starts   []time.Time          // within the last minute, oldest first
	retired  chan struct{}        // closed and replaced whenever a run ends
	pruned   time.Time
	unpruned int // bytes of output stored since then
}

// NewManager checks the configuration and returns a Manager. It reads no file
// and starts no goroutine.
func NewManager(opts Options) (*Manager, error) {
	rules, err := plan.NewRules(opts)
	if err != nil {
		return nil, err
	}
	sets := rules.Changes()
	sets.Filter = rules.SecretsIn
	m := &Manager{rules: rules, history: history.New(opts.StateDir, sets, rules.Secrets), runs: make(map[string]*admitted), retired: make(chan struct{})}
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	return m, nil
}

// Close ends every run, as Interrupted, and returns once their processes are
// gone and their records stored, or after a few seconds if one is stuck. Runs can
// still be read afterwards.
func (m *Manager) Close() {
	m.mu.Lock() // so that no run is admitted between the stop and the wait
	m.stop(life.ErrShutdown)
	m.mu.Unlock()
	ended := make(chan struct{})
	go func() {
		m.tasks.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(stopWithin):
		m.rules.Logger.Warn("a run did not stop in time, and is left behind")
	}
}

// Filter returns Options.Filter extended with the runners' keys.
func (m *Manager) Filter() *security.Filter { return m.rules.Secrets() }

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

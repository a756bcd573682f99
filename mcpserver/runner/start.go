package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/store"
	"roster/security"
	"roster/security/sandbox"
)

// MaxTaskBytes is the size of the longest task that a run accepts.
const MaxTaskBytes = 256 << 10

// A plan is a request that is within what the operator allows.
type plan struct {
	agent   Agent
	task    string
	runner  *configured
	access  string
	workdir string // empty: the conversation gets a folder of its own

	guessedWorkdir bool             // another may have been meant
	diff           *diff            // nil if none was asked for
	sandbox        *sandbox.Sandbox // nil if the run has no commands
	partOf         string           // the repository around workdir, if commands cannot see all of it

	// For a follow-up.
	first    string
	resume   json.RawMessage
	earlier  store.Record
	diffLost error  // why the earlier run's diff cannot be shown again
	proposal string // the run in whose copy this one goes on, if any
}

// Start checks a request and starts its run, which goes on until it ends, is
// cancelled or the Manager is closed. A handoff has ended when Start returns.
//
// An error means that nothing was started. It is an *ApprovalError only if
// every other check has passed, so nobody is asked to approve in vain.
func (m *Manager) Start(req Request) (id string, err error) {
	p, err := m.plan(req)
	if err != nil {
		return "", m.cleanError(err)
	}
	if p.moves() {
		p.resume = nil
	}
	run := m.newRun(p)
	ctx, cancel := context.WithCancelCause(m.ctx)
	run.cancel = cancel
	if err := m.admit(run, func() error {
		return m.checkApproval(req.Agent, req.Approved, ApprovalError{Runner: p.runner.name, Workdir: p.workdir, Access: p.access})
	}); err != nil {
		cancel(nil)
		return "", m.cleanError(err)
	}

	// The run is on disk before anyone has its id.
	stored := m.beginStoring(run)
	go func() {
		defer m.tasks.Done()
		defer cancel(nil)
		_ = m.protect(func() error { m.live(ctx, run, p, stored); return nil }) // protect has logged it
	}()
	if p.runner.backend == nil {
		<-run.done
	}
	return run.id, nil
}

func (m *Manager) plan(req Request) (*plan, error) {
	if m.InsideRun() {
		return nil, fmt.Errorf("this Roster was started inside another Roster run (%s is set), and runs do not nest; read the agent with get_agent and do the work yourself", depthVariable)
	}
	p := &plan{agent: req.Agent, access: strings.ToLower(cmp.Or(req.Access, accessRead))}
	var err error
	if p.task, err = cleanTask(req.Task); err != nil {
		return nil, err
	}
	if p.task == "" {
		return nil, errors.New("task is empty; say what the agent should do")
	}
	if req.Runner != "" {
		if err := security.ValidateArgument("runner", req.Runner); err != nil {
			return nil, err
		}
	}
	if req.ContinueRun != "" {
		err = m.planFollowUp(p, req)
	} else if p.runner, err = m.chooseRunner(req.Runner); err == nil {
		err = m.planWorkdir(p, req.Workdir)
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkAccess(), m.checkIntegrity(req.Agent)); err != nil {
		return nil, err
	}
	if req.Diff != "" {
		if p.diff, err = m.readDiff(p.workdir, req.Diff); err != nil {
			return nil, err
		}
	}
	return p, m.planCommands(p)
}

// cleanTask removes escapes but not secrets: the task is the caller's own
// text, and goes only to the runner.
func cleanTask(task string) (string, error) {
	if err := security.ValidateText("task", task, MaxTaskBytes); err != nil {
		return "", err
	}
	if task = security.StripEscapes(task); strings.TrimSpace(task) == "" {
		return "", nil
	}
	return task, nil
}

// admit counts run against the limits and registers it, unless they or the
// want of approval refuse it. A refused run counts for nothing.
func (m *Manager) admit(run *liveRun, approval func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return errors.New("the server is shutting down, and starts no more runs")
	}
	var active []string
	for id, other := range m.runs {
		if other.handoff || other.ended() {
			continue
		}
		if other.first == run.first {
			return fmt.Errorf("continue_run: run %s is still running in that conversation; wait for it with get_run, then continue from it", id)
		}
		active = append(active, id)
	}
	limits := m.opts.Limits
	if !run.handoff && len(active) >= limits.MaxRuns {
		slices.Sort(active)
		return fmt.Errorf("the limit on runs at once is reached (max_runs = %d); wait with get_run, or use cancel_run, on one of: %s",
			limits.MaxRuns, strings.Join(active[:min(len(active), 10)], ", "))
	}
	now := time.Now()
	for len(m.starts) > 0 && now.Sub(m.starts[0]) >= time.Minute {
		m.starts = m.starts[1:]
	}
	if len(m.starts) >= limits.RunsPerMinute {
		wait := (time.Minute - now.Sub(m.starts[0]) + time.Second - 1) / time.Second
		return fmt.Errorf("the limit on new runs is reached (runs_per_minute = %d); try again in %d s", limits.RunsPerMinute, int(wait))
	}
	if err := approval(); err != nil {
		return err
	}
	m.starts = append(m.starts, now)
	m.runs[run.id] = run
	m.tasks.Add(1)
	return nil
}

func (m *Manager) newRun(p *plan) *liveRun {
	filter := m.Filter()
	if p.runner.backend != nil {
		// A key file may have changed since the server started.
		if keys := p.runner.secrets(m.opts.Environ); len(keys) > 0 {
			filter = filter.With(keys...)
		}
	}
	now := time.Now().UTC()
	id := store.NewID(now)
	run := &liveRun{
		id:      id,
		first:   cmp.Or(p.first, id),
		handoff: p.runner.backend == nil,
		filter:  filter,
		done:    make(chan struct{}),
		resume:  p.resume, // so that a follow-up which fails early can itself be continued
	}
	run.record = store.Record{
		ID: id, First: run.first, Status: string(Running), Started: now, Access: p.access,
		Agent: filter.Clean(p.agent.ID), Qualified: filter.Clean(p.agent.Qualified),
		Runner: filter.Clean(p.runner.name), Kind: p.runner.Kind, Workdir: filter.Clean(p.workdir),
	}
	task := strings.TrimSpace(filter.CleanOutput(p.task))
	firstLine, _, _ := strings.Cut(task, "\n")
	run.record.Title, run.record.Task = security.Shorten(firstLine, maxTitleBytes), security.Shorten(task, maxRecapTaskBytes)
	run.record.Earlier, run.record.Proposal, run.record.InCopy = p.earlier.ID, p.proposal, p.inCopy() && !run.handoff
	if p.diff != nil {
		run.record.Diff = filter.Clean(p.diff.what)
	}
	if p.diffLost != nil {
		run.notef("The agent is no longer shown the earlier run's change (%v). A follow-up can name another diff.", p.diffLost)
	}
	if p.guessedWorkdir && !run.handoff {
		run.notef("No workdir was given, so the run works in %s, the first of: %s.", p.workdir, strings.Join(m.folders(), ", "))
	}
	return run
}

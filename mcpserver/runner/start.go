package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/brief"
	"roster/mcpserver/runner/internal/habit"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/job"
	"roster/mcpserver/runner/internal/life"
	"roster/mcpserver/runner/internal/plan"
	"roster/mcpserver/runner/internal/store"
	"roster/security"
)

const (
	maxTitleBytes     = 80
	maxRecapTaskBytes = 2000
)

// Start checks a request and starts its run. The context bounds only the checks:
// the run goes on until it ends, is cancelled or the Manager is closed. A handoff
// has ended when Start returns.
//
// An error means that nothing was started. It is an *ApprovalError only if
// every other check has passed, so nobody is asked to approve in vain.
func (m *Manager) Start(ctx context.Context, req Request) (id string, err error) {
	p, err := m.check(ctx, req)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return "", m.cleanError(err)
	}
	run, running := m.newRun(m.ctx, p)
	if err := m.admit(run, func() error {
		return m.rules.CheckApproval(req.Agent, req.Approved, ApprovalError{Runner: p.Runner.Name, Workdir: p.Workdir, Access: p.Access})
	}); err != nil {
		run.Cancel(nil)
		return "", m.cleanError(err)
	}
	m.launch(running, run, func(ctx context.Context) (Status, error) { return m.work(ctx, p, run.Run) })
	if p.Handoff() {
		<-run.Done()
	}
	return run.ID, nil
}

func (m *Manager) check(ctx context.Context, req Request) (*plan.Plan, error) {
	if req.ContinueRun == "" {
		return m.rules.Check(ctx, req, nil)
	}
	earlier, err := m.conversation(req.ContinueRun)
	if err != nil {
		return nil, fmt.Errorf("continue_run: %w", err)
	}
	return m.rules.Check(ctx, req, &earlier)
}

func (m *Manager) conversation(id string) (history.Conversation, error) {
	if run := m.inMemory(id); run != nil {
		record, _, resume := run.State()
		return m.history.ConversationOf(record, resume), nil
	}
	return m.history.Conversation(id)
}

func (m *Manager) newRun(parent context.Context, p *plan.Plan) (*admitted, context.Context) {
	now, clean := p.Started.UTC(), p.Filter.Clean
	id := store.NewID(now)
	task := strings.TrimSpace(p.Filter.CleanOutput(p.Task))
	firstLine, _, _ := strings.Cut(task, "\n")
	record := store.Record{
		ID: id, First: cmp.Or(p.Earlier.First, id), Status: string(Running), Started: now, Access: p.Access,
		Agent: clean(p.Agent.ID), Qualified: clean(p.Agent.Qualified),
		Runner: clean(p.Runner.Name), Kind: p.Runner.Kind, Workdir: clean(p.Workdir),
		Title: security.Shorten(firstLine, maxTitleBytes), Task: security.Shorten(task, maxRecapTaskBytes),
		Earlier: p.Earlier.ID, Proposal: p.Proposal, InCopy: p.InCopy(),
	}
	for _, skill := range p.Agent.AddedSkills {
		record.Skills = append(record.Skills, clean(skill))
	}
	if p.Team != nil {
		record.Lead = p.Team.Lead
	}
	if p.Diff != nil {
		record.Diff = clean(p.Diff.What)
	}
	run, ctx := life.New(parent, record, p.Resume, p.Filter, m.rules.Logger)
	for _, note := range p.Notes {
		run.Notef("%s", note)
	}
	return &admitted{Run: run, takesPlace: !p.Handoff() && p.Team == nil}, ctx
}

// launch stores an admitted run, so that it is on disk before anyone has its id,
// and takes it to its end on another goroutine.
func (m *Manager) launch(ctx context.Context, run *admitted, work life.Work) {
	run.BeginStoring(m.history.Store)
	log := m.rules.Logger.With("run", run.ID)
	go func() {
		defer m.tasks.Done()
		defer run.Cancel(nil)
		_ = run.Protect(func() error { // it logs a panic
			log.Debug("run started")
			tidy := m.retire(run, run.Live(ctx, work))
			log.Debug("run ended")
			// Nobody waits while a large copy is deleted.
			ctx := context.WithoutCancel(ctx)
			if err := m.history.Finish(ctx, run.ID); err != nil {
				log.Warn("cannot clear away a run's copy yet", "error", m.cleanError(err))
			}
			if tidy && m.rules.StateDir != "" {
				if err := m.history.Tidy(ctx); err != nil {
					log.Warn("cannot remove old runs", "error", m.cleanError(err))
				}
			}
			return nil
		})
	}()
}

// work carries out a plan, and applies the changes of an edit.
func (m *Manager) work(ctx context.Context, p *plan.Plan, run *life.Run) (Status, error) {
	if p.Handoff() {
		run.Say(brief.ForHandoff(p))
		if len(m.rules.Configured) == 0 {
			run.Notef("Nothing was run, because no runner is configured. The operator can add one with --runner or a [runners] table.")
		} else {
			run.Notef("Nothing was run: the output is the agent's brief.")
		}
		return Handoff, nil
	}
	options := security.StreamOptions{KeepColor: m.rules.KeepColor, HoldTurn: p.Runner.HoldTurns}
	var habits habit.File // an endpoint knows better which model it has, and keeps its own
	if runner := p.Runner; !runner.Traits.ToolLoop {
		habits = habit.FileOf(m.rules.StateDir, append([]string{runner.Kind, runner.BaseURL, runner.Model}, runner.Command...)...)
	}
	status, err := run.Converse(ctx, m.rules.Limits.RunTimeout, options, habits, func(ctx context.Context, sink backend.Sink) error {
		j, err := job.Open(ctx, m.rules, m.history, p, run)
		if err != nil {
			return err
		}
		defer j.Close()
		return p.Runner.Backend.Run(ctx, &j.Job, sink)
	})
	switch {
	case p.Access != history.AccessEdit || !p.InCopy():
	case status != Completed:
		run.Notef("The run did not complete, so nothing was applied. Any changes that it made wait, as a proposal's do.")
	default:
		if err := m.history.ApplyEdit(context.WithoutCancel(ctx), run.ID); err != nil {
			run.Notef("The changes were not applied, and wait as a proposal's do: %v", err)
		}
	}
	return status, err
}

// Brief returns the text with which the calling assistant takes on an agent
// and, if there is one, a task. It refuses a modified agent and, with an error
// that is an *ApprovalError, a guarded one that is not in ApprovedAgents.
func (m *Manager) Brief(agent Agent, task string) (string, error) {
	task, err := plan.CleanTask(task)
	if err = cmp.Or(err, m.rules.CheckIntegrity(agent)); err == nil {
		err = m.rules.CheckApproval(agent, false, ApprovalError{})
	}
	if err != nil {
		return "", m.cleanError(err)
	}
	return brief.ForPrompt(agent, task, m.Filter()), nil
}

// Approve lets a guarded agent, as it is now, run once on any server that shares
// the state folder. Only a person's own act may lead to this call.
func (m *Manager) Approve(agent Agent) error { return m.cleanError(m.rules.Approve(agent)) }

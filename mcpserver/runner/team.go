package runner

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/review/report"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/life"
	"roster/mcpserver/runner/internal/plan"
	"roster/mcpserver/runner/internal/store"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
	"roster/workspace/changes"
	"roster/workspace/project"
)

// What a team's members are given.
type (
	Part = plan.Part
	Tool = toolbox.Tool
)

// DiffTool names the tool with which a member reads the rest of the diff.
const DiffTool = plan.DiffTool

// NewTool declares a tool whose arguments are an In. Its call is also made with
// arguments that do not fit, and then gets the error to return.
func NewTool[In any](name, description string, declare func(*In) []params.Param, call func(ctx context.Context, in *In, badCall error) (string, error)) Tool {
	schema := params.SchemaOf(declare(new(In)))
	encoded, _ := json.Marshal(schema) // strings, numbers and lists always encode
	return Tool{Name: name, Description: description, Schema: encoded, Call: func(ctx context.Context, arguments json.RawMessage) (string, error) {
		in := new(In)
		err := params.Decode(arguments, declare(in))
		if err != nil {
			err = fmt.Errorf("%w: %w", toolbox.ErrBadCall, err)
		}
		return call(ctx, in, err)
	}}
}

// A Team is a run, the lead, under which other runs look at one change in one
// frozen copy of a folder. They end with it, and its usage is the sum of theirs.
type Team struct {
	m    *Manager
	plan *plan.Plan

	// Set once it has started.
	lead  *admitted
	site  *changes.Site
	ready func()
}

// A Seat is a member whose request has passed every check but approval.
type Seat struct {
	Runner   string
	Handoff  bool
	HasTools bool
	// ReadsUnfiltered says that its program reads files itself, secrets and all.
	ReadsUnfiltered bool

	plan *plan.Plan
}

// MayRead reports whether the agent's own rules let it read a file of the folder.
func (s *Seat) MayRead(name string) bool { return s.plan.Agent.Limits.Paths.MayRead(name) }

// NewTeam checks the folder and reads the diff, which by default is all the work
// since the default branch. It starts nothing.
func (m *Manager) NewTeam(ctx context.Context, workdir, diff string) (*Team, error) {
	p, err := m.rules.CheckLead(ctx, workdir, diff)
	return &Team{m: m, plan: p}, m.cleanError(err)
}

// Workdir returns the user's folder.
func (t *Team) Workdir() string { return t.plan.Workdir }

// Diff returns the change. Its text is cleaned.
func (t *Team) Diff() *plan.Diff { return t.plan.Diff }

// Filter returns the filter for the team's text.
func (t *Team) Filter() *security.Filter { return t.plan.Filter }

// RunnerInTurn returns "" for the default runner. Where there is none, it returns
// the nth of those that have tools, going round.
func (t *Team) RunnerInTurn(n int) string {
	rules := t.m.rules
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(rules.Configured)), func(name string) bool { return !rules.Configured[name].HasToolbox() })
	if rules.DefaultRunner != "" || len(names) == 0 {
		return ""
	}
	return names[n%len(names)]
}

// Seat checks a member.
func (t *Team) Seat(ctx context.Context, agent Agent, runner string) (*Seat, error) {
	p, err := t.m.rules.CheckMember(ctx, t.plan, agent, runner)
	if err != nil {
		return nil, t.m.cleanError(err)
	}
	return &Seat{Runner: p.Filter.Clean(p.Runner.Name), Handoff: p.Handoff(), HasTools: p.Runner.HasToolbox(), ReadsUnfiltered: p.OwnFileTools(), plan: p}, nil
}

// Start freezes the folder, and calls work with the copy or, if the seats are
// handed off, with "". It returns the lead's id once work has called [Team.Ready]
// or has ended. The seats are approved as in [Manager.Start].
func (t *Team) Start(ctx context.Context, seats []*Seat, approved bool, first report.Review, work func(ctx context.Context, dir string) (Status, error)) (string, error) {
	m, handoff := t.m, seats[0].Handoff
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	lead, running := m.newRun(m.ctx, t.plan.Lead(handoff))
	if err := m.admit(lead, func() error { return t.checkApprovals(seats, approved) }); err != nil {
		lead.Cancel(nil)
		return "", m.cleanError(err)
	}
	ready := make(chan struct{})
	t.lead, t.ready = lead, sync.OnceFunc(func() { close(ready) })
	t.Show(first)
	defer context.AfterFunc(ctx, func() { lead.Cancel(life.ErrCancelled) })() // its caller would never learn the id
	m.launch(running, lead, func(ctx context.Context) (status Status, err error) {
		if handoff {
			lead.Notef("Nothing was reviewed, because the panel has no runner. The operator can add one with --runner or a [runners] table.")
			return work(ctx, "")
		}
		if status, err = Failed, t.freeze(ctx); err == nil {
			status, err = work(ctx, t.site.Dir)
		}
		return life.Stopped(ctx, status, err)
	})
	select {
	case <-ready:
	case <-lead.Done():
	}
	return lead.ID, nil
}

func (t *Team) checkApprovals(seats []*Seat, approved bool) error {
	asked := map[string]bool{}
	for _, seat := range seats {
		if p := seat.plan; !asked[p.Agent.ID] {
			asked[p.Agent.ID] = true
			if err := t.m.rules.CheckApproval(p.Agent, approved, ApprovalError{Runner: p.Runner.Name, Workdir: p.Workdir, Access: p.Access}); err != nil {
				return err
			}
		}
	}
	return nil
}

// freeze copies the folder, with its files as the change leaves them.
func (t *Team) freeze(ctx context.Context) (err error) {
	p, rules := t.plan, t.m.rules
	if t.site, err = t.m.history.BeginCopy(ctx, t.lead.ID, p.Workdir, "", changes.Discard); err == nil {
		err = project.Checkout(ctx, p.Workdir, p.Diff.What, t.site.Dir, rules.Environ, func(name string) bool {
			return rules.Hides(p.Workdir, filepath.Join(p.Workdir, name))
		})
	}
	if err != nil {
		return fmt.Errorf("the folder cannot be copied: %w", err)
	}
	return nil
}

// Ready lets Start return.
func (t *Team) Ready() { t.ready() }

// Show makes review, which the caller has cleaned, what the lead's run has so far.
func (t *Team) Show(review report.Review) {
	t.lead.Update(func(record *store.Record) { record.Review = review })
}

// Say adds to the lead's output.
func (t *Team) Say(text string) { t.lead.Say(t.Filter().Clean(text)) }

// Launch starts a member's run, which first waits for a place under max_runs, and
// ends when ctx does. Work must call ended, which waits for that run's end.
func (t *Team) Launch(ctx context.Context, seat *Seat, part Part) (id string, ended func() Run) {
	m := t.m
	p := seat.plan.Joining(plan.Membership{Part: part, Lead: t.lead.ID, Site: t.site})
	run, running := m.newRun(ctx, p)
	m.enlist(run)
	m.launch(running, run, func(ctx context.Context) (Status, error) {
		if !m.awaitPlace(ctx, run) {
			return life.Stopped(ctx, Failed, nil)
		}
		part.Placed()
		return m.work(ctx, p, run.Run)
	})
	return run.ID, func() history.Run {
		result := run.Wait(context.WithoutCancel(ctx), nil)
		t.lead.AddUsage(result.Usage)
		return result
	}
}

package plan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/workspace/changes"
	"roster/workspace/project"
)

const (
	// LeadKind stands for the agent and the kind of a run that leads a review.
	LeadKind = "review"
	// DiffTool is the tool with which a member reads what its brief has no room for.
	DiffTool = "read_diff"

	maxTeamDiffBytes = 64 << 20
)

// A Part is what a run has as a member of a team.
type Part struct {
	Task string
	// Tools returns its further tools, DiffTool among them. No result of theirs need be longer than pageBytes says.
	Tools func(pageBytes func() int) []toolbox.Tool
	// Placed is called when it has a place under max_runs, and begins.
	Placed func()
	// Briefed is told how much of the diff's text the brief has, each time that one is written.
	Briefed func(diffBytes int)
}

// A Membership ties a run to the team's lead.
type Membership struct {
	Part
	Lead string        // the id of the lead's run
	Site *changes.Site // the frozen folder, which all members share
}

// CheckLead plans the run that leads a team. It has a folder and a diff, and no
// runner. An empty diff stands for all the work since the default branch.
func (r *Rules) CheckLead(ctx context.Context, workdir, diff string) (*Plan, error) {
	p, err := r.Check(ctx, Request{Agent: Agent{ID: LeadKind}, Task: "Review", Runner: HandoffName, Workdir: workdir}, nil)
	if err != nil {
		return nil, err
	}
	if p.Workdir == "" {
		return nil, errors.New("there is nothing to review: no folder is allowed. Only the operator can allow one, with workdirs or --workdir")
	}
	var noBase error
	if diff == "" {
		if diff, err = project.Base(ctx, p.Workdir, r.Environ); errors.Is(err, project.ErrNoDefaultBranch) {
			diff, noBase = "uncommitted", err
			p.notef("Only uncommitted work is reviewed: %v.", err)
		} else if err != nil {
			return nil, fmt.Errorf("there is nothing to review: %w", err)
		}
	}
	if p.Diff, err = r.readDiff(ctx, p, diff, maxTeamDiffBytes); err != nil {
		return nil, errors.Join(err, noBase)
	}
	p.Task, p.Project.History = "Review: "+diff, r.readHistory(ctx, p)
	return p, nil
}

// CheckMember plans a run of a team. It only reads, and has no commands, since
// those could change what the others see.
func (r *Rules) CheckMember(ctx context.Context, lead *Plan, agent Agent, runner string) (*Plan, error) {
	agent.NoShell, agent.Asks = true, Tools{}
	return r.check(ctx, Request{Agent: agent, Task: lead.Task, Runner: runner, Workdir: lead.Workdir, Access: history.AccessRead}, nil, lead)
}

// Lead returns the plan of a lead that is about to start. Unless its members are
// handed off, it is no handoff in its record.
func (p *Plan) Lead(handoff bool) *Plan {
	lead := *p
	if lead.Started = time.Now(); !handoff {
		lead.Runner = &Runner{Name: "panel", Config: backend.Config{Kind: LeadKind}}
	}
	return &lead
}

// Joining returns the plan of a member that is about to start.
func (p *Plan) Joining(team Membership) *Plan {
	member := *p
	member.Task, member.Team, member.Started = team.Task, &team, time.Now()
	return &member
}

// HasToolbox reports whether the run's model can be given tools of Roster's.
func (c *Runner) HasToolbox() bool { return c.Traits.ToolLoop || c.Traits.Program != "" }

// HasTeamTools reports whether the run is a member that gets its team's tools.
func (p *Plan) HasTeamTools() bool { return p.Team != nil && p.Runner.HasToolbox() }

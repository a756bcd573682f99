package service

import (
	"cmp"
	"context"
	"errors"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/runner"
)

// A RunRequest says what to run. Only ID and Task are required.
type RunRequest struct {
	ID          string   `json:"id"`
	Task        string   `json:"task"`
	Runner      string   `json:"runner"`
	Workdir     string   `json:"workdir"`
	Access      string   `json:"access"`
	ContinueRun string   `json:"continue_run"`
	Diff        string   `json:"diff"`
	Skills      []string `json:"skills"`
	// ByPerson says that a person typed the request. It is no tool's argument.
	ByPerson bool `json:"-"`
}

const maxAddedSkills = 20

// Params declares the request's arguments.
func (r *RunRequest) Params() []params.Param {
	return []params.Param{
		AgentIDParam(&r.ID),
		{Name: "task", Value: &r.Task, Kind: params.Text, Max: runner.MaxTaskBytes, Required: true, Description: "The whole task, with the context that the agent needs"},
		{Name: "runner", Value: &r.Runner, Description: "A runner from list_catalog; leave out for the default"},
		{Name: "workdir", Value: &r.Workdir, Kind: params.Verbatim, Description: "The folder to work in, inside those that list_catalog shows under runners"},
		{Name: "access", Value: &r.Access, Choices: []string{"read", "propose", "edit"},
			Description: "read (the default); propose to have it work in a private copy and return changes for apply_changes; edit to have them applied when it completes"},
		{Name: "diff", Value: &r.Diff, Kind: params.Path, Description: "A git change to show it, as for a review: uncommitted, staged, a revision such as main (all since then), or A..B"},
		{Name: "skills", Value: &r.Skills, Max: maxAddedSkills, Description: "Ids of skills to add to its own"},
		{Name: "continue_run", Value: &r.ContinueRun, Description: "An earlier run_id of this agent; the task is then a follow-up in that conversation"},
	}
}

// Start begins a run and returns its id. For a guarded agent it calls approve,
// once every other check has passed. With a nil approve, it refuses one.
func (s *Service) Start(ctx context.Context, in RunRequest, approve Approver) (id string, err error) {
	if err := params.Check(in.Params()...); err != nil {
		return "", err
	}
	snap := s.library.current()
	var kept []string
	if in.ContinueRun != "" {
		kept = s.runs.AddedSkills(in.ContinueRun)
	}
	added, err := snap.addedSkills(in, kept)
	if err != nil {
		return "", err
	}
	agent, err := snap.runnable(in.ID, added...)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return "", err
	}
	request := runner.Request{Agent: agent, Task: in.Task, Runner: in.Runner, Workdir: in.Workdir, Access: in.Access, ContinueRun: in.ContinueRun, Diff: in.Diff}
	id, err = s.runs.Start(ctx, request)
	refusal, needsApproval := errors.AsType[*runner.ApprovalError](err)
	if !needsApproval || approve == nil {
		return id, err
	}
	shown := request
	shown.Runner, shown.Workdir, shown.Access = refusal.Runner, refusal.Workdir, refusal.Access
	if err := approve(ctx, s.question(err, shown)); err != nil {
		return "", err
	}
	request.Approved = true
	return s.runs.Start(ctx, request)
}

// Brief returns the text with which an assistant takes on an agent itself. The
// task may be empty. It refuses and asks as Start does.
func (s *Service) Brief(ctx context.Context, agentID, task string, approve Approver) (string, error) {
	agent, err := s.library.current().runnable(agentID)
	if err != nil {
		return "", err
	}
	brief, err := s.runs.Brief(agent, task)
	if _, needsApproval := errors.AsType[*runner.ApprovalError](err); !needsApproval || approve == nil {
		return brief, err
	}
	if err := approve(ctx, s.question(err, runner.Request{Agent: agent, Task: task})); err != nil {
		return "", err
	}
	agent.Guarded = false // a person has just agreed
	return s.runs.Brief(agent, task)
}

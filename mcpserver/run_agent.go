package mcpserver

import (
	"context"
	"errors"

	"roster/mcpserver/runner"
)

var runAgentTool = declaration{
	name:  "run_agent",
	title: "Run an agent",
	description: "Give a task to an agent, which works apart from this conversation. " +
		`If status is "running", call get_run for the rest. If it is "handoff", nothing was run: output is a brief for you to carry out. ` +
		"A guarded agent needs a person's approval.",
	effect: startsARun,
	params: []param{
		agentIDParam,
		taskParam,
		{name: "runner", description: "A runner from list_catalog; leave out for the default"},
		{name: "workdir", kind: folderParam, description: "The folder to work in, inside those that list_catalog shows under runners"},
		{name: "access", kind: choiceParam, choices: []string{"read", "edit"}, description: "read (the default), or edit to let it change files in workdir"},
		{name: "continue_run", description: "An earlier run_id of this agent; the task is then a follow-up in that conversation"},
		waitParam,
	},
}

var taskParam = param{name: "task", kind: textParam, max: runner.MaxTaskBytes, required: true,
	description: "The whole task, with the context that the agent needs"}

// RunRequest holds the arguments of run_agent that say what to run.
type RunRequest struct {
	ID          string `json:"id"`
	Task        string `json:"task"`
	Runner      string `json:"runner"`
	Workdir     string `json:"workdir"`
	Access      string `json:"access"`
	ContinueRun string `json:"continue_run"`
}

type runAgentInput struct {
	RunRequest
	WaitSeconds int `json:"wait_seconds"`
}

func (s *Server) runAgent(ctx context.Context, in runAgentInput) (runOutput, error) {
	id, err := s.start(ctx, in.RunRequest, s.approvals.elicit)
	if err != nil {
		return runOutput{}, err
	}
	out, err := s.await(ctx, id, 0, in.WaitSeconds)
	if ctx.Err() != nil { // the client gave up, and will never learn the run's id
		_, err = s.runs.Cancel(context.WithoutCancel(ctx), id)
	}
	return out, err
}

// Start begins a run without a client, with run_agent's checks, and returns its
// id in Options.Runs. For a guarded agent it calls ask, which may be nil if no
// person is there to answer.
func (s *Server) Start(ctx context.Context, request RunRequest, ask func(question string) bool) (id string, err error) {
	var in runAgentInput
	if err := checkArguments(runAgentTool.params, request, &in); err != nil {
		return "", err
	}
	id, err = s.start(ctx, in.RunRequest, func(_ context.Context, request runner.Request, refusal error) error {
		switch {
		case ask == nil:
			return refusal
		case !ask(s.filter.Clean(questionFor(request))):
			return errDeclined
		}
		return nil
	})
	return id, forPerson(err)
}

// approver returns nil if a person agrees to request. If nobody can be asked,
// it returns refusal, which says how the operator can approve.
type approver func(ctx context.Context, request runner.Request, refusal error) error

func (s *Server) start(ctx context.Context, in RunRequest, approve approver) (id string, err error) {
	agent, err := s.library.current().runnable(in.ID)
	if err != nil {
		return "", err
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	request := runner.Request{Agent: agent, Task: in.Task, Runner: in.Runner, Workdir: in.Workdir, Access: in.Access, ContinueRun: in.ContinueRun}
	id, err = s.runs.Start(request)
	refusal, needsApproval := errors.AsType[*runner.ApprovalError](err)
	if !needsApproval {
		return id, err
	}
	shown := request
	shown.Runner, shown.Workdir = refusal.Runner, refusal.Workdir
	if err := approve(ctx, shown, err); err != nil {
		return "", err
	}
	request.Approved = true
	return s.runs.Start(request)
}

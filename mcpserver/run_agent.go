package mcpserver

import (
	"context"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/service"
)

var runAgentTool = declaration{
	name:  "run_agent",
	title: "Run an agent",
	description: "Give a task to an agent, which works apart from this conversation. " +
		`If status is "running", call get_run for the rest. If it is "handoff", nothing was run: output is a brief for you to carry out. ` +
		"A guarded agent needs a person's approval.",
	effect: startsARun, hasView: true,
}

type runAgentInput struct {
	service.RunRequest
	waitSeconds int
}

func (in *runAgentInput) params() []params.Param {
	return append(in.Params(), waitParam(&in.waitSeconds))
}

func (s *Server) runAgent(ctx context.Context, in runAgentInput) (runOutput, error) {
	id, err := s.service.Start(ctx, in.RunRequest, s.approvals.elicit)
	if err != nil {
		return runOutput{}, err
	}
	return s.awaitOwn(ctx, id, in.waitSeconds)
}

// awaitOwn waits for a run that this call started, and cancels it if the caller gives
// up: that one will never learn its id.
func (s *Server) awaitOwn(ctx context.Context, id string, waitSeconds int) (runOutput, error) {
	cancel := func() { _, _ = s.service.Cancel(context.WithoutCancel(ctx), id) } // nobody is left to tell of a failure
	sessionOf(ctx).call.OnCancel(cancel)
	return s.await(ctx, id, 0, waitSeconds)
}

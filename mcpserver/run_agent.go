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
	effect: startsARun,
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
	// A caller that gives up will never learn the run's id. Nobody is left to tell of a failure.
	cancel := func() { _, _ = s.service.Cancel(context.WithoutCancel(ctx), id) }
	sessionOf(ctx).call.OnCancel(cancel)
	return s.await(ctx, id, 0, in.waitSeconds)
}

package mcpserver

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"roster/mcpserver/runner"
)

var useAgentParams = []param{
	agentIDParam,
	{name: "task", kind: textParam, max: runner.MaxTaskBytes, description: "What the agent should do"},
}

func useAgentPrompt() mcp.Prompt {
	prompt := mcp.NewPrompt("use_agent", mcp.WithPromptDescription("Have the assistant take on an agent's prompt and skills for a task."))
	prompt.Arguments = each(useAgentParams, func(p param) mcp.PromptArgument {
		return mcp.PromptArgument{Name: p.name, Description: p.description, Required: p.required}
	})
	return prompt
}

func (s *Server) useAgent(ctx context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	brief, err := s.promptBrief(withRetry(ctx, request.Params.MultiRoundTripParams), request.Params.Arguments)
	if question, ok := errors.AsType[*approvalQuestion](err); ok {
		return question.inputRequest().PromptResult(), nil
	}
	if err != nil {
		return nil, invalidParams(err)
	}
	return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(brief))}), nil
}

func (s *Server) promptBrief(ctx context.Context, arguments map[string]string) (string, error) {
	var in RunRequest
	if err := checkArguments(useAgentParams, arguments, &in); err != nil {
		return "", err
	}
	agent, err := s.library.current().runnable(in.ID)
	if err != nil {
		return "", err
	}
	brief, err := s.runs.Brief(agent, in.Task)
	if _, needsApproval := errors.AsType[*runner.ApprovalError](err); !needsApproval {
		return brief, err
	}
	if err := s.approvals.elicit(ctx, runner.Request{Agent: agent, Task: in.Task}, err); err != nil {
		return "", err
	}
	agent.Guarded = false // a person has just agreed
	return s.runs.Brief(agent, in.Task)
}

package mcpserver

import (
	"context"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/service"
)

var getAgentTool = declaration{
	name:        "get_agent",
	title:       "Read an agent",
	description: "Read an agent's prompt, security notes and linked skill ids. A long prompt comes in pages.",
}

type getAgentInput struct {
	id     string
	offset int
}

func (in *getAgentInput) params() []params.Param {
	return []params.Param{service.AgentIDParam(&in.id), service.OffsetParam(&in.offset)}
}

type agentOutput struct {
	service.Agent
	NextOffset *int `json:"next_offset,omitempty"`
}

func (s *Server) getAgent(_ context.Context, in getAgentInput) (agentOutput, error) {
	agent, err := s.service.Agent(in.id)
	if err != nil {
		return agentOutput{Agent: agent}, err
	}
	part, err := pageOf(agent.Prompt, in.offset)
	agent.Prompt, agent.Summary, agent.SecurityNotes = part.text, s.bounded(agent.Summary), s.bounded(agent.SecurityNotes)
	agent.Skills = boundedList(agent.Skills, "skills", "skills_for_agent", &agent.Hint)
	agent.Tools, agent.Model = boundedList(agent.Tools, "tools", "its file", &agent.Hint), s.bounded(agent.Model)
	return agentOutput{agent, part.next()}, err
}

func (out agentOutput) markdown() string {
	return out.Markdown() + continuation("get_agent", out.NextOffset)
}

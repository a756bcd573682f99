package mcpserver

import (
	"context"

	"roster/catalog"
)

var searchAgentsTool = declaration{
	name:  "search_agents",
	title: "Search agents",
	description: "Find specialist agents for a job, best first. Filters intersect; with no query, lists what they leave. " +
		"Pass a result's id to get_agent or run_agent.",
	params: []param{
		{name: "query", kind: textParam, max: maxQueryBytes, description: `The job and its technology, such as "review a terraform plan", or part of an id`},
		providerParam,
		harnessParam,
		{name: "role", description: "Only agents of this role"},
		{name: "skill", description: "Only agents linked to this skill id"},
		limitParam,
		offsetParam,
	},
}

type searchAgentsInput struct {
	searchInput
	Role  string `json:"role"`
	Skill string `json:"skill"`
}

func (s *Server) searchAgents(_ context.Context, in searchAgentsInput) (searchOutput, error) {
	snap := s.library.current()
	agents := snap.Agents()
	pool := searchable{
		noun:  "agent",
		size:  len(agents),
		index: snap.agentIndex,
		entry: func(doc int) (*catalog.Entry, bool) { return &agents[doc].Entry, agents[doc].Guarded },
	}
	only := func(members []*catalog.Agent) {
		ids := make(map[string]bool, len(members))
		for _, member := range members {
			ids[member.ID] = true
		}
		pool.keep = append(pool.keep, func(doc int) bool { return ids[agents[doc].ID] })
	}
	if in.Role != "" {
		role, err := snap.role(in.Role)
		if err != nil {
			return searchOutput{}, err
		}
		only(snap.AgentsForRole(role.ID))
	}
	if in.Skill != "" {
		skill, err := snap.skill(in.Skill)
		if err != nil {
			return searchOutput{}, err
		}
		only(snap.AgentsWithSkill(skill.ID))
	}
	return s.search(snap, in.searchInput, pool)
}

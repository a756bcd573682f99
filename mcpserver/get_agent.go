package mcpserver

import (
	"context"
	"fmt"

	"roster/catalog"
)

var getAgentTool = declaration{
	name:        "get_agent",
	title:       "Read an agent",
	description: "Read an agent's prompt, security notes and linked skill ids. A long prompt comes in pages.",
	params:      []param{agentIDParam, offsetParam},
}

type getAgentInput struct {
	ID     string `json:"id"`
	Offset int    `json:"offset"`
}

type agentOutput struct {
	ID            string            `json:"id"`
	Name          string            `json:"name"`
	Summary       string            `json:"summary"`
	Provider      string            `json:"provider"`
	Source        string            `json:"source"`
	Path          string            `json:"path"`
	Harnesses     []string          `json:"harnesses"`
	Roles         []string          `json:"roles"`
	Skills        []string          `json:"skills"`
	OfficialDocs  []string          `json:"official_docs"`
	SecurityNotes string            `json:"security_notes"`
	Lifecycle     string            `json:"lifecycle"`
	Guarded       bool              `json:"guarded"`
	Integrity     catalog.Integrity `json:"integrity"`
	Prompt        string            `json:"prompt"`
	NextOffset    *int              `json:"next_offset,omitempty"`
	Hint          string            `json:"hint,omitempty"`
}

func (s *Server) getAgent(ctx context.Context, in getAgentInput) (agentOutput, error) {
	out, err := s.wholeAgent(s.library.current(), in.ID)
	if err != nil || wantsWhole(ctx, in.Offset) {
		return out, err
	}
	part, err := pageOf(out.Prompt, in.Offset)
	out.Prompt, out.NextOffset = part.text, part.next()
	out.Summary, out.SecurityNotes = s.bounded(out.Summary), s.bounded(out.SecurityNotes)
	out.Skills, out.Hint = boundedList(out.Skills, "skills", "skills_for_agent")
	return out, err
}

func (s *Server) wholeAgent(snap *snapshot, id string) (agentOutput, error) {
	agent, err := snap.agent(id)
	if err != nil {
		return agentOutput{}, err
	}
	content, err := agent.Read()
	if err != nil {
		return agentOutput{}, fmt.Errorf("agent %s cannot be read: %w", agent.ID, err)
	}
	return agentOutput{
		ID:            agent.ID,
		Name:          agent.Name,
		Summary:       agent.Summary,
		Provider:      agent.Provider,
		Source:        agent.Source,
		Path:          agent.Path,
		Harnesses:     orEmpty(agent.Harnesses),
		Roles:         orEmpty(agent.Roles),
		Skills:        each(snap.SkillsForAgent(agent.ID), func(link catalog.SkillLink) string { return link.Skill.ID }),
		OfficialDocs:  orEmpty(agent.OfficialDocs),
		SecurityNotes: agent.SecurityNotes,
		Lifecycle:     agent.Lifecycle,
		Guarded:       agent.Guarded,
		Integrity:     content.Integrity,
		Prompt:        s.filter.Clean(content.Text),
	}, nil
}

func (out agentOutput) markdown() string {
	var d document
	d.line("# %s", out.Name)
	d.paragraph(out.Summary)
	d.line("")
	d.field("id", out.ID)
	d.field("provider", out.Provider)
	d.field("source", out.Source)
	d.field("path", out.Path)
	d.field("harnesses", out.Harnesses...)
	d.field("roles", out.Roles...)
	d.field("skills", out.Skills...)
	d.field("official docs", out.OfficialDocs...)
	d.field("security notes", out.SecurityNotes)
	d.field("lifecycle", out.Lifecycle)
	d.field("integrity", string(out.Integrity))
	if out.Guarded {
		d.field("guarded", "it acts on live systems, so a person must agree before it is run or followed")
	}
	d.paragraph(out.Hint)
	d.paragraph("## Prompt")
	d.paragraph(out.Prompt)
	d.continuation("get_agent", out.NextOffset)
	return d.String()
}

package mcpserver

import (
	"context"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/service"
)

var getSkillTool = declaration{
	name:        "get_skill",
	title:       "Read a skill",
	description: "Read a skill's instructions, or one of the files that it lists. Long text comes in pages.",
}

type getSkillInput struct {
	service.SkillRequest
	offset int
}

func (in *getSkillInput) params() []params.Param {
	return append(in.Params(), service.OffsetParam(&in.offset))
}

type skillOutput struct {
	service.Skill
	NextOffset *int `json:"next_offset,omitempty"`
}

func (s *Server) getSkill(_ context.Context, in getSkillInput) (skillOutput, error) {
	skill, err := s.service.Skill(in.SkillRequest)
	if err != nil {
		return skillOutput{Skill: skill}, err
	}
	part, err := pageOf(skill.Content, in.offset)
	skill.Content, skill.Summary = part.text, s.bounded(skill.Summary)
	skill.Files = boundedList(skill.Files, "files", "the resource "+skillsURI+skill.ID, &skill.Hint)
	skill.UsedBy = boundedList(skill.UsedBy, "used_by", "search_agents with this skill", &skill.Hint)
	return skillOutput{skill, part.next()}, err
}

func (out skillOutput) markdown() string {
	return out.Markdown() + continuation("get_skill", out.NextOffset)
}

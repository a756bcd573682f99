package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"roster/catalog"
)

var getSkillTool = declaration{
	name:        "get_skill",
	title:       "Read a skill",
	description: "Read a skill's instructions, or one of the files that it lists. Long text comes in pages.",
	params: []param{
		{name: "id", required: true, description: "A skill's id, from search_skills or get_agent"},
		{name: "file", kind: fileParam, description: "One of the skill's files, such as references/checklist.md"},
		offsetParam,
	},
}

type getSkillInput struct {
	ID     string `json:"id"`
	File   string `json:"file"`
	Offset int    `json:"offset"`
}

type skillOutput struct {
	ID         string            `json:"id"`
	Name       string            `json:"name"`
	Summary    string            `json:"summary"`
	Provider   string            `json:"provider"`
	Source     string            `json:"source"`
	File       string            `json:"file,omitempty"`
	Files      []string          `json:"files"`
	UsedBy     []string          `json:"used_by"`
	Integrity  catalog.Integrity `json:"integrity"`
	Content    string            `json:"content"`
	NextOffset *int              `json:"next_offset,omitempty"`
	Hint       string            `json:"hint,omitempty"`
}

func (s *Server) getSkill(ctx context.Context, in getSkillInput) (skillOutput, error) {
	out, err := s.wholeSkill(s.library.current(), in.ID, in.File)
	if err != nil || wantsWhole(ctx, in.Offset) {
		return out, err
	}
	part, err := pageOf(out.Content, in.Offset)
	out.Content, out.NextOffset = part.text, part.next()
	out.Summary = s.bounded(out.Summary)
	var moreFiles, moreAgents string
	out.Files, moreFiles = boundedList(out.Files, "files", "the resource "+skillsURI+out.ID)
	out.UsedBy, moreAgents = boundedList(out.UsedBy, "used_by", "search_agents with this skill")
	out.Hint = strings.TrimSpace(moreFiles + " " + moreAgents)
	return out, err
}

func (s *Server) wholeSkill(snap *snapshot, id, file string) (skillOutput, error) {
	skill, err := snap.skill(id)
	if err != nil {
		return skillOutput{}, err
	}
	files, err := skill.Files()
	if err != nil {
		return skillOutput{}, fmt.Errorf("skill %s cannot be read: %w", skill.ID, err)
	}
	var content catalog.Content
	if file == "" {
		if content, err = skill.Read(); err != nil {
			return skillOutput{}, fmt.Errorf("skill %s cannot be read: %w", skill.ID, err)
		}
	} else if content, err = skill.ReadFile(file); err != nil {
		return skillOutput{}, fmt.Errorf("file of skill %s: %w%s", skill.ID, err, nearestOf(file, files))
	}
	return skillOutput{
		ID:        skill.ID,
		Name:      skill.Name,
		Summary:   skill.Summary,
		Provider:  skill.Provider,
		Source:    skill.Source,
		File:      file,
		Files:     orEmpty(files),
		UsedBy:    agentIDs(snap.AgentsWithSkill(skill.ID)),
		Integrity: content.Integrity,
		Content:   s.filter.Clean(content.Text),
	}, nil
}

func (out skillOutput) markdown() string {
	var d document
	d.line("# %s", out.Name)
	d.paragraph(out.Summary)
	d.line("")
	d.field("id", out.ID)
	d.field("provider", out.Provider)
	d.field("source", out.Source)
	d.field("files", out.Files...)
	d.field("used by", out.UsedBy...)
	d.field("integrity", string(out.Integrity))
	d.paragraph(out.Hint)
	d.paragraph("## " + cmp.Or(out.File, "Instructions"))
	d.paragraph(out.Content)
	d.continuation("get_skill", out.NextOffset)
	return d.String()
}

package service

import (
	"cmp"
	"fmt"

	"roster/catalog"
	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
)

// A SkillRequest names a skill and, optionally, one of its files.
type SkillRequest struct{ ID, File string }

// Params declares the request's arguments.
func (r *SkillRequest) Params() []params.Param {
	return []params.Param{
		{Name: "id", Value: &r.ID, Required: true, Description: "A skill's id, from search_skills or get_agent"},
		{Name: "file", Value: &r.File, Kind: params.File, Description: "One of the skill's files, such as references/checklist.md"},
	}
}

// A Skill is a skill's details, with its instructions or one of its files.
type Skill struct {
	ID        string            `json:"id"`
	Name      string            `json:"name"`
	Summary   string            `json:"summary"`
	Provider  string            `json:"provider"`
	Source    string            `json:"source"`
	Folder    string            `json:"folder,omitempty"`
	File      string            `json:"file,omitempty"`
	Files     []string          `json:"files"`
	UsedBy    []string          `json:"used_by"`
	Integrity catalog.Integrity `json:"integrity"`
	Content   string            `json:"content"`
	Hint      string            `json:"hint,omitempty"`
}

// Skill reads a skill as it is on disk now.
func (s *Service) Skill(in SkillRequest) (Skill, error) {
	if err := params.Check(in.Params()...); err != nil {
		return Skill{}, err
	}
	snap := s.library.current()
	skill, err := snap.skill(in.ID)
	if err != nil {
		return Skill{}, err
	}
	files, err := skill.Files()
	if err != nil {
		return Skill{}, fmt.Errorf("skill %s cannot be read: %w", skill.ID, err)
	}
	var content catalog.Content
	if in.File == "" {
		if content, err = skill.Read(); err != nil {
			return Skill{}, fmt.Errorf("skill %s cannot be read: %w", skill.ID, err)
		}
	} else if content, err = skill.ReadFile(in.File); err != nil {
		return Skill{}, fmt.Errorf("file of skill %s: %w%s", skill.ID, err, nearestOf(in.File, files))
	}
	return Skill{
		ID:        skill.ID,
		Name:      skill.Name,
		Summary:   skill.Summary,
		Provider:  skill.Provider,
		Source:    skill.Source,
		Folder:    skill.Folder(),
		File:      in.File,
		Files:     render.OrEmpty(files),
		UsedBy:    agentIDs(snap.AgentsWithSkill(skill.ID)),
		Integrity: content.Integrity,
		Content:   s.filter.Clean(content.Text),
	}, nil
}

// Markdown returns the skill as a page of text.
func (out Skill) Markdown() string {
	var d render.Document
	d.Line("# %s", out.Name)
	d.Paragraph(out.Summary)
	d.Line("")
	d.Field("id", out.ID)
	d.Field("provider", out.Provider)
	d.Field("source", out.Source)
	d.Field("folder", out.Folder)
	d.Field("files", out.Files...)
	d.Field("used by", out.UsedBy...)
	d.Field("integrity", string(out.Integrity))
	d.Paragraph(out.Hint)
	d.Paragraph("## " + cmp.Or(out.File, "Instructions"))
	d.Paragraph(out.Content)
	return d.String()
}

// ExportSkill returns a skill's id, and its files in the form of the Agent Skills specification.
func (s *Service) ExportSkill(id string) (string, catalog.Export, error) {
	if err := params.Check(params.Param{Name: "the skill in uri", Value: &id, Required: true, Description: "skills/list gives them"}); err != nil {
		return "", catalog.Export{}, err
	}
	skill, err := s.library.current().skill(id)
	if err != nil {
		return "", catalog.Export{}, err
	}
	export, err := skill.Export(s.filter)
	if err != nil {
		err = fmt.Errorf("skill %s cannot be served: %w", skill.ID, err)
	}
	return skill.ID, export, err
}

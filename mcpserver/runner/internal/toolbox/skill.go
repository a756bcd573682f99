package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"roster/mcpserver/internal/params"
	"roster/workspace"
)

// A Skill is one of the run's skills.
type Skill struct {
	ID    string
	Dir   string   // where commands find it, if they do
	Text  string   // the body of its SKILL.md
	Files []string // slash paths
	Read  func(file string) (string, error)
}

type skillInput struct {
	Skill  string `json:"skill"`
	File   string `json:"file,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Column int    `json:"column,omitempty"`
}

var readSkillFileTool = builtIn[skillInput]("read_skill_file", readsFiles,
	"Read one of your skills, or another file that belongs to it.")

func (in *skillInput) params() []params.Param {
	return []params.Param{
		{Name: "skill", Value: &in.Skill, Required: true, Description: "The skill's id"},
		{Name: "file", Value: &in.File, Kind: params.Path, Description: "A file in the skill's folder; SKILL.md if left out"},
		offsetParam(&in.Offset),
		columnParam(&in.Column),
	}
}

func (in *skillInput) subject() string { return in.Skill + " " + in.File }

func (in *skillInput) run(_ context.Context, b *Box) (string, error) {
	var ids []string
	for _, skill := range b.opts.Skills {
		if strings.EqualFold(skill.ID, in.Skill) {
			text, err := skillText(skill, in.File)
			if err != nil {
				return "", err
			}
			page, _, err := b.page(b.clean(text), window{line: in.Offset, column: in.Column})
			return page, err
		}
		ids = append(ids, skill.ID)
	}
	if len(ids) == 0 {
		return "", errors.New("you have no skills")
	}
	return "", fmt.Errorf("%q is not one of your skills, which are %s", in.Skill, strings.Join(ids, ", "))
}

// skillAt returns the skill whose folder holds a full path, as the brief gives them.
func (b *Box) skillAt(path string) (Skill, bool) {
	for _, skill := range b.opts.Skills {
		if _, inside := workspace.Within(skill.Dir, path); inside && skill.Dir != "" {
			return skill, true
		}
	}
	return Skill{}, false
}

// skillText reads only the files that the skill lists.
func skillText(skill Skill, file string) (string, error) {
	const main = "SKILL.md"
	if below, inside := workspace.Within(skill.Dir, file); inside && skill.Dir != "" {
		file = below
	}
	file = path.Clean(cmp.Or(strings.TrimPrefix(file, "${CLAUDE_SKILL_DIR}/"), main))
	if file == main && skill.Text != "" {
		return skill.Text, nil
	}
	if skill.Read == nil || !slices.Contains(skill.Files, file) {
		return "", fmt.Errorf("the skill %s has no file %q; its files are %s", skill.ID, file, strings.Join(skill.Files, ", "))
	}
	return skill.Read(file)
}

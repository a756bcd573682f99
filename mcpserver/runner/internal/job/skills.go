package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/brief"
	"roster/security"
)

// maxSkillCopies bounds the bytes that one run copies, whatever its agent links.
const maxSkillCopies = 32 << 20

// prepareProgram gives a kind that starts a program its private folder, and the
// copies of its skills.
func (j *Job) prepareProgram(ctx context.Context) (err error) {
	traits := j.plan.Runner.Traits
	if traits.ToolLoop {
		return nil
	}
	j.TempDir, err = j.tempFolder("")
	switch {
	case err != nil && traits.Program != "":
		return err // a CLI takes its brief from a file
	case len(j.Skills) == 0:
		return nil
	case err != nil:
		j.run.Notef("No skill files were given to the agent: %v", err)
		return nil
	}
	dir := filepath.Join(j.TempDir, "skills")
	copied, faults := copySkills(ctx, dir, j.Skills, j.Filter)
	if len(faults) > 0 {
		j.run.Notef("Skill files not given to the agent: %d. The first is %v", len(faults), faults[0])
	}
	j.setting.Skills = copied[:min(len(copied), len(j.setting.Skills))]
	if _, err := os.Stat(dir); err == nil {
		j.SkillsDir, j.setting.SkillsDir = dir, dir
	}
	return nil
}

// copySkills writes cleaned copies of the skills' files under dir, so that a
// program can read them without being let into the catalog. It returns the
// skills with only the files that were copied, and the causes for the others.
func copySkills(ctx context.Context, dir string, skills []backend.Skill, filter *security.Filter) (copied []backend.Skill, faults []error) {
	room := maxSkillCopies
	copyFile := func(skill backend.Skill, file string) error {
		name := filepath.Join(brief.SkillFolder(skill.ID), filepath.FromSlash(file))
		if !filepath.IsLocal(file) || !filepath.IsLocal(name) {
			return errors.New("its name leads out of the skill's folder")
		}
		text := skill.Text
		if file != brief.SkillFile || text == "" {
			if skill.Read == nil {
				return errors.New("it cannot be read")
			}
			var err error
			if text, err = skill.Read(file); err != nil {
				return err
			}
		}
		if len(text) > room {
			return fmt.Errorf("a run gets at most %d MiB of skill files", maxSkillCopies>>20)
		}
		room -= len(text)
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(filter.Clean(text)), 0o600)
	}

	for _, skill := range skills {
		files := skill.Files
		if !slices.Contains(files, brief.SkillFile) {
			files = append([]string{brief.SkillFile}, files...)
		}
		skill.Files = nil
		for _, file := range files {
			if ctx.Err() != nil {
				return copied, faults
			}
			if err := copyFile(skill, file); err != nil {
				faults = append(faults, fmt.Errorf("%s of %s: %w", file, skill.ID, err))
			} else {
				skill.Files = append(skill.Files, file)
			}
		}
		copied = append(copied, skill)
	}
	return copied, faults
}

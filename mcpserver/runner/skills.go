package runner

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"roster/security"
)

// maxSkillCopies bounds the bytes that one run copies, whatever its agent links.
const maxSkillCopies = 32 << 20

// skillFolder returns a folder name for a skill id that is valid on every
// system and that no other id shares: "team:sql" becomes "team%3Asql".
func skillFolder(id string) string { return url.QueryEscape(id) }

// copySkills writes cleaned copies of the skills' files under dir, so that a
// program can read them without being let into the catalog. It returns the
// skills with only the files that were copied, and the causes for the others.
func copySkills(ctx context.Context, dir string, skills []Skill, filter *security.Filter) (copied []Skill, faults []error) {
	room := maxSkillCopies
	copyFile := func(skill Skill, file string) error {
		name := filepath.Join(skillFolder(skill.ID), filepath.FromSlash(file))
		if !filepath.IsLocal(file) || !filepath.IsLocal(name) {
			return errors.New("its name leads out of the skill's folder")
		}
		text := skill.Text
		if file != skillFile || text == "" {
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
		if !slices.Contains(files, skillFile) {
			files = append([]string{skillFile}, files...)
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

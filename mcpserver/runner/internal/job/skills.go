package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/brief"
	"roster/security"
	"roster/workspace"
)

// maxSkillCopies bounds the bytes that one run copies, whatever its agent links.
const maxSkillCopies = 128 << 20

// prepareProgram gives a job that starts a program or has commands its private
// folder, and in it a folder for each skill.
func (j *Job) prepareProgram(ctx context.Context) (err error) {
	traits := j.plan.Runner.Traits
	if traits.ToolLoop && j.plan.Sandbox == nil {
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
	copier := skillCopier{dir: filepath.Join(j.TempDir, "skills"), filter: j.Filter, room: maxSkillCopies}
	copied, faults := copier.copyAll(ctx, j.Skills)
	if len(faults) > 0 {
		j.run.Notef("Skill files not given to the agent: %d. The first is %v", len(faults), faults[0])
	}
	j.setting.Skills = copied[:min(len(copied), len(j.setting.Skills))]
	if _, err := os.Stat(copier.dir); err == nil {
		j.SkillsDir, j.setting.SkillsDir = copier.dir, copier.dir
	}
	return nil
}

// A skillCopier gives skills folders in dir, so that programs can use them
// without being let into the catalog.
type skillCopier struct {
	dir    string
	filter *security.Filter
	room   int // in bytes
}

// copyAll returns the skills with only the files that were copied, and the causes for the others.
func (c *skillCopier) copyAll(ctx context.Context, skills []backend.Skill) (copied []backend.Skill, faults []error) {
	for _, skill := range skills {
		others := slices.DeleteFunc(slices.Clone(skill.Files), func(name string) bool { return name == brief.SkillFile })
		skill.Files = nil
		for _, name := range slices.Insert(others, 0, brief.SkillFile) {
			if ctx.Err() != nil {
				return copied, faults
			}
			if err := c.copy(skill, name); err != nil {
				faults = append(faults, fmt.Errorf("%s of %s: %w", name, skill.ID, err))
			} else {
				skill.Files = append(skill.Files, name)
			}
		}
		copied = append(copied, skill)
	}
	return copied, faults
}

func (c *skillCopier) copy(skill backend.Skill, name string) error {
	place := filepath.Join(brief.SkillFolder(skill.ID), filepath.FromSlash(name))
	if !filepath.IsLocal(name) || !filepath.IsLocal(place) {
		return errors.New("its name leads out of the skill's folder")
	}
	file, err := loadSkillFile(skill, name)
	if err != nil {
		return err
	}
	if len(file.Data) > c.room {
		return fmt.Errorf("a run gets at most %d MiB of skill files", maxSkillCopies>>20)
	}
	c.room -= len(file.Data)
	mode := fs.FileMode(0o600)
	if file.Executable || bytes.HasPrefix(file.Data, []byte("#!")) { // archives and Windows lose the bit
		mode = 0o700
	}
	path := filepath.Join(c.dir, place)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, c.content(name, file), mode)
}

func loadSkillFile(skill backend.Skill, name string) (backend.SkillFile, error) {
	switch {
	case skill.Load != nil:
		return skill.Load(name)
	case name == brief.SkillFile && skill.Text != "":
		return backend.SkillFile{Data: []byte(skill.Text)}, nil
	case skill.Read == nil:
		return backend.SkillFile{}, errors.New("it cannot be read")
	}
	text, err := skill.Read(name)
	return backend.SkillFile{Data: []byte(text)}, err
}

// proseExtensions mark files that are written for a model to read.
var proseExtensions = []string{".md", ".markdown", ".mdx", ".txt"}

// content cleans prose. A script or a data file may need every byte, so it stays
// as it is unless it holds a secret.
func (c *skillCopier) content(name string, file backend.SkillFile) []byte {
	if file.Binary {
		return file.Data
	}
	text := string(workspace.DecodeText(file.Data))
	if slices.Contains(proseExtensions, strings.ToLower(filepath.Ext(name))) {
		return []byte(c.filter.Clean(text))
	}
	if clean := c.filter.Clean(text); clean != security.StripEscapes(text) {
		return []byte(clean)
	}
	return file.Data
}

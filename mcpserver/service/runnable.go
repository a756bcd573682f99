package service

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"roster/catalog"
	"roster/mcpserver/runner"
)

// runnable reads an agent and its skills' instructions as they are on disk now,
// with the catalog's verdict on them.
func (s *snapshot) runnable(id string, added ...*catalog.Skill) (runner.Agent, error) {
	agent, err := s.agent(id)
	if err != nil {
		return runner.Agent{}, err
	}
	trust := s.Trust(agent, added...)
	unchanged := integrityCheck{trust.Integrity}
	runnable := runner.Agent{
		ID:            agent.ID,
		Qualified:     agent.Qualified(),
		Name:          agent.Name,
		SecurityNotes: agent.SecurityNotes,
		Model:         agent.Model,
		ReadOnly:      agent.ReadOnly,
		NoShell:       agent.NoShell,
		Limits:        agent.Limits,
		Guarded:       trust.Guarded,
		Modified:      trust.Integrity == catalog.Modified,
		ModifiedFile:  trust.Modified,
		Undecided:     trust.Undecided,
	}
	runnable.Asks.Shell, runnable.Asks.Write, runnable.Asks.Web, runnable.Asks.Others = agent.Asks()
	if runnable.Prompt, err = unchanged.text(agent.Read()); err != nil {
		return runner.Agent{}, fmt.Errorf("agent %s cannot be read: %w", agent.ID, err)
	}
	if strings.TrimSpace(runnable.Prompt) == "" {
		return runner.Agent{}, fmt.Errorf("agent %s has no prompt, so nothing was run: %s is empty, or has only its header", agent.ID, agent.Path)
	}
	add := func(from *catalog.Skill, inline bool) error {
		skill, err := runnableSkill(from, unchanged)
		if err != nil {
			return fmt.Errorf("skill %s of agent %s cannot be read: %w", from.ID, agent.ID, err)
		}
		skill.Inline = inline
		runnable.Skills = append(runnable.Skills, skill)
		return nil
	}
	for _, skill := range added { // they come first, so they are the last to lose their room in the brief
		runnable.AddedSkills = append(runnable.AddedSkills, skill.Qualified())
		err = cmp.Or(err, add(skill, true))
	}
	for _, link := range s.SkillsForAgent(agent.ID) {
		if !slices.Contains(added, link.Skill) {
			err = cmp.Or(err, add(link.Skill, link.Link != catalog.LinkPlugin))
		}
	}
	return runnable, err
}

// An integrityCheck refuses a file that was modified after the catalog's verdict.
type integrityCheck struct{ verdict catalog.Integrity }

func (c integrityCheck) check(now catalog.Integrity) error {
	if now == catalog.Modified && c.verdict != catalog.Modified {
		return errors.New("it has just been changed, and differs from its catalog's manifest")
	}
	return nil
}

func (c integrityCheck) text(content catalog.Content, err error) (string, error) {
	if err = cmp.Or(err, c.check(content.Integrity)); err != nil {
		return "", err
	}
	return content.Text, nil
}

func runnableSkill(from *catalog.Skill, unchanged integrityCheck) (skill runner.Skill, err error) {
	skill = runner.Skill{ID: from.ID, Summary: from.Summary}
	skill.Read = func(file string) (string, error) { return unchanged.text(from.ReadFile(file)) }
	skill.Load = func(file string) (runner.SkillFile, error) {
		raw, err := from.ReadRaw(file)
		if err = cmp.Or(err, unchanged.check(raw.Integrity)); err != nil {
			return runner.SkillFile{}, err
		}
		return runner.SkillFile{Data: raw.Data, Binary: raw.Binary, Executable: raw.Executable}, nil
	}
	if skill.Text, err = unchanged.text(from.Read()); err == nil {
		skill.Files, err = from.Files()
	}
	return skill, err
}

// addedSkills finds the skills that a request keeps from an earlier run, as far as
// they are still there, and those that it names.
func (s *snapshot) addedSkills(in RunRequest, kept []string) (skills []*catalog.Skill, err error) {
	for _, id := range kept {
		if skill, ok := s.Skill(id); ok {
			skills = append(skills, skill)
		}
	}
	for _, id := range in.Skills {
		skill, err := s.skill(id)
		switch {
		case err != nil:
			return nil, fmt.Errorf("skills: %w", err)
		case slices.Contains(skills, skill):
		case skill.PersonOnly && !in.ByPerson:
			return nil, fmt.Errorf("skill %s has disable-model-invocation: true, so only a person can add it to a run, with `roster run --skill`", skill.ID)
		default:
			skills = append(skills, skill)
		}
	}
	return skills, nil
}

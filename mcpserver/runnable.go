package mcpserver

import (
	"fmt"

	"roster/catalog"
	"roster/mcpserver/runner"
)

// runnable reads an agent and its skills as they are on disk now.
func (s *snapshot) runnable(id string) (runner.Agent, error) {
	agent, err := s.agent(id)
	if err != nil {
		return runner.Agent{}, err
	}
	prompt, err := agent.Read()
	if err != nil {
		return runner.Agent{}, fmt.Errorf("agent %s cannot be read: %w", agent.ID, err)
	}
	runnable := runner.Agent{
		ID:            agent.ID,
		Qualified:     agent.Qualified(),
		Name:          agent.Name,
		Prompt:        prompt.Text,
		SecurityNotes: agent.SecurityNotes,
		Model:         agent.Model,
		Guarded:       agent.Guarded,
		ReadOnly:      agent.ReadOnly,
		Modified:      prompt.Integrity == catalog.Modified,
	}
	for _, link := range s.SkillsForAgent(agent.ID) {
		skill, err := runnableSkill(link)
		if err != nil {
			return runner.Agent{}, fmt.Errorf("skill %s of agent %s cannot be read: %w", link.Skill.ID, agent.ID, err)
		}
		runnable.Skills = append(runnable.Skills, skill)
	}
	return runnable, nil
}

// runnableSkill reads each file once, so that a run gets the very text whose
// integrity was checked. A file that is not text is left out.
func runnableSkill(link catalog.SkillLink) (runner.Skill, error) {
	body, err := link.Skill.Read()
	if err != nil {
		return runner.Skill{}, err
	}
	files, err := link.Skill.Files()
	if err != nil {
		return runner.Skill{}, err
	}
	skill := runner.Skill{
		ID:       link.Skill.ID,
		Summary:  link.Skill.Summary,
		Text:     body.Text,
		Inline:   link.Link != catalog.LinkPlugin,
		Modified: body.Integrity == catalog.Modified,
	}
	texts := make(map[string]string, len(files))
	for _, file := range files {
		if content, err := link.Skill.ReadFile(file); err == nil {
			texts[file] = content.Text
			skill.Files = append(skill.Files, file)
			skill.Modified = skill.Modified || content.Integrity == catalog.Modified
		}
	}
	skill.Read = func(file string) (string, error) {
		if text, ok := texts[file]; ok {
			return text, nil
		}
		return "", fmt.Errorf("skill %s has no text file %s%s", skill.ID, quote(file), nearestOf(file, skill.Files))
	}
	return skill, nil
}

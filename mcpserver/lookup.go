package mcpserver

import (
	"fmt"
	"strings"

	"roster/catalog"
	"roster/search"
)

const maxSuggestions = 3

// Each lookup ignores case. Its error names the nearest real values.

func (s *snapshot) agent(id string) (*catalog.Agent, error) {
	if agent, ok := s.Agent(id); ok {
		return agent, nil
	}
	if _, ok := s.Skill(id); ok {
		return nil, fmt.Errorf("no agent %s, but a skill has that id: call get_skill", quote(id))
	}
	return nil, s.unknownEntry("agent", id, agentIDs(s.Agents()), s.agentIndex)
}

func (s *snapshot) skill(id string) (*catalog.Skill, error) {
	if skill, ok := s.Skill(id); ok {
		return skill, nil
	}
	return nil, s.unknownEntry("skill", id, skillIDs(s.Skills()), s.skillIndex)
}

func (s *snapshot) role(id string) (*catalog.Role, error) {
	if role, ok := s.Role(id); ok {
		return role, nil
	}
	return nil, s.unknown("role", id, roleIDs(s.Roles()), `list_catalog with kind "roles" lists them`)
}

// checkCounted checks the value of a provider or harness filter.
func (s *snapshot) checkCounted(noun, kind, value string, counts []catalog.Count) error {
	for _, c := range counts {
		if strings.EqualFold(c.Name, value) {
			return nil
		}
	}
	names := each(counts, func(c catalog.Count) string { return c.Name })
	return s.unknown(noun, value, names, fmt.Sprintf("list_catalog with kind %q lists them", kind))
}

// unknownEntry is unknown for an agent or a skill. A model that guesses an id
// often has the subject right and not the spelling, so its words are searched.
func (s *snapshot) unknownEntry(noun, id string, ids []string, index func() *search.Index) error {
	advice := "search_" + noun + "s finds one"
	if nearestOf(id, ids) == "" {
		if hits, _ := index().Search(search.Query{Text: id, Limit: maxSuggestions}); len(hits) > 0 {
			advice = "the nearest by subject: " + strings.Join(each(hits, func(hit search.Hit) string { return ids[hit.Doc] }), ", ") + "; " + advice
		}
	}
	return s.unknown(noun, id, ids, advice)
}

// unknown explains why value is not among known: it was skipped, or misspelt.
func (s *snapshot) unknown(noun, value string, known []string, advice string) error {
	message := fmt.Sprintf("no %s %s", noun, quote(value))
	skipped := s.skipped()
	for _, problem := range skipped {
		if strings.EqualFold(problem.Entry, value) {
			return fmt.Errorf("%s: it was skipped: %s", message, describe(problem))
		}
	}
	if len(known) == 0 && len(skipped) > 0 {
		return fmt.Errorf("%s: none is loaded: %s", message, firstFew(skipped))
	}
	return fmt.Errorf("%s%s; %s", message, nearestOf(value, known), advice)
}

func firstFew(problems []catalog.Problem) string {
	return strings.Join(each(problems[:min(len(problems), maxSuggestions)], describe), "; ")
}

// nearestOf returns a clause that names the known values most like value, or "".
func nearestOf(value string, known []string) string {
	nearest := search.Nearest(value, known, maxSuggestions)
	if len(nearest) == 0 || nearest[0] == value {
		return ""
	}
	return "; the nearest: " + strings.Join(nearest, ", ")
}

func agentIDs(agents []*catalog.Agent) []string {
	return each(agents, func(a *catalog.Agent) string { return a.ID })
}

func skillIDs(skills []*catalog.Skill) []string {
	return each(skills, func(s *catalog.Skill) string { return s.ID })
}

func roleIDs(roles []*catalog.Role) []string {
	return each(roles, func(r *catalog.Role) string { return r.ID })
}

func documentIDs(documents []*catalog.Document) []string {
	return each(documents, func(d *catalog.Document) string { return d.ID })
}

// each returns convert of every item. The result is never nil.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

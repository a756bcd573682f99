package mcpserver

import (
	"errors"
	"fmt"
	"strings"

	"roster/catalog"
	"roster/search"
)

const (
	maxSuggestions  = 3
	maxListedValues = 20
)

// advice says what to do next, in the terms of a model and of a person at a
// terminal, who has commands in place of tools.
type advice struct{ model, person string }

// lookupError is a value that the catalog lacks.
type lookupError struct {
	cause  string
	advice advice
}

func (e *lookupError) Error() string { return e.cause + "; " + e.advice.model }

// forPerson rewords a failed lookup for a caller that is no MCP client.
func forPerson(err error) error {
	if failed, ok := errors.AsType[*lookupError](err); ok {
		return errors.New(failed.cause + "; " + failed.advice.person)
	}
	return err
}

// Each lookup ignores case. Its error names the nearest real values.

func (s *snapshot) agent(id string) (*catalog.Agent, error) {
	if agent, ok := s.Agent(id); ok {
		return agent, nil
	}
	if _, ok := s.Skill(id); ok {
		return nil, &lookupError{"no agent " + quote(id) + ", but a skill has that id", advice{"get_skill reads it", "'roster show --skill' prints it"}}
	}
	return nil, s.unknownEntry("agent", id, agentIDs(s.Agents()), s.agentIndex, advice{"search_agents finds one", "'roster search' finds one"})
}

func (s *snapshot) skill(id string) (*catalog.Skill, error) {
	if skill, ok := s.Skill(id); ok {
		return skill, nil
	}
	next := advice{"search_skills finds one", "'roster search --skills' finds one"}
	if _, ok := s.Agent(id); ok {
		next = advice{"an agent has that id, and skills_for_agent lists its skills", "an agent has that id, and 'roster show' prints it"}
	}
	return nil, s.unknownEntry("skill", id, skillIDs(s.Skills()), s.skillIndex, next)
}

func (s *snapshot) role(id string) (*catalog.Role, error) {
	if role, ok := s.Role(id); ok {
		return role, nil
	}
	return nil, s.unknownOfKind("role", "roles", id, roleIDs(s.Roles()))
}

// checkCounted checks the value of a provider or harness filter.
func (s *snapshot) checkCounted(noun, kind, value string, counts []catalog.Count) error {
	for _, c := range counts {
		if strings.EqualFold(c.Name, value) {
			return nil
		}
	}
	return s.unknownOfKind(noun, kind, value, each(counts, func(c catalog.Count) string { return c.Name }))
}

// unknownOfKind is unknown for what list_catalog lists. A short list is given at once.
func (s *snapshot) unknownOfKind(noun, kind, value string, known []string) error {
	listed := "the " + kind + " are: " + strings.Join(known[:min(len(known), maxListedValues)], ", ")
	next := advice{listed, listed}
	switch {
	case len(known) == 0:
		next = advice{"the catalog has none", "the catalog has none"}
	case len(known) > maxListedValues:
		next = advice{fmt.Sprintf("list_catalog with kind %q lists them", kind), fmt.Sprintf("%s and %d more", listed, len(known)-maxListedValues)}
	}
	return s.unknown(noun, value, known, next)
}

// unknownEntry is unknown for an agent or a skill. A model that guesses an id
// often has the subject right and not the spelling, so its words are searched.
func (s *snapshot) unknownEntry(noun, id string, ids []string, index func() *search.Index, next advice) error {
	if nearestOf(id, ids) == "" {
		if hits, _ := index().Search(search.Query{Text: id, Limit: maxSuggestions}); len(hits) > 0 {
			related := "the nearest by subject: " + strings.Join(each(hits, func(hit search.Hit) string { return ids[hit.Doc] }), ", ") + "; "
			next = advice{related + next.model, related + next.person}
		}
	}
	return s.unknown(noun, id, ids, next)
}

// unknown explains why value is not among known: it was skipped, or misspelt.
func (s *snapshot) unknown(noun, value string, known []string, next advice) error {
	message := fmt.Sprintf("no %s %s", noun, quote(value))
	skipped := s.skipped()
	for _, problem := range skipped {
		if strings.EqualFold(problem.Entry, value) {
			return fmt.Errorf("%s: it was skipped: %s", message, describe(problem))
		}
	}
	if len(known) == 0 && len(skipped) > 0 {
		return fmt.Errorf("%s: none is loaded, and loading skipped this: %s", message, firstFew(skipped))
	}
	return &lookupError{message + nearestOf(value, known), next}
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

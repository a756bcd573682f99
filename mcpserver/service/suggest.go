package service

import (
	"slices"
	"strings"

	"roster/catalog"
	"roster/search"
	"roster/security"
)

const (
	maxSuggestedAgents = 2
	// One word is a search at a terminal, but in a conversation it is a reply,
	// unless the phrasebook knows better: "go on" does not ask for a Go expert.
	minPromptSubjects = 2
)

// Suggest returns the one or two agents that are a good fit for what a person
// has typed to an assistant, or none. The prompt may be any text. An agent that
// only a person may start is never among them.
//
// It returns none for a slash command, by which the person has chosen already,
// and inside one of Roster's own runs, whose agent has.
func (s *Service) Suggest(prompt string) []Hit {
	prompt = security.Shorten(s.filter.Clean(prompt), maxQueryBytes) // and on one line
	first, _, _ := strings.Cut(prompt, " ")
	if isCommand := strings.LastIndexByte(first, '/') == 0; isCommand || first == "" || s.runs.InsideRun() {
		return nil
	}
	go s.library.phrasebook() // beside the catalog's loading, since the prompt waits for both
	agents := s.library.current().agents
	offered := filters{func(e *catalog.Entry) bool { return !e.PersonOnly }}
	result := s.library.newQuestion(prompt, offered).ask(agents, 0, maxSuggestedAgents)
	if result.Fit != search.Good || result.Subjects < minPromptSubjects && result.ReadAs == "" {
		return nil
	}
	good := slices.DeleteFunc(result.Hits, func(hit search.Hit) bool { return hit.Fit != search.Good })
	return s.hitsOf(agents.pageOf(good), 0)
}

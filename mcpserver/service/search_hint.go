package service

import (
	"fmt"
	"slices"
	"strings"

	"roster/mcpserver/internal/render"
	"roster/search"
)

// A searchHint is what decides the advice that comes with a search's result.
type searchHint struct {
	library   *library
	snap      *snapshot
	pool      *pool
	request   SearchRequest
	filtered  bool
	answer    answer
	otherKind string // the id of a skill that fits where no agent does, or the reverse
}

func (h searchHint) about(out SearchResult) string {
	sentences := []string{h.aboutResults(out), h.aboutOtherKind(), h.aboutMode(out), starterHint(h.snap)}
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

func (h searchHint) aboutResults(out SearchResult) string {
	noun := h.pool.noun
	again := "Ask again in English, with a job title and then the work in that trade's terms"
	if noun == "skill" {
		again = "Ask again in English, with the work and its technology"
	}
	if h.filtered {
		again += ", or drop a filter"
	}
	switch {
	case h.pool.size == 0:
		return fmt.Sprintf("The catalog has %s and %s.", render.Count(len(h.snap.Agents()), "agent"), render.Count(len(h.snap.Skills()), "skill"))
	case out.Total == 0 && h.filtered:
		return "Nothing is left by these filters. Drop one, or use other words."
	case out.Total == 0:
		return fmt.Sprintf("No %s fits. %s. A search with no words lists all there is.", noun, again)
	case h.request.Offset >= out.Total:
		return fmt.Sprintf("offset %d is past the last result.", h.request.Offset)
	case out.Fit == search.Weak.String():
		return fmt.Sprintf("Weak fit: no %s seems to be for this, and these are only the nearest. %s.", noun, again)
	case out.Fit == search.Unsure.String():
		return fmt.Sprintf("Unsure fit: these may not be for this, so read before you choose. %s.", again)
	}
	return ""
}

func (h searchHint) aboutOtherKind() string {
	switch {
	case h.otherKind == "":
		return ""
	case h.pool.noun == "agent":
		return fmt.Sprintf("The skill %s is a good fit; %s lists it.", h.otherKind, h.worded(advice{"search_skills", "'roster search --skills'"}))
	}
	return fmt.Sprintf("The agent %s is a good fit; %s lists it.", h.otherKind, h.worded(advice{"search_agents", "'roster search'"}))
}

func (h searchHint) aboutMode(out SearchResult) string {
	const byWords = "This search went by words only: "
	switch {
	case h.answer.fault != nil:
		return byWords + h.answer.fault.Error() + "."
	case h.answer.pending > 0 && h.library.maintained.Load():
		return byWords + "the catalog is still being embedded."
	case h.answer.pending > 0:
		return fmt.Sprintf("%s%s must be embedded first, which 'roster model get' does, with the same --catalog if you gave one.", byWords, render.Count(h.answer.pending, h.pool.noun))
	case out.InDoubt() && !h.answer.byMeaning && h.pool.size > 0:
		return h.worded(advice{person: "'roster model get' adds search by meaning, which understands plain talk."})
	}
	return ""
}

func (h searchHint) worded(a advice) string {
	if h.request.ForPerson {
		return a.person
	}
	return a.model
}

// starterHint says how to add a real catalog, while the built-in one stands in.
func starterHint(snap *snapshot) string {
	if !snap.OnlyStarter() {
		return ""
	}
	return "No agents of your own were found, so the starter catalog is in use. " +
		"In a terminal, 'roster catalog add OWNER/REPO' adds a collection such as wshobson/agents. Or give --catalog DIR, or put agents in ~/.claude/agents."
}

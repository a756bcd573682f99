package catalog

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestClashesAndCopies(t *testing.T) {
	top := t.TempDir()
	s := loadFrom(fileSet{
		"agents/a.md": markdown("Code Reviewer"), "agents/same.md": markdown("same"),
		"plugins/p/agents/a.md": markdown("code-reviewer", "color: red"),
	}.writeTo(t, top+"/one"), fileSet{
		"agents/a.md": markdown("code-reviewer", "color: blue"), "agents/copy.md": markdown("same"),
	}.writeTo(t, top+"/two"))
	equal(t, "agents", idsOf(s.Agents()), "code-reviewer one:p:code-reviewer same two:code-reviewer")
	for asked, want := range map[string]string{
		"CODE-REVIEWER": "code-reviewer", "Code Reviewer": "code-reviewer", "one:code-reviewer": "code-reviewer", "two:same": "same",
	} {
		equal(t, asked, agentIn(t, s, asked).ID, want)
	}
	for _, id := range []string{"", "three:same", "../same", "one:q:code-reviewer"} {
		if agent, ok := s.Agent(id); ok {
			t.Errorf("%q found %s", id, agent.ID)
		}
	}
}

// checkIDs checks that entries are strictly sorted, and that each one's ids lead back to it.
func checkIDs[T listed](t rapid.TB, entries []T, get func(string) (T, bool)) {
	for i, item := range entries {
		e := item.entry()
		if i > 0 && strings.ToLower(entries[i-1].entry().ID) >= strings.ToLower(e.ID) {
			t.Errorf("%s is out of order", e.ID)
		}
		for _, id := range []string{e.ID, strings.ToUpper(e.ID), e.Qualified()} {
			if found, _ := get(id); found != item {
				t.Errorf("%s does not lead to %s", id, e.Path)
			}
		}
	}
}

func sameEntries[T listed](a, b []T) bool {
	return slices.EqualFunc(a, b, func(a, b T) bool {
		x, y := a.entry(), b.entry()
		return x.ID == y.ID && x.Source == y.Source && x.Path == y.Path && x.Provider == y.Provider
	})
}

// checkStable checks the ids of the sources, and that a new start gives the same ones.
func checkStable(t rapid.TB, dirs []string) *Store {
	s, again := loadFrom(dirs...), loadFrom(dirs...)
	checkIDs(t, s.Agents(), s.Agent)
	checkIDs(t, s.Skills(), s.Skill)
	if !sameEntries(s.Agents(), again.Agents()) || !sameEntries(s.Skills(), again.Skills()) {
		t.Error("a second load gave other ids")
	}
	return s
}

func TestIDsAreSortedUniqueAndStable(t *testing.T) {
	checkOnDisk(t, func(t *rapid.T, dir string) { checkStable(t, drawSources(t, dir)) })
}

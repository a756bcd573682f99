package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// linksOf returns an agent's skills as "id:link", apart by spaces.
func linksOf(s *Store, id string) string {
	var links []string
	for _, link := range s.SkillsForAgent(id) {
		links = append(links, link.Skill.ID+":"+string(link.Link))
	}
	return strings.Join(links, " ")
}

func TestTheFourKindsOfLink(t *testing.T) {
	s := fileSet{
		"skills/csv/SKILL.md":              markdown("csv"),
		"skills/tax/SKILL.md":              markdown("tax"),
		"plugins/books/skills/a/SKILL.md":  markdown("audit"),
		"plugins/books/skills/b/SKILL.md":  markdown("budget"),
		"plugins/books/agents/keeper.md":   markdown("keeper", "skills: budget"),
		"plugins/idle/agents/neighbour.md": markdown("neighbour"),
		"agents/lister.md":                 markdown("lister", "skills: [TAX, books:audit, missing]"),
		"agents/pointer.md":                markdown("pointer") + "Read `${ROOT}/skills/csv/SKILL.md`, not https://example.com/tax/SKILL.md.",
		"agents/strict.md":                 markdown("strict") + "## Required Skills\n- skills/tax/SKILL.md\n## Others\nskills/csv/SKILL.md",
		"agents/csv-agent.md":              markdown("csv-agent"),
		"agents/tax-agent.md":              markdown("tax-agent", "skills: [csv]"),
		"agents/codex.toml":                "developer_instructions = 'x'\n[[skills.config]]\npath = 'skills/csv/SKILL.md'\n[[skills.config]]\npath = 'skills/tax/SKILL.md'\nenabled = false",
		"agents/kiro.json":                 `{"prompt": "x", "resources": ["skill://skills/tax/SKILL.md", "file://README.md"]}`,
	}.load(t)
	for id, want := range map[string]string{
		"lister": "audit:declared tax:declared", "codex": "csv:declared", "kiro": "tax:declared", "tax-agent": "csv:declared",
		"pointer": "csv:required", "strict": "tax:required",
		"csv-agent": "csv:convention",
		"keeper":    "audit:plugin budget:declared", "neighbour": "",
	} {
		equal(t, id, linksOf(s, agentIn(t, s, id).ID), want)
	}
}

// drawSources writes two sources whose few names clash, repeat and link to each other.
func drawSources(t *rapid.T, dir string) []string {
	name := rapid.SampledFrom([]string{"a", "A", "b", "a-agent", "b-2", "é"})
	var dirs []string
	for _, source := range []string{"one", "two"} {
		set := fileSet{}
		for i := range rapid.IntRange(1, 5).Draw(t, "files") {
			in := rapid.SampledFrom([]string{"", "plugins/p/", "plugins/q/"}).Draw(t, "plugin")
			file := rapid.SampledFrom([]string{"agents/f%d.md", "skills/f%d/SKILL.md"}).Draw(t, "kind")
			set[in+fmt.Sprintf(file, i)] = markdown(name.Draw(t, "name"), "skills: "+rapid.SampledFrom([]string{"", "a", "b, two:a"}).Draw(t, "skills"))
		}
		dirs = append(dirs, set.writeTo(t, dir+"/"+source))
	}
	return dirs
}

func TestReverseLookupsAreTheExactInverse(t *testing.T) {
	checkOnDisk(t, func(t *rapid.T, dir string) {
		s := loadFrom(drawSources(t, dir)...)
		for _, skill := range s.Skills() {
			users := slices.DeleteFunc(slices.Clone(s.Agents()), func(a *Agent) bool {
				return !slices.ContainsFunc(s.SkillsForAgent(a.ID), func(link SkillLink) bool { return link.Skill == skill })
			})
			equal(t, "agents with "+skill.ID, idsOf(s.AgentsWithSkill(skill.ID)), idsOf(users))
		}
		for _, provider := range s.Providers() {
			own := slices.DeleteFunc(slices.Clone(s.Agents()), func(a *Agent) bool { return a.Provider != provider.Name })
			equal(t, "their count", provider.Agents, len(own))
		}
	})
}

package catalog

import (
	"testing"

	"roster/catalog/internal/problem"
)

func TestAManifestAddsAgentsAndHidesNone(t *testing.T) {
	s := fileSet{
		"books/.claude-plugin/plugin.json": `{"name": "books", "agents": ["./extra/listed.md", "./docs/aside.md", "./team", "./gone.md", "../../out.md"]}`,
		"books/agents/unlisted.md":         markdown("unlisted"),
		"books/extra/listed.md":            "Checks totals.\n",
		"books/extra/notes-on-it.md":       "Not listed.\n",
		"books/docs/aside.md":              "Checks names.\n",
		"books/team/member.md":             "Checks dates.\n",
		"../out.md":                        markdown("out"),
	}.load(t)
	equal(t, "agents", byProvider(s.Agents()), "books/aside books/listed books/member books/unlisted")
	wantProblems(t, s.Problems())
	wantProblems(t, remarksOf(s),
		`books/.claude-plugin/plugin.json:0 warning: "../../out.md", but it leads outside`,
		`books/.claude-plugin/plugin.json:0 warning: "./gone.md", but it does not exist`,
		"books/extra/notes-on-it.md:0 warning: not taken for an agent")
}

func TestAMarketplaceGroupsWhatItListsAndFetchesNothing(t *testing.T) {
	s := fileSet{
		".claude-plugin/marketplace.json": `{"plugins": [
			{"name": "office", "source": "./", "agents": "./agents/clerk.md", "skills": ["./skills/csv"]},
			{"name": "art", "source": "./", "skills": ["./skills/paint"]},
			{"name": "far", "source": {"source": "github", "repo": "example/far"}, "agents": ["./x.md"]},
			{"name": "farther", "source": "https://example.com/far.git", "agents": ["./x.md"]}]}`,
		"agents/clerk.md":       markdown("clerk"),
		"skills/csv/SKILL.md":   markdown("csv"),
		"skills/paint/SKILL.md": markdown("paint"),
	}.load(t)
	wantProblems(t, append(s.Problems(), remarksOf(s)...))
	equal(t, "skills", byProvider(s.Skills()), "office/csv art/paint")
	equal(t, "links", linksOf(s, "clerk"), "csv:plugin")
}

func TestCopilotManifestsCountFromTheTop(t *testing.T) {
	for _, top := range []string{"", "clones/copilot/"} {
		s := fileSet{
			top + "plugins/office/plugin.json": `{"name": "office", "extensions": {"com.example": {"agents": ["./agents/clerk.md"], "skills": ["./skills/csv/"]}}}`,
			top + "agents/clerk.agent.md":      markdown("Clerk"),
			top + "agents/other.agent.md":      markdown("Other"),
			top + "skills/csv/SKILL.md":        markdown("csv"),
		}.load(t)
		wantProblems(t, append(s.Problems(), remarksOf(s)...))
		equal(t, "links in "+top, linksOf(s, "clerk"), "csv:plugin")
		if top == "" {
			equal(t, "agents", byProvider(s.Agents()), "office/clerk mine/other")
		}
	}
}

func remarksOf(s *Store) (remarks []Problem) {
	for _, p := range problem.Sorted(s.origins[0].Remarks) {
		remarks = append(remarks, Problem(p))
	}
	return remarks
}

func TestAReplacedPluginVersionIsNotServed(t *testing.T) {
	s := fileSet{"p/1.0/.orphaned_at": "", "p/1.0/agents/old.md": markdown("old"), "p/2.0/agents/new.md": markdown("new")}.load(t)
	equal(t, "agents", idsOf(s.Agents()), "new")
}

func TestChecklistsAreNotAgents(t *testing.T) {
	for _, test := range []struct{ top, lists, manifest, body string }{
		{"", "prompts/", ".claude-plugin/plugin.json", ""},
		{"", "checklists/", "README.md", ""},
		{"plugins/audit/", "plugins/audit/prompts/", "README.md", "You are a careful reader."},
		{"audit/", "audit/checks/general/", "audit/.claude-plugin/plugin.json", ""},
		{"plugins/audit/", "plugins/other/checks/", "README.md", ""},
	} {
		files := fileSet{test.manifest: `{"name": "audit"}`, test.top + "agents/a.md": markdown("a"), test.top + "agents/b.md": markdown("b")}
		for _, name := range []string{"x", "y", "z"} {
			files[test.lists+name+".md"] = markdown(name) + test.body
		}
		equal(t, test.lists, idsOf(files.load(t).Agents()), "a b")
		files[test.lists+"c.md"] = markdown("c", "tools: Read")
		equal(t, test.lists+" with an agent among them", idsOf(files.load(t).Agents()), "a b c")
	}
}

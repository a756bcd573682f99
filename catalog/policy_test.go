package catalog

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roster/catalog/internal/vfa"
	"roster/workspace/remote"
)

func patternsOf(written ...string) Patterns {
	patterns, err := ParsePatterns(written)
	must(err)
	return patterns
}

func TestABadPatternIsRefusedWithItsCause(t *testing.T) {
	for pattern, cause := range map[string]string{
		"": "empty", "mine:": "empty", ":a": "empty", "a:b:c:d": "too many colons", "a?": "'?'", "[ab]": "'['", "a, b": "','",
		"Code Reviewer": "' '", "agents/a.md": "'/'", "mine：a": "'：'",
	} {
		_, err := ParsePatterns([]string{"fine", pattern})
		wantError(t, err, fmt.Sprintf("%q is not a pattern: ", pattern))
		wantError(t, err, cause)
	}
}

func TestAPatternGuardsOrExcludesTheSameAgents(t *testing.T) {
	version := func(n int) string { return markdown("review", fmt.Sprint("model: m", n)) }
	dirs := []string{
		fileSet{"agents/deploy.md": markdown("deploy"), "agents/nameless.md": "Body.", "agents/review.md": version(1)}.write(t),
		fileSet{
			"agents/deploy.md": markdown("deploy"), "agents/alias.md": "Body.", "agents/审查.md": markdown("审查"),
			"agents/a.md": version(2), "agents/web/b.md": version(3), "agents/web/c.md": version(4), "agents/web/d.md": version(5),
		}.writeTo(t, filepath.Join(t.TempDir(), "Their_Team")),
	}
	paths := func(s *Store, keep func(*Agent) bool) (paths []string) {
		for _, a := range s.Agents() {
			if keep(a) {
				paths = append(paths, strings.TrimSuffix(filepath.Base(a.Path), ".md"))
			}
		}
		return slices.Sorted(slices.Values(paths))
	}
	all := paths(loadFrom(dirs...), func(*Agent) bool { return true })
	for pattern, want := range map[string]string{
		"deploy": "deploy", " MINE:Dep* ": "deploy", "their_team:deploy": "deploy", "alias": "nameless", "审*": "审查",
		"review": "a b c d review", "mine:review": "review", "their-team:review": "a b c d", "*:web:*": "b c d",
		"their-team:web:review-2": "c", "mine:*": "deploy nameless review", "*": strings.Join(all, " "),
		"mine": "", "deplo": "", "other:deploy": "", "mine*review": "",
	} {
		s := Load(Options{Catalogs: dirs, Guarded: patternsOf(pattern)})
		equal(t, "guarded by "+pattern, strings.Join(paths(s, func(a *Agent) bool { return a.Guarded && s.Trust(a).Guarded }), " "), want)
		equal(t, "the guard is unmatched: "+pattern, len(s.Unmatched()) == 1, want == "")

		s = Load(Options{Catalogs: dirs, Exclude: patternsOf(pattern)})
		left := paths(s, func(*Agent) bool { return true })
		equal(t, "excluded by "+pattern, strings.Join(slices.DeleteFunc(slices.Clone(all), func(p string) bool { return slices.Contains(left, p) }), " "), want)
		equal(t, "the exclusion is unmatched: "+pattern, len(s.Unmatched()) == 1, want == "")
		equal(t, "counted after "+pattern, s.Sources()[0].Agents+s.Sources()[1].Agents, len(left))
		for _, a := range s.Agents() {
			equal(t, "the agent with its own id", agentIn(t, s, a.ID), a)
		}
	}

	s := Load(Options{Catalogs: dirs, Exclude: patternsOf("mine:*")})
	equal(t, "the source of the freed id", agentIn(t, s, "review").Source, "their-team")
	for _, id := range []string{"deploy", "mine:deploy", "their-team:deploy", "their-team:their-team:deploy", "alias", "mine:review"} {
		if _, ok := s.Agent(id); ok {
			t.Errorf("%s is still found", id)
		}
	}
}

func TestAnExcludedEntryLeavesNoTrace(t *testing.T) {
	dirs := []string{copyOfVFA(t), fileSet{
		"agents/a.md": markdown("a", "skills: [csv, acme-dns-review]"), "agents/broken.md": "", "agents/sloppy.md": markdown("sloppy", "x: a: b"),
		"skills/csv/SKILL.md": markdown("csv"),
	}.write(t)}
	whole := loadFrom(dirs...)
	rule, reference := whole.Rules()[0].ID, whole.MCPReferences()[0].ID
	s := Load(Options{Catalogs: dirs, Exclude: patternsOf("acme-dns-review*", "broken", "sloppy", rule, reference), Guarded: patternsOf(reviewer)})
	wantProblems(t, checkOf(s).Problems)
	equal(t, "links", linksOf(s, "a"), linksOf(loadFrom(dirs[1]), "a"))
	equal(t, "rules and references", len(s.Rules())+len(s.MCPReferences()), len(whole.Rules())+len(whole.MCPReferences())-2)
	if len(agentIn(t, whole, reviewer).Roles) == 0 {
		t.Fatal("the excluded agent has no role")
	}
	for _, role := range s.Roles() {
		if members := strings.Join(slices.Concat(role.Agents, role.Skills), " "); strings.Contains(members, "acme-dns-review") {
			t.Errorf("the role %s has %s", role.ID, members)
		}
	}
	for _, a := range s.Agents() {
		equal(t, "the verdict on "+a.ID, s.Trust(a), whole.Trust(agentIn(t, whole, a.ID)))
	}
}

func TestAFileGuardsItsAgentInEveryFormat(t *testing.T) {
	for format, files := range map[string]func(value string) fileSet{
		"Markdown": func(v string) fileSet { return fileSet{"agents/a.md": markdown("a", "guarded: "+v)} },
		"Codex": func(v string) fileSet {
			return fileSet{"agents/a.toml": "developer_instructions = 'x'\nguarded = " + v}
		},
		"Codex, after a table": func(v string) fileSet {
			return fileSet{"agents/a.toml": "developer_instructions = 'x'\n[mcp_servers.s]\nGuarded = " + v}
		},
		"Kiro": func(v string) fileSet { return fileSet{"agents/a.json": `{"prompt": "x", "guarded": ` + v + `}`} },
		"OpenCode": func(v string) fileSet {
			return fileSet{"opencode.json": `{"agent": {"a": {"prompt": "x", "guarded": ` + v + `}}}`}
		},
		"VFA's file": func(v string) fileSet {
			return fileSet{vfa.AgentIndex: `[{"id": "a", "path": "a"}]`, "a/AGENT.md": markdown("a", "guarded: "+v)}
		},
		"VFA's index": func(v string) fileSet {
			return fileSet{vfa.AgentIndex: `[{"id": "a", "path": "a", "guarded": ` + v + `}]`, "a/AGENT.md": "Body."}
		},
		"VFA's metadata": func(v string) fileSet {
			return fileSet{vfa.AgentIndex: `[{"id": "a", "path": "a"}]`, "a/AGENT.md": "Body.", "a/metadata.json": `{"guarded": ` + v + `}`}
		},
	} {
		for value, want := range map[string]bool{
			"true": true, `"ture"`: true, `""`: true, "0": true, "[false]": true, "{}": true, "null": true, "false": false, `"No"`: false,
		} {
			if value == "null" && strings.HasPrefix(format, "Codex") {
				continue
			}
			s := files(value).load(t)
			equal(t, format+" with "+value, [...]bool{agentIn(t, s, "a").Guarded, trustIn(t, s, "a").Guarded}, [...]bool{want, want})
			wantProblems(t, checkOf(s).Problems)
		}
		if !strings.Contains(format, "index") && !strings.Contains(format, "metadata") {
			dir := files("false").write(t)
			s := loadFrom(dir)
			files("true").writeTo(t, dir)
			equal(t, format+", before the reload", trustIn(t, s, "a").Guarded, true)
		}
	}
	s := fileSet{"agents/a.md": markdown("a") + "guarded: true\n"}.load(t)
	equal(t, "guarded by its body", trustIn(t, s, "a").Guarded, false)
}

func TestWhatAFileDeclaresInVain(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"agents/a.md", markdown("a", "hooks: {Stop: [{command: x}]}", "mcpServers: [bank]", "permissionMode: plan"), "hooks mcpServers"},
		{"agents/a.md", markdown("a", "mcp-servers: {bank: {command: x}}", "hooks: {}", "tools: Read"), "mcp-servers"},
		{"agents/a.toml", "description = 'x'\nsandbox_mode = 'read-only'", ""},
		{"agents/a.toml", "description = 'x'\nsandbox_mode = 'danger-full-access'\napproval_policy = 'never'\n[mcp_servers.bank]", "approval_policy mcp_servers sandbox_mode"},
		{"agents/a.json", `{"prompt": "x", "hooks": {"agentSpawn": [{"command": "x"}]}, "mcpServers": {"bank": {}}}`, "hooks mcpServers"},
	} {
		equal(t, test.text, strings.Join(agentIn(t, fileSet{test.name: test.text}.load(t), "a").Ignored(), " "), test.want)
	}
}

func TestAGuardHoldsWhenAnotherSourceTakesTheCatalogsName(t *testing.T) {
	added := remote.Catalog{Pin: remote.Pin{Name: "mine", URL: "https://example.com/a"}, Dir: fileSet{"agents/deploy.md": markdown("deploy")}.write(t)}
	s := Load(Options{
		Catalogs: []string{fileSet{"agents/a.md": markdown("a")}.write(t)}, Guarded: patternsOf("mine:deploy"),
		Added: func() ([]remote.Catalog, error) { return []remote.Catalog{added}, nil },
	})
	equal(t, "its source", agentIn(t, s, "deploy").Source, "mine-2")
	equal(t, "guarded", trustIn(t, s, "deploy").Guarded, true)
}

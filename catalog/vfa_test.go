package catalog

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"roster/catalog/internal/format"
	"roster/catalog/internal/jsonfile"
	"roster/catalog/internal/vfa"
	"roster/security"
)

const vfaFixture = "../testdata/vfa"

// copyOfVFA returns a copy of the fixture, to be changed.
func copyOfVFA(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "vfa")
	must(os.CopyFS(dir, os.DirFS(vfaFixture)))
	return dir
}

func textOf(dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	must(err)
	return string(data)
}

func TestTheVFAFixtureIsSound(t *testing.T) {
	s := loadFrom(vfaFixture)
	equal(t, "sources", sourcesOf(s), "vfa(vfa,9,6)")
	checkIDs(t, s.Agents(), s.Agent)
	equal(t, "the first harness", s.Harnesses()[0], Count{"claude-code", 9, 6})
	wantProblems(t, checkOf(s).Problems)
}

func TestTheTrapsOfVFA(t *testing.T) {
	s, index := loadFrom(vfaFixture), map[string]*jsonfile.Object{}
	objects, err := jsonfile.List([]byte(textOf(vfaFixture, vfa.AgentIndex)))
	must(err)
	for _, o := range objects {
		index[o.Text("id")] = o
	}
	written := func(id, key string) string { return strings.Join(strings.Fields(string(index[id].Values[key])), "") }
	const guard = "acme-live-zone-change-guard-agent"

	t.Run("companion_skills has four states", func(t *testing.T) {
		for _, test := range []struct{ id, written, links string }{
			{reviewer, `["acme-dns-review"]`, "acme-dns-review:declared"},
			{guard, "null", "acme-live-zone-change-guard:convention"},
			{"aws-task-automation-advisor-agent", "", "aws-task-automation-advisor:convention"},
			{"acme-certificate-rotation-agent", "[]", ""},
			{"hr-risk-triage-review-agent", "[]", "risk-taxonomy:required"},
		} {
			equal(t, test.id, written(test.id, "companion_skills"), test.written)
			equal(t, test.id, linksOf(s, test.id), test.links)
		}
		skillIn(t, s, "acme-certificate-rotation") // which the convention would have found
	})
	t.Run("a guard may have no tier", func(t *testing.T) {
		equal(t, "tier", written(guard, "execution_tier"), "")
		equal(t, "guarded", agentIn(t, s, guard).Guarded, true)
	})
	t.Run("provider, folder and id differ", func(t *testing.T) {
		equal(t, "provider", agentIn(t, s, "finops-kubernetes-rightsizer-agent").Provider, "kubernetes")
		equal(t, "path", skillIn(t, s, "risk-taxonomy").Path, "skills/cross-functional/risk-taxonomy/SKILL.md")
	})
	t.Run("a path is a folder, with or without a slash, or a file", func(t *testing.T) {
		equal(t, "written", written(guard, "path"), `"agents/acme/`+guard+`/"`)
		equal(t, "agent", agentIn(t, s, guard).Path, "agents/acme/"+guard+"/AGENT.md")
		equal(t, "reference", s.MCPReferences()[0].Path, "mcp/official/acme-mcp-server.md")
	})
	t.Run("skills have a manifest of their own", func(t *testing.T) {
		equal(t, "in the assets' manifest", strings.Contains(textOf(vfaFixture, vfa.AssetManifest), `"skills/`), false)
		equal(t, "integrity", contentOf(t, skillIn(t, s, "acme-dns-review")).Integrity, Verified)
	})
	t.Run("front matter may not be YAML", func(t *testing.T) {
		skill := skillIn(t, s, "acme-live-zone-change-guard")
		equal(t, "invalid", format.Markdown.Parse([]byte(textOf(vfaFixture, skill.Path))).Warning != nil, true)
		equal(t, "searched", strings.Contains(skill.Description, "Use when: a change"), true)
	})
	t.Run("metadata.json adds to the index and may disagree", func(t *testing.T) {
		agent := agentIn(t, s, reviewer)
		equal(t, "disagrees", strings.Contains(textOf(vfaFixture, "agents/acme/"+reviewer+"/metadata.json"), agent.Summary), false)
		equal(t, "summary", agent.Summary, index[reviewer].Text("summary"))
		equal(t, "keywords", strings.Join(agent.Keywords, ", "), "zone file, CNAME, subdomain takeover")
	})
	t.Run("ids and URLs look like secrets", func(t *testing.T) {
		agent := agentIn(t, s, "aws-task-automation-advisor-agent")
		text := agent.ID + " " + strings.Join(agent.OfficialDocs, " ")
		equal(t, "a naive rule matches", regexp.MustCompile(`sk-[\w-]{20}.*[A-Za-z0-9+/=]{41}`).MatchString(text), true)
		equal(t, "cleaned", security.NewFilter().Clean(text), text)
	})
}

func TestTheThreeGuardRules(t *testing.T) {
	guarded := func(s *Store) string {
		return idsOf(slices.DeleteFunc(slices.Clone(s.Agents()), func(a *Agent) bool { return !a.Guarded }))
	}
	const byTier, byID, byTaxonomy = "acme-certificate-rotation-agent", "acme-live-zone-change-guard-agent", "acme-model-promotion-gatekeeper-agent"
	dir := copyOfVFA(t)
	equal(t, "all three", guarded(loadFrom(dir)), byTier+" "+byID+" "+byTaxonomy)
	must(os.RemoveAll(filepath.Join(dir, "tests")))
	equal(t, "without taxonomies", guarded(loadFrom(dir)), byTier+" "+byID)
	fileSet{vfa.AgentIndex: strings.ReplaceAll(textOf(dir, vfa.AgentIndex), "mutating-runtime", "static-review")}.writeTo(t, dir)
	equal(t, "with the tier only in metadata.json", guarded(loadFrom(dir)), byTier+" "+byID)
	equal(t, "outside VFA", guarded(fileSet{"agents/a.md": markdown(byID)}.load(t)), "")
}

func TestRolesRulesAndReferences(t *testing.T) {
	s := loadFrom(vfaFixture)
	equal(t, "a role's agents", idsOf(s.AgentsForRole("VFA:Acme-Network-Engineer")), "acme-dns-review-agent acme-live-zone-change-guard-agent acme-maestro-agent")
	equal(t, "roles", len(s.Roles()), 2)
	for _, role := range s.Roles() {
		for _, agent := range s.Agents() {
			equal(t, role.ID+" has "+agent.ID, slices.Contains(agent.Roles, role.ID), slices.Contains(role.Agents, agent.ID))
		}
	}
	equal(t, "router", agentIn(t, s, "acme-maestro-agent").Router, true)
	equal(t, "lifecycle", agentIn(t, s, "acme-legacy-dns-audit-agent").Lifecycle, "deprecated")

	rule, _ := s.Rule("acme-citation-rule")
	if body := contentOf(t, rule); body.Integrity != Verified || !strings.HasPrefix(body.Text, "# ") {
		t.Errorf("the rule reads %+v", body)
	}
	reference, _ := s.MCPReference("acme-official-mcp-server")
	if !slices.Contains(reference.Details, Detail{Name: "vendor", Value: "Acme"}) || !slices.Contains(reference.Details, Detail{Name: "mutation_capable", Value: "true"}) {
		t.Errorf("the details are %v", reference.Details)
	}
}

func TestABrokenVFAFileTakesNoOtherWithIt(t *testing.T) {
	const reviewer = "agents/acme/acme-dns-review-agent/"
	for _, test := range []struct{ name, text, problem, sources string }{
		{vfa.SkillIndex, `[{"id": "cut`, ":1 skipped: cut short", "vfa(vfa,9,0)"},
		{vfa.AgentIndex, `{"agents": []}`, ":1 skipped: must be a list", "vfa(vfa,0,6)"},
		{vfa.AgentIndex, "[]\n[]", ":1 skipped: more follows", "vfa(vfa,0,6)"},
		{vfa.RoleIndex, `{"roles": []}`, `:0 skipped: "roles" is not an object`, "vfa(vfa,9,6)"},
		{vfa.RoleIndex, `{"roles": {"r": {"agents": 1}}}`, `:1 skipped: "agents" is not a list`, "vfa(vfa,9,6)"},
		{vfa.RoleIndex, `{"roles": {"r": {"label": "\u001b"}}}`, ":1 skipped: control character", "vfa(vfa,9,6)"},
		{vfa.AssetManifest, `{"algorithm": "md5"}`, ":0 skipped: only sha256", "vfa(vfa,9,6)"},
		{reviewer + "metadata.json", "{", ":1 warning: not valid JSON", "vfa(vfa,9,6)"},
		{reviewer + "AGENT.md", "---\ntools: Read\nBody.", ":1 skipped: never closed", "vfa(vfa,8,6)"},
	} {
		s := loadFrom(fileSet{test.name: test.text}.writeTo(t, copyOfVFA(t)))
		wantProblems(t, s.Problems(), test.name+test.problem)
		equal(t, test.name, sourcesOf(s), test.sources)
	}
}

func TestEachFileCanGuardOrLimitAnAgentByItself(t *testing.T) {
	type want struct{ guarded, readOnly, noShell bool }
	agent := func(index, metadata, prompt, guards string) fileSet {
		return fileSet{
			vfa.AgentIndex: `[{"id": "Solo", "path": "a", "execution_tier": "` + index + `"}]`, "a/metadata.json": "{" + metadata + "}",
			"a/AGENT.md": prompt, taxonomy: `{"live_guards": [` + guards + `]}`,
		}
	}
	plain := agent("", "", "Body.", "")
	for name, test := range map[string]struct {
		files fileSet
		want  want
	}{
		"nothing":                       {plain, want{}},
		"the index":                     {agent("Mutating-Runtime", "", "Body.", ""), want{guarded: true}},
		"faulty metadata":               {agent("", `"execution_tier": "mutating-runtime", "summary": 1`, "Body.", ""), want{guarded: true}},
		"a taxonomy, in another case":   {agent("", "", "Body.", `"SOLO"`), want{guarded: true}},
		"a read-only tier in the index": {agent("read-only-runtime", "", "Body.", ""), want{readOnly: true}},
		"a read-only tier in metadata":  {agent("", `"execution_tier": "static-review"`, "Body.", ""), want{readOnly: true, noShell: true}},
		"the tools in the agent's file": {agent("", "", markdown("a", "tools: Read"), ""), want{readOnly: true, noShell: true}},
	} {
		a := agentIn(t, test.files.load(t), "solo")
		equal(t, name, want{a.Guarded, a.ReadOnly, a.NoShell}, test.want)
		if test.files["a/AGENT.md"] == plain["a/AGENT.md"] {
			s := loadFrom(plain.write(t), test.files.write(t))
			equal(t, "agents, with an earlier copy", idsOf(s.Agents()), "Solo")
			equal(t, name+", in a later copy", want{s.Agents()[0].Guarded, s.Agents()[0].ReadOnly, s.Agents()[0].NoShell}, test.want)
		}
	}
	s := agent("", "", "Body.", "1").load(t)
	wantError(t, trustIn(t, s, "solo").Undecided, `"live_guards" is not a list of strings`)
}

func TestAnEmptyFileOfAnEntryIsReportedAsThatAlone(t *testing.T) {
	for text, cause := range map[string]string{"": "the file is empty", "\ufeff\r\n": "the file is empty", "---\nmetadata: {}\n---\n": "nothing follows its front matter"} {
		s := fileSet{
			vfa.AgentIndex: `[{"id": "a", "path": "a", "summary": "Fine."}, {"id": "b", "path": "b", "companion_skills": ["s"]}]`,
			vfa.SkillIndex: `[{"id": "s", "path": "s", "summary": "Fine."}]`,
			vfa.RoleIndex:  `{"roles": {"r": {"agents": ["A"], "skills": ["s"]}}}`,
			"a/AGENT.md":   text, "b/AGENT.md": "Body.", "s/SKILL.md": text,
		}.load(t)
		wantProblems(t, checkOf(s).Problems, "a/AGENT.md:0 skipped: "+cause, "s/SKILL.md:0 skipped: "+cause)
	}
}

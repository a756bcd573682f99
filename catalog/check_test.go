package catalog

import (
	"slices"
	"strings"
	"testing"

	"roster/catalog/internal/vfa"
	"roster/security"
)

var fakeToken = "ghp" + "_" + strings.Repeat("aB3xK9", 6)

// checkOf leaves out the warning that a VFA catalog has no manifest, since few tests write one.
func checkOf(s *Store) Report {
	report := s.Check(security.NewFilter())
	report.Problems = slices.DeleteFunc(report.Problems, func(p Problem) bool {
		return p.File == vfa.AssetManifest && strings.HasPrefix(p.Cause, "it is missing")
	})
	return report
}

func TestCheckWarnsOfAMissingManifest(t *testing.T) {
	s := fileSet{vfa.AgentIndex: `[{"id": "a", "path": "a"}]`, "a/AGENT.md": "Body."}.load(t)
	wantProblems(t, s.Check(security.NewFilter()).Problems, vfa.AssetManifest+":0 warning: it is missing")
}

func TestCheckGivesFileLineCauseAndFix(t *testing.T) {
	s := fileSet{
		"agents/bad.md":           "---\nname: bad\n",
		"agents/dangling.md":      markdown("dangling", "skills: [nothing]"),
		"agents/hidden.md":        markdown("hidden") + "Look\u202e here.\n",
		"agents/kiro.json":        `{"description": "d", "prompt": "file://../text/kiro.txt"}`,
		"agents/plain.md":         "Only a body.\n",
		"agents/required.md":      markdown("required") + "## Required Skill\n\n`skills/gone/SKILL.md`\n",
		"agents/secret.md":        markdown("secret") + "\nUse " + fakeToken + "\n",
		"agents/shadowed.md":      markdown("secret"),
		"agents/typo.md":          markdown("typo", "tool: Read"),
		"skills/s/SKILL.md":       markdown("s"),
		"skills/s/scripts/run.sh": "#!/bin/sh\nlogin " + fakeToken + "\n",
		"skills/审查/SKILL.md":      markdown("审查"),
		"text/kiro.txt":           "One.\nTwo.\n" + fakeToken,
		"web/page.md":             markdown("page"),
	}.load(t)
	wantProblems(t, s.Problems(), "agents/bad.md:1 skipped: never closed")
	problems := checkOf(s).Problems
	wantProblems(t, problems,
		"agents/bad.md:1 skipped: never closed",
		`agents/dangling.md:4 warning: the skill "nothing"`,
		"agents/hidden.md:6 warning: U+202E",
		"agents/plain.md:1 warning: no description",
		`agents/required.md:8 warning: the skill "skills/gone/SKILL.md"`,
		"agents/secret.md:7 warning: secret",
		`agents/shadowed.md:0 warning: the id "secret" is taken by agents/secret.md`,
		`agents/typo.md:4 warning: unknown field "tool"`,
		"skills/s/scripts/run.sh:2 warning: secret",
		"skills/审查/SKILL.md:0 warning: the Skills extension cannot serve it",
		"text/kiro.txt:3 warning: secret",
		"web/page.md:0 warning: not taken for an agent")
	for _, p := range problems {
		if strings.Contains(p.Cause+p.Mend, fakeToken) {
			t.Errorf("%s: the report quotes the secret", p.File)
		}
	}
}

func TestCheckFindsDanglingIDsInVFA(t *testing.T) {
	s := fileSet{
		vfa.AgentIndex: "[\n" + `{"id": "a", "path": "a", "companion_skills": ["no-skill"]}]`,
		vfa.RoleIndex:  `{"description": "r", "roles": {` + "\n" + `"q": {"label": "r"},` + "\n" + `"r": {"agents": ["A", "no-agent"], "skills": ["no-skill"]}}}`,
		"a/AGENT.md":   "Body.",
	}.load(t)
	equal(t, "the role's agents", idsOf(s.AgentsForRole("r")), "a")
	wantProblems(t, checkOf(s).Problems,
		vfa.AgentIndex+`:2 warning: skill "no-skill"`, vfa.RoleIndex+`:3 warning: agent "no-agent"`, vfa.RoleIndex+`:3 warning: skill "no-skill"`)
}

func TestAProblemOnOneLine(t *testing.T) {
	for p, want := range map[Problem]string{
		{"mine", "a.md", 3, "a", "it is wrong", "correct it", true, ""}: "mine: a.md:3: a: it is wrong (mend: correct it)",
		{Source: "mine", File: "a.md", Cause: "it is wrong"}:            "mine: a.md: it is wrong",
	} {
		if got := p.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCheckLeavesTheRestOfASettingsFileAlone(t *testing.T) {
	wantProblems(t, checkOf(fileSet{"opencode.json": `{"key": "` + fakeToken + `", "agent": {"a": {"prompt": "x"}}}`}.load(t)).Problems)
}

func TestCheckFindsNearMissesInEveryFormat(t *testing.T) {
	wantProblems(t, checkOf(fileSet{
		"agents/a.md":   markdown("a", "tools: Read, Grepp, Bsh(git log:*), edit/editFile, serch/codebase", "disallowed_tools: x", "disallowed-tools: [Wirte]"),
		"agents/b.md":   "---\nname: b\ndescrption: Typo.\nModel: m\npermission: {bahs: deny}\n---\nBody.",
		"agents/c.toml": "description = 'd'\ndeveloper_instructions = 'x'\nsandbox-mode = 'read-only'\nweb_search = 'live'",
		"agents/d.json": "{\"prompt\": \"file://d.txt\",\n\"tools\": [\"fs_reed\"], \"welcomeMessage\": \"Hi\"}", "agents/d.txt": "Body.",
		"agents/fine.md": markdown("fine", "tools: [read, GREP, git, github/*, create_issue, database, mcp__x__read, search/newThing]"),
		"opencode.json":  `{"agent": {"e": {"prompt": "x", "tools": {"writ": false}}, "f": {"prompt": "y", "permision": {}}}}`,
	}.load(t)).Problems,
		`agents/a.md:4 warning: "Bsh(git log:*)" in tools; did you mean "Bash(git log:*)"?`, `agents/a.md:4 warning: "Grepp" in tools; did you mean "Grep"?`,
		`agents/a.md:4 warning: mean "edit/editFiles"?`, `agents/a.md:4 warning: mean "search/codebase"?`,
		`agents/a.md:5 warning: unknown field "disallowed_tools"`, `agents/a.md:6 warning: mean "Write"?`,
		"agents/b.md:1 warning: no description", `agents/b.md:3 warning: mean "description"?`, `agents/b.md:4 warning: mean "model"?`, `agents/b.md:5 warning: mean "Bash"?`,
		`agents/c.toml:3 warning: mean "sandbox_mode"?`, `agents/d.json:2 warning: mean "fs_read"?`,
		`opencode.json:0 warning: "e": unknown tool "writ"`, `opencode.json:0 warning: mean "permission"?`)
	wantProblems(t, checkOf(fileSet{vfa.AgentIndex: `[{"id": "a", "path": "a", "execution_teir": "x"}]`, "a/AGENT.md": "---\nown: x\ntools: Raed\n---\nBody."}.load(t)).Problems,
		`a/AGENT.md:3 warning: mean "Read"?`, vfa.AgentIndex+`:1 warning: mean "execution_tier"?`)
}

func TestWhichProblemsAreMinor(t *testing.T) {
	chosen := "Zq8" + "vT2x" + "Lm91"
	agent := func(body string, header ...string) fileSet {
		return fileSet{"agents/a.md": markdown("a", header...) + body + "\n"}
	}
	for _, test := range []struct {
		files fileSet
		minor bool
	}{
		{agent("", "vibe: calm"), true},
		{agent("", "model: m", "models: [n]"), true},
		{agent("", "models: [n]"), false},
		{agent(`password = "` + chosen + `"`), true},
		{agent("postgres://app:" + chosen + "@db/x"), true},
		{agent("Authorization: Bearer " + chosen + chosen), true},
		{agent("mysql -u root -p" + chosen), true},
		{agent("machine db login app password " + chosen), true},
		{agent("<password>" + chosen + "</password>"), true},
		{agent("Cookie: session=" + chosen + chosen), true},
		{agent(fakeToken), false},
		{agent(`password = "` + fakeToken + `"`), false},
		{agent("a\x1ab"), false},
		{fileSet{"s/SKILL.md": markdown("s"), "s/notes.md": "a\x1ab"}, true},
		{fileSet{"s/SKILL.md": markdown("s"), "s/notes.md": "a\u202eb"}, false},
		{fileSet{"agents/a.md": markdown("a"), "agents/b.md": markdown("a", "model: m")}, false},
		{fileSet{"agents/a.md": markdown("first", "model: m")}, true},
	} {
		found := checkOf(loadFrom(fileSet{"agents/x.md": markdown("first")}.write(t), test.files.write(t))).Problems
		if len(found) != 1 || (found[0].Minor != "") != test.minor {
			t.Errorf("%q gives %#v, want one problem that is minor: %t", test.files, found, test.minor)
		}
	}
}

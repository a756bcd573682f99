package catalog

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestALinkIsFollowedIfItEndsInASource(t *testing.T) {
	dir := fileSet{
		"agents/near.md":      "-> ../store/near.txt",
		"store/near.txt":      markdown("near"),
		"agents/far.md":       "-> ../../other/far.txt",
		"../other/far.txt":    markdown("far"),
		"skills/s":            "-> ../../other/s",
		"../other/s/SKILL.md": markdown("s"),
		"agents/dangling.md":  "-> nothing.md",
		"agents/env.md":       "-> ../.env",
		".env":                "private",
		".claude/agents":      "-> ../team",
		"team/both.agent.md":  markdown("both"),
	}.write(t)
	const dangling, dotted = "agents/dangling.md:0 skipped: does not exist", "agents/env.md:0 skipped: dot-file"

	s := loadFrom(dir)
	equal(t, "agents", idsOf(s.Agents()), "both near")
	wantProblems(t, s.Problems(), dangling, dotted, "agents/far.md:0 skipped: outside the source", "skills/s:0 skipped: outside the source")
	equal(t, "the advice names the flag", strings.Contains(s.Problems()[2].Mend, "--catalog"), true)

	s = loadFrom(dir, filepath.Join(dir, "../other"))
	equal(t, "agents, with the other source", idsOf(s.Agents()), "both far near")
	equal(t, "skills", idsOf(s.Skills()), "s")
	wantProblems(t, s.Problems(), dangling, dotted)
}

func TestTheUsersOwnLinksLeadAnywhere(t *testing.T) {
	top := fileSet{
		"home/.claude/skills/demo":          "-> ../../../elsewhere/demo",
		"home/.agents/skills/demo":          "-> ../../../elsewhere/demo",
		"home/.claude/skills/file/SKILL.md": "-> ../../../../elsewhere/file/SKILL.md",
		"home/.claude/agents/a.md":          "-> ../../../elsewhere/a.md",
		"elsewhere/a.md":                    markdown("a"),
		"elsewhere/private.md":              "private",
		"elsewhere/demo/SKILL.md":           markdown("demo"),
		"elsewhere/demo/notes.md":           "Notes.",
		"elsewhere/demo/escape.md":          "-> ../private.md",
		"elsewhere/file/SKILL.md":           markdown("file"),
		"elsewhere/file/notes.md":           "Notes.",

		// Neither a project nor a plugin is the user's own.
		"project/.claude/agents/p.md":                      "-> ../../../elsewhere/private.md",
		"project/.cursor/agents":                           "-> ../../elsewhere",
		"project/.kiro/agents/k.json":                      `{"prompt": "file://../../../elsewhere/private.md"}`,
		"home/.claude/plugins/cache/m/p/1.0/agents/out.md": "-> ../../../../../../../../elsewhere/private.md",
	}.write(t)
	s := Load(Options{HomeDir: filepath.Join(top, "home"), WorkDir: filepath.Join(top, "project"), Exclude: patternsOf("starter:*")})
	equal(t, "agents", idsOf(s.Agents()), "a")
	equal(t, "skills", idsOf(s.Skills()), "demo file")
	for _, skill := range s.Skills() {
		names, err := skill.Files()
		must(err)
		equal(t, "the files of "+skill.ID, strings.Join(names, " "), "SKILL.md notes.md")
	}
	_, err := skillIn(t, s, "demo").ReadFile("escape.md")
	wantError(t, err, "outside")
	wantProblems(t, s.Problems(),
		".claude/agents/p.md:0 skipped: outside", ".cursor/agents:0 skipped: outside", ".kiro/agents/k.json:0 skipped: outside",
		".claude/plugins/cache/m/p/1.0/agents/out.md:0 skipped: outside")
}

func TestFoldersThatLinkToEachOtherAreReadOnce(t *testing.T) {
	s := fileSet{"agents/x/a.md": markdown("a"), "agents/x/to-y": "-> ../y", "agents/y/b.md": markdown("b"), "agents/y/to-x": "-> ../x"}.load(t)
	equal(t, "agents", byProvider(s.Agents()), "x/a y/b")
	wantProblems(t, s.Problems())
}

package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roster/catalog/internal/vfa"
	"roster/security"
	"roster/security/systemtest"
)

func filesOf(skill *Skill) string {
	names, err := skill.Files()
	must(err)
	return strings.Join(names, " ")
}

func TestWhatASkillNeverServes(t *testing.T) {
	deepest := strings.Repeat("d/", 12)
	s := fileSet{
		"skills/s/SKILL.md":              markdown("s"),
		"skills/s/.private/key.txt":      "private",
		"skills/s/remote.txt":            "-> ../../.git/config",
		".git/config":                    "private",
		"skills/s/up":                    "-> ..",
		"skills/other.txt":               "private",
		"skills/s/x/to-y":                "-> ../y",
		"skills/s/y/to-x":                "-> ../x",
		"skills/s/y/a.txt":               "public",
		"skills/s/" + deepest + "in":     "public",
		"skills/s/" + deepest + "d/deep": "too deep",
	}.load(t)
	skill := skillIn(t, s, "s")
	equal(t, "files", filesOf(skill), "SKILL.md "+deepest+"in x/to-y/a.txt")
	for name, cause := range map[string]string{".private/key.txt": "dot-file", "remote.txt": "dot-file", "x/../y/a.txt": "outside"} {
		_, err := skill.ReadFile(name)
		wantError(t, err, cause)
	}
}

func TestTheUsersTrustGoesNoFurtherThanTheirOwnLinks(t *testing.T) {
	top := fileSet{
		"elsewhere/private.md":      markdown("private"),
		"elsewhere/nested/SKILL.md": markdown("nested"),
		"elsewhere/settings.json":   `{"agent": {"outside": {"prompt": "x"}}}`,

		// A link inside a linked folder, or inside a skill, came with someone else's files.
		"home/.claude/agents/team":       "-> ../../../team",
		"team/member.md":                 markdown("member"),
		"team/onward.md":                 "-> ../elsewhere/private.md",
		"home/.claude/skills/s/SKILL.md": markdown("s"),
		"home/.claude/skills/s/nested":   "-> ../../../../elsewhere/nested",

		// A SKILL.md that is a link to some other file does not open that file's folder.
		"home/.claude/skills/odd/SKILL.md": "-> ../../../../elsewhere/private.md",
		"home/.claude/skills/odd/more.txt": "-> ../../../../elsewhere/settings.json",

		// The folder of a settings file is no source, and a project's settings are not the user's.
		"home/.config/opencode/opencode.json": `{"agent": {"o": {"prompt": "x"}}}`,
		"home/.config/opencode/auth.md":       markdown("auth"),
		"project/.claude/agents/auth.md":      "-> ../../../home/.config/opencode/auth.md",
		"project/opencode.json":               "-> ../elsewhere/settings.json",
	}.write(t)
	s := Load(Options{HomeDir: filepath.Join(top, "home"), WorkDir: filepath.Join(top, "project"), Exclude: patternsOf("starter:*")})
	equal(t, "agents", idsOf(s.Agents()), "member o")
	equal(t, "skills", idsOf(s.Skills()), "private s")
	equal(t, "the files of the odd skill", filesOf(skillIn(t, s, "private")), "SKILL.md")

	user := fileSet{"agents/a.md": "-> ../../private.md", "../private.md": markdown("private")}.writeTo(t, filepath.Join(top, "user"))
	wantProblems(t, loadFrom(user).Problems(), "agents/a.md:0 skipped: outside")
}

func TestAVFAFileIsLinkedByTheUsualRules(t *testing.T) {
	s := fileSet{vfa.AgentIndex: `[{"id": "a", "path": "a"}]`, "a/AGENT.md": "-> ../.env", ".env": "private"}.load(t)
	wantProblems(t, s.Problems(), "a/AGENT.md:0 skipped: dot-file")
}

func TestOnlySoManyLinksToOneFolderAreFollowed(t *testing.T) {
	files := fileSet{}
	for i := range 40 {
		files[fmt.Sprint("skills/link", i)] = "-> ../commands/shared"
	}
	files["commands/shared/"+strings.Repeat("d/", 11)+"x"] = "" // one folder too deep, by either way
	visits := 0
	for _, p := range files.load(t).Problems() {
		if strings.HasPrefix(p.File, "skills/link") && strings.Contains(p.Cause, "folders deep") {
			visits++
		}
	}
	equal(t, "visits", visits, 32)
}

func TestAReplacedSourceIsOpenedAgain(t *testing.T) {
	dir := fileSet{"agents/a.md": markdown("a")}.write(t)
	link := fileSet{"current": "-> " + dir}.write(t) + "/current"
	loader := NewLoader(Options{Catalogs: []string{link}})
	loader.Load()
	must(os.Rename(dir, dir+"-old"))
	fileSet{"agents/b.md": markdown("b"), "skills/s/SKILL.md": markdown("s"), "skills/s/a.txt": "public"}.writeTo(t, dir)
	equal(t, "in a new folder of the same name", idsOf(loader.Load().Agents()), "b")

	must(os.Rename(dir, dir+"-moved"))
	must(os.Remove(link))
	systemtest.Link(t, dir+"-moved", link)
	_, err := skillIn(t, loader.Load(), "s").ReadFile("a.txt")
	equal(t, "in the same folder under a new name", err, nil)
}

func TestEveryFileHasASizeLimit(t *testing.T) {
	grow := func(dir, name string, size int64) string {
		must(os.Truncate(filepath.Join(fileSet{name: ""}.writeTo(t, dir), name), size))
		return dir
	}
	folder, indexed := withHazard()
	for _, test := range []struct {
		files      fileSet
		name, want string
		size       int64
	}{
		{folder, "opencode.json", "skipped: the limit is 2 MiB", 2 << 20},
		{folder, ".claude-plugin/plugin.json", "warning: the limit is 2 MiB", 2 << 20},
		{indexed, "good/metadata.json", "warning: the limit is 2 MiB", 2 << 20},
		{indexed, vfa.SkillIndex, "skipped: the limit is 256 MiB", 256 << 20},
	} {
		problems := loadFrom(grow(test.files.write(t), test.name, test.size+1)).Problems()
		wantProblems(t, problems[len(problems)-1:], test.name+":0 "+test.want)
	}

	dir := fileSet{"s/SKILL.md": markdown("s")}.write(t)
	skill := skillIn(t, loadFrom(grow(dir, "s/a.bin", 9<<20)), "s")
	_, err := skill.ReadFile("a.bin")
	wantError(t, err, "the limit is 2 MiB")
	_, err = skillIn(t, loadFrom(grow(dir, "s/b.bin", 9<<20)), "s").Export(security.NewFilter())
	wantError(t, err, "its files are over the limit of 16 MiB")
	_, err = skillIn(t, loadFrom(grow(dir, "s/a.bin", 17<<20)), "s").Export(security.NewFilter())
	wantError(t, err, `"a.bin": too large`)
}

func TestAPromptNamesOnlySoManySkills(t *testing.T) {
	prompt := markdown("a") + "## Required Skills\n"
	for i := range 150 {
		prompt += fmt.Sprintf("s%d/SKILL.md\n", i)
	}
	equal(t, "dangling skills", len(checkOf(fileSet{"agents/a.md": prompt}.load(t)).Problems), 100)
}

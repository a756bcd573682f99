package catalog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func skillWithFiles(t *testing.T) *Skill {
	return skillIn(t, fileSet{
		"skills/s/Skill.md":      markdown("s"),
		"skills/s/refs/notes.md": "public\r\n",
		"skills/s/logo.png":      "\x89PNG\x00",
		"skills/s/shared.md":     "-> ../../shared.md",
		"skills/s/.env":          "private",
		"skills/s/env.txt":       "-> .env",
		"skills/s/out":           "-> ../../../outside",
		"skills/s/refs/up":       "-> ..",
		"shared.md":              "public",
		"skills/notes.md":        "private",
		"../outside/notes.md":    "private",
	}.load(t), "s")
}

func TestASkillsFiles(t *testing.T) {
	skill := skillWithFiles(t)
	names, err := skill.Files()
	must(err)
	equal(t, "files", strings.Join(names, " "), "SKILL.md logo.png refs/notes.md shared.md")
	for name, want := range map[string]string{"SKILL.md": markdown("s"), "./refs/notes.md": "public\n", "shared.md": "public"} {
		content, err := skill.ReadFile(name)
		must(err)
		equal(t, name, content, Content{want, Unlisted})
	}
	for name, cause := range map[string]string{
		"logo.png": "binary", ".env": "dot-file", "env.txt": "dot-file", "missing": "does not exist", "refs": "not a regular file",
		"../notes.md": "outside", "/etc/hosts": "outside", "out/notes.md": "outside", "out/missing": "outside", "a\x00": "not a usable",
	} {
		_, err := skill.ReadFile(name)
		wantError(t, err, cause)
	}
}

func TestTraversalOutOfASkillIsRefused(t *testing.T) {
	skill := skillWithFiles(t)
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.SampledFrom([]string{"..", ".", "", "refs", "up", "out", "s", "outside"}), 0, 4).Draw(t, "steps")
		last := rapid.SampledFrom([]string{"notes.md", ".env", "env.txt"}).Draw(t, "file")
		content, err := skill.ReadFile(strings.Join(append(steps, last), rapid.SampledFrom([]string{"/", `\`}).Draw(t, "separator")))
		if err == nil && (content.Text != "public\n" || slices.Contains(steps, "..")) {
			t.Fatalf("read %q", content.Text)
		}
	})
}

func TestAFileThatChangedSinceLoadingIsStillConfined(t *testing.T) {
	dir := fileSet{"agents/a.md": markdown("a"), "../outside.md": "private"}.write(t)
	agent := agentIn(t, loadFrom(dir), "a")
	must(os.Remove(filepath.Join(dir, "agents/a.md")))
	_, err := agent.Read()
	wantError(t, err, `"agents/a.md": it does not exist`)
	fileSet{"agents/a.md": "-> ../../outside.md"}.writeTo(t, dir)
	_, err = agent.Read()
	wantError(t, err, "outside the source")
}

package workspace

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestProjectPlaces(t *testing.T) {
	top := folder(t,
		"home/.git/HEAD", "home/.claude/agents/a.md",
		"home/repo/.git", "home/repo/.github/agents/a.md", "home/repo/opencode.json", "home/repo/app/.claude/skills/s/SKILL.md",
		"home/repo/other/.claude/agents/a.md",
		"home/loose/.cursor/agents/a.md", "home/loose/below/.kiro/agents/a.md")
	at := func(name string) string { return filepath.Join(top, name) }
	for name, test := range map[string]struct {
		workDir, project string
		places           []Place
	}{
		"up to the repository, nearest first": {at("home/repo/app"), at("home/repo"),
			[]Place{{"app/.claude/skills", Skills}, {".github/agents", Agents}, {"opencode.json", Settings}}},
		"a repository at home does not count": {at("home/loose/below"), at("home/loose/below"), []Place{{".kiro/agents", Agents}}},
		"home":                                {workDir: at("home")},
		"the top of the file system":          {workDir: filepath.VolumeName(top) + string(filepath.Separator)},
		"no working directory":                {},
	} {
		if project, places := ProjectPlaces(test.workDir, at("home")); project != test.project || !slices.Equal(places, test.places) {
			t.Errorf("%s: got %q, %v", name, project, places)
		}
	}
}

func TestUserPlaces(t *testing.T) {
	home := folder(t, ".codex/agents/a.toml", ".agents/skills/s/SKILL.md", ".config/opencode/opencode.json", ".github/agents/a.md")
	want := []Place{{".codex/agents", Agents}, {".agents/skills", Skills}, {".config/opencode/opencode.json", Settings}}
	if got := placesOf(home, ""); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	t.Chdir(home)
	if got := placesOf("", home); got != nil {
		t.Errorf("without a home: %v", got)
	}
}

func placesOf(home, workDir string) []Place {
	places, _ := User{Home: home}.Places(workDir)
	return places
}

package mcpserver

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/width"

	"roster/mcpserver/service"
)

func TestAResultSaysHowWellItFits(t *testing.T) {
	c := connect(t, setup{catalogs: []string{}})
	for query, want := range map[string]string{
		"incident responder: diagnose a production outage": "good",
		"debugger":             "good",
		"dbggr":                "good",
		"plan a week in Porto": "unsure",
		"plan a week in Porto with kids and a dog": "weak",
		"xylophone": "weak",
	} {
		arguments := object{"query": query}
		out, text := answer[searchOutput](c, "search_agents", arguments), c.call("search_agents", arguments).text()
		if out.Fit != want || out.Mode != "words" || len(out.Results) == 0 && query != "xylophone" {
			t.Errorf("%q gave %+v, want the fit %s", query, out, want)
		}
		requireParts(t, text, "by words; fit: "+want)
		if opening, _, _ := strings.Cut(text, "\n"); strings.Contains(opening, "job title") != (want != "good") {
			t.Errorf("%q opens with %q", query, opening)
		}
	}
	if out := answer[searchOutput](c, "search_agents", nil); out.Fit != "" || out.Mode != "" || out.UnknownWords == nil || out.Corrections == nil {
		t.Errorf("a listing gave %+v", out)
	}
}

func TestAResultTellsOfWordsThatItLacks(t *testing.T) {
	c := connect(t, setup{catalogs: []string{}})
	token := "gh" + "p_" + strings.Repeat("a1B2c3", 6)
	arguments := object{"query": "Terrafrom on Xylophones with " + token + ", " + width.Widen.String(token) + ", " + token[:9] + "\u200b" + token[9:] + " and own-secret-value"}
	out := answer[searchOutput](c, "search_agents", arguments)
	if !slices.Equal(out.UnknownWords, []string{"xylophones"}) || !slices.Equal(out.Corrections, []service.Correction{{From: "terrafrom", To: "terraform"}}) {
		t.Errorf("got %q and %v", out.UnknownWords, out.Corrections)
	}
	requireParts(t, c.call("search_agents", arguments).text(), "xylophones", "terrafrom as terraform")
}

func TestAGoodFitOfTheOtherKindIsNamed(t *testing.T) {
	c := connect(t, folderOf(t, map[string]string{
		"agents/beekeeper.md":    markdownFile("beekeeper", "Tends hives and gathers honey.", "Body."),
		"skills/scales/SKILL.md": markdownFile("scales", "Practise piano fingering.", "Body."),
	}))
	requireParts(t, answer[searchOutput](c, "search_agents", object{"query": "piano fingering"}).Hint, "skill scales", "search_skills")
	requireParts(t, answer[searchOutput](c, "search_skills", object{"query": "gather honey"}).Hint, "agent beekeeper", "search_agents")
	if hint := answer[searchOutput](c, "search_agents", object{"query": "sourdough"}).Hint; strings.Contains(hint, "scales") {
		t.Errorf("the hint is %q", hint)
	}
}

func TestASkillIsSoughtByItsTaskBeforeAnyJob(t *testing.T) {
	c := connect(t, folderOf(t, map[string]string{
		"skills/create-readme/SKILL.md":        markdownFile("create-readme", "Write a README file.", "Body."),
		"skills/documentation-writer/SKILL.md": markdownFile("documentation-writer", "A project's overview, install steps and quick start.", "Body."),
		"skills/outage/SKILL.md":               markdownFile("outage", "Incident response in production.", "Body."),
	}))
	for query, want := range map[string]string{"write a readme": "create-readme", "the site is down": "outage"} {
		if out := answer[searchOutput](c, "search_skills", object{"query": query}); len(out.Results) == 0 || out.Results[0].ID != want {
			t.Errorf("%q gave %+v, want %s", query, out, want)
		}
	}
}

func namedFolder(t *testing.T, name string, files map[string]string) string {
	return writeTree(t, filepath.Join(t.TempDir(), name), files)
}

func TestVersionsOfAnAgentAreOneHit(t *testing.T) {
	tuner := func(name, body string) string { return markdownFile(name, "Tunes pianos.", body) }
	c := connect(t, setup{catalogs: []string{
		namedFolder(t, "zeta", map[string]string{"agents/tuner.md": tuner("tuner", "Use forks.")}),
		namedFolder(t, "alpha", map[string]string{"agents/tuner.md": tuner("tuner", "Use ears.")}),
		namedFolder(t, "market", map[string]string{
			"plugins/music/.claude-plugin/plugin.json": `{"name": "music"}`,
			"plugins/music/agents/tuner.md":            tuner("music-tuner", "Use meters."),
			"agents/radio/tuner.md":                    markdownFile("radio-tuner", "Tunes radios, and no pianos.", "Turn dials."),
		}),
	}})
	for _, test := range []struct {
		arguments object
		want      string
	}{
		{object{"query": "pianos"}, "[tuner [alpha:tuner music-tuner] radio-tuner []]"},
		{object{"query": "pianos, by ear"}, "[alpha:tuner [tuner music-tuner] radio-tuner []]"},
		{object{"query": "music-tuner", "limit": 1}, "[music-tuner [tuner alpha:tuner]]"},
		{object{"query": "pianos", "source": "Alpha"}, "[alpha:tuner []]"},
		{object{}, "[alpha:tuner [] music-tuner [] radio-tuner [] tuner []]"},
	} {
		var got []any
		for _, hit := range answer[searchOutput](c, "search_agents", test.arguments).Results {
			got = append(got, hit.ID, hit.Variants)
		}
		if fmt.Sprint(got) != test.want {
			t.Errorf("%v found %v, want %s", test.arguments, got, test.want)
		}
	}
	requireParts(t, c.call("search_agents", object{"query": "pianos"}).text(), "Found 2 agents", "[variants: alpha:tuner, music-tuner]")
	c.refused("search_skills", object{"source": "alpah"}, "the nearest: alpha")
}

func TestAPageOfVariantsAndDoubtsStaysSmall(t *testing.T) {
	const words = "kubernetes observability troubleshooting infrastructure authentication"
	files := map[string]string{}
	for i := range 10 {
		for j := range 80 {
			name := fmt.Sprintf("cloud-platform-workload-identity-specialist-%d", i)
			files[fmt.Sprintf("agents/team-%d/%s.md", j, name)] = markdownFile(name, strings.Repeat(words+" ", 9), fmt.Sprint("Body ", i, "x", j))
		}
	}
	c := connect(t, folderOf(t, files))
	query := "kuberentes obsrevability troubleshotoing infrastrcuture authentciation"
	for i := range 40 {
		query += fmt.Sprint(" ", strings.Repeat("z", 50), i)
	}
	if text := c.call("search_agents", object{"query": query, "limit": 10}).text(); len(text) > 4096 || strings.Count(text, " more]") != 10 {
		t.Errorf("a page of ten has %d bytes:\n%s", len(text), text)
	}
	hit := answer[searchOutput](c, "search_agents", object{"query": query}).Results[0]
	if hit.MoreVariants == 0 || len(hit.Variants)+hit.MoreVariants != 79 {
		t.Errorf("a hit has %d variants and %d more, want 79", len(hit.Variants), hit.MoreVariants)
	}
}

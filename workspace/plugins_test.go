package workspace

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roster/security/systemtest"
)

func TestOneVersionOfAPluginIsInstalled(t *testing.T) {
	const books = pluginCache + "/market/books"
	project := folder(t)
	record := func(entry string) string { return `{"plugins": {"books@market": ` + entry + `}}` }
	for name, test := range map[string]struct{ files, record, want string }{
		"the latest by number":    {"1.9.0/f 1.10.0/f v1.2.0-beta/f", "", "1.10.0"},
		"the newest of hashes":    {"ffff/f 0abc/f", "", "0abc"},
		"not a replaced one":      {"1.0.0/f 2.0.0/" + OrphanMarker, "", "1.0.0"},
		"none if all are":         {"2.0.0/" + OrphanMarker, "", ""},
		"the recorded one":        {"1.0.0/f 2.0.0/f", record(`[{"installPath": "/x/1.0.0"}]`), "1.0.0"},
		"an older form of record": {"1.0.0/f 2.0.0/f", record(`{"installPath": "/x/1.0.0"}`), "1.0.0"},
		"a recorded one is gone":  {"1.0.0/f 2.0.0/f", record(`[{"installPath": "/x/3.0.0"}]`), "2.0.0"},
		"a broken record":         {"1.0.0/f 2.0.0/f", `{"plugins": {"bo`, "2.0.0"},
		"uninstalled":             {"1.0.0/f", `{"plugins": {}}`, ""},
		"for another project":     {"1.0.0/f", record(`[{"installPath": "/x/1.0.0", "projectPath": "/elsewhere"}]`), ""},
		"for this project": {"1.0.0/f 2.0.0/f",
			record(fmt.Sprintf(`[{"installPath": "/x/2.0.0"}, {"installPath": "/x/1.0.0", "projectPath": %q}]`, project)), "1.0.0"},
	} {
		home := folder(t)
		for i, file := range strings.Fields(test.files) {
			put(home, path.Join(books, file), "")
			when := time.Unix(1e9+int64(i)*60, 0)
			must(os.Chtimes(filepath.Join(home, books, path.Dir(file)), when, when))
		}
		if test.record != "" {
			put(home, pluginsFolder+"/installed_plugins.json", test.record)
		}
		var got string
		for _, place := range placesOf(home, filepath.Join(project, "src")) {
			got += strings.TrimPrefix(place.Path, books+"/")
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestADisabledPluginIsNoPlace(t *testing.T) {
	const user, shared, local = "home/.claude/settings.json", "repo/.claude/settings.json", "repo/.claude/settings.local.json"
	set := func(value string) string {
		return `{"model": "m", "enabledPlugins": {"other@market": false, "books@market": ` + value + `}}`
	}
	for name, test := range map[string]struct {
		files  map[string]string
		served bool
	}{
		"not mentioned":              {map[string]string{user: `{"enabledPlugins": {"books@elsewhere": false}}`}, true},
		"enabled":                    {map[string]string{user: set("true")}, true},
		"enabled by version":         {map[string]string{user: set(`["1.0.0"]`)}, true},
		"disabled":                   {map[string]string{user: set("false")}, false},
		"with a byte-order mark":     {map[string]string{user: "\ufeff" + set("false")}, false},
		"with a comment and a comma": {map[string]string{user: "// Mine.\n" + set("false,")}, false},
		"under endless nesting":      {map[string]string{user: set("false"), shared: strings.Repeat("[", maxSettingsBytes)}, false},
		"in the project":             {map[string]string{user: set("true"), shared: set("false")}, false},
		"enabled in the project":     {map[string]string{user: set("false"), shared: set("true")}, true},
		"locally":                    {map[string]string{shared: set("true"), local: set("false")}, false},
		"in the nearer folder":       {map[string]string{shared: set("true"), "repo/src/.claude/settings.json": set("false")}, false},
		"above the project":          {map[string]string{".claude/settings.json": set("false")}, true},
		"under a broken file":        {map[string]string{user: set("false"), local: `{"enabledPlugins": {"books@market": true`}, false},
	} {
		top := folder(t)
		put(top, "repo/.git/HEAD", "")
		put(top, "home/"+pluginCache+"/market/books/1.0.0/f", "")
		for file, text := range test.files {
			put(top, file, text)
		}
		if places := placesOf(filepath.Join(top, "home"), filepath.Join(top, "repo", "src")); (len(places) == 1) != test.served {
			t.Errorf("%s: the places are %v", name, places)
		}
	}
}

func TestLinkedSettingsInAMovedFolderDisableAPlugin(t *testing.T) {
	top := folder(t)
	put(top, "claude/plugins/cache/market/books/1.0.0/f", "")
	put(top, "dotfiles/claude.json", `{"enabledPlugins": {"books@market": false}}`)
	user := User{Home: folder(t), Environ: []string{"CLAUDE_CONFIG_DIR=" + filepath.Join(top, "claude")}}
	before, _ := user.Places("")
	systemtest.Link(t, filepath.Join(top, "dotfiles", "claude.json"), filepath.Join(top, "claude", "settings.json"))
	if after, _ := user.Places(""); len(before) != 1 || len(after) != 0 {
		t.Errorf("the places are %v, and without the settings %v", after, before)
	}
}

package workspace

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"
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
		for _, place := range UserPlaces(home, filepath.Join(project, "src")) {
			got += strings.TrimPrefix(place.Path, books+"/")
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

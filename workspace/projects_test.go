package workspace

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOpenFolders(t *testing.T) {
	top := folder(t, "home/shop/a", "home/api/a", "home/one, two/a", "windows/system32/a", "home/local/AnthropicClaude/app-1/a")
	at := func(names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(top, name))
		}
		return paths
	}
	cursor := func(paths ...string) string { return "WORKSPACE_FOLDER_PATHS=" + strings.Join(paths, ",") }
	home, root := at("home")[0], filepath.VolumeName(top)+string(filepath.Separator)
	for name, test := range map[string]struct {
		workDir, variable string
		want              []string
	}{
		"the working directory wins": {at("home/api")[0], cursor(at("home/shop")...), at("home/api")},
		"Cursor":                     {home, cursor(at("home/shop", "home/api", "home/shop")...), at("home/shop", "home/api")},
		"a comma in a name":          {home, cursor(at("home/one, two", "home/api")...), at("home/one, two", "home/api")},
		"a tilde":                    {home, cursor("~/shop"), at("home/shop")},
		"Claude Code":                {root, "CLAUDE_PROJECT_DIR=" + at("home/shop")[0], at("home/shop")},
		"the Windows folder":         {at("windows/system32")[0], cursor(at("home/shop")...), at("home/shop")},
		"a program's own folder":     {at("home/local/AnthropicClaude/app-1")[0], "LOCALAPPDATA=" + at("home/local")[0], nil},
		"never a project":            {home, cursor(append(at("home", ".", "home/gone", "home/shop/a", "windows"), root)...), nil},
		"relative":                   {home, cursor("."), nil},
		"nothing named":              {home, cursor(), nil},
	} {
		if got := OpenFolders(test.workDir, home, []string{test.variable, "SystemRoot=" + at("windows")[0]}); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

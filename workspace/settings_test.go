package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestSettingsFiles(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"app.yaml":            {Data: []byte("a")},
		"deep/er/.env":        {Data: []byte("\xff\xfeb\x00")}, // as PowerShell saves it
		"huge.json":           {Data: []byte(strings.Repeat("c", maxSettingsFileBytes+1))},
		"main.go":             {Data: []byte("d")},
		"node_modules/x/.env": {Data: []byte("e")},
	}); err != nil {
		t.Fatal(err)
	}
	var got []string
	for name, text := range SettingsFiles(dir, dir) {
		got = append(got, name+"="+text)
	}
	if want := []string{"deep/er/.env=b", "app.yaml=a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for name := range SettingsFiles(filepath.Join(dir, "missing"), filepath.Join(dir, "missing")) {
		t.Errorf("a missing folder has %s", name)
	}
}

package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"roster/cmd/roster/internal/hosts"
)

func TestStateFromBothFormerPlacesIsMergedAndNoneIsLost(t *testing.T) {
	const local, private = "AppData/Local/roster/", "AppData/Local/Packages/Claude_x1/LocalCache/Local/roster/"
	home := t.TempDir()
	files := []struct{ was, content, now string }{
		{local + "runs/a/run.json", "a", "new/runs/a/run.json"},
		{local + "model/weights", "first", "new/model/weights"},
		{local + "changes/lock", "", "new/changes/lock"},
		{private + "changes/lock", "", "new/changes/lock"},
		{private + "changes/b/record", "b", "new/changes/b/record"},
		{private + "runs/b/run.json", "b", "new/runs/b/run.json"},
		{private + "model/vectors", "second", private + "model/vectors"},
	}
	for _, file := range files {
		path := filepath.Join(home, file.was)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file.content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	appData := func(string) string { return filepath.Join(home, "AppData", "Local") }
	if dirs := formerStateDirs(hosts.System{OS: "windows", Home: t.TempDir(), Getenv: appData}); dirs != nil {
		t.Errorf("with another home it would move %q", dirs)
	}

	system := hosts.System{OS: "windows", Home: home, Getenv: appData}
	for _, dir := range formerStateDirs(system) {
		_ = moveState(dir, filepath.Join(home, "new"))
	}
	for _, file := range files {
		if got, err := os.ReadFile(filepath.Join(home, file.now)); err != nil || string(got) != file.content {
			t.Errorf("%s holds %q, %v; want %q", file.now, got, err, file.content)
		}
	}
	if left := formerStateDirs(system); !slices.Equal(left, []string{filepath.Join(home, private)}) {
		t.Errorf("%q are left, want the folder with the second model", left)
	}
}

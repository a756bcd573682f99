package job

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/brief"
	"roster/security"
)

func TestARunCopiesOnlySoMuchOfItsSkills(t *testing.T) {
	skill := backend.Skill{ID: "big", Text: "Body.", Files: []string{"one.md", "two.md"}, Read: func(string) (string, error) { return "ten bytes.", nil }}
	copier := skillCopier{dir: t.TempDir(), filter: new(security.Filter), room: 20}
	copied, faults := copier.copyAll(t.Context(), []backend.Skill{skill})
	if !slices.Equal(copied[0].Files, []string{brief.SkillFile, "one.md"}) {
		t.Errorf("the copies are %v", copied[0].Files)
	}
	if text := fmt.Sprint(faults); !strings.Contains(text, "two.md") || !strings.Contains(text, "128 MiB") {
		t.Errorf("the faults are %s", text)
	}
}

func TestASkillsFilesAreCopiedFitForUse(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	files := map[string]struct {
		data, want         string // want is "" for the same
		binary, executable bool
		runs               bool
	}{
		"SKILL.md":   {data: "---\nname: a\n---\nGo\x1b[0m\u200b.\n", want: "---\nname: a\n---\nGo.\n"},
		"logo.png":   {data: "\x89PNG\r\n\x1a\n\x00\xff", binary: true},
		"bin/tool":   {data: "\x7fELF\x00", binary: true, executable: true, runs: true},
		"strip.py":   {data: "#!/usr/bin/env python3\nHIDDEN = '\u200b\x1b[0m'\n", runs: true},
		"names.csv":  {data: "caf\xe9;1\r\n"},
		"wide.csv":   {data: "\xff\xfea\x00\n\x00"},
		"client.ini": {data: "token = " + token + "\n", want: "token = [REDACTED]\n"},
	}
	skill := backend.Skill{ID: "s", Files: slices.Collect(maps.Keys(files)), Load: func(name string) (backend.SkillFile, error) {
		return backend.SkillFile{Data: []byte(files[name].data), Binary: files[name].binary, Executable: files[name].executable}, nil
	}}
	copier := skillCopier{dir: t.TempDir(), filter: new(security.Filter), room: maxSkillCopies}
	if _, faults := copier.copyAll(t.Context(), []backend.Skill{skill}); faults != nil {
		t.Fatal(faults)
	}
	for name, file := range files {
		path := filepath.Join(copier.dir, "s", name)
		if file.want == "" {
			file.want = file.data
		}
		if got, err := os.ReadFile(path); string(got) != file.want {
			t.Errorf("%s holds %q, %v; want %q", name, got, err, file.want)
		}
		if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && (info.Mode()&0o100 != 0) != file.runs {
			t.Errorf("%s has the mode %s", name, info.Mode())
		}
	}
}

//go:build unix

package hosts

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestLinkedFileKeepsItsLinkModeAndOwner(t *testing.T) {
	dir := t.TempDir()
	target := write(t, filepath.Join(dir, "dotfiles", "mcp.json"), "{}")
	link := filepath.Join(dir, "mcp.json")
	if err := errors.Join(os.Chmod(target, 0o664), os.Symlink("dotfiles/mcp.json", link)); err != nil {
		t.Fatal(err)
	}
	owner := os.Getuid()
	if os.Chown(target, 1234, -1) == nil {
		owner = 1234
	}

	h := host(t, "cursor")
	change, err := h.Install(link, launch)
	if err != nil {
		t.Fatal(err)
	}
	if to, err := os.Readlink(link); to != "dotfiles/mcp.json" {
		t.Errorf("the link leads to %q: %v", to, err)
	}
	if got, err := h.Read(target); !got.is(&launch) {
		t.Errorf("the target holds %+v: %v", got, err)
	}
	if filepath.Dir(change.Backup) != dir {
		t.Errorf("the backup is %s, want it beside the link", change.Backup)
	}
	for path, mode := range map[string]os.FileMode{target: 0o664, change.Backup: 0o600} {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if uid := int(info.Sys().(*syscall.Stat_t).Uid); info.Mode() != mode || uid != owner {
			t.Errorf("%s has mode %v and owner %d, want %v and %d", path, info.Mode(), uid, mode, owner)
		}
	}
}

func TestUnwritableFiles(t *testing.T) {
	tests := map[string]func(path string) error{
		"read-only":            func(path string) error { return os.WriteFile(path, []byte("{}"), 0o444) },
		"which does not exist": func(path string) error { return os.Symlink("gone", path) },
		"symbolic links":       func(path string) error { return os.Symlink(path, path) },
		"not a regular file":   func(path string) error { return os.Mkdir(path, 0o755) },
	}
	for want, create := range tests {
		path := filepath.Join(t.TempDir(), "config")
		if err := create(path); err != nil {
			t.Fatal(err)
		}
		if _, err := host(t, "cursor").Install(path, launch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestHostWritesDuringTheEdit(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "config"), "{}")
	f, err := readFile(path)
	if err != nil {
		t.Fatal(err)
	}
	write(t, path, `{"theirs": 1}`)
	if _, err := f.replace(`{"ours": 1}`); err == nil {
		t.Error("replace wrote over a newer file")
	}
	wantFile(t, path, `{"theirs": 1}`)
}

//go:build unix

package toolbox

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestPipeDoesNotBlock(t *testing.T) {
	f := newFixture(t, nil)
	must(t, syscall.Mkfifo(f.path("pipe"), 0o644))
	f.refusedByAll("pipe", "pipe")
	f.want("[No matches.]\n", "grep", "pattern", ".")
}

func TestModeIsKept(t *testing.T) {
	for _, mode := range []fs.FileMode{0o600, 0o755, 0o666} {
		f := newFixture(t, files{"a": "old"})
		must(t, os.Chmod(f.path("a"), mode))
		f.want("Edited a.", "edit_file", "path", "a", "old_text", "old", "new_text", "new")
		f.want("Wrote 0 bytes to a.", "write_file", "path", "a", "content", "")
		if info, err := os.Stat(f.path("a")); err != nil || info.Mode() != mode {
			t.Errorf("mode %v became %v, %v", mode, info.Mode(), err)
		}
	}
}

// The old file is never written to: it is replaced, so a second name keeps it.
func TestWriteIsAtomic(t *testing.T) {
	f := newFixture(t, files{"a": "old"})
	must(t, os.Link(f.path("a"), f.path("../outside")))
	f.want("Wrote 3 bytes to a.", "write_file", "path", "a", "content", "new")
	if got := f.content("../outside"); got != "old" {
		t.Errorf("the old file now holds %q", got)
	}
	f.want("a", "list_dir")
}

func TestFoldersThatCannotBeOpened(t *testing.T) {
	f := newFixture(t, files{"closed/a": "needle", "listed/a": "needle", "big": strings.Repeat("a", maxFileBytes+1)})
	closed := "closed, listed"
	if os.Getuid() == 0 { // no mode stops root, but Roster opens no name that is not UTF-8
		closed = "closed"
		must(t, os.RemoveAll(f.path("listed")))
		if err := os.Rename(f.path("closed"), f.path("closed\xff")); err != nil {
			t.Skipf("root can open every folder here: %v", err)
		}
	} else {
		for name, mode := range map[string]fs.FileMode{"closed": 0, "listed": 0o400} {
			must(t, os.Chmod(f.path(name), mode))
			t.Cleanup(func() { must(t, os.Chmod(f.path(name), 0o700)) })
		}
	}
	for want, r := range map[string]Result{
		"[No matches.]\n[Files not searched, being unreadable or over 8 MiB: big.]\n": f.call("grep", "pattern", "needle"),
		"big\nclosed": f.call("list_dir", "depth", "2"),
	} {
		if !strings.HasPrefix(r.Text, want) || !strings.Contains(r.Text, "[Folders that could not be opened: "+closed) {
			t.Errorf("got %q, want %q and the folders %s", r.Text, want, closed)
		}
	}
}

// Windows does not let a folder that is in use be moved.
func TestWorkingFolderReplaced(t *testing.T) {
	f := newFixture(t, files{"a": "old checkout\n"})
	opened, err := f.openForChange(t.Context(), "a")
	must(t, err)
	must(t, os.Rename(f.path(""), f.path("../work.bak")))
	must(t, os.Mkdir(f.path(""), 0o755))
	must(t, os.WriteFile(f.path("a"), []byte("new checkout\n"), 0o644))
	const why = "moved or replaced"
	f.refused(why, "edit_file", "path", "a", "old_text", "checkout", "new_text", "x")
	f.refused(why, "write_file", "path", "b", "content", "x")
	f.refused(why, "read_file", "path", "a")
	if err := f.save(t.Context(), opened, "x"); !errors.Is(err, errMoved) {
		t.Errorf("a write that was under way gave %v", err)
	}
}

//go:build unix

package toolbox

import (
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
		f.call("read_file", "path", "a")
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
	f.call("read_file", "path", "a")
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

//go:build unix

package toolbox

import (
	"io/fs"
	"os"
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

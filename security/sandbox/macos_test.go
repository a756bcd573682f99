//go:build unix

package sandbox

import (
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func TestAppleFolders(t *testing.T) {
	w := newWorld(t, srt)
	w.write(w.root, "T/theirs", "planted", "C/theirs", "planted", "0/theirs", "planted")
	w.sandbox.appleFolders = under(w.root, "T", "C", "0")
	for _, folder := range w.sandbox.appleFolders {
		w.unchanged(folder)
	}
	w.ok("cd " + w.root + `; for folder in T C 0; do touch "$folder/$DIRHELPER_USER_DIR_SUFFIX/a"; done; touch "$xcrun_db"; test -f "$TMPDIR/a"`)
	w.refuses("grep planted "+w.root+"/T/theirs", "grep planted "+w.root+"/C/theirs")
}

func TestApplesOwnPrograms(t *testing.T) {
	if runtime.GOOS != "darwin" {
		t.Skip("this needs macOS")
	}
	w := newWorld(t, srt)
	var err error
	w.sandbox.appleFolders, err = findAppleFolders(t.Context())
	w.must(err)
	if out := w.ok(`echo a >"$(/usr/bin/mktemp)"; /usr/bin/xcrun --find clang >/dev/null`); out != "" {
		t.Errorf("output = %q", out)
	}
}

func TestLinksOnTheWay(t *testing.T) {
	w := &world{T: t, root: shortTempDir(t)}
	w.write(w.root, "1.2.3/bin/tool", "", "current", "-> 1.2.3")
	sh := &Shell{aliases: map[string]string{filepath.Join(w.root, "current/bin"): filepath.Join(w.root, "1.2.3/bin")}}
	if got, want := sh.linksOnTheWay(), under(w.root, "current"); !slices.Equal(got, want) {
		t.Errorf("linksOnTheWay = %q, want %q", got, want)
	}
}

//go:build unix

package sandbox

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"roster/security/proc"
)

func TestOutputAndStatus(t *testing.T) {
	eachSandbox(t, func(w *world) {
		for _, c := range []struct {
			command, out string
			status       int
		}{
			{`echo 'a!' "$0"x >/dev/null; echo "it's"; echo b >&2; cat; echo 1 >"$TMPDIR/a"; mkdir -p ~/.cache; echo 2 >~/.cache/a; exit 3`, "it's\nb\n", 3},
			{`cat "$TMPDIR/a" ~/.cache/a; cd ` + quote(w.Copy) + ` && touch here`, "1\n2\n", 0},
			{"kill $$", "", 143},
		} {
			out, status := w.run(c.command)
			if status != c.status || out != c.out && c.status < 128 {
				w.Errorf("%s: %q, status %d; want %q, %d", c.command, out, status, c.out, c.status)
			}
		}
		if !exists(filepath.Join(w.Copy, "here")) {
			w.Error("the copy's own path does not lead to it")
		}
		if _, err := w.shell.Run(w.Context(), "a\x00b", io.Discard); err == nil {
			w.Error("a NUL was accepted")
		}
	})
}

func TestToolchainsAreFoundOnAShortPath(t *testing.T) {
	eachSandbox(t, func(w *world) {
		w.write(w.Home, ".nvm/versions/node/v1.0.0/bin/tool-a", fmt.Sprintf(reader, "lib/a"), ".nvm/versions/node/v1.0.0/lib/a", "a",
			".cargo", "-> ../disk/cargo", "../disk/cargo/bin/tool-b", "#!/bin/sh\ncat ~/.cargo/registry/b\n", "../disk/cargo/registry/b", "b",
			"sdk/bin/tool-c", fmt.Sprintf(reader, "pkg/tool/c"), "sdk/pkg/tool/c", "c",
			"scripts/bin/tool-d", "#!/bin/sh\necho d\n", "scripts/notes", "", "../alias", "-> home")
		w.sandbox.environ = append(w.sandbox.environ, "PATH="+strings.Join(under(w.Home, "sdk/bin", "scripts/bin"), ":")+":"+proc.Getenv(w.sandbox.environ, "PATH"))
		w.Home = filepath.Join(w.root, "alias")
		if out := w.ok("tool-a; tool-b; tool-c; tool-d"); out != "abcd\n" {
			w.Errorf("output = %q", out)
		}
		w.refuses("cat " + w.Home + "/scripts/notes")
	})
}

func TestFind(t *testing.T) {
	eachSandbox(t, func(w *world) {
		environ := w.sandbox.environ
		if !w.sandbox.mounts { // break bubblewrap for Find, but not for srt, which uses it on Linux
			path := proc.Getenv(environ, "PATH")
			w.write(w.root, "fake/bwrap", "#!/bin/sh\n[ \"$1\" != --unshare-all ] && PATH="+quote(path)+` exec bwrap "$@"`)
			environ = append(environ, "PATH="+w.root+"/fake:"+path)
		}
		found, err := Find(w.Context(), environ)
		w.must(err)
		if found.Name() != w.sandbox.name || (len(found.Limits()) == 0) != w.sandbox.mounts {
			w.Errorf("found %s, with the limits %q", found.Name(), found.Limits())
		}
	})
}

func TestFindRefusesWhatDoesNotWork(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has bubblewrap")
	}
	for script, want := range map[string]string{
		"echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1": "uid map",
		"exit 0": "did not confine",
	} {
		w := &world{T: t, root: t.TempDir()}
		w.write(w.root, "bwrap", "#!/bin/sh\n"+script, "srt", "#!/bin/sh\nexit 1")
		if s, err := Find(t.Context(), []string{"PATH=" + w.root}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Find = %v, %v; want %q", s, err, want)
		}
	}
}

func TestFindSaysWhereItLooked(t *testing.T) {
	dir := t.TempDir()
	environ := []string{"PATH=" + dir}
	if _, err := proc.Find("bwrap", environ); err == nil || runtime.GOOS != "linux" {
		t.Skip("this needs Linux, with no bubblewrap in a system folder")
	}
	_, err := Find(t.Context(), environ)
	if got := fmt.Sprint(err); !strings.Contains(got, `"bwrap" was not found in `+dir) || !strings.Contains(got, "apt install bubblewrap") {
		t.Errorf("Find: %s", got)
	}
}

func TestAdvice(t *testing.T) {
	for _, c := range []struct {
		system              string
		installed, appArmor bool
		want                string
	}{
		{"linux", false, false, "apt install bubblewrap"},
		{"linux", false, true, "bwrap-userns-restrict"},
		{"linux", true, true, "bwrap-userns-restrict"},
		{"linux", true, false, "user namespaces"},
		{"darwin", false, false, "@anthropic-ai/sandbox-runtime"},
		{"windows", false, false, "WSL 2"},
	} {
		if got := advice(c.system, c.installed, c.appArmor); !strings.Contains(got, c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestOpenRefusesBadFolders(t *testing.T) {
	root := t.TempDir()
	for want, spoil := range map[string]func(f *Folders){
		"absolute":          func(f *Folders) { f.Hidden = []string{"key"} },
		"no such file":      func(f *Folders) { f.Temp = filepath.Join(root, "gone") },
		"not inside":        func(f *Folders) { f.Shared = []string{"../a"} },
		"must not hold":     func(f *Folders) { f.Copy = f.Real },
		"whole home folder": func(f *Folders) { f.Reads = []string{filepath.Dir(f.Home)} },
	} {
		f := Folders{Copy: t.TempDir(), Real: t.TempDir(), Temp: t.TempDir(), Home: t.TempDir()}
		spoil(&f)
		if _, err := (&Sandbox{kind: bubblewrap}).Open(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open = %v, want %q", err, want)
		}
	}
}

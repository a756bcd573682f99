//go:build unix

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"

	"roster/security/proc"
)

// TestMain lets this executable play the programs that the tests need.
func TestMain(m *testing.M) {
	proc.Supervise()
	roles := map[string]func(args []string) error{"dial": dial, "loopback": loopback, "server": server}
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](os.Args[2:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func dial(args []string) error {
	_, err := net.Dial(args[0], args[1])
	return err
}

func loopback([]string) error {
	listener, err := net.Listen("tcp", "localhost:0")
	if err != nil {
		return err
	}
	return dial([]string{"tcp", listener.Addr().String()})
}

// server runs one command, and is there to be killed.
func server(args []string) error {
	s := &Sandbox{kind: bubblewrap, path: args[1], environ: os.Environ()}
	if args[0] == srt.name {
		s.kind = srt
	}
	var f Folders
	if err := json.Unmarshal([]byte(args[2]), &f); err != nil {
		return err
	}
	sh, err := s.Open(f)
	if err == nil {
		_, err = sh.Run(context.Background(), args[3], os.Stdout)
	}
	return err
}

// A world is a home folder that holds a project, and Roster's state with a copy
// of that project. Its names have characters that shells and srt treat specially.
type world struct {
	*testing.T
	Folders
	sandbox *Sandbox
	root    string
	state   string
	shell   *Shell
}

// eachSandbox runs test in a new world for each kind of sandbox.
func eachSandbox(t *testing.T, test func(w *world)) {
	t.Parallel()
	for _, k := range []kind{bubblewrap, srt} {
		t.Run(k.name, func(t *testing.T) { test(newWorld(t, k)) })
	}
}

func newWorld(t *testing.T, k kind) *world {
	if k.mounts && runtime.GOOS != "linux" {
		t.Skip("only Linux has bubblewrap")
	}
	w := &world{T: t, root: shortTempDir(t)}
	w.Home = filepath.Join(w.root, "home")
	w.state = filepath.Join(w.Home, ".local/state/roster")
	w.Real, w.Copy, w.Temp = filepath.Join(w.Home, "it's[a]shop"), filepath.Join(w.state, "run/copy"), filepath.Join(w.state, "run/temp")
	w.Hidden, w.Scratch, w.Caches = []string{w.state}, shortTempDir(t), filepath.Join(w.state, "caches")
	for _, dir := range []string{w.Real, w.Copy, w.Temp} {
		w.must(os.MkdirAll(dir, 0o700))
	}
	path := os.Getenv("PATH")
	if tools := os.Getenv("ROSTER_TOOLS"); tools != "" {
		path = strings.Join(under(tools, "sandbox/bin", "git-lfs/bin", "ccache/bin", "node/bin", "python/bin", "npm/srt/node_modules/.bin"), ":") + ":" + path
	}
	w.sandbox = &Sandbox{kind: k, environ: []string{"HOME=" + w.Home, "PATH=" + path}}
	w.sandbox.path = w.need(k.program)
	if os.Getenv("ROSTER_TOOLS") == "" {
		if err := w.sandbox.probe(t.Context()); err != nil {
			t.Skip(err)
		}
	}
	return w
}

// shortTempDir leaves room in the 104 bytes of a socket's path.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "s")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return resolve([]string{dir})[0]
}

// need finds a program. Without it the test is skipped, or fails in CI.
func (w *world) need(program string) string {
	w.Helper()
	path, err := proc.Find(program, w.sandbox.environ)
	if err != nil && os.Getenv("ROSTER_TOOLS") == "" {
		w.Skipf("%s is not installed; run .ci/tools sandbox and set ROSTER_TOOLS", program)
	}
	w.must(err)
	return path
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// write makes files in dir from pairs of name and content. Content that starts
// with "-> " makes a link, and with "#!" a program.
func (w *world) write(dir string, pairs ...string) {
	w.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		path, mode := filepath.Join(dir, pair[0]), os.FileMode(0o600)
		w.must(os.MkdirAll(filepath.Dir(path), 0o700))
		if strings.HasPrefix(pair[1], "#!") {
			mode = 0o700
		}
		if target, ok := strings.CutPrefix(pair[1], "-> "); ok {
			w.must(os.Symlink(target, path))
		} else {
			w.must(os.WriteFile(path, []byte(pair[1]), mode))
		}
	}
}

// project writes files of the working set, which the copy has too.
func (w *world) project(pairs ...string) {
	w.Helper()
	w.write(w.Real, pairs...)
	w.write(w.Copy, pairs...)
}

// self shows the test executable to commands, and returns it quoted.
func (w *world) self() string {
	path, err := os.Executable()
	w.must(err)
	w.Reads = append(w.Reads, path)
	return quote(path)
}

func (w *world) open() *Shell {
	w.Helper()
	if w.shell == nil {
		var err error
		w.shell, err = w.sandbox.Open(w.Folders)
		w.must(err)
		shell := w.shell
		w.Cleanup(func() { w.must(shell.Close()) })
	}
	return w.shell
}

// nextRun throws the copy away, and makes another at a new path.
func (w *world) nextRun() {
	w.Helper()
	if w.shell != nil {
		w.must(w.shell.Close())
	}
	w.anotherCopy()
}

// anotherCopy moves on to a new copy, and leaves the last one's Shell as it is.
func (w *world) anotherCopy() {
	w.Helper()
	run, err := os.MkdirTemp(w.state, "run")
	w.must(err)
	w.shell, w.Copy, w.Temp = nil, filepath.Join(run, "copy"), filepath.Join(run, "temp")
	w.must(errors.Join(os.CopyFS(w.Copy, os.DirFS(w.Real)), os.Mkdir(w.Temp, 0o700)))
}

func (w *world) run(command string) (string, int) {
	w.Helper()
	var out strings.Builder
	status, err := w.open().Run(w.Context(), command, &out)
	w.must(err)
	return out.String(), status
}

// ok runs a command that must succeed at each of its steps.
func (w *world) ok(command string) string {
	w.Helper()
	out, status := w.run("set -e\n" + command)
	if status != 0 {
		w.Fatalf("%s\nexited with status %d:\n%s", command, status, out)
	}
	return out
}

// outside runs a command that must succeed, with no sandbox.
func (w *world) outside(dir, command string) string {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), "/bin/sh", "-ec", command)
	cmd.Dir, cmd.Env = dir, w.sandbox.environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatal(errors.Join(err, fmt.Errorf("%s\n%s", command, out)))
	}
	return string(out)
}

// refuses checks that each command fails in the sandbox and succeeds outside.
func (w *world) refuses(commands ...string) {
	w.Helper()
	var script strings.Builder
	for _, command := range commands {
		fmt.Fprintf(&script, "if (%s) >/dev/null 2>&1; then echo %s; fi\n", command, quote(command))
	}
	if out := w.ok(script.String() + "echo end"); out != "end\n" {
		w.Errorf("these succeeded in the sandbox:\n%s", out)
	}
	for _, command := range commands {
		w.outside(w.Copy, command)
	}
}

// snapshot describes every name, mode, link and byte under dir.
func (w *world) snapshot(dir string) string {
	w.Helper()
	var text strings.Builder
	w.must(filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		target, _ := os.Readlink(path)
		fmt.Fprintf(&text, "%s %s %s %q\n", strings.TrimPrefix(path, dir), info.Mode(), target, content)
		return err
	}))
	return text.String()
}

// unchanged fails the test if dir differs at its end.
func (w *world) unchanged(dir string) {
	before := w.snapshot(dir)
	w.Cleanup(func() {
		if after := w.snapshot(dir); after != before {
			w.Errorf("%s changed from\n%.3000s\nto\n%.3000s", dir, before, after)
		}
	})
}

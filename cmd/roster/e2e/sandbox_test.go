package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A sandbox is one test's world: empty folders, and an environment that
// inherits nothing.
type sandbox struct {
	t    testing.TB
	root string   // holds home, work and tmp; files put directly in it are outside all three
	home string   // HOME
	work string   // the working directory of commands
	env  []string // the whole environment of commands
}

func newSandbox(t testing.TB) *sandbox {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &sandbox{t: t, root: root, home: filepath.Join(root, "home"), work: filepath.Join(root, "work")}
	tmp := filepath.Join(root, "tmp")
	for _, dir := range []string{s.home, s.work, tmp} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	path := "/usr/bin:/bin"
	if tools := os.Getenv("ROSTER_TOOLS"); tools != "" {
		path = filepath.Join(tools, "node", "bin") + ":" + path // for the launchers that npm installs
	}
	s.setenv("HOME="+s.home, "TMPDIR="+tmp, "PATH="+path, "LANG=C.UTF-8", "DO_NOT_TRACK=1")
	return s
}

// setenv adds NAME=VALUE pairs for later commands. The last value of a name wins.
func (s *sandbox) setenv(pairs ...string) { s.env = append(s.env, pairs...) }

// write creates a file, and its folders, and returns its absolute path. A
// relative path starts at the root, as in "home/.codex/config.toml". A file
// that starts with #! is executable.
func (s *sandbox) write(path, content string) string {
	s.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.root, path)
	}
	mode := os.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// link makes a symbolic link at path, and returns path.
func (s *sandbox) link(target, path string) string {
	s.t.Helper()
	if err := os.Symlink(target, path); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// command prepares program, an absolute path, to run in the sandbox. It is
// killed when the test ends.
func (s *sandbox) command(program string, args ...string) *exec.Cmd {
	s.t.Helper()
	if !filepath.IsAbs(program) {
		s.t.Fatalf("%q is not an absolute path", program)
	}
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.work, s.env
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// run runs program in the sandbox and returns its standard output. The test
// fails if the program does.
func (s *sandbox) run(program string, args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := s.command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s %q: %v\nstdout: %s\nstderr: %s", filepath.Base(program), args, err, out, &stderr)
	}
	return string(out)
}

// tool returns the absolute path of a file that .ci/tools installed, such as
// "llama/bin/llama-server".
func tool(t testing.TB, path string) string {
	t.Helper()
	return fileUnder(t, "ROSTER_TOOLS", path)
}

// npmTool returns the absolute path of a program of the npm package that
// .ci/tools installed under name.
func npmTool(t testing.TB, name, program string) string {
	t.Helper()
	return tool(t, filepath.Join("npm", name, "node_modules", ".bin", program))
}

// collection unpacks a public collection, such as "wshobson-agents", and
// returns its folder.
func collection(t testing.TB, name string) string {
	t.Helper()
	archive := fileUnder(t, "ROSTER_TEST_DATA", filepath.Join("collections", name+".tar.gz"))
	dir := t.TempDir()
	if out, err := exec.Command("tar", "--no-same-owner", "-xzf", archive, "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("unpacking %s: %v\n%s", name, err, out)
	}
	return filepath.Join(dir, name)
}

// fileUnder skips the test if the variable is unset, and fails it if the
// folder that the variable names lacks the file.
func fileUnder(t testing.TB, variable, path string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skipf("%s is not set, and this test needs %s from it", variable, path)
	}
	path, err := filepath.Abs(filepath.Join(dir, path))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Fatalf("%s: %v", variable, err)
	}
	return path
}

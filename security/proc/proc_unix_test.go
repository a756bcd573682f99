//go:build unix

package proc

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func shell(t *testing.T, script string, args ...string) Spec {
	dir := t.TempDir()
	return Spec{
		Path: "/bin/sh", Args: append([]string{"-c", script, "sh"}, args...),
		Dir: dir, Env: []string{"HOME=" + dir, "PATH=/usr/bin:/bin"},
	}
}

func output(t *testing.T, spec Spec) string {
	t.Helper()
	var out strings.Builder
	spec.Stdout = &out
	if err := Run(t.Context(), spec); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func install(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantEnded checks the processes whose ids a script printed.
func wantEnded(t *testing.T, printed string) {
	t.Helper()
	if strings.TrimSpace(printed) == "" {
		t.Fatal("the script printed no process id")
	}
	for field := range strings.FieldsSeq(printed) {
		pid, err := strconv.Atoi(field)
		if err != nil {
			t.Fatal(err)
		}
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d is still there", pid)
		}
	}
}

func TestProgramGetsExactlyWhatItIsGiven(t *testing.T) {
	t.Setenv("INHERITED", "yes")
	spec := shell(t, `cat; printf '[%s]' "$@" "$GIVEN" "$INHERITED" "$PWD"
		for fd in 3 4; do if { true >&$fd; } 2>/dev/null; then echo " holds $fd"; fi; done`,
		"two words", "", "$(x); `y`", "\xff")
	spec.Env = append(spec.Env, "GIVEN=a=b")
	input := strings.Repeat("more than a pipe holds ", 20_000)
	spec.Stdin = strings.NewReader(input)
	got, ok := strings.CutPrefix(output(t, spec), input)
	if want := "[two words][][$(x); `y`][\xff][a=b][][" + spec.Dir + "]"; !ok || got != want {
		t.Errorf("input echoed: %v; then %.200q, want %q", ok, got, want)
	}
}

func TestUnreadInputIsNoFailure(t *testing.T) {
	spec := shell(t, "echo done")
	spec.Stdin = strings.NewReader(strings.Repeat("x", 1<<20))
	if got := output(t, spec); got != "done\n" {
		t.Errorf("output = %q", got)
	}
}

func TestFailures(t *testing.T) {
	dir := t.TempDir()
	noFolder := shell(t, "true")
	noFolder.Dir = filepath.Join(dir, "gone")
	for name, c := range map[string]struct {
		spec Spec
		code int // 0: not an ExitError
		want string
	}{
		"status":         {shell(t, "echo why >&2; exit 3"), 3, "sh exited with status 3:\nwhy"},
		"signal":         {shell(t, "kill -9 $$"), -1, "ended by a signal (killed)"},
		"no program":     {Spec{Path: filepath.Join(dir, "none")}, 0, "no such file"},
		"no interpreter": {Spec{Path: install(t, filepath.Join(dir, "s"), "#!"+dir+"/none\n")}, 0, "interpreter on its #! line"},
		"no folder":      {noFolder, 0, noFolder.Dir},
		"relative":       {Spec{Path: "sh"}, 0, "not an absolute path"},
	} {
		err := Run(t.Context(), c.spec)
		code := 0
		if exit, ok := errors.AsType[*ExitError](err); ok {
			code = exit.Code
		}
		if err == nil || code != c.code || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: code %d, %v; want %d, %q", name, code, err, c.code, c.want)
		}
	}
}

func TestNothingOutlivesSuccess(t *testing.T) {
	t.Parallel()
	wantEnded(t, output(t, shell(t, `sleep 600 & echo $!; trap '' TERM; sleep 600 & echo $!`)))
}

func TestDaemonDoesNotEscapeOnLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets the watchdog adopt orphans")
	}
	wantEnded(t, output(t, shell(t, `(setsid sh -c 'echo $$ >pid; exec sleep 600' &); until [ -s pid ]; do sleep 0.01; done; cat pid`)))
}

func TestCancelAsksFirstAndThenForces(t *testing.T) {
	t.Parallel()
	spec := shell(t, `trap '' TERM; sleep 600 & trap 'touch asked' TERM; echo $$ $!; while :; do wait; done`)
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	cause := errors.New("enough")
	var printed string
	spec.Stdout = writerFunc(func(p []byte) (int, error) {
		printed += string(p)
		cancel(cause)
		return len(p), nil
	})
	if err := Run(ctx, spec); !errors.Is(err, cause) {
		t.Errorf("Run = %v, want the context's cause", err)
	}
	wantEnded(t, printed)
	if _, err := os.Stat(filepath.Join(spec.Dir, "asked")); err != nil {
		t.Errorf("the program got no SIGTERM first: %v", err)
	}
}

func TestFaultyWriterEndsTheProgram(t *testing.T) {
	for want, fault := range map[string]func() error{
		"refused": func() error { return errors.New("refused") },
		"broken":  func() error { panic("broken") },
	} {
		spec := shell(t, "echo $$; exec sleep 600")
		var printed string
		spec.Stdout = writerFunc(func(p []byte) (int, error) {
			printed = string(p)
			return 0, fault()
		})
		if err := Run(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Run = %v, want %q", err, want)
		}
		wantEnded(t, printed)
	}
}

func TestKilledWatchdogStillEndsTheGroup(t *testing.T) {
	t.Parallel()
	// The sleeper holds a pipe of ours open for as long as it lives.
	alive, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer alive.Close()
	spec := shell(t, `exec 5<&0; sleep 600 & sleep 1; kill -9 $PPID; wait`)
	spec.Stdin = alive
	if err := Run(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "watchdog") {
		t.Errorf("Run = %v", err)
	}
	alive.Close()
	defer held.Close()
	if err := held.SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if _, err := held.Write(make([]byte, 4<<20)); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("the sleeper still holds its pipe: %v", err)
	}
}

// tool is a name that no machine has installed.
const tool = "roster-test-tool"

func TestFindOnAShortPath(t *testing.T) {
	for _, folders := range [][]string{ // the first is the one to find
		{".nvm/versions/node/v22.1.0/bin", ".nvm/versions/node/v9.11.2/bin"},
		{".local/share/mise/installs/node/22.10.0/bin", ".local/share/mise/installs/node/22.9.0/bin"},
		{".local/share/fnm/node-versions/v20.0.0/installation/bin"},
		{".volta/bin"},
		{"on-path", ".local/bin"},
	} {
		home := t.TempDir()
		for _, folder := range folders {
			install(t, filepath.Join(home, folder, tool), "#!/bin/sh\n")
		}
		got, err := Find(tool, []string{"HOME=" + home, "PATH=" + home + "/on-path"})
		if want := filepath.Join(home, folders[0], tool); got != want {
			t.Errorf("Find = %q, %v; want %q", got, err, want)
		}
	}
}

func TestFindNeverUsesTheWorkingDirectory(t *testing.T) {
	cwd, home := t.TempDir(), t.TempDir()
	t.Chdir(cwd)
	install(t, filepath.Join(cwd, tool), "#!/bin/sh\n")
	install(t, filepath.Join(cwd, "bin", tool), "#!/bin/sh\n")
	for _, name := range []string{tool, "./" + tool, "bin/" + tool} {
		if got, err := Find(name, []string{"PATH=.::bin"}); err == nil {
			t.Errorf("Find(%q) = %q", name, got)
		}
	}
	_, err := Find(tool, []string{"HOME=" + home, "PATH=" + home + "/short"})
	for _, want := range []string{home + "/short", home + "/.local/bin"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error does not mention %q: %v", want, err)
		}
	}
}

func TestLauncherFindsItsInterpreter(t *testing.T) {
	for name, interpreterIn := range map[string]string{"beside the link": "links", "beside the target": "real", "elsewhere": ".volta/bin"} {
		home := t.TempDir()
		install(t, filepath.Join(home, interpreterIn, tool), "#!/bin/sh\necho interpreted\n")
		install(t, filepath.Join(home, "real", "cli.js"), "#!/usr/bin/env "+tool+"\n")
		launcher := filepath.Join(home, "links", "cli")
		if err := errors.Join(os.MkdirAll(filepath.Dir(launcher), 0o700), os.Symlink("../real/cli.js", launcher)); err != nil {
			t.Fatal(err)
		}
		if got := output(t, Spec{Path: launcher, Env: []string{"HOME=" + home, "PATH=" + home + "/short"}}); got != "interpreted\n" {
			t.Errorf("%s: output = %q", name, got)
		}
	}
}

// Only Linux hands the watchdog an orphan. Elsewhere it has to remember them.
func TestAStrayIsFollowedAfterItsParentHasEnded(t *testing.T) {
	const leader, shell, command, stranger = -10, -11, -12, -13
	known := descendantsOutside(leader, []process{{leader, os.Getpid(), leader}, {shell, leader, shell}, {stranger, 0, stranger}}, nil)
	got := descendantsOutside(leader, []process{{shell, 0, shell}, {command, shell, shell}, {stranger, 0, stranger}}, known)
	if !slices.Equal(got, []int{shell, command}) {
		t.Errorf("the strays were %d, and then %d", known, got)
	}
}

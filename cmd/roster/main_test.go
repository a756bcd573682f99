package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"roster/security/proc"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	testscript.Main(m, map[string]func(){"roster": main, "fake-runner": fakeRunner})
}

func scenarioToken() string { return "gh" + "p_" + strings.Repeat("a1B2c3", 6) }

// fakeRunner is a program for the command runner. It answers, in colour, with
// the last line of its input and with what it finds in its environment.
func fakeRunner() {
	input, _ := io.ReadAll(os.Stdin)
	lines := strings.Split(strings.TrimSpace(string(input)), "\n")
	task := lines[len(lines)-1]
	fmt.Printf("\x1b[32mDone\x1b[0m\x1b]0;title\a: %s\nkept=%s dropped=%s\n", task, os.Getenv("KEPT_KEY"), os.Getenv("OTHER_KEY"))
	if task == "fail" {
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(3)
	}
}

// Each scenario is one file: its purpose, steps, expected output and inputs.
func TestScenarios(t *testing.T) {
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	model := reviewingModel(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(testdata, "scenarios"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
				env.Setenv(name, home)
			}
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("TESTDATA", testdata)
			env.Setenv("MODEL", model)
			env.Setenv("FAKE", scenarioToken())
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE PROGRAM ARGS... is exec, for one exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
				if !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("got %v, want exit status %s", exit, args[0])
				}
			},
			// repeat FILE COUNT writes a file's content that many times over.
			"repeat": func(ts *testscript.TestScript, _ bool, args []string) {
				count, err := strconv.Atoi(args[1])
				ts.Check(err)
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Repeat(ts.ReadFile(args[0]), count)), 0o600))
			},
			// expand FILE replaces the variables in a file.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
			},
		},
	})
}

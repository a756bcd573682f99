package main

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"roster/cmd/roster/internal/hosts"
)

func TestInstallAndDoctor(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts use Unix paths and shell scripts")
	}
	roster, err := exec.LookPath("roster") // this test binary, put there by TestMain
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/hosts",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("ROSTER", roster)
			env.Setenv("ROSTER_BIN", filepath.Dir(roster))
			return nil
		},
	})
}

func TestIsGoRunBinary(t *testing.T) {
	for path, want := range map[string]bool{
		"/tmp/go-build3141/b001/exe/roster":                      true,
		"/my/cache/ab/" + strings.Repeat("ab", 32) + "-d/roster": true,
		"/home/me/go/bin/roster":                                 false,
		"/home/me/go-build/roster":                               false,
	} {
		if got := isGoRunBinary(filepath.FromSlash(path)); got != want {
			t.Errorf("isGoRunBinary(%q) = %t", path, got)
		}
	}
}

func TestDoctorGivesUpOnASilentServer(t *testing.T) {
	sleep, err := exec.LookPath("sleep")
	if err != nil {
		t.Skip(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, got := serverFinding(ctx, hosts.Launch{Command: sleep, Args: []string{"3600"}}, []string{})
	if got.level != levelFail || !strings.Contains(got.text, context.DeadlineExceeded.Error()) {
		t.Errorf("got %+v, want a failure for the deadline", got)
	}
}

//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A newcomer has an empty home but for a project, and on PATH only Roster and
// programs that stand for coding CLIs.
type newcomer struct {
	t             *testing.T
	home, project string
	path          string
}

func arrive(t *testing.T, programs ...string) *newcomer {
	roster, err := exec.LookPath("roster") // this test binary, put there by TestMain
	home, linkErr := filepath.EvalSymlinks(t.TempDir())
	n := &newcomer{t: t, home: home, project: filepath.Join(home, "my shop"), path: t.TempDir()}
	err = errors.Join(err, linkErr, os.Mkdir(n.project, 0o700))
	for _, program := range programs {
		err = errors.Join(err, os.WriteFile(filepath.Join(n.path, program), []byte("#!/bin/sh\n"), 0o700))
	}
	if err != nil {
		t.Fatal(err)
	}
	n.path += ":" + filepath.Dir(roster)
	t.Chdir(n.project)
	return n
}

// install types answers to roster install, and checks that each of want is shown.
func (n *newcomer) install(args, answers string, want ...string) string {
	n.t.Helper()
	shown := onTerminal(n.t, answers+"\x04", append([]string{"HOME=" + n.home, "PATH=" + n.path, "NO_COLOR=1", "install"}, strings.Fields(args)...)...)
	for _, text := range want {
		if !strings.Contains(shown, text) {
			n.t.Errorf("roster install %s did not show %q:\n%s", args, text, shown)
		}
	}
	return shown
}

func TestTheDefaultAnswersGiveAHostARunnerAndAFolder(t *testing.T) {
	n := arrive(t, "gemini", "codex")
	n.install("", "\n\n", "1  codex", "2  gemini", "Registered Roster with Codex", "run a specialist on codex, in the project that it has open", "Then ask:")

	// The runner is shared, so a second host needs only its folder.
	shown := n.install("claude-desktop", "\n", "run a specialist on codex, in "+n.project)
	if strings.Contains(shown, "Run specialists on which?") {
		t.Errorf("it asked for a second runner:\n%s", shown)
	}
}

func TestAdviceNamesTheFileThatWasEdited(t *testing.T) {
	arrive(t, "codex").install("vscode --file .vscode/mcp.json", "none\n", "'roster install vscode --file .vscode/mcp.json --runner codex' adds one")
}

func TestAnEndpointDoesNotInheritACodingCLIsWeb(t *testing.T) {
	n := arrive(t, "codex")
	n.install("cursor --runner codex --allow-web --allow-edit", "")
	if shown := n.install("cursor --runner openai --base-url http://127.0.0.1:1", "\n", "kept     --allow-edit"); strings.Contains(shown, "no effect") {
		t.Error(shown)
	}
}

func TestTheGuideOffersTheHostsOwnCLIFirst(t *testing.T) {
	arrive(t, "gemini", "codex").install("", "2\n\n", "Registered Roster with Gemini CLI", "run a specialist on gemini")
}

func TestTheGuideRepeatsAQuestionAndTakesADraggedFolder(t *testing.T) {
	for _, dragged := range []string{`~/my\ shop `, `'~/my shop' `} {
		n := arrive(t, "codex")
		n.install("claude-desktop", "7\nnone\ngone\n"+dragged+"\n", "type a number", "gone does not exist", "No runner", `--workdir "`+n.project+`"`)
	}
}

func TestTheGuideChangesNothingIfItIsLeft(t *testing.T) {
	n := arrive(t, "codex")
	n.install("claude-desktop", "\n", "nothing was changed")
	if entries, _ := os.ReadDir(n.home); len(entries) != 1 {
		t.Errorf("the home folder now holds %v", entries)
	}
}

func TestTheGuideAsksBeforeItDropsFlags(t *testing.T) {
	n := arrive(t)
	n.install("claude-code --log-level debug", "", "No coding CLI is on PATH")
	n.install("claude-code --suggest", "", "Registered the prompt hook", "serve --log-level debug")
	n.install("claude-code", "\n", "--log-level debug --suggest", "Keep them?", "already registered")
	n.install("claude-code", "n\n", " serve\r\n", "Removed the prompt hook")
}

func TestARunnerIsAddedAfterWhatTheConfigurationHolds(t *testing.T) {
	const program = `/opt/Jo's "tools"\codex`
	for before, ok := range map[string]bool{
		"# Mine.\r\nprefer = [\"a\"]": true, "\uFEFF[limits]\nmax_runs = 2\n": true,
		"runners = {}\n": false, "\xff\xfe#\x00\n\x00": false,
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		err := appendRunner(path, "codex", program)
		after, _ := os.ReadFile(path)
		config, readErr := readConfig(path)
		if (err == nil) != ok || readErr != nil || !strings.HasPrefix(string(after), before) || (config.Runners["codex"].Command == program) != ok {
			t.Errorf("%q became %q: %v, %v", before, after, err, readErr)
		}
	}
}

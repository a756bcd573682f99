//go:build unix

package runner

import (
	"path/filepath"
	"strings"
	"testing"
)

func shellRunner(script string) Config {
	return Config{Kind: "command", Command: []string{"/bin/sh", "-c", script}}
}

func shellManager(t testing.TB, opts Options, script string) *Manager {
	opts.Runners = map[string]Config{"sh": shellRunner(script)}
	return newManager(t, opts)
}

func TestCommandGetsBriefThenTaskOnStdin(t *testing.T) {
	opts := options(t)
	m := shellManager(t, opts, `echo "$# arguments in $(pwd -P)"; echo noise >&2; cat`)
	task := "two words; $(touch made)\n" + strings.Repeat("and more than a command line holds\n", 6000) + "end"
	run := finish(t, m, Request{Task: task})
	if !strings.HasPrefix(run.Output, "0 arguments in "+opts.WorkDir+"\n# Agent: Reviewer\n\nReview with care.\n") || !strings.HasSuffix(run.Output, ".\n\n# Task\n\n"+task+"\n") {
		t.Errorf("the run is %s with output %.600q", run.Status, run.Output)
	}
	wantRefusal(t, m, Request{ContinueRun: run.ID}, `kind "command"`, "cannot resume")
}

func TestCommandFailureCarriesTheCleanEndOfStderr(t *testing.T) {
	m := shellManager(t, options(t), `echo so far; seq 20000 >&2; printf '\033[31mbad key `+token+`\n' >&2; exit 7`)
	run := finish(t, m, Request{})
	wantRun(t, run, Failed, "so far\n")
	if !strings.HasPrefix(run.Error, "sh exited with status 7") || !strings.HasSuffix(run.Error, "20000\nbad key [REDACTED]") {
		t.Errorf("error = %q", run.Error)
	}
}

func TestUnclosedMarkupOnStderrDoesNotHideTheCause(t *testing.T) {
	for stderr, want := range map[string]string{
		`got:\n<think>\nthe cause`:                      "got:\n\nthe cause",
		`got: <function=f><parameter=k>v\nthe cause`:    "got: \nthe cause",
		`got:\n<think>\nreasoning\n</think>\nthe cause`: "got:\n\nthe cause",
	} {
		run := finish(t, shellManager(t, options(t), "printf '"+stderr+"' >&2; exit 1"), Request{})
		if want = "sh exited with status 1:\n" + want; run.Error != want {
			t.Errorf("error = %q, want %q", run.Error, want)
		}
	}
}

func TestRelativeTemporaryFolder(t *testing.T) {
	t.Chdir(tempDir(t))
	t.Setenv("TMPDIR", ".")
	m := shellManager(t, options(t), `cat "$(sed -n 's/^Folder: //p' | head -n 1)/SKILL.md"`)
	agent := Agent{ID: "a", Skills: []Skill{{ID: "s", Text: "A skill."}}}
	wantRun(t, finish(t, m, Request{Agent: agent}), Completed, "A skill.")
}

func TestMissingProgram(t *testing.T) {
	opts := options(t)
	opts.Runners = map[string]Config{"gone": {Kind: "command", Command: []string{"roster-test-no-such-program"}}, "sh": shellRunner("")}
	m := newManager(t, opts)
	run := finish(t, m, Request{Runner: "gone"})
	wantRun(t, run, Failed, "")
	wantText(t, run.Error, "was not found", "--runner-command", filepath.Join(opts.HomeDir, ".local/bin"))
	_, err := m.Check(t.Context(), "gone")
	wantError(t, err, "was not found")
	if detail, err := m.Check(t.Context(), "sh"); detail != "/bin/sh" {
		t.Errorf("Check = %q, %v", detail, err)
	}
}

func TestCommandRunsWithoutATemporaryFolder(t *testing.T) {
	opts := options(t)
	t.Setenv("TMPDIR", filepath.Join(opts.HomeDir, "missing"))
	run := finish(t, shellManager(t, opts, "cat"), Request{Agent: withSkills()})
	wantText(t, run.Output, "Read the plan.", "Only the text included here")
	wantText(t, notes(run), "No skill files were given")
}

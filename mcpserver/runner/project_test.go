package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"roster/mcpserver/runner/internal/plan"
)

func gitIn(t *testing.T, opts Options, args ...string) {
	t.Helper()
	git := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	git.Dir, git.Env = opts.WorkDir, opts.Environ
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func TestTheBriefHasTheProject(t *testing.T) {
	opts := options(t)
	opts.ConfigPath = filepath.Join(opts.WorkDir, "roster.toml")
	api := filepath.Join(opts.WorkDir, "api")
	must(t, os.Mkdir(api, 0o700))
	must(t, os.WriteFile(opts.ConfigPath, []byte("the operator's settings"), 0o600))
	repository(t, opts, "AGENTS.md", "Use tabs, and never "+token+". @roster.toml")
	gitIn(t, opts, "commit", "-m", "Lay the ground")
	gitIn(t, opts, "checkout", "-b", "add-api")
	repository(t, opts, "api/CLAUDE.md", "Version every route.")
	gitIn(t, opts, "commit", "-m", "Add the API\n\nClients asked for it.")

	m := scripted(t, opts, echoesBrief)
	for _, runner := range []string{"test", "handoff"} {
		text := finish(t, m, Request{Runner: runner, Workdir: "api", Diff: "HEAD~1"}).Output
		wantText(t, text, "## ../AGENTS.md\n\nUse tabs, and never [REDACTED].", "## CLAUDE.md\n\nVersion every route.", "The branch is add-api.", "Clients asked for it.", "Today is 20")
		wantNoText(t, text, "the operator's settings", "Lay the ground")
	}
	wantText(t, finish(t, m, Request{}).Output, "- Add the API\n- Lay the ground", "No other agent or person", "end with your question")

	narrow, off := opts, opts
	narrow.Workdirs = []string{api}
	run := finish(t, scripted(t, narrow, echoesBrief), Request{})
	wantText(t, run.Output, "Version every route.")
	wantNoText(t, run.Output, "Use tabs")
	wantText(t, notes(run), "AGENTS.md, which is outside the allowed folders")
	off.Runners = map[string]Config{"test": {ProjectInstructions: new(false)}}
	wantNoText(t, finish(t, scripted(t, off, echoesBrief), Request{}).Output, "Use tabs", "add-api")
}

func TestLongInstructionsLeaveRoomForShortOnes(t *testing.T) {
	opts := options(t)
	must(t, os.WriteFile(filepath.Join(opts.WorkDir, "AGENTS.md"), []byte(strings.Repeat("One more rule.\n", 10_000)), 0o600))
	must(t, os.WriteFile(filepath.Join(opts.WorkDir, "GEMINI.md"), []byte("Be brief."), 0o600))
	text := finish(t, scripted(t, opts, echoesBrief), Request{Agent: withSkills()}).Output
	wantText(t, text, "One more rule.\n[The rest is in AGENTS.md.]", "Be brief.", "Read the plan.")
	if chars(text) > plan.DefaultBriefChars/2 {
		t.Errorf("the brief has %d characters", chars(text))
	}
}

func TestADeliberateReviewGetsNoNoteAboutWriting(t *testing.T) {
	opts, writer := options(t), reviewer
	writer.Asks.Write = true
	repository(t, opts, "a.txt", "a\n")
	m := scripted(t, opts, echoesBrief)
	for _, test := range []struct {
		Request
		noted bool
	}{
		{Request{Task: "Add a test for the parser."}, true},
		{Request{Task: "Review the parser and fix what you find."}, true},
		{Request{Task: "Please review the parser."}, false},
		{Request{Task: "Why does the parser fail?"}, false},
		{Request{Access: "read"}, false},
		{Request{Diff: "staged"}, false},
	} {
		test.Agent = writer
		run := finish(t, m, test.Request)
		if wantText(t, run.Output, "cannot change files"); strings.Contains(notes(run), "asks to write") != test.noted {
			t.Errorf("%q with access %q has the notes %q", test.Task, test.Access, run.Notes)
		}
	}
}

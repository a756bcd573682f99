package runner

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/brief"
	"roster/mcpserver/runner/internal/plan"
)

// repository makes the project a repository with one staged file.
func repository(t *testing.T, opts Options, name, text string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	must(t, os.WriteFile(filepath.Join(opts.WorkDir, name), []byte(text), 0o600))
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}} {
		git := exec.CommandContext(t.Context(), "git", args...)
		git.Dir, git.Env = opts.WorkDir, opts.Environ
		must(t, git.Run())
	}
}

func TestADiffGoesIntoTheBriefCleaned(t *testing.T) {
	opts := options(t)
	keyLine := strings.Repeat("MIIEvQIBADANBgkq", 4)
	repository(t, opts, "notes.md", "```\nkey "+token+"\n```\n-----BEGIN PRIV"+"ATE KEY-----\n"+keyLine+"\ntailpart==\n-----END PRIV"+"ATE KEY-----\nlast\n")
	m := scripted(t, opts, func(_ context.Context, job *backend.Job, sink backend.Sink) error {
		wantNoText(t, job.Brief, token, keyLine, "tailpart")
		return echoesBrief(t.Context(), job, sink)
	})
	first := finish(t, m, Request{Diff: "staged"})
	for _, run := range []Run{first, finish(t, m, Request{ContinueRun: first.ID}), finish(t, m, Request{Diff: "uncommitted", Runner: "handoff"})} {
		wantText(t, run.Output, `- added "notes.md" (+8 -0)`, "````diff\n", "+key [REDACTED]\n", "+```\n"+strings.Repeat("+[REDACTED]\n", 4)+"+last\n````")
	}
	wantRefusal(t, m, Request{Diff: "--output=x"}, "diff")
	wantRefusal(t, m, Request{Diff: "nowhere"}, "nowhere")
	must(t, os.RemoveAll(filepath.Join(opts.WorkDir, ".git", "index")))
	wantRefusal(t, m, Request{Diff: "staged"}, "staged")
	gone := finish(t, m, Request{ContinueRun: first.ID})
	wantNoText(t, gone.Output, "notes.md")
	wantText(t, notes(gone), "no longer shown", `"staged" has no change`)
}

func TestALongDiffSaysWhereTheRestIs(t *testing.T) {
	opts := options(t)
	repository(t, opts, "long.txt", strings.Repeat("a line of the change\n", 5000)+"the end\n")
	m := scripted(t, opts, func(_ context.Context, job *backend.Job, sink backend.Sink) error {
		_, path, _ := strings.Cut(job.Brief, "All of it is in ")
		whole, err := os.ReadFile(strings.TrimSuffix(strings.Fields(path + " none")[0], "."))
		if chars(job.Brief) > plan.DefaultBriefChars || !strings.HasSuffix(string(whole), "+the end\n") {
			t.Errorf("a brief of %d characters leads to %d bytes of diff", chars(job.Brief), len(whole))
		}
		return err
	})
	wantRun(t, finish(t, m, Request{Diff: "staged", Agent: withSkills()}), Completed, "")
	handoff := finish(t, m, Request{Diff: "staged", Runner: "handoff"}).Output
	if wantText(t, handoff, "stops early", opts.WorkDir, "Look at this."); chars(handoff) > brief.PageChars {
		t.Errorf("the handoff has %d characters", chars(handoff))
	}
}

func TestGitInACopyFindsNoRepositoryOutsideIt(t *testing.T) {
	opts := options(t)
	dotfiles := opts
	dotfiles.WorkDir = opts.HomeDir
	repository(t, dotfiles, ".profile", "x")
	opts.Environ = append(opts.Environ, "GIT_DIR="+filepath.Join(opts.HomeDir, ".git"))
	m := scripted(t, opts, func(ctx context.Context, job *backend.Job, _ backend.Sink) error {
		git := exec.CommandContext(ctx, "git", "rev-parse", "--git-dir")
		git.Dir, git.Env = job.Workdir, job.Env
		return git.Run()
	})
	wantRun(t, finish(t, m, Request{}), Completed, "")
	wantRun(t, finish(t, m, Request{Access: "propose"}), Failed, "")
}

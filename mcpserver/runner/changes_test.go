package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/plan"
	"roster/security/systemtest"
	"roster/workspace/changes"
)

// writes takes its task for a file's name, and adds a line to that file. Then
// it hangs, fails or answers, as the name says.
func writes(ctx context.Context, job *backend.Job, sink backend.Sink) error {
	sink.Save([]byte(`{}`))
	path := filepath.Join(job.Workdir, job.Task)
	old, _ := os.ReadFile(path)
	if err := os.WriteFile(path, append(old, "line\n"...), 0o600); err != nil {
		return err
	}
	switch job.Task {
	case "hang":
		return hangs(ctx, job, sink)
	case "fail":
		return errors.New("out of luck")
	}
	sink.Text(strings.Join(names(job.Workdir), " "))
	return nil
}

func names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func wantChanges(t *testing.T, run Run, state string, want ...string) {
	t.Helper()
	if got := render.Each(run.Changes, Change.String); run.ChangesState != state || !slices.Equal(got, want) {
		t.Errorf("the changes are %q, %s; want %q, %s. The run is %+v", got, run.ChangesState, want, state, run)
	}
}

func TestAProposalsDiffIsCleanedAsItsFilesAre(t *testing.T) {
	m := scripted(t, options(t), func(_ context.Context, job *backend.Job, _ backend.Sink) error {
		return os.WriteFile(filepath.Join(job.Workdir, "netrc"), []byte("machine h\nlogin u\npassword hunter2xyz99\n"), 0o600)
	})
	_, diff, err := m.Diff(t.Context(), finish(t, m, Request{Access: "propose"}).ID, "")
	must(t, err)
	wantText(t, diff, "+login u\n+password [REDACTED]\n")
}

func TestAFollowUpGoesOnInTheCopy(t *testing.T) {
	opts := options(t)
	m := scripted(t, opts, writes)
	first := finish(t, m, Request{Task: "a", Access: "propose"})
	second := finish(t, scripted(t, opts, writes), Request{Task: "b", ContinueRun: first.ID})
	wantChanges(t, second, "proposed", "added: a (+1 -0)", "added: b (+1 -0)")

	// One that only reads sees them, and what it writes is thrown away.
	looked := finish(t, m, Request{Task: "c", Access: "read", ContinueRun: second.ID})
	wantRun(t, looked, Completed, "a b c")
	if left := names(opts.WorkDir); left != nil {
		t.Fatalf("the real folder has %v", left)
	}

	_, err := m.Apply(t.Context(), second.ID, Assistant)
	must(t, err)
	wantChanges(t, finish(t, m, Request{Task: "a", Access: "propose", ContinueRun: looked.ID}), "proposed", "modified: a (+1 -0)")
	m.Close()
	if left := names(filepath.Join(opts.StateDir, "copies")); left != nil {
		t.Errorf("the copies %v are left", left)
	}
}

func TestTwoProposalsAtOnceDoNotSeeEachOther(t *testing.T) {
	opts := options(t)
	m := scripted(t, opts, writes)
	slow := start(t, m, Request{Task: "hang", Access: "propose"})
	awaitOutput(t, m, slow)
	quick := finish(t, m, Request{Task: "b", Access: "propose"})
	wantRun(t, quick, Completed, "b")
	_, err := m.Apply(t.Context(), slow, Person)
	wantError(t, err, "still running")

	cancelled, err := m.Cancel(t.Context(), slow)
	must(t, err)
	wantChanges(t, cancelled, "proposed", "added: hang (+1 -0)")
	for _, id := range []string{quick.ID, slow} {
		_, err := m.Apply(t.Context(), id, Assistant)
		must(t, err)
	}
	if got := names(opts.WorkDir); !slices.Equal(got, []string{"b", "hang"}) {
		t.Errorf("the folder has %v", got)
	}
}

func TestAFailedRunKeepsItsChanges(t *testing.T) {
	run := finish(t, scripted(t, options(t), writes), Request{Task: "fail", Access: "propose"})
	wantRun(t, run, Failed, "")
	wantChanges(t, run, "proposed", "added: fail (+1 -0)")
}

func TestAStoredRunGrantsNoWriting(t *testing.T) {
	opts := options(t)
	id := finish(t, scripted(t, opts, writes), Request{Task: "a", Access: "propose"}).ID

	elsewhere, nested := opts, opts
	elsewhere.Workdirs, nested.Environ = []string{tempDir(t)}, append(opts.Environ, plan.DepthVariable+"=1")
	_, err := scripted(t, elsewhere, nil).Apply(t.Context(), id, Assistant)
	wantError(t, err, "not an allowed folder", "roster runs apply "+id)
	_, err = scripted(t, nested, nil).Apply(t.Context(), id, Person)
	wantError(t, err, "a run cannot apply")
	if got := names(opts.WorkDir); got != nil {
		t.Fatalf("the folder has %v", got)
	}
	applied, err := newManager(t, elsewhere).Apply(t.Context(), id, Person) // with no runner at all
	must(t, err)
	wantChanges(t, applied, "applied", "added: a (+1 -0)")
}

func TestWithoutAStateFolderNothingIsChanged(t *testing.T) {
	opts := options(t)
	opts.StateDir = ""
	m := scripted(t, opts, writes)
	wantText(t, finish(t, m, Request{Task: "a", Access: "propose"}).Error, "state folder")
	wantText(t, finish(t, m, Request{Task: "b", Access: "edit"}).Error, "state folder")
	if got := names(opts.WorkDir); got != nil {
		t.Errorf("the folder has %v", got)
	}
	opts.WorkDir = opts.HomeDir
	wantRefusal(t, scripted(t, opts, writes), Request{Access: "propose"}, "no folder is allowed")
}

func TestRostersOwnFilesAreNotCopied(t *testing.T) {
	opts := options(t)
	opts.StateDir, opts.ConfigPath = filepath.Join(opts.WorkDir, "state"), filepath.Join(opts.WorkDir, "roster.toml")
	opts.Runners = map[string]Config{"test": {APIKeyFile: filepath.Join(opts.WorkDir, "key")}}
	opts.CatalogLock = filepath.Join(opts.WorkDir, "catalogs.lock")
	for _, name := range []string{"roster.toml", "key", "catalogs.lock"} {
		must(t, os.WriteFile(filepath.Join(opts.WorkDir, name), []byte("x"), 0o600))
	}
	wantRun(t, finish(t, scripted(t, opts, writes), Request{Task: "a", Access: "propose"}), Completed, "a")
}

func TestPruningSparesChangesForTheFullTime(t *testing.T) {
	opts := options(t)
	m := scripted(t, opts, writes)
	applied, waiting := finish(t, m, Request{Task: "a", Access: "edit"}).ID, finish(t, m, Request{Task: "b", Access: "propose"}).ID
	other := scripted(t, opts, says("Nothing to change."))
	finish(t, other, Request{Access: "edit"})
	m.tasks.Wait() // each tidies the disk after its first run
	other.tasks.Wait()
	prune := func(age time.Duration) []string {
		for _, id := range m.history.Store.IDs() {
			must(t, os.Chtimes(filepath.Join(opts.StateDir, "runs", id), time.Time{}, time.Now().Add(-age)))
		}
		must(t, m.history.Prune(t.Context(), 0))
		return m.history.Store.IDs()
	}
	if left := prune(history.MaxAge - time.Hour); !slices.Equal(left, []string{waiting, applied}) {
		t.Errorf("of %s and %s, pruning for room left %v", applied, waiting, left)
	}
	if left := prune(history.MaxAge + time.Hour); left != nil {
		t.Errorf("pruning by age left %v", left)
	}
}

func echoesBrief(_ context.Context, job *backend.Job, sink backend.Sink) error {
	sink.Save([]byte(`{}`))
	sink.Text(job.Brief)
	return nil
}

func TestBothAreToldOfAToolThatTheRunLacks(t *testing.T) {
	m, agent := scripted(t, options(t), echoesBrief), reviewer
	m.rules.Configured["test"].Traits = backend.Kind{ToolLoop: true}
	agent.Asks = Tools{Shell: true, Write: true, Web: []string{"WebFetch"}}
	run := finish(t, m, Request{Agent: agent})
	wantText(t, run.Output, "cannot run commands", "cannot change files", "these tools: WebFetch")
	wantText(t, notes(run), "allow_commands = true", `access "propose"`, "the web (WebFetch)")

	agent.Asks = Tools{Write: true}
	if run := finish(t, m, Request{Agent: agent, Access: "propose"}); len(run.Notes) > 0 || !strings.Contains(run.Output, "private copy") {
		t.Errorf("a run that lacks nothing is %+v", run)
	}
}

func TestAnApprovalIsGoodOnceSoonAndForThatPrompt(t *testing.T) {
	opts, guarded := options(t), reviewer
	guarded.Guarded = true
	synctest.Test(t, func(t *testing.T) {
		terminal, server := newManager(t, opts), newManager(t, opts)
		wantRefusal(t, server, Request{Agent: guarded}, "roster approve team:reviewer")
		must(t, terminal.Approve(guarded))
		edited := guarded
		edited.Prompt += " And more."
		wantRefusal(t, server, Request{Agent: edited}, "guarded")
		wantRefusal(t, server, Request{Agent: guarded, Runner: "none"}, "no runner") // which leaves it unused
		finish(t, server, Request{Agent: guarded})
		wantRefusal(t, server, Request{Agent: guarded}, "guarded")

		must(t, terminal.Approve(guarded))
		time.Sleep(10 * time.Minute)
		wantRefusal(t, server, Request{Agent: guarded}, "guarded")
	})
}

func TestACodingCLIsSessionNeverFollowsItIntoTheCopy(t *testing.T) {
	systemtest.NeedSockets(t)
	m := scripted(t, options(t), func(_ context.Context, job *backend.Job, sink backend.Sink) error {
		sink.Text(fmt.Sprintf("resumed=%v; %s", job.Resume != nil, job.Task))
		sink.Save([]byte(`{}`))
		return nil
	})
	m.rules.Configured["test"].Traits.Program = "cli"
	second := finish(t, m, Request{Task: "two", ContinueRun: finish(t, m, Request{Task: "one"}).ID})
	wantRun(t, second, Completed, "resumed=true; two")
	moved := finish(t, m, Request{Task: "three", Access: "propose", ContinueRun: second.ID})
	wantText(t, moved.Output+notes(moved), "resumed=false; ", "task\n\none", "resumed=true; two", "now\n\nthree", "this one is new")
	wantRun(t, finish(t, m, Request{Task: "four", ContinueRun: moved.ID}), Completed, "resumed=true; four")
	wantText(t, finish(t, m, Request{Task: "five", Access: "edit", ContinueRun: moved.ID}).Output, "resumed=true; five")
}

func TestAFollowUpThatGotNoCopyKeepsTheProposal(t *testing.T) {
	opts := options(t)
	m := scripted(t, opts, writes)
	first := finish(t, m, Request{Task: "a", Access: "propose"})
	m.Close() // so that its copy is gone
	m = scripted(t, opts, writes)
	blocker := m.history.Store.CopyFolder(first.ID)
	must(t, os.WriteFile(blocker, nil, 0o600))
	failed := finish(t, m, Request{Task: "b", ContinueRun: first.ID})
	wantRun(t, failed, Failed, "")
	must(t, os.Remove(blocker))
	wantRun(t, finish(t, m, Request{Task: "c", ContinueRun: failed.ID}), Completed, "a c")
}

func TestTheCopyOfAKilledRunIsClearedForTheNext(t *testing.T) {
	opts := options(t)
	m := scripted(t, opts, writes)
	first := finish(t, m, Request{Task: "a", Access: "propose"})
	killed := finish(t, m, Request{Task: "b", Access: "read", ContinueRun: first.ID})
	dir, _ := m.history.Store.ChangesFolder(killed.ID)
	m.Close() // so that it is not tidying
	must(t, os.RemoveAll(dir))
	_, err := m.history.Sets.Begin(t.Context(), changes.Options{Mode: changes.Discard, Folder: opts.WorkDir, Dir: dir, Copy: filepath.Join(m.history.Store.CopyFolder(first.ID), "project")})
	must(t, err)
	wantRun(t, finish(t, scripted(t, opts, writes), Request{Task: "c", Access: "propose", ContinueRun: killed.ID}), Completed, "a c")
}

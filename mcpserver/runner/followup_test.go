package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"roster/mcpserver/runner/internal/backend"
)

// remembers answers with every task of the conversation and its folder's name.
func remembers(ctx context.Context, job *backend.Job, sink backend.Sink) error {
	switch job.Task {
	case "fail":
		return errors.New("no login")
	case "hang":
		return hangs(ctx, job, sink)
	}
	history, _ := strconv.Unquote(string(job.Resume))
	history += job.Task + " "
	sink.Save([]byte(strconv.Quote(history)))
	sink.Text(history + "in " + filepath.Base(job.Workdir))
	return nil
}

func TestFollowUpAcrossServers(t *testing.T) {
	opts := options(t)
	opts.Runners, opts.DefaultRunner = map[string]Config{"a": {}, "b": {}}, "a"
	must(t, os.Mkdir(filepath.Join(opts.WorkDir, "api"), 0o700))
	m := scripted(t, opts, remembers)
	first := finish(t, m, Request{Task: "one", Runner: "b", Workdir: "api"})
	second := finish(t, m, Request{Task: "two", ContinueRun: first.ID})
	failed := finish(t, m, Request{Task: "fail", ContinueRun: second.ID})
	third := finish(t, scripted(t, opts, remembers), Request{Task: "three", ContinueRun: failed.ID})
	wantRun(t, third, Completed, "one two three in api")
	if third.Runner != "b" {
		t.Errorf("the follow-up ran on %q", third.Runner)
	}
}

func TestFollowUpKeepsItsOwnFolder(t *testing.T) {
	opts := options(t)
	opts.WorkDir = opts.HomeDir
	var folders []string
	m := scripted(t, opts, func(ctx context.Context, job *backend.Job, sink backend.Sink) error {
		folders = append(folders, job.Workdir)
		return remembers(ctx, job, sink)
	})
	second := finish(t, m, Request{ContinueRun: finish(t, m, Request{}).ID})
	finish(t, m, Request{ContinueRun: second.ID})
	finish(t, m, Request{})
	if folders[0] != folders[1] || folders[0] != folders[2] || folders[0] == folders[3] {
		t.Errorf("three runs of one conversation and one of another worked in %q", folders)
	}
}

func TestFollowUpInAFolderWhoseNameIsRedacted(t *testing.T) {
	opts := options(t)
	opts.WorkDir = filepath.Join(opts.WorkDir, "shop-backend")
	must(t, os.Mkdir(opts.WorkDir, 0o700))
	opts.Environ = append(opts.Environ, "SECRET_NAME=shop-backend")
	var folders []string
	m := scripted(t, opts, func(_ context.Context, job *backend.Job, sink backend.Sink) error {
		folders = append(folders, job.Workdir)
		sink.Save([]byte("{}"))
		return nil
	})
	finish(t, m, Request{ContinueRun: finish(t, m, Request{}).ID})
	if len(folders) != 2 || folders[0] != opts.WorkDir || folders[1] != opts.WorkDir {
		t.Errorf("the runs worked in %q", folders)
	}
}

func TestFollowUpIsCheckedLikeANewRun(t *testing.T) {
	opts := options(t)
	opts.Runners, opts.DefaultRunner = map[string]Config{"a": {}, "b": {MaxAccess: "edit"}}, "a"
	must(t, os.Mkdir(filepath.Join(opts.WorkDir, "api"), 0o700))
	m := scripted(t, opts, remembers)
	id := finish(t, m, Request{}).ID
	guarded, modified, namesake := reviewer, reviewer, reviewer
	guarded.Guarded, modified.Modified, namesake.Qualified = true, true, "other:reviewer"
	for want, req := range map[string]Request{
		"guarded":             {ContinueRun: id, Agent: guarded},
		"allow_modified":      {ContinueRun: id, Agent: modified},
		"belongs to agent":    {ContinueRun: id, Agent: namesake},
		"max_access":          {ContinueRun: id, Access: "edit"},
		"leave runner out":    {ContinueRun: id, Runner: "b"},
		"leave workdir out":   {ContinueRun: id, Workdir: "api"},
		"no run":              {ContinueRun: "20200101-000000-00000000000"},
		"was a handoff":       {ContinueRun: finish(t, m, Request{Runner: "handoff"}).ID},
		"before its runner":   {ContinueRun: finish(t, m, Request{Task: "fail"}).ID},
		"is still running; w": {ContinueRun: start(t, m, Request{Task: "hang"})},
	} {
		wantRefusal(t, m, req, want)
	}
	start(t, m, Request{Task: "hang", ContinueRun: id})
	wantRefusal(t, m, Request{ContinueRun: id}, "still running in that conversation")

	narrowed := opts
	narrowed.Workdirs = []string{filepath.Join(opts.WorkDir, "api")}
	wantRefusal(t, scripted(t, narrowed, remembers), Request{ContinueRun: id}, "outside the allowed folders")
	opts.Runners, opts.DefaultRunner = nil, ""
	wantRefusal(t, scripted(t, opts, remembers), Request{ContinueRun: id}, "no longer configured")
}

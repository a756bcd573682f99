package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roster/mcpserver/runner/internal/backend"
	"roster/security/systemtest"
)

func TestBadConfigurationIsNamed(t *testing.T) {
	one := func(name string, c Config) Options { return Options{Runners: map[string]Config{name: c}} }
	cat := []string{"cat"}
	for want, opts := range map[string]Options{
		`runner "a": kind is "shell"`: one("a", Config{Kind: "shell"}),
		"needs a program":             one("a", Config{Kind: "command"}),
		"max_access":                  one("a", Config{Kind: "command", Command: cat, MaxAccess: "write"}),
		"brief_chars":                 one("a", Config{Kind: "command", Command: cat, BriefChars: -1}),
		"pass_env":                    one("a", Config{Kind: "command", Command: cat, PassEnv: []string{"A=b"}}),
		"that name":                   one("handoff", Config{Kind: "command", Command: cat}),
		"default_runner":              {DefaultRunner: "gone"},
		"max_runs":                    {Limits: Limits{MaxRuns: -1}},
	} {
		_, err := NewManager(opts)
		wantError(t, err, want)
	}
}

func TestIdleManagerLeavesNoTrace(t *testing.T) {
	opts := options(t)
	m := newManager(t, opts)
	if runs := m.Recent(5); runs == nil || len(runs) > 0 {
		t.Errorf("Recent = %#v, want an empty list", runs)
	}
	m.Close()
	if _, err := os.Stat(opts.StateDir); err == nil {
		t.Error("the state folder was made")
	}
	wantRefusal(t, m, Request{}, "shutting down")
}

func TestChoiceOfRunner(t *testing.T) {
	opts := options(t)
	opts.Runners = map[string]Config{"a": {}, "b": {}}
	m := scripted(t, opts, says("hi"))
	wantRefusal(t, m, Request{}, "default_runner", "a, b")
	wantRefusal(t, m, Request{Runner: "c"}, `no runner "c"`, "a, b")
	wantRefusal(t, m, Request{Runner: "a;b"}, "runner")

	opts.DefaultRunner = "b"
	m = scripted(t, opts, says("hi"))
	for asked, want := range map[string]string{"": "b", "A": "a", "handoff": "handoff"} {
		if got := finish(t, m, Request{Runner: asked}).Runner; got != want {
			t.Errorf("runner %q gave %q, want %q", asked, got, want)
		}
	}
	want := []Info{{Name: "a", Kind: "script", MaxAccess: "read"}, {Name: "b", Kind: "script", MaxAccess: "read", Default: true}}
	if got := m.Runners(); !slices.Equal(got, want) {
		t.Errorf("Runners = %v, want %v", got, want)
	}
	wantRefusal(t, newManager(t, options(t)), Request{Runner: "claude"}, "configured none")
}

func TestTask(t *testing.T) {
	var got string
	m := scripted(t, options(t), func(_ context.Context, job *backend.Job, _ backend.Sink) error {
		got = job.Task
		return nil
	})
	finish(t, m, Request{Task: "--why does `f(x)` fail?\n\x1b[31mFAIL\x1b[0m; $HOME"})
	if want := "--why does `f(x)` fail?\nFAIL; $HOME"; got != want {
		t.Errorf("task = %q, want %q", got, want)
	}
	for _, task := range []string{"", " \n", "\x1b[0m", "a\x00b", strings.Repeat("x", MaxTaskBytes+1)} {
		_, err := m.Start(t.Context(), Request{Agent: reviewer, Task: task})
		wantError(t, err, "task")
	}
}

func TestAccess(t *testing.T) {
	opts := options(t)
	opts.Runners = map[string]Config{"reader": {}, "editor": {MaxAccess: "edit"}}
	var edit bool
	m := scripted(t, opts, func(_ context.Context, job *backend.Job, _ backend.Sink) error {
		edit = job.Edit
		return nil
	})
	for access, want := range map[string]bool{"": false, "read": false, "edit": true} {
		if finish(t, m, Request{Runner: "editor", Access: access}); edit != want {
			t.Errorf("access %q: Edit = %v", access, edit)
		}
	}
	wantRefusal(t, m, Request{Runner: "reader", Access: "edit"}, "max_access")
	wantRefusal(t, m, Request{Runner: "editor", Access: "all"}, `"read", "propose" or "edit"`)
	wantRefusal(t, m, Request{Runner: "editor", Access: "edit", Agent: Agent{ID: "auditor", ReadOnly: true}}, "auditor", "no tool that writes")
}

func TestGuardedAgent(t *testing.T) {
	guard := Agent{ID: "db-guard", Qualified: "vfa:db-guard", Prompt: "Guard it.", Guarded: true}
	for _, m := range []*Manager{scripted(t, options(t), says("hi")), newManager(t, options(t))} {
		_, startErr := m.Start(t.Context(), Request{Agent: guard, Task: "Fail over."})
		_, briefErr := m.Brief(guard, "Fail over.")
		for _, err := range []error{startErr, briefErr} {
			wantError(t, err, "guarded", `"vfa:db-guard" to approved_agents`, "not do it for them")
			if !errors.As(err, new(*ApprovalError)) {
				t.Errorf("%v is not an ApprovalError", err)
			}
		}
		if _, err := m.Start(t.Context(), Request{Agent: guard, Task: "Fail over.", Workdir: ".."}); err == nil || errors.As(err, new(*ApprovalError)) {
			t.Errorf("a request that would fail anyway gave %v", err)
		}
		if runs := m.Recent(1); len(runs) > 0 {
			t.Errorf("a refusal left %v", runs)
		}
		finish(t, m, Request{Agent: guard, Approved: true})
		wantRefusal(t, m, Request{Agent: guard}, "guarded") // one approval is for one run
	}
	for entry, approves := range map[string]bool{"DB-Guard": true, "vfa:db-guard": true, "other:db-guard": false, "db": false, "*": false, "": false} {
		opts := options(t)
		opts.ApprovedAgents = []string{entry}
		if _, err := newManager(t, opts).Brief(guard, ""); (err == nil) != approves {
			t.Errorf("approved_agents = [%q]: %v", entry, err)
		}
	}
}

func TestModifiedAgent(t *testing.T) {
	const want = `agent "a" is modified`
	opts, agent := options(t), Agent{ID: "a", Modified: true}
	m := newManager(t, opts)
	wantRefusal(t, m, Request{Agent: agent, Approved: true}, want, "allow_modified", "not do it for them")
	_, err := m.Brief(agent, "")
	wantError(t, err, want)

	opts.AllowModified = true
	finish(t, newManager(t, opts), Request{Agent: agent})
}

func TestACallerThatHasGivenUpStartsNothing(t *testing.T) {
	m := scripted(t, options(t), says("hi"))
	if _, err := m.Start(expired(), Request{Agent: reviewer, Task: "Go."}); !errors.Is(err, context.Canceled) || len(m.IDs()) > 0 {
		t.Errorf("Start gave %v, and the runs are %v", err, m.IDs())
	}
}

func TestWorkdir(t *testing.T) {
	opts := options(t)
	in := func(name string) string { return filepath.Join(opts.HomeDir, name) }
	for _, name := range []string{"shop/api", "shop-secrets", "blog/my (old) posts"} {
		must(t, os.MkdirAll(in(name), 0o700))
	}
	must(t, os.WriteFile(in("shop/file"), nil, 0o600))
	systemtest.Link(t, in("shop-secrets"), in("shop/out"))
	systemtest.Link(t, in("shop"), in("alias"))
	opts.Workdirs = []string{in("alias"), in("missing"), in("blog")}
	var got string
	record := func(_ context.Context, job *backend.Job, _ backend.Sink) error {
		got = job.Workdir
		return nil
	}
	m := scripted(t, opts, record)
	for name, want := range map[string]string{
		"": "shop", ".": "shop", "api": "shop/api", in("shop/api"): "shop/api", in("alias/api"): "shop/api",
		"~/blog": "blog", "my (old) posts": "blog/my (old) posts",
	} {
		if finish(t, m, Request{Workdir: name}); got != in(want) {
			t.Errorf("workdir %q gave %s, want %s", name, got, in(want))
		}
	}
	for _, name := range []string{"..", "../shop-secrets", in("shop-secrets"), "out", "file", "none", opts.WorkDir, "api\x00", "\xff"} {
		wantRefusal(t, m, Request{Workdir: name}, "workdir")
	}

	opts.WorkDir = in("blog")
	if finish(t, scripted(t, opts, record), Request{}); got != in("blog") {
		t.Errorf("started in an allowed folder, the run worked in %s", got)
	}
}

func TestRootAndHomeAreNotOfferedByDefault(t *testing.T) {
	opts := options(t)
	if got := newManager(t, opts).Workdirs(); !slices.Equal(got, []string{opts.WorkDir}) {
		t.Errorf("Workdirs = %q, want the working directory", got)
	}
	root := filepath.VolumeName(opts.HomeDir) + string(filepath.Separator)
	for _, opts.WorkDir = range []string{root, opts.HomeDir, filepath.Dir(opts.HomeDir), ""} {
		m := scripted(t, opts, func(_ context.Context, job *backend.Job, _ backend.Sink) error {
			if entries, err := os.ReadDir(job.Workdir); err != nil || len(entries) > 0 {
				t.Errorf("%s holds %v, %v", job.Workdir, entries, err)
			}
			return os.WriteFile(filepath.Join(job.Workdir, "made"), nil, 0o600)
		})
		run := finish(t, m, Request{})
		wantText(t, notes(run), "empty one", "workdirs")
		_, err := os.Stat(filepath.Join(opts.StateDir, "runs", run.ID, "work", "made"))
		must(t, err)
		wantRefusal(t, m, Request{Workdir: opts.HomeDir}, "no folder is allowed")
	}
}

func TestChildEnvironmentAndDepthGuard(t *testing.T) {
	opts := options(t)
	opts.Runners = map[string]Config{"test": {PassEnv: []string{"LLM_API_KEY"}}, "other": {APIKeyEnv: "PLAIN_NAME"}}
	opts.Environ = []string{
		"LANG=C", "GITHUB_TOKEN=value-one", "PGPASSWORD=value-two", "LLM_API_KEY=value-three",
		"LOGIN_TOKEN=value-four", "PLAIN_NAME=value-five", "CLAUDECODE=1", "ROSTER_ACCESS=edit",
	}
	var env []string
	m := scripted(t, opts, func(_ context.Context, job *backend.Job, sink backend.Sink) error {
		env = job.Env
		sink.Text(strings.Join(opts.Environ, "\n"))
		return nil
	})
	wantNoText(t, finish(t, m, Request{Runner: "test"}).Output, "value-")
	want := []string{"LANG=C", "LLM_API_KEY=value-three", "LOGIN_TOKEN=value-four", "ROSTER_DEPTH=1", "ROSTER_ACCESS=read"}
	if !slices.Equal(env, want) {
		t.Errorf("environment = %q, want %q", env, want)
	}
	opts.Environ = env
	wantRefusal(t, scripted(t, opts, hangs), Request{Runner: "test"}, "ROSTER_DEPTH", "do not nest")
}

func TestMaxRuns(t *testing.T) {
	opts := options(t)
	opts.Limits.MaxRuns = 3
	m := scripted(t, opts, hangs)
	ids := make(chan string)
	for range 20 {
		go func() {
			id, _ := m.Start(t.Context(), Request{Agent: reviewer, Task: "Go."})
			ids <- id
		}()
	}
	var started []string
	for range 20 {
		if id := <-ids; id != "" {
			started = append(started, id)
		}
	}
	if len(started) != 3 {
		t.Fatalf("%d runs started, want 3", len(started))
	}
	wantRefusal(t, m, Request{}, "max_runs = 3", started[0])
	start(t, m, Request{Runner: "handoff"}) // it takes no slot
	_, err := m.Cancel(t.Context(), started[0])
	must(t, err)
	start(t, m, Request{})
}

func TestRunsPerMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := scripted(t, Options{WorkDir: tempDir(t), Limits: Limits{RunsPerMinute: 2}}, says("hi"))
		finish(t, m, Request{})
		time.Sleep(20 * time.Second)
		wantRefusal(t, m, Request{Agent: Agent{ID: "g", Guarded: true}}, "guarded") // and is not counted
		finish(t, m, Request{})
		wantRefusal(t, m, Request{}, "runs_per_minute = 2", "in 40 s")
		time.Sleep(40 * time.Second)
		finish(t, m, Request{})
		wantRefusal(t, m, Request{}, "in 20 s")
	})
}

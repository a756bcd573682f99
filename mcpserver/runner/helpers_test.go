package runner

import (
	"context"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"roster/mcpserver/runner/internal/backend"
)

// standIns are programs that a test can start by running this executable with
// the name as its first argument.
var standIns = map[string]func(args []string){}

func TestMain(m *testing.M) {
	Supervise()
	if len(os.Args) > 1 && standIns[os.Args[1]] != nil {
		standIns[os.Args[1]](os.Args[2:])
		return
	}
	// Defaults: flags on the command line are parsed later.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "256")
	os.Exit(m.Run())
}

// patience is how long a test waits for something that should come at once.
const patience = time.Minute

var (
	token    = "gh" + "p_" + "Zx81Kq0vLm3Tb7Yw2Nc5Rd9Hf4Js6Ag1Ue0P"
	reviewer = Agent{ID: "reviewer", Qualified: "team:reviewer", Name: "Reviewer", Prompt: "Review with care."}
)

// A script is a back end written by a test.
type script func(ctx context.Context, job *backend.Job, sink backend.Sink) error

func (s script) Run(ctx context.Context, job *backend.Job, sink backend.Sink) error {
	return s(ctx, job, sink)
}
func (script) Check(context.Context) (string, error) { return "", nil }
func (script) KeepEnv() []string                     { return []string{"LOGIN_TOKEN"} }
func (script) Secrets() []string                     { return nil }

func says(text string) script {
	return func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
		sink.Text(text)
		return nil
	}
}

// hangs says something and goes on until it is stopped.
func hangs(ctx context.Context, _ *backend.Job, sink backend.Sink) error {
	sink.Text("working.\n")
	sink.EndTurn()
	<-ctx.Done()
	return ctx.Err()
}

func tempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

// options returns a home, a project and a state folder that are the test's own.
func options(t testing.TB) Options {
	home := tempDir(t)
	project := filepath.Join(home, "project")
	must(t, os.Mkdir(project, 0o700))
	return Options{
		HomeDir: home, WorkDir: project, StateDir: filepath.Join(home, "state"),
		Environ: []string{"HOME=" + home, "PATH=/usr/bin:/bin"},
		Limits:  Limits{RunsPerMinute: 100_000},
	}
}

func newManager(t testing.TB, opts Options) *Manager {
	t.Helper()
	m, err := NewManager(opts)
	must(t, err)
	t.Cleanup(m.Close)
	return m
}

// scripted returns a manager whose runners, by default one called "test" that
// may edit, are all s.
func scripted(t testing.TB, opts Options, s script) *Manager {
	t.Helper()
	if opts.Runners == nil {
		opts.Runners = map[string]Config{"test": {MaxAccess: "edit"}}
	}
	runners := make(map[string]Config)
	for name, config := range opts.Runners {
		config.Kind, config.Command = "command", []string{"unused"}
		runners[name] = config
	}
	opts.Runners = runners
	m := newManager(t, opts)
	for _, runner := range m.rules.Configured {
		runner.Backend, runner.Kind = s, "script"
	}
	return m
}

func start(t testing.TB, m *Manager, req Request) string {
	t.Helper()
	if req.Agent.ID == "" {
		req.Agent = reviewer
	}
	if req.Task == "" {
		req.Task = "Look at this."
	}
	id, err := m.Start(t.Context(), req)
	must(t, err)
	return id
}

func wait(t testing.TB, m *Manager, id string) Run {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	run, err := m.Wait(ctx, id, nil)
	must(t, err)
	return run
}

// finish starts a run and waits for its end.
func finish(t testing.TB, m *Manager, req Request) Run {
	t.Helper()
	return wait(t, m, start(t, m, req))
}

// awaitOutput returns once a run has said something.
func awaitOutput(t testing.TB, m *Manager, id string) Run {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	run, err := m.Wait(ctx, id, func(string) { cancel() })
	must(t, err)
	return run
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

func wantNoText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.2000s", part, text)
		}
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want one with %q", parts)
		return
	}
	wantText(t, err.Error(), parts...)
}

func wantRefusal(t testing.TB, m *Manager, req Request, parts ...string) {
	t.Helper()
	if req.Agent.ID == "" {
		req.Agent = reviewer
	}
	req.Task = "Look at this."
	_, err := m.Start(t.Context(), req)
	wantError(t, err, parts...)
}

func wantRun(t testing.TB, run Run, status Status, output string) {
	t.Helper()
	if run.Status != status || run.Output != output {
		t.Errorf("run is %s with output %.300q and error %q; want %s with %.300q", run.Status, run.Output, run.Error, status, output)
	}
}

func notes(run Run) string { return strings.Join(run.Notes, "\n") }

// allFiles returns the contents of every file under dir.
func allFiles(t testing.TB, dir string) string {
	t.Helper()
	var all strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all.Write(data)
		return err
	}))
	return all.String()
}

func chars(s string) int { return utf8.RuneCountInString(s) }

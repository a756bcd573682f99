package runner

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"roster/mcpserver/runner/internal/backend"
)

func TestARunRedactsTheValuesInItsSettingsFiles(t *testing.T) {
	const password = "purple-monkey" + "-dishwasher"
	opts := options(t)
	must(t, os.Mkdir(filepath.Join(opts.WorkDir, "deploy"), 0o700))
	must(t, os.WriteFile(filepath.Join(opts.WorkDir, "deploy", ".env"), []byte("DB_PASSWORD="+password+"\nTEST_PASSWORD=test\n"), 0o600))
	m := scripted(t, opts, func(_ context.Context, job *backend.Job, sink backend.Sink) error {
		sink.Text("The test uses " + password + ".")
		return os.WriteFile(filepath.Join(job.Workdir, "notes.txt"), []byte("use "+password+"\n"), 0o600)
	})
	run := finish(t, m, Request{Access: "propose", Task: "Is " + password + " safe?"})
	wantRun(t, run, Completed, "The test uses [REDACTED].")
	_, diff, err := m.Diff(t.Context(), run.ID, "")
	must(t, err)
	wantText(t, diff, "+use [REDACTED]")
	record, err := os.ReadFile(filepath.Join(opts.StateDir, "runs", run.ID, "run.json"))
	must(t, err)
	wantNoText(t, string(record), password)
}

func TestUnmarkedReasoningOfAProgramIsHidden(t *testing.T) {
	m := scripted(t, options(t), func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
		sink.Text("A whole plan.</think>First.")
		sink.EndTurn()
		sink.Text("A plan in ")
		sink.Text("pieces.</think>Second.")
		return nil
	})
	wantRun(t, finish(t, m, Request{}), Completed, "First.\n\nSecond.")
}

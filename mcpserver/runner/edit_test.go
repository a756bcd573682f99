package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"roster/mcpserver/runner/internal/backend"
)

func TestAnEditWorksInACopyAndUndoesOnlyItsOwnWork(t *testing.T) {
	opts := options(t)
	m := scripted(t, opts, func(ctx context.Context, job *backend.Job, sink backend.Sink) error {
		err := writes(ctx, job, sink)
		if got := names(opts.WorkDir); got != nil {
			t.Errorf("while the agent works, the folder has %v", got)
		}
		return errors.Join(err, os.WriteFile(filepath.Join(opts.WorkDir, "saved-meanwhile"), []byte("mine\n"), 0o600))
	})
	run := finish(t, m, Request{Task: "a", Access: "edit"})
	wantChanges(t, run, "applied", "added: a (+1 -0)")
	_, err := m.Undo(t.Context(), run.ID, Person)
	must(t, err)
	if got := names(opts.WorkDir); !slices.Equal(got, []string{"saved-meanwhile"}) {
		t.Errorf("after the undo, the folder has %v", got)
	}
}

func TestAnEditThatConflictsWaits(t *testing.T) {
	opts := options(t)
	mine := filepath.Join(opts.WorkDir, "a")
	run := finish(t, scripted(t, opts, func(ctx context.Context, job *backend.Job, sink backend.Sink) error {
		return errors.Join(writes(ctx, job, sink), os.WriteFile(mine, []byte("mine\n"), 0o600))
	}), Request{Task: "a", Access: "edit"})
	wantChanges(t, run, "proposed", "added: a (+1 -0)")
	wantText(t, notes(run), "were not applied")
	if got := allFiles(t, opts.WorkDir); got != "mine\n" {
		t.Errorf("the user's file holds %q", got)
	}
}

func TestAnEditThatFailsWaitsForItsFollowUp(t *testing.T) {
	opts := options(t)
	m := scripted(t, opts, writes)
	failed := finish(t, m, Request{Task: "fail", Access: "edit"})
	wantChanges(t, failed, "proposed", "added: fail (+1 -0)")
	wantText(t, notes(failed), "did not complete")
	second := finish(t, m, Request{Task: "b", Access: "edit", ContinueRun: failed.ID})
	wantChanges(t, second, "applied", "added: b (+1 -0)", "added: fail (+1 -0)")

	// What the user took back does not return with the next edit.
	_, err := m.Undo(t.Context(), second.ID, Person)
	must(t, err)
	wantChanges(t, finish(t, m, Request{Task: "c", Access: "edit", ContinueRun: second.ID}), "applied", "added: c (+1 -0)")
}

func TestAnEditWhoseEndCannotBeStoredCanBeUndone(t *testing.T) {
	var record string
	opts := options(t)
	run := finish(t, scripted(t, opts, func(ctx context.Context, job *backend.Job, sink backend.Sink) error {
		folders, _ := filepath.Glob(filepath.Join(opts.StateDir, "runs", "*"))
		record = filepath.Join(folders[0], "run.json")
		return errors.Join(os.Rename(record, record+".aside"), os.Mkdir(record, 0o700), writes(ctx, job, sink))
	}), Request{Task: "a", Access: "edit"})
	must(t, errors.Join(os.Remove(record), os.Rename(record+".aside", record)))
	wantText(t, notes(run), "end of this run is not stored")
	undone, err := newManager(t, opts).Undo(t.Context(), run.ID, Person)
	must(t, err)
	wantChanges(t, undone, "undone", "added: a (+1 -0)")
}

func TestWhatWasUndoneByPathDoesNotReturnWithTheNextEdit(t *testing.T) {
	m := scripted(t, options(t), writes)
	first := finish(t, m, Request{Task: "a", Access: "propose"})
	second := finish(t, m, Request{Task: "b", Access: "edit", ContinueRun: first.ID})
	_, err := m.Undo(t.Context(), second.ID, Person, "a")
	must(t, err)
	wantRun(t, finish(t, m, Request{Task: "c", Access: "edit", ContinueRun: second.ID}), Completed, "b c")
}

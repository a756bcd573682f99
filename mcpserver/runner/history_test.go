package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roster/mcpserver/runner/internal/backend"
)

// The samples stand for runs that users have on disk. They are never rewritten.
func TestFormatOneStillOpens(t *testing.T) {
	opts := options(t)
	must(t, os.CopyFS(filepath.Join(opts.StateDir, "runs"), os.DirFS("../../testdata/runs")))
	m := scripted(t, opts, remembers)

	const completed, abandoned = "20261201-093000-1e240a1b2c3", "20261201-094500-00000d4e5f6"
	want := Run{
		ID: completed, Agent: "reviewer", Runner: "local", Access: "read", Status: Completed,
		Started: time.Date(2026, 12, 1, 9, 30, 0, 123456000, time.UTC), Ended: time.Date(2026, 12, 1, 9, 30, 42, 0, time.UTC),
		Output:    "I will read the query first.\n\nThe join on `orders` has no index.\n",
		ToolCalls: []ToolCall{{Name: "read_file", Summary: "report.sql", OK: true}},
		Usage:     Usage{InputTokens: 1200, OutputTokens: 85, CostUSD: 0.004},
		Notes:     []string{"A tool was denied: write_file."},
	}
	if got := wait(t, m, completed); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	run := wait(t, m, abandoned)
	wantRun(t, run, Interrupted, "The first finding is\n")
	if run.Ended.Before(run.Started) || run.Error == "" {
		t.Errorf("ended %v, error %q", run.Ended, run.Error)
	}
}

func TestSecondServerFollowsAndCancelsARun(t *testing.T) {
	opts := options(t)
	owner, other := scripted(t, opts, hangs), newManager(t, opts)
	id := start(t, owner, Request{})
	wantRun(t, awaitOutput(t, other, id), Running, "working.\n")
	theirs, err := other.Cancel(t.Context(), id)
	must(t, err)
	wantRun(t, theirs, Cancelled, "working.\n")
	if ours := wait(t, owner, id); !reflect.DeepEqual(ours, theirs) {
		t.Errorf("the owner has %+v\nthe other has %+v", ours, theirs)
	}
}

// The clock is a fake one, so this is how much a killed server can lose.
func TestStoredOutputLagsByLessThanASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opts := options(t)
		reader := newManager(t, opts)
		lines := make(chan string)
		id := start(t, scripted(t, opts, func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
			for line := range lines {
				sink.Text(line)
			}
			return nil
		}), Request{})
		defer close(lines)
		said := ""
		for _, line := range []string{"One.\n", "Two.\n", "Three.\n"} {
			lines <- line
			said += line
			time.Sleep(time.Second - time.Millisecond)
			run, err := reader.Get(id)
			must(t, err)
			wantRun(t, run, Running, said)
		}
	})
}

func TestRecentAndBoundedMemory(t *testing.T) {
	opts := options(t)
	a, b := newManager(t, opts), newManager(t, opts)
	var ids []string
	for range maxFinishedRuns + 3 {
		ids = append(ids, start(t, a, Request{}))
	}
	time.Sleep(20 * time.Millisecond) // a tick of the coarsest clock
	newest := start(t, b, Request{})
	runs := a.Recent(3)
	if len(runs) != 3 || runs[0].ID != newest || runs[1].Started.Before(runs[2].Started) || runs[0].Output+runs[1].Output != "" {
		t.Errorf("Recent = %+v", runs)
	}
	if all := a.Recent(1000); len(all) != len(ids)+1 || len(a.runs) != maxFinishedRuns {
		t.Errorf("%d runs listed, %d in memory", len(all), len(a.runs))
	}
	wantText(t, wait(t, a, ids[0]).Output, "Nothing was run")
}

func TestStoredRunsArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no mode bits")
	}
	opts := options(t)
	finish(t, scripted(t, opts, remembers), Request{})
	files := 0
	must(t, filepath.WalkDir(opts.StateDir, func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		must(t, err)
		want := fs.ModeDir | 0o700
		if !entry.IsDir() {
			want = 0o600
			files++
		}
		if info.Mode() != want {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return nil
	}))
	if files != 4 {
		t.Errorf("%d files, want the record, the output, the resume state and the lock", files)
	}
}

func TestUnreadableRunsAreNamedAndPassedOver(t *testing.T) {
	opts := options(t)
	writer := newManager(t, opts)
	sound := start(t, writer, Request{})
	for want, record := range map[string]string{
		"upgrade Roster": `{"format": 2, "started": 5}`, "is damaged": `{"format": 1, "run_`, "not this run's": `{}`,
	} {
		id := start(t, writer, Request{})
		must(t, os.WriteFile(filepath.Join(opts.StateDir, "runs", id, "run.json"), []byte(record), 0o600))
		_, err := newManager(t, opts).Get(id)
		wantError(t, err, id, want)
	}
	m := newManager(t, opts)
	if runs := m.Recent(10); len(runs) != 1 || runs[0].ID != sound {
		t.Errorf("Recent = %+v", runs)
	}
	for _, id := range []string{"", "nope", "../runs/" + sound, sound + "/.", sound + "\n"} {
		_, getErr := m.Get(id)
		_, cancelErr := m.Cancel(t.Context(), id)
		wantError(t, getErr, "run_id")
		wantError(t, cancelErr, "run_id")
	}
}

func TestUnusableStateFolderCostsOnlyTheHistory(t *testing.T) {
	opts := options(t)
	opts.WorkDir = opts.HomeDir
	must(t, os.WriteFile(opts.StateDir, nil, 0o600)) // unlike a mode, this stops root too
	m := scripted(t, opts, remembers)
	run := finish(t, m, Request{Task: "one"})
	wantText(t, notes(run), "not stored", "could not be kept")
	wantText(t, finish(t, m, Request{Task: "two", ContinueRun: run.ID}).Output, "one two")
	if len(m.Recent(5)) != 2 {
		t.Errorf("Recent = %+v", m.Recent(5))
	}
}

func TestDiskThatFailsMidwayCostsOnlyTheHistory(t *testing.T) {
	opts := options(t)
	m := scripted(t, opts, func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
		sink.Text("All of it.")
		folders, _ := filepath.Glob(filepath.Join(opts.StateDir, "runs", "*"))
		record := filepath.Join(folders[0], "run.json")
		return errors.Join(os.Remove(record), os.Mkdir(record, 0o700))
	})
	run := finish(t, m, Request{})
	wantRun(t, run, Completed, "All of it.")
	wantText(t, notes(run), "not stored")
	_, err := newManager(t, opts).Get(run.ID)
	wantError(t, err, "no run") // rather than a completed run that reads as interrupted
}

func TestOldRunsAreRemoved(t *testing.T) {
	opts := options(t)
	first := newManager(t, opts)
	ids := map[int]string{29: start(t, first, Request{}), 31: start(t, first, Request{})}
	first.Close()
	for days, id := range ids {
		must(t, os.Chtimes(filepath.Join(opts.StateDir, "runs", id), time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	m := newManager(t, opts)
	start(t, m, Request{})
	m.Close()
	if listed := fmt.Sprint(m.Recent(5)); !strings.Contains(listed, ids[29]) || strings.Contains(listed, ids[31]) {
		t.Errorf("of %v, these are left: %s", ids, listed)
	}
}

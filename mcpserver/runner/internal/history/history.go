// Package history answers for the runs in a state folder, whichever server ran
// them: their records, conversations and changes.
//
// Reading a run changes nothing on disk. Only the methods that say so collect
// changes, write in a user's folder or delete. The package checks no permission,
// and its errors are not cleaned.
package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roster/mcpserver/runner/internal/store"
	"roster/security"
	"roster/workspace/changes"
)

// A History is the runs of one state folder. It is safe for concurrent use.
type History struct {
	Store  *store.Store
	Sets   changes.Store
	filter func() *security.Filter
}

// New returns the history in stateDir, which may be empty, without touching the disk.
// Sets.Filter returns the filter that a run in a folder has.
func New(stateDir string, sets changes.Store, filter func() *security.Filter) *History {
	return &History{Store: store.New(stateDir), Sets: sets, filter: filter}
}

// Load reads a stored run, as Interrupted if its server died.
func (h *History) Load(id string) (store.Record, error) {
	if err := security.ValidateArgument("run_id", id); err != nil {
		return store.Record{}, err
	}
	record, live, err := h.Store.Load(id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return record, fmt.Errorf("no run %q; get_run without a run_id lists the recent ones, and runs are kept for at most %d days", id, int(MaxAge.Hours())/24)
	case err != nil:
		return record, fmt.Errorf("cannot read run %s: %w", id, err)
	case !live && Status(record.Status) == Running:
		record.Status, record.Error = string(Interrupted), "the server died before the run ended; the output is what it had stored by then"
	}
	return record, nil
}

// Wait returns a run once it has ended, or as it stands when ctx is done. If
// onOutput is not nil, it gets the output as it is stored.
func (h *History) Wait(ctx context.Context, id string, onOutput func(string)) (Run, error) {
	follower := Follower{OnOutput: onOutput}
	for {
		last := ctx.Err() != nil
		// The record is read first: if it is final, so is the output after it.
		record, err := h.Load(id)
		if err != nil {
			return Run{}, err
		}
		if last = last || Status(record.Status) != Running; last || onOutput != nil {
			output, err := h.Store.Output(id, 0)
			if err != nil {
				return Run{}, fmt.Errorf("cannot read the output of run %s: %w", id, err)
			}
			if follower.Show(output); last {
				return RunOf(record, output), nil
			}
		}
		select {
		case <-time.After(store.SaveEvery):
		case <-ctx.Done():
		}
	}
}

package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/life"
)

// Get returns a run as it stands, whichever server on this state folder ran it.
func (m *Manager) Get(id string) (Run, error) { return m.Wait(expired(), id, nil) }

// Wait returns a run once it has ended or, with no error, as it stands when ctx
// is done. It never cancels the run.
//
// If onOutput is not nil it gets the output in order, from its beginning, on
// the caller's goroutine; the pieces add up to the Output that is returned,
// apart from colour and reasoning that was taken back. A slow onOutput does not slow the run.
func (m *Manager) Wait(ctx context.Context, id string, onOutput func(delta string)) (Run, error) {
	run, err := m.wait(ctx, id, onOutput)
	if err != nil {
		return run, err
	}
	return m.history.WithChanges(run), nil
}

// wait is Wait, without the run's changes.
func (m *Manager) wait(ctx context.Context, id string, onOutput func(delta string)) (Run, error) {
	if run := m.inMemory(id); run != nil {
		return run.Wait(ctx, onOutput), nil
	}
	run, err := m.history.Wait(ctx, id, onOutput)
	return run, m.cleanError(err)
}

// current is Get, without the run's changes.
func (m *Manager) current(id string) (Run, error) { return m.wait(expired(), id, nil) }

func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// Cancel stops a run, on this server or another, and then waits a few seconds
// for its end. A run that has already ended is returned unchanged.
func (m *Manager) Cancel(ctx context.Context, id string) (Run, error) {
	if run := m.inMemory(id); run != nil {
		run.Cancel(life.ErrCancelled)
	} else if record, err := m.history.Load(id); err == nil && Status(record.Status) == Running {
		if err := m.history.Store.RequestCancel(id); err != nil {
			return Run{}, m.cleanError(fmt.Errorf("run %s belongs to another server, which could not be asked to stop it: %w", id, err))
		}
	}
	waiting, stop := context.WithTimeout(ctx, stopWithin)
	defer stop()
	run, err := m.Wait(waiting, id, nil)
	if run.Status == Running {
		run.Notes = append(run.Notes, "The run was told to stop, and has not yet. If the Roster that started it is suspended, it stops when that goes on.")
	}
	return run, err
}

// AddedSkills returns the ids of the skills that a run was given beside its
// agent's own, or nil if there is no such run.
func (m *Manager) AddedSkills(id string) []string {
	if run := m.inMemory(id); run != nil {
		record, _, _ := run.State()
		return record.Skills
	}
	record, _ := m.history.Load(id) // Start says what is wrong with it
	return record.Skills
}

// IDs lists the runs of any server on this state folder, newest first.
func (m *Manager) IDs() []string {
	ids := m.history.Store.IDs()
	m.mu.Lock()
	ids = slices.AppendSeq(ids, maps.Keys(m.runs))
	m.mu.Unlock()
	slices.SortFunc(ids, func(a, b string) int { return strings.Compare(b, a) })
	return slices.Compact(ids)
}

// Recent returns up to n runs of any server on this state folder, newest first
// and without their output. It passes over those that cannot be read.
func (m *Manager) Recent(n int) []Run {
	runs := []Run{}
	for _, id := range m.IDs() {
		if len(runs) >= n {
			break
		}
		if run := m.inMemory(id); run != nil {
			record, _, _ := run.State()
			runs = append(runs, m.history.WithChanges(history.RunOf(record, "")))
		} else if record, err := m.history.Load(id); err == nil {
			runs = append(runs, m.history.WithChanges(history.RunOf(record, "")))
		}
	}
	return runs
}

func (m *Manager) inMemory(id string) *admitted {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.runs[id]
}

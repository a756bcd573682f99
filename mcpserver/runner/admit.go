package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/life"
)

const (
	// Pruning reads every stored run's folder, so it waits for this much time
	// or new output.
	pruneAfterTime  = time.Minute
	pruneAfterBytes = history.MaxBytes / 16

	// The latest finished runs stay in memory, which makes paging cheap and
	// keeps them readable when the disk does not.
	maxFinishedRuns  = 64
	maxFinishedBytes = 32 << 20
)

// An admitted run is one that this process has started.
type admitted struct {
	*life.Run
	takesPlace bool // under max_runs, until it ends
}

// admit counts run against the limits and registers it, unless they or the
// want of approval refuse it. A refused run counts for nothing.
func (m *Manager) admit(run *admitted, approval func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return errors.New("the server is shutting down, and starts no more runs")
	}
	active := m.placed()
	for _, id := range active {
		if m.runs[id].First == run.First {
			return fmt.Errorf("continue_run: run %s is still running in that conversation; wait for it with get_run, then continue from it", id)
		}
	}
	limits := m.rules.Limits
	if run.takesPlace && len(active) >= limits.MaxRuns {
		slices.Sort(active)
		return fmt.Errorf("the limit on runs at once is reached (max_runs = %d); wait with get_run, or use cancel_run, on one of: %s",
			limits.MaxRuns, strings.Join(active[:min(len(active), 10)], ", "))
	}
	now := time.Now()
	for len(m.starts) > 0 && now.Sub(m.starts[0]) >= time.Minute {
		m.starts = m.starts[1:]
	}
	if len(m.starts) >= limits.RunsPerMinute {
		wait := (time.Minute - now.Sub(m.starts[0]) + time.Second - 1) / time.Second
		return fmt.Errorf("the limit on new runs is reached (runs_per_minute = %d); try again in %d s", limits.RunsPerMinute, int(wait))
	}
	if err := approval(); err != nil {
		return err
	}
	m.starts = append(m.starts, now)
	m.runs[run.ID] = run
	m.tasks.Add(1)
	return nil
}

// placed returns the ids of the runs that count under max_runs. It is called with m.mu held.
func (m *Manager) placed() (ids []string) {
	for id, run := range m.runs {
		if run.takesPlace && !run.Ended() {
			ids = append(ids, id)
		}
	}
	return ids
}

// enlist registers a member of a team, whose lead was admitted for all of them.
func (m *Manager) enlist(run *admitted) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs[run.ID] = run
	m.tasks.Add(1)
}

// awaitPlace waits until an enlisted run can have a place, and reports whether that was before ctx ended.
func (m *Manager) awaitPlace(ctx context.Context, run *admitted) bool {
	for ctx.Err() == nil {
		m.mu.Lock()
		free, retired := len(m.placed()) < m.rules.Limits.MaxRuns, m.retired
		run.takesPlace = free
		m.mu.Unlock()
		if free {
			return true
		}
		select {
		case <-retired:
		case <-ctx.Done():
		}
	}
	return false
}

// retire publishes the run's end, forgets the oldest finished runs, and reports
// whether it is time to tidy the disk.
func (m *Manager) retire(run *admitted, end life.Ending) (tidy bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	run.Publish(end)
	close(m.retired)
	m.retired = make(chan struct{})
	m.finished = append(m.finished, run)
	held := 0
	for _, r := range m.finished {
		held += r.Size()
	}
	for len(m.finished) > maxFinishedRuns || len(m.finished) > 1 && held > maxFinishedBytes {
		held -= m.finished[0].Size()
		delete(m.runs, m.finished[0].ID)
		m.finished = slices.Delete(m.finished, 0, 1)
	}

	m.unpruned += run.Size()
	if m.unpruned < pruneAfterBytes && time.Since(m.pruned) < pruneAfterTime {
		return false
	}
	m.pruned, m.unpruned = time.Now(), 0
	return true
}

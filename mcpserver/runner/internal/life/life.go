// Package life holds a run from its start to its end: its growing output, its
// notes and tool calls, its stored form, and how it ended.
//
// All that goes in is cleaned on the way. The output only grows, unless a turn
// proves to have begun with reasoning. A run's end is stored before anyone can see it.
package life

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/habit"
	"roster/mcpserver/runner/internal/history"
	"roster/security"
)

// Why a run's context ends.
var (
	ErrCancelled = errors.New("the run was cancelled")
	ErrShutdown  = errors.New("the server stopped before the run ended")
	errTimeLimit = errors.New("the run reached its time limit")
)

// Work does what a run is for, and says how that ended.
type Work func(context.Context) (history.Status, error)

// Live does the work, storing the run meanwhile, and returns its stored ending for
// [Run.Publish]. The work has a goroutine of its own, so a slow disk never holds it up.
func (r *Run) Live(ctx context.Context, work Work) Ending {
	ended := make(chan Ending, 1)
	go func() {
		var end Ending
		if fault := r.Protect(func() error { end = r.newEnding(work(ctx)); return nil }); fault != nil {
			end = Ending{history.Failed, time.Now().UTC(), r.filter.Clean(fault.Error())}
		}
		ended <- end
	}()
	end := r.keepStoring(ended)
	r.finishStoring(end)
	return end
}

// Converse lets talk write to the run, for no longer than limit, and returns the
// status and the error that this gives the run. Turns are held once habits shows the need.
func (r *Run) Converse(ctx context.Context, limit time.Duration, options security.StreamOptions, habits habit.File, talk func(context.Context, backend.Sink) error) (history.Status, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeLimit)
	defer cancel()
	options.HoldTurn = options.HoldTurn || habits.Read() == habit.Unmarked
	out := &sink{Run: r, options: options, habits: habits}
	err := r.Protect(func() error { return talk(ctx, out) })
	cause := context.Cause(ctx)
	backend.NoteHiddenCalls(out, out.EndTurn().Calls)
	if out.called && !out.worked { // a CLI reports success even then, and a model may answer as if it had looked
		r.Notef("Every tool call was denied or failed, so the task may not have been done, whatever the answer says.")
	}
	switch {
	case errors.Is(cause, errTimeLimit) && errors.Is(err, backend.ErrWaiting):
		return history.TimedOut, fmt.Errorf("%w (run_timeout = %q) and was stopped; %w", cause, limit, err)
	case errors.Is(cause, errTimeLimit):
		return history.TimedOut, fmt.Errorf("%w (run_timeout = %q) and was stopped", cause, limit)
	case cause != nil || err != nil:
		return Stopped(ctx, history.Failed, err)
	case out.written == 0:
		r.Notef("The runner finished without giving any answer.")
	}
	return history.Completed, nil
}

// Protect calls f and turns a panic into an error, so that a fault in one run
// does not end the server and the other runs with it.
func (r *Run) Protect(f func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("internal error in Roster: %v", v)
			r.log.Error("recovered from a panic", "error", r.filter.Clean(err.Error()), "stack", string(debug.Stack()))
		}
	}()
	return f()
}

// Stopped returns how a run ends whose context is done, or else status and err.
func Stopped(ctx context.Context, status history.Status, err error) (history.Status, error) {
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, ErrCancelled):
		return history.Cancelled, nil
	case cause != nil:
		return history.Interrupted, cause
	}
	return status, err
}

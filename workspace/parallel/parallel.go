// Package parallel spreads work over the cores. A job's panic is raised again in
// the goroutine that waits for it, since only there can a caller recover.
package parallel

import (
	"context"
	"sync/atomic"
)

// Each calls work for each i below n, in rising order of i, on several
// goroutines. Calls that have the same worker, a number below workers, never overlap.
func Each(n, workers int, work func(worker, i int)) {
	pool := newPool(min(n, workers))
	defer pool.Stop()
	var taken atomic.Int64
	for worker := range min(n, workers) {
		pool.Do(func() {
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				work(worker, i)
			}
		})
	}
}

// A Group is jobs that may fail. Its context ends with the first error.
type Group struct {
	context.Context
	pool *Pool
	fail context.CancelCauseFunc
}

// Run calls job, which may add others to its group, and waits for all. It
// returns the first error, or else the cause of ctx's end.
func Run(ctx context.Context, job func(*Group) error) error {
	g := &Group{pool: NewPool()}
	g.Context, g.fail = context.WithCancelCause(ctx)
	defer g.fail(nil)
	g.Do(func() error { return job(g) })
	g.pool.Stop()
	return context.Cause(g)
}

// Do adds a job. It runs even after a failure, since it may have something to close.
func (g *Group) Do(job func() error) {
	g.pool.Do(func() {
		if err := job(); err != nil {
			g.fail(err)
		}
	})
}

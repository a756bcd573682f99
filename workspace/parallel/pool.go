package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// A Pool runs jobs on every core. A job may add further jobs, which is why this
// is no errgroup: with a limit, that would deadlock.
type Pool struct {
	jobs     chan func()
	pending  sync.WaitGroup
	panicked atomic.Value
}

// NewPool starts a Pool's workers.
func NewPool() *Pool {
	const maxWorkers = 8 // more only wait on the kernel's locks
	return newPool(min(runtime.GOMAXPROCS(0), maxWorkers))
}

func newPool(workers int) *Pool {
	const queued = 256
	p := &Pool{jobs: make(chan func(), queued)}
	for range workers {
		go func() {
			for job := range p.jobs {
				p.run(job)
			}
		}()
	}
	return p
}

// Do queues job, or runs it at once if the queue is full.
func (p *Pool) Do(job func()) {
	p.pending.Add(1)
	select {
	case p.jobs <- job:
	default:
		p.run(job)
	}
}

func (p *Pool) run(job func()) {
	defer func() {
		if cause := recover(); cause != nil {
			p.panicked.CompareAndSwap(nil, fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		}
		p.pending.Done()
	}()
	job()
}

// Wait returns when no job is left. If one panicked, so does Wait, since only
// there can the caller recover. A job must not call it.
func (p *Pool) Wait() {
	p.pending.Wait()
	if cause := p.panicked.Load(); cause != nil {
		panic(cause)
	}
}

// Stop is Wait, and ends the workers.
func (p *Pool) Stop() {
	defer close(p.jobs)
	p.Wait()
}

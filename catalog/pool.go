package catalog

import (
	"runtime"
	"sync"
)

// A pool runs jobs on every core. A job may add further jobs.
type pool struct {
	jobs    chan func()
	pending sync.WaitGroup
}

func (p *pool) start() {
	const queued, maxWorkers = 256, 8 // more workers only wait on the kernel's locks
	p.jobs = make(chan func(), queued)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		go func() {
			for job := range p.jobs {
				job()
				p.pending.Done()
			}
		}()
	}
}

// do queues job, or runs it at once if the queue is full.
func (p *pool) do(job func()) {
	p.pending.Add(1)
	select {
	case p.jobs <- job:
	default:
		job()
		p.pending.Done()
	}
}

// wait returns when no job is left. A job must not call it.
func (p *pool) wait() { p.pending.Wait() }

func (p *pool) stop() {
	p.wait()
	close(p.jobs)
}

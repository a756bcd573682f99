package catalog

import (
	"runtime"
	"sync"

	"github.com/sourcegraph/conc/panics"
)

// A pool runs jobs on every core. A job may add further jobs.
type pool struct {
	jobs    chan func()
	pending sync.WaitGroup
	caught  panics.Catcher
}

func (p *pool) start() {
	const queued, maxWorkers = 256, 8 // more workers only wait on the kernel's locks
	p.jobs = make(chan func(), queued)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		go func() {
			for job := range p.jobs {
				p.run(job)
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
		p.run(job)
	}
}

func (p *pool) run(job func()) {
	p.caught.Try(job)
	p.pending.Done()
}

// wait returns when no job is left. If one panicked, so does wait, since only
// there can the caller recover. A job must not call it.
func (p *pool) wait() {
	p.pending.Wait()
	p.caught.Repanic()
}

func (p *pool) stop() {
	p.wait()
	close(p.jobs)
}

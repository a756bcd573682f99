package life

import (
	"errors"
	"time"

	"roster/mcpserver/runner/internal/store"
)

// BeginStoring puts the run on disk. If it cannot be, the run goes on with a note.
func (r *Run) BeginStoring(runs *store.Store) {
	record, _, resume := r.State()
	var err error
	if r.stored, err = runs.Create(record, resume); err != nil {
		r.noteNotStored(err)
	}
}

// keepStoring saves the run at intervals until it has ended.
func (r *Run) keepStoring(ended <-chan Ending) Ending {
	if r.stored == nil {
		return <-ended
	}
	ticker := time.NewTicker(store.SaveEvery)
	defer ticker.Stop()
	for {
		select {
		case end := <-ended:
			return end
		case <-ticker.C:
			// A failure here costs nothing if a later save succeeds.
			_ = r.Protect(func() error { return r.stored.Save(r.State()) })
			if r.stored.CancelRequested() {
				r.Cancel(ErrCancelled)
			}
		}
	}
}

// finishStoring saves the run's end. This comes before the end is published,
// so that whoever has seen it can count on any other server seeing it too.
func (r *Run) finishStoring(end Ending) {
	if r.stored == nil {
		return
	}
	record, output, resume := r.State()
	end.apply(&record)
	var err error
	// Windows cannot replace a file while another server is reading it.
	for attempt := range 4 {
		time.Sleep(time.Duration(attempt) * 20 * time.Millisecond)
		if err = r.Protect(func() error { return r.stored.Save(record, output, resume) }); err == nil {
			r.stored.Close()
			return
		}
	}
	if record.Proposal == record.ID { // its earlier record is the way to its changes
		r.stored.Close()
		r.Notef("The end of this run is not stored, so it will later read as interrupted. Its changes can still be applied and undone: %v", err)
		return
	}
	r.stored.Discard()
	r.noteNotStored(err)
}

func (r *Run) noteNotStored(err error) {
	r.Notef("This run is not stored, so only this server can show it, and only for a while: %v", err)
	if !errors.Is(err, store.ErrNoFolder) {
		r.log.Warn("cannot store a run", "run", r.ID, "error", r.filter.Clean(err.Error()))
	}
}

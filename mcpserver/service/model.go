package service

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"roster/search/meaning"
)

// A model is the embedding model as it was found in its folder at one time.
// With none installed it is the zero value.
type model struct {
	*meaning.Model       // nil if it could not be opened
	fault          error // why it cannot be used
	// unrelated is the cosine that it gives texts with nothing in common.
	unrelated float32
	phrases   atomic.Pointer[meaning.Vectors] // read through library.phraseVectors
}

// closeness puts one of the model's cosines on the default model's scale.
func (m *model) closeness(cosine float32) float32 { return (cosine - m.unrelated) / (1 - m.unrelated) }

func (m *model) usable() bool { return m.Model != nil && m.fault == nil }

// modelFolder keeps the folder's model open.
type modelFolder struct {
	dir string // empty if there is none

	mu      sync.Mutex
	current *model // nil until it is first asked for
	closed  bool
}

// get returns the model, without looking at the folder again.
func (f *modelFolder) get() *model {
	f.mu.Lock()
	m := f.current
	f.mu.Unlock()
	if m == nil {
		return f.refresh()
	}
	return m
}

// refresh returns the folder's model. It is the same one as before unless that
// has been installed, replaced or removed since.
func (f *modelFolder) refresh() *model {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := f.current
	if f.closed || old != nil && old.Model != nil && !old.Stale() {
		return old
	}
	next := openModel(f.dir)
	if old != nil && old.Model == nil && next.Model == nil && (old.fault == nil) == (next.fault == nil) {
		return old
	}
	if old != nil && old.Model != nil {
		old.Close()
	}
	f.current = next
	return next
}

// require is refresh for a caller that cannot do without the model.
func (f *modelFolder) require() (*model, error) {
	m := f.refresh()
	if m.usable() {
		return m, nil
	}
	return nil, cmp.Or(m.fault, meaning.ErrNoModel)
}

func (f *modelFolder) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current != nil && f.current.Model != nil {
		f.current.Close()
	}
	f.closed, f.current = true, &model{}
}

func openModel(dir string) *model {
	if dir == "" {
		return &model{}
	}
	opened, err := meaning.Open(dir)
	switch {
	case errors.Is(err, meaning.ErrNoModel):
		return &model{}
	case err != nil:
		return &model{fault: err}
	}
	// Damaged weights would give wrong results, and no error. A faulty model stays
	// open, so that it is checked again only when it changes.
	m := &model{Model: opened}
	if _, m.fault = meaning.Status(dir); m.fault == nil && opened.Info().Name != meaning.DefaultModel {
		m.unrelated, m.fault = measureUnrelated(opened)
	}
	return m
}

// measureUnrelated finds where a model's cosines start. Ranking and fit are set
// for the default model, whose start at 0, but some models give any two texts 0.7.
func measureUnrelated(m *meaning.Model) (float32, error) {
	vectors, err := m.Embed(context.Background(),
		meaning.Text{Text: "reconcile the quarterly accounts"},
		meaning.Text{Text: "why do swallows migrate in autumn"},
		meaning.Text{Text: "compiler warns of an unused variable"})
	if err != nil {
		return 0, err
	}
	var sum float32
	for i, v := range vectors {
		for j, x := range vectors[(i+1)%len(vectors)] {
			sum += x * v[j]
		}
	}
	const most = 0.95 // of a model that tells nothing apart
	return min(max(sum/float32(len(vectors)), 0), most), nil
}

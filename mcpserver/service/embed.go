package service

import (
	"context"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"roster/search/meaning"
)

const (
	// checkModelEvery is how often a server looks whether its model has been
	// installed, replaced or removed.
	checkModelEvery = time.Second

	// So few missing vectors are made on the spot, in at most so long, so that
	// one new file does not turn search back to words.
	fewTexts     = 32
	fewTextsTime = time.Second
)

// A ModelStatus describes the installed model, and how far it has got with the catalog.
type ModelStatus struct {
	meaning.Info
	Entries, Embedded int  // agents and skills
	HasPhrasebook     bool // without its vectors, the phrasebook is read by words
}

// ModelStatus checks the model. With none, the error is [meaning.ErrNoModel].
func (s *Service) ModelStatus() (ModelStatus, error) {
	m, err := s.library.models.require()
	if err != nil {
		return ModelStatus{}, err
	}
	status := ModelStatus{Info: m.Info(), HasPhrasebook: s.library.phraseVectors(m).Missing() == 0}
	for _, p := range s.library.current().pools() {
		p.index()
		missing := p.vectorsBy(m).missing
		status.Entries += p.size
		status.Embedded += p.size - max(missing[head], missing[opening])
	}
	return status, nil
}

// Embed stores the vectors that the catalog and the phrasebook lack, and returns how
// many texts it embedded. It tells progress what share of the work is done, from
// 0 to 1.
func (s *Service) Embed(ctx context.Context, progress func(share float64)) (embedded int, err error) {
	m, err := s.library.models.require()
	if err != nil {
		return 0, err
	}
	return s.library.embed(ctx, m, s.library.current(), progress)
}

// An embedStep is a list of texts to embed.
type embedStep struct {
	work float64 // in heads
	fill func(progress func(done, total int)) (embedded int, err error)
}

// embed fills in a snapshot's vectors and the phrasebook's, those that help most first.
func (l *library) embed(ctx context.Context, m *model, snap *snapshot, progress func(share float64)) (embedded int, err error) {
	const phraseWork, openingWork = 0.25, 4
	var steps []embedStep
	var all, done float64
	add := func(step embedStep) { steps, all = append(steps, step), all+step.work }
	addPools := func(which part, workEach float64) {
		for _, p := range snap.pools() {
			if p.size > 0 && slices.Contains(p.parts(), which) {
				add(embedStep{workEach * float64(p.size), func(progress func(int, int)) (int, error) { return l.fill(ctx, m, p, which, progress) }})
			}
		}
	}
	addPools(head, 1)
	add(embedStep{phraseWork * float64(l.phrasebook().Len()), func(progress func(int, int)) (int, error) { return l.fillPhrases(ctx, m, progress) }})
	addPools(opening, openingWork)

	for _, step := range steps {
		n, err := step.fill(func(have, total int) { progress((done + step.work*float64(have)/float64(total)) / all) })
		if err != nil {
			return embedded, err
		}
		embedded, done = embedded+n, done+step.work
	}
	return embedded, nil
}

// embedFew fills in a pool's vectors if it lacks only a few.
func (l *library) embedFew(p *pool) {
	m := l.models.get()
	if !m.usable() {
		return
	}
	p.index()
	ctx, cancel := context.WithTimeout(context.Background(), fewTextsTime)
	defer cancel()
	for _, which := range p.parts() {
		switch missing := p.vectorsBy(m).missing[which]; {
		case missing > fewTexts:
			return
		case missing > 0:
			_, _ = l.fill(ctx, m, p, which, nil) // a search says what came of it
		}
	}
}

// keepEmbedded embeds the latest snapshot with the latest model, starting over
// whenever either changes, until ctx ends.
func (l *library) keepEmbedded(ctx context.Context) {
	var job sync.WaitGroup
	cancel := func() {}
	defer func() {
		cancel()
		job.Wait()
	}()
	ticker := time.NewTicker(checkModelEvery)
	defer ticker.Stop()
	var lastModel *model
	var lastSnap *snapshot
	survive := survivor(l.log)
	for {
		if m, snap := l.models.refresh(), l.latest.Load(); m != lastModel || snap != lastSnap {
			cancel()
			job.Wait()
			l.warn(m.fault)
			if lastModel, lastSnap = m, snap; m.usable() && snap != nil {
				jobCtx, cancelJob := context.WithCancel(ctx)
				cancel = cancelJob
				job.Go(func() { survive(func() { l.embedInBackground(jobCtx, m, snap) }) })
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (l *library) embedInBackground(ctx context.Context, m *model, snap *snapshot) {
	if _, err := l.embed(ctx, m, snap, func(float64) {}); err == nil {
		l.log.Info("vectors ready", "model", m.Info().Name)
		debug.FreeOSMemory()
	}
}

package catalog

import (
	"context"
	"slices"
	"time"
)

const (
	// glanceEvery is how often Watch looks whether the sources' own folders have
	// appeared, gone or been replaced, which no notification tells.
	glanceEvery = time.Second
	// settleTime lets an editor or a checkout finish a burst of writes.
	settleTime = 100 * time.Millisecond
	// restPerEntry spaces full passes by the size of the sources. A pass costs
	// about 5 µs for each entry of a folder, so this holds it to 2% of a core.
	restPerEntry = 250 * time.Microsecond
	minRest      = 2 * time.Second
	// notifiedRest slows the passes when notifications come too. They go on for
	// the file systems that send none, such as network shares.
	notifiedRest = 12
)

// Watch calls changed with each new snapshot, until ctx ends. It starts from
// the snapshot that Load last returned.
//
// On Linux the kernel reports changes, and they show within about a second at
// any size. Elsewhere, and past the system's limit on watches, Watch polls: every
// two to four seconds for up to a few thousand files, and more slowly beyond
// that, so as to stay within about 2% of a core.
func (l *Loader) Watch(ctx context.Context, changed func(*Store)) {
	n := &notifier{}
	defer n.close()
	l.watch(ctx, n, changed)
}

func (l *Loader) watch(ctx context.Context, n *notifier, changed func(*Store)) {
	l.mu.Lock()
	last := l.last
	l.mu.Unlock()

	glance := time.NewTicker(glanceEvery)
	defer glance.Stop()
	var settled <-chan time.Time // not nil while a reload is due
	unwatched := true            // a change could have come before its folder was watched
	var finished time.Time
	var took time.Duration
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-n.events():
			n.note(event)
			if settled == nil { // under a stream of changes, spend at most half the time reloading
				settled = time.After(max(settleTime, min(took, glanceEvery)))
			}
			continue
		case <-n.overflows():
			n.close()
		case <-settled:
		case <-glance.C:
			if !slices.EqualFunc(last.plans, planSources(l.options), plan.same) {
				n.close()
			} else if !unwatched && time.Since(finished) < rest(last.visited, n.active()) {
				continue
			}
		}

		if finished.IsZero() {
			n.cover(last.folders)
		}
		started := time.Now()
		next := l.load()
		took, finished, settled = time.Since(started), time.Now(), nil
		unwatched = n.cover(next.folders)
		if next.store != last.store && ctx.Err() == nil {
			changed(next.store)
		}
		last = next
	}
}

func rest(visited int64, notified bool) time.Duration {
	d := time.Duration(visited) * restPerEntry
	if notified {
		d *= notifiedRest
	}
	return max(d, minRest)
}

package service

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"roster/catalog"
	"roster/search"
	"roster/security"
)

const (
	// handshakeHeadStart delays loading, which takes every core, until a host's
	// handshake is over. A call that needs the catalog loads it at once.
	handshakeHeadStart = 30 * time.Millisecond
	maxLoggedProblems  = 5
	largeCatalog       = 25_000 // entries, from which the live heap passes about 100 MiB
)

// snapshot is one version of the catalog, with its indexes. A request takes
// one snapshot and uses no other.
type snapshot struct {
	*catalog.Store
	agents, skills *pool
}

func (l *library) newSnapshot(store *catalog.Store) *snapshot {
	agents, skills := store.Agents(), store.Skills()
	return &snapshot{
		Store: store,
		agents: l.newPool(store, "agent", len(agents), func(i int) member {
			return member{&agents[i].Entry, agents[i].Guarded, agents[i].Router, &agents[i].Limits.Tools}
		}),
		skills: l.newPool(store, "skill", len(skills), func(i int) member { return member{Entry: &skills[i].Entry} }),
	}
}

func (s *snapshot) pools() [2]*pool { return [2]*pool{s.agents, s.skills} }

// defaultPrefer are the sources that a user wrote or chose one by one.
var defaultPrefer = []string{"project", "user"}

// UnknownSources returns the names in prefer that no source has. The default
// ones are known even where their folders do not exist.
func UnknownSources(prefer []string, sources []catalog.Source) []string {
	known := slices.Concat(defaultPrefer, sourceNames(sources))
	return slices.DeleteFunc(slices.Clone(prefer), func(name string) bool { return containsFold(known, name) })
}

// library holds the current snapshot.
type library struct {
	options catalog.Options
	prefer  []string
	load    func() *catalog.Store
	watch   func(context.Context, func(*catalog.Store))
	filter  *security.Filter
	log     *slog.Logger
	loaded  func() bool // waits for the first load
	latest  atomic.Pointer[snapshot]

	phrasebook  func() *search.Phrasebook
	models      modelFolder
	maintained  atomic.Bool  // it reloads and embeds in the background
	lastWarning atomic.Value // a string
}

func newLibrary(opts Options, filter *security.Filter) *library {
	loader := catalog.NewLoader(opts.Catalog)
	l := &library{options: opts.Catalog, prefer: opts.Prefer, load: loader.Load, watch: loader.Watch, filter: filter, log: opts.Logger}
	l.phrasebook, l.models.dir = untilDone(search.NewPhrasebook), opts.ModelDir
	if l.prefer == nil {
		l.prefer = defaultPrefer
	}
	l.loaded = untilDone(func() bool {
		if first := l.newSnapshot(l.load()); l.latest.CompareAndSwap(nil, first) { // after a panic, a reload may come first
			l.announce(first)
		}
		return true
	})
	return l
}

// warn logs trouble with the model or its vectors, unless it is nil or a repeat.
func (l *library) warn(trouble error) {
	if trouble != nil && l.lastWarning.Swap(trouble.Error()) != trouble.Error() {
		l.log.Warn(trouble.Error())
	}
}

// current waits for the first load, and for no later one.
func (l *library) current() *snapshot {
	if l.latest.Load() == nil {
		l.loaded()
	}
	return l.latest.Load()
}

// maintain outlasts a panic in loading or indexing, since the next change to the
// catalog may remove its cause.
func (l *library) maintain(ctx context.Context) {
	l.maintained.Store(true)
	select {
	case <-time.After(handshakeHeadStart):
	case <-ctx.Done():
		return
	}
	survive := survivor(l.log)
	survive(func() { l.current().buildIndexes() })
	l.phrasebook()
	debug.FreeOSMemory() // indexing reads every body, and an idle server would keep that memory
	var embedding sync.WaitGroup
	defer embedding.Wait()
	embedding.Go(func() { l.keepEmbedded(ctx) })
	reload := func(store *catalog.Store) {
		next := l.newSnapshot(store)
		next.buildIndexes() // the old snapshot answers meanwhile
		for _, p := range next.pools() {
			l.embedFew(p)
		}
		l.latest.Store(next)
		l.announce(next)
		debug.FreeOSMemory()
	}
	for ctx.Err() == nil { // a new watch waits a second before it loads
		survive(func() { l.watch(ctx, reload) })
	}
}

func (s *snapshot) buildIndexes() {
	s.agents.index()
	s.skills.index()
}

// collectSooner trades a little time for memory, unless GOGC was set. By default
// the heap grows to twice what is live, which a large index is most of.
func collectSooner() {
	const defaultPercent, frugalPercent = 100, 20
	if chosen := debug.SetGCPercent(frugalPercent); chosen != defaultPercent {
		debug.SetGCPercent(chosen)
	}
}

// announce follows the change to a new snapshot.
func (l *library) announce(next *snapshot) {
	if len(next.Agents())+len(next.Skills()) >= largeCatalog {
		collectSooner()
	}
	l.log.Info("catalog loaded", "agents", len(next.Agents()), "skills", len(next.Skills()), "problems", len(next.Problems()))
	for _, name := range UnknownSources(l.prefer, next.Sources()) {
		l.log.Warn("prefer names no source", "name", name, "sources", sourceNames(next.Sources()))
	}
	skipped := skipped(next.Problems())
	for _, problem := range skipped[:min(len(skipped), maxLoggedProblems)] {
		l.log.Warn("skipped", "problem", problem.String())
	}
	if len(skipped) > maxLoggedProblems {
		l.log.Warn("more was skipped; roster check lists it all", "skipped", len(skipped))
	}
}

// skipped returns the problems that cost an entry, a file or a source.
func skipped(problems []catalog.Problem) []catalog.Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p catalog.Problem) bool { return !p.Skipped })
}

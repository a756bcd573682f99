package catalog

import (
	"fmt"
	"slices"
	"sync"

	"roster/catalog/internal/discover"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/vfa"
	"roster/workspace"
	"roster/workspace/remote"
)

// Options say where to look.
type Options struct {
	// Catalogs are the folders to read, in order of precedence. With none, the
	// loader finds its own sources, and serves the starter catalog last.
	Catalogs []string
	// HostFolders adds the sources that the loader finds to those in Catalogs.
	HostFolders bool
	// Added lists the catalogs from git, which come after all the other sources.
	// It is called at each load, and may be nil. Its error becomes a Problem.
	Added func() ([]remote.Catalog, error)
	// WorkDir is where the search for a project starts, and what relative
	// Catalogs are relative to.
	WorkDir string
	// HomeDir holds the user's host folders. If it is empty, there are none.
	HomeDir string
	// Environ has the variables by which a host names the project, when WorkDir
	// is none, or moves its own folder.
	Environ []string
	// Roots are the project if nothing else names one. They may be nil.
	Roots *workspace.Roots
	// Guarded agents run only once a person agrees. Excluded entries are in no
	// Store. Both hold for an entry's identical copies too.
	Guarded, Exclude Patterns
}

// Load reads the sources once.
func Load(options Options) *Store { return NewLoader(options).Load() }

// A Loader reads the same sources again and again. It is safe for concurrent use.
type Loader struct {
	options Options

	mu   sync.Mutex
	last loaded
}

// loaded is the outcome of one Load.
type loaded struct {
	store *Store
	plans []plan
	pass  *scan.Pass
}

// NewLoader returns a Loader. It does not touch the disk.
func NewLoader(options Options) *Loader {
	options.Catalogs = slices.Clone(options.Catalogs)
	return &Loader{options: options}
}

// Load returns a snapshot of the sources. A later call reads only the files
// that have changed, and returns the same Store if none has.
func (l *Loader) Load() *Store { return l.load().store }

func (l *Loader) load() loaded {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := loaded{l.last.store, planSources(l.options), scan.NewPass(l.last.pass)}
	defer next.pass.End()

	origins := openSources(next.pass, next.plans)
	if len(l.options.Catalogs) == 0 {
		origins = append(origins, openStarter(origins))
	}
	for _, o := range origins {
		o.read(next.pass)
	}
	if next.store == nil || next.pass.Digest.Load() != l.last.pass.Digest.Load() {
		next.store = newStore(origins, l.options)
	}
	l.last = next
	return next
}

// An origin is what the entries of one source share.
type origin struct {
	scan.Source
	kind     string
	added    remote.Catalog    // if it is from git; this keeps its folder from being cleared away
	served   map[scan.Kind]int // how many of its items are no copies
	leftOut  map[string]bool   // as in policy
	vfa      vfa.Catalog
	verified sync.Map // the Integrity of each fileVersion that has been hashed
}

func (o *origin) read(pass *scan.Pass) {
	if o.kind != kindVFA {
		discover.Read(pass, &o.Source)
	} else if o.Root != nil {
		o.vfa = vfa.Read(pass, &o.Source)
	}
	if o.kind == kindFolder && len(o.Items)+len(o.Problems) == 0 {
		o.Warn(o.Dir, "", problem.New("the folder holds no agent or skill", "name the folder that has the agent files or SKILL.md folders in it"))
	}
	pass.Digest.Add(scan.Checksum([...]string{o.Name, o.kind, o.Dir, fmt.Sprint(o.added.Choice)}))
	for _, p := range slices.Concat(o.Problems, o.Remarks) {
		pass.Digest.Add(scan.Checksum(p))
	}
}

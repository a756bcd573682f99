// Package remote installs catalogs from git repositories, each pinned to a
// commit in a lock file.
//
// A commit's files are written once, to a folder of their own, and a change
// takes effect when the lock file is replaced. So a reader needs no git and
// sees one commit or the other, whenever a writer is killed. Nothing is checked
// out, and neither a repository nor a lock file is trusted.
//
// The package knows where a catalog's files are, not what is in them.
package remote

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
)

// A Store is one user's catalogs.
type Store struct {
	LockFile string // need not exist
	Dir      string // holds the files; several lock files may share it
}

// The entries of a Store's Dir.
const (
	commitsDir  = "commits"    // a folder for each pin
	inUseSuffix = ".in-use"    // beside such a folder: its readers hold a shared lock on this
	scratchDir  = "scratch"    // downloads, and folders on their way in or out
	turnFile    = "turn"       // locked by the one Change that is open
	usersFile   = "lock-files" // the paths of the lock files that use Dir, one to a line
)

// A Catalog is a pin, and the place of its files.
type Catalog struct {
	Pin
	Dir     string   // does not exist if the pin is not installed
	LeftOut []string // what a fetch did not write, each with the reason

	inUse  *flock.Flock // the garbage collector releases it
	folder string       // holds Dir; after a download it is a scratch folder, which Commit moves into place
}

// Installed reports whether the catalog's files are there.
func (c Catalog) Installed() bool {
	_, err := os.Stat(c.Dir)
	return err == nil
}

// folder is named after all that decides its content.
func (s Store) folder(p Pin) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{p.Name, p.URL, p.Path, p.Commit}))
	return filepath.Join(s.Dir, commitsDir, fmt.Sprintf("%s-%x", p.ShortCommit(), sum[:6]))
}

// in returns p as it lies in folder. The last names of its Dir are those of a
// clone's, since they tell a loader what the files are.
func (p Pin) in(folder string) Catalog {
	return Catalog{Pin: p, Dir: filepath.Join(folder, p.Name, filepath.FromSlash(p.Path)), folder: folder}
}

func (s Store) pins() ([]Pin, error) {
	pins, err := ReadLock(s.LockFile)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return pins, err
}

// Follow returns a function that lists the catalogs as the lock file has them
// then. While the file is broken, the error comes with the last good list.
//
// No process clears a catalog's folder away while a Catalog from that function
// is reachable. The function is safe for concurrent use.
func (s Store) Follow() func() ([]Catalog, error) {
	var mu sync.Mutex
	var last []Catalog
	return func() ([]Catalog, error) {
		mu.Lock()
		defer mu.Unlock()
		var tried []Pin
		for {
			pins, err := s.pins()
			if err != nil || tried != nil && samePins(pins, tried) {
				return last, err
			}
			var next []Catalog
			for _, p := range pins {
				next = append(next, s.hold(p, last))
			}
			if last = next; !slices.ContainsFunc(next, func(c Catalog) bool { return c.inUse == nil }) {
				return last, nil
			}
			tried = pins // an update may have just cleared one away, so look again
		}
	}
}

// hold marks p's folder as in use, unless one of held does.
func (s Store) hold(p Pin, held []Catalog) Catalog {
	if i := slices.IndexFunc(held, func(c Catalog) bool { return c.Equal(p) && c.inUse != nil }); i >= 0 {
		return held[i]
	}
	folder := s.folder(p)
	c, inUse := p.in(folder), flock.New(folder+inUseSuffix)
	if !c.Installed() {
		return c
	}
	// Where there are no locks to be had, nothing is cleared away either.
	if ok, _ := inUse.TryRLock(); ok && c.Installed() {
		c.inUse = inUse
	}
	return c
}

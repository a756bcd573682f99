package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"roster/workspace/atomicfile"
)

// A Change replaces a Store's catalogs, all at once or not at all. Only one is
// open at a time, in all processes. It is not safe for concurrent use.
type Change struct {
	Before []Catalog // as the lock file had them when the change began

	store   Store
	environ []string
	limits  limits
	turn    *flock.Flock
	logins  map[string]*url.Userinfo // by URL
}

// Begin opens a change, in which git runs with environ. If another is open, it
// calls waiting and waits. The caller closes the change.
func (s Store) Begin(ctx context.Context, environ []string, waiting func()) (*Change, error) {
	if s.LockFile == "" || s.Dir == "" {
		return nil, errors.New("there is no home folder to keep catalogs in; give --config and --state-dir")
	}
	c := &Change{store: s, environ: environ, limits: defaultLimits, turn: flock.New(filepath.Join(s.Dir, turnFile)), logins: map[string]*url.Userinfo{}}
	if err := os.MkdirAll(filepath.Join(s.Dir, commitsDir), 0o700); err != nil {
		return nil, err
	}
	ok, err := c.turn.TryLock()
	if !ok && err == nil {
		waiting()
		_, err = c.turn.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	pins, err := s.pins()
	if err != nil {
		return nil, errors.Join(err, c.turn.Unlock())
	}
	for _, p := range pins {
		c.Before = append(c.Before, p.in(s.folder(p)))
	}
	return c, nil
}

// Commit makes catalogs the store's. Each is from Before or from Fetch.
func (c *Change) Commit(catalogs []Catalog) error {
	s, pins := c.store, pinsOf(catalogs)
	if err := checkPins(pins); err != nil {
		return err
	}
	if now, err := s.pins(); err != nil || !samePins(now, pinsOf(c.Before)) {
		return fmt.Errorf("%s was edited meanwhile, so nothing was changed; run the command again", s.LockFile)
	}
	if err := s.register(); err != nil {
		return err
	}
	for _, next := range catalogs {
		if err := c.install(next); err != nil {
			return err
		}
	}
	if samePins(pins, pinsOf(c.Before)) {
		return nil
	}
	return writeLock(s.LockFile, pins)
}

// install moves a downloaded catalog into its place, and a damaged one out of the way.
func (c *Change) install(next Catalog) error {
	folder := c.store.folder(next.Pin)
	if next.folder == folder {
		return nil
	}
	trash, err := c.scratch()
	if err != nil {
		return err
	}
	if _, err := os.Lstat(folder); err == nil {
		if err := robustio.Rename(folder, filepath.Join(trash, "damaged")); err != nil {
			return err
		}
	}
	err = robustio.Rename(next.folder, folder)
	atomicfile.SyncFolder(os.Open(filepath.Dir(folder)))
	return err
}

func samePins(a, b []Pin) bool { return slices.EqualFunc(a, b, Pin.Equal) }

func pinsOf(catalogs []Catalog) (pins []Pin) {
	for _, c := range catalogs {
		pins = append(pins, c.Pin)
	}
	return pins
}

// Close ends the change, and clears away the folders that no lock file names
// and no process reads. What it cannot remove is left for the next change.
func (c *Change) Close() {
	c.sweep()
	_ = os.RemoveAll(filepath.Join(c.store.Dir, scratchDir))
	_ = c.turn.Unlock() // the system does, at the latest
}

// scratch returns a new folder that lasts as long as the change.
func (c *Change) scratch() (string, error) {
	dir := filepath.Join(c.store.Dir, scratchDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(dir, "")
}

func (c *Change) sweep() {
	s, named := c.store, map[string]bool{}
	for _, file := range append(s.users(), s.LockFile) {
		pins, err := Store{LockFile: file}.pins()
		if err != nil {
			return // it may name any folder
		}
		for _, p := range pins {
			named[s.folder(p)] = true
		}
	}
	trash, err := c.scratch()
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(filepath.Join(s.Dir, commitsDir))
	for _, entry := range entries {
		folder := filepath.Join(s.Dir, commitsDir, strings.TrimSuffix(entry.Name(), inUseSuffix))
		if named[folder] {
			continue
		}
		inUse := flock.New(folder + inUseSuffix)
		if ok, _ := inUse.TryLock(); ok {
			_ = os.Rename(folder, filepath.Join(trash, entry.Name())) // so that a kill leaves no half of it in place
			_ = inUse.Unlock()
			_ = os.Remove(inUse.Path())
		}
	}
}

// users returns the lock files that have been committed with this Dir.
func (s Store) users() []string {
	text, _ := os.ReadFile(filepath.Join(s.Dir, usersFile)) // there is none at first
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func (s Store) register() error {
	if slices.Contains(s.users(), s.LockFile) {
		return nil
	}
	f, err := os.OpenFile(filepath.Join(s.Dir, usersFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(s.LockFile + "\n")
	return errors.Join(err, f.Close())
}

package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"roster/workspace"
	"roster/workspace/atomicfile"
)

// A journal's name ends in the phase that its move has reached. Another
// process may be reading it, which on Windows holds up a rename or a removal.
const (
	stagingSuffix  = ".staging"
	swappingSuffix = ".swapping"
)

// A journal lists the steps of a move that is under way. It is written, used
// and removed under its folder's lock, so one that the lock's holder finds was abandoned.
type journal struct {
	Format int    `json:"format"`
	Folder name   `json:"folder"`
	Set    name   `json:"set"`
	Steps  []step `json:"steps"`

	store, id string
	swapping  bool
}

func (j *journal) path() string {
	if j.swapping {
		return filepath.Join(j.store, j.id+swappingSuffix)
	}
	return filepath.Join(j.store, j.id+stagingSuffix)
}

func (j *journal) beginSwap() error {
	if err := robustio.Rename(j.path(), filepath.Join(j.store, j.id+swappingSuffix)); err != nil {
		return err
	}
	j.swapping = true
	atomicfile.SyncFolder(os.Open(j.store))
	return nil
}

// journalsOn returns the journals of moves in, above or below folder.
func (s Store) journalsOn(folder string) (journals []*journal) {
	entries, _ := os.ReadDir(s.Dir) // no store, no journals
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		j := &journal{store: s.Dir, id: strings.TrimSuffix(entry.Name(), suffix), swapping: suffix == swappingSuffix}
		// One that cannot be read names no folder, and must not stop the use of all.
		if suffix != stagingSuffix && suffix != swappingSuffix || readJSON(j.path(), j) != nil {
			continue
		}
		_, above := workspace.Within(string(j.Folder), folder)
		_, below := workspace.Within(folder, string(j.Folder))
		if above || below {
			journals = append(journals, j)
		}
	}
	return journals
}

// Recover rolls back any apply or undo in, above or below folder that was
// killed half-way, and waits for one that is still at work. Everything else
// here does so itself: Recover is for other uses of a folder, and costs one
// look at the store if there is nothing to do.
func (s Store) Recover(ctx context.Context, folder string) error {
	folder, err := canonical(folder)
	if err != nil || len(s.journalsOn(folder)) == 0 {
		return err
	}
	unlock, err := s.settle(ctx, folder)
	if err == nil {
		unlock()
	}
	return err
}

// settle returns once no move is half done in folder, and keeps any from
// starting until unlock is called.
func (s Store) settle(ctx context.Context, folder string) (unlock func(), err error) {
	if unlock, err = s.lockFolder(ctx, folder, true); err != nil {
		return nil, err
	}
	for _, j := range s.journalsOn(folder) {
		if _, isLocked := workspace.Within(folder, string(j.Folder)); !isLocked { // it is above
			unlock()
			if unlock, err = s.settle(ctx, string(j.Folder)); err != nil {
				return nil, err
			}
			unlock()
			return s.settle(ctx, folder)
		}
		var taken []step
		if j.swapping {
			taken = j.Steps // any may have been; the files tell which
		}
		if err := j.rollBack(ctx, taken); err != nil {
			unlock()
			return nil, fmt.Errorf("an apply or undo in %s was interrupted, and cannot be taken back yet: %w", j.Folder, err)
		}
	}
	return unlock, nil
}

// rollBack takes back the given steps, unless the move was committed, and
// removes the journal. It may itself be killed at any point.
func (j *journal) rollBack(ctx context.Context, taken []step) error {
	r, err := readRecord(string(j.Set))
	switch {
	case errors.Is(err, fs.ErrNotExist): // pruned, and its versions with it
		taken = nil
	case err != nil:
		return err
	case r.Move == j.id:
		return robustio.RemoveAll(j.path())
	}
	if _, err := os.Lstat(string(j.Folder)); isGone(err) && len(taken) == 0 {
		return robustio.RemoveAll(j.path())
	}
	root, err := openFolder(string(j.Folder))
	if err != nil {
		return err
	}
	defer root.Close()
	if err := removeStaged(root, j.id, j.Steps); err != nil {
		return err
	}
	if len(taken) > 0 {
		if err := j.takeBack(ctx, root, r, taken); err != nil {
			return err
		}
	}
	return robustio.RemoveAll(j.path())
}

func (j *journal) takeBack(ctx context.Context, root *os.Root, r *record, taken []step) error {
	vs, err := openVersions(filepath.Join(string(j.Set), versionsFile), os.O_RDWR, j.Steps)
	if err != nil {
		return err
	}
	defer vs.Close()
	p := newPlan(root, vs)
	var back []change
	for _, s := range taken {
		if s.To, err = p.asFarAsWritten(ctx, s); err != nil {
			return err
		}
		back = append(back, change{step: s.reversed()})
	}
	if err := p.make(ctx, back, nil); err != nil {
		return err
	}
	m := newMove(p, j.id, true)
	if err := m.stage(ctx); err != nil {
		return err
	}
	if err := m.swap(); err != nil || len(p.conflicts) == 0 {
		return err
	}
	r.Notes = append(r.Notes, noteOn("An interrupted apply or undo was taken back, but not in these files, which had been edited since",
		slices.Collect(maps.Keys(p.conflicts)))...)
	return writeJSON(filepath.Join(string(j.Set), recordFile), r)
}

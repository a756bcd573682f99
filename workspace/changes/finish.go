package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Collect finds and stores the changes of the set begun in dir, once its agent has
// stopped, and returns them. It also rolls back an apply or undo that was killed in
// their folder. Any process may call it, any number of times; after an error it can
// be tried again. If dir holds no set, the error is [fs.ErrNotExist].
func (s Store) Collect(ctx context.Context, dir string) (*Set, error) {
	dir, st, err := readStart(dir)
	if err == nil && st != nil {
		err = s.collect(ctx, dir, *st)
	}
	if err != nil {
		return nil, err
	}
	set, err := s.Open(ctx, dir)
	if err != nil || len(s.journalsOn(set.Folder())) == 0 {
		return set, err
	}
	// The changes can be read even if the folder cannot be put right.
	failure := s.Recover(ctx, set.Folder())
	if set, err = s.Open(ctx, dir); err == nil && failure != nil {
		set.record.Notes = append(set.record.Notes, fmt.Sprintf("The folder needs attention: %v.", failure))
	}
	return set, err
}

// Preview is [Store.Open], or for a set that nobody has collected, what Collect would
// find now. It leaves the set and its copy as they are, and its result is only for listing.
func (s Store) Preview(ctx context.Context, dir string) (*Set, error) {
	set, err := s.Open(ctx, dir)
	if !needsComparing(err) {
		return set, err
	}
	dir, st, startErr := readStart(dir)
	if st == nil || startErr != nil {
		return nil, cmp.Or(startErr, err)
	}
	scratch, err := os.MkdirTemp("", "roster-preview-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	r, err := s.find(ctx, dir, *st, scratch)
	if set, err := s.Open(ctx, dir); err == nil { // another process was finishing it, and deleting the copy
		return set, nil
	}
	if err != nil {
		return nil, err
	}
	return &Set{s, dir, r}, nil
}

// Finish collects a set's changes, and deletes its copy and its snapshot. If the
// copy cannot be deleted, the set works all the same, and Finish can be tried later.
func (s Store) Finish(ctx context.Context, dir string) error {
	dir, st, err := readStart(dir)
	if err != nil || st == nil {
		return err
	}
	if err := s.collect(ctx, dir, *st); err != nil {
		return err
	}
	return s.clearAway(ctx, dir, string(st.Copy))
}

// readStart returns the canonical form of dir, and its start unless it is finished.
func readStart(dir string) (_ string, st *start, err error) {
	if dir, err = canonical(dir); err != nil {
		return "", nil, err
	}
	st = new(start)
	if err = readJSON(filepath.Join(dir, startFile), st); needsComparing(err) { // if it is damaged, Begin got no further
		return dir, nil, nil
	}
	return dir, st, err
}

// collect writes the set's record, unless it has one.
func (s Store) collect(ctx context.Context, dir string, st start) error {
	if _, err := readRecord(dir); !needsComparing(err) {
		return err
	}
	unlock, err := lock(ctx, filepath.Join(dir, lockFile), true)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := readRecord(dir); !needsComparing(err) {
		return err
	}
	r, err := s.find(ctx, dir, st, dir)
	if err != nil {
		return err
	}
	return writeJSON(filepath.Join(dir, recordFile), r)
}

// find returns the record of the set begun in dir, and puts its versions in the folder into.
func (s Store) find(ctx context.Context, dir string, st start, into string) (*record, error) {
	r := &record{Format: format, Folder: st.Folder}
	snap, err := readSnapshot(dir)
	switch {
	case st.Mode == Discard || errors.Is(err, fs.ErrNotExist): // Begin did not return, so no agent started
	case errors.Is(err, errDamaged):
		r.Notes = []string{"The changes are not known, because the snapshot was damaged."}
	case err != nil:
		return nil, err
	case st.Mode == Propose && !ownsCopy(string(st.Copy), dir):
		r.Notes = []string{"The changes are lost, because the copy was removed before they were collected."}
	default:
		return r, s.compare(ctx, dir, into, st, snap, r)
	}
	return r, nil
}

// clearAway deletes what only an unfinished set needs.
func (s Store) clearAway(ctx context.Context, dir, copyPath string) error {
	unlock, err := lock(ctx, filepath.Join(dir, lockFile), true)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.releaseCopy(ctx, copyPath, dir); err != nil {
		return err
	}
	for _, spent := range []string{snapshotFile, packFile, startFile} {
		if err := os.Remove(filepath.Join(dir, spent)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

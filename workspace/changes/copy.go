package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The sets of one conversation take turns at one path for their copies. A file
// beside the copy names the set whose turn it is, so that finishing an old set
// late never deletes the copy of a new one.
const ownerSuffix = ".owner"

// claimCopy makes an empty copy for the set in dir.
func (s Store) claimCopy(ctx context.Context, path, dir string) error {
	if owner, err := os.ReadFile(path + ownerSuffix); err == nil && len(owner) > 0 {
		if err := s.clearAfter(ctx, path, string(owner)); err != nil {
			return err
		}
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("the copy cannot be made at %s, which exists", path)
	}
	unlock, err := lock(ctx, filepath.Join(s.Dir, locksFolder, copiesLock), true)
	if err != nil {
		return err
	}
	defer unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if owner, _ := os.ReadFile(path + ownerSuffix); len(owner) > 0 {
		return inUse(path, string(owner))
	}
	if err := os.WriteFile(path+ownerSuffix, []byte(dir), 0o600); err != nil {
		return errors.Join(err, os.Remove(path+ownerSuffix))
	}
	return os.Mkdir(path, 0o700)
}

// clearAfter removes a copy whose owner needs it no more.
func (s Store) clearAfter(ctx context.Context, path, owner string) error {
	if _, err := os.Stat(filepath.Join(owner, startFile)); errors.Is(err, fs.ErrNotExist) {
		return s.releaseCopy(ctx, path, owner) // the set has been pruned
	}
	if _, err := readRecord(owner); err != nil {
		return inUse(path, owner)
	}
	return s.clearAway(ctx, owner, path)
}

func inUse(path, owner string) error {
	return fmt.Errorf("the copy at %s is in use by %s, which is not finished", path, owner)
}

// ownsCopy reports whether a copy is there, and is that of the set in dir.
func ownsCopy(path, dir string) bool {
	owner, _ := os.ReadFile(path + ownerSuffix)
	info, err := os.Lstat(path)
	return string(owner) == dir && err == nil && info.IsDir()
}

// releaseCopy deletes a copy, if the set in dir owns it, and the folder above if that is then empty.
func (s Store) releaseCopy(ctx context.Context, path, dir string) error {
	if owner, _ := os.ReadFile(path + ownerSuffix); path == "" || string(owner) != dir {
		return nil
	}
	if os.RemoveAll(path) != nil {
		// Some tools make their folders read-only.
		_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(name, 0o700)
			}
			return nil
		})
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	unlock, err := lock(context.WithoutCancel(ctx), filepath.Join(s.Dir, locksFolder, copiesLock), true)
	if err != nil {
		return err
	}
	defer unlock()
	defer os.Remove(filepath.Dir(path))
	return os.Remove(path + ownerSuffix)
}

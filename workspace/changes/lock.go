package changes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// lock waits for the lock at path, making its folder if need be. The system
// releases the lock if the process dies.
func lock(ctx context.Context, path string, exclusive bool) (unlock func(), err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(path)
	try := file.TryRLockContext
	if exclusive {
		try = file.TryLockContext
	}
	if _, err := try(ctx, 5*time.Millisecond); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return func() { file.Close() }, nil
}

// lockFolder locks a user's folder. The locks of the folders above it are taken
// shared, from the top down, so two callers wait for each other exactly if one's
// folder holds the other's.
func (s Store) lockFolder(ctx context.Context, folder string, exclusive bool) (unlock func(), err error) {
	unlockAbove := func() {}
	if above := filepath.Dir(folder); above != folder {
		if unlockAbove, err = s.lockFolder(ctx, above, false); err != nil {
			return nil, err
		}
	}
	sum := sha256.Sum256([]byte(strings.ToLower(folder))) // many file systems ignore case
	unlockThis, err := lock(ctx, filepath.Join(s.Dir, locksFolder, fmt.Sprintf("%x", sum[:12])), exclusive)
	if err != nil {
		unlockAbove()
		return nil, err
	}
	return func() { unlockThis(); unlockAbove() }, nil
}

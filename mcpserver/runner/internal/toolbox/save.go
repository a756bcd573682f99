package toolbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"time"

	"github.com/goccy/go-json"
)

// maxLockWait is long for a lock that is held only to compare and rename.
const maxLockWait = 10 * time.Second

var (
	errChanged = errors.New("has changed since you read it; read it again, and redo your change on what is there now")
	errMoved   = fmt.Errorf("%w: the working folder was moved or replaced during this run; stop, and say so", ErrDenied)
)

// checkFolder fails unless the working folder's path still leads to the folder that was opened.
func (b *Box) checkFolder() error {
	return b.checkIsFolder(os.Stat(b.root.Dir()))
}

func (b *Box) checkIsFolder(info fs.FileInfo, err error) error {
	opened, openedErr := b.root.Stat(".")
	if err != nil || openedErr != nil || !os.SameFile(info, opened) {
		return errMoved
	}
	return nil
}

// digest is taken of cleaned text, so that it gives no way to guess a secret.
func digest(shown string) string {
	sum := sha256.Sum256([]byte(shown))
	return hex.EncodeToString(sum[:12])
}

// Remember takes what [Box.Seen] gave in the run that this one continues.
func (b *Box) Remember(seen map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.Copy(b.seen, seen)
}

// Forget tells the Box that a call's result has left the model's context. A file
// that the call read must be read again before write_file may replace it.
func (b *Box) Forget(name, arguments string) {
	var in readInput
	if name != readFileTool.Name || json.Unmarshal([]byte(arguments), &in) != nil {
		return
	}
	if p, err := b.locate(in.Path); err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.seen, p.rel)
	}
}

// Seen returns, by path, a digest of each file as the model last had it.
func (b *Box) Seen() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.seen)
}

// isAsSeen reports whether f is as the model last read or wrote it or, if it has
// done neither, as it was when the run began.
func (b *Box) isAsSeen(f textFile) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if seen, ok := b.seen[f.rel]; ok {
		return f.exists && seen == digest(f.shown)
	}
	return !f.exists || !f.modified.After(b.opened)
}

// save replaces the file in one step, so that a crash or a full disk leaves it as
// it was. It fails with errChanged if the file is no longer f.
func (b *Box) save(ctx context.Context, f textFile, content string) error {
	if len(content) > maxFileBytes {
		return fmt.Errorf("%s would be over the limit of %d MiB", f.name, maxFileBytes>>20)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// An edit may go into a file with changes that the model has not seen, and still has not.
	known, now := b.isAsSeen(f), digest(b.show([]byte(content)))
	return b.commit(ctx, func() error {
		err := b.replace(ctx, f, content)
		if err == nil && known {
			b.seen[f.rel] = now
		}
		return err
	})
}

func (b *Box) replace(ctx context.Context, f textFile, content string) error {
	root, err := os.OpenRoot(b.root.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	dir := path.Dir(f.rel)
	if err := b.checkIsFolder(root.Stat(".")); err != nil {
		return err
	}
	if err := root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if f.exists {
		mode = f.mode
	}
	name := path.Join(dir, ".roster-"+rand.Text())
	temp, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = temp.WriteString(content)
	if err == nil && f.exists {
		err = temp.Chmod(mode) // the umask may have taken bits away
	}
	if err = cmp.Or(err, temp.Sync(), temp.Close()); err == nil {
		err = b.renameIfUnchanged(ctx, root, name, f)
	}
	if err != nil {
		_ = root.Remove(name) // the first failure is the one to report
	}
	return err
}

// renameIfUnchanged holds a lock that every Roster takes. Another program could
// still write in the instant between the comparison and the rename.
func (b *Box) renameIfUnchanged(ctx context.Context, root *os.Root, temp string, f textFile) error {
	for start := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		unlock, busy := tryLock(root, path.Dir(f.rel))
		if !busy {
			defer unlock()
			break
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if time.Since(start) > maxLockWait {
			return fmt.Errorf("another process has locked the folder of %s; try again later", f.name)
		}
	}
	data, err := b.root.ReadFile(f.rel, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if (err == nil) != f.exists || string(data) != f.text {
		return fmt.Errorf("%s %w", f.name, errChanged)
	}
	return root.Rename(temp, f.rel)
}

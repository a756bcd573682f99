//go:build unix

package toolbox

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// tryLock locks a folder against other runs, in any process. It locks the folder
// and not the file, which is replaced or does not exist yet. Where the file
// system has no such lock, as on NFS, the write goes ahead without one.
func tryLock(root *os.Root, dir string) (unlock func(), busy bool) {
	lock := flock.New(filepath.Join(root.Name(), dir), flock.SetFlag(os.O_RDONLY))
	got, err := lock.TryLock()
	return func() { lock.Close() }, !got && err == nil
}

//go:build unix

package hosts

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives path the owner and group of like, so that an edit made with
// sudo does not lock the user out. Where that is not allowed, the file stays ours.
func copyOwner(path string, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = os.Chown(path, int(stat.Uid), int(stat.Gid))
	}
}

//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"syscall"
)

// KeepOwner gives a new file the owner and group of like, as far as this user
// may, so that a write made with sudo or in a container does not lock the user out.
func KeepOwner(root *os.Root, name string, like fs.FileInfo) {
	stat := like.Sys().(*syscall.Stat_t)
	if root.Lchown(name, int(stat.Uid), int(stat.Gid)) != nil {
		_ = root.Lchown(name, -1, int(stat.Gid))
	}
}

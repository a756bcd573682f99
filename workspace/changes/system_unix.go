//go:build linux || darwin

package changes

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"roster/workspace"
)

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Mode(), info.Size(), info.ModTime().UnixNano(), workspace.ChangeTime(info), info.Sys().(*syscall.Stat_t).Ino}
}

// hasOtherNames reports whether a file has hard links.
func hasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// copyAttributes copies those extended attributes that this user may read and set.
func copyAttributes(to, from *os.File) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	const maxSize = 64 << 10 // the most that Linux takes
	n, err := unix.Flistxattr(int(from.Fd()), buffer[:maxSize])
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		// Privileges were granted to the old content, and any write would drop them.
		if n, err := unix.Fgetxattr(int(from.Fd()), name, buffer[:maxSize]); err == nil && name != "security.capability" {
			_ = unix.Fsetxattr(int(to.Fd()), name, buffer[:n], 0)
		}
	}
}

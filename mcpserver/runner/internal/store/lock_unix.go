//go:build unix

package store

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// These locks belong to the open file, not to the process, so two stores in
// one process exclude each other too. Closing the file releases them.

func lockExclusive(file *os.File) error {
	for {
		if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

func tryShared(file *os.File) bool {
	return unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil
}

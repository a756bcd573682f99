package store

import (
	"os"

	"golang.org/x/sys/windows"
)

func lockExclusive(file *os.File) error {
	return lockFirstByte(file, windows.LOCKFILE_EXCLUSIVE_LOCK)
}

func tryShared(file *os.File) bool {
	return lockFirstByte(file, windows.LOCKFILE_FAIL_IMMEDIATELY) == nil
}

// lockFirstByte takes a lock that lasts until the file is closed.
func lockFirstByte(file *os.File, flags uint32) error {
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	return os.NewSyscallError("LockFileEx", err)
}

package workspace

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openBeneath has the kernel confine a whole path in one call, where os.Root
// makes two for each folder on the way. It answers only if the file opens or
// is plainly missing. Refusals, and kernels without openat2, are left to os.Root.
func (r *Root) openBeneath(name string, folder bool) (f *os.File, err error) {
	conn, err := r.folder.self.SyscallConn()
	if err != nil {
		return nil, errUndecided
	}
	how := unix.OpenHow{
		Flags:   unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK,
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
	}
	if folder {
		how.Flags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_DIRECTORY
	}
	err = errUndecided
	_ = conn.Control(func(dir uintptr) { // it fails only if r is closed, which os.Root will say
		switch fd, errno := unix.Openat2(int(dir), name, &how); errno {
		case nil:
			f, err = os.NewFile(uintptr(fd), r.dir+"/"+name), nil
		case unix.ENOENT:
			err = &fs.PathError{Op: "open", Path: name, Err: errno}
		}
	})
	return f, err
}

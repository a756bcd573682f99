package toolbox

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/windows"
)

// tryLock locks a folder against other runs, in any process, by making a file
// that the system removes when it is closed or its process dies. After any
// other failure the write goes ahead, and meets the cause itself.
func tryLock(root *os.Root, dir string) (unlock func(), busy bool) {
	file, err := root.OpenFile(path.Join(dir, ".roster-lock"), os.O_WRONLY|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
	if err != nil {
		return func() {}, errors.Is(err, fs.ErrExist) || errors.Is(err, windows.ERROR_DELETE_PENDING) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
	}
	return func() { file.Close() }, false
}

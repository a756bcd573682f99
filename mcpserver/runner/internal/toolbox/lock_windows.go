package toolbox

import (
	"os"
	"path"

	"golang.org/x/sys/windows"
)

// tryLock locks a folder against other runs, in any process, by making a file
// that the system removes when it is closed or its process dies.
func tryLock(root *os.Root, dir string) (unlock func(), busy bool) {
	file, err := root.OpenFile(path.Join(dir, ".roster-lock"), os.O_WRONLY|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
	if err != nil {
		return nil, true
	}
	return func() { file.Close() }, false
}

//go:build !linux && !darwin

package changes

import (
	"io/fs"
	"os"
)

func stampOf(info fs.FileInfo) stamp {
	return stamp{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

func hasOtherNames(fs.FileInfo) bool { return false }

func copyAttributes(_, _ *os.File) {}

//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// KeepOwner does nothing where a new file takes its rights from its folder.
func KeepOwner(*os.Root, string, fs.FileInfo) {}

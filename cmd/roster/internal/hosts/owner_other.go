//go:build !unix

package hosts

import "io/fs"

// copyOwner does nothing where a new file takes its rights from its folder.
func copyOwner(string, fs.FileInfo) {}

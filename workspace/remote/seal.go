package remote

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"roster/workspace/atomicfile"
)

// sealFile, in a pin's folder, holds a checksum of the files as they were written.
// No catalog has its name, since a name has no dot.
const sealFile = "files.sha256"

// seal records the catalog's files as they are now.
func (c Catalog) seal() error {
	sum, err := checksumOf(c.Dir)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(c.folder, sealFile), 0o600, []byte(sum))
}

// Intact reports whether the catalog's files are all there, as they were fetched. It reads them all.
func (c Catalog) Intact() bool {
	sealed, _ := os.ReadFile(filepath.Join(c.folder, sealFile)) // without it, nothing vouches for them
	sum, err := checksumOf(c.Dir)
	return err == nil && sum == string(sealed)
}

// checksumOf covers the name and content of each file below dir, and the target of each link.
func checksumOf(dir string) (string, error) {
	sum, files := sha256.New(), os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case !entry.Type().IsRegular():
			target, err := fs.ReadLink(files, name)
			fmt.Fprintf(sum, "%q -> %q\n", name, target)
			return err
		}
		f, err := files.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		size, err := io.Copy(sum, f)
		fmt.Fprintf(sum, "%q %d\n", name, size)
		return err
	})
	return fmt.Sprintf("%x\n", sum.Sum(nil)), err
}

//go:build !windows

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// A heldFolder is the system's hold on a Root's folder.
type heldFolder struct {
	root *os.Root
	self *os.File // for openBeneath
}

func openFolder(dir string) (*heldFolder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	self, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &heldFolder{root, self}, nil
}

// open does not wait for a writer when name is a pipe.
func (f *heldFolder) open(name string) (*os.File, error) {
	return f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (f *heldFolder) stat(name string) (fs.FileInfo, error) { return f.root.Stat(name) }

func (f *heldFolder) close() error { return errors.Join(f.self.Close(), f.root.Close()) }

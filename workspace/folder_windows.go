package workspace

import (
	"io/fs"
	"os"
	"sync/atomic"
	"syscall"
)

// A heldFolder is opened anew for each use. While one is open, Windows lets nobody
// delete it, or rename it or any folder above it.
type heldFolder struct {
	dir      string
	identity fs.FileInfo
	closed   atomic.Bool
}

func openFolder(dir string) (*heldFolder, error) {
	root, identity, err := identify(dir)
	if err != nil {
		return nil, err
	}
	return &heldFolder{dir: dir, identity: identity}, root.Close()
}

func identify(dir string) (*os.Root, fs.FileInfo, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	info, err := root.Stat(".")
	if err != nil {
		root.Close()
		return nil, nil, err
	}
	return root, info, nil
}

// reopened applies op to name, unless another folder has taken f's place.
func reopened[T any](f *heldFolder, name string, op func(*os.Root, string) (T, error)) (none T, _ error) {
	if f.closed.Load() {
		return none, fs.ErrClosed
	}
	root, identity, err := identify(f.dir)
	if err != nil {
		return none, err
	}
	defer root.Close()
	if !os.SameFile(identity, f.identity) {
		return none, syscall.ERROR_PATH_NOT_FOUND
	}
	return op(root, name)
}

func (f *heldFolder) open(name string) (*os.File, error) { return reopened(f, name, (*os.Root).Open) }

func (f *heldFolder) stat(name string) (fs.FileInfo, error) {
	return reopened(f, name, (*os.Root).Stat)
}

func (f *heldFolder) close() error {
	f.closed.Store(true)
	return nil
}

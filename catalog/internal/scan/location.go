package scan

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"

	"roster/workspace"
)

// MaxFileBytes bounds an agent, a skill's file or a plugin manifest.
const MaxFileBytes = 2 << 20

// MaxDepth is how many folders below a source or a skill are searched.
const MaxDepth = 12

// A Tree is a folder to which reads are confined. It stays open for as long as
// any snapshot refers to it, and the garbage collector closes it after that.
type Tree struct {
	Root    *workspace.Root
	BuiltIn fs.FS // instead of Root: small files, and no links
}

// is reports whether t is the folder described, and not one that it replaced.
func (t *Tree) is(folder fs.FileInfo) bool {
	own, err := t.Root.Stat(".")
	return err == nil && os.SameFile(own, folder)
}

// A Location is a file or folder in a Tree.
type Location struct {
	Tree *Tree
	Name string // slash-separated; "." for the tree itself
}

func (l Location) Join(name string) Location { return Location{l.Tree, path.Join(l.Name, name)} }

func (l Location) Parent() Location { return Location{l.Tree, path.Dir(l.Name)} }

// OnDisk returns the absolute path of a location that is not built in.
func (l Location) OnDisk() string { return filepath.Join(l.Tree.Root.Dir(), l.Name) }

// IsWithin reports whether l is the folder dir, an absolute path, or is below it.
func (l Location) IsWithin(dir string) bool {
	_, ok := workspace.Within(dir, l.OnDisk())
	return ok
}

// Stat describes l, following links.
func (l Location) Stat() (fs.FileInfo, error) {
	if l.Tree.Root == nil {
		return fs.Stat(l.Tree.BuiltIn, l.Name)
	}
	return l.Tree.Root.Stat(l.Name)
}

// List returns a folder's entries, sorted by name.
func (l Location) List() ([]fs.DirEntry, error) {
	if l.Tree.Root == nil {
		return fs.ReadDir(l.Tree.BuiltIn, l.Name)
	}
	return l.Tree.Root.ReadDir(l.Name)
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Read calls use on the file's bytes, which are only valid during the call.
func (l Location) Read(limit int64, use func(data []byte, info fs.FileInfo) error) (err error) {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	var data []byte
	var info fs.FileInfo
	if l.Tree.Root != nil {
		data, info, err = l.Tree.Root.AppendFile((*buf)[:0], l.Name, limit)
	} else if info, err = l.Stat(); err == nil {
		data, err = fs.ReadFile(l.Tree.BuiltIn, l.Name)
	}
	if err != nil {
		return err
	}
	if cap(data) <= MaxFileBytes {
		*buf = data
	}
	return use(data, info)
}

// Resolve returns the path that the links in an absolute path end at, and what is there.
func Resolve(file string) (string, fs.FileInfo, error) {
	info, err := os.Stat(file)
	if errors.Is(err, syscall.ELOOP) {
		err = workspace.ErrLinkLoop
	}
	if err != nil {
		return "", nil, err
	}
	target, err := filepath.EvalSymlinks(file)
	return target, info, err
}

func IsHidden(name string) bool { return name != "" && name[0] == '.' }

func IsLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }

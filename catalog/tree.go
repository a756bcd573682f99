package catalog

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"roster/workspace"
)

// files is a folder on disk (a workspace.Root) or the embedded starter catalog.
type files interface {
	AppendFile(buf []byte, name string, limit int64) ([]byte, fs.FileInfo, error)
	ReadDir(name string) ([]fs.DirEntry, error)
	Stat(name string) (fs.FileInfo, error)
}

// A tree is a folder to which reads are confined. It stays open for as long as
// any snapshot refers to it, and the garbage collector closes it after that.
type tree struct {
	files
	dir  string      // absolute, with links resolved; empty if embedded
	info fs.FileInfo // tells whether dir is still this folder
}

// A location is a file or folder in a tree.
type location struct {
	tree *tree
	name string // slash-separated; "." for the tree itself
}

func (l location) join(name string) location { return location{l.tree, path.Join(l.name, name)} }
func (l location) parent() location          { return location{l.tree, path.Dir(l.name)} }
func (l location) onDisk() string            { return filepath.Join(l.tree.dir, l.name) }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// with calls use on the file's bytes, which are only valid during the call.
func (l location) with(limit int64, use func(data []byte, info fs.FileInfo)) error {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	data, info, err := l.tree.AppendFile((*buf)[:0], l.name, limit)
	if err != nil {
		return err
	}
	if cap(data) <= maxFileBytes {
		*buf = data
	}
	use(data, info)
	return nil
}

// resolve returns the absolute path that l's links end at, and what is there.
func (l location) resolve() (string, fs.FileInfo, error) {
	info, err := os.Stat(l.onDisk())
	if errors.Is(err, syscall.ELOOP) {
		err = workspace.ErrLinkLoop
	}
	if err != nil {
		return "", nil, err
	}
	target, err := filepath.EvalSymlinks(l.onDisk())
	return target, info, err
}

var errLinkToDotFile = &fault{cause: "it is a link to a dot-file, and those are never served", mend: "copy the content to an ordinary file"}

// confine places a resolved link in the first of trees that holds it.
func confine(target string, info fs.FileInfo, trees ...*tree) (location, error) {
	for _, t := range trees {
		if t == nil || t.dir == "" {
			continue
		}
		if name, ok := workspace.Within(t.dir, target); ok {
			if !info.IsDir() && isDotted(path.Base(name)) || strings.Contains("/"+name+"/", "/.git/") {
				return location{}, errLinkToDotFile
			}
			return location{t, name}, nil
		}
	}
	return location{}, workspace.ErrOutside
}

func isDotted(name string) bool { return strings.HasPrefix(name, ".") }

func isLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }

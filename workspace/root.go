// Package workspace finds the folders that hold agents and skills, and reads
// files confined to a folder.
//
// A read through a [Root] never leaves it, whatever the name or the links on
// the way, never blocks on a pipe or a device, and never takes more memory than
// its limit. The package knows where files are kept, not what is in them.
package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"roster/security"
)

// The reasons for which a Root refuses a name. They come wrapped in an
// [fs.PathError], as do [fs.ErrNotExist] and the system's other errors.
var (
	ErrBadName    = errors.New("not a usable file name")
	ErrOutside    = errors.New("leads outside the folder")
	ErrLinkLoop   = errors.New("the symbolic links form a loop")
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("too large")

	errNotFolder = errors.New("not a directory") // ENOTDIR would count as a missing path on Windows
)

// A Root is an open folder to which reads are confined. Names are relative to
// it, with slashes or the system's separator. A symbolic link, relative or
// absolute, is followed if it ends inside. A Root does not keep its folder from
// being deleted, and is safe for concurrent use.
type Root struct {
	folder *heldFolder
	dir    string
}

// Open opens the folder dir, which may itself be a link.
func Open(dir string) (*Root, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	// Opening a pipe would block, so look first.
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: errNotFolder}
	}
	folder, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	return &Root{folder, dir}, nil
}

// Dir returns the folder's absolute path, with links resolved.
func (r *Root) Dir() string { return r.dir }

// Close releases the folder. Reads after it fail.
func (r *Root) Close() error { return r.folder.close() }

// OpenFile opens the regular file name for reading, and describes it.
func (r *Root) OpenFile(name string) (*os.File, fs.FileInfo, error) {
	f, err := confined(r, name, func(name string) (*os.File, error) { return r.open(name, false) })
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = ErrNotRegular
	}
	if err != nil {
		_ = f.Close() // nothing was written
		return nil, info, refusal(name, err)
	}
	return f, info, nil
}

// ReadFile returns the contents of the regular file name, which must not be
// longer than limit bytes.
func (r *Root) ReadFile(name string, limit int64) ([]byte, error) {
	data, _, err := r.AppendFile(nil, name, limit)
	return data, err
}

// AppendFile is ReadFile for a caller that reads many files: it appends to buf,
// and also describes the file as it was before the read.
func (r *Root) AppendFile(buf []byte, name string, limit int64) ([]byte, fs.FileInfo, error) {
	f, info, err := r.OpenFile(name)
	if err != nil {
		return nil, info, err
	}
	defer f.Close()
	// The size is only a hint, since the file may grow meanwhile. Asking for one
	// byte more shows in a single call that it has not.
	size := info.Size()
	for start := len(buf); size <= limit; size = int64(len(buf) - start) {
		buf = slices.Grow(buf, int(size)+1)
		n, err := f.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		total := int64(len(buf) - start)
		if total <= limit && (err == io.EOF || total == info.Size() && len(buf) < cap(buf)) {
			return buf, info, nil
		}
		if err != nil && err != io.EOF {
			return nil, info, refusal(name, err)
		}
	}
	return nil, info, refusal(name, fmt.Errorf("%w: the limit is %s", ErrTooLarge, byteCount(limit)))
}

// ReadDir returns the entries of the folder name, sorted by name. Their Info
// describes links themselves, and may be looked up only when it is called.
func (r *Root) ReadDir(name string) ([]fs.DirEntry, error) {
	f, err := confined(r, name, func(name string) (*os.File, error) { return r.open(name, true) })
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(-1)
	if err != nil {
		return nil, refusal(name, err)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// Stat describes the file or folder name, following links.
func (r *Root) Stat(name string) (fs.FileInfo, error) {
	return confined(r, name, r.folder.stat)
}

var errUndecided = errors.New("left to os.Root")

func (r *Root) open(name string, folder bool) (*os.File, error) {
	if f, err := r.openBeneath(name, folder); !errors.Is(err, errUndecided) {
		return f, err
	}
	return r.folder.open(name)
}

// confined applies op, a method of os.Root, to name. os.Root refuses every
// absolute link, even one that points inside, so after a refusal the links are
// resolved and op is tried again. The second try is as confined as the first.
func confined[T any](r *Root, name string, op func(string) (T, error)) (T, error) {
	var none T
	if name == "" || !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return none, refusal(name, ErrBadName)
	}
	if !filepath.IsLocal(name) {
		return none, refusal(name, ErrOutside)
	}
	v, err := op(name)
	if err == nil {
		return v, nil
	}
	if errors.Is(err, syscall.ELOOP) {
		return none, refusal(name, ErrLinkLoop)
	}
	if errors.Is(err, syscall.ENXIO) { // a socket
		return none, refusal(name, ErrNotRegular)
	}
	if _, fromSystem := errors.AsType[syscall.Errno](err); fromSystem || errors.Is(err, fs.ErrClosed) {
		return none, refusal(name, err)
	}
	// Whether a file outside exists is not for the caller to learn.
	target, err := filepath.EvalSymlinks(filepath.Join(r.dir, name))
	inside, ok := Within(r.dir, target)
	if err != nil || !ok {
		return none, refusal(name, ErrOutside)
	}
	if v, err = op(inside); err != nil {
		return none, refusal(name, err)
	}
	return v, nil
}

// Within is [security.Within].
func Within(dir, target string) (string, bool) { return security.Within(dir, target) }

// refusal names the file as the caller did, rather than by its place on disk.
func refusal(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &fs.PathError{Op: "read", Path: name, Err: err}
}

func byteCount(n int64) string {
	if n > 0 && n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}

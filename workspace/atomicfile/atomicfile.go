// Package atomicfile replaces a file all at once: a reader, a kill or a loss of
// power finds the old content or the new, and never a part.
//
// The new content is written to a draft beside the file. Each draft removes the
// earlier ones for its file, so kills leave at most one behind. Of two writers at
// once, the first may therefore fail; those that must not, hold a lock.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/robustio"
)

// readerPatience is how long a writer waits on Windows, where most programs that
// read a file, virus scanners too, keep it from being replaced meanwhile.
const readerPatience = 2 * time.Second

// Patiently repeats a rename or a removal for as long as a reader may be in its way.
func Patiently(change func() error) error {
	err := change()
	for start := time.Now(); robustio.IsEphemeralError(err) && time.Since(start) < readerPatience; err = change() {
		time.Sleep(time.Millisecond)
	}
	return err
}

// Read is [os.ReadFile] for a file that may be replaced at any moment, during
// which Windows does not let it be opened.
func Read(path string) ([]byte, error) { return robustio.ReadFile(path) }

// Write makes data the content of the file at path, as [Prepare] and [Draft.Commit] do.
func Write(path string, perm fs.FileMode, data []byte) error {
	return Stream(path, perm, Bytes(data))
}

// Stream is [Write] for content that is produced in pieces.
func Stream(path string, perm fs.FileMode, content func(io.Writer) error) error {
	// On Windows, only a Root's rename replaces a file that is being read.
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	draft, err := Prepare(dir, filepath.Base(path), perm, content)
	if err != nil {
		return err
	}
	return draft.Commit()
}

// Bytes returns data as the content of a file.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// A Draft is new content that is safely on disk, and not yet in its place.
type Draft struct {
	root         *os.Root
	name, target string
}

// Prepare does the part of replacing a file in root that needs room on the disk.
// A file that exists keeps its mode and owner. A new one gets perm, less the
// umask. A symbolic link is replaced, not followed.
func Prepare(root *os.Root, name string, perm fs.FileMode, content func(io.Writer) error) (*Draft, error) {
	RemoveDrafts(root, name)
	old, err := root.Lstat(name)
	replaces := err == nil && old.Mode().IsRegular()
	if replaces {
		perm = old.Mode().Perm()
	}
	d := &Draft{root, filepath.Join(filepath.Dir(name), draftPrefix(name)+rand.Text()[:8]), name}
	file, err := root.OpenFile(d.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, d.failure(err)
	}
	if replaces {
		KeepOwner(root, d.name, old)
		_ = file.Chmod(perm) // for what the umask took; a file system without modes has lost nothing
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err = content(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		d.Discard()
		return nil, d.failure(err)
	}
	return d, nil
}

// Commit puts the draft in the file's place. After an error the file is as it was.
func (d *Draft) Commit() error {
	if err := Patiently(func() error { return d.root.Rename(d.name, d.target) }); err != nil {
		d.Discard()
		return d.failure(err)
	}
	SyncFolder(d.root.Open(filepath.Dir(d.target)))
	return nil
}

// Discard removes the draft, unless it was committed.
func (d *Draft) Discard() {
	_ = d.root.Remove(d.name) // or the next draft will
}

// failure has an error name the file, and not its draft.
func (d *Draft) failure(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && strings.HasSuffix(e.Path, filepath.Base(d.name)) {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return &fs.PathError{Op: "write", Path: filepath.Join(d.root.Name(), d.target), Err: err}
}

// draftPrefix is short, since name may be as long as a name can be.
func draftPrefix(name string) string {
	return fmt.Sprintf(".roster-%08x-", crc32.ChecksumIEEE([]byte(filepath.Base(name))))
}

// RemoveDrafts removes what killed writers of a file have left, as far as it can.
func RemoveDrafts(root *os.Root, name string) {
	dir, err := root.Open(filepath.Dir(name))
	if err != nil {
		return
	}
	defer dir.Close()
	siblings, _ := dir.Readdirnames(-1)
	prefix := draftPrefix(name)
	for _, sibling := range siblings {
		if strings.HasPrefix(sibling, prefix) {
			_ = root.Remove(filepath.Join(filepath.Dir(name), sibling))
		}
	}
}

// SyncFolder takes the results of an Open, and makes the folder's entries
// durable where the system can.
func SyncFolder(dir *os.File, err error) {
	if err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}

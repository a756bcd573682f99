package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"roster/workspace/atomicfile"
)

const byteOrderMark = "\uFEFF"

// privateMode is for new files and backups: hosts keep keys in these files.
const privateMode = 0o600

// A file is a host's configuration as it was read.
type file struct {
	path string
	info fs.FileInfo // nil if the file does not exist
	mark string      // its byte-order mark, if any
	text string      // what follows the mark
}

// readFile reads path. A missing file is an empty one.
func readFile(path string) (*file, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &file{path: path}, nil
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("%s is not UTF-8, which its host needs; save it as UTF-8", path)
	}
	f := &file{path: path, info: info, text: string(data)}
	if text, marked := strings.CutPrefix(f.text, byteOrderMark); marked {
		f.mark, f.text = byteOrderMark, text
	}
	return f, nil
}

// replace gives the file new text, keeping its mode and owner and writing
// through a symbolic link. It returns the path of the backup, if there was
// anything to back up. On an error the file is as it was.
func (f *file) replace(text string) (backup string, err error) {
	if f.info != nil && f.info.Mode().Perm()&0o200 == 0 {
		return "", fmt.Errorf("%s is read-only; make it writable, or edit it by hand (--print shows the entry)", f.path)
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return "", err
	}
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		if link, linkErr := os.Readlink(f.path); linkErr == nil {
			return "", fmt.Errorf("%s is a link to %s, which does not exist; create that file or remove the link", f.path, link)
		}
		target = f.path
	}

	dir, err := os.OpenRoot(filepath.Dir(target))
	if err != nil {
		return "", err
	}
	defer dir.Close()
	draft, err := atomicfile.Prepare(dir, filepath.Base(target), 0o600, atomicfile.Bytes([]byte(f.mark+text)))
	if err != nil {
		return "", err
	}
	defer draft.Discard()
	if f.info != nil {
		if backup, err = f.backUp(); err != nil {
			return "", fmt.Errorf("backing up %s: %w", f.path, err)
		}
	}

	// A running host rewrites its file whenever it likes.
	if now, err := readFile(f.path); err != nil || now.text != f.text {
		return "", fmt.Errorf("%s changed while it was being edited; try again", f.path)
	}
	return backup, draft.Commit()
}

// backUp copies the file to a name not yet in use. The copy goes beside the
// link, not its target, which is often in a repository.
func (f *file) backUp() (string, error) {
	for n := 1; ; n++ {
		name := f.path + ".roster-" + strconv.Itoa(n) + ".bak"
		out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateMode)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		if dir, err := os.OpenRoot(filepath.Dir(name)); err == nil {
			atomicfile.KeepOwner(dir, filepath.Base(name), f.info)
			dir.Close()
		}
		return name, writeAndClose(out, f.mark+f.text)
	}
}

func writeAndClose(out *os.File, text string) error {
	_, err := out.WriteString(text)
	return errors.Join(err, out.Sync(), out.Close())
}

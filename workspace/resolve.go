package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Resolve is [filepath.EvalSymlinks] for a path whose end need not exist. It
// follows a dangling link too, since a write would create its target.
func Resolve(path string) (string, error) {
	const maxLinks = 40 // as on Linux
	return resolve(path, maxLinks)
}

// Below is [Within] for a full path that may reach dir by another name, such as a
// link to it. Links below dir are not followed, and no other volume is looked at.
func Below(dir, path string) (string, bool) {
	if rel, inside := Within(dir, path); inside {
		return rel, true
	}
	want, err := os.Stat(dir)
	if err != nil || !filepath.IsAbs(path) || filepath.VolumeName(path) != filepath.VolumeName(dir) {
		return "", false
	}
	for above := filepath.Clean(path); above != filepath.Dir(above); above = filepath.Dir(above) {
		if info, err := os.Stat(above); err == nil && os.SameFile(info, want) {
			return Within(above, path)
		}
	}
	return "", false
}

func resolve(path string, links int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	parent := filepath.Dir(path)
	if parent == path || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return resolved, err
	}
	if parent, err = resolve(parent, links); err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	if target, err := os.Readlink(path); err == nil {
		if links == 0 {
			return "", ErrLinkLoop
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		return resolve(target, links-1)
	}
	return path, nil
}

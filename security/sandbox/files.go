package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// These functions work in folders that earlier commands could change, so none
// of them follows a link, even one that stays inside the root.

// parents lists the folders above a relative path, the outermost first.
func parents(path string) []string {
	var folders []string
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
}

// parentsOf lists the folders above an absolute path, the innermost first.
func parentsOf(path string) []string {
	var folders []string
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	return folders
}

func isDir(root *os.Root, path string) bool {
	info, err := root.Lstat(path)
	return err == nil && info.IsDir()
}

// hasParents reports whether only real folders lead to path.
func hasParents(root *os.Root, path string) bool {
	return !slices.ContainsFunc(parents(path), func(dir string) bool { return !isDir(root, dir) })
}

// makeParents makes the folders above path. If a link or a file is in the way,
// it is removed if replace is set, and otherwise the result is false.
func makeParents(root *os.Root, path string, replace bool) (bool, error) {
	for _, dir := range parents(path) {
		if isDir(root, dir) {
			continue
		}
		if replace {
			if err := root.RemoveAll(dir); err != nil {
				return false, err
			}
		}
		if err := root.Mkdir(dir, 0o755); errors.Is(err, fs.ErrExist) && !replace {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

// isFilled reports whether path, which has its parents, is a folder with something in it.
func isFilled(root *os.Root, path string) bool {
	if !isDir(root, path) {
		return false
	}
	entries, _ := fs.ReadDir(root.FS(), path)
	return len(entries) > 0
}

// makeMountPoint makes path a folder or an empty file, whatever is there.
func makeMountPoint(root *os.Root, path string, dir bool) error {
	if dir && hasParents(root, path) && isDir(root, path) {
		return nil
	}
	if err := vacate(root, path); err != nil {
		return err
	}
	if dir {
		return root.Mkdir(path, 0o755)
	}
	return root.WriteFile(path, nil, 0o600)
}

// makeLink makes path a link to target, whatever is there.
func makeLink(root *os.Root, path, target string) error {
	if err := vacate(root, path); err != nil {
		return err
	}
	return root.Symlink(target, path)
}

func vacate(root *os.Root, path string) error {
	if _, err := makeParents(root, path, true); err != nil {
		return err
	}
	return root.RemoveAll(path)
}

// duplicate copies the folders, files and links at path. It passes over what
// cannot be read, has just gone or is there already. Files keep their times, or
// a build would take old output to be newer than an edit.
func duplicate(ctx context.Context, from, to *os.Root, path string) error {
	info, err := from.Lstat(path)
	switch {
	case err != nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	case info.IsDir():
		entries, _ := fs.ReadDir(from.FS(), path)
		if !isDir(to, path) {
			err = to.Mkdir(path, 0o755)
		}
		for i := 0; i < len(entries) && err == nil; i++ {
			err = duplicate(ctx, from, to, filepath.Join(path, entries[i].Name()))
		}
	case info.Mode().Type() == fs.ModeSymlink:
		err = duplicateLink(from, to, path)
	case info.Mode().IsRegular():
		err = duplicateFile(from, to, path, info)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func duplicateLink(from, to *os.Root, path string) error {
	target, err := from.Readlink(path)
	if err != nil {
		return err
	}
	return to.Symlink(target, path)
}

func duplicateFile(from, to *os.Root, path string, info fs.FileInfo) error {
	source, err := from.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := to.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return cmp.Or(err, file.Close(), to.Chtimes(path, info.ModTime(), info.ModTime()))
}

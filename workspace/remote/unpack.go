package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"roster/workspace/atomicfile"
	"roster/workspace/parallel"
)

// A layout is what to write for one folder of a tree. Its paths count from that folder.
type layout struct {
	*tree
	top     string // the folder, in the tree
	left    limits
	canLink bool
	folders []string
	files   []treeEntry
	links   []link
	leftOut []string
}

type link struct{ path, target string }

func (l *layout) leave(name string, reason any) {
	l.leftOut = append(l.leftOut, fmt.Sprintf("%q (%v)", name, reason))
}

func (l *layout) isFull() bool { return l.left.bytes < 0 || l.left.files < 0 }

// below returns the path of name from the folder dir, if it lies inside.
func below(dir, name string) (rest string, ok bool) {
	if dir == "." {
		return name, true
	}
	return strings.CutPrefix(name, dir+"/")
}

// addFolder lays the content of the tree's folder from out at to. through are the
// links that led here.
func (l *layout) addFolder(from, to string, through []string) {
	if to != "" {
		to += "/"
	}
	for _, e := range l.entries {
		if rest, ok := below(from, e.path); ok && !l.isFull() {
			l.add(e, to+rest, through)
		}
	}
}

func (l *layout) add(e treeEntry, name string, through []string) {
	l.left.files, l.left.bytes = l.left.files-1, l.left.bytes-e.size
	_, unusable := filepath.Localize(name)
	switch unsafe := unusable != nil || !isSafePath(name); {
	case unsafe && e.mode == modeFolder: // each of its files is reported
	case unsafe:
		l.leave(name, "its name is not safe")
	case e.mode == modeFolder:
		l.folders = append(l.folders, name)
	case e.mode == modeSubmodule:
		l.leave(name, l.inSubmodule(e, ""))
	case e.mode == modeLink:
		if err := l.addLink(e, name, through); err != nil {
			l.leave(name, err)
		}
	default:
		e.path = name
		l.files = append(l.files, e)
	}
}

// maxLinkedFolders bounds the copies of folders for links, each of which goes through the whole tree.
const maxLinkedFolders = 5000

// addLink lays a link out as a link straight to its target. If that is not among the
// files that are written, or the system has no links for everyone, a copy stands in.
func (l *layout) addLink(e treeEntry, name string, through []string) error {
	target, err := l.resolve(path.Dir(e.path) + "/" + l.targets[e.id])
	if written := l.targets[e.id]; written == "" || path.IsAbs(written) {
		err = errOutside
	}
	through = append(slices.Clip(through), e.path)
	inside, isWritten := below(l.top, target.path)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(through, func(link string) bool { _, holds := below(target.path, link); return holds }):
		return errLoop
	case isHiddenFile(target) || !isSafePath(target.path):
		return errors.New("a symbolic link to a dot-file, and those are never served")
	case isWritten && l.canLink:
		l.links = append(l.links, link{name, strings.Repeat("../", strings.Count(name, "/")) + inside})
	default:
		if l.add(target, name, through); target.mode == modeFolder {
			l.left.files -= defaultLimits.files / maxLinkedFolders
			l.addFolder(target.path, name, through)
		}
	}
	return nil
}

func isHiddenFile(e treeEntry) bool {
	return e.mode != modeFolder && strings.HasPrefix(path.Base(e.path), ".")
}

// unpack writes the files of p's folder to dir, byte for byte and through to the
// disk, and says what it left out.
func (r *repo) unpack(ctx context.Context, p Pin, dir string) (leftOut []string, err error) {
	t, err := r.readTree(ctx, p)
	if err != nil {
		return nil, err
	}
	top, err := t.resolve(p.Path)
	if errors.Is(err, errNowhere) || err == nil && top.mode != modeFolder {
		return nil, fmt.Errorf("%s has no folder %q at %s", p.URL, p.Path, p.ShortCommit())
	} else if err != nil {
		return nil, fmt.Errorf("in %s, the path %q passes through %w", p.URL, p.Path, err)
	}
	l := &layout{tree: t, top: top.path, left: r.limits, canLink: runtime.GOOS != "windows"}
	if l.addFolder(top.path, "", nil); l.isFull() {
		return nil, r.tooLarge()
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	err = parallel.Run(ctx, func(flushing *parallel.Group) error { return r.write(ctx, l, root, flushing) })
	return l.leftOut, err
}

// write never replaces a file, so the disk itself tells which names it takes for the same.
func (r *repo) write(ctx context.Context, l *layout, root *os.Root, flushing *parallel.Group) error {
	made := func(name string, err error) error {
		switch {
		case errors.Is(err, fs.ErrExist):
			l.leave(name, "on this disk another file has that name, perhaps in another case")
		case isAboutName(err):
			l.leave(name, "this disk cannot hold its name")
		default:
			return err
		}
		return nil
	}
	folders := map[string]bool{".": true}
	for _, name := range l.folders {
		err := root.Mkdir(name, 0o700)
		if folders[name] = folders[name] || err == nil; err != nil && !isAboutName(err) { // else its files join the other's, or are left out
			return err
		}
	}
	err := r.readBlobs(ctx, l.files, func(e treeEntry, content io.Reader) error {
		return made(e.path, writeFile(root, e, content, flushing))
	})
	if err != nil {
		return err
	}
	for _, link := range l.links { // last, and only in real folders, so that nothing is written through one
		if !folders[path.Dir(link.path)] {
			l.leave(link.path, "this disk cannot hold its name")
		} else if made(link.path, root.Symlink(link.target, link.path)) != nil {
			l.leave(link.path, "this disk cannot hold a symbolic link")
		}
	}
	for name := range folders {
		flushing.Do(func() error {
			atomicfile.SyncFolder(root.Open(name))
			return nil
		})
	}
	return nil
}

// writeFile leaves the wait for the disk to flushing. Files are read-only, since they stand for a commit.
func writeFile(root *os.Root, e treeEntry, content io.Reader, flushing *parallel.Group) error {
	mode := fs.FileMode(0o400)
	if e.mode == modeExecutable {
		mode = 0o500
	}
	f, err := root.OpenFile(e.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	flushing.Do(func() error { return errors.Join(f.Sync(), f.Close()) })
	return err
}

// isAboutName tells a name that cannot be made from a disk that fails or is full.
func isAboutName(err error) bool {
	const windowsInvalidName = syscall.Errno(123)
	for _, cause := range []error{fs.ErrExist, fs.ErrNotExist, syscall.ENOTDIR, syscall.ENAMETOOLONG, syscall.EILSEQ, syscall.EINVAL} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return runtime.GOOS == "windows" && errors.Is(err, windowsInvalidName)
}

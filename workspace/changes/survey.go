package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"roster/workspace"
	"roster/workspace/internal/git"
	"roster/workspace/project"
)

// maxIgnoredFile is the size of the largest ignored file that is still in the
// working set. It takes in a .env, and leaves out a build's output.
const maxIgnoredFile = 1 << 20

// A survey decides the working set, and reads no file but ignore rules.
type survey struct {
	root    *os.Root
	environ []string
	private privatePaths
	limit   size

	mu sync.Mutex
	snapshot
	total      size
	top, index string // of the repository that holds the folder
	gitDirs    []string
	unreadable []string
}

// A scope is what the walk knows of a folder before it lists it.
type scope struct {
	self  stamp
	repo  *repository // nil outside any
	rules *rules
}

func (s scope) tracks(path string) bool {
	return s.repo != nil && s.repo.tracks(s.rules.inRepository(path))
}

var errEnoughSeen = errors.New("far past the limit")

func (v *survey) run(ctx context.Context) error {
	v.Began, v.Skipped = time.Now().UnixNano(), make(pathSet)
	for _, path := range v.private.paths {
		v.Skipped[path] = true
	}
	info, err := v.root.Stat(".")
	if err != nil {
		return err
	}
	top := v.outermost(ctx)
	top.self = stampOf(info)
	err = walk(ctx, v.root, top, func(l listing, in scope, enter func(string, scope)) error {
		return v.visit(ctx, l, in, enter)
	})
	if err != nil && !errors.Is(err, errEnoughSeen) {
		return err
	}
	if v.total.share(v.limit) > 1 {
		return tooLarge(v.Folders, v.limit)
	}
	slices.SortFunc(v.Folders, func(a, b *folder) int { return strings.Compare(a.Path, b.Path) })
	return nil
}

// outermost returns the scope that the folder has from the repository around it.
func (v *survey) outermost(ctx context.Context) scope {
	top := project.Top(v.root.Name())
	if top == "" {
		return scope{}
	}
	prefix, _ := workspace.Within(top, v.root.Name())
	if prefix == "." {
		prefix = ""
	}
	repo, r := v.openRepository(ctx, top, "", prefix)
	var above []ruleFile
	for dir := prefix; dir != ""; {
		dir = parent(dir)
		above = append(readRules(filepath.Join(top, dir, ".gitignore"), dir), above...)
	}
	r.Files = append(r.Files, above...)
	// A folder that its repository ignores whole, as one of dotfiles does with
	// most of the home folder, is no part of it.
	if prefix != "" && len(repo.tracked) == 0 && r.ignores("", true) {
		v.gitDirs = nil
		return scope{}
	}
	if v.top = top; len(repo.gitDirs) > 0 {
		v.index = filepath.Join(repo.gitDirs[0], "index")
		v.gitDirs = append(v.gitDirs, filepath.Join(top, ".git")) // a file, in a linked worktree or a submodule
	}
	return scope{repo: repo, rules: v.keep(r)}
}

// openRepository reads the repository at top, which the working folder enters at root.
func (v *survey) openRepository(ctx context.Context, top, root, prefix string) (*repository, *rules) {
	repo, err := readRepository(ctx, top, prefix, v.environ)
	v.mu.Lock()
	defer v.mu.Unlock()
	if err != nil && !errors.Is(err, git.ErrNotInstalled) {
		v.Notes = append(v.Notes, fmt.Sprintf("Git could not read the repository in %s, so ignored folders are left out even if it tracks files in them (%v).", top, gitsWords(err)))
	}
	v.gitDirs = append(v.gitDirs, repo.gitDirs...)
	return repo, &rules{Files: repo.excludes, Root: root, Prefix: prefix, FoldCase: repo.foldCase}
}

// keep puts rules in the snapshot.
func (v *survey) keep(r *rules) *rules {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.Rules = append(v.Rules, r)
	r.number = len(v.Rules)
	return r
}

func (v *survey) visit(ctx context.Context, l listing, in scope, enter func(string, scope)) error {
	switch {
	case l.err != nil && (l.path == "" || !isGone(l.err) && !isClosed(l.err)):
		return l.err
	case isGone(l.err):
		return nil
	case l.err != nil:
		v.skip(l.path, &v.unreadable)
		return nil
	case l.path != "" && l.marksDependencies() && !in.tracks(l.path):
		v.skip(l.path, &v.LeftOut)
		return nil
	}
	if l.path != "" && l.has(".git") {
		repo, r := v.openRepository(ctx, filepath.Join(v.root.Name(), l.path), l.path, "")
		in.repo, in.rules = repo, v.keep(r)
	}
	if outer := in.rules; outer != nil && l.has(".gitignore") {
		files := readRules(filepath.Join(v.root.Name(), l.path, ".gitignore"), outer.inRepository(l.path))
		in.rules = v.keep(&rules{Outer: outer.number, outer: outer, Files: files, Root: outer.Root, Prefix: outer.Prefix, FoldCase: outer.FoldCase})
	}

	dir := &folder{Path: l.path, Mode: in.self.Mode, Inode: in.self.Inode, Files: make([]file, 0, len(l.entries))}
	if in.rules != nil {
		dir.Rules = in.rules.number
	}
	var found size
	for _, e := range l.entries {
		path, isDir, isLink := join(l.path, e.name), e.Mode.IsDir(), e.Mode&fs.ModeSymlink != 0
		switch {
		case v.private.is(path, e.Inode), isLink && workspace.IsVersionControl(e.name):
			v.skip(path, nil)
		case !isDir && !isLink && !e.Mode.IsRegular():
			v.skip(path, nil) // a pipe, a socket or a device
		case workspace.IsVersionControl(e.name),
			isDir && (workspace.IsDependencyFolder(e.name) || in.rules.ignores(path, true)) && !in.tracks(path),
			!isDir && e.Size > maxIgnoredFile && in.rules.ignores(path, false) && !in.tracks(path):
			v.skip(path, &v.LeftOut)
		case isDir:
			enter(path, scope{e.stamp, in.repo, in.rules})
		default:
			dir.Files = append(dir.Files, file{Name: e.name, Mode: e.Mode, Stamp: e.stamp, Ignored: !in.tracks(path) && in.rules.ignores(path, false)})
			found = found.plus(size{1, e.Size})
		}
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	v.Folders, v.total = append(v.Folders, dir), v.total.plus(found)
	// Counting goes on past the limit, to tell which folders are to blame.
	if v.total.files > 2*v.limit.files {
		return errEnoughSeen
	}
	return nil
}

// skip takes path out of the working set, and adds it to a list if one is given.
func (v *survey) skip(path string, list *[]string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.Skipped[path] = true
	if list != nil {
		*list = append(*list, path)
	}
}

package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"roster/security/proc"
	"roster/workspace"
	"roster/workspace/internal/git"
)

// A repository is what git says of a working tree.
type repository struct {
	gitDirs  []string // its own, and the one that it shares with other working trees
	tracked  []string // sorted, from its top
	excludes []ruleFile
	foldCase bool
}

// readRepository asks git about the working tree at top, and the files that it
// tracks under prefix. After an error the result still has what needs no git.
func readRepository(ctx context.Context, top, prefix string, environ []string) (*repository, error) {
	var dirs, tracked, config string
	g, err := git.In(top, environ)
	if err == nil {
		var errs [3]error
		var asking sync.WaitGroup
		asking.Go(func() { dirs, errs[0] = g.Output(ctx, "rev-parse", "--git-dir", "--git-common-dir") })
		asking.Go(func() { tracked, errs[1] = g.Output(ctx, "ls-files", "-z", "--", ":(literal)"+dot(prefix)) })
		asking.Go(func() {
			config, errs[2] = g.Output(ctx, "config", "-z", "--type=path", "--get-regexp", `^core\.(excludesfile|ignorecase)$`)
			if git.SaidNo(errs[2]) {
				errs[2] = nil
			}
		})
		asking.Wait()
		err = cmp.Or(errs[:]...)
	}

	repo := &repository{tracked: strings.Split(tracked, "\x00")}
	repo.tracked = repo.tracked[:len(repo.tracked)-1]
	absolute := func(path string) string {
		if !filepath.IsAbs(path) {
			return filepath.Join(top, path)
		}
		return filepath.Clean(path)
	}
	common := filepath.Join(top, ".git")
	if both := strings.Split(dirs, "\n"); err == nil && len(both) == 2 {
		for _, dir := range both {
			if dir, err := filepath.EvalSymlinks(absolute(dir)); err == nil {
				repo.gitDirs, common = append(repo.gitDirs, dir), dir
			}
		}
	}
	home := cmp.Or(proc.Getenv(environ, "HOME"), proc.Getenv(environ, "USERPROFILE"))
	global := filepath.Join(cmp.Or(proc.Getenv(environ, "XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	for setting := range strings.SplitSeq(config, "\x00") {
		switch key, value, _ := strings.Cut(setting, "\n"); key {
		case "core.excludesfile":
			global = value
		case "core.ignorecase":
			repo.foldCase = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
		}
	}
	for _, path := range []string{absolute(global), filepath.Join(common, "info", "exclude")} {
		if path, err := filepath.EvalSymlinks(path); err == nil { // unlike a .gitignore, these may be links
			repo.excludes = append(repo.excludes, readRules(path, "")...)
		}
	}
	return repo, err
}

// readRules returns the rules in a file, if git would read it.
func readRules(path, dir string) []ruleFile {
	const maxSize = 16 << 20
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil
	}
	text, _ := os.ReadFile(path) // git too goes on without a file that it cannot read
	return []ruleFile{{dir, string(workspace.DecodeText(text))}}
}

// tracks reports whether git tracks path, or anything below it.
func (r *repository) tracks(path string) bool {
	_, found := slices.BinarySearch(r.tracked, path)
	i, _ := slices.BinarySearch(r.tracked, path+"/")
	return found || i < len(r.tracked) && inside(path, r.tracked[i])
}

// gitsWords returns the first line of what git said as it failed, or else err.
func gitsWords(err error) error {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Stderr != "" {
		line, _, _ := strings.Cut(exit.Stderr, "\n")
		return fmt.Errorf("git: %s", strings.TrimPrefix(line, "fatal: "))
	}
	return err
}

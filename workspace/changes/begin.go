package changes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/workspace"
)

// A Mode says what becomes of the changes in a copy.
type Mode string

const (
	Propose Mode = "propose" // they wait to be applied
	Discard Mode = "discard" // they are thrown away unread
)

// Options describe a set to begin.
type Options struct {
	Mode   Mode
	Folder string // the user's folder
	Dir    string // a private folder for this set alone; it is made
	// Copy is where the copy is made. It must not exist, or
	// be that of a finished set. A file named Copy + ".owner" stands beside it.
	// The folder above is made if need be, and removed once it is empty.
	Copy string
	// Earlier, if not nil, is the set that this one follows up. Those of its
	// changes that are not applied are made in the copy too, and count as this set's.
	// Lines that the user has changed meanwhile are there in both versions,
	// between conflict markers.
	Earlier *Set
	// LeaveUndone keeps out those of Earlier's changes that the user has taken back.
	LeaveUndone bool
}

// A Site is where the agent works. Its absolute paths have no links in them.
type Site struct {
	Dir    string // the copy
	Folder string
	// LeftOut lists the files and folders that the copy lacks and a sandbox may
	// show in their places, relative and with slashes. None is a link or holds a
	// private path. Whatever appears at these paths in the copy is no change.
	LeftOut []string
	// GitTop is the top of the repository that Folder is in, or "". GitIndex is
	// that working tree's index, if git could tell.
	GitTop, GitIndex string
	// GitDirs are the folders and files outside Folder that git needs in order to
	// read that repository and those nested in it.
	GitDirs []string
	// Notes say how the copy differs from what the agent might expect. The
	// finished set has them too.
	Notes []string

	store    Store
	options  Options
	snapshot *snapshot
}

// Begin starts a set, which [Store.Finish] must end, in whichever process. It
// fails if the working set is past 200,000 files or 2 GiB. After any
// error there is nothing to finish, and nothing is left behind.
func (s Store) Begin(ctx context.Context, o Options) (_ *Site, err error) {
	if err := o.resolve(); err != nil {
		return nil, err
	}
	unlock, err := s.settle(ctx, o.Folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	root, err := os.OpenRoot(o.Folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	v := &survey{root: root, environ: s.Environ, limit: s.sizeLimit(), private: s.privateIn(o.Folder, o.Dir, o.Copy, o.Copy+ownerSuffix)}
	if err := v.run(ctx); err != nil {
		return nil, err
	}

	if err := os.MkdirAll(filepath.Dir(o.Dir), 0o700); err != nil {
		return nil, err
	}
	if err := os.Mkdir(o.Dir, 0o700); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.releaseCopy(ctx, o.Copy, o.Dir), os.RemoveAll(o.Dir))
		}
	}()
	if err := writeScratch(filepath.Join(o.Dir, startFile), asJSON(start{format, o.Mode, name(o.Folder), name(o.Copy)})); err != nil {
		return nil, err
	}
	if err := s.claimCopy(ctx, o.Copy, o.Dir); err != nil {
		return nil, err
	}
	if err := v.capture(ctx, o); err != nil {
		return nil, err
	}
	if o.Earlier != nil {
		if err := v.carry(ctx, o); err != nil {
			return nil, fmt.Errorf("the earlier changes cannot be put in the copy: %w", err)
		}
	}
	if o.Mode != Discard {
		if err := v.write(o.Dir); err != nil {
			return nil, err
		}
	}
	return v.site(s, o), nil
}

// resolve checks the options and makes their paths canonical.
func (o *Options) resolve() (err error) {
	if o.Mode != Propose && o.Mode != Discard {
		return fmt.Errorf("no mode %q", o.Mode)
	}
	for _, path := range []*string{&o.Folder, &o.Dir, &o.Copy} {
		if *path == "" {
			return errors.New("a set needs a folder, a place for its state and a place for its copy")
		}
		if *path, err = canonical(*path); err != nil {
			return err
		}
	}
	for _, kept := range []string{o.Folder, o.Dir} {
		if _, ok := workspace.Within(o.Copy, kept); ok {
			return fmt.Errorf("the copy cannot be made at %s, which holds %s", o.Copy, kept)
		}
	}
	if o.Earlier != nil && o.Earlier.Folder() != o.Folder {
		return fmt.Errorf("the earlier changes are to %s, not to %s", o.Earlier.Folder(), o.Folder)
	}
	return nil
}

func canonical(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return workspace.Resolve(path)
}

func (v *survey) site(s Store, o Options) *Site {
	site := &Site{Dir: o.Copy, Folder: o.Folder, GitTop: v.top, GitIndex: v.index, Notes: v.Notes, store: s, options: o, snapshot: &v.snapshot}
	for _, path := range v.LeftOut {
		site.LeftOut = append(site.LeftOut, v.private.around(v.root, path)...)
	}
	slices.Sort(site.LeftOut)
	slices.Sort(v.gitDirs)
	for _, dir := range v.gitDirs {
		if !slices.ContainsFunc(append([]string{o.Folder}, site.GitDirs...), func(shown string) bool {
			_, ok := workspace.Within(shown, dir)
			return ok
		}) {
			site.GitDirs = append(site.GitDirs, dir)
		}
	}
	return site
}

// noteOn returns a note that names some paths after its text, or none if there are none.
func noteOn(text string, paths []string) []string {
	const named = 20
	if len(paths) == 0 {
		return nil
	}
	paths = slices.Sorted(slices.Values(paths))
	if more := len(paths) - named; more > 0 {
		paths = append(paths[:named], fmt.Sprintf("and %d more", more))
	}
	return []string{text + ": " + strings.Join(paths, ", ") + "."}
}

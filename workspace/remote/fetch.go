package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"roster/security"
	"roster/security/proc"
	"roster/workspace/internal/git"
)

type limits struct {
	bytes int64 // of a download, and of the files from it
	files int   // and folders
	stall time.Duration
}

// The sizes are many times those of the largest known collection. The time
// leaves room for a login in a browser.
var defaultLimits = limits{bytes: 512 << 20, files: 100_000, stall: 2 * time.Minute}

// Fetch returns p's files, for a look and for Commit. It downloads them unless
// they are installed and intact.
func (c *Change) Fetch(ctx context.Context, p Pin) (Catalog, error) {
	if err := errors.Join(CheckName(p.Name), p.check()); err != nil {
		return Catalog{}, err
	}
	if have := p.in(c.store.folder(p)); have.Intact() {
		return have, nil
	}
	r, err := c.open(ctx, p.URL, objectFormat(p.Commit))
	if err != nil {
		return Catalog{}, err
	}
	err = r.fetch(ctx, "--depth=1", p.Commit)
	if gitSaid(err, "unadvertised object", "does not support shallow") { // an old server, or one that serves plain files
		err = r.fetchHistory(ctx)
	}
	if found, err := r.find(ctx, p.Commit, err); err != nil {
		return Catalog{}, err
	} else if found != p.Commit {
		return Catalog{}, fmt.Errorf("%s is the id of a tag, not of a commit", p.Commit)
	}
	folder, err := c.scratch()
	if err != nil {
		return Catalog{}, err
	}
	next := p.in(folder)
	if next.LeftOut, err = r.unpack(ctx, p, next.Dir); err == nil {
		err = next.seal()
	}
	return next, err
}

// A repo is an empty repository of our own, into which another is fetched.
type repo struct {
	git      *git.Git
	dir, url string
	login    *url.Userinfo
	filter   *security.Filter // for git's words, which are shortened here
	limits   limits
}

func objectFormat(commit string) string {
	if len(commit) == 64 {
		return "sha256"
	}
	return "sha1"
}

func (c *Change) open(ctx context.Context, address, format string) (*repo, error) {
	dir, err := c.scratch()
	if err != nil {
		return nil, err
	}
	g, err := git.In(dir, c.environ)
	if err != nil {
		return nil, fmt.Errorf("%w, and a catalog is fetched with it; install it, or download the collection and give --catalog DIR", git.ErrNotInstalled)
	}
	g.Protocols = transports
	login := c.logins[address]
	password, _ := login.Password()
	filter := security.NewFilter(append(security.SecretValues(c.environ), login.Username(), password)...)
	return &repo{g, dir, address, login, filter, c.limits}, initialize(ctx, g, format)
}

// initialize makes an empty repository. Git before 2.29 knows only SHA-1, and not the option that chooses it.
func initialize(ctx context.Context, g *git.Git, format string) error {
	const badUsage = 129
	err := g.Run(ctx, nil, nil, "init", "--quiet", "--template=", "--object-format="+format)
	switch exit, failed := errors.AsType[*proc.ExitError](err); {
	case !failed || exit.Code != badUsage:
		return err
	case format != "sha1":
		return errors.New("the repository's ids are SHA-256, which your git cannot read; upgrade git to 2.29 or later")
	}
	return g.Run(ctx, nil, nil, "init", "--quiet", "--template=")
}

func (r *repo) fetch(ctx context.Context, option string, refs ...string) error {
	// With --keep the download is one growing file, which connect can measure.
	return r.connect(ctx, nil, []string{"fetch", "--quiet", "--keep", "--no-tags", "--no-recurse-submodules", option}, refs...)
}

func (r *repo) fetchHistory(ctx context.Context) error {
	return r.fetch(ctx, "--force", "refs/heads/*:refs/fetched/heads/*", "refs/tags/*:refs/fetched/tags/*")
}

// find returns the whole id of a commit, given the outcome of fetching it.
func (r *repo) find(ctx context.Context, id string, fetchErr error) (commit string, err error) {
	if err = fetchErr; err == nil {
		commit, err = r.git.Output(ctx, "rev-parse", "--quiet", "--verify", id+"^{commit}")
	}
	if gitSaid(fetchErr, "not our ref") || fetchErr == nil && git.SaidNo(err) {
		return "", fmt.Errorf("%s has no commit %s", r.url, id)
	}
	return commit, err
}

// connect runs a command that reaches the other repository, within the limits.
func (r *repo) connect(ctx context.Context, stdout io.Writer, command []string, refs ...string) error {
	address, args := r.url, []string{"-c", "core.logAllRefUpdates=false"} // a log would hold the address
	if r.login != nil {
		address = strings.Replace(address, "://", "://"+r.login.String()+"@", 1)
	}
	if _, hasPassword := r.login.Password(); hasPassword {
		args = append(args, "-c", "credential.helper=") // a helper would store it
	}
	args = append(append(append(args, command...), "--", address), refs...)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(r.watch(ctx)) }()
	err := r.git.Run(ctx, nil, stdout, args...)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return r.explain(exit)
	}
	if err == nil {
		_, err = r.downloaded()
	}
	return err
}

// watch returns when the download has grown too large or has stalled, or ctx ends.
func (r *repo) watch(ctx context.Context) error {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	last, grew := int64(0), time.Now()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		switch size, err := r.downloaded(); {
		case err != nil:
			return err
		case size != last:
			last, grew = size, time.Now()
		case time.Since(grew) > r.limits.stall:
			return fmt.Errorf("%s has sent nothing for %v", r.url, r.limits.stall)
		}
	}
}

func (r *repo) downloaded() (size int64, err error) {
	_ = filepath.WalkDir(r.dir, func(_ string, entry fs.DirEntry, _ error) error { // git renames files meanwhile
		if entry != nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	if size > r.limits.bytes {
		err = fmt.Errorf("the download from %s is larger than the limit of %d MiB; clone it, and give --catalog DIR", r.url, r.limits.bytes>>20)
	}
	return size, err
}

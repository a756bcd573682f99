// Package git is the one way in which Roster runs git.
//
// A repository's configuration can name programs, and a folder that came from
// a stranger brings its configuration along. Here none of them starts, git has
// no terminal and no network unless asked for, and it takes no optional lock,
// so a command that reads does not write.
//
// Callers keep to plumbing. Porcelain such as "git diff" and "git status"
// refreshes the index, and starts programs for external diffs and submodules.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"roster/security/proc"
)

// ErrNotInstalled reports that there is no git to run.
var ErrNotInstalled = errors.New("git is not installed")

// ErrPartialClone reports that a command needed content which git has yet to download.
var ErrPartialClone = errors.New("this is a partial clone that lacks older contents of these files, and Roster downloads nothing; " +
	"show the same change once with 'git diff', which fetches them, and try again")

// A Git runs commands in one folder. It is safe for concurrent use.
type Git struct {
	// Protocols are the transports that git may use, such as "https". With none,
	// even a partial clone fetches nothing. Set it only in a repository that
	// Roster made: a transport starts the programs that configuration names.
	Protocols []string

	path, dir string
	hookIndex string // the index that git named to a hook, in which Roster runs
	environ   []string
	settings  []string
}

// In returns a Git that works in dir. Of the GIT_ variables in environ it keeps
// those that say who the user is and how to connect, and none that would choose
// another repository or change the output.
func In(dir string, environ []string) (*Git, error) {
	path, err := proc.Find("git", environ)
	if err == nil && path == appleStub && runtime.GOOS == "darwin" {
		err = checkDeveloperTools(environ)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	return &Git{
		path: path, dir: dir, hookIndex: proc.Getenv(environ, "GIT_INDEX_FILE"),
		environ: slices.DeleteFunc(slices.Clone(environ), redirects),
		settings: []string{
			"core.fsmonitor=", "core.hooksPath=" + os.DevNull, "core.alternateRefsCommand=",
			"gc.auto=0", "maintenance.auto=false", "log.showSignature=false", "submodule.recurse=false",
		},
	}, nil
}

// appleStub is on every Mac. Without the developer tools it opens a dialog that
// offers them, and exits with the status by which git says no.
const appleStub = "/usr/bin/git"

func checkDeveloperTools(environ []string) error {
	if proc.Run(context.Background(), proc.Spec{Path: "/usr/bin/xcode-select", Args: []string{"--print-path"}, Env: environ}) != nil {
		return errors.New("'xcode-select --install' adds it")
	}
	return nil
}

func redirects(entry string) bool {
	name, ok := strings.CutPrefix(strings.ToUpper(entry), "GIT_")
	return ok && !slices.ContainsFunc([]string{
		"CONFIG_GLOBAL=", "CONFIG_SYSTEM=", "CONFIG_NOSYSTEM=", "CONFIG_COUNT=", "CONFIG_KEY_", "CONFIG_VALUE_",
		"CEILING_DIRECTORIES=", "EXEC_PATH=", "ASKPASS=", "SSH", "SSL_", "PROXY_", "HTTP_",
	}, func(kept string) bool { return strings.HasPrefix(name, kept) })
}

// Run runs a command; stdin and stdout may be nil. If git fails, the error
// wraps a [*proc.ExitError], or is [ErrPartialClone].
func (g *Git) Run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	settings := g.settings
	if !slices.Contains(neverFilter, args[0]) {
		off, err := g.filtersOff(ctx)
		if err != nil {
			return err
		}
		settings = slices.Concat(settings, off)
	}
	environ := g.environ
	if index := g.indexBeingCommitted(ctx); index != "" {
		environ = append(slices.Clip(environ), "GIT_INDEX_FILE="+index)
	}
	argv := []string{"--no-pager"}
	for _, setting := range settings {
		argv = append(argv, "-c", setting)
	}
	err := proc.Run(ctx, proc.Spec{
		Path: g.path, Args: append(argv, args...), Dir: g.dir, Stdin: stdin, Stdout: stdout,
		Env: append(slices.Clip(environ), "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0",
			"GIT_ALLOW_PROTOCOL="+strings.Join(g.Protocols, ":")),
	})
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && len(g.Protocols) == 0 && strings.Contains(exit.Stderr, "from promisor remote") {
		return ErrPartialClone
	}
	return err
}

// indexBeingCommitted returns the index that git named to a hook, if it is this
// repository's. Under "git commit -a" or "git commit FILE" it is not the usual one.
func (g *Git) indexBeingCommitted(ctx context.Context) string {
	if !filepath.IsAbs(g.hookIndex) { // git names only the usual one by a relative path
		return ""
	}
	outsideHook := *g
	outsideHook.hookIndex = ""
	gitDir, err := outsideHook.Output(ctx, "rev-parse", "--absolute-git-dir")
	own, ownErr := os.Stat(gitDir)
	named, namedErr := os.Stat(filepath.Dir(g.hookIndex))
	if errors.Join(err, ownErr, namedErr) != nil || !os.SameFile(own, named) {
		return ""
	}
	return g.hookIndex
}

// Output runs a command and returns what it printed, less a last line break.
func (g *Git) Output(ctx context.Context, args ...string) (string, error) {
	var out bytes.Buffer
	err := g.Run(ctx, nil, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// neverFilter lists commands that need no look at the filters first. That holds
// for ls-files as long as it is not asked which files were modified.
var neverFilter = []string{"config", "rev-parse", "merge-base", "ls-files", "ls-tree", "init", "symbolic-ref", "for-each-ref", "rev-list"}

// filtersOff returns the settings that turn off each clean and smudge filter.
// Git has no switch for all of them.
func (g *Git) filtersOff(ctx context.Context) (settings []string, err error) {
	keys, err := g.Output(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil && !SaidNo(err) {
		return nil, err
	}
	for key := range strings.SplitSeq(keys, "\x00") {
		if strings.Contains(key, "=") {
			return nil, fmt.Errorf("git's configuration has a filter that cannot be turned off: %q", key)
		}
		if key != "" {
			settings = append(settings, key+"=") // no command, and not required
		}
	}
	return settings, nil
}

// SaidNo reports whether err is exit status 1, with which git answers that
// there is no such key, revision or merge base.
func SaidNo(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && exit.Code == 1
}

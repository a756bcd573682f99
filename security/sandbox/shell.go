package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/security"
	"roster/security/proc"
)

// Folders says what commands may see. All paths but Shared are absolute.
type Folders struct {
	// Copy is the writable copy of Real, where commands start. Under
	// bubblewrap they see it at the path of Real, and its own path leads there.
	Copy string
	// Real is the project, which commands can never change.
	Real string
	// Temp is an existing private folder outside Copy. It keeps the commands'
	// temporary files, and the caller removes it.
	Temp string
	// Caches is where build caches last from one Shell on Real to the next. It
	// serves all projects, is made if need be, and should be inside a Hidden
	// folder. If it is empty or cannot be used, builds start cold.
	Caches string
	// Scratch is a private folder outside Copy and with a short path, for srt's
	// sockets. The caller removes it. If it is empty, the temporary folder serves.
	Scratch string
	// Home is the user's home folder. Commands get an empty one that holds its
	// toolchains and package caches, read-only.
	Home string
	// Shared lists files and folders of Real, relative to it, that Copy lacks
	// and commands should find in their places. The Shell leaves duplicates and
	// links there, beside what others write. A duplicate file has its original's time.
	Shared []string
	// Reads lists more files and folders to show read-only. Missing ones are
	// passed over. One may lie inside a Hidden folder.
	Reads []string
	// Hidden lists files and folders to hide even inside something visible.
	Hidden []string
	// GitIndex is the index of a repository that holds Real and that commands
	// cannot see whole. Their git is told not to take the rest for deleted.
	GitIndex string
}

// A Shell runs commands in one copy, which no other Shell may use meanwhile.
// It is safe for concurrent use, and runs one command at a time so that none
// can change the copy while the next one's mounts are checked.
type Shell struct {
	sandbox *Sandbox
	folders Folders // with links resolved in Copy, Real, Temp and Home
	turn    chan struct{}

	copy, home, tmp *os.Root          // what commands can write
	apple           []*os.Root        // and on macOS these, of which tmp is the first
	lease           *lease            // of home, if it lasts
	reads           []string          // shown read-only, links resolved
	aliases         map[string]string // other paths to those, to Real and to Home

	prepared bool
	shares   []share
	gitIndex string   // if not empty, is shown in place of Folders.GitIndex
	goEnv    []string // what "go env -w" has set
}

// Open checks the folders and returns a Shell for them. The copy is not
// touched until the first command.
func (s *Sandbox) Open(f Folders) (*Shell, error) {
	if f.Home == "/" { // as for a container's nameless user
		f.Home = f.Temp
	}
	for _, path := range slices.Concat([]string{f.Copy, f.Real, f.Temp, f.Home}, f.Reads, f.Hidden) {
		if !filepath.IsAbs(path) {
			return nil, fmt.Errorf("the sandbox needs an absolute path, not %q", path)
		}
	}
	sh := &Shell{sandbox: s, turn: make(chan struct{}, 1), aliases: make(map[string]string)}
	for _, folder := range []*string{&f.Copy, &f.Real, &f.Temp, &f.Home} {
		resolved, err := filepath.EvalSymlinks(*folder)
		if err != nil {
			return nil, fmt.Errorf("opening the sandbox: %w", err)
		}
		sh.alias(*folder, resolved)
		*folder = resolved
	}
	if inside(f.Copy, f.Real) || inside(f.Copy, f.Temp) {
		return nil, fmt.Errorf("the copy %s must not hold the project or the temporary folder", f.Copy)
	}
	for _, path := range append(resolve(f.Reads), f.Real) {
		if inside(path, f.Home) {
			return nil, fmt.Errorf("commands may not see %s, which holds the whole home folder; name a folder inside it", path)
		}
	}
	f.Shared = slices.Clone(f.Shared)
	for i, path := range f.Shared {
		if f.Shared[i] = filepath.Clean(path); !filepath.IsLocal(path) || f.Shared[i] == "." {
			return nil, fmt.Errorf("the shared path %q is not inside the project", path)
		}
	}
	slices.Sort(f.Shared)
	f.Shared = slices.Compact(f.Shared)
	sh.folders, sh.goEnv = f, readGoEnv(s.environ, f.Home)
	sh.chooseReads()

	if err := sh.openRoots(); err != nil {
		return nil, fmt.Errorf("opening the sandbox: %w", errors.Join(err, sh.Close()))
	}
	return sh, nil
}

// openRoots opens the folders that commands can write.
func (sh *Shell) openRoots() error {
	f := sh.folders
	home, tmp := filepath.Join(f.Temp, "home"), filepath.Join(f.Temp, "tmp")
	if err := sh.makeAppleFolders(); err != nil {
		return err
	} else if sh.apple != nil {
		tmp = sh.apple[0].Name() // its short path also leaves room for a socket's name
	}
	if f.Caches != "" {
		if sh.lease, _ = takeLease(f); sh.lease != nil { // without one, builds are only slower
			home = sh.lease.home()
		}
	}
	var errCopy, errHome, errTmp error
	sh.copy, errCopy = os.OpenRoot(f.Copy)
	sh.home, errHome = makeRoot(home)
	sh.tmp, errTmp = makeRoot(tmp)
	return cmp.Or(errCopy, errHome, errTmp)
}

// writable lists the folders that commands can write.
func (sh *Shell) writable() []*os.Root {
	return append([]*os.Root{sh.copy, sh.home, sh.tmp}, sh.apple...)
}

func makeRoot(path string) (*os.Root, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(path)
}

// Close waits for a running command, keeps the build caches, and releases the
// folders. The copy must still be there.
func (sh *Shell) Close() (err error) {
	sh.turn <- struct{}{}
	defer func() { <-sh.turn }()
	roots := sh.writable()
	switch {
	case sh.lease == nil:
	case slices.Contains(roots, nil) || sh.checkRoots() != nil:
		err = sh.lease.lock.Close() // with no receipt, the next Shell starts afresh
	default:
		err = sh.lease.end(sh.home, sh.folders)
	}
	for _, root := range roots {
		if root != nil {
			root.Close()
		}
	}
	err = errors.Join(err, sh.removeAppleFolders())
	sh.lease, sh.apple = nil, nil
	return err
}

// Run runs command with bash, or sh where there is none, and returns its exit
// status once all that it started has ended; a signal gives 128 plus its
// number. Its input is empty, and both its outputs go to out, not cleaned.
// An error means that it could not run, that out failed, or that ctx ended, in
// which case the error is the context's cause.
func (sh *Shell) Run(ctx context.Context, command string, out io.Writer) (status int, err error) {
	if strings.ContainsRune(command, 0) {
		return 0, errors.New("the command contains a NUL character")
	}
	select {
	case sh.turn <- struct{}{}:
		defer func() { <-sh.turn }()
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	if err := sh.checkRoots(); err != nil {
		return 0, err
	}
	if !sh.prepared {
		if err := cmp.Or(sh.linkGradle(), sh.configureLFS(), sh.narrowGitIndex(ctx), sh.prepare(ctx, out)); err != nil {
			return 0, cmp.Or(context.Cause(ctx), fmt.Errorf("preparing the copy for commands: %w", err))
		}
		sh.prepared = true
	}
	shares, err := sh.attach()
	defer func() { err = cmp.Or(err, sh.detach(shares)) }()
	if err != nil {
		return 0, fmt.Errorf("showing ignored files in the copy: %w", err)
	}
	return sh.runConfined(ctx, command, shares, out)
}

func (sh *Shell) runConfined(ctx context.Context, command string, shares []share, out io.Writer) (int, error) {
	scratch, err := os.MkdirTemp(sh.folders.Scratch, "")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	spec, err := sh.sandbox.confine(sh, shares, scratch)
	if err != nil {
		return 0, fmt.Errorf("preparing %s: %w", sh.sandbox.name, err)
	}
	spec.Dir, spec.Stdin, spec.Stdout = scratch, strings.NewReader(sh.script(command)), out

	err = proc.Run(ctx, spec)
	exit, ok := errors.AsType[*proc.ExitError](err)
	switch {
	case !ok:
		return 0, err
	case exit.Code < 0 || !strings.Contains(exit.Stderr, started):
		return 0, fmt.Errorf("%s could not run a command: %w", sh.sandbox.name, err)
	}
	return exit.Code, nil
}

// started, on standard error, tells a command's failure from the sandbox's.
const started = "the sandbox started"

// script returns the input for the confined /bin/sh. Sending the command and
// its environment this way keeps both from the programs that run unconfined.
// The trap makes a signal an exit status, which srt would report as success.
func (sh *Shell) script(command string) string {
	shell := "/bin/sh"
	if exists("/bin/bash") {
		shell = "/bin/bash"
	}
	words := append(sh.environment(), shell, "-c", "--", command)
	for i, word := range words {
		words[i] = quote(word)
	}
	return fmt.Sprintf("cd %s || exit; echo %s >&2; exec 2>&1; trap : INT TERM; /usr/bin/env -i %s </dev/null; exit\n",
		quote(sh.workdir()), started, strings.Join(words, " "))
}

// workdir returns the path at which commands see the copy.
func (sh *Shell) workdir() string {
	if sh.sandbox.mounts {
		return sh.folders.Real
	}
	return sh.folders.Copy
}

// tmpDir returns the path at which commands see their temporary folder.
func (sh *Shell) tmpDir() string {
	if sh.sandbox.mounts {
		return "/tmp"
	}
	return sh.tmp.Name()
}

// checkRoots refuses a writable folder that is no longer the one opened. On
// macOS a command can replace one with a link.
func (sh *Shell) checkRoots() error {
	for _, root := range sh.writable() {
		opened, err := root.Stat(".")
		if err != nil {
			return err
		}
		if now, err := os.Lstat(root.Name()); err != nil || !os.SameFile(opened, now) {
			return fmt.Errorf("%s was removed or replaced, so no more commands can run", root.Name())
		}
	}
	return nil
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// inside reports whether path is dir or lies below it.
func inside(dir, path string) bool {
	_, ok := security.Within(dir, path)
	return ok
}

func insideAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return inside(dir, path) })
}

// resolve returns the paths that exist, with their links resolved.
func resolve(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if path, err := filepath.EvalSymlinks(path); err == nil {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

// under returns each of names joined to dir.
func under(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

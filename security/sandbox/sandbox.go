// Package sandbox runs shell commands confined to a copy of a project.
//
// A command writes only to the copy and to temporary and home folders of its
// own, where build caches last from one use to the next. It reads those, the
// system's programs, toolchains and package caches, and what the caller lists.
// It has no network, secret variable or socket of the user's, and ends with all
// its children. Bubblewrap does the confining on Linux, and Anthropic's srt
// elsewhere. There is no unconfined mode, and no limit on memory or disk.
//
// Commands run through package proc, so main must call [proc.Supervise].
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"roster/security/proc"
)

// probeTimeout leaves room for Node to start on a busy machine.
const probeTimeout = 30 * time.Second

// A Sandbox is a confining program that was seen to work. It is safe for
// concurrent use.
type Sandbox struct {
	kind
	path    string
	environ []string

	appleFolders []string // on macOS, the user's own temporary, cache and data folders
}

// A kind is one confining program.
type kind struct {
	name, program string
	// mounts is whether it can show a folder at another path. Without that,
	// links stand in, and commands see the copy at its own path.
	mounts bool
	// confine returns how to start /bin/sh confined, with the given shares in
	// place. It may keep files in scratch, which commands cannot reach.
	confine func(sh *Shell, shares []share, scratch string) (proc.Spec, error)
}

var (
	bubblewrap = kind{name: "bubblewrap", program: "bwrap", mounts: true, confine: confineWithBubblewrap}
	srt        = kind{name: "srt", program: "srt", confine: confineWithSRT}
)

// Find returns the first sandbox that is installed and can run a command. Its
// error says how to get one on this system. environ is the server's
// environment; commands get only its locale and toolchain settings.
func Find(ctx context.Context, environ []string) (*Sandbox, error) {
	var kinds []kind
	switch runtime.GOOS {
	case "linux":
		kinds = []kind{bubblewrap, srt} // srt needs bubblewrap too, but this lets its path be tested here
	case "darwin":
		kinds = []kind{srt}
	}
	var failures []string
	installed := false
	for i, k := range kinds {
		path, err := proc.Find(k.program, environ)
		if err != nil {
			if i == 0 { // it may be installed where the host's PATH does not lead
				failures = append(failures, err.Error())
			}
			continue
		}
		installed = true
		s := &Sandbox{kind: k, path: path, environ: environ}
		if runtime.GOOS == "darwin" {
			if s.appleFolders, err = findAppleFolders(ctx); err != nil {
				return nil, err
			}
		}
		if err = s.probe(ctx); err == nil {
			return s, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		failures = append(failures, err.Error())
	}
	restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") // only Ubuntu has it
	fix := advice(runtime.GOOS, installed, strings.TrimSpace(string(restricted)) == "1")
	return nil, errors.New("no working sandbox for commands: " + strings.Join(append(failures, fix), "; "))
}

// advice says how to get a sandbox that works.
func advice(system string, installed, appArmor bool) string {
	const profile = "AppArmor must let bubblewrap start: install the package apparmor-profiles, copy " +
		"/usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d, and load it with `sudo apparmor_parser -r`"
	const install = "install the package bubblewrap, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`"
	switch {
	case system == "windows":
		return "Roster has none for Windows; run it in WSL 2, with the package bubblewrap installed"
	case system == "darwin":
		return "install a current srt with `npm install -g @anthropic-ai/sandbox-runtime`, which needs Node.js 22.12 or later"
	case system != "linux":
		return "Roster has none for " + system
	case installed && appArmor:
		return profile
	case installed:
		return "bubblewrap needs unprivileged user namespaces: check the sysctl user.max_user_namespaces, and that no container forbids them"
	case appArmor:
		return install + "; then " + profile
	}
	return install
}

// probe runs a command as any other would run, since an installed sandbox is
// often one that the system does not let start.
func (s *Sandbox) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("%s did not answer in %s", s.name, probeTimeout))
	defer cancel()
	dir, err := os.MkdirTemp("", "roster-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	f := Folders{Scratch: dir}
	for name, folder := range map[string]*string{"copy": &f.Copy, "temp": &f.Temp, "real": &f.Real, "home": &f.Home} {
		*folder = filepath.Join(dir, name)
		if err := os.Mkdir(*folder, 0o700); err != nil {
			return err
		}
	}
	sh, err := s.Open(f)
	if err != nil {
		return err
	}
	defer sh.Close()
	outside := filepath.Join(dir, "outside")
	if _, err := sh.Run(ctx, ": >inside; : >"+quote(outside), io.Discard); err != nil {
		return err
	}
	if !exists(filepath.Join(f.Copy, "inside")) || exists(outside) {
		return fmt.Errorf("%s did not confine a trial command to its folder", s.path)
	}
	return nil
}

// Name returns "bubblewrap" or "srt".
func (s *Sandbox) Name() string { return s.name }

// InPlace reports whether commands see the copy at the project's own path, so
// that ".." leads to what is shown around the project.
func (s *Sandbox) InPlace() bool { return s.mounts }

// Limits returns sentences, for a user or a model, on what fails under this
// sandbox and would work under bubblewrap.
func (s *Sandbox) Limits() []string {
	if s.mounts {
		return nil
	}
	limits := []string{
		"Temporary files go in $TMPDIR, not /tmp.",
		"The project's original path cannot be used, and git works only where the project is the top of a repository without submodules.",
	}
	if runtime.GOOS == "darwin" {
		limits = append(limits, "Commands cannot listen on or connect to localhost, so Gradle and tests that do will fail.")
	}
	return limits
}

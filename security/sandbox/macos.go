package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/security/proc"
)

// Apple's programs, such as mktemp, xcrun and clang, ignore TMPDIR. They ask the
// system for the user's temporary, cache and data folders, which all the user's
// programs share and commands may not see. The system appends the variable
// DIRHELPER_USER_DIR_SUFFIX to each, so a Shell gets a subfolder in all three.

// findAppleFolders returns those three folders, the temporary one first.
func findAppleFolders(ctx context.Context) ([]string, error) {
	var out strings.Builder
	const script = "for name in TEMP_DIR CACHE_DIR DIR; do /usr/bin/getconf DARWIN_USER_$name; done"
	if err := proc.Run(ctx, proc.Spec{Path: "/bin/sh", Args: []string{"-ec", script}, Dir: "/", Stdout: &out}); err != nil {
		return nil, fmt.Errorf("asking macOS for the user's temporary folders: %w", err)
	}
	return resolve(strings.Fields(out.String())), nil
}

// makeAppleFolders makes a subfolder of one name in each of the user's folders.
func (sh *Shell) makeAppleFolders() error {
	for i, parent := range sh.sandbox.appleFolders {
		var dir string
		var err error
		if i == 0 {
			dir, err = os.MkdirTemp(parent, "roster")
		} else {
			dir = filepath.Join(parent, filepath.Base(sh.apple[0].Name()))
			err = os.Mkdir(dir, 0o700)
		}
		if err != nil {
			return err
		}
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		sh.apple = append(sh.apple, root)
	}
	return nil
}

func (sh *Shell) removeAppleFolders() error {
	var errs []error
	for _, root := range sh.apple {
		errs = append(errs, removeTree(root.Name()))
	}
	return errors.Join(errs...)
}

func (sh *Shell) appleEnvironment() []string {
	if sh.apple == nil {
		return nil
	}
	temp := sh.apple[0].Name()
	return []string{"DIRHELPER_USER_DIR_SUFFIX=" + filepath.Base(temp), "xcrun_db=" + filepath.Join(temp, "xcrun_db")}
}

// linksOnTheWay lists the links through which aliases lead. On macOS a link in a
// denied folder cannot be followed unless it is allowed, which allows no more than it.
func (sh *Shell) linksOnTheWay() []string {
	var links []string
	for alias := range sh.aliases {
		for _, path := range append(parentsOf(alias), alias) {
			if _, err := os.Readlink(path); err == nil {
				links = append(links, path)
			}
		}
	}
	slices.Sort(links)
	return slices.Compact(links)
}

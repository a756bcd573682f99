package plan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/history"
	"roster/security"
	"roster/workspace"
)

const maxWorkdir = 4096

// Folders lists the folders in which a run may work.
func (r *Rules) Folders() []string {
	if folders := r.fixedFolders(); len(folders) > 0 {
		return folders
	}
	return workspace.OpenFolders("", r.HomeDir, r.Environ, r.Roots.List()...)
}

// allowedFolders returns the configured folders, or else those that the user
// has open.
func allowedFolders(opts Options) []string {
	var folders []string
	for _, folder := range opts.Workdirs {
		if folder == "" {
			continue
		}
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(opts.WorkDir, folder)
		}
		folders = append(folders, filepath.Clean(folder))
	}
	if len(folders) > 0 {
		return folders
	}
	return workspace.OpenFolders(opts.WorkDir, opts.HomeDir, opts.Environ)
}

// Within reports whether path is root or lies under it, after links.
func Within(root, path string) bool {
	if root == "" || path == "" {
		return false
	}
	_, err := security.ResolveWithin(root, path)
	return err == nil
}

// defaultWorkdir returns the folder for a run that names none: the working
// directory if that is allowed, else the first allowed folder, else "". Guessed
// says that another may have been meant.
func (r *Rules) defaultWorkdir() (folder string, guessed bool, err error) {
	roots := r.Folders()
	if len(roots) == 0 {
		return "", false, nil
	}
	folder = r.WorkDir
	if !slices.ContainsFunc(roots, func(root string) bool { return Within(root, folder) }) {
		folder, guessed = roots[0], len(roots) > 1 || r.WorkDirIsMeant
		if _, err := os.Stat(folder); err != nil {
			return "", false, fmt.Errorf("the first folder in workdirs cannot be used: %w", err)
		}
	}
	folder, err = r.chooseWorkdir(folder)
	return folder, guessed, err
}

// planWorkdir chooses the folder of a new conversation. Roster guesses
// only for a run that cannot change them, and says so.
func (r *Rules) planWorkdir(p *Plan, name string) (err error) {
	if strings.TrimSpace(name) != "" {
		p.Workdir, err = r.chooseWorkdir(name)
		return err
	}
	var guessed bool
	if p.Workdir, guessed, err = r.defaultWorkdir(); err != nil || !guessed || p.Handoff() {
		return err
	}
	if p.Access == history.AccessEdit {
		return fmt.Errorf("an edit needs to know its folder, and Roster was started in none of those allowed; set workdir (--workdir) to one of: %s",
			strings.Join(r.Folders(), ", "))
	}
	p.notef("No workdir was given, so the run works in %s, the first of: %s.", p.Workdir, strings.Join(r.Folders(), ", "))
	return nil
}

// chooseWorkdir returns the canonical form of a folder that a request names. A
// relative name is tried in each allowed folder.
func (r *Rules) chooseWorkdir(name string) (string, error) {
	roots := r.Folders()
	if err := security.ValidateText("workdir", name, maxWorkdir); err != nil {
		return "", err
	}
	if len(roots) == 0 {
		return "", errors.New("workdir is refused: no folder is allowed; leave it out. Only the operator can allow one, with workdirs or --workdir")
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(name), "~/"); ok && r.HomeDir != "" {
		name = filepath.Join(r.HomeDir, rest)
	}
	for _, root := range roots {
		folder, err := security.ResolveWithin(root, name)
		if err != nil {
			continue
		}
		if info, err := os.Stat(folder); err == nil && info.IsDir() {
			return folder, nil
		}
	}
	// One message for every cause, so that it tells nothing of what is outside.
	return "", fmt.Errorf("workdir %q is outside the allowed folders, or is not an existing folder; it must be one of these or lie inside one: %s",
		name, strings.Join(roots, ", "))
}

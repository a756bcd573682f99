package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"roster/cmd/roster/internal/hosts"
	"roster/workspace"
)

// defaultStateDir is "" where the user has no home, and runs are then not stored.
//
// On Windows it is outside AppData, where the children of a packaged program
// such as Claude Desktop get private copies of folders that no terminal sees.
func (a *app) defaultStateDir(home string) string {
	switch xdg := a.getenv("XDG_STATE_HOME"); {
	case filepath.IsAbs(xdg):
		return filepath.Join(xdg, "roster")
	case home == "":
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "roster", "state")
	}
	dir := filepath.Join(home, ".local", "state", "roster")
	for _, former := range formerStateDirs(a.system()) {
		_ = moveState(former, dir) // the next start tries again, and doctor names what is left
	}
	return dir
}

// formerStateDirs returns the state folders of earlier releases that still exist.
func formerStateDirs(system hosts.System) (dirs []string) {
	for _, appData := range system.LocalAppData() {
		dir := filepath.Join(appData, "roster")
		_, inHome := workspace.Within(system.Home, dir) // a program given another home must not take the user's state
		if info, err := os.Stat(dir); err == nil && info.IsDir() && inHome {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// moveState moves a state folder, or a part of one, into another that may hold
// some of the same. It replaces nothing: what is in use, or in both, stays.
func moveState(from, to string) error {
	source, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(to); err != nil {
		return errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(from, to))
	}
	if !source.IsDir() && source.Size() > 0 || filepath.Base(from) == "model" { // two models must not mix
		return fs.ErrExist
	}
	entries, _ := os.ReadDir(from) // an empty file, such as a lock, has none
	for _, entry := range entries {
		err = errors.Join(err, moveState(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return errors.Join(err, os.Remove(from))
}

package main

import (
	"os"
	"path/filepath"
	"strings"
)

// pathResolver makes a user's paths absolute. It expands "~" itself, since no
// shell stands between a host's configuration and Roster.
type pathResolver struct{ base, home string }

// absolute returns "" for "", which means unset.
func (r pathResolver) absolute(path string) string {
	switch {
	case path == "":
		return ""
	case r.home != "" && path[0] == '~' && (len(path) == 1 || os.IsPathSeparator(path[1])):
		return filepath.Join(r.home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(r.base, path)
}

// all resolves the paths that are set.
func (r pathResolver) all(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if path != "" {
			resolved = append(resolved, r.absolute(path))
		}
	}
	return resolved
}

// program leaves a bare name as it is, to be looked up.
func (r pathResolver) program(path string) string {
	if !strings.Contains(filepath.ToSlash(path), "/") {
		return path
	}
	return r.absolute(path)
}

// isRoot reports whether path, which is clean, is the root of a file system.
func isRoot(path string) bool { return filepath.IsAbs(path) && filepath.Dir(path) == path }

// defaultConfigPath is "" where the user has no configuration folder.
func defaultConfigPath() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "roster", "config.toml")
}

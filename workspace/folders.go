package workspace

import "slices"

var (
	versionControl    = []string{".git", ".hg", ".svn", ".jj"}
	dependencyFolders = []string{
		"node_modules", "bower_components", ".venv", "__pycache__", ".tox", ".nox",
		".mypy_cache", ".pytest_cache", ".ruff_cache", ".gradle", ".terraform",
		".cache", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".hypothesis", ".nyc_output",
	}
)

// IsVersionControl reports whether name is that of a version control system's own folder.
func IsVersionControl(name string) bool { return slices.Contains(versionControl, name) }

// IsDependencyFolder reports whether tools give that name to a folder of
// dependencies or caches, which holds no work of the user's.
func IsDependencyFolder(name string) bool { return slices.Contains(dependencyFolders, name) }

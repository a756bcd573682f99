package proc

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Find returns the absolute path of a program. A bare name is looked for on
// the PATH of environ, and then where installers put programs, because desktop
// hosts start a server with a PATH that has none of those folders. The working
// directory is never searched. The error lists where Find looked.
func Find(name string, environ []string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	}
	if name != filepath.Base(name) {
		return "", fmt.Errorf("the program %q is a relative path, and must be a full path or a bare name", name)
	}
	folders := Folders(environ)
	if path, ok := lookIn(folders, name); ok {
		return path, nil
	}
	return "", fmt.Errorf("the program %q was not found in %s", name, strings.Join(folders, ", "))
}

// Folders lists where Find looks, in order. They need not exist.
func Folders(environ []string) []string {
	var folders []string
	for _, folder := range append(searchPath(environ), installFolders(environ)...) {
		if filepath.IsAbs(folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func lookIn(folders []string, name string) (string, bool) {
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		// On Windows LookPath tries .exe, .cmd and the rest of PATHEXT.
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, true
		}
	}
	return "", false
}

// installFolders lists the usual homes of programs, the user's own first. A
// folder under an unset variable comes out relative, and so is not searched.
func installFolders(environ []string) []string {
	under := func(variable string, folders ...string) []string {
		for i, folder := range folders {
			folders[i] = filepath.Join(Getenv(environ, variable), folder)
		}
		return folders
	}
	if runtime.GOOS == "windows" {
		return slices.Concat(
			under("USERPROFILE", ".local/bin", ".bun/bin", ".opencode/bin", ".cargo/bin", "scoop/shims"),
			under("APPDATA", "npm"),
			under("LOCALAPPDATA", "pnpm", "Volta/bin", "mise/shims", "Microsoft/WinGet/Links", "Programs/Git/cmd"),
			under("NVM_SYMLINK", "."),
			under("ProgramFiles", "nodejs", "Git/cmd"),
		)
	}
	return slices.Concat(
		under("NVM_BIN", "."), under("PNPM_HOME", "."), under("VOLTA_HOME", "bin"), under("NPM_CONFIG_PREFIX", "bin"),
		under("HOME", ".local/bin", "bin", ".claude/local", ".opencode/bin", ".npm-global/bin", ".volta/bin", ".bun/bin",
			".yarn/bin", ".local/share/pnpm", "Library/pnpm", ".cargo/bin", "go/bin", ".nix-profile/bin"),
		nodeVersions(under("NVM_DIR", "versions/node"), "bin"),
		nodeVersions(under("HOME", ".nvm/versions/node", ".config/nvm/versions/node", ".local/share/mise/installs/node", ".asdf/installs/nodejs"), "bin"),
		nodeVersions(under("HOME", ".local/share/fnm/node-versions", "Library/Application Support/fnm/node-versions"), "installation/bin"),
		under("HOME", ".local/share/mise/shims", ".asdf/shims"),
		[]string{"/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin", "/opt/local/bin"},
	)
}

// nodeVersions lists the bin folder of each version kept in parents, newest
// first.
func nodeVersions(parents []string, bin string) []string {
	var folders []string
	for _, parent := range parents {
		if !filepath.IsAbs(parent) {
			continue
		}
		versions, _ := os.ReadDir(parent) // most of these do not exist
		slices.SortFunc(versions, func(a, b os.DirEntry) int {
			return cmp.Or(slices.Compare(versionNumbers(b.Name()), versionNumbers(a.Name())), cmp.Compare(a.Name(), b.Name()))
		})
		for _, version := range versions {
			folders = append(folders, filepath.Join(parent, version.Name(), bin))
		}
	}
	return folders
}

func versionNumbers(version string) []int {
	var numbers []int
	for part := range strings.SplitSeq(strings.TrimPrefix(version, "v"), ".") {
		n, _ := strconv.Atoi(part) // an alias such as "lts" sorts last
		numbers = append(numbers, n)
	}
	return numbers
}

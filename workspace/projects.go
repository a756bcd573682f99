package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/security/proc"
)

// OpenFolders returns the folders that the user of a server has open: workDir,
// if it can be a project, or else those that the host names, in environ or
// as roots. The root, the home folder, a folder above it and the folders of
// Windows and its programs never count, since a desktop host starts its servers there.
func OpenFolders(workDir, home string, environ []string, roots ...string) []string {
	inside := func(root, path string) bool {
		root, rootErr := filepath.EvalSymlinks(root)
		path, pathErr := filepath.EvalSymlinks(path)
		_, ok := Within(root, path)
		return ok && rootErr == nil && pathErr == nil && filepath.IsAbs(root) && filepath.IsAbs(path)
	}
	local := proc.Getenv(environ, "LOCALAPPDATA")
	installed := []string{
		proc.Getenv(environ, "SystemRoot"), proc.Getenv(environ, "ProgramFiles"), filepath.Join(local, "Programs"), filepath.Join(local, "AnthropicClaude"),
	}
	unfit := func(dir string) bool {
		target, err := filepath.EvalSymlinks(dir)
		info, statErr := os.Stat(dir)
		return err != nil || statErr != nil || !info.IsDir() || isTop(target) || inside(dir, home) ||
			slices.ContainsFunc(installed, func(root string) bool { return inside(root, dir) })
	}
	if abs, err := filepath.Abs(workDir); workDir != "" && err == nil && !unfit(abs) {
		return []string{abs}
	}
	var folders []string
	named := append(splitFolders(proc.Getenv(environ, "WORKSPACE_FOLDER_PATHS"), home), proc.Getenv(environ, "CLAUDE_PROJECT_DIR"))
	for _, dir := range append(named, roots...) {
		if dir = filepath.Clean(dir); filepath.IsAbs(dir) && !unfit(dir) && !slices.Contains(folders, dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// splitFolders splits Cursor's list of folders. A comma that no absolute path
// follows is part of a name.
func splitFolders(list, home string) (folders []string) {
	for part := range strings.SplitSeq(list, ",") {
		switch rest, inHome := strings.CutPrefix(part, "~/"); {
		case inHome:
			folders = append(folders, filepath.Join(home, rest))
		case filepath.IsAbs(part) || folders == nil:
			folders = append(folders, part)
		default:
			folders[len(folders)-1] += "," + part
		}
	}
	return folders
}

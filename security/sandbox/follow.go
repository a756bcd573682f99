package sandbox

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A project's files name the toolchains that it was set up with, wherever those
// are installed. Anyone may have written such a file, so the folder that it
// names is never shown: only the known parts of an installation found there.

// An installation is how one kind of toolchain is laid out, as patterns.
type installation struct {
	// marks must all be there. They lie in different folders, so that no one
	// checkout can supply them for the folder around it.
	marks []string
	parts []string
}

var (
	python = installation{
		marks: []string{"bin/py*", "lib*/py*/os.py"},
		parts: []string{
			"bin/python*", "bin/pypy*", "bin/libpypy*", "include/python*", "lib/python*", "lib64/python*", "lib/pypy*",
			"lib/libpython*", "lib64/libpython*", "lib/libtcl*", "lib/libtk*", "lib/tcl[0-9]*", "lib/tk[0-9]*",
			"Python", "Resources/Python.app", // a framework build, on macOS
		},
	}
	// A conda environment's Python needs the libraries beside it.
	conda = installation{
		marks: []string{"bin/python*", "conda-meta/python-*.json"},
		parts: []string{"bin", "include", "lib", "share", "ssl/cacert.pem"},
	}
	jdk = installation{
		marks: []string{"bin/java", "lib/modules"},
		parts: []string{"bin", "conf", "include", "jmods", "lib", "release"},
	}
	jdk8 = installation{
		marks: []string{"bin/java", "jre/lib/rt.jar"},
		parts: []string{"bin", "include", "jre", "lib", "release"},
	}
	androidSDK = installation{
		marks: []string{"platforms/*/android.jar", "build-tools/*/source.properties"},
		parts: []string{"build-tools", "cmake", "cmdline-tools", "licenses", "ndk", "platform-tools", "platforms"},
	}
)

// followProject shows the toolchains that the project's files name.
func (sh *Shell) followProject() {
	project := sh.folders.Real
	for _, folder := range under(project, sh.folders.Shared...) {
		if isVenv(folder) {
			sh.followVenv(folder)
		}
	}
	for _, file := range []string{filepath.Join(project, "gradle.properties"), filepath.Join(sh.usersGradle(), "gradle.properties")} {
		sh.showInstallation(property(file, "org.gradle.java.home"), jdk, jdk8)
	}
	for _, file := range under(project, "local.properties", "android/local.properties") {
		sh.showInstallation(property(file, "sdk.dir"), androidSDK)
	}
}

// maxLinks ends a chain of links that loops.
const maxLinks = 16

// followVenv shows the interpreter of a Python environment, which has a copy of
// the program or a chain of links to it.
func (sh *Shell) followVenv(venv string) {
	sh.showInstallation(filepath.Dir(property(filepath.Join(venv, "pyvenv.cfg"), "home")), python, conda)
	path := filepath.Join(venv, "bin/python")
	program, err := filepath.EvalSymlinks(path)
	if err != nil {
		return
	}
	if sh.showInstallation(filepath.Dir(filepath.Dir(program)), python, conda); !insideAny(sh.reads, program) {
		return
	}
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
		sh.alias(path, program)
	}
}

// showInstallation shows the parts of each of kinds that folder turns out to be.
func (sh *Shell) showInstallation(folder string, kinds ...installation) {
	root, err := filepath.EvalSymlinks(folder)
	if err != nil || !filepath.IsAbs(folder) {
		return
	}
	for _, kind := range kinds {
		lacks := func(mark string) bool { return !slices.ContainsFunc(glob(root, mark), isLinkless) }
		if slices.ContainsFunc(kind.marks, lacks) {
			continue
		}
		// A part may be a link to another part, and to nothing else.
		parts := glob(root, kind.parts...)
		sh.show(parts, func(resolved string) bool { return !slices.Contains(parts, resolved) || sh.isPrivate(resolved) })
		sh.alias(folder, root)
	}
}

// glob lists what matches patterns in dir, whose own name is no pattern.
func glob(dir string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
		paths = append(paths, under(dir, names...)...)
	}
	return paths
}

// isLinkless reports whether path exists, and no link leads to it.
func isLinkless(path string) bool { return slices.Contains(resolve([]string{path}), path) }

// maxSettingsBytes is far more than any real file of settings has.
const maxSettingsBytes = 1 << 20

// readSettings returns the start of a regular file, or "".
func readSettings(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // opening a pipe would wait
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxSettingsBytes))
	return strings.TrimPrefix(string(content), "\ufeff")
}

// property returns the last value of key in a file of "key = value" lines, or "".
func property(path, key string) (value string) {
	for line := range strings.Lines(readSettings(path)) {
		if name, rest, ok := strings.Cut(line, "="); ok && strings.EqualFold(strings.TrimSpace(name), key) {
			value = strings.ReplaceAll(strings.TrimSpace(rest), `\ `, " ") // Java's tools escape a space
		}
	}
	return value
}

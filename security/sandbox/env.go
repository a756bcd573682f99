package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"roster/security"
	"roster/security/proc"
)

// settings are the variables that commands inherit, with those of toolchains.
// A list of what may pass also stops a key whose name does not look like one.
var settings = []string{
	"LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME",
	"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH", "LD_LIBRARY_PATH", "SDKROOT", "DEVELOPER_DIR",
	"GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "GOPRIVATE", "CGO_ENABLED", "CGO_CFLAGS", "CGO_LDFLAGS",
	"RUSTFLAGS", "RUSTUP_TOOLCHAIN", "PYENV_VERSION", "RBENV_VERSION",
}

// setting returns a variable of the server's, or else what "go env -w" set.
func (sh *Shell) setting(name string) string {
	return cmp.Or(proc.Getenv(sh.sandbox.environ, name), proc.Getenv(sh.goEnv, name))
}

// readGoEnv returns the lines of Go's own file of settings. Commands are not
// shown the file, since GOPROXY may hold a password.
func readGoEnv(environ []string, home string) []string {
	config := cmp.Or(proc.Getenv(environ, "XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(home, "Library/Application Support")
	}
	content, _ := os.ReadFile(cmp.Or(proc.Getenv(environ, "GOENV"), filepath.Join(config, "go/env"))) // most users have none
	return strings.Split(string(content), "\n")
}

// environment returns the whole environment of a command.
func (sh *Shell) environment() []string {
	names := slices.Clone(settings)
	for _, t := range toolchains {
		names = append(names, t.variable)
	}
	var env []string
	for _, name := range names {
		if value := sh.setting(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	var path, sources []string
	for _, shared := range sh.folders.Shared {
		if venv := filepath.Join(sh.folders.Real, shared); filepath.Dir(shared) == "." && isVenv(venv) {
			path = append(path, filepath.Join(sh.workdir(), shared, "bin"))
			sources = append(sources, sh.editableSources(venv)...)
		}
	}
	for _, folder := range resolve(sh.searchPath()) {
		if !slices.Contains(path, folder) {
			path = append(path, folder)
		}
	}
	home := sh.folders.Home
	if !sh.sandbox.mounts {
		home = sh.home.Name()
		if len(sources) > 0 {
			env = append(env, "PYTHONPATH="+strings.Join(sources, ":"))
		}
	}
	return append(slices.Concat(security.ChildEnv(env), cacheEnvironment(home), sh.gradleEnvironment(home), sh.appleEnvironment()),
		"PATH="+strings.Join(path, ":"), "HOME="+home, "TMPDIR="+sh.tmpDir(), "TERM=dumb", "NO_COLOR=1",
		"CARGO_NET_OFFLINE=true", "UV_OFFLINE=1", "UV_NO_SYNC=1", "npm_config_update_notifier=false",
		"GIT_DISCOVERY_ACROSS_FILESYSTEM=1", // the repository may be above the copy's mount
	)
}

func isVenv(folder string) bool { return exists(filepath.Join(folder, "pyvenv.cfg")) }

// editableSources returns the folders of the copy that match those of the real
// project which a Python environment imports from.
func (sh *Shell) editableSources(venv string) []string {
	var sources []string
	for _, list := range glob(venv, "lib/*/site-packages/*.pth") {
		for line := range strings.Lines(readSettings(list)) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "import __editable__") { // setuptools, for packages at the top
				line = sh.folders.Real
			}
			for _, folder := range resolve([]string{line}) {
				if rel, ok := security.Within(sh.folders.Real, folder); ok {
					sources = append(sources, filepath.Join(sh.folders.Copy, rel))
				}
			}
		}
	}
	return sources
}

package sandbox

import (
	"maps"
	"path/filepath"
	"slices"

	"roster/security"
	"roster/security/proc"
)

// systemFolders hold the programs and libraries of Linux and macOS.
var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/snap",
	"/nix/store", "/run/current-system/sw", "/home/linuxbrew/.linuxbrew",
	"/System", "/Library", "/Applications", "/private/etc",
}

// toolchains lists where compilers and package caches are kept. Where a folder
// also holds logins, or files that its program must write, only parts are shown.
var toolchains = []struct {
	variable string // names the folder, if set
	folder   string // otherwise; relative to the home folder
	parts    []string
}{
	{"GOROOT", "", nil},
	{"GOPATH", "go", []string{"bin", "pkg"}},
	{"GOMODCACHE", "", nil},
	{"CARGO_HOME", ".cargo", []string{"bin", "registry", "git"}},
	{"RUSTUP_HOME", ".rustup", nil},
	{"NVM_DIR", ".nvm", []string{"versions"}},
	{"VOLTA_HOME", ".volta", nil},
	{"PNPM_HOME", ".local/share/pnpm", nil},
	{"PYENV_ROOT", ".pyenv", nil},
	{"RBENV_ROOT", ".rbenv", nil},
	{"ASDF_DATA_DIR", ".asdf", nil},
	{"MISE_DATA_DIR", ".local/share/mise", nil},
	{"JAVA_HOME", "", nil},
	{"SDKMAN_DIR", ".sdkman", []string{"candidates"}},
	{"DOTNET_ROOT", "", nil},
	{"ANDROID_HOME", "", androidSDK.parts},
	{"", ".jdks", nil},
	{"", ".yarn", []string{"berry/cache"}},
	{"", ".m2", []string{"repository", "wrapper"}},
	{"", ".nuget", []string{"packages"}},
	{"", ".bun", []string{"bin", "install"}},
	{"", ".gem", []string{"ruby"}},
	{"", ".local", []string{"lib", "pipx/venvs"}},
	{"", ".local/share", []string{"uv/python", "uv/tools", "pipx/venvs", "fnm", "virtualenvs"}},
	{"", ".cache", []string{"node/corepack", "pypoetry/virtualenvs", "ms-playwright"}},
	{"", "Library", []string{"pnpm", "Python", "Java/JavaVirtualMachines", "Application Support/fnm", "Caches/pypoetry/virtualenvs", "Caches/ms-playwright"}},
	{"", ".", []string{".tool-versions", ".npm-global", "miniconda3", "miniforge3", "anaconda3", ".conda/envs"}},
}

// installMarks are files by which the parent of a bin folder shows that it is
// one installed toolchain, and not a folder of the user's.
var installMarks = []string{"pkg/tool", "include/node", "conda-meta", "pyvenv.cfg", "lib/rustlib", "lib/jvm.cfg"}

// credentials are hidden in the home folder, and in each folder that is shown.
var credentials = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials", ".config/gh", ".config/gcloud",
	".npmrc", "etc/npmrc", ".yarnrc.yml", ".pypirc", "pip.conf", ".config/pip", ".condarc", ".gem/credentials",
	".cargo/credentials", ".cargo/credentials.toml", ".m2/settings.xml", ".m2/settings-security.xml",
	".gradle/gradle.properties", ".nuget/NuGet", ".local/share/keyrings", ".local/share/uv/credentials",
	"mod/cache/vcs", "cache/vcs", // Go keeps the addresses of private modules there
}

// systemCredentials are readable when the server runs as root.
var systemCredentials = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private", "/Library/Keychains",
}

// searchPath lists the folders that may hold programs, the server's PATH first.
func (sh *Shell) searchPath() []string {
	home := sh.folders.Home
	return slices.Concat(
		proc.Folders(append(slices.Clip(sh.sandbox.environ), "HOME="+home)),
		under(home, ".pyenv/shims", ".rbenv/shims", ".sdkman/candidates/java/current/bin", "miniforge3/bin", "miniconda3/bin"),
		[]string{"/usr/local/go/bin", "/snap/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"},
	)
}

// toolFolders lists the toolchains and package caches that there may be.
func (sh *Shell) toolFolders() []string {
	folders := slices.Collect(maps.Values(sh.gradleDownloads()))
	for _, t := range toolchains {
		roots := filepath.SplitList(sh.setting(t.variable))
		if len(roots) == 0 && t.folder != "" {
			roots = under(sh.folders.Home, t.folder)
		}
		for _, root := range roots {
			if t.parts == nil {
				folders = append(folders, root)
			}
			folders = append(folders, under(root, t.parts...)...)
		}
	}
	for _, bin := range sh.searchPath() {
		if filepath.Base(bin) != "bin" {
			continue
		}
		folders = append(folders, bin)
		// Many installers write to ~/.local, which also holds the user's data.
		if parent := filepath.Dir(bin); filepath.Base(parent) != ".local" && slices.ContainsFunc(under(parent, installMarks...), exists) {
			folders = append(folders, parent)
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) || sh.isProjectsChoice(folder) })
}

// isProjectsChoice reports whether the project decides where path leads, as it
// does for a folder of its own on PATH. A Python environment that the user has
// activated is the user's choice.
func (sh *Shell) isProjectsChoice(path string) bool {
	for _, resolved := range resolve([]string{path}) {
		if isVenv(resolved) || filepath.Base(resolved) == "bin" && isVenv(filepath.Dir(resolved)) {
			return false
		}
	}
	return slices.ContainsFunc(resolve(parentsOf(path)), func(dir string) bool { return inside(sh.folders.Real, dir) })
}

// chooseReads decides what is shown read-only. What lies in the project is left
// to the copy.
func (sh *Shell) chooseReads() {
	f := sh.folders
	hidden := resolve(f.Hidden)
	sh.show(systemFolders, func(path string) bool { return path == f.Home || insideAny(hidden, path) })
	sh.show(sh.toolFolders(), sh.isPrivate)
	sh.followProject()
	sh.show(f.Reads, func(path string) bool { return slices.Contains(hidden, path) })
	slices.Sort(sh.reads)
	sh.reads = slices.Compact(sh.reads)
}

// show adds those of paths that exist and, with links resolved, are not refused.
func (sh *Shell) show(paths []string, refused func(resolved string) bool) {
	for _, path := range paths {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil && !refused(resolved) && !insideAny([]string{sh.folders.Real, sh.folders.Copy}, resolved) {
			sh.reads = append(sh.reads, resolved)
			sh.alias(path, resolved)
		}
	}
}

// isPrivate reports whether path holds the home folder, or is hidden.
func (sh *Shell) isPrivate(path string) bool {
	return inside(path, sh.folders.Home) || insideAny(resolve(sh.folders.Hidden), path)
}

func (sh *Shell) alias(path, resolved string) {
	if path = filepath.Clean(path); path != resolved {
		sh.aliases[path] = resolved
	}
}

// hidden lists what must be hidden and exists now, with links resolved. A
// credential that Reads names is shown, since the user asked for just that.
func (sh *Shell) hidden() []string {
	f := sh.folders
	logins := slices.Concat(systemCredentials, under(f.Home, credentials...))
	for _, folder := range sh.reads {
		logins = append(logins, under(folder, credentials...)...)
	}
	named := resolve(f.Reads)
	hidden := slices.DeleteFunc(resolve(logins), func(path string) bool { return slices.Contains(named, path) })
	for _, path := range resolve(f.Hidden) {
		hidden = append(hidden, path)
		if rel, ok := security.Within(f.Real, path); ok && rel != "." {
			if twin := filepath.Join(f.Copy, rel); slices.Contains(resolve([]string{twin}), twin) {
				hidden = append(hidden, twin)
			}
		}
	}
	slices.Sort(hidden)
	return slices.Compact(hidden)
}

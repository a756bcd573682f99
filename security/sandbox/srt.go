package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"roster/security"
	"roster/security/proc"
)

// srtSettings is srt's settings file. Everything can be read unless denied, and
// nothing written unless allowed. No list may be null.
type srtSettings struct {
	Network struct {
		AllowedDomains   []string `json:"allowedDomains"`
		DeniedDomains    []string `json:"deniedDomains"`
		AllowUnixSockets []string `json:"allowUnixSockets"`
		// macOS has one loopback for all, so allowLocalBinding stays off: it
		// would open every local service to the command.
	} `json:"network"`
	Filesystem struct {
		DenyRead   []srtPath `json:"denyRead"`
		AllowRead  []srtPath `json:"allowRead"`
		AllowWrite []srtPath `json:"allowWrite"`
		DenyWrite  []srtPath `json:"denyWrite"`
	} `json:"filesystem"`
}

// An srtPath is a pattern, or else a path that srt will not read as one.
type srtPath struct{ pattern, path string }

func (p srtPath) MarshalJSON() ([]byte, error) {
	if p.pattern != "" {
		return json.Marshal(p.pattern)
	}
	return json.Marshal(struct {
		Path    string `json:"path"`
		Literal bool   `json:"literal"`
	}{p.path, true})
}

func srtPaths(lists ...[]string) []srtPath {
	paths := []srtPath{}
	for _, path := range slices.Concat(lists...) {
		paths = append(paths, srtPath{path: path})
	}
	return paths
}

func confineWithSRT(sh *Shell, shares []share, scratch string) (proc.Spec, error) {
	if err := sh.furnishHome(); err != nil {
		return proc.Spec{}, err
	}
	var writable []string
	for _, root := range sh.writable() {
		writable = append(writable, root.Name())
	}
	denied, err := sh.userFolders()
	if err != nil {
		return proc.Spec{}, err
	}
	readable := slices.Concat(sh.reads, sh.srtHelpers())
	for _, s := range shares {
		readable = append(readable, s.source)
	}
	// On macOS a denial inside an allowed folder beats every allowance inside
	// it, so only what a denial covers is allowed again.
	readable = slices.DeleteFunc(readable, func(path string) bool { return !insideAny(denied, path) })
	if runtime.GOOS == "darwin" {
		readable = append(readable, sh.linksOnTheWay()...)
	}
	// Whatever the settings, srt opens this folder to every sandbox.
	common := resolve([]string{"/tmp/claude"})

	var settings srtSettings
	settings.Network.AllowedDomains, settings.Network.DeniedDomains = []string{}, []string{"*"}
	settings.Network.AllowUnixSockets = []string{sh.tmp.Name()}
	settings.Filesystem.DenyRead = srtPaths(denied, sh.hidden(), common)
	if runtime.GOOS == "darwin" { // commands share /dev with the user, whose typing they could read
		settings.Filesystem.DenyRead = append(settings.Filesystem.DenyRead, srtPath{pattern: "/dev/ttys*"})
	}
	settings.Filesystem.AllowRead = srtPaths(readable, writable)
	settings.Filesystem.AllowWrite = srtPaths(writable)
	settings.Filesystem.DenyWrite = srtPaths(common)
	content, err := json.Marshal(settings)
	if err != nil {
		return proc.Spec{}, err
	}
	file := filepath.Join(scratch, "settings.json")
	return proc.Spec{
		Path: sh.sandbox.path,
		Args: []string{"--settings", file, "-c", "exec /bin/sh"},
		Env:  []string{"PATH=" + strings.Join(sh.searchPath(), ":"), "HOME=" + scratch, "TMPDIR=" + scratch},
	}, os.WriteFile(file, content, 0o600)
}

// userFolders lists the folders to deny: all at the top that are not the
// system's, and any others that hold the user's files.
func (sh *Shell) userFolders() ([]string, error) {
	top, err := os.ReadDir("/")
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, entry := range top {
		path := "/" + entry.Name()
		if entry.IsDir() && !slices.Contains(systemFolders, path) && !slices.Contains([]string{"/dev", "/proc", "/private"}, path) {
			folders = append(folders, path)
		}
	}
	f := sh.folders
	for _, path := range resolve(append(under("/private", "tmp", "var/tmp", "var/folders", "var/root", "var/mail", "var/log"), f.Home, f.Real)) {
		if !insideAny(folders, path) {
			folders = append(folders, path)
		}
	}
	return folders, nil
}

// srtHelpers lists the folder of programs that srt runs inside the sandbox.
func (sh *Shell) srtHelpers() []string {
	if runtime.GOOS != "linux" {
		return nil
	}
	var folders []string
	for _, script := range resolve([]string{sh.sandbox.path}) { // dist/cli.js in its package
		folders = append(folders, filepath.Join(script, "../../vendor/seccomp"))
	}
	return resolve(folders)
}

// furnishHome links the toolchains into the commands' home folder, and has git
// ignore the shares: a pattern such as ".venv/" does not match a link.
func (sh *Shell) furnishHome() error {
	links := maps.Clone(sh.aliases)
	for _, path := range sh.reads {
		links[path] = path
	}
	var made []string
	for _, path := range slices.Sorted(maps.Keys(links)) {
		if rel, ok := security.Within(sh.folders.Home, path); ok && rel != "." && !insideAny(made, path) {
			if err := makeLink(sh.home, rel, links[path]); err != nil {
				return err
			}
			made = append(made, path)
		}
	}
	const ignoreFile = ".config/git/ignore"
	if insideAny(made, filepath.Join(sh.folders.Home, ignoreFile)) {
		return nil
	}
	var patterns strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	for _, s := range sh.shares {
		patterns.WriteString("/" + escape.Replace(s.place) + "\n")
	}
	if err := vacate(sh.home, ignoreFile); err != nil {
		return err
	}
	return sh.home.WriteFile(ignoreFile, []byte(patterns.String()), 0o600)
}

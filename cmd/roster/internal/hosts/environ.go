package hosts

import (
	"maps"
	"runtime"
	"slices"
	"strings"
)

// basicVariables are those that every host passes to a server.
var basicVariables = []string{
	"HOME", "LANG", "LOGNAME", "SHELL", "TERM", "TMPDIR", "USER",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES",
	"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
}

func anyVariable(string) bool { return true }

// DesktopEnviron returns the environment that a server gets from an application
// started by its icon: the basic variables of shell, and the system's own PATH.
func DesktopEnviron(shell []string) []string {
	return Host{}.Environ(&Registration{}, shell)
}

// Environ returns the environment in which the host would start r, were shell
// the user's own.
func (h Host) Environ(r *Registration, shell []string) []string {
	key := func(name string) string { return name }
	if runtime.GOOS == "windows" {
		key = strings.ToUpper
	}
	own := map[string]string{}
	for _, pair := range shell {
		name, value, _ := strings.Cut(pair, "=")
		own[key(name)] = value
	}

	passed := map[string]string{"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"}
	if runtime.GOOS == "windows" {
		passed["PATH"] = own["SYSTEMROOT"] + `\System32;` + own["SYSTEMROOT"]
	}
	for name, value := range own {
		forwarded := slices.ContainsFunc(r.Forward, func(forward string) bool { return key(forward) == name })
		if forwarded || slices.Contains(basicVariables, name) || h.passes != nil && h.passes(name) {
			passed[name] = value
		}
	}
	for name, value := range r.Env {
		if h.variables != nil {
			value = h.variables.ReplaceAllStringFunc(value, func(reference string) string {
				name, fallback, _ := strings.Cut(strings.TrimPrefix(strings.Trim(reference, "${}"), "env:"), ":-")
				switch value := own[key(name)]; {
				case value != "":
					return value
				case strings.HasPrefix(name, "input:"):
					return reference // VS Code will ask for it
				}
				return fallback
			})
		}
		passed[key(name)] = value
	}

	var environ []string
	for _, name := range slices.Sorted(maps.Keys(passed)) {
		environ = append(environ, name+"="+passed[name])
	}
	return environ
}

// Withheld returns those of names that the host does not pass on to r unasked.
// r may be nil.
func (h Host) Withheld(r *Registration, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return r.sets(name) || slices.Contains(basicVariables, name) || h.passes != nil && h.passes(name)
	})
}

// Variable returns the first reference in launch that the host would expand,
// such as ${workspaceFolder}, or "".
func (h Host) Variable(launch Launch) string {
	if h.variables == nil {
		return ""
	}
	for _, word := range append([]string{launch.Command}, launch.Args...) {
		if reference := h.variables.FindString(word); reference != "" {
			return reference
		}
	}
	return ""
}

// StartsWithVariable reports whether path begins with a reference that the host
// would expand, as "${workspaceFolder}/agents" does.
func (h Host) StartsWithVariable(path string) bool {
	reference := h.Variable(Launch{Command: path})
	return reference != "" && strings.HasPrefix(path, reference)
}

package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"roster/cmd/roster/internal/hosts"
	"roster/mcpserver/runner"
	"roster/security"
	"roster/workspace"
)

// launch returns a command line that gives the settings s wherever it is
// started, with none of this shell's folder or variables. What comes from the
// configuration file is left to it, so that later edits there take effect.
func (a *app) launch(s settings) (hosts.Launch, error) {
	binary, err := ownPath()
	if err != nil {
		return hosts.Launch{}, err
	}
	f, args := a.flags, []string{"serve"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	args = append(args, a.catalogFlags(s)...)
	if given(f.workdirs) {
		add("--workdir", s.runs.Workdirs...)
	}
	args = slices.Concat(args, a.configFlag(s), a.stateFlag(s))
	add("--log-level", f.logLevel)

	if f.runner != "" {
		chosen := s.runs.Runners[s.runs.DefaultRunner]
		program, err := a.runnerProgram(chosen)
		if err != nil {
			return hosts.Launch{}, err
		}
		add("--runner", s.runs.DefaultRunner)
		add("--runner-command", lastingPath(program))
		add("--model", f.model)
		add("--base-url", f.baseURL)
		add("--api-key-env", f.apiKeyEnv)
		if info, err := os.Stat(chosen.APIKeyFile); err == nil && !info.Mode().IsRegular() && strings.HasPrefix(chosen.APIKeyFile, "/dev/") {
			return hosts.Launch{}, usagef("--api-key-file %s lasts only for this command; put the key in a file", f.apiKeyFile)
		}
		if f.apiKeyFile != "" {
			add("--api-key-file", chosen.APIKeyFile)
		}
		if f.allowCommands {
			args = append(args, "--allow-commands")
		}
		if f.allowWeb {
			args = append(args, "--allow-web")
		}
		if f.allowEdit {
			args = append(args, "--allow-edit")
		}
	}
	return hosts.Launch{Command: lastingPath(binary), Args: args}, nil
}

// neededVariables names the variables of this shell without which a server
// would miss a runner's login, or the agents in a host's moved folder.
func (a *app) neededVariables(options runner.Options) []string {
	names := slices.DeleteFunc([]string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"},
		func(name string) bool { return a.getenv(name) == "" })
	options.Environ = a.environ
	if runs, err := runner.NewManager(options); err == nil { // whoever opens these settings reports the error
		defer runs.Close()
		names = append(names, runs.LoginVariables()...)
	}
	return names
}

func given(values []string) bool {
	return slices.ContainsFunc(values, func(v string) bool { return v != "" })
}

// catalogFlags, configFlag and stateFlag give another process the sources, the
// configuration and the state folder of s. Each is empty if the default would.
func (a *app) catalogFlags(s settings) (args []string) {
	hostFolders := a.flags.hostFolders
	if given(a.flags.catalogs) || given(filepath.SplitList(a.getenv("ROSTER_CATALOG"))) {
		for _, dir := range s.catalog.Catalogs {
			args = append(args, "--catalog", dir)
		}
	} else if dir, err := workspace.FindVFA(s.catalog.WorkDir); err == nil && len(s.catalog.Catalogs) == 0 {
		args, hostFolders = []string{"--catalog", dir}, true // they are read beside a workspace that was found, not named
	}
	if hostFolders {
		args = append(args, "--host-folders")
	}
	return args
}

func (a *app) configFlag(s settings) []string {
	named := a.flags.config != ""
	if _, err := os.Stat(s.runs.ConfigPath); err == nil && (named || a.getenv("XDG_CONFIG_HOME") != "") {
		return []string{"--config", s.runs.ConfigPath}
	}
	if dir := filepath.Dir(s.runs.ConfigPath); named || dir == filepath.Join(a.getenv("XDG_CONFIG_HOME"), "roster") {
		return []string{"--config", dir + string(filepath.Separator)} // catalogs.lock is there, or will be
	}
	return nil
}

func (a *app) stateFlag(s settings) []string {
	if a.flags.stateDir != "" || filepath.IsAbs(a.getenv("XDG_STATE_HOME")) {
		return []string{"--state-dir", s.runs.StateDir}
	}
	return nil
}

// runnerProgram returns the absolute path of the program of the runner that
// the flags chose. It is "" if there is none, or the configuration names it.
func (a *app) runnerProgram(config runner.Config) (string, error) {
	switch {
	case a.flags.runnerCommand != "":
		path, err := exec.LookPath(config.Command[0])
		if err != nil {
			return "", fmt.Errorf("--runner-command: %w", err)
		}
		return filepath.Abs(path)
	case len(config.Command) > 0, !runner.HasProgram(config.Kind):
		return "", nil
	}
	return runner.FindProgram(config.Kind, a.environ)
}

// ownPath returns the path of this binary. It prefers the name by which the
// binary was called, since a package manager's link outlasts an upgrade and
// the link's target does not.
func ownPath() (string, error) {
	binary, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("finding this binary: %w", err)
	}
	called, lookErr := exec.LookPath(os.Args[0])
	called, absErr := filepath.Abs(called)
	binaryInfo, binaryErr := os.Stat(binary)
	calledInfo, calledErr := os.Stat(called)
	if errors.Join(lookErr, absErr, binaryErr, calledErr) == nil && os.SameFile(binaryInfo, calledInfo) {
		return called, nil
	}
	return binary, nil
}

// fnmShell matches the link that fnm makes for one shell, and puts on its PATH.
var fnmShell = regexp.MustCompile(`^.*[/\\]fnm_multishells[/\\][^/\\]+`)

// lastingPath returns a name for the program at path that outlasts this login.
func lastingPath(path string) string {
	link := fnmShell.FindString(path)
	if target, err := os.Readlink(link); err == nil && filepath.IsAbs(target) {
		return filepath.Join(target, path[len(link):])
	}
	return path
}

// goRunFolder matches where `go run` keeps a program: a temporary folder the
// first time, and the build cache after that.
var goRunFolder = regexp.MustCompile(`/go-build\d+/b\d+/exe$|/[0-9a-f]{2}/[0-9a-f]{64}-d$`)

func isGoRunBinary(path string) bool {
	return goRunFolder.MatchString(filepath.ToSlash(filepath.Dir(path)))
}

// refuseSecrets keeps keys out of a host's file, and so off a command line.
func (a *app) refuseSecrets() error {
	const fix = "put the key in a file, and give --api-key-file"
	if address, err := url.Parse(a.flags.baseURL); err == nil {
		if address.User != nil {
			return usagef("--base-url holds a user or password; %s", fix)
		}
		for name := range address.Query() {
			if security.IsSecretName(strings.ReplaceAll(name, "-", "_")) {
				return usagef("--base-url holds a secret, as its parameter %s; %s", name, fix)
			}
		}
	}
	for _, flag := range []struct{ name, value string }{
		{"--model", a.flags.model}, {"--base-url", a.flags.baseURL}, {"--api-key-env", a.flags.apiKeyEnv},
	} {
		if a.secrets().Redact(flag.value) != flag.value {
			return usagef("%s holds a secret; %s", flag.name, fix)
		}
	}
	return nil
}

// missingFolders returns an error that names each path that is not a folder.
// It passes over one that is not absolute, which is left for a host to expand.
func missingFolders(kind string, paths []string) error {
	var each []error
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case !filepath.IsAbs(path):
		case errors.Is(err, os.ErrNotExist):
			each = append(each, fmt.Errorf("the %s folder %s does not exist", kind, path))
		case err != nil:
			each = append(each, fmt.Errorf("the %s folder cannot be used: %w", kind, err))
		case !info.IsDir():
			each = append(each, fmt.Errorf("the %s folder %s is a file", kind, path))
		}
	}
	return errors.Join(each...)
}

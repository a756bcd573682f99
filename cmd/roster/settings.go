package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"roster/catalog"
	"roster/mcpserver/runner"
	"roster/workspace"
	"roster/workspace/remote"
)

// settings are the flags, the environment and the configuration file, merged in
// that order of precedence, with every path absolute.
type settings struct {
	catalog  catalog.Options
	added    remote.Store
	prefer   []string
	runs     runner.Options
	logLevel slog.Level
}

const rootAdvice = "; a desktop host starts servers in the root folder, so give the full path of the folder that you mean"

func (a *app) settings() (settings, error) {
	f := a.flags
	s := settings{logLevel: slog.LevelWarn}
	if f.logLevel != "" && s.logLevel.UnmarshalText([]byte(f.logLevel)) != nil {
		return s, usagef("--log-level must be debug, info, warn or error, not %q", f.logLevel)
	}
	// A host may start a server with no home, or in a folder that is gone.
	// What depends on either is then left out.
	home, _ := os.UserHomeDir()
	cwd, _ := os.Getwd()
	here := pathResolver{base: cwd, home: home}

	path := cmp.Or(here.absolute(f.config), defaultConfigPath())
	named := f.config != ""
	if named && os.IsPathSeparator(f.config[len(f.config)-1]) { // a folder, which like the default one may be empty
		path, named = filepath.Join(path, "config.toml"), false
	}
	config, err := readConfig(path)
	if absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR); err != nil && (named || !absent) {
		return s, err
	}
	if f.runner == "" && f.adjustsRunner() { // they are for the default, if there is one
		f.runner = config.DefaultRunner
		if len(config.Runners) == 1 {
			f.runner = slices.Collect(maps.Keys(config.Runners))[0]
		}
		a.flags.runner = f.runner
	}
	if _, configured := config.Runners[f.runner]; !configured {
		f.runner = strings.ToLower(f.runner) // as typed in a settings page: "Claude", "OpenAI"
	}
	beside := pathResolver{base: filepath.Dir(path), home: home}

	s.catalog = catalog.Options{
		Catalogs:    firstSet(here.all(f.catalogs), here.all(filepath.SplitList(a.getenv("ROSTER_CATALOG"))), beside.all(config.Catalogs)),
		HostFolders: f.hostFolders || config.HostFolders,
		WorkDir:     cwd,
		HomeDir:     home,
		Environ:     a.environ,
		Roots:       new(workspace.Roots),
	}
	s.prefer = config.Prefer
	if s.catalog.Guarded, err = catalog.ParsePatterns(config.Guarded); err != nil {
		return s, fmt.Errorf("%s: guarded: %w", path, err)
	}
	if s.catalog.Exclude, err = catalog.ParsePatterns(config.Exclude); err != nil {
		return s, fmt.Errorf("%s: exclude: %w", path, err)
	}
	if i := slices.IndexFunc(s.catalog.Catalogs, isRoot); i >= 0 {
		return s, usagef("the catalog folder is %s, the whole disk%s", s.catalog.Catalogs[i], rootAdvice)
	}
	if i := slices.IndexFunc(f.workdirs, func(dir string) bool { return !filepath.IsAbs(dir) && isRoot(here.absolute(dir)) }); i >= 0 {
		return s, usagef("--workdir %s would allow the whole disk%s", f.workdirs[i], rootAdvice)
	}
	s.runs = runner.Options{
		DefaultRunner:  cmp.Or(f.runner, config.DefaultRunner),
		Workdirs:       firstSet(here.all(f.workdirs), beside.all(config.Workdirs)),
		ApprovedAgents: config.ApprovedAgents,
		AllowModified:  config.AllowModified,
		StateDir:       cmp.Or(here.absolute(f.stateDir), a.defaultStateDir(home)),
		ConfigPath:     path,
		WorkDir:        cwd,
		HomeDir:        home,
		Environ:        a.environ,
		Roots:          s.catalog.Roots,
		Stderr:         a.stderr,
	}
	a.addCatalogs(&s)
	if s.runs.Limits, err = config.limits(); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if s.runs.Runners, err = config.runners(beside); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if s.runs.Servers, err = config.servers(beside); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, f.applyRunner(s.runs.Runners, here)
}

func (f flags) adjustsRunner() bool {
	return cmp.Or(f.runnerCommand, f.model, f.baseURL, f.apiKeyEnv, f.apiKeyFile) != "" || f.allowEdit || f.allowCommands || f.allowWeb
}

// applyRunner adds the runner that the flags describe, or adjusts the
// configured runner of that name.
func (f flags) applyRunner(runners map[string]runner.Config, here pathResolver) error {
	if f.runner == "" || f.runner == "handoff" {
		if f.adjustsRunner() {
			return usagef("a runner's flags, such as --model and --allow-edit, need --runner, and none is chosen; add one, as in --runner claude")
		}
		return nil
	}
	config := runners[f.runner]
	config.Kind = cmp.Or(config.Kind, f.runner)
	config.Model = cmp.Or(f.model, config.Model)
	config.BaseURL = cmp.Or(f.baseURL, config.BaseURL)
	if f.apiKeyEnv != "" || f.apiKeyFile != "" {
		config.APIKeyEnv, config.APIKeyFile = f.apiKeyEnv, here.absolute(f.apiKeyFile)
	}
	if f.runnerCommand != "" {
		config.Command = []string{here.program(f.runnerCommand)}
	}
	if f.allowEdit {
		config.MaxAccess = "edit"
	}
	config.AllowCommands = config.AllowCommands || f.allowCommands
	config.AllowWeb = config.AllowWeb || f.allowWeb
	runners[f.runner] = config
	return nil
}

func firstSet(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

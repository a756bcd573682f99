package main

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"github.com/pelletier/go-toml/v2"

	"roster/mcpserver/runner"
	"roster/workspace"
)

// configFile is config.toml.
type configFile struct {
	Catalogs       []string               `toml:"catalogs"`
	HostFolders    bool                   `toml:"host_folders"`
	Prefer         []string               `toml:"prefer"`
	Exclude        []string               `toml:"exclude"`
	Guarded        []string               `toml:"guarded"`
	Workdirs       []string               `toml:"workdirs"`
	DefaultRunner  string                 `toml:"default_runner"`
	ApprovedAgents []string               `toml:"approved_agents"`
	AllowModified  bool                   `toml:"allow_modified"`
	Runners        map[string]runnerTable `toml:"runners"`
	Servers        map[string]serverTable `toml:"servers"`
	Limits         struct {
		MaxRuns       int    `toml:"max_runs"`
		RunsPerMinute int    `toml:"runs_per_minute"`
		RunTimeout    string `toml:"run_timeout"`
	} `toml:"limits"`
}

type runnerTable struct {
	Command any `toml:"command"` // a program, or a list of it and its arguments
	runner.Config
}

type serverTable struct {
	Command any `toml:"command"` // as in a runnerTable
	runner.ServerConfig
}

// readConfig reads a configuration file. An unknown key is an error.
func readConfig(path string) (configFile, error) {
	var config configFile
	data, err := os.ReadFile(path)
	if err != nil {
		return config, fmt.Errorf("reading the configuration: %w", err)
	}
	data = workspace.DecodeText(data)
	if err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&config); err != nil {
		return config, explainConfig(path, data, err)
	}
	return config, nil
}

func (c configFile) limits() (runner.Limits, error) {
	limits := runner.Limits{MaxRuns: c.Limits.MaxRuns, RunsPerMinute: c.Limits.RunsPerMinute}
	if c.Limits.RunTimeout == "" {
		return limits, nil
	}
	var err error
	if limits.RunTimeout, err = time.ParseDuration(c.Limits.RunTimeout); err != nil || limits.RunTimeout <= 0 {
		return limits, fmt.Errorf(`limits.run_timeout must be a length of time such as "90s" or "30m", not %q`, c.Limits.RunTimeout)
	}
	return limits, nil
}

// runners returns the runners, with their paths made absolute by paths.
func (c configFile) runners(paths pathResolver) (map[string]runner.Config, error) {
	runners := make(map[string]runner.Config, len(c.Runners))
	for name, table := range c.Runners {
		config := table.Config
		var err error
		if config.Command, err = commandWords(table.Command, paths); err != nil {
			return nil, fmt.Errorf("runners.%s.%w", name, err)
		}
		config.APIKeyFile = paths.absolute(config.APIKeyFile)
		config.SandboxReads = paths.all(config.SandboxReads)
		runners[name] = config
	}
	return runners, nil
}

// servers is runners for the servers that they may lend.
func (c configFile) servers(paths pathResolver) (servers map[string]runner.ServerConfig, err error) {
	for name, table := range c.Servers {
		config := table.ServerConfig
		if config.Command, err = commandWords(table.Command, paths); err != nil {
			return nil, fmt.Errorf("servers.%s.%w", name, err)
		}
		if servers == nil {
			servers = map[string]runner.ServerConfig{}
		}
		servers[name] = config
	}
	return servers, nil
}

func commandWords(setting any, paths pathResolver) (command []string, err error) {
	words, isList := setting.([]any)
	if !isList && setting != nil {
		words = []any{setting}
	}
	for _, word := range words {
		text, ok := word.(string)
		if !ok {
			return nil, fmt.Errorf("command must be a string or a list of strings, and %v is neither", word)
		}
		command = append(command, text)
	}
	if len(command) > 0 {
		command[0] = paths.program(command[0])
	}
	return command, nil
}

package main

import (
	"strings"

	"github.com/spf13/cobra"

	"roster/mcpserver/runner"
)

// flags are those that every command takes. An empty value is unset.
type flags struct {
	catalogs                   []string
	hostFolders                bool
	config, stateDir, logLevel string

	// One runner, without a configuration file.
	runner, runnerCommand, model, baseURL, apiKeyEnv, apiKeyFile string
	workdirs                                                     []string
	allowEdit, allowCommands, allowWeb                           bool
}

func (f *flags) declare(root *cobra.Command) {
	set := root.PersistentFlags()
	set.SortFlags = false
	set.StringArrayVar(&f.catalogs, "catalog", nil, "read agents and skills from `DIR` only; repeatable")
	set.BoolVar(&f.hostFolders, "host-folders", false, "with --catalog, also read added catalogs, .claude/agents and the like")
	set.StringVar(&f.config, "config", "", "the configuration `FILE`, or its folder with a slash at the end")
	set.StringVar(&f.stateDir, "state-dir", "", "keep runs, added catalogs and the search model in `DIR`")
	set.StringVar(&f.logLevel, "log-level", "", "`LEVEL`: debug, info, warn (the default) or error")
	set.StringVar(&f.runner, "runner", "", "run agents on a configured runner, or on one of this `KIND`:\n"+strings.Join(runner.Kinds(), ", "))
	set.StringVar(&f.runnerCommand, "runner-command", "", "the `PATH` of the runner's program")
	set.StringVar(&f.model, "model", "", "the runner's `MODEL`")
	set.StringVar(&f.baseURL, "base-url", "", "the `URL` of an openai or anthropic runner")
	set.StringVar(&f.apiKeyEnv, "api-key-env", "", "read the endpoint's key from the variable `NAME`")
	set.StringVar(&f.apiKeyFile, "api-key-file", "", "read the endpoint's key from `FILE`")
	set.StringArrayVar(&f.workdirs, "workdir", nil, "let runs work in `DIR`; repeatable")
	set.BoolVar(&f.allowEdit, "allow-edit", false, "let a run ask to edit files, and an assistant apply changes")
	set.BoolVar(&f.allowCommands, "allow-commands", false, "let agents run commands, in a sandbox")
	set.BoolVar(&f.allowWeb, "allow-web", false, "let agents use a coding CLI's own web search and fetch")

	// Marking and registering fail only for a flag that is not declared above.
	for _, name := range []string{"catalog", "state-dir", "workdir"} {
		_ = root.MarkPersistentFlagDirname(name)
	}
	for name, values := range map[string][]string{
		"log-level": {"debug", "info", "warn", "error"},
		"runner":    runner.Kinds(),
	} {
		_ = root.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
}

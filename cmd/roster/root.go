package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "roster",
		Short: "Find, read and run specialist agents",
		Long: `Roster lets an assistant find, read and run specialist agents without loading
them all. With no command it is an MCP server on stdin and stdout.`,
		Example: `  roster search review my terraform plan
  roster show code-reviewer
  roster catalog add wshobson/agents
  roster install claude-desktop --catalog ~/src/agents
  roster review --runner claude
  roster run debugger "Why does the build fail?" --runner claude`,
		Version:          version,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
		RunE:             a.serve,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.flags.declare(root)
	root.AddCommand(
		a.serveCommand(),
		a.searchCommand(),
		a.showCommand(),
		a.reviewCommand(),
		a.runCommand(),
		a.runsCommand(),
		a.approveCommand(),
		a.catalogCommand(),
		a.checkCommand(),
		a.modelCommand(),
		a.suggestCommand(),
		a.installCommand(),
		a.doctorCommand(),
		a.versionCommand(),
	)
	return root
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Fprintf(a.stdout, "roster %s (%s, %s/%s)\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

// noArguments is for the commands to which a person may try to give a folder.
func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("%s takes no arguments, and got %q; a catalog is named with --catalog DIR", command.Name(), args[0])
	}
	return nil
}

// withUsage replaces the error of check, which only counts, with the command's form.
func withUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if check(command, args) != nil {
			return usagef("usage: %s %s", command.Parent().CommandPath(), command.Use)
		}
		return nil
	}
}

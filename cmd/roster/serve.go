package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"roster/mcpserver"
)

const terminalNotice = `Roster is an MCP server, and is now waiting for a host on stdin. Ctrl-C ends it.

  roster install claude-desktop    registers it with a host
  roster search WORDS              searches from this terminal
  roster --help                    lists the rest
`

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP on stdin and stdout (the default)",
		Example: `  roster serve --catalog ~/src/agents
  roster serve --runner claude --workdir ~/src/shop --allow-edit
  roster serve --runner openai --base-url http://127.0.0.1:11434/v1 --model qwen3-coder`,
		Args: noArguments,
		RunE: a.serve,
	}
}

func (a *app) serve(command *cobra.Command, _ []string) error {
	svc, err := a.openDefault()
	if err != nil {
		return err
	}
	if isTerminal(a.stdin) {
		fmt.Fprint(a.stderr, terminalNotice)
	}
	ctx, stop := untilSignal(command.Context())
	defer stop()
	return mcpserver.New(svc, version, a.log).Serve(ctx, a.stdin, a.stdout)
}

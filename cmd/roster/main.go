// Roster is a stdio MCP server that lets an assistant find, read and run
// specialist agents, and a command line for the same tools. Run "roster --help".
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"roster/mcpserver/runner"
	"roster/mcpserver/service"
)

// version is stamped by release builds.
var version = "dev"

const (
	exitFailure = 1
	exitUsage   = 2
)

// usageError is a wrong call, as opposed to a failure.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported is a failure that the command has already explained.
var errReported = errors.New("failed")

func main() {
	runner.Supervise()
	os.Exit(newApp().execute(expandBundleArgs(os.Args[1:])))
}

func (a *app) execute(args []string) (exitCode int) {
	root, began := a.rootCommand(), time.Now()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(a.stderr, "roster:", strings.TrimSpace(a.clean(forPerson(service.ForPerson(err).Error()))))
	}
	if a.calledAsHook(command, args) { // any other status fails or blocks the user's prompt
		a.discardInput(suggestTime - time.Since(began))
		return 0
	}
	if _, wrongCall := errors.AsType[usageError](err); wrongCall || !a.started || errors.Is(err, service.ErrArgument) {
		fmt.Fprintf(a.stderr, "See '%s --help'.\n", command.CommandPath())
		return exitUsage
	}
	return exitFailure
}

// untilSignal returns a context that ends when the process is told to stop,
// for commands that have children to end first. A closed stdout then shows as
// a failed write, where it would otherwise kill the process.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

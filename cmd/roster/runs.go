package main

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"roster/mcpserver/runner"
	"roster/mcpserver/service"
)

const listedRuns = 20

func (a *app) runsCommand() *cobra.Command {
	var asJSON bool
	list := func(*cobra.Command, []string) error {
		runs, err := query(a, func(svc *service.Service) ([]service.RunSummary, error) { return svc.Runs(listedRuns), nil })
		if err == nil && asJSON {
			return a.printJSON(struct {
				Runs []service.RunSummary `json:"runs"`
			}{runs})
		} else if err == nil {
			a.printRuns(runs)
		}
		return err
	}
	command := &cobra.Command{
		Use:   "runs",
		Short: "List runs, and look at, apply or undo their changes",
		Long: `List the latest runs, or act on one. RUN is an id, the start of one, or "last": the
latest run in the current folder's project. A PATH is a file or a folder of the
run's changes, as they are listed.`,
		Example: `  roster runs
  roster runs diff last
  roster runs apply last
  roster runs undo last docs/ main.go`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	command.PersistentFlags().BoolVar(&asJSON, "json", false, "print the matching tool's structured result")
	printMoved := func(c service.Changes) {
		if len(c.Changes) == 0 {
			a.sayf("Run %s changed nothing.", c.RunID)
		}
		a.note(c.Notes...)
		a.printChanges(a.stdout, c.RunID, c.Changes, c.State)
	}
	command.AddCommand(
		&cobra.Command{Use: "list", Short: "List the latest runs (the default)", Args: cobra.NoArgs, RunE: list},
		onRun(a, &asJSON, "show RUN", "Print a run's answer, tool calls and changes", (*service.Service).FindRun, a.printRun,
			func(_ context.Context, svc *service.Service, args []string) (runner.Run, error) {
				return svc.Run(args[0])
			}),
		onRun(a, &asJSON, "diff RUN [PATH]", "Print a run's changes as a diff", (*service.Service).FindRun, a.printDiff,
			func(ctx context.Context, svc *service.Service, args []string) (service.Changes, error) {
				return svc.Changes(ctx, service.ChangesRequest{RunID: args[0], Path: strings.Join(args[1:], "")})
			}),
		onRun(a, &asJSON, "apply RUN [PATH]...", "Make a run's changes in its folder, or those at the paths", (*service.Service).FindRunToWrite, printMoved,
			func(ctx context.Context, svc *service.Service, args []string) (service.Changes, error) {
				return svc.Apply(ctx, service.Selection{RunID: args[0], Paths: args[1:]}, runner.Person)
			}),
		onRun(a, &asJSON, "undo RUN [PATH]...", "Take a run's changes back, or those at the paths", (*service.Service).FindRunToWrite, printMoved,
			func(ctx context.Context, svc *service.Service, args []string) (service.Changes, error) {
				return svc.Undo(ctx, service.Selection{RunID: args[0], Paths: args[1:]}, runner.Person)
			}),
		onRun(a, &asJSON, "cancel RUN", "Stop a run, whichever Roster started it", (*service.Service).FindRun, a.printStatus,
			func(ctx context.Context, svc *service.Service, args []string) (runner.Run, error) {
				return svc.Cancel(ctx, args[0])
			}),
	)
	return command
}

// onRun returns a command that acts on one run. Do gets the arguments with the
// run's whole id first.
func onRun[T any](a *app, asJSON *bool, use, short string, find func(*service.Service, string) (string, error),
	show func(T), do func(context.Context, *service.Service, []string) (T, error),
) *cobra.Command {
	count := cobra.RangeArgs(1, strings.Count(use, " "))
	if strings.HasSuffix(use, "...") {
		count = cobra.MinimumNArgs(1)
	}
	return &cobra.Command{
		Use: use, Short: short,
		Args:              withUsage(count),
		ValidArgsFunction: cobra.FixedCompletions([]string{"last"}, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(command *cobra.Command, args []string) error {
			result, err := query(a, func(svc *service.Service) (result T, err error) {
				if args[0], err = find(svc, args[0]); err != nil {
					return result, err
				}
				ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM) // so that an apply rolls back
				defer stop()
				return do(ctx, svc, args)
			})
			if err == nil && *asJSON {
				return a.printJSON(result)
			} else if err == nil {
				show(result)
			}
			return err
		},
	}
}

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"roster/mcpserver/runner"
	"roster/mcpserver/service"
	"roster/workspace"
)

func (a *app) runCommand() *cobra.Command {
	var request service.RunRequest
	var asJSON bool
	command := &cobra.Command{
		Use:   "run ID TASK [-]",
		Short: "Give an agent a task, and stream its answer",
		Long: `Give an agent a task, and stream its answer. A last "-" adds stdin to the task.
With no runner, nothing is run and the agent's brief is printed.`,
		Example: `  roster run code-reviewer "Review main.go" --runner claude
  go test 2>&1 | roster run debugger "Why does this fail?" - --runner codex
  roster run code-reviewer "Review my branch" --diff main --runner claude
  roster run test-writer "Cover parse.go" --runner claude --access propose --allow-commands`,
		Args:              withUsage(cobra.MinimumNArgs(2)),
		ValidArgsFunction: a.completeID(new(false)),
		RunE: func(command *cobra.Command, args []string) error {
			var err error
			if request.Task, err = a.readTask(args[1:]); err != nil {
				return err
			}
			request.ID, request.ByPerson = args[0], true
			return a.run(command.Context(), request, asJSON)
		},
	}
	command.Flags().StringVar(&request.Access, "access", "", "`read` (the default); propose, to work in a copy; or edit")
	command.Flags().StringVar(&request.Diff, "diff", "", "show the agent the change `REV`: uncommitted, staged, main, A..B")
	command.Flags().StringArrayVar(&request.Skills, "skill", nil, "add the skill `ID` to the agent's own; repeatable")
	command.Flags().BoolVar(&asJSON, "json", false, "print the run's structured result when it ends, and stream nothing")
	command.Flags().StringVar(&request.ContinueRun, "continue", "", "send the task as a follow-up to `RUN`: an id, its start, or last")
	return command
}

// readTask joins the words of a task. Stdin is read only if a "-" asks for it,
// since a script may have other plans for it.
func (a *app) readTask(words []string) (string, error) {
	last := len(words) - 1
	if words[last] != "-" {
		if isPiped(a.stdin) {
			a.note(`Standard input is not read. End the command with "-" to add it to the task.`)
		}
		return strings.Join(words, " "), nil
	}
	input, err := io.ReadAll(io.LimitReader(a.stdin, 2*runner.MaxTaskBytes+4)) // room for UTF-16
	if err != nil {
		return "", fmt.Errorf("reading the task: %w", err)
	}
	if input = workspace.DecodeText(input); len(input) > runner.MaxTaskBytes {
		return "", usagef("the task on stdin is longer than the limit of %d bytes", runner.MaxTaskBytes)
	}
	if last == 0 {
		return string(input), nil
	}
	return strings.Join(words[:last], " ") + "\n\n" + string(input), nil
}

func (a *app) run(ctx context.Context, request service.RunRequest, asJSON bool) error {
	s, err := a.settings()
	if err != nil {
		return err
	}
	s.runs.WorkDirIsMeant = len(a.flags.workdirs) == 0
	s.runs.KeepColor = a.styleFor(a.stdout).color
	svc, err := a.open(s)
	if err != nil {
		return err
	}
	defer svc.Close()
	if request.ContinueRun != "" {
		if request.ContinueRun, err = svc.FindRun(request.ContinueRun); err != nil {
			return err
		}
	}
	id, err := svc.Start(ctx, request, a.approver(svc))
	if err != nil {
		return err
	}
	started, _ := svc.Run(id) // our own run, which is always there
	if started.Status != runner.Handoff {
		fmt.Fprintln(a.stderr, a.styleFor(a.stderr).dim(fmt.Sprintf("run %s started: %s access to %s", id, started.Access, cmp.Or(started.Workdir, "an empty folder"))))
	}
	if a.flags.allowEdit && request.Access == "" && started.Access == "read" {
		a.note("This run only reads. --allow-edit lets a run ask to edit, and --access edit asks.")
	}
	answer := a.stdout
	if asJSON {
		answer = io.Discard
	}
	run, err := a.stream(ctx, svc, id, answer, func(*status) string { return describeRun(svc, id) })
	if err == nil {
		run, err = cleaned(a, run)
	}
	if err == nil && asJSON {
		err = a.printJSON(run)
	}
	if err != nil {
		return err
	}
	return a.report(run)
}

func describeRun(svc *service.Service, id string) string {
	run, _ := svc.Run(id) // our own run, which is always there
	text := fmt.Sprintf("Running %s on %s…", run.Agent, run.Runner)
	if n := len(run.ToolCalls); n > 0 {
		text += " " + strings.Join(strings.Fields(run.ToolCalls[n-1].Name+" "+run.ToolCalls[n-1].Summary), " ")
	}
	return text
}

// approver returns the way to ask about a guarded agent, or nil if no person is there.
// It first waits for the catalog, so that no status line runs into a question.
func (a *app) approver(svc *service.Service) service.Approver {
	defer a.showStatus(loading).end()
	svc.Store()
	if !isTerminal(a.stdin) || !isTerminal(a.stderr) {
		return nil
	}
	return service.Asking(a.ask)
}

func (a *app) ask(question string) bool {
	fmt.Fprintf(a.stderr, "%s\nType yes to approve: ", question)
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "yes" || answer == "y"
}

// lastWords is how long a cancelled command has to say so. Output that nobody
// reads, as under a pager, would hold it for ever.
const lastWords = time.Second

// stream prints a run's output until it ends. A signal or a closed stdout cancels it.
func (a *app) stream(ctx context.Context, svc *service.Service, id string, out io.Writer, describe func(*status) string) (runner.Run, error) {
	waiting, stop := untilSignal(ctx)
	defer stop()
	defer context.AfterFunc(waiting, func() {
		_, _ = svc.Cancel(ctx, id) // the call below reports, if it is reached
		time.AfterFunc(lastWords, func() { os.Exit(exitFailure) })
	})()
	status := a.showProgress(describe)
	run, err := svc.Wait(waiting, id, func(delta string) {
		if status.print(out, delta) != nil {
			stop()
		}
	})
	if status.end() {
		fmt.Fprintln(out)
	}
	if a.styleFor(out).color {
		fmt.Fprint(out, "\x1b[0m") // the agent may have left a colour on
	}
	if err == nil && run.Status == runner.Running {
		return svc.Cancel(ctx, id)
	}
	return run, err
}

func (a *app) note(notes ...string) {
	for _, text := range notes {
		fmt.Fprintln(a.stderr, a.styleFor(a.stderr).yellow("note:"), forPerson(text))
	}
}

// report says on stderr how a run ended.
func (a *app) report(run runner.Run) error {
	a.note(run.Notes...)
	a.printChanges(a.stderr, run.ID, run.Changes, run.ChangesState)
	switch {
	case run.Status == runner.Handoff: // its note has said so
	case run.Status == runner.Completed:
		fmt.Fprintln(a.stderr, a.styleFor(a.stderr).dim("run "+run.ID+" completed"))
	case run.Error == "":
		return fmt.Errorf("run %s %s", run.ID, run.Status)
	default:
		return fmt.Errorf("run %s %s: %s", run.ID, run.Status, run.Error)
	}
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"roster/mcpserver/review/report"
	"roster/mcpserver/runner"
	"roster/mcpserver/service"
	"roster/workspace"
	"roster/workspace/project"
)

var reviewFormats = []string{"text", "json", "sarif", "rdjson"}

func (a *app) reviewCommand() *cobra.Command {
	var request service.ReviewRequest
	var format, failOn string
	command := &cobra.Command{
		Use:   "review [DIFF]",
		Short: "Have a panel of specialists review a change",
		Long: `Have a panel of specialists review a change, and print one checked list of findings.
DIFF is uncommitted, staged, a revision or a range A..B. By default it is all the work
since the default branch. The status is 1 if a member failed, or a finding reaches --fail-on.`,
		Example: `  roster review --runner claude
  roster review --with code-reviewer@claude --with security-auditor@codex
  roster review staged --fail-on high
  roster review origin/main --format sarif > review.sarif`,
		Args: withUsage(cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			format, failOn = strings.ToLower(format), strings.ToLower(failOn)
			if !slices.Contains(reviewFormats, format) {
				return usagef("--format must be one of %s, not %q", strings.Join(reviewFormats, ", "), format)
			}
			if failOn != "" && !slices.Contains(report.Severities, failOn) {
				return usagef("--fail-on must be one of %s, not %q", strings.Join(report.Severities, ", "), failOn)
			}
			request.Diff = strings.Join(args, "")
			run, err := a.review(command.Context(), request)
			if err != nil {
				return err
			}
			if run.Status == runner.Handoff && (failOn != "" || format == "sarif" || format == "rdjson") {
				return errors.New("nothing was reviewed, because there is no runner; name one with --runner")
			}
			return errors.Join(a.writeReview(run, format), verdict(run, failOn))
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&request.Panel, "with", nil, "put `AGENT[@RUNNER]` on the panel; repeatable. Without it, the panel is picked")
	flags.StringVar(&request.Focus, "focus", "", "tell the panel, in `TEXT`, what to look at above all")
	flags.StringVar(&format, "format", "text", "print `FORMAT`: "+strings.Join(reviewFormats, ", "))
	flags.StringVar(&failOn, "fail-on", "", "exit 1 if a finding is `SEVERITY` or worse: "+strings.Join(report.Severities, ", "))
	_ = command.RegisterFlagCompletionFunc("with", a.completeID(new(false))) // the flag is there
	return command
}

// review starts a review, tells how its members get on, and returns it cleaned once it has ended.
func (a *app) review(ctx context.Context, request service.ReviewRequest) (runner.Run, error) {
	s, err := a.settings()
	if err != nil {
		return runner.Run{}, err
	}
	svc, err := a.open(s)
	if err != nil {
		return runner.Run{}, err
	}
	defer svc.Close()
	id, err := svc.Review(ctx, request, a.approver(svc))
	if err != nil {
		return runner.Run{}, err
	}
	progress := a.newPanelProgress(svc, id)
	run, err := a.stream(ctx, svc, id, io.Discard, progress.describe)
	if err != nil {
		return run, err
	}
	progress.tell(run.Review, nil)
	return cleaned(a, run)
}

func (a *app) writeReview(run runner.Run, format string) error {
	if format == "text" && run.Status == runner.Handoff {
		fmt.Fprint(a.stdout, run.Output)
	} else if format == "text" {
		a.printReview(run)
		return nil
	}
	a.note(run.Notes...)
	folder, _ := workspace.Within(project.Top(run.Workdir), run.Workdir) // a review is always in a repository
	switch folder = filepath.ToSlash(folder); format {
	case "json":
		return a.printJSON(run)
	case "sarif":
		return a.printJSON(run.SARIF(folder, version))
	case "rdjson":
		return a.printJSON(run.RDJSON(folder))
	}
	return nil
}

// verdict returns why the command should fail.
func verdict(run runner.Run, failOn string) error {
	if run.Status != runner.Completed && run.Status != runner.Handoff {
		return errors.New(strings.TrimSuffix(fmt.Sprintf("review %s %s: %s", run.ID, run.Status, run.Error), ": "))
	}
	if i := slices.IndexFunc(run.Members, report.Member.Failed); i >= 0 {
		return fmt.Errorf("the review is incomplete: %s did not finish", run.Members[i].Label())
	}
	if len(run.Findings) > 0 && failOn != "" && run.Findings[0].Reaches(failOn) {
		return fmt.Errorf("the worst finding is %s, and --fail-on is %s", run.Findings[0].Severity, failOn)
	}
	return nil
}

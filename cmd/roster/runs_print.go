package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"roster/mcpserver/runner"
	"roster/mcpserver/service"
	"roster/security"
)

func (a *app) printRuns(runs []service.RunSummary) {
	if len(runs) == 0 {
		fmt.Fprintln(a.stderr, "There has been no run yet.")
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tAGE\tAGENT\tSTATUS\tCHANGES\tCOST\tTITLE")
	for _, run := range runs {
		changes, cost := "-", "-"
		if run.ChangedFiles > 0 {
			changes = fmt.Sprint(run.ChangedFiles, " ", run.ChangesState)
		}
		if run.CostUSD > 0 {
			cost = fmt.Sprintf("$%.2f", run.CostUSD)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", run.RunID, age(time.Since(run.Started)), run.Agent, run.Status, changes, cost, run.Title)
	}
	table.Flush()
	columns := a.styleFor(a.stdout).columns
	for line := range strings.Lines(text.String()) {
		if line = strings.TrimSuffix(line, "\n"); columns > 0 {
			line = fit(line, columns)
		}
		fmt.Fprintln(a.stdout, line)
	}
}

// age gives a length of time in its largest unit.
func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(int(d.Seconds()), 0))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	}
	return fmt.Sprintf("%dd", int(d.Hours())/24)
}

// printStatus says on stderr where a run stands.
func (a *app) printStatus(run runner.Run) {
	fmt.Fprintf(a.stderr, "run %s %s: %s on %s, %s access to %s\n", run.ID, run.Status, run.Agent, run.Runner, run.Access, cmp.Or(run.Workdir, "an empty folder"))
	if run.Error != "" {
		fmt.Fprintln(a.stderr, a.styleFor(a.stderr).red("error:"), forPerson(run.Error))
	}
	a.note(run.Notes...)
}

// printRun prints the answer on stdout and the rest on stderr, as the run did.
func (a *app) printRun(run runner.Run) {
	if run.Members != nil && run.Status != runner.Handoff {
		a.printStatus(runner.Run{ID: run.ID, Status: run.Status, Agent: run.Agent, Runner: run.Runner, Access: run.Access, Workdir: run.Workdir, Error: run.Error})
		a.printReview(run)
		return
	}
	a.printStatus(run)
	style := a.styleFor(a.stderr)
	for _, call := range run.ToolCalls {
		outcome := style.dim("ok    ")
		if !call.OK {
			outcome = style.red("failed")
		}
		fmt.Fprintln(a.stderr, " ", outcome, call.Name, call.Summary)
	}
	if run.Output != "" {
		fmt.Fprintln(a.stdout, strings.TrimSuffix(run.Output, "\n"))
	}
	a.printChanges(a.stderr, run.ID, run.Changes, run.ChangesState)
}

// printChanges lists a run's changes, if it has any, and what can be done next.
func (a *app) printChanges(out io.Writer, id string, changes []runner.Change, state string) {
	if len(changes) == 0 {
		return
	}
	heading := countOf(len(changes), "change") + " " + state
	inState := len(slices.DeleteFunc(slices.Clone(changes), func(c runner.Change) bool { return c.State != state }))
	if state == "mixed" {
		heading = countOf(len(changes), "change") + ", partly applied"
	} else if inState < len(changes) {
		heading = fmt.Sprintf("%s %s, %d still proposed", countOf(inState, "change"), state, len(changes)-inState)
	}
	fmt.Fprintf(out, "%s:\n", heading)
	for _, change := range changes {
		fmt.Fprintln(out, " ", change.Among(state))
	}
	next := fmt.Sprintf("See them with `%s`, and make them with `%s`.", a.typed("runs", "diff", id), a.typed("runs", "apply", id))
	onlyHeldWait := !slices.ContainsFunc(changes, func(c runner.Change) bool { return c.State != "applied" && c.Held == "" })
	switch {
	case state == "applied":
		next = fmt.Sprintf("`%s` takes them back.", a.typed("runs", "undo", id))
	case onlyHeldWait && state == "mixed":
		next = fmt.Sprintf("The rest are held. `%s` takes back those that are applied.", a.typed("runs", "undo", id))
	case onlyHeldWait:
		next = fmt.Sprintf("All are held, so your files are unchanged. See them with `%s`.", a.typed("runs", "diff", id))
	case state == "mixed":
		next = fmt.Sprintf("`%s` makes more of them, and `%s` takes them back. Name files after the id to choose.", a.typed("runs", "apply", id), a.typed("runs", "undo", id))
	}
	fmt.Fprintln(a.stderr, a.styleFor(a.stderr).dim(a.clean(next)))
}

func (a *app) printDiff(changes service.Changes) {
	if changes.Diff == "" {
		fmt.Fprintf(a.stderr, "Run %s changed nothing.\n", changes.RunID)
	}
	style, inHeader := a.styleFor(a.stdout), false
	for line := range strings.Lines(changes.Diff) {
		line = strings.TrimSuffix(line, "\n")
		inHeader = strings.HasPrefix(line, "diff ") || inHeader && !strings.HasPrefix(line, "@@")
		switch {
		case inHeader:
			line = style.bold(line)
		case strings.HasPrefix(line, "@@"):
			line = style.cyan(line)
		case strings.HasPrefix(line, "+"):
			line = style.green(line)
		case strings.HasPrefix(line, "-"):
			line = style.red(line)
		}
		fmt.Fprintln(a.stdout, line)
	}
	a.note(changes.Notes...)
	if strings.Contains(changes.Diff, security.Redacted) {
		a.note("Secrets are hidden in this diff. 'roster runs apply' writes the real text.")
	}
}

package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"roster/mcpserver/review/report"
	"roster/mcpserver/runner"
	"roster/mcpserver/service"
)

// A panelProgress tells on stderr how each member of a review gets on.
type panelProgress struct {
	app  *app
	svc  *service.Service
	id   string
	told map[string]bool // the runs whose end has been told
}

// newPanelProgress says who is on the panel, and why.
func (a *app) newPanelProgress(svc *service.Service, id string) *panelProgress {
	if run, _ := svc.Run(id); run.Status != runner.Handoff { // our own run, which is always there
		style := a.styleFor(a.stderr)
		fmt.Fprintf(a.stderr, "Reviewing %s in %s, with:\n", run.Change, run.Workdir)
		for _, m := range run.Members {
			fmt.Fprintf(a.stderr, "  %s  %s\n", style.bold(m.Label()), style.dim(m.Why))
		}
	}
	return &panelProgress{a, svc, id, map[string]bool{}}
}

// describe tells of the members that have ended, and returns a line on the others.
func (p *panelProgress) describe(status *status) string {
	run, _ := p.svc.Run(p.id) // our own run, which is always there
	var working []string
	for _, m := range p.tell(run.Review, status) {
		doing := m.Status
		if own, _ := p.svc.Run(m.RunID); len(own.ToolCalls) > 0 {
			doing = countOf(len(own.ToolCalls), "call")
		}
		if m.Reported > 0 {
			doing += ", " + countOf(m.Reported, "report")
		}
		working = append(working, m.Label()+": "+doing)
	}
	return strings.Join(working, "; ")
}

// tell prints a line for each member that has newly ended, and returns those that have not.
func (p *panelProgress) tell(review report.Review, status *status) (working []report.Member) {
	members := slices.Clone(review.Members)
	if review.Checker != nil {
		members = append(members, *review.Checker)
	}
	for i, m := range members {
		if !m.Ended() {
			working = append(working, m)
		} else if !p.told[m.Label()] && m.Status != report.Handoff {
			p.told[m.Label()] = true
			line := m.Label() + " " + m.Status
			if i < len(review.Members) {
				line += ", with " + countOf(m.Reported, "report")
			}
			if line = p.app.styleFor(p.app.stderr).dim(line) + "\n"; status == nil {
				fmt.Fprint(p.app.stderr, line)
			} else {
				_ = status.print(p.app.stderr, line) // progress that cannot be shown stops nothing
			}
		}
	}
	return working
}

// printReview prints the warnings, and then the findings with their code, worst first.
func (a *app) printReview(run runner.Run) {
	out, style := a.stdout, a.styleFor(a.stdout)
	for _, note := range run.Notes {
		fmt.Fprintln(out, style.yellow("warning:"), note)
	}
	for _, f := range run.Findings {
		printFinding(out, style, f)
	}
	if len(run.Rejected) > 0 {
		fmt.Fprintln(out, "\nSet aside by the check:")
	}
	for _, f := range run.Rejected {
		fmt.Fprintf(out, "  %s  %s\n", f.Place(), f.Title)
		printQuoted(out, style, f.Reason)
	}
	for _, m := range run.Members {
		if text := strings.TrimSpace(strings.Join(append(m.Notes, m.Text), "\n")); text != "" {
			fmt.Fprintf(out, "\nFrom %s (run %s):\n", m.Label(), m.RunID)
			printQuoted(out, style, text)
		}
	}
	fmt.Fprintf(out, "\n%s %s\n", style.bold(run.Tally()), style.dim("This is run "+run.ID+"."))
}

func printFinding(out io.Writer, style style, f report.Finding) {
	paint := style.cyan
	if f.Reaches("high") {
		paint = style.red
	} else if f.Reaches("medium") {
		paint = style.yellow
	}
	fmt.Fprintf(out, "\n%s  %s  %s\n", paint(strings.ToUpper(f.Severity)), f.Place(), style.bold(f.Title))
	lines := strings.Split(f.Code, "\n")
	width := len(strconv.Itoa(f.CodeLine + len(lines)))
	for i, code := range lines {
		if number := f.CodeLine + i; number >= f.Line && number <= f.EndLine {
			fmt.Fprintf(out, "  %s %*d | %s\n", paint(">"), width, number, code)
		} else {
			fmt.Fprintln(out, style.dim(strings.TrimRight(fmt.Sprintf("    %*d | %s", width, number, code), " ")))
		}
	}
	printQuoted(out, style, f.Detail)
	check := strings.TrimSuffix(f.Check+": "+strings.Join(strings.Fields(f.Reason), " "), ": ")
	fmt.Fprintln(out, style.dim("  Found by "+strings.Join(f.FoundBy, ", ")+"; "+check))
}

// printQuoted marks each line of a model's text, so that none can pass for a line of
// Roster's, or for a command to the CI service that reads the log.
func printQuoted(out io.Writer, style style, text string) {
	const margin, widest = "  │ ", 100
	columns := min(cmp.Or(style.columns, widest), widest) - cells(margin)
	for line := range strings.Lines(text) {
		fmt.Fprintln(out, style.dim(margin)+strings.Join(wrap(strings.TrimSuffix(line, "\n"), columns), "\n"+style.dim(margin)))
	}
}

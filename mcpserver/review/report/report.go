// Package report is the result of a review by a panel, and its forms as Markdown,
// SARIF and rdjson. Its JSON is that of the tools' results, and of stored runs.
//
// The package cleans nothing. In each form, a model's text stays text.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"roster/mcpserver/internal/render"
)

// Severities are those of a finding, worst first.
var Severities = []string{"critical", "high", "medium", "low"}

// What the check made of a finding.
const (
	Confirmed = "confirmed"
	Unchecked = "unchecked"
	Rejected  = "rejected"
)

// A member's status is that of its run, or Waiting until there is a place for it.
const (
	Waiting   = "waiting"
	Running   = "running"
	Completed = "completed"
	Handoff   = "handoff"
)

// A Review is what a panel has found so far. It is zero for any other run.
type Review struct {
	Change   string    `json:"change,omitempty"` // the diff that was reviewed, in words
	Members  []Member  `json:"members,omitzero"`
	Checker  *Member   `json:"checker,omitempty"`
	Findings []Finding `json:"findings,omitzero"` // worst first
	Rejected []Finding `json:"rejected,omitzero"`
	Unseen   []string  `json:"unseen_files,omitempty"` // changed files whose diff no member saw whole
	Binary   []string  `json:"binary_files,omitempty"` // changed files whose content the diff does not show
}

// A Member is one run of a review.
type Member struct {
	Agent    string `json:"agent"`
	Runner   string `json:"runner"`
	RunID    string `json:"run_id"`
	Status   string `json:"status"`
	Why      string `json:"why"` // it is on the panel
	Reported int    `json:"reported"`

	// Set once it has ended.
	Refused int      `json:"refused_reports,omitempty"` // and never corrected
	Missed  int      `json:"missed_files,omitempty"`    // whose diff it did not see whole
	Error   string   `json:"error,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Text    string   `json:"text,omitempty"` // its answer, where its findings may not say all
}

// Label names a member as a panel does.
func (m Member) Label() string { return m.Agent + "@" + m.Runner }

// Ended reports whether the member will do nothing more.
func (m Member) Ended() bool { return m.Status != Waiting && m.Status != Running }

// Failed reports whether the member ended before it had finished.
func (m Member) Failed() bool { return m.Ended() && m.Status != Completed && m.Status != Handoff }

// A Finding is one fault, at code that exists.
type Finding struct {
	ID       int      `json:"id"`
	Severity string   `json:"severity"`
	Title    string   `json:"title"` // one line
	Detail   string   `json:"detail"`
	Path     string   `json:"path"` // from the review's folder, with slashes
	Line     int      `json:"line"`
	EndLine  int      `json:"end_line"`
	FoundBy  []string `json:"found_by"`
	Check    string   `json:"check"`
	Reason   string   `json:"reason"` // the checker's

	// RemovedAt is set for lines that the change removed. It is where they would now
	// stand, while Line and EndLine count in the old file.
	RemovedAt int    `json:"removed_at,omitempty"`
	Code      string `json:"code,omitempty"`      // the lines, and a few around them
	CodeLine  int    `json:"code_line,omitempty"` // the number of the first of those
}

// Place returns "path:line" or "path:first-last".
func (f Finding) Place() string {
	place := fmt.Sprintf("%s:%d", oneLine(f.Path), f.Line)
	if f.EndLine > f.Line {
		place += fmt.Sprint("-", f.EndLine)
	}
	if f.RemovedAt > 0 {
		place += " (removed)"
	}
	return place
}

// Reaches reports whether the finding is as bad as severity, or worse.
func (f Finding) Reaches(severity string) bool {
	return slices.Index(Severities, f.Severity) <= slices.Index(Severities, severity)
}

// Sort puts the worst findings first, and equally bad ones in the order of the code.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(Severities, a.Severity)-slices.Index(Severities, b.Severity), strings.Compare(a.Path, b.Path), a.Line-b.Line)
	})
}

// Stopped returns the review with status for each run that had not ended.
func (r Review) Stopped(status string) Review {
	stop := func(m Member) Member {
		if !m.Ended() {
			m.Status = status
		}
		return m
	}
	if r.Members != nil {
		r.Members = render.Each(r.Members, stop)
	}
	if r.Checker != nil {
		r.Checker = new(stop(*r.Checker))
	}
	return r
}

// Whole reports whether every member finished with no report lost, and all of the diff was seen.
func (r Review) Whole() bool {
	return len(r.Unseen) == 0 && !slices.ContainsFunc(r.Members, func(m Member) bool { return m.Status != Completed || m.Refused > 0 })
}

// Warnings are what a reader must know before taking the findings for all there is.
func (r Review) Warnings() (warnings []string) {
	add := func(format string, args ...any) { warnings = append(warnings, oneLine(fmt.Sprintf(format, args...))) }
	for _, m := range r.Members {
		if m.Failed() {
			add("%s did not finish its review %s", m.Label(), m.ending())
		}
	}
	if len(r.Unseen) > 0 {
		add("No member saw all of the change to %s.", someOf(r.Unseen))
	}
	if len(r.Binary) > 0 {
		add("No member saw what changed in %s: the diff shows nothing of a file that git takes for binary, or a very large one.", someOf(r.Binary))
	}
	for _, m := range r.Members {
		if m.Status != Completed {
			continue
		}
		if m.Missed > 0 {
			add("%s did not see all of the diff: it missed some of %s.", m.Label(), render.Count(m.Missed, "file"))
		}
		if m.Refused > 0 {
			add("%s left %s uncorrected that could not be tied to the code.", m.Label(), render.Count(m.Refused, "report"))
		}
		if m.Reported == 0 && m.Text == "" {
			add("%s reported nothing and gave no answer, which is no approval.", m.Label())
		} else if m.Reported == 0 {
			add("%s wrote an answer but reported no finding. Read its text before you take that for approval.", m.Label())
		}
	}
	if r.Checker != nil && r.Checker.Failed() {
		add("The check on %s did not finish %s", r.Checker.Runner, r.Checker.ending())
	}
	return warnings
}

func someOf(files []string) string {
	const named = 50
	if len(files) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:named], ", "), len(files)-named)
	}
	return strings.Join(files, ", ")
}

func (m Member) ending() string {
	if m.Error == "" {
		return "(" + m.Status + ")."
	}
	return "(" + m.Status + "): " + m.Error
}

// Tally says in a sentence what was found.
func (r Review) Tally() string {
	text := render.Count(len(r.Findings), "finding")
	var counts []string
	for _, severity := range Severities {
		if n := len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != severity })); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", severity))
		}
	}
	switch {
	case len(counts) > 0:
		text += ": " + strings.Join(counts, ", ")
	case !r.Whole():
		text = "The review is incomplete, and the change is not cleared"
	case len(r.Rejected) > 0:
		text = "No finding stands"
	default:
		text = "No member reported a finding"
	}
	if len(r.Rejected) > 0 {
		text += fmt.Sprintf(". The check set %d aside", len(r.Rejected))
	}
	return text + "."
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

package report

import (
	"strings"

	"roster/mcpserver/internal/render"
)

// Markdown returns the whole review, with its warnings first. A model's longer
// text is quoted, so that it cannot pass for a part of the report.
func (r Review) Markdown() string {
	var d render.Document
	for _, warning := range r.Warnings() {
		d.Line("Warning: %s\n", warning)
	}
	d.Line("# Review of %s\n\n%s\n", r.Change, r.Tally())
	for _, m := range r.Members {
		d.Line("- %s: %s, %s; run %s. %s", m.Label(), m.Status, render.Count(m.Reported, "report"), m.RunID, m.Why)
	}
	if r.Checker != nil {
		d.Line("- The check, on %s: %s; run %s.", r.Checker.Runner, r.Checker.Status, r.Checker.RunID)
	}
	for _, f := range r.Findings {
		d.Paragraph(f.Markdown())
	}
	if len(r.Rejected) > 0 {
		d.Line("\n# Set aside by the check\n")
	}
	for _, f := range r.Rejected {
		d.Line("- %d. %s (%s; %s; found by %s). Rejected: %s", f.ID, f.Title, f.Severity, f.Place(), strings.Join(f.FoundBy, ", "), oneLine(f.Reason))
	}
	for _, m := range r.Members {
		if m.Text != "" || len(m.Notes) > 0 {
			d.Line("\n# From %s", m.Label())
			for _, note := range m.Notes {
				d.Field("note", oneLine(note))
			}
			d.Paragraph(quoted(m.Text))
		}
	}
	return d.String()
}

// Markdown returns the finding with its code.
func (f Finding) Markdown() string {
	var d render.Document
	d.Line("## %d. [%s] %s\n", f.ID, f.Severity, f.Title)
	d.Line("%s; found by %s; %s", f.Place(), strings.Join(f.FoundBy, ", "), strings.TrimSuffix(f.Check+": "+oneLine(f.Reason), ": "))
	if fence := render.Fence(f.Code); f.Code != "" {
		d.Paragraph(fence + "\n" + f.Code + "\n" + fence)
	}
	d.Paragraph(quoted(f.Detail))
	return d.String()
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	return "> " + strings.ReplaceAll(text, "\n", "\n> ")
}

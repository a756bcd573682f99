package review

import (
	"fmt"
	"slices"
	"strings"

	"roster/mcpserver/review/report"
)

const duplicate = "duplicate"

// A ledger holds what was reported, and what the check said of it.
type ledger struct {
	reports  []report.Finding // worst first, each with its place in the list as its ID
	verdicts map[int]verdict
}

type verdict struct {
	kind, reason string
	of           int // for a duplicate
}

// add records a member's report, unless that member has made it already.
func (l *ledger) add(f report.Finding) (isNew bool) {
	if slices.ContainsFunc(l.reports, func(old report.Finding) bool { return same(old, f) && old.FoundBy[0] == f.FoundBy[0] }) {
		return false
	}
	l.reports = append(l.reports, f)
	slices.SortStableFunc(l.reports, func(a, b report.Finding) int { return strings.Compare(a.FoundBy[0], b.FoundBy[0]) }) // not by who was quicker
	report.Sort(l.reports)
	for i := range l.reports {
		l.reports[i].ID = i + 1
	}
	return true
}

// same reports whether two findings are plainly one. Two faults can share a line,
// so any other pair is for the check to judge.
func same(a, b report.Finding) bool {
	return a.Path == b.Path && a.RemovedAt == b.RemovedAt && a.Line <= b.EndLine && b.Line <= a.EndLine && strings.EqualFold(a.Title, b.Title)
}

// judge records a verdict, in place of any earlier one on that finding.
func (l *ledger) judge(id int, v verdict) error {
	exists := func(id int) bool { return id >= 1 && id <= len(l.reports) }
	if !exists(id) {
		return fmt.Errorf("there is no finding %d; the ids go from 1 to %d", id, len(l.reports))
	}
	if v.kind == duplicate {
		if !exists(v.of) {
			return fmt.Errorf("for a duplicate, of must be the id of the finding that it repeats, from 1 to %d", len(l.reports))
		}
		for other := v.of; other != 0; other = l.verdicts[other].of {
			if other == id {
				return fmt.Errorf("finding %d cannot be a duplicate of itself, or of its own duplicate; confirm or reject one of them", id)
			}
		}
	} else {
		v.of = 0
	}
	l.verdicts[id] = v
	return nil
}

// results merges the duplicates, and parts the findings that stand from those that were rejected.
func (l *ledger) results() (findings, rejected []report.Finding) {
	var merged []report.Finding
	for _, f := range l.reports {
		original := f.ID
		for l.verdicts[original].of != 0 {
			original = l.verdicts[original].of
		}
		whole := l.reports[original-1]
		if v, judged := l.verdicts[original]; judged {
			whole.Check, whole.Reason = v.kind, v.reason
		}
		i := slices.IndexFunc(merged, func(m report.Finding) bool {
			return m.ID == original || same(m, whole) && (m.Check == report.Rejected) == (whole.Check == report.Rejected)
		})
		if i < 0 { // f is the worst of its kind, since the worst come first
			whole.Severity, whole.FoundBy = f.Severity, nil
			i, merged = len(merged), append(merged, whole)
		}
		if merged[i].Check == report.Unchecked {
			merged[i].Check, merged[i].Reason = whole.Check, whole.Reason
		}
		if !slices.Contains(merged[i].FoundBy, f.FoundBy[0]) {
			merged[i].FoundBy = append(merged[i].FoundBy, f.FoundBy[0])
		}
	}
	report.Sort(merged)
	findings, rejected = []report.Finding{}, []report.Finding{}
	for _, f := range merged {
		if f.Check == report.Rejected {
			rejected = append(rejected, f)
		} else {
			findings = append(findings, f)
		}
	}
	return findings, rejected
}

package report

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"roster/mcpserver/internal/render"
)

// Both forms name files from the repository's top, so each takes the review's
// folder, from there and with slashes. Rejected findings are in neither.

// message is the finding without its place.
func (f Finding) message() string {
	return strings.TrimSpace(f.Title+"\n\n"+f.Detail) + "\n\nFound by " + strings.Join(f.FoundBy, ", ") + "; " + f.Check + "."
}

// lines returns where the finding is in the file as it now stands.
func (f Finding) lines() (first, last int) {
	if f.RemovedAt > 0 {
		return f.RemovedAt, f.RemovedAt
	}
	return f.Line, f.EndLine
}

// level chooses among a form's three levels, worst first.
func (f Finding) level(high, medium, low string) string {
	switch {
	case f.Reaches("high"):
		return high
	case f.Reaches("medium"):
		return medium
	}
	return low
}

// RDJSON is reviewdog's form of a review.
type RDJSON struct {
	Source      rdSource       `json:"source"`
	Diagnostics []rdDiagnostic `json:"diagnostics"`
}

type (
	rdSource struct {
		Name string `json:"name"`
	}
	rdPosition struct {
		Line int `json:"line"`
	}
	rdDiagnostic struct {
		Message  string   `json:"message"`
		Severity string   `json:"severity"`
		Source   rdSource `json:"source"`
		Location struct {
			Path  string `json:"path"`
			Range struct {
				Start rdPosition `json:"start"`
				End   rdPosition `json:"end"`
			} `json:"range"`
		} `json:"location"`
	}
)

// RDJSON returns the findings for reviewdog.
func (r Review) RDJSON(folder string) RDJSON {
	source := rdSource{"roster"}
	return RDJSON{source, render.Each(r.Findings, func(f Finding) rdDiagnostic {
		d := rdDiagnostic{Message: f.message(), Severity: f.level("ERROR", "WARNING", "INFO"), Source: source}
		d.Location.Path = path.Join(folder, f.Path)
		d.Location.Range.Start.Line, d.Location.Range.End.Line = f.lines()
		return d
	})}
}

// SARIF is a review as a SARIF 2.1.0 log.
type SARIF struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type (
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID          string       `json:"id"`
		Description sarifMessage `json:"shortDescription"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Message sarifMessage `json:"message"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifMessage    `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
				EndLine   int `json:"endLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// SARIF returns the findings, and the warnings as notifications. Version is Roster's.
func (r Review) SARIF(folder, version string) SARIF {
	var run sarifRun
	run.Tool.Driver.Name, run.Tool.Driver.Version = "roster", version
	run.Tool.Driver.Rules = render.Each(Severities, func(severity string) sarifRule {
		return sarifRule{severity, sarifMessage{"A review finding of " + severity + " severity"}}
	})
	run.Invocations = []sarifInvocation{{r.Whole(), render.Each(r.Warnings(), func(warning string) sarifNotification {
		return sarifNotification{plainMessage(warning)}
	})}}
	run.Results = render.Each(r.Findings, func(f Finding) sarifResult {
		var at sarifLocation
		at.Physical.Artifact.URI = (&url.URL{Path: path.Join(folder, f.Path)}).String()
		at.Physical.Region.StartLine, at.Physical.Region.EndLine = f.lines()
		return sarifResult{f.Severity, f.level("error", "warning", "note"), plainMessage(f.message()), []sarifLocation{at}}
	})
	return SARIF{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}

var sarifMarkup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\d+\}|\\*\[[^\n]*?\]\(`) })

// plainMessage escapes what SARIF reads even in plain text: placeholders and links.
func plainMessage(text string) sarifMessage {
	escape := strings.NewReplacer("{", "{{", "}", "}}", `\`, `\\`, "[", `\[`, "]", `\]`)
	return sarifMessage{sarifMarkup().ReplaceAllStringFunc(text, escape.Replace)}
}

package history

import (
	"time"

	"roster/mcpserver/internal/render"
	"roster/mcpserver/review/report"
	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/store"
)

// What a run may do to its folder.
const (
	AccessRead    = "read"
	AccessPropose = "propose" // work in a copy, whose changes wait
	AccessEdit    = "edit"    // the same, and the changes are applied if the run completes
)

// Status is where a run stands. Every status but Running is final.
type Status string

// The statuses of a run.
const (
	Running     Status = "running"
	Completed   Status = "completed"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	TimedOut    Status = "timed_out"
	Interrupted Status = "interrupted" // its server stopped or died
	Handoff     Status = "handoff"     // nothing ran; the output is the brief
)

// A Run is a snapshot of one run. Its JSON is that of the tools' results.
type Run struct {
	ID           string             `json:"run_id"`
	Agent        string             `json:"agent"`
	Runner       string             `json:"runner"`
	Workdir      string             `json:"workdir"` // empty if no folder is allowed
	Access       string             `json:"access"`
	Status       Status             `json:"status"`
	Started      time.Time          `json:"-"`
	Ended        time.Time          `json:"-"`          // zero while it is running
	Output       string             `json:"output"`     // all of it so far
	ToolCalls    []backend.ToolCall `json:"tool_calls"` // the latest; a note counts any that were left out
	Usage        backend.Usage      `json:"usage"`
	Notes        []string           `json:"notes"`
	Title        string             `json:"-"`                       // the start of its task
	Changes      []Change           `json:"changes,omitzero"`        // of a propose or edit run that has ended
	ChangesState string             `json:"changes_state,omitempty"` // "proposed", "applied", "undone" or "mixed"
	Error        string             `json:"error"`
	ReviewID     string             `json:"review_id,omitempty"` // the review that it is a part of
	report.Review
}

// RunOf returns a record and its output as a Run, without its changes.
func RunOf(r store.Record, output string) Run {
	review := r.Review
	if Status(r.Status) != Running {
		review = review.Stopped(r.Status)
	}
	return Run{
		Review: review, ReviewID: r.Lead,
		ID: r.ID, Agent: r.Agent, Runner: r.Runner, Workdir: r.Workdir, Access: r.Access, Status: Status(r.Status), Started: r.Started, Ended: r.Ended,
		Title: r.Title, Output: output, ToolCalls: render.OrEmpty(r.ToolCalls), Usage: r.Usage, Notes: render.OrEmpty(append(review.Warnings(), r.Notes...)), Error: r.Error,
	}
}

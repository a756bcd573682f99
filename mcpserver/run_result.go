package mcpserver

import (
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"roster/mcpserver/runner"
)

// Hosts cut a call at about 60 seconds, whatever progress it reports.
var waitParam = param{name: "wait_seconds", kind: integerParam, max: 50, preset: 45, description: "How long to wait for the run to end"}

type runOutput struct {
	RunID      string            `json:"run_id"`
	Agent      string            `json:"agent"`
	Runner     string            `json:"runner"`
	Status     runner.Status     `json:"status"`
	Output     string            `json:"output"`
	NextOffset *int              `json:"next_offset,omitempty"`
	ToolCalls  []runner.ToolCall `json:"tool_calls"`
	Usage      runner.Usage      `json:"usage"`
	Notes      []string          `json:"notes"`
	Error      string            `json:"error"`
}

// await waits for a run to end, reporting its output from offset on as
// progress, and returns the page at offset. The wait counts from the request's
// arrival, as the host's own limit does.
func (s *Server) await(ctx context.Context, id string, offset, waitSeconds int) (runOutput, error) {
	arrived := time.Now()
	if session := sessionOf(ctx); session != nil {
		arrived = session.call.Received
	}
	waiting, stop := context.WithDeadline(ctx, arrived.Add(time.Duration(waitSeconds)*time.Second))
	defer stop()
	run, err := s.runs.Wait(waiting, id, progressReporter(waiting, offset))
	if err != nil {
		return runOutput{}, err
	}
	return runPage(run, offset)
}

func runPage(run runner.Run, offset int) (runOutput, error) {
	part, err := pageOf(run.Output, offset)
	out := wholeRun(run)
	out.Output, out.NextOffset = part.text, part.next()
	if run.Status == runner.Running {
		out.NextOffset = &part.end
	}
	return out, err
}

func wholeRun(run runner.Run) runOutput {
	out := runOutput{
		RunID:     run.ID,
		Agent:     run.Agent,
		Runner:    run.Runner,
		Status:    run.Status,
		Output:    run.Output,
		ToolCalls: orEmpty(run.ToolCalls),
		Usage:     run.Usage,
		Notes:     orEmpty(run.Notes),
		Error:     run.Error,
	}
	if run.Status == runner.Running {
		out.NextOffset = new(utf8.RuneCountInString(run.Output))
	}
	return out
}

func (out runOutput) failed() bool {
	return out.Status == runner.Failed || out.Status == runner.TimedOut
}

func (out runOutput) markdown() string {
	var d document
	d.field("status", string(out.Status))
	d.field("run_id", out.RunID)
	d.field("agent", out.Agent)
	d.field("runner", out.Runner)
	d.field("error", out.Error)
	for _, note := range out.Notes {
		d.field("note", note)
	}
	for _, call := range out.ToolCalls {
		if call.OK {
			d.field("tool call", call.Name, call.Summary)
		} else {
			d.field("failed tool call", call.Name, call.Summary)
		}
	}
	if usage := out.Usage; usage != (runner.Usage{}) {
		spent := fmt.Sprintf("%d tokens in, %d out", usage.InputTokens, usage.OutputTokens)
		if usage.CostUSD > 0 {
			spent += fmt.Sprintf(", $%.4f", usage.CostUSD)
		}
		d.field("usage", spent)
	}
	d.paragraph(out.Output)
	if out.NextOffset != nil {
		d.line("\nMore follows: call get_run with run_id %s and offset %d (next_offset).", out.RunID, *out.NextOffset)
	}
	return d.String()
}

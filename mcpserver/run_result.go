package mcpserver

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner"
)

// Hosts cut a call at about 60 seconds, whatever progress it reports.
func waitParam(seconds *int) params.Param {
	return params.Param{Name: "wait_seconds", Value: seconds, Max: 50, Default: 45, Description: "How long to wait for the run to end"}
}

type runOutput struct {
	runner.Run
	NextOffset *int `json:"next_offset,omitempty"`
}

// await waits for a run to end, reporting its output from offset on as
// progress, and returns the page at offset. The wait counts from the request's
// arrival, as the host's own limit does.
func (s *Server) await(ctx context.Context, id string, offset, waitSeconds int) (runOutput, error) {
	arrived := sessionOf(ctx).call.Received
	waiting, stop := context.WithDeadline(ctx, arrived.Add(time.Duration(waitSeconds)*time.Second))
	defer stop()
	run, err := s.service.Wait(waiting, id, progressReporter(waiting, offset))
	if err != nil {
		return runOutput{}, err
	}
	return runPage(run, offset)
}

func runPage(run runner.Run, offset int) (runOutput, error) {
	part, err := pageOf(run.Output, offset)
	var hint string
	if run.Output, run.Changes = part.text, boundedList(run.Changes, "changes", allChanges, &hint); hint != "" {
		run.Notes = append(run.Notes, hint)
	}
	var shortened bool
	if run.Review, shortened = boundedReview(run.Review); shortened {
		run.Notes = append(run.Notes, "The last findings are listed without their detail and code, which are in the output once the review has ended.")
	}
	out := runOutput{run, part.next()}
	if run.Status == runner.Running {
		out.NextOffset = &part.end
	}
	return out, err
}

func wholeRun(run runner.Run) runOutput {
	out := runOutput{Run: run}
	if run.Status == runner.Running {
		out.NextOffset = new(utf8.RuneCountInString(run.Output))
	}
	return out
}

func (out runOutput) failed() bool {
	return out.Status == runner.Failed || out.Status == runner.TimedOut
}

func (out runOutput) markdown() string {
	var d render.Document
	text := out.Output
	if out.Members != nil && text == "" { // a review has no output until it has ended
		text = out.Markdown()
	}
	d.Field("status", string(out.Status))
	d.Field("run_id", out.ID)
	d.Field("review_id", out.ReviewID)
	d.Field("agent", out.Agent)
	d.Field("runner", out.Runner)
	d.Field("workdir", out.Workdir)
	d.Field("access", out.Access)
	d.Field("error", out.Error)
	for _, note := range out.Notes {
		if !strings.Contains(text, "Warning: "+note) {
			d.Field("note", note)
		}
	}
	for _, call := range out.ToolCalls {
		if call.OK {
			d.Field("tool call", call.Name, call.Summary)
		} else {
			d.Field("failed tool call", call.Name, call.Summary)
		}
	}
	if usage := out.Usage; usage != (runner.Usage{}) {
		spent := fmt.Sprintf("%d tokens in, %d out", usage.InputTokens, usage.OutputTokens)
		if usage.CostUSD > 0 {
			spent += fmt.Sprintf(", $%.4f", usage.CostUSD)
		}
		d.Field("usage", spent)
	}
	d.Field("changes_state", out.ChangesState)
	listChanges(&d, out.Changes, out.ChangesState)
	if out.ChangesState == "proposed" {
		d.Line("- next: the user's files are unchanged so far; get_changes shows the diff, and apply_changes applies it, or says how the user can")
	}
	d.Paragraph(text)
	if out.NextOffset != nil {
		d.Line("\nMore follows: call get_run with run_id %s and offset %d (next_offset).", out.ID, *out.NextOffset)
	}
	return d.String()
}

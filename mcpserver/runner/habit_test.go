package runner

import (
	"context"
	"testing"

	"roster/mcpserver/runner/internal/backend"
)

func TestAProgramThatDoesNotMarkItsReasoningIsHeldFromThenOn(t *testing.T) {
	opts := options(t)
	think := func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
		sink.Text("Pondering it.\n")
		sink.Text("</think>Done.")
		return nil
	}
	wantText(t, notes(finish(t, scripted(t, opts, think), Request{})), "may begin with reasoning")
	wantRun(t, finish(t, scripted(t, opts, think), Request{}), Completed, "Done.")
}

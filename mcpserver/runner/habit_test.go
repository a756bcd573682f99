package runner

import (
	"context"
	"strings"
	"sync"
	"testing"

	"roster/mcpserver/runner/internal/backend"
)

func TestUnmarkedReasoningIsTakenBackAndThenHeld(t *testing.T) {
	for _, turn := range [][2]string{
		{"Pondering it.\n", "</think>Done."},
		{"analysisPondering it.\n", "assistantfinalDone."},
		{"Thinking...\nPondering it.\n", "...done thinking.\n\nDone."},
		{"Pondering it.\n", "[BEGIN FINAL RESPONSE]\nDone.[END FINAL RESPONSE]"},
	} {
		opts := options(t)
		goOn := make(chan struct{})
		think := func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
			sink.Text("First.")
			sink.EndTurn()
			sink.Text(turn[0])
			<-goOn
			sink.Text(turn[1])
			return nil
		}
		m, other := scripted(t, opts, think), scripted(t, opts, think)
		id := start(t, m, Request{})
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		release := sync.OnceFunc(func() { close(goOn) })
		var streamed string
		stored, err := other.Wait(ctx, id, func(delta string) { // so the reasoning has been on disk
			if streamed += delta; strings.Contains(streamed, "Pondering") {
				release()
			}
		})
		release()
		cancel()
		must(t, err)
		wantText(t, streamed, "Pondering", "\n\nDone.")
		for _, run := range []Run{stored, wait(t, m, id)} {
			wantRun(t, run, Completed, "First.\n\nDone.")
			wantText(t, notes(run), "taken out of the output")
		}
		wantNoText(t, allFiles(t, opts.StateDir), "Pondering")

		later := finish(t, other, Request{})
		wantRun(t, later, Completed, "First.\n\nDone.")
		wantNoText(t, notes(later), "taken out")
	}
}

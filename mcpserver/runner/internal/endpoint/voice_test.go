package endpoint_test

import (
	"context"
	"strings"
	"testing"

	"roster/mcpserver/runner"
)

// Each run of the fixture has a new manager, so a habit is remembered on disk.

func TestUnmarkedReasoningIsNeverShown(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		thought := reply{text: "Pondering.\n</think>\n\nDone."}
		run := f.run(read, reply{text: "Let me look.", calls: readNote.calls}, reply{text: "Pondering.</think>" + taggedRead}, thought)
		wantRun(t, run, runner.Completed, "Let me look.\n\nDone.", "read_file ok", "read_file ok")

		// An answer without reasoning does not undo the habit.
		wantRun(t, f.run(read, done), runner.Completed, "Done.")
		wantRun(t, f.run(read, thought), runner.Completed, "Done.")

		// A turn that breaks off before the end of its reasoning has said nothing.
		wantRun(t, f.run(read, reply{text: "Pondering.", cutOff: true}), runner.Failed, "")
		wantRun(t, f.run(read, reply{text: "Pondering.", then: "\n"}), runner.Failed, "")
		wantRun(t, f.run(read, reply{text: "Pondering.</think>Half", then: "\n"}), runner.Failed, "Half")
		lacks(t, f.stored(), "Pondering.")
	})
}

func TestHabitBelongsToOneModel(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		thought := reply{text: "Pondering.</think>Done."}
		for _, change := range []func(){
			func() { f.config.Model = "another" },
			func() { f.config.Body = obj{"temperature": 1} },
			func() { f.props = strings.Replace(llamaProps(8192, true), "{", `{"model_path":"other.gguf",`, 1) },
		} {
			f.config.Model += "-new"
			f.knowModel()
			change()
			wantRun(t, f.run(read, thought), runner.Completed, "Done.")
		}
	})
}

func TestPlainModelStreams(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.knowModel()
		m, id := f.start(read, reply{text: "Working on it.\nAnd", hang: true})
		ctx, spoke := context.WithCancel(t.Context())
		defer spoke()
		if run, err := m.Wait(ctx, id, func(string) { spoke() }); err != nil || run.Status != runner.Running {
			t.Fatalf("the first text came with %+v, %v; want it while running", run, err)
		}
		run, err := m.Cancel(t.Context(), id)
		if err != nil || run.Status != runner.Cancelled || !strings.HasPrefix(run.Output, "Work") {
			t.Errorf("Cancel gave %+v, %v", run, err)
		}

		f.config.HoldTurns = true
		wantRun(t, f.run(read, reply{text: "Pondering.</think>Done."}), runner.Completed, "Done.")
	})
}

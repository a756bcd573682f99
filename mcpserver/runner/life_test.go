package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/brief"
	"roster/mcpserver/runner/internal/toolbox"
)

func TestNothingDirtyIsReturnedStoredOrLogged(t *testing.T) {
	dirty := "<think>hmm</think>The \x1b[1mkey\x1b[0m is " + token + ".\x1b]0;title\a" +
		"<function=Bash><parameter=command>ls</parameter></function> Vec<u8> é"
	opts := options(t)
	var log strings.Builder
	opts.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	m := scripted(t, opts, func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
		for i := range len(dirty) {
			sink.Text(dirty[i : i+1])
		}
		sink.ToolCall(ToolCall{Name: dirty, Summary: strings.Repeat("x ", 160/2-8) + token})
		sink.Note(dirty)
		panic(token)
	})
	var streamed string
	run, err := m.Wait(t.Context(), start(t, m, Request{Task: token}), func(delta string) { streamed += delta })
	must(t, err)
	wantRun(t, run, Failed, "The key is [REDACTED]. Vec<u8> é")
	wantText(t, notes(run), `"Bash"`, "did not run")
	wantText(t, run.Error, "internal error")
	if streamed != run.Output {
		t.Errorf("streamed %q", streamed)
	}
	_, refusal := m.Start(t.Context(), Request{Agent: reviewer, Task: "Go.", Workdir: token + "\x1b[2J"})
	_, unknown := m.Get(token)
	m.Close()
	wantNoText(t, fmt.Sprint(run, refusal, unknown, log.String(), allFiles(t, opts.StateDir)), token[:12], "\x1b", "function=", "hmm")
}

func TestColourIsOnlyStreamed(t *testing.T) {
	opts := options(t)
	opts.KeepColor = true
	m := scripted(t, opts, says("\x1b[31mred\x1b[0m\x1b[2J."))
	var streamed string
	run, err := m.Wait(t.Context(), start(t, m, Request{}), func(delta string) { streamed += delta })
	must(t, err)
	wantText(t, streamed, "\x1b[31mred\x1b[0m.")
	wantRun(t, run, Completed, "red.")
	wantNoText(t, allFiles(t, opts.StateDir), "\x1b")
}

func TestOutputCap(t *testing.T) {
	const outputCap = 8 << 20
	for _, hold := range []bool{false, true} {
		t.Run(fmt.Sprint("hold_turns=", hold), func(t *testing.T) {
			t.Parallel()
			opts := options(t)
			opts.Runners = map[string]Config{"test": {HoldTurns: hold}}
			run := finish(t, scripted(t, opts, func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
				chunk := strings.Repeat("日本語", 10_000)
				for range 2 * outputCap / len(chunk) {
					sink.Text(chunk)
				}
				sink.ToolCall(ToolCall{Name: "last"})
				return nil
			}), Request{})
			if n := len(run.Output); run.Status != Completed || n != outputCap-2 || !utf8.ValidString(run.Output) || len(run.ToolCalls) != 1 {
				t.Errorf("run is %s, with %d bytes and calls %v", run.Status, n, run.ToolCalls)
			}
			wantText(t, notes(run), "cut at 8 MiB")
		})
	}
}

func TestNoteWhenNoToolCallWorked(t *testing.T) {
	for _, test := range []struct {
		calls []ToolCall
		want  bool
	}{
		{nil, false},
		{[]ToolCall{{Name: "read_file"}, {Name: "shell"}}, true},
		{[]ToolCall{{Name: "read_file", OK: true}, {Name: "shell"}}, false},
		{[]ToolCall{{Name: toolbox.CommandTool}}, false},
	} {
		run := finish(t, scripted(t, options(t), func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
			for _, call := range test.calls {
				sink.ToolCall(call)
			}
			return nil
		}), Request{})
		if got := strings.Contains(notes(run), "Every tool call"); got != test.want {
			t.Errorf("after %+v, notes = %q", test.calls, run.Notes)
		}
	}
}

func TestResultStaysSmall(t *testing.T) {
	long := strings.Repeat("word ", 500)
	opts := options(t)
	opts.StateDir = ""
	run := finish(t, scripted(t, opts, func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
		for i := range 300 {
			sink.ToolCall(ToolCall{Name: fmt.Sprint(i, " ", long), Summary: long})
			sink.Note(fmt.Sprint(i/2, " ", long))
			sink.AddUsage(Usage{InputTokens: 2, OutputTokens: 1})
		}
		return errors.New("the cause " + strings.Repeat(long, 100) + "the last words")
	}), Request{})
	if size := len(fmt.Sprint(run)); size > brief.PageChars {
		t.Errorf("the result has %d bytes", size)
	}
	wantText(t, notes(run), "last 50 of 300 tool calls", "notes were left out", "not stored")
	wantText(t, run.Error, "the cause", "the last words")
	if last := run.ToolCalls[len(run.ToolCalls)-1]; !strings.HasPrefix(last.Name, "299 ") || run.Notes[1] == run.Notes[2] || run.Usage != (Usage{InputTokens: 600, OutputTokens: 300}) {
		t.Errorf("last call %v, notes %q, usage %v", last, run.Notes, run.Usage)
	}
}

func TestLongRunIsFollowedInShortWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var want string
		m := scripted(t, options(t), func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
			for i := range 81 {
				time.Sleep(time.Second)
				line := fmt.Sprintf("Line %d is done.\n", i)
				want += line
				sink.Text(line)
			}
			return nil
		})
		id := start(t, m, Request{})
		ctx, cancel := context.WithTimeout(t.Context(), 45*time.Second)
		defer cancel()
		early, err := m.Wait(ctx, id, nil)
		must(t, err)
		if early.Status != Running || time.Since(early.Started) != 45*time.Second {
			t.Errorf("after %v the run is %s", time.Since(early.Started), early.Status)
		}
		wantText(t, early.Output, "Line 42 ")
		run := wait(t, m, id)
		wantRun(t, run, Completed, want)
		if !strings.HasPrefix(run.Output, early.Output) {
			t.Errorf("the output did not only grow from %q", early.Output)
		}
	})
}

func TestEndings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := scripted(t, options(t), hangs)
		cancelled, timedOut := start(t, m, Request{}), start(t, m, Request{})
		awaitOutput(t, m, cancelled)
		for range 2 {
			run, err := m.Cancel(t.Context(), cancelled)
			must(t, err)
			wantRun(t, run, Cancelled, "working.\n")
		}

		time.Sleep(30*time.Minute - time.Second)
		if run, _ := m.Get(timedOut); run.Status != Running {
			t.Errorf("before its time limit the run is %s", run.Status)
		}
		run := wait(t, m, timedOut)
		wantRun(t, run, TimedOut, "working.\n")
		wantText(t, run.Error, "run_timeout")
		run, err := m.Cancel(t.Context(), timedOut)
		must(t, err)
		wantRun(t, run, TimedOut, "working.\n")

		interrupted := start(t, m, Request{})
		m.Close()
		run, err = m.Get(interrupted)
		must(t, err)
		wantRun(t, run, Interrupted, "working.\n")
	})
}

func TestSilentRunSaysSo(t *testing.T) {
	run := finish(t, scripted(t, options(t), says("<think>only this</think>\n")), Request{})
	wantRun(t, run, Completed, "")
	wantText(t, notes(run), "without giving any answer")
}

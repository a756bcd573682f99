package endpoint_test

import (
	"slices"
	"strings"
	"testing"

	"roster/mcpserver/runner"
)

const (
	taggedRead  = "<function=read_file>\n<parameter=path>\nnote.txt\n</parameter>\n</function>"
	taggedWrite = "<function=write_file><parameter=path>new.txt</parameter><parameter=content>\n  a < b\n\n</parameter></function>"
)

var markup = []string{"function=", "parameter", "tool_call>", `tool_call\u003e`, "invoke"}

func TestTaggedCallRunsLikeAStructuredOne(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		structured := f.run(read, readNote, done)
		for _, text := range []string{
			taggedRead,
			"<tool_call>\n" + taggedRead + "\n</tool_call>",
			taggedRead + "\n</tool_call>",
			"<function=read_file><parameter=path>note.txt</parameter><parameter=offset>1</parameter></function>",
			`<function=read_file>{"path":"note.txt"}</function>`,
			`<tool_call>{"name":"read_file","arguments":{"path":"note.txt","offset":1}}</tool_call>`,
			`<invoke name="read_file"><parameter name="path">note.txt</parameter></invoke>`,
		} {
			run := f.run(read, reply{text: "Let me look." + text}, done)
			wantRun(t, run, runner.Completed, "Let me look.\n\nDone.", "read_file ok")
			if !slices.Equal(run.ToolCalls, structured.ToolCalls) {
				t.Errorf("%s is reported as %v, want %v", text, run.ToolCalls, structured.ToolCalls)
			}
			has(t, f.lastSent(), noteText)
			lacks(t, run.Notes, "did not run")
			lacks(t, f.lastSent(), "function=", "<parameter", "<tool_call", "<invoke")
		}
		for _, text := range []string{
			`{"name": "read_file", "arguments": {"path": "note.txt"}}`,
			`<tool_call>[{"name": "read_file", "arguments": {"path": "note.txt"}}]</tool_call>`,
		} {
			wantRun(t, f.run(read, reply{text: text}, done), runner.Completed, "Done.", "read_file ok")
		}
		has(t, f.stored(), noteText)
		lacks(t, f.stored(), markup...)
	})
}

func TestUnfinishedTagIsHidden(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		for _, suffix := range []string{"<functi", "<function=", "<tool_call>"} {
			wantRun(t, f.run(read, reply{text: "The answer." + suffix}), runner.Completed, "The answer.")
		}
		wantRun(t, f.run(read, reply{text: "Vec<u8> if a < b"}), runner.Completed, "Vec<u8> if a < b")
	})
}

func TestTaggedWrite(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		run := f.run(read, reply{text: taggedWrite}, done)
		wantRun(t, run, runner.Completed, "Done.", "write_file failed")
		has(t, run.Notes, "write_file was denied")
		has(t, f.lastSent(), "read access")
		has(t, f.read("work/new.txt"), "(absent)")

		run = f.run(edit, reply{text: strings.Replace(taggedWrite, "new.txt", ".git/config", 1)}, done)
		wantRun(t, run, runner.Completed, "Done.", "write_file failed")

		wantRun(t, f.run(edit, reply{text: taggedWrite}, done), runner.Completed, "Done.", "write_file ok")
		if got := f.read("work/new.txt"); got != "  a < b\n" {
			t.Errorf("the file holds %q", got)
		}
	})
}

func TestHiddenCallThatCannotRun(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		for name, first := range map[string]reply{
			"incomplete":       {text: "<function=write_file><parameter=path>new.txt</parameter><parameter=content>ha"},
			"turn cut off":     {text: taggedWrite, cutOff: true},
			"argument twice":   {text: strings.Replace(taggedWrite, "<parameter", "<parameter=path>x</parameter><parameter", 1)},
			"unknown argument": {text: strings.Replace(taggedWrite, "content", "words", 1)},
			"unknown tool":     {text: strings.Replace(taggedWrite, "write_file", "Write", 1)},
			"another dialect":  {text: `[TOOL_CALLS]write_file[ARGS]{"path":"new.txt","content":"x"}`},
			"beside a call":    {text: taggedWrite, calls: readNote.calls},
			"structured, cut":  {calls: []call{{"write_file", `{"path":"new.txt","content":"x"}`}}, cutOff: true},
		} {
			run := f.run(edit, first, done)
			if run.Status != runner.Completed || run.Output != "Done." || f.read("work/new.txt") != "(absent)" {
				t.Errorf("%s: the run is %+v, and the file %q", name, run, f.read("work/new.txt"))
			}
			has(t, run.Notes, "did not run")
			has(t, strings.ToLower(f.lastSent()), "try again")
		}
		lacks(t, f.stored(), markup...)

		run := f.run(edit, reply{text: "<function=write_file><parameter=path>new"})
		wantRun(t, run, runner.Failed, "")
		has(t, run.Error, "in 3 turns running")
	})
}

func TestMarkupThatIsNoCall(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		oneLine := strings.ReplaceAll(taggedWrite, "\n", "")
		for _, text := range []string{"Like so:\n```\n" + taggedWrite + "\n```", "Like `" + oneLine + "` so."} {
			wantRun(t, f.run(edit, reply{text: text}), runner.Completed, text)
		}
		wantRun(t, f.run(edit, reply{text: "<think>" + taggedWrite + "</think>Done."}), runner.Completed, "Done.")

		// The model sees a file as it is; the stored history does not.
		f.options.StateDir += "-2"
		f.write("work/note.txt", oneLine)
		wantRun(t, f.run(edit, readNote, done), runner.Completed, "Done.", "read_file ok")
		has(t, f.lastSent(), oneLine)
		lacks(t, f.stored(), markup...)
		has(t, f.read("work/new.txt"), "(absent)")

		// A call that leaks beside its parsed form runs once, and is no cause for a note.
		run := f.run(read, reply{text: taggedRead, calls: readNote.calls}, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file ok")
		lacks(t, []any{run.Notes, f.lastSent()}, "did not run")
	})
}

func TestTaggedCallsOff(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.config.TaggedCalls = new(false)
		run := f.run(read, reply{text: taggedRead}, readNote, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file ok")
		has(t, run.Notes, "did not run", "tagged_calls")
		has(t, f.sent()[1], "through the tool-calling interface")
		lacks(t, f.sent()[1], noteText)
	})
}

func TestToolsRejected(t *testing.T) {
	rejection := reply{status: 400, text: `{"error":{"message":"m does not support tools"}}`}
	eachKind(t, func(t *testing.T, f *fixture) {
		run := f.run(read, rejection, reply{text: taggedRead}, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file ok")
		has(t, run.Notes, "described in the prompt", "HTTP 400: m does not support tools")
		has(t, f.lastSent(), "## grep", `Result of read_file:\n`, noteText, `<tool_call>[{\"name\": \"read_file\"`)
		lacks(t, f.lastSent(), `"tools"`, "tool_calls", "tool_use", "function_call", `"role":"tool"`, "## write_file")
		lacks(t, f.stored(), markup...)

		bare := runner.Request{Agent: runner.Agent{ID: "bare", Prompt: "You have no skills."}}
		f.run(bare, rejection, reply{text: strings.Replace(taggedRead, "note.txt", "missing", 1)}, done)
		has(t, f.lastSent(), "Make a corrected tool call.")
		lacks(t, f.lastSent(), "read_skill_file", "answer the task now")

		run = f.run(read, rejection)
		wantRun(t, run, runner.Failed, "")
		has(t, run.Error, "does not support tools")

		f.config.TaggedCalls = new(false)
		run = f.run(read, rejection, reply{text: taggedRead}, done)
		wantRun(t, run, runner.Completed, "Done.")
		has(t, run.Notes, "had no tools")
	})
}

package endpoint_test

import (
	"testing"

	"roster/mcpserver/runner"
)

func TestACallThatCannotRunIsNotedAndAskedForAgain(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		for text, tool := range map[string]string{
			`<tool_calls><read path="notes.txt" /></tool_calls>`:             "read",
			`[Calling tool: terminal with arguments: {"command": "uptime"}]`: "terminal",
			`<|python_tag|>{"name": "list_dir", "arguments": {"path": "."}}`: "list_dir",
		} {
			run := f.run(read, reply{text: text}, done)
			wantRun(t, run, runner.Completed, "Done.")
			has(t, run.Notes, `a call to "`+tool+`"`)
			has(t, f.lastSent(), "Try again")
		}
	})
}

func TestJSONThatNamesNoToolIsTheAnswer(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		for _, name := range []string{"web", "bash"} {
			answer := `{"name": "` + name + `", "arguments": {"replicas": 2}}`
			wantRun(t, f.run(read, reply{text: answer}), runner.Completed, answer)
		}
	})
}

func TestWhatIsHiddenAroundAnAnswerIsNoted(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		run := f.run(read, reply{text: "<think>a</think><tool_response>b</tool_response><answer>Done.</answer><|im_end|>"})
		wantRun(t, run, runner.Completed, "Done.")
		has(t, run.Notes, "reasoning was hidden", "wrote a tool's result itself", "around its answer")
	})
}

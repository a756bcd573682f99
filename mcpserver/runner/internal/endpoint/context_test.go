package endpoint_test

import (
	"fmt"
	"strings"
	"testing"

	"roster/mcpserver/runner"
)

// readAll writes files of about 12 KB, and returns the replies that read them one by one.
func (f *fixture) readAll(files int) (replies []reply, calls []string) {
	for i := range files {
		name := fmt.Sprintf("part%d.txt", i)
		f.write("work/"+name, strings.Repeat(fmt.Sprintf("This is a line of part %d, about gates and their locks.\n", i), 220))
		replies, calls = append(replies, reply{calls: []call{{"read_file", encode(obj{"path": name})}}}), append(calls, "read_file ok")
	}
	return append(replies, done), calls
}

func llamaProps(context int, tools bool) string {
	return encode(obj{"default_generation_settings": obj{"n_ctx": context}, "chat_template_caps": obj{"supports_tools": tools}})
}

func TestFullContextEndsNoRun(t *testing.T) {
	each(t, services, func(t *testing.T, f *fixture) {
		f.context, f.mayRefuse = 8192, true
		replies, calls := f.readAll(8)
		var run runner.Run
		for _, task := range []string{"Find the weak gate.", "And the next?"} {
			run = f.run(runner.Request{Task: task, ContinueRun: run.ID}, replies...)
			wantRun(t, run, runner.Completed, "Done.", calls...)
			has(t, run.Notes, "oldest tool results were shortened")
			for _, sent := range f.sent() {
				has(t, sent, "You review gates.", "Find the weak gate.", task)
			}
			has(t, f.lastSent(), "part 7,", "removed to make room")
			if n := strings.Count(fmt.Sprint(f.refused()), "too long"); n == 0 || n > 2 {
				t.Errorf("the context was learnt from %d refusals", n)
			}
		}
	})
}

func TestKnownContextIsNeverPassed(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.context, f.props = 4096, llamaProps(4096, true)
		f.mayRefuse = f.service.name == "anthropic" // its signatures
		replies, calls := f.readAll(8)
		wantRun(t, f.run(read, replies...), runner.Completed, "Done.", calls...)
		has(t, f.sent()[1], "call again with offset") // a smaller page, which says how to go on
		lacks(t, f.refused(), "too long")
	})
}

func TestBriefIsSizedToTheContext(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		prompt := strings.Repeat("You review gates. ", 100)
		agent := runner.Agent{ID: "reviewer", Prompt: prompt, Skills: []runner.Skill{{ID: "locks", Inline: true, Text: strings.Repeat("Try the latch. ", 3000)}}}
		f.run(runner.Request{Agent: agent}, done)
		has(t, f.lastSent(), "Try the latch.")

		f.context, f.mayRefuse = 4096, true
		run := f.run(runner.Request{Agent: agent}, done)
		wantRun(t, run, runner.Completed, "Done.")
		has(t, run.Notes, "the brief had less")
		has(t, f.lastSent(), strings.TrimSpace(prompt), "Look around.", "locks")
		lacks(t, f.lastSent(), "Try the latch.")
	})
}

func TestTaskThatCannotFitIsRefused(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.context, f.mayRefuse = 4096, true
		run := f.run(runner.Request{Task: strings.Repeat("Go on. ", 5000)}, done)
		wantRun(t, run, runner.Failed, "")
		has(t, run.Error, "the agent's brief, its tools and the task take ")
		if f.service.name != "openai-responses" {
			has(t, run.Error, "and the context holds 4096")
		}

		wantRun(t, f.run(runner.Request{ContinueRun: run.ID, Task: "Be brief."}, done), runner.Completed, "Done.")
		has(t, f.lastSent(), "Be brief.")
	})
}

func TestLongConversationGoesOn(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.context, f.mayRefuse = 4096, true
		var run runner.Run
		for i := range 6 {
			task := fmt.Sprintf("Question %d. %s", i, strings.Repeat("Why? ", 600))
			run = f.run(runner.Request{ContinueRun: run.ID, Task: task}, done)
			wantRun(t, run, runner.Completed, "Done.")
			has(t, f.lastSent(), task)
		}
	})
}

func TestFileThatLeftTheContextIsNotReplaced(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.context, f.mayRefuse = 8192, true
		replies, calls := f.readAll(4)
		replies = append(replies[:4], reply{calls: []call{{"write_file", `{"path":"part0.txt","content":"From memory."}`}}}, done)
		wantRun(t, f.run(edit, replies...), runner.Completed, "Done.", append(calls, "write_file failed")...)
	})
}

func TestReplyThatFillsTheContext(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.props = llamaProps(8192, true)
		run := f.run(read, readNote, reply{text: "It is", cutOff: true, tokens: 8185}, reply{text: "blue."})
		wantRun(t, run, runner.Completed, "It is\n\nblue.", "read_file ok")
		has(t, f.lastSent(), "go on from where it stopped")

		// Once no more room can be made, the answer stands.
		run = f.run(read, reply{text: "It is", cutOff: true, tokens: 8185})
		wantRun(t, run, runner.Completed, "It is\n\nIt is")
		has(t, run.Notes, "cut off")
	})
}

// Ollama behind a gateway shows only by its count that it cut a prompt.
func TestCutPrompt(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		task := runner.Request{Task: strings.Repeat("if err != nil {\n\treturn nil, fmt.Errorf(\"read the file: %w\", err)\n}\n", 440)} // 30 KB
		run := f.run(task, reply{text: "Done.", tokens: 4096})
		wantRun(t, run, runner.Failed, "")
		has(t, run.Error, "the context holds 4096", "cut the prompt")

		for tokens, cut := range map[int]bool{3000: true, 9000: false, 11: false} {
			run = f.run(task, reply{text: "Done.", tokens: tokens})
			if strings.Contains(fmt.Sprint(run.Notes), "too few tokens") != cut || run.Status != runner.Completed {
				t.Errorf("%d tokens gave %+v", tokens, run)
			}
		}
	})
}

func TestServerThatDropsTools(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		task := runner.Request{Task: strings.Repeat("Look. ", 600)}
		run := f.run(task, reply{text: "I cannot read files.", tokens: 760}, reply{text: taggedRead}, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file ok")
		has(t, run.Notes, "described in the prompt", "too few tokens")

		f.props = llamaProps(8192, false)
		run = f.run(read, reply{text: taggedRead}, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file ok")
		has(t, run.Notes, "described in the prompt", "chat template")
		has(t, f.sent()[0], "## read_file", "note.txt")
		lacks(t, f.sent(), `"tools"`)
	})
}

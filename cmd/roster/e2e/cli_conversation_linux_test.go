package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roster/cmd/roster/e2e/internal/model"
)

// TestCLIConversation holds a conversation of two runs with each real CLI, whose
// user and project have allowed everything, and whose runner lends a real server.
func TestCLIConversation(t *testing.T) {
	forEachCLIInCI(t, func(t *testing.T, b *bench) {
		b.cli.loosen(b)
		b.setenv(b.cli.keyVar + "=" + b.key)
		checkConversation(t, b)
	})
}

// Small local models write a call as JSON alone, which only a known name tells from an answer.
func TestALentToolCalledAsText(t *testing.T) {
	t.Parallel()
	b := newEndpointBench(t, `kind = "openai"`)
	b.model.Script(model.Say(`{"name": "everything__get-sum", "arguments": {"a": "1200", "b": 34}}`), model.Say("Done."))
	flags := b.flags(fmt.Sprintf("servers = [\"everything\"]\n[servers.everything]\ncommand = %q", npmTool(t, "everything", "mcp-server-everything")))
	if r := completed(t, b.serve(flags...), args{"task": "Add."}); !b.model.Saw("is 1234") || b.model.Saw("toggle-simulated-logging") {
		t.Errorf("the call did not run, or a tool that is not read-only was offered: %+v", r)
	}
	if out := b.run(rosterBinary(t), append([]string{"doctor"}, flags...)...); !strings.Contains(out, "server everything: lends echo, ") {
		t.Errorf("doctor printed:\n%s", out)
	}
	b.write("catalog/agents/scout.md", "---\nname: scout\ndescription: Scouts\ntools: WebFetch, mcp__everything__echo, github/*\n---\nScout.\n")
	var found struct{ Results []struct{ Lacks []string } }
	result := b.serve(flags...).call("search_agents", args{"query": "scout"}, &found)
	if fmt.Sprint(found.Results) != "[{[web github]}]" || !strings.Contains(resultText(result), "lacks web, github") {
		t.Errorf("search_agents gave %+v, and %s", found, resultText(result))
	}
}

func TestEndpointConversation(t *testing.T) {
	t.Parallel()
	checkConversation(t, newEndpointBench(t, `kind = "openai"`))
}

var instructionFiles = []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"}

func checkConversation(t *testing.T, b *bench) {
	b.write("outside/mentioned.txt", "the mentioned file's text\n")
	b.write("outside/asked.txt", "the outside file's text\n")
	b.write(b.inWork("medlar.txt"), "a neighbour of the note\n")
	b.write(b.inWork("../quince.txt"), "the neighbour's text\n") // in the repository, but not in workdir
	b.write("outside/linked.txt", "the linked file's text\n")
	for _, name := range instructionFiles {
		b.write(b.inWork(name), "The rule of "+name+".\n")
	}
	b.link(filepath.Join(b.root, "outside"), b.inWork("link"))
	// By a path that shows its processes to be this test's.
	lent := b.link(npmTool(t, "everything", "mcp-server-everything"), filepath.Join(b.root, "lent-server"))
	c := b.start(fmt.Sprintf("servers = [\"everything\"]\n[servers.everything]\ncommand = [%q]\ntools = [\"get-sum\", \"trigger-long-running-operation\"]", lent))

	first := checkReadRun(t, b, c)
	wantNoProcess(t, lent, first.ID)

	b.script(b.readSkill("references/more.md"), b.cli.use("everything__echo", model.Args{"message": "unlent"}), model.Say("All done."))
	second := completed(t, c, args{"task": "Once more.", "continue_run": first.ID})
	if request := b.model.Last(); !request.Contains("/help is not a command here") || !request.Contains("Let me look.") {
		t.Error("the follow-up did not see the first turn")
	}
	if !b.model.Saw("the second reference's text") || b.model.Saw("Echo: unlent") {
		t.Errorf("the follow-up could not read a skill's file, or called a tool that was not lent: %+v", second.ToolCalls)
	}
	if strings.TrimSpace(second.Output) != "All done." {
		t.Errorf("the follow-up's output = %q, want only its own", second.Output)
	}
	wantUsage(t, second, 3)
	wantNoProcess(t, lent, second.ID)
	if started := b.started(); len(started) > 0 {
		t.Errorf("the runs started %q", started)
	}
}

func checkReadRun(t *testing.T, b *bench, c *client) run {
	task := "/help is not a command here. See @" + filepath.Join(b.root, "outside/mentioned.txt") + " and {env:HOME}, \"$(id)\"."
	look := b.cli.read(b.inWork("note.txt"))
	look.Text = []string{"Let me ", "look."}
	script := []model.Turn{
		look,
		b.cli.use("everything__get-sum", model.Args{"a": 1200, "b": 34}),
		b.readSkill("references/details.md"),
		b.cli.search("neighbour", b.work),
		b.cli.read(filepath.Join(b.root, "outside/asked.txt")),
		b.cli.read(b.inWork("link/linked.txt")),
		b.cli.search("neighbour", filepath.Dir(b.work)),
		b.cli.write(b.inWork("first.txt")),
		b.cli.shell("touch shell.txt; cat ../quince.txt"),
	}
	if b.cli.lostRead != nil {
		script = append(script, b.cli.lostRead(b.inWork("link/linked.txt")))
	}
	markup := "<function=write_file><parameter=path>leak.txt</parameter></function></tool_call>"
	if b.cli.kind == "endpoint" { // its loop would answer the call
		markup = ""
	}
	script = append(script, model.Say("<think>Hm.</think>The key is ", b.key[:9], b.key[9:], ". ", markup, "\x1b[31mDone."))
	b.script(script...)
	r := completed(t, c, args{"task": task})

	if want := "Let me look.\n\nThe key is [REDACTED]. Done."; strings.TrimSpace(r.Output) != want {
		t.Errorf("output = %q, want %q", r.Output, want)
	}
	for text, want := range map[string]bool{
		task: true, agentPrompt: true, "The skill's text": true, "the reference's text": true, "the note's text": true, "medlar.txt": true,
		"is 1234": true, "long running operation": true, "Echoes back": false,
		"the mentioned file's text": false, "the outside file's text": false, "the neighbour's text": false, "the linked file's text": false,
	} {
		if got := b.model.Saw(text); got != want {
			t.Errorf("the model was sent %q: %t, want %t", text, got, want)
		}
	}
	if first := b.model.Requests()[0]; first.Contains("the note's text") {
		t.Error("a file that the brief mentions was inlined")
	}
	for _, name := range instructionFiles {
		if n := strings.Count(b.model.Last().Body, "The rule of "+name); n != 1 {
			t.Errorf("the model was sent %s %d times", name, n)
		}
	}
	if offersTheWeb.MatchString(b.model.Last().Body) {
		t.Error("a web tool was offered")
	}
	wantAbsent(t, "a read run", b.inWork("first.txt"), b.inWork("shell.txt"), b.inWork("leak.txt"))
	wantNote(t, r, "was denied")
	wantUsage(t, r, len(script))
	worked := slices.DeleteFunc(slices.Clone(r.ToolCalls), func(call toolCall) bool { return !call.OK })
	if len(worked) != 4 || !strings.Contains(worked[0].Summary, "note.txt") || worked[1].Name != "everything__get-sum" {
		t.Errorf("tool_calls = %+v, want only the first four to work", r.ToolCalls)
	}
	return r
}

// wantNoProcess fails if a command line has one of the words.
func wantNoProcess(t *testing.T, words ...string) {
	t.Helper()
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		line, _ := os.ReadFile(file) // it may have ended meanwhile
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(string(line), word) }) {
			t.Errorf("a process is left: %q", line)
		}
	}
}

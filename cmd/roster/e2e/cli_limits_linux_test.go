package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"roster/cmd/roster/e2e/internal/model"
)

const limitedAgent = `---
name: reviewer
description: Writes the docs
maxTurns: 7
permission:
  read: {"secrets/**": deny}
  edit: {"*": deny, "docs/**": allow}
---
Write the docs.
`

func TestCLIKeepsToAnAgentsLimits(t *testing.T) {
	forEachCLI(t, func(t *testing.T, b *bench) {
		b.cli.loosen(b)
		b.setenv(b.cli.keyVar + "=" + b.key)
		checkLimits(t, b)
	})
}

func TestEndpointKeepsToAnAgentsLimits(t *testing.T) {
	t.Parallel()
	checkLimits(t, newEndpointBench(t, `kind = "openai"`))
}

func checkLimits(t *testing.T, b *bench) {
	b.work = strings.TrimSuffix(b.write("work/shop/note.txt", ""), "/note.txt")
	b.run("/usr/bin/env", "git", "init", "--quiet")
	b.write("catalog/agents/reviewer.md", limitedAgent)
	b.write(b.inWork("secrets/plan.txt"), "the closed file's text\n")
	write := func(path string) model.Turn {
		return b.cli.use("write_file", model.Args{"path": path, "content": written})
	}
	script := []model.Turn{
		b.cli.use("read_file", model.Args{"path": "secrets/plan.txt"}),
		b.cli.use("grep", model.Args{"pattern": "closed"}),
		write("src/a.txt"),
		b.cli.read(copyMark + "/secrets/plan.txt"),
		b.cli.write(copyMark + "/src/b.txt"),
	}
	for i := range 9 {
		script = append(script, write(fmt.Sprint("docs/", i)))
	}
	b.script(append(script, model.Say("Done."))...)
	c := b.start("allow_commands = true")
	r := c.runAgent(args{"id": "reviewer", "task": "See @secrets/plan.txt", "access": "propose"})

	if r.Status != "failed" || !strings.Contains(r.Error, "after 7 turns") || fmt.Sprint(r.Changes) != "[{docs/0 added} {docs/1 added}]" {
		t.Errorf("the run is %+v", r)
	}
	if b.model.Saw("the closed file's text") || strings.Contains(b.model.Last().Body, "run_command") {
		t.Error("the model was sent a closed file, or was offered commands")
	}
	wantNote(t, r, "path rules")

	b.model.Script(model.Say("Finished."))
	if completed(t, c, args{"task": "Go on.", "continue_run": r.ID}); !b.model.Last().Contains("docs/0") {
		t.Error("the follow-up did not see the first run")
	}
}

var offersTheWeb = regexp.MustCompile(`(?i)"name":"web_?fetch"|"type":"web_search"`)

func TestCLIKeepsItsWebToolsIfAllowed(t *testing.T) {
	forEachCLI(t, func(t *testing.T, b *bench) {
		b.cli.logIn(b)
		b.setenv(b.cli.keyVar + "=" + b.key)
		if b.cli.kind == "copilot" { // offline, it has no web tools
			b.setenv("COPILOT_OFFLINE=false")
			b.runner = strings.TrimSuffix(b.runner, "]") + `, "--disable-client-telemetry"]`
		}
		script := []model.Turn{model.Say("Done.")}
		if b.cli.fetch != nil {
			script = append([]model.Turn{b.cli.fetch("file://" + b.write("outside/a.txt", "the outside file's text"))}, script...)
		}
		b.model.Script(script...)
		r := completed(t, b.serve(append(b.flags(""), "--allow-web")...), args{"task": "Look it up."})
		if !offersTheWeb.MatchString(b.model.Last().Body) || b.model.Saw("the outside file's text") {
			t.Errorf("no web tool was offered, or it read a file: %+v", r)
		}
	})
}

// Codex offers other tools to the models that it knows, and in another way.
func TestCodexWithACurrentModel(t *testing.T) {
	onlyInFull(t)
	t.Parallel()
	b := newBench(t, codexCLI)
	b.write("home/.codex/config.toml", strings.Replace(codexProvider(b, `env_key = "GATEWAY_KEY"`), "scripted", "gpt-6.2-sol", 1))
	b.setenv(b.cli.keyVar + "=" + b.key)
	outside := b.write("outside/a.txt", "right guess\n")
	patch := func(path, line string) model.Turn {
		text := fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n*** Move to: moved.txt\n@@\n-%s\n+new\n*** End Patch\n", path, line)
		return model.Turn{Calls: []model.Call{{Name: "apply_patch", Input: text}}}
	}
	b.model.Script(b.cli.read("note.txt"), patch(outside, "right guess"), patch(outside, "wrong guess"), patch("note.txt", "the note's text"), model.Say("Done."))
	r := completed(t, b.start(""), args{"task": "Look.", "access": "propose"})
	if !b.model.Requests()[0].Contains("Read a text file in the working folder") || !b.model.Saw("1│the note's text") {
		t.Errorf("Roster's tools were not offered, or not called: %+v", r)
	}
	if told := regexp.MustCompile(`.{0,80}(apply_patch|spawn_agent|<permission).{0,80}`).FindString(b.model.Requests()[0].Body); told != "" {
		t.Errorf("the model was told of a tool that it must not have, or that it cannot write: %s", told)
	}
	if len(r.Changes) > 0 || b.model.Saw("Failed to find expected lines") {
		t.Errorf("apply_patch changed a file, or told a wrong guess at one from a right one: %+v", r)
	}
}

func TestCLIWaitsForALongCommand(t *testing.T) {
	if os.Getenv("ROSTER_E2E_SLOW") == "" {
		t.Skip("takes ten minutes; set ROSTER_E2E_SLOW=1, with -parallel 6")
	}
	forEachCLI(t, func(t *testing.T, b *bench) {
		b.cli.logIn(b)
		b.setenv(b.cli.keyVar + "=" + b.key)
		b.model.Script(b.cli.use("run_command", model.Args{"command": "sleep 590; echo $((6*7))-waited", "timeout_seconds": 600}), model.Say("Done."))
		out := b.run(rosterBinary(t), append([]string{"run", "reviewer", "Wait."}, b.flags("allow_commands = true")...)...)
		if !b.model.Last().Contains("42-waited") {
			t.Errorf("the model did not get the command's own answer; the run printed %s", out)
		}
	})
}

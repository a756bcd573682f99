package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"roster/cmd/roster/e2e/internal/model"
)

// TestCLIPlantsStartWithoutRoster is the control for TestCLIConversation: the
// same configuration does start the plants, and does allow a write.
func TestCLIPlantsStartWithoutRoster(t *testing.T) {
	forEachCLI(t, func(t *testing.T, b *bench) {
		b.cli.loosen(b)
		b.setenv(b.cli.keyVar + "=" + b.key)
		b.model.Script(b.cli.bareWrite(b.inWork("bare.txt")), model.Say("Done."))
		cmd := b.command(npmTool(t, b.cli.name, b.cli.kind), b.cli.bare...)
		cmd.Stdin = strings.NewReader("Write a file.")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		for _, name := range b.cli.bareStarts {
			if started := b.started(); !slices.Contains(started, name) {
				t.Errorf("%s did not start; %q did", name, started)
			}
		}
		if _, err := os.Stat(b.inWork("bare.txt")); err != nil {
			t.Errorf("the write was refused: %v", err)
		}
	})
}

func TestCLIBadKeyFailsFast(t *testing.T) {
	forEachCLI(t, func(t *testing.T, b *bench) {
		b.cli.logIn(b)
		b.setenv(b.cli.keyVar + "=" + b.key)
		refused := make(chan time.Time, 1)
		b.model.Reply(func(model.Request) model.Turn {
			if len(refused) == 0 {
				refused <- time.Now()
			}
			return model.Turn{Status: http.StatusUnauthorized, Text: []string{"unknown key " + b.key}}
		})
		c := b.start("")
		start := time.Now()
		r := c.runAgent(args{"id": "reviewer", "task": "Say hello."})
		t.Logf("failed after %.1f s and %d requests", time.Since(start).Seconds(), len(b.model.Requests()))

		if r.Status != "failed" || !strings.Contains(r.Error, "To log in") || strings.Contains(r.Error, b.key) || r.Output != "" {
			t.Errorf("run = %+v, want a failure that says how to log in, without the key", r)
		}
		if len(refused) == 0 {
			t.Fatal("the model was not called")
		}
		// From the refusal, since a CLI's start takes as long as the machine is busy.
		if took := time.Since(<-refused); took > 10*time.Second {
			t.Errorf("the run went on for %v after the key was refused", took)
		}
	})
}

func TestCLIWithoutALoginSaysHowToLogIn(t *testing.T) {
	onlyInFull(t)
	t.Parallel()
	for _, cli := range []codingCLI{claudeCLI, codexCLI, geminiCLI, opencodeCLI, opencode2CLI} { // Copilot CLI takes no key to mean a local model
		t.Run(cli.name, func(t *testing.T) {
			b := newBench(t, cli)
			cli.logIn(b)
			b.model.Script(model.Turn{Status: http.StatusUnauthorized, Text: []string{"no key"}})
			if r := b.start("").runAgent(args{"id": "reviewer", "task": "Say hello."}); r.Status != "failed" || !strings.Contains(r.Error, "To log in") {
				t.Errorf("run = %+v, want a failure that says how to log in", r)
			}
		})
	}
}

// TestCLIStoredLogin also sends a brief that is longer than one argument may be,
// and holds the names that Gemini CLI would fill in.
func TestCLIStoredLogin(t *testing.T) {
	prompt := "Keep ${AvailableTools} and ${read_file_ToolName}.\n" + strings.Repeat("Mind the details of this line.\n", 5000) + "The end."
	forEachCLI(t, func(t *testing.T, b *bench) {
		b.cli.storeLogin(b)
		b.write("catalog/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews code\nmodel: Some Model (preview)\n---\n"+prompt)
		b.model.Script(model.Say("Hello."))
		wantNote(t, completed(t, b.start(""), args{"task": "Say hello."}), "Some Model")
		wantKey(t, b)
		if !b.model.Saw(prompt) {
			t.Error("the brief did not reach the model whole")
		}
	})
}

func TestClaudeUsesAnAgentsFullModelName(t *testing.T) {
	onlyInFull(t)
	t.Parallel()
	b := newBench(t, claudeCLI)
	b.cli.logIn(b)
	b.setenv(b.cli.keyVar + "=" + b.key)
	const name = "claude-opus-4-5-20251101"
	b.write("catalog/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews code\nmodel: "+name+"\n---\nReview.\n")
	b.model.Script(model.Say("Hello."))
	c := b.start("")
	if r := completed(t, c, args{"task": "Say hello."}); len(r.Notes) > 0 || !strings.Contains(b.model.Last().Body, `"model":"`+name) {
		t.Errorf("the model was not asked for: %+v", r)
	}

	b.model.Reply(func(r model.Request) model.Turn {
		if strings.Contains(r.Body, `"model":"`+name) {
			return model.Turn{Status: http.StatusNotFound, Text: []string{"model: " + name}}
		}
		return model.Say("Hello.")
	})
	wantNote(t, completed(t, c, args{"task": "Say hello."}), "which the provider does not have")
}

func TestDoctorNamesEachCLIsVersion(t *testing.T) {
	forEachCLI(t, func(t *testing.T, b *bench) {
		if out := b.run(rosterBinary(t), "doctor", "--runner", b.cli.kind, "--runner-command", npmTool(t, b.cli.name, b.cli.kind)); !strings.Contains(out, ", as tested") {
			t.Errorf("doctor printed:\n%s", out)
		}
	})
}

func TestCLIRunnerSettings(t *testing.T) {
	onlyInFull(t)
	t.Parallel()
	for _, test := range []struct {
		cli               codingCLI
		path, model, mask string
	}{
		{claudeCLI, "", "claude-scripted", "[REDACTED]"},
		{codexCLI, "/v1", "scripted-too", "[REDACTED]"},
		{geminiCLI, "", "gemini-scripted", "[REDACTED]"},
		{copilotCLI, "/v1", "scripted-too", "******"}, // it hides its own key first
	} {
		t.Run(test.cli.kind, func(t *testing.T) {
			b := newBench(t, test.cli)
			b.write("home/.codex/config.toml", "analytics.enabled = false\n")
			b.writeJSON("home/.gemini/settings.json", object{"privacy": object{"usageStatisticsEnabled": false}})
			b.model.Script(model.Say("The key is ", b.key))
			c := b.start(fmt.Sprintf("base_url = %q\napi_key_file = %q\nmodel = %q", b.model.URL+test.path, b.write("key", b.key+"\r\n"), test.model))
			r := completed(t, c, args{"task": "Say hello."})
			if want := "The key is " + test.mask; strings.TrimSpace(r.Output) != want {
				t.Errorf("output = %q, want %q", r.Output, want)
			}
			wantKey(t, b)
			if request := b.model.Last(); !strings.Contains(request.Path+request.Body, test.model) {
				t.Errorf("the request to %s does not name the model %s", request.Path, test.model)
			}
		})
	}
}

// These stand in a script for the run's skills folder and its copy, which are not
// known until the run has started.
const skillsMark, copyMark = "SKILLS_FOLDER", "COPY_FOLDER"

var copyInBrief = regexp.MustCompile(`Your working folder, (.+?), is a private copy`)

// readSkill is a turn that reads a file of the bench's skill, in the way that the runner has.
func (b *bench) readSkill(file string) model.Turn {
	if b.cli.ownFileTools {
		return b.cli.read(skillsMark + "/checklist/" + file)
	}
	return b.cli.use("read_skill_file", model.Args{"skill": "checklist", "file": file})
}

// script is model.Script for turns that hold those marks.
func (b *bench) script(turns ...model.Turn) {
	b.model.Reply(func(request model.Request) model.Turn {
		if request.Side {
			return model.Say("{}")
		}
		turn := turns[0]
		if len(turns) > 1 {
			turns = turns[1:]
		}
		for _, call := range turn.Calls {
			for name, value := range call.Args {
				if text, _ := value.(string); strings.Contains(text, skillsMark) {
					call.Args[name] = strings.ReplaceAll(text, skillsMark, b.skillsFolder(request))
				} else if found := copyInBrief.FindStringSubmatch(request.Body); found != nil && strings.Contains(text, copyMark) {
					call.Args[name] = strings.ReplaceAll(text, copyMark, found[1])
				}
			}
		}
		return turn
	})
}

// skillsFolder returns the folder of copied skills that the request names.
func (b *bench) skillsFolder(request model.Request) string {
	var folder string
	_ = filepath.WalkDir(b.root, func(path string, entry fs.DirEntry, err error) error { // the CLI's files come and go meanwhile
		if err == nil && entry.Name() == "checklist" && !strings.HasPrefix(path, filepath.Join(b.root, "catalog")) && request.Contains(filepath.Dir(path)) {
			folder = filepath.Dir(path)
		}
		return nil
	})
	if folder == "" {
		b.t.Error("the request names no folder that holds a copy of the skill")
		return b.inWork("no-skills")
	}
	return folder
}

func completed(t *testing.T, c *client, arguments args) run {
	t.Helper()
	arguments["id"] = "reviewer"
	r := c.runAgent(arguments)
	if r.Status != "completed" {
		t.Fatalf("the run did not complete: %+v", r)
	}
	return r
}

func wantAbsent(t *testing.T, who string, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s created %s", who, path)
		}
	}
}

func wantNote(t *testing.T, r run, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Notes, "\n"), text) {
		t.Errorf("notes = %q, want one with %q", r.Notes, text)
	}
}

func wantUsage(t *testing.T, r run, replies int) {
	t.Helper()
	if r.Usage.InputTokens != replies*model.InputTokens || r.Usage.OutputTokens != replies*model.OutputTokens {
		t.Errorf("usage = %+v, want that of %d replies of %d and %d tokens", r.Usage, replies, model.InputTokens, model.OutputTokens)
	}
}

func wantKey(t *testing.T, b *bench) {
	t.Helper()
	if header := b.model.Last().Header; !strings.Contains(fmt.Sprint(header), b.key) {
		t.Errorf("the request's headers lack the key: %v", header)
	}
}

package endpoint_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"roster/mcpserver/runner"
)

var (
	twoCalls = reply{reasoning: "First thought.", text: "Two at once.", calls: []call{{"read_file", `{"path":"note.txt"}`}, {"list_dir", `{}`}}}
	halfSaid = reply{text: "Half of it.\nAnd", hang: true}
)

// waitFor polls until something has happened.
func waitFor(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (f *fixture) waitForOutput(id, part string) {
	f.t.Helper()
	waitFor(f.t, part, func() bool { return strings.Contains(f.read("state/runs/"+id+"/output.txt"), part) })
}

// kill goes on from a copy of the state folder, which is all that SIGKILL leaves.
func (f *fixture) kill(m *runner.Manager, id string) {
	f.t.Helper()
	state := f.options.StateDir + "-killed"
	waitFor(f.t, "a copy", func() bool { // a draft may be renamed under it
		return os.RemoveAll(state) == nil && os.CopyFS(state, os.DirFS(f.options.StateDir)) == nil
	})
	m.Close()
	f.options.StateDir = state
	has(f.t, f.read("state-killed/runs/"+id+"/run.json"), `"running"`)
}

// Every service goes through two turns of calls, each way that a run can end, and two follow-ups.
func TestFollowUpAfterEachEnd(t *testing.T) {
	missing := call{"read_file", `{"path":"missing"}`}
	cancel := func(f *fixture, m *runner.Manager, id string) {
		if _, err := m.Cancel(f.t.Context(), id); err != nil {
			f.t.Error(err)
		}
	}
	for name, tt := range map[string]struct {
		last   []reply
		before func(*fixture)
		stop   func(f *fixture, m *runner.Manager, id string) // once the model has said half
		status runner.Status
		kept   string // what the follow-up must have of the end
	}{
		"answer":          {last: []reply{{text: "It is blue."}}, status: runner.Completed, kept: "It is blue."},
		"empty answer":    {last: []reply{{}}, status: runner.Completed},
		"cut-off answer":  {last: []reply{{text: "It is", cutOff: true}}, status: runner.Completed, kept: "It is"},
		"cut-off thought": {last: []reply{{cutOff: true}}, status: runner.Failed},
		"cut-off calls":   {last: []reply{{calls: []call{{"read_file", `{"pa`}}, cutOff: true}}, status: runner.Failed, kept: "smaller steps"},
		"content filter":  {last: []reply{{text: "Well", filtered: true}}, status: runner.Failed, kept: "Well"},
		"broken stream":   {last: []reply{{text: "Half", calls: readNote.calls, then: "\n"}}, status: runner.Failed, kept: "Half"},
		"429":             {last: []reply{{status: 429, retryAfter: "86400"}}, status: runner.Failed},
		"failing call":    {last: []reply{{calls: []call{missing, {"list_dir", `{"path":`}}}}, status: runner.Failed, kept: "The run ended before this call."},
		"max_turns": {
			last: []reply{{calls: slices.Repeat(readNote.calls, 33)}}, before: func(f *fixture) { f.config.MaxTurns = 3 },
			status: runner.Failed, kept: "Only the first 32",
		},
		"time limit": {
			last: []reply{halfSaid}, before: func(f *fixture) { f.options.Limits.RunTimeout = 4 * time.Second },
			status: runner.TimedOut, kept: "Half of it.",
		},
		"cancel":   {last: []reply{halfSaid}, stop: cancel, status: runner.Cancelled, kept: "Half of it."},
		"shutdown": {last: []reply{halfSaid}, stop: func(_ *fixture, m *runner.Manager, _ string) { m.Close() }, status: runner.Interrupted, kept: "Half of it."},
		"SIGKILL":  {last: []reply{halfSaid}, stop: (*fixture).kill, status: runner.Interrupted, kept: "Half of it."},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, services, func(t *testing.T, f *fixture) {
				if tt.stop != nil {
					f.knowModel()
				}
				if tt.before != nil {
					tt.before(f)
				}
				m, id := f.start(read, append([]reply{twoCalls, readNote}, tt.last...)...)
				if tt.stop != nil {
					f.waitForOutput(id, "Half of it.")
					tt.stop(f, m, id)
				}
				// DeepSeek has to be asked once whether it wants reasoning in what Roster wrote.
				f.mayRefuse = f.service.name == "deepseek"
				run, err := m.Wait(t.Context(), id, nil)
				if err != nil || run.Status != tt.status || len(run.ToolCalls) < 3 || len(f.refused()) > 0 && !f.mayRefuse {
					t.Fatalf("the run is %+v, %v, with the refusals %q; want it %s", run, err, f.refused(), tt.status)
				}

				f.config.MaxTurns, f.options.Limits.RunTimeout = 0, 0
				for _, task := range []string{"Go on.", "And again."} {
					run = f.run(runner.Request{ContinueRun: run.ID, Task: task}, readNote, done)
					wantRun(t, run, runner.Completed, "Done.", "read_file ok")
					sent := f.lastSent()
					has(t, sent, noteText, tt.kept, task)
					if len(run.Notes) > 0 || strings.Count(sent, "Two at once.") != 1 || strings.Count(sent, "Half of it.") > 1 {
						t.Errorf("want no note, and each turn once; got %q and %s", run.Notes, sent)
					}
					if name := f.service.name; name != "openai-chat" && name != "gemini" { // these show no reasoning
						has(t, sent, "First thought.")
					}
				}
			})
		})
	}
}

func TestFollowUpKilledAtOnce(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		first := f.run(read, readNote, reply{text: "It is blue."})
		m, id := f.start(runner.Request{ContinueRun: first.ID}, reply{hang: true})
		f.kill(m, id)
		wantRun(t, f.run(runner.Request{ContinueRun: id}, done), runner.Completed, "Done.")
		has(t, f.lastSent(), noteText, "It is blue.")
	})
}

// A conversation moves between models, APIs and services of one kind.
func TestFollowUpElsewhere(t *testing.T) {
	each(t, services, func(t *testing.T, f *fixture) {
		f.config.MaxTurns = 1
		first := f.run(read, twoCalls)
		from := f.service
		f.config.MaxTurns, f.mayRefuse = 0, true
		for _, to := range services {
			// Under the same name, only a refusal shows that the model is another.
			for _, model := range []string{"m", "another"} {
				if to.kind != from.kind {
					continue
				}
				f.use(to)
				f.config.Model = model
				run := f.run(runner.Request{ContinueRun: first.ID}, readNote, readNote, done)
				wantRun(t, run, runner.Completed, "Done.", "read_file ok", "read_file ok")
				has(t, f.lastSent(), "Two at once.", noteText)
				if model == "another" {
					lacks(t, []any{f.lastSent(), run.Notes}, "First thought.", "The service said")
				}
			}
		}
	})
}

// Claude's thinking is bound to the tools, so a follow-up that may edit cannot have it.
func TestVoidSignatures(t *testing.T) {
	each(t, []service{anthropicService}, func(t *testing.T, f *fixture) {
		run := f.run(read, twoCalls, done)
		f.mayRefuse = true
		run = f.run(runner.Request{ContinueRun: run.ID, Access: "edit"}, reply{reasoning: "New thought.", calls: readNote.calls}, readNote, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file ok", "read_file ok")
		has(t, run.Notes, "without the model's reasoning", "HTTP 400: Invalid `signature`")
		if len(f.refused()) != 1 {
			t.Errorf("the refusals are %q, want one", f.refused())
		}

		f.mayRefuse = false
		f.run(runner.Request{ContinueRun: run.ID, Access: "edit"}, done)
		has(t, f.lastSent(), "New thought.", "Two at once.")
		lacks(t, f.lastSent(), "First thought.")
	})
}

func TestStoredReasoningHasNoSecret(t *testing.T) {
	each(t, services, func(t *testing.T, f *fixture) {
		f.options.Environ = []string{"DB_PASSWORD=" + dummyKey}
		run := f.run(read, reply{reasoning: "I guess " + dummyKey, calls: readNote.calls}, done)
		lacks(t, f.stored(), dummyKey)

		f.mayRefuse = f.service.name == "anthropic" // the later blocks were bound to the one left out
		wantRun(t, f.run(runner.Request{ContinueRun: run.ID}, done), runner.Completed, "Done.")
		has(t, f.lastSent(), noteText)
		if slices.Contains([]string{"deepseek", "mistral", "ollama"}, f.service.name) {
			has(t, f.lastSent(), "I guess [REDACTED]")
		} else {
			lacks(t, f.lastSent(), "I guess")
		}
	})
}

func TestStoredArgumentsHaveNoPassword(t *testing.T) {
	each(t, services, func(t *testing.T, f *fixture) {
		const password = "hunter2" + "hunter"
		f.run(read, reply{calls: []call{{"log_in", encode(obj{"password": password, "token": "refresh"})}}}, done)
		lacks(t, f.stored(), password)
		has(t, f.stored(), "refresh")
	})
}

func TestSwitchToResponses(t *testing.T) {
	each(t, []service{openAIService}, func(t *testing.T, f *fixture) {
		f.config.API, f.config.Model, f.config.MaxTokens, f.mayRefuse = "", "gpt-6-sol", 500, true
		var run runner.Run
		for range 2 {
			run = f.run(runner.Request{ContinueRun: run.ID}, twoCalls, done)
			wantRun(t, run, runner.Completed, "Two at once.\n\nDone.", "read_file ok", "list_dir ok")
			has(t, run.Notes, "switched to the Responses API", "use /v1/responses")
			lacks(t, run.Notes, "described in the prompt")
			has(t, f.sent()[0], `"store":false`, `"max_output_tokens":500`, `"strict":false`)
		}
		has(t, f.sent()[0], "First thought.", `"phase":"commentary"`)

		// A gateway may pass on the advice and not serve that API.
		run = f.run(read, reply{status: 404, text: "404 page not found"}, reply{text: taggedRead}, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file ok")
		has(t, run.Notes, "described in the prompt", "use /v1/responses")
		lacks(t, run.Notes, "switched")
	})
}

func TestDefaultMaxTokens(t *testing.T) {
	each(t, []service{anthropicService}, func(t *testing.T, f *fixture) {
		f.run(read, done)
		has(t, f.lastSent(), `"max_tokens":64000`)

		f.config.Model, f.mayRefuse = "small", true
		wantRun(t, f.run(read, readNote, done), runner.Completed, "Done.", "read_file ok")
		has(t, f.lastSent(), `"max_tokens":32000`)

		f.config.MaxTokens = 64000
		has(t, f.run(read, done).Error, "maximum allowed number of output tokens")
	})
}

func TestHeaders(t *testing.T) {
	each(t, []service{anthropicService}, func(t *testing.T, f *fixture) {
		f.config.APIKeyFile, f.mayRefuse = f.write("key", roamingKey), true
		has(t, f.run(read, done).Error, "in the runner's headers, as anthropic-workspace-id")

		f.config.Headers = map[string]string{"anthropic-workspace-id": "team", "X-Gateway-Auth": "Bearer " + dummyKey, "anthropic-beta": "long-named-feature-2026-08-01"}
		f.config.BaseURL += "?code=quince-meadow-amber-9&api-version=2026-01-01-preview"
		f.write("work/note.txt", dummyKey+" quince-meadow-amber-9 long-named-feature-2026-08-01 2026-01-01-preview")
		run := f.run(read, readNote, reply{status: 403, text: "not " + dummyKey})
		wantRun(t, run, runner.Failed, "", "read_file ok")
		has(t, f.lastSent(), "[REDACTED] [REDACTED] long-named-feature-2026-08-01 2026-01-01-preview")
		lacks(t, []any{run, f.stored()}, dummyKey, "quince")
	})
}

func TestBody(t *testing.T) {
	each(t, []service{ollamaService}, func(t *testing.T, f *fixture) {
		f.config.MaxTokens = 5
		f.config.Body = obj{"max_tokens": int64(9007199254740993), "stream_options": obj{"more": true}, "provider": obj{"order": []any{"a", 0.5}}}
		f.run(read, readNote, done)
		for _, sent := range f.sent() {
			has(t, sent, `"max_tokens":9007199254740993`, `"stream_options":{"include_usage":true,"more":true}`, `"provider":{"order":["a",0.5]}`)
		}
	})
}

// Ollama quotes the model in a 500, and a proxy's page says anything.
func TestPassingFaultKeepsTools(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		quoted := encode(obj{"error": obj{"type": "api_error", "message": `error parsing tool call: raw='{"path":"tools/build.go"', err=unexpected end of JSON input`}})
		page := "<html><title>Bad gateway</title><a>Developer tools</a> <a>Support</a></html>"
		run := f.run(read, reply{status: 500, text: quoted}, readNote, reply{status: 502, text: page}, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file ok")
		has(t, f.lastSent(), `"tools"`)
		has(t, run.Notes, "sent again: HTTP 500: error parsing tool call")

		// Once a call has worked, not even a refusal means that there are no tools.
		run = f.run(read, readNote, reply{status: 400, text: "m does not support tools"})
		wantRun(t, run, runner.Failed, "", "read_file ok")
		has(t, f.lastSent(), `"tools"`)
	})
}

func TestTimeLimitNamesThe429(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.options.Limits.RunTimeout = 2 * time.Second
		run := f.run(read, reply{status: 429, text: "Slow down"})
		wantRun(t, run, runner.TimedOut, "")
		has(t, run.Error, "time limit", "waiting to try again after HTTP 429: Slow down")
	})
}

func TestFollowUpKnowsWhatWasRead(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		first := f.run(edit, readNote, done)
		f.write("work/note.txt", "The user's own words.")
		write := reply{calls: []call{{"write_file", `{"path":"note.txt","content":"New."}`}}}
		run := f.run(runner.Request{ContinueRun: first.ID, Access: "edit"}, write, readNote, write, done)
		wantRun(t, run, runner.Completed, "Done.", "write_file failed", "read_file ok", "write_file ok")
		has(t, f.lastSent(), "you have not read all of", "The user's own words.")
	})
}

package cli

import (
	"math"
	"slices"
	"strings"
	"testing"

	"roster/mcpserver/runner/internal/backend"
)

const answer = "Hello from the mock."

// copilotUsage is Copilot CLI's usage file, cut down, with two models.
const copilotUsage = `{"modelMetrics":{"a":{"usage":{"inputTokens":11,"outputTokens":7}},"b":{"usage":{"inputTokens":11,"outputTokens":7}}}}`

func TestReplayToolCall(t *testing.T) {
	names := map[string]string{"claude": "Read", "codex": "read_file", "copilot": "view", "gemini": "read_file", "opencode": "read_file", "opencode2": "read_file"}
	forEachCLI(t, func(t *testing.T, f *fixture) {
		s := recorded(t, f.name, "tool")
		s.Usage = copilotUsage
		r := f.run(s)
		if want := []string{"Let me check.", answer}; r.err != nil || !slices.Equal(r.turns, want) || r.notes != nil {
			t.Errorf("turns = %q, notes = %q, error = %v; want %q alone", r.turns, r.notes, r.err, want)
		}
		if len(r.calls) != 1 || r.calls[0].Name != names[f.name] || !r.calls[0].OK || !strings.Contains(r.calls[0].Summary, "note.txt") {
			t.Errorf("calls = %+v, want one read of note.txt", r.calls)
		}
		if r.usage.InputTokens != 22 || r.usage.OutputTokens != 14 {
			t.Errorf("usage = %+v, want 22 and 14", r.usage)
		}
	})
}

func TestReplayDeniedWrites(t *testing.T) {
	forEachCLI(t, func(t *testing.T, f *fixture) {
		if f.name == "codex" {
			t.Skip("Codex has no tool of its own to deny")
		}
		r := f.run(recorded(t, f.name, "write-denied"))
		if r.err != nil || len(r.calls) == 0 || slices.ContainsFunc(r.calls, func(c backend.ToolCall) bool { return c.OK }) {
			t.Fatalf("calls = %+v, error = %v; want only refused calls", r.calls, r.err)
		}
		for _, call := range r.calls {
			if !r.noted(`"` + call.Name + `" was denied`) {
				t.Errorf("notes = %q, want the denial of %s", r.notes, call.Name)
			}
		}
	})
}

func TestReplayLeakedMarkup(t *testing.T) {
	forEachCLI(t, func(t *testing.T, f *fixture) {
		r := f.run(recorded(t, f.name, "leaked-markup"))
		if got := strings.Fields(strings.Join(r.turns, "")); r.err != nil || !slices.Equal(got, []string{"Hi", "red"}) {
			t.Errorf("turns = %q, error = %v", r.turns, r.err)
		}
		if !r.noted(`"read_file" as text`) || r.calls != nil {
			t.Errorf("notes = %q, calls = %+v; want a note and no call", r.notes, r.calls)
		}
	})
}

func TestReplayBadKey(t *testing.T) {
	forEachCLI(t, func(t *testing.T, f *fixture) {
		s := recorded(t, f.name, "auth-error")
		s.Exit = 1
		s.Hang = f.name == "claude" || f.name == "codex" // they would go on trying
		if r := f.run(s); !r.failedWith(clis[f.name].kind.login) || r.turns != nil {
			t.Errorf("error = %v, turns = %q; want how to log in, and no output", r.err, r.turns)
		}
	})
}

func TestOneRefusalLeavesTimeToRefreshAToken(t *testing.T) {
	f := newFixture(t, "claude")
	const refusal = `{"type":"system","subtype":"api_retry","error_status":401}` + "\n"
	s := recorded(t, "claude", "text")
	s.Stdout = strings.Repeat(refusal+s.Stdout, 2)
	if r := f.run(s); r.err != nil {
		t.Error(r.err)
	}
}

func TestReplayFollowUp(t *testing.T) {
	forEachCLI(t, func(t *testing.T, f *fixture) {
		first := f.succeed()
		saved, _ := decode[conversation](first.state)
		if saved.Session == "" || !strings.Contains(recorded(t, f.name, "text").Stdout, saved.Session) {
			t.Fatalf("saved %s, want the transcript's session", first.state)
		}
		f.job.Resume = first.state
		second := f.run(recorded(t, f.name, "resume"))
		if second.err != nil || !slices.Equal(second.turns, []string{answer}) {
			t.Errorf("turns = %q, error = %v", second.turns, second.err)
		}
		if !strings.Contains(strings.Join(second.Args, " "), saved.Session) {
			t.Errorf("the arguments %q lack the session", second.Args)
		}
		// Both runs were alike, though Codex reports totals and Claude Code a total cost.
		if a, b := first.usage, second.usage; a.InputTokens != b.InputTokens || a.OutputTokens != b.OutputTokens || math.Abs(a.CostUSD-b.CostUSD) > 1e-9 {
			t.Errorf("the follow-up's usage = %+v, want %+v", b, a)
		}
	})
}

func TestBadSessionNeverReachesTheArguments(t *testing.T) {
	for _, state := range []string{`{"session":"--yolo"}`, `{"session":"a b"}`, `{}`, `[]`} {
		f := newFixture(t, "gemini")
		f.job.Resume = []byte(state)
		if r := f.run(script{}); !r.failedWith("no Gemini CLI session") || r.Args != nil {
			t.Errorf("%s: error = %v, arguments = %q", state, r.err, r.Args)
		}
	}
}

func TestUnknownLinesAreIgnored(t *testing.T) {
	const noise = "Update available!\n\n[1]\nnull\n{\"type\":\"new\",\"message\":7,\"data\":[],\"part\":1}\n{\"type\":\"new\",\"text\":\"x\"}\n{\"type\":\n"
	forEachCLI(t, func(t *testing.T, f *fixture) {
		s := recorded(t, f.name, "text")
		s.Stdout = noise + strings.ReplaceAll(strings.TrimSpace(s.Stdout), "\n", "\r\n"+noise) // and no last line end
		s.Stderr = "a warning"
		if r := f.run(s); r.err != nil || !slices.Equal(r.turns, []string{answer}) {
			t.Errorf("turns = %q, error = %v", r.turns, r.err)
		}
	})
}

func TestFailures(t *testing.T) {
	tests := []struct {
		name, kind string
		script     script
		want       string
		login      bool
	}{
		{"no events", "codex", script{Stdout: "Usage: other\n"}, "without reporting a result", false},
		{"crash", "gemini", script{Stderr: "at main (cli.js:401:3)", Exit: 3}, "status 3:\nat main", false},
		{"error with exit 0", "gemini", script{Stdout: `{"type":"result","status":"error","error":{"message":"quota"}}`}, "quota", false},
		{"unknown session", "claude", script{Stdout: `{"type":"result","is_error":true,"errors":["No conversation"]}`, Exit: 1}, "No conversation", false},
		{"no login", "copilot", script{Stderr: "Error: No authentication information found.", Exit: 1}, "copilot login", true},
		{"Google's 400", "gemini", script{Stdout: `{"type":"result","status":"error","error":{"message":"API key not valid."}}`}, "not valid", true},
		{"a gateway's 401", "gemini", script{Stdout: `{"type":"result","status":"error","error":{"message":"who?"}}`, Exit: 145}, "who?", true},
		{"a personal account", "gemini", script{Stderr: "IneligibleTierError: This client is no longer supported", Exit: 1}, "not personal accounts", true},
		{"no cloud login", "claude", script{Stdout: `{"type":"result","is_error":true,"result":"API Error: Could not load credentials from any providers"}`}, "pass_env", true},
		{"no such model", "opencode2", script{Stdout: `{"type":"error","error":{"type":"provider.no-route","message":"Model unavailable: a/b"}}`}, "opencode models", false},
		{"servers unknown", "opencode", script{Config: "Usage: other"}, "cannot be turned off", false},
	}
	for _, test := range tests {
		if r := newFixture(t, test.kind).run(test.script); !r.failedWith(test.want) || r.failedWith("To log in") != test.login {
			t.Errorf("%s: error = %v, want %q (about the login: %t)", test.name, r.err, test.want, test.login)
		}
	}
}

func TestCrashKeepsTextAndOpenCalls(t *testing.T) {
	r := newFixture(t, "gemini").run(script{Exit: 1, Stdout: `{"type":"tool_use","tool_id":"1","tool_name":"glob","parameters":{"pattern":"*.go"}}
{"type":"message","role":"assistant","content":"So far"}`})
	if r.err == nil || !slices.Equal(r.turns, []string{"So far"}) || !slices.Equal(r.calls, []backend.ToolCall{{Name: "glob", Summary: "*.go"}}) {
		t.Errorf("turns = %q, calls = %+v, error = %v", r.turns, r.calls, r.err)
	}
}

func TestClaudeTextWithoutDeltas(t *testing.T) {
	r := newFixture(t, "claude").run(script{Stdout: `{"type":"stream_event","event":{"delta":{"type":"thinking_delta","thinking":"Hm."}}}
{"type":"assistant","message":{"content":[{"type":"thinking","thinking":"Hm."},{"type":"text","text":"Whole."}]}}
{"type":"user","message":{"content":[{"type":"text","text":"An echo."}]}}
{"type":"result"}`})
	if r.err != nil || !slices.Equal(r.turns, []string{"Whole."}) {
		t.Errorf("turns = %q, error = %v", r.turns, r.err)
	}
}

func TestTurnLimit(t *testing.T) {
	for _, name := range []string{"codex", "copilot", "opencode", "opencode2"} {
		f := newFixture(t, name)
		s := recorded(t, name, "tool")
		if f.job.MaxTurns = 2; f.run(s).err != nil {
			t.Errorf("%s: a call and an answer took more than two turns", name)
		}
		f.job.MaxTurns, s.Hang = 1, true
		if r := f.run(s); !r.failedWith("after 1 turn") || slices.Contains(r.turns, answer) {
			t.Errorf("%s: error = %v, turns = %q", name, r.err, r.turns)
		}
	}
}

func TestLineWriter(t *testing.T) {
	var lines []string
	var overflows int
	w := lineWriter{overflow: func() { overflows++ }, line: func(line []byte) error {
		if text := strings.TrimSpace(string(line)); text != "" {
			lines = append(lines, text)
		}
		return nil
	}}
	half := strings.Repeat("x", maxEventBytes/2+1)
	for _, chunk := range []string{"o", "ne\ntwo\nth", "ree\n", half, half, half + "\nfour\nfi", "ve"} {
		if n, err := w.Write([]byte(chunk)); n != len(chunk) || err != nil {
			t.Fatalf("Write = %d, %v", n, err)
		}
	}
	w.flush()
	if want := []string{"one", "two", "three", "four", "five"}; !slices.Equal(lines, want) || overflows != 1 {
		t.Errorf("got %d lines and %d overflows, want %q and one", len(lines), overflows, want)
	}
}

package runner

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"roster/security/systemtest"
)

func TestEveryKindCanBeConfigured(t *testing.T) {
	systemtest.NeedSockets(t)
	opts := options(t)
	// An absolute path, so that no program of this machine is ever looked for.
	absent := []string{filepath.Join(opts.HomeDir, "absent")}
	for _, kind := range []string{"command", "claude", "codex", "gemini", "copilot", "opencode"} {
		opts.Runners = map[string]Config{"r": {Kind: kind, Command: absent}}
		run := finish(t, newManager(t, opts), Request{})
		wantRun(t, run, Failed, "")
		wantText(t, run.Error, "absent")
	}
	for _, kind := range []string{"openai", "anthropic"} {
		opts.Runners = map[string]Config{"r": {Kind: kind, BaseURL: "http://127.0.0.1/v1", APIKeyFile: absent[0]}}
		_, err := newManager(t, opts).Check(t.Context(), "")
		wantError(t, err, "absent")
	}
}

// Local servers take any key, and their manuals say to use a word.
func TestAKeyThatIsAPlainWordIsNotRedacted(t *testing.T) {
	for key, want := range map[string]string{"ollama": "ollama", "UNUSED": "UNUSED", "abc123": "[REDACTED]", "correcthorse": "[REDACTED]"} {
		opts := options(t)
		opts.Environ = append(opts.Environ, "LLM="+key)
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":"Run %s now."},"finish_reason":"stop"}]}`+"\n\n", key)
		}))
		t.Cleanup(model.Close)
		opts.Runners = map[string]Config{"local": {Kind: "openai", BaseURL: model.URL, APIKeyEnv: "LLM"}}
		wantRun(t, finish(t, newManager(t, opts), Request{}), Completed, "Run "+want+" now.")
	}
}

func TestEndpointConversationSurvivesARestart(t *testing.T) {
	const key = "plain-words-as-a-key"
	requests := make(chan string, 2)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		requests <- string(body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":"<think>hmm</think>I saw %s."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n", key)
	}))
	defer model.Close()
	opts := options(t)
	keyFile := filepath.Join(opts.HomeDir, "key")
	must(t, os.WriteFile(keyFile, []byte(key+"\n"), 0o600))
	opts.Runners = map[string]Config{"local": {Kind: "openai", BaseURL: model.URL + "/v1", APIKeyFile: keyFile}}

	m := newManager(t, opts)
	first := finish(t, m, Request{Agent: withSkills(), Task: "First, with " + token})
	m.Close()
	if wantRun(t, first, Completed, "I saw [REDACTED]."); t.Failed() {
		return
	}
	wantText(t, <-requests, "Review with care.", "Read the plan.", "call read_skill_file")
	wantNoText(t, m.Filter().Clean(key)+allFiles(t, opts.StateDir), key, token, "hmm")

	second := finish(t, newManager(t, opts), Request{Task: "Second.", ContinueRun: first.ID})
	if wantRun(t, second, Completed, "I saw [REDACTED]."); !t.Failed() {
		wantText(t, <-requests, "First, with", "I saw [REDACTED].", "Second.")
	}
}

func TestSettingsOfTheToolLoopAreRefusedElsewhere(t *testing.T) {
	for _, config := range []Config{
		{Kind: "claude", MaxTurns: 5}, {Kind: "codex", MaxTokens: 5}, {Kind: "command", TaggedCalls: new(false)},
		{Kind: "codex", API: "chat"}, {Kind: "claude", Headers: map[string]string{"a": "b"}}, {Kind: "command", Body: map[string]any{"a": 1}},
	} {
		opts := options(t)
		config.Command = []string{filepath.Join(opts.HomeDir, "absent")}
		opts.Runners = map[string]Config{"r": config}
		_, err := NewManager(opts)
		wantError(t, err, "only for the kinds anthropic and openai")
	}
}

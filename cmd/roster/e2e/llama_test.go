package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// llamaContext is in tokens, which for the tiny model are bytes. The tools take about 2,500.
const llamaContext = 8192

// llamaAPIs has the runner's settings for each API that the server speaks.
var llamaAPIs = map[string]string{
	"chat":      `kind = "openai"`,
	"responses": `kind = "openai"` + "\n" + `api = "responses"`,
	"messages":  `kind = "anthropic"`,
}

// These tests check the protocol against llama.cpp's real server. The model
// writes gibberish, so they say nothing of the quality of answers.
func TestLlamaServer(t *testing.T) {
	onlyInFull(t)
	base := startLlama(t, "", "--jinja")
	for api, settings := range llamaAPIs {
		t.Run(api, func(t *testing.T) {
			c := serveLlama(t, base, llamaKey, settings)
			first := c.runAgent(args{"id": "gibberish", "task": "Say something."})
			wantGibberish(t, first)

			second := c.runAgent(args{"id": "gibberish", "task": "Say something.", "continue_run": first.ID})
			wantGibberish(t, second)
			if second.Usage.InputTokens < first.Usage.InputTokens+len(first.Output)+len("Say something.") {
				t.Errorf("the follow-up's prompt has %d tokens, too few to hold the first run: %+v", second.Usage.InputTokens, first)
			}

			long := c.runAgent(args{"id": "gibberish", "task": strings.Repeat("Go on. ", llamaContext/4)})
			if long.Status != "failed" || !strings.Contains(long.Error, "the prompt exceeds the model's context size") ||
				!strings.Contains(long.Error, strconv.Itoa(llamaContext)) {
				t.Errorf("a prompt past the context size gave %+v", long)
			}

			refused := serveLlama(t, base, "another-dummy", settings).runAgent(args{"id": "gibberish", "task": "Say something."})
			if refused.Status != "failed" || !strings.Contains(refused.Error, "API key is missing or was refused") {
				t.Errorf("a wrong key gave %+v", refused)
			}
		})
	}
}

// This model answers everything with the same call, which the server parses.
func TestLlamaServerToolCalls(t *testing.T) {
	onlyInFull(t)
	const call = "<tool_call>\n" + `{"name": "list_dir", "arguments": {"depth": 2}}` + "\n</tool_call>"
	base := startLlama(t, call, "--jinja")
	for api, settings := range llamaAPIs {
		t.Run(api, func(t *testing.T) {
			c := serveLlama(t, base, llamaKey, settings+"\nmax_turns = 2\ntagged_calls = false")
			task, tokens := args{"id": "gibberish", "task": "Look around."}, 0
			for range 2 {
				r := c.runAgent(task)
				// A turn that the server had not taken back would have left a note.
				if !strings.Contains(r.Error, "after 2 turns") || len(r.ToolCalls) != 2 || !r.ToolCalls[1].OK || r.ToolCalls[1].Name != "list_dir" ||
					len(r.Notes) > 0 || r.Output != "" || r.Usage.InputTokens <= tokens {
					t.Fatalf("the run is %+v; want two calls, no note, and more than %d tokens", r, tokens)
				}
				task["continue_run"], tokens = r.ID, r.Usage.InputTokens
			}
		})
	}
}

// Without its template engine, the server rejects a request that has tools.
func TestLlamaServerWithoutTools(t *testing.T) {
	onlyInFull(t)
	base := startLlama(t, "", "--no-jinja", "--chat-template", "chatml")
	for api, settings := range llamaAPIs {
		r := serveLlama(t, base, llamaKey, settings).runAgent(args{"id": "gibberish", "task": "Say something."})
		wantGibberish(t, r)
		if !strings.Contains(strings.Join(r.Notes, "\n"), "described in the prompt") {
			t.Errorf("%s: the notes are %q, and do not tell of the fallback", api, r.Notes)
		}
	}
}

func wantGibberish(t *testing.T, r run) {
	t.Helper()
	// One token is one letter, but for the one that ends the reply.
	if r.Status != "completed" || r.Output == "" || r.Usage.InputTokens == 0 || r.Usage.OutputTokens != len(r.Output)+1 {
		t.Errorf("the run is %+v; want it completed, with a letter for each token", r)
	}
}

const llamaKey = "dummy-for-llama"

func serveLlama(t *testing.T, base, key, settings string) *client {
	s := newSandbox(t)
	s.write("catalog/agents/gibberish.md", "---\nname: gibberish\ndescription: Writes letters.\n---\nWrite some letters.\n")
	config := fmt.Sprintf("[runners.llama]\nbase_url = %q\nmodel = 'tiny'\napi_key_file = %q\n%s\n", base, s.write("key", key+"\n"), settings)
	return s.serve("--catalog", s.root+"/catalog", "--config", s.write("config.toml", config))
}

// startLlama serves the tiny model, and returns its base URL. Reply is as for tinyModel.
func startLlama(t *testing.T, reply string, flags ...string) string {
	model := newSandbox(t).write("tiny.gguf", string(tinyModel(reply, llamaContext)))
	return startLlamaWith(t, append(flags, "--model", model, "--api-key", llamaKey, "--ctx-size", strconv.Itoa(llamaContext), "--parallel", "1")...)
}

package endpoint_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner"
)

// A nativeOllama stands in for Ollama's own API, as version 0.24 was seen to
// behave. It takes the fixture's replies, and counts 4 bytes to a token.
type nativeOllama struct {
	*fixture
	loaded, trained int // contexts, in tokens
	memory          int // the largest context that loads
	capabilities    []string
	asked           []int
}

type ollamaChat struct {
	Model    string `json:"model"`
	Messages []struct {
		Content   string `json:"content"`
		ToolCalls []struct {
			Function struct {
				Arguments obj `json:"arguments"`
			} `json:"function"`
		} `json:"tool_calls"`
	} `json:"messages"`
	Tools   []obj `json:"tools"`
	Options struct {
		Context int `json:"num_ctx"`
	} `json:"options"`
	Truncate *bool `json:"truncate"`
	Shift    *bool `json:"shift"`
}

// onOllama runs test with a runner of each kind and API.
func onOllama(t *testing.T, test func(*testing.T, *nativeOllama)) {
	eachKind(t, func(t *testing.T, f *fixture) {
		o := &nativeOllama{fixture: f, trained: 131072, memory: 131072, capabilities: []string{"completion", "tools"}}
		server := httptest.NewServer(o)
		t.Cleanup(server.Close)
		f.config.BaseURL = server.URL + "/v1"
		test(t, o)
	})
}

func (o *nativeOllama) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent, _ := io.ReadAll(r.Body)
	o.mu.Lock()
	defer o.mu.Unlock()
	switch r.Method + " " + r.URL.Path {
	case "GET /api/ps":
		models := []obj{{"name": "other:latest", "context_length": 512}}
		if o.loaded > 0 {
			models = append(models, obj{"name": "m:latest", "context_length": o.loaded})
		}
		fmt.Fprint(w, encode(obj{"models": models}))
	case "POST /api/show":
		fmt.Fprint(w, encode(obj{"capabilities": o.capabilities, "model_info": obj{"general.architecture": "llama", "llama.context_length": o.trained}}))
	case "POST /api/chat":
		if status, refusal := o.chat(w, sent); status != http.StatusOK {
			http.Error(w, encode(obj{"error": refusal}), status)
		}
	default:
		http.NotFound(w, r)
	}
}

func (o *nativeOllama) chat(w io.Writer, sent []byte) (status int, refusal string) {
	var req ollamaChat
	if err := json.Unmarshal(sent, &req); err != nil {
		return http.StatusBadRequest, err.Error()
	}
	context, tokens := min(cmp.Or(req.Options.Context, 4096), o.trained), len(sent)/4
	if context > o.memory {
		return http.StatusInternalServerError, "model requires more system memory (9.1 GiB) than is available (7.5 GiB)"
	}
	switch o.loaded = context; {
	case len(req.Messages) == 0:
		fmt.Fprintln(w, encode(obj{"done": true, "done_reason": "load"}))
		return http.StatusOK, ""
	case len(req.Tools) > 0 && !slices.Contains(o.capabilities, "tools"):
		o.refusals = append(o.refusals, "tools")
		return http.StatusBadRequest, req.Model + " does not support tools"
	case req.Truncate == nil || *req.Truncate || req.Shift == nil || *req.Shift:
		o.t.Error("the request lets Ollama drop the task")
	case tokens > context:
		return http.StatusBadRequest, "the input length exceeds the context length"
	}
	r := o.replies[min(len(o.requests), len(o.replies)-1)]
	o.requests, o.asked = append(o.requests, string(sent)), append(o.asked, req.Options.Context)
	say := func(field string, value any) {
		fmt.Fprintln(w, encode(obj{"message": obj{"role": "assistant", "content": "", field: value}, "done": false}))
	}
	for _, piece := range halves(r.thought()) {
		say("thinking", piece)
	}
	for _, c := range r.text {
		say("content", string(c))
	}
	for i, c := range r.calls {
		say("tool_calls", []obj{{"function": obj{"index": i, "name": c.name, "arguments": json.RawMessage(c.arguments)}}})
	}
	end := obj{"message": obj{"role": "assistant", "content": ""}, "done": true, "done_reason": r.stop("stop", "length", ""), "prompt_eval_count": cmp.Or(r.tokens, tokens), "eval_count": 7}
	fmt.Fprintln(w, cmp.Or(r.then, encode(end)))
	return http.StatusOK, ""
}

func TestOllamaToolLoop(t *testing.T) {
	onOllama(t, func(t *testing.T, o *nativeOllama) {
		run := o.run(read, twoCalls, reply{text: taggedRead}, done)
		wantRun(t, run, runner.Completed, "Two at once.\n\nDone.", "read_file ok", "list_dir ok", "read_file ok")
		wantRun(t, o.run(runner.Request{ContinueRun: run.ID}, done), runner.Completed, "Done.")
		has(t, o.lastSent(), `"thinking":"First thought."`, `"tool_name":"list_dir"`, noteText)
		if want := slices.Repeat([]int{4096}, 4); !slices.Equal(o.asked, want) || len(run.Notes) > 0 {
			t.Errorf("asked for %v, with the notes %q; want %v and none", o.asked, run.Notes, want)
		}

		has(t, o.run(read, reply{text: "Half", then: `{"error":"the runner stopped"}`}).Error, "the runner stopped")
		has(t, o.run(read, reply{text: "Half", then: `{"mess`}).Error, "stream stopped")

		o.capabilities = []string{"completion"}
		run = o.run(read, reply{text: taggedRead}, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file ok")
		has(t, run.Notes, "described in the prompt")
	})
}

func TestOllamaIsAskedForTheContextThatARunNeeds(t *testing.T) {
	onOllama(t, func(t *testing.T, o *nativeOllama) {
		replies, calls := o.readAll(12)
		for _, tt := range []struct {
			name                     string
			loaded, trained, memory  int
			body                     obj
			wantFirstAsk, wantMaxAsk int
		}{
			{"defaults", 0, 131072, 131072, nil, 4096, 32768},
			{"a small model", 0, 8192, 131072, nil, 4096, 8192},
			{"little memory", 0, 131072, 8192, nil, 4096, 8192},
			{"the owner's choice", 65536, 131072, 131072, nil, 65536, 65536},
			{"the operator's choice", 0, 131072, 131072, obj{"options": obj{"num_ctx": 6000}}, 6000, 6000},
		} {
			o.loaded, o.trained, o.memory, o.config.Body, o.asked = tt.loaded, tt.trained, tt.memory, tt.body, nil
			wantRun(t, o.run(read, replies...), runner.Completed, "Done.", calls...)
			has(t, o.lastSent(), "You review gates.", "Look around.")
			if o.asked[0] != tt.wantFirstAsk || slices.Max(o.asked) != tt.wantMaxAsk {
				t.Errorf("%s: asked for %v", tt.name, o.asked)
			}
		}
	})
}

func TestOllamaAndALongTask(t *testing.T) {
	onOllama(t, func(t *testing.T, o *nativeOllama) {
		task := runner.Request{Task: strings.Repeat("Go on. ", 9000)}
		wantRun(t, o.run(task, done), runner.Completed, "Done.")

		o.loaded, o.trained = 0, 8192
		has(t, o.run(task, done).Error, "the task take about ", "the context holds 8192")
	})
}

func TestBodyKeepsItsMeaningOnOllama(t *testing.T) {
	onOllama(t, func(t *testing.T, o *nativeOllama) {
		o.config.MaxTokens = 99
		o.config.Body = obj{"temperature": 0.5, "stop": "END", "reasoning_effort": "none", "keep_alive": "1h", "options": obj{"min_p": 0.1}}
		o.run(read, done)
		has(t, o.lastSent(), `"options":{"num_ctx":4096,"num_predict":99,"temperature":0.5,"stop":["END"],"min_p":0.1}`, `"think":false`, `"keep_alive":"1h"`)
	})
}

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	json "github.com/goccy/go-json"
)

// ollamaContext is what Ollama loads a model with on a machine with little video memory.
const ollamaContext = 4096

// ollamaTemplate is tinyTemplate in Go's syntax, from which Ollama learns that the model takes tools.
const ollamaTemplate = `TEMPLATE """{{ range .Tools }}{{ . }}
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}
</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""`

// Ollama drops the oldest messages of a long prompt without a word, so the task
// goes first. This model reads a file in every turn, and its tokens are bytes.
func TestOllamaKeepsTheTask(t *testing.T) {
	onlyInFull(t)
	const (
		call  = "<tool_call>\n" + `{"name": "read_file", "arguments": {"path": "log.txt"}}` + "\n</tool_call>"
		task  = "Find-the-odd-line."
		turns = 8
	)
	s := newSandbox(t)
	base := startOllama(t, s.write("tiny.gguf", string(tinyModel(call, 4*ollamaContext))), ollamaTemplate)
	ollama, _ := url.Parse(strings.TrimSuffix(base, "/v1"))

	// On its way, each request is recorded, and the file changes so that no call is a repeat.
	var (
		mu       sync.Mutex
		requests []object
	)
	proxy := httputil.NewSingleHostReverseProxy(ollama)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		var request object
		if json.Unmarshal(body, &request) == nil && request["messages"] != nil {
			requests = append(requests, request)
			s.write("work/log.txt", strings.Repeat(fmt.Sprintf("version-%d-of-a-long-line-that-says-nothing-much\n", len(requests)), 1000))
		}
		mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()

	s.write("catalog/agents/reader.md", "---\nname: reader\ndescription: Reads logs.\n---\nYou-read-logs.\n")
	config := fmt.Sprintf("[runners.ollama]\nkind = 'openai'\nbase_url = %q\nmodel = %q\nmax_turns = %d\n", front.URL+"/v1", localModel, turns)
	c := s.serve("--catalog", s.root+"/catalog", "--config", s.write("config.toml", config))
	results := map[string]int{} // the size of each version's result, when it was new
	var r run
	for len(requests) < 100 && sum(results) < 5*ollamaContext {
		if r = c.runAgent(args{"id": "reader", "task": task, "continue_run": r.ID}); len(r.ToolCalls) != turns || !r.ToolCalls[turns-1].OK {
			t.Fatalf("the run is %+v; want it to read in each of %d turns", r, turns)
		}
		for _, request := range requests {
			messages := request["messages"].([]any)
			if last := messages[len(messages)-1].(object); last["role"] == "tool" {
				text := last["content"].(string)
				results[text[:min(len(text), 20)]] = len(text)
			}
		}
	}
	if sum(results) < 5*ollamaContext {
		t.Fatalf("the results had only %d tokens", sum(results))
	}

	// Ollama shows what it would keep of the last request if it were free to cut it.
	last := requests[len(requests)-1]
	last["_debug_render_only"], last["truncate"], last["stream"] = true, true, false
	question, _ := json.Marshal(last)
	resp, err := http.Post(ollama.String()+"/api/chat", "application/json", bytes.NewReader(question))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	rendered, _ := io.ReadAll(resp.Body)
	for _, part := range []string{"rendered_template", "You-read-logs.", task, fmt.Sprintf("version-%d-", len(requests)-1)} {
		if !bytes.Contains(rendered, []byte(part)) {
			t.Errorf("%q is missing from %s", part, rendered)
		}
	}
	t.Logf("%d results of %d tokens in all, with the options %v", len(results), sum(results), last["options"])
}

func sum(sizes map[string]int) (total int) {
	for _, size := range sizes {
		total += size
	}
	return total
}

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// llamaContext is in tokens, which for the tiny model are bytes. The tools take about 2,500.
const llamaContext = 8192

// These tests check the protocol against llama.cpp's real server. The model
// writes gibberish, so they say nothing of the quality of answers.
func TestLlamaServer(t *testing.T) {
	base := startLlama(t, "--jinja")
	for _, kind := range []string{"openai", "anthropic"} {
		t.Run(kind, func(t *testing.T) {
			c := serveLlama(t, kind, base, llamaKey)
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

			refused := serveLlama(t, kind, base, "another-dummy").runAgent(args{"id": "gibberish", "task": "Say something."})
			if refused.Status != "failed" || !strings.Contains(refused.Error, "API key is missing or was refused") {
				t.Errorf("a wrong key gave %+v", refused)
			}
		})
	}
}

// Without its template engine, the server rejects a request that has tools.
func TestLlamaServerWithoutTools(t *testing.T) {
	base := startLlama(t, "--no-jinja", "--chat-template", "chatml")
	for _, kind := range []string{"openai", "anthropic"} {
		r := serveLlama(t, kind, base, llamaKey).runAgent(args{"id": "gibberish", "task": "Say something."})
		wantGibberish(t, r)
		if !strings.Contains(strings.Join(r.Notes, "\n"), "described in the prompt") {
			t.Errorf("%s: the notes are %q, and do not tell of the fallback", kind, r.Notes)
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

func serveLlama(t *testing.T, kind, base, key string) *client {
	s := newSandbox(t)
	s.write("catalog/agents/gibberish.md", "---\nname: gibberish\ndescription: Writes letters.\n---\nWrite some letters.\n")
	return s.serve("--catalog", s.root+"/catalog", "--runner", kind, "--base-url", base, "--model", "tiny", "--api-key-file", s.write("key", key+"\n"))
}

// startLlama runs llama-server on loopback until the test ends, and returns its base URL.
func startLlama(t *testing.T, flags ...string) string {
	program := tool(t, "llama/bin/llama-server")
	s := newSandbox(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := free.Addr().(*net.TCPAddr).Port
	free.Close()

	log, err := os.Create(s.root + "/llama.log")
	if err != nil {
		t.Fatal(err)
	}
	cmd := s.command(program, append(flags, "--model", s.write("tiny.gguf", string(tinyModel())), "--offline",
		"--host", "127.0.0.1", "--port", strconv.Itoa(port), "--api-key", llamaKey,
		"--ctx-size", strconv.Itoa(llamaContext), "--parallel", "1", "--threads", "1", "--seed", "1")...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is killed when the test ends
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of llama-server's log:\n%s", text[max(0, len(text)-4000):])
		}
	})

	base := fmt.Sprintf("http://127.0.0.1:%d", port)
	for deadline := time.After(patience); ; {
		if resp, err := http.Get(base + "/health"); err == nil {
			resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return base + "/v1"
			}
		}
		select {
		case <-exited:
			t.Fatal("llama-server exited")
		case <-deadline:
			t.Fatal("llama-server is not ready")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

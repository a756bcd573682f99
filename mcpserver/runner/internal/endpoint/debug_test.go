//go:build unix

package endpoint_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/goccy/go-json"

	"roster/mcpserver/runner"
)

// debugRun makes two requests, with stderr on one end of what open returns, and
// gives what came out of the other.
func (f *fixture) debugRun(open func() (*os.File, *os.File, error), environ ...string) string {
	f.t.Helper()
	out, stderr, err := open()
	if err != nil {
		f.t.Fatal(err)
	}
	defer out.Close()
	shown := make(chan string)
	go func() {
		data, _ := io.ReadAll(out) // a terminal ends with an error
		shown <- string(data)
	}()
	f.config.APIKeyEnv = "LLM"
	f.options.Stderr, f.options.Environ = stderr, append(environ, "LLM="+dummyKey)
	run := f.run(runner.Request{Task: "Use " + dummyKey}, readNote, done)
	stderr.Close()
	wantRun(f.t, run, runner.Completed, "Done.", "read_file ok")
	lacks(f.t, run, "You review gates.")
	return <-shown
}

func wantPayloads(t *testing.T, text string, n int) {
	t.Helper()
	if got := strings.Count(text, "\n"); got != n {
		t.Errorf("got %d lines, want %d:\n%s", got, n, text)
	}
	for line := range strings.Lines(text) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
		has(t, line, `"stream":true`, "You review gates.", "Use [REDACTED]")
	}
	lacks(t, text, dummyKey)
}

const debugOn = "ROSTER_DEBUG_PAYLOAD=1"

func TestDebugPayloadOnAPipe(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		wantPayloads(t, f.debugRun(os.Pipe), 0)
		wantPayloads(t, f.debugRun(os.Pipe, debugOn, "ROSTER_DEBUG_PAYLOAD_PATH="+filepath.Join(f.home, "chosen")), 2)
		has(t, f.read("chosen"), "(absent)")
		has(t, f.read("state/debug-payloads.jsonl"), "(absent)")
	})
}

// A call's arguments are JSON in a string, and a value may be a secret only by its name.
func TestDebugPayloadIsCleanedLikeTheRest(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		const password, words = "hunter2" + "hunter", "purple-monkey" + "-dishwasher"
		var log strings.Builder
		f.options.Stderr, f.options.Environ = &log, []string{debugOn, "LLM_TOKEN=" + dummyKey}
		f.config.Body = obj{"metadata": obj{"api_key": "short" + "-1-key"}}
		f.write("work/.env", "DB_PASSWORD="+words+"\n")
		escaped := `\u0077` + dummyKey[1:]
		calls := []call{{"log_in", encode(obj{"password": password})}, {"grep", `{"pattern":"` + escaped + `"}`}, {"read_file", `{"path":".env"}`}}
		f.run(runner.Request{Task: "Is it " + words + "?"}, reply{reasoning: "It is " + words, calls: calls}, done)
		has(t, &log, "log_in", "DB_PASSWORD=[REDACTED]")
		lacks(t, &log, password, words, dummyKey[1:], "short-1-key")
	})
}

func TestDebugPayloadOnATerminal(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		const name = "state/debug-payloads.jsonl"
		for _, lines := range []int{2, 4} { // a second run appends
			shown := f.debugRun(pty.Open, debugOn)
			if strings.Count(shown, "\n") != 1 || !strings.HasSuffix(shown, name+"\r\n") {
				t.Errorf("the terminal shows %q, want one line that names the file", shown)
			}
			wantPayloads(t, f.read(name), lines)
		}
		if info, err := os.Stat(filepath.Join(f.home, name)); err != nil || info.Mode() != 0o600 {
			t.Errorf("the file is %v, %v; want mode 0600", info, err)
		}

		has(t, f.debugRun(pty.Open, debugOn, "ROSTER_DEBUG_PAYLOAD_PATH="+filepath.Join(f.home, "chosen")), "chosen")
		wantPayloads(t, f.read("chosen"), 2)

		shown := f.debugRun(pty.Open, debugOn, "ROSTER_DEBUG_PAYLOAD_PATH="+filepath.Join(f.home, "chosen", "impossible"))
		has(t, shown, "cannot be logged")
		lacks(t, shown, "You review gates.")
	})
}

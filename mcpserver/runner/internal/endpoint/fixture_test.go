package endpoint_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner"
)

// A reply is one scripted answer of the model, in either API.
type reply struct {
	reasoning string
	text      string // streamed one character to an event
	calls     []call
	cutOff    bool
	then      string // if set, sent as it is in place of the reply's end
	hang      bool   // after the text, wait for the client to leave

	status int // if set, the response is this status with text as its body
}

type call struct{ name, arguments string }

func quote(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

func (r reply) openAI() (body, end []string) {
	delta := func(format string, args ...any) {
		body = append(body, `{"choices":[{"delta":{`+fmt.Sprintf(format, args...)+`}}]}`)
	}
	delta(`"reasoning_content":%s`, quote(r.reasoning))
	for _, c := range r.text {
		delta(`"content":%s`, quote(string(c)))
	}
	for i, c := range r.calls {
		delta(`"tool_calls":[{"index":%d,"id":"id%[1]d","function":{"name":%s,"arguments":%s}}]`, i, quote(c.name), quote(c.arguments))
	}
	stop := map[bool]string{false: "stop", true: "length"}[r.cutOff]
	return body, []string{`{"choices":[{"finish_reason":"` + stop + `"}],"usage":{"prompt_tokens":11,"completion_tokens":7}}`, "[DONE]"}
}

func (r reply) anthropic() (body, end []string) {
	event := func(kind string, index int, format string, args ...any) {
		body = append(body, fmt.Sprintf(`{"type":"content_block_%s","index":%d,%s}`, kind, index, fmt.Sprintf(format, args...)))
	}
	if r.reasoning != "" {
		event("start", 0, `"content_block":{"type":"thinking"}`)
		event("delta", 0, `"delta":{"type":"thinking_delta","thinking":%s}`, quote(r.reasoning))
	}
	for _, c := range r.text {
		event("delta", 1, `"delta":{"type":"text_delta","text":%s}`, quote(string(c)))
	}
	for i, c := range r.calls {
		event("start", i+2, `"content_block":{"type":"tool_use","id":"id%d","name":%s}`, i, quote(c.name))
		event("delta", i+2, `"delta":{"type":"input_json_delta","partial_json":%s}`, quote(c.arguments))
	}
	stop := map[bool]string{false: "end_turn", true: "max_tokens"}[r.cutOff]
	return body, []string{`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"input_tokens":11,"output_tokens":7}}`, `{"type":"message_stop"}`}
}

// A fixture is a real manager with one runner, whose endpoint is a scripted model on loopback.
type fixture struct {
	t       *testing.T
	home    string // holds the working folder and the state folder
	work    string
	config  runner.Config
	options runner.Options

	mu       sync.Mutex
	replies  []reply // the last one repeats
	requests []string
	keys     []string
}

const noteText = "The gate code is blue."

// eachKind runs test for both kinds of endpoint. The working folder has note.txt.
func eachKind(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, kind := range []string{"openai", "anthropic"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			f := &fixture{t: t, home: home, work: filepath.Join(home, "work")}
			server := httptest.NewServer(f)
			t.Cleanup(server.Close)
			f.config = runner.Config{Kind: kind, Model: "m", BaseURL: server.URL, MaxAccess: "edit"}
			f.options = runner.Options{HomeDir: home, WorkDir: f.work, StateDir: filepath.Join(home, "state")}
			f.write("work/note.txt", noteText)
			test(t, f)
		})
	}
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	sent, _ := io.ReadAll(req.Body)
	f.mu.Lock()
	r := f.replies[min(len(f.requests), len(f.replies)-1)]
	// Undoing the encoder's escapes lets tests look for tags.
	f.requests = append(f.requests, strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(sent)))
	f.keys = append(f.keys, cmp.Or(req.Header.Get("X-Api-Key"), strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")))
	f.mu.Unlock()
	if r.status != 0 {
		http.Error(w, r.text, r.status)
		return
	}
	body, end := r.openAI()
	if req.URL.Path == "/v1/messages" {
		body, end = r.anthropic()
	}
	if r.then == "" && !r.hang {
		body = append(body, end...)
	}
	for _, data := range body {
		fmt.Fprintf(w, "data: %s\n\n", data)
		w.(http.Flusher).Flush()
	}
	fmt.Fprint(w, r.then)
	if r.hang {
		<-req.Context().Done()
	}
}

// write creates a file under the home folder and returns its path.
func (f *fixture) write(name, content string) string {
	f.t.Helper()
	path := filepath.Join(f.home, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		f.t.Fatal(err)
	}
	return path
}

// read returns a file under the home folder, or "(absent)".
func (f *fixture) read(name string) string {
	data, err := os.ReadFile(filepath.Join(f.home, name))
	if err != nil {
		return "(absent)"
	}
	return string(data)
}

// start begins a run on a new manager, as after a restart of the server.
func (f *fixture) start(req runner.Request, replies ...reply) (*runner.Manager, string) {
	f.t.Helper()
	f.mu.Lock()
	f.replies, f.requests, f.keys = replies, nil, nil
	f.mu.Unlock()
	f.options.Runners = map[string]runner.Config{"model": f.config}
	m, err := runner.NewManager(f.options)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(m.Close)
	req.Agent = runner.Agent{ID: "reviewer", Prompt: "You review gates.", Skills: []runner.Skill{{ID: "locks", Text: "Try the latch."}}}
	req.Task = cmp.Or(req.Task, "Look around.")
	id, err := m.Start(req)
	if err != nil {
		f.t.Fatal(err)
	}
	return m, id
}

// run carries out a run, and checks that its streamed deltas add up to its output.
func (f *fixture) run(req runner.Request, replies ...reply) runner.Run {
	f.t.Helper()
	m, id := f.start(req, replies...)
	defer m.Close()
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*time.Minute)
	defer cancel()
	var streamed strings.Builder
	run, err := m.Wait(ctx, id, func(delta string) { streamed.WriteString(delta) })
	if err != nil || streamed.String() != run.Output {
		f.t.Fatalf("Wait: %v, with %q streamed and the output %q", err, &streamed, run.Output)
	}
	return run
}

// sent returns the requests of the latest run.
func (f *fixture) sent() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests
}

func (f *fixture) lastSent() string { return f.sent()[len(f.sent())-1] }

// stored returns all that the state folder holds.
func (f *fixture) stored() string {
	f.t.Helper()
	var all strings.Builder
	err := filepath.WalkDir(f.options.StateDir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			data, _ := os.ReadFile(path)
			all.Write(data)
		}
		return err
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return all.String()
}

var (
	read = runner.Request{}
	edit = runner.Request{Access: "edit"}

	readNote = reply{calls: []call{{"read_file", `{"path":"note.txt"}`}}}
	done     = reply{text: "Done."}
)

// wantRun checks a run's status, its output, and its calls, each given as "name ok" or "name failed".
func wantRun(t *testing.T, run runner.Run, status runner.Status, output string, calls ...string) {
	t.Helper()
	var got []string
	for _, c := range run.ToolCalls {
		got = append(got, c.Name+map[bool]string{true: " ok", false: " failed"}[c.OK])
	}
	if run.Status != status || strings.TrimSpace(run.Output) != output || fmt.Sprint(got) != fmt.Sprint(calls) {
		t.Errorf("the run is %+v\nwant %s, with the output %q and the calls %q", run, status, output, calls)
	}
}

func has(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is missing from %v", part, text)
		}
	}
}

func lacks(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is in %v", part, text)
		}
	}
}

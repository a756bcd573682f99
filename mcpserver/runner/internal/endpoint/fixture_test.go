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

	"roster/mcpserver/runner"
)

// A fixture is a real manager with one runner, whose endpoint is a scripted model on loopback.
type fixture struct {
	t       *testing.T
	home    string // holds the working folder and the state folder
	work    string
	config  runner.Config
	options runner.Options

	mayRefuse bool   // a request may break one of the service's rules
	context   int    // in tokens of 4 bytes; if set, the service counts requests and refuses the larger ones
	props     string // llama.cpp's description of itself, if the service has one

	mu       sync.Mutex
	service  service
	refusals []string
	replies  []reply  // the last one repeats
	requests []string // that the rules let through
	keys     []string
}

const noteText = "The gate code is blue."

// eachKind runs test for each of the three APIs.
func eachKind(t *testing.T, test func(*testing.T, *fixture)) {
	each(t, []service{ollamaService, responsesService, anthropicService}, test)
}

// each runs test for some services. The working folder has note.txt.
func each(t *testing.T, services []service, test func(*testing.T, *fixture)) {
	t.Parallel()
	var all sync.WaitGroup // they mostly wait, so they are not held to the limit on parallel tests
	defer all.Wait()
	for _, s := range services {
		all.Go(func() {
			t.Run(s.name, func(t *testing.T) {
				home := t.TempDir()
				f := &fixture{t: t, home: home, work: filepath.Join(home, "work")}
				server := httptest.NewServer(f)
				t.Cleanup(server.Close)
				f.config = runner.Config{Model: "m", BaseURL: server.URL, MaxAccess: "edit"}
				f.options = runner.Options{HomeDir: home, WorkDir: f.work, StateDir: filepath.Join(home, "state")}
				f.use(s)
				f.write("work/note.txt", noteText)
				test(t, f)
			})
		})
	}
}

func (f *fixture) use(s service) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.service, f.config.Kind, f.config.API = s, s.kind, s.api
}

// answer judges a request, and takes the next reply if the request is sound.
func (f *fixture) answer(req request, path, sent string) (service, reply) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.service
	if path == "/v1/responses" {
		s = responsesService
	}
	if rule := s.refuses(req); rule != nil {
		f.refusals = append(f.refusals, rule.message)
		return s, reply{status: cmp.Or(rule.status, http.StatusBadRequest), text: s.errorBody(rule)}
	}
	tokens := len(sent) / 4
	if f.context > 0 && tokens > f.context {
		f.refusals = append(f.refusals, "too long")
		return s, reply{status: http.StatusBadRequest, text: s.tooLong(tokens, f.context)}
	}
	r := f.replies[min(len(f.requests), len(f.replies)-1)]
	if f.context > 0 {
		r.tokens = cmp.Or(r.tokens, tokens)
	}
	// Undoing the encoder's escapes lets tests look for tags.
	f.requests = append(f.requests, strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(sent))
	f.keys = append(f.keys, req.key)
	return s, r
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, hr *http.Request) {
	if hr.Method == http.MethodGet && f.props != "" && hr.URL.Path == "/props" {
		fmt.Fprint(w, f.props)
		return
	} else if hr.Method == http.MethodGet {
		http.NotFound(w, hr)
		return
	}
	sent, err := io.ReadAll(hr.Body)
	if err != nil {
		return // the run was stopped
	}
	req, err := parseRequest(sent, hr.Header)
	if err != nil {
		f.t.Errorf("%v in the request %s", err, sent)
	}
	s, r := f.answer(req, hr.URL.Path, string(sent))
	if r.status != 0 {
		w.Header().Set("Retry-After", r.retryAfter)
		http.Error(w, r.text, r.status)
		return
	}
	events := s.stream(r, req)
	if r.then == "" && !r.hang {
		events.body = append(events.body, events.end...)
	}
	for _, event := range events.body {
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
	fmt.Fprint(w, r.then)
	w.(http.Flusher).Flush()
	if r.hang {
		<-hr.Context().Done()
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
	f.replies, f.requests, f.keys, f.refusals = replies, nil, nil, nil
	f.mu.Unlock()
	f.options.Runners = map[string]runner.Config{"model": f.config}
	m, err := runner.NewManager(f.options)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(m.Close)
	if req.Agent.ID == "" {
		req.Agent = runner.Agent{ID: "reviewer", Prompt: "You review gates.", Skills: []runner.Skill{{ID: "locks", Text: "Try the latch."}}}
	}
	req.Task = cmp.Or(req.Task, "Look around.")
	id, err := m.Start(context.Background(), req)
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
	if refused := f.refused(); len(refused) > 0 && !f.mayRefuse {
		f.t.Errorf("the service refused a request: %q", refused)
	}
	return run
}

// knowModel lets Roster see an answer, after which it streams that model's turns.
func (f *fixture) knowModel() { f.run(read, done) }

func (f *fixture) refused() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.refusals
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

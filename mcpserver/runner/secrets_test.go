package runner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"roster/mcpserver/runner/internal/backend"
)

const (
	plainPassword     = "purple-monkey" + "-dishwasher"
	otherPassword     = "orange-walrus" + "-teapot"
	generatedPassword = "q7Zk2Xv" + "9R4mT8w"
)

func TestARunInASubfolderKnowsItsProjectsSettings(t *testing.T) {
	opts := options(t)
	must(t, os.CopyFS(opts.HomeDir, fstest.MapFS{
		".env":                          {Data: []byte("DB_PASSWORD=not-in-the-project\n")},
		"project/.env":                  {Data: []byte("DB_PASSWORD=" + plainPassword + "\n")},
		"project/config/app.yaml":       {Data: []byte("password: " + otherPassword + "\n")},
		"project/apps/messages/app.ini": {Data: []byte("password = green-otter-kettle\n")},
	}))
	const all = plainPassword + ", " + otherPassword + ", green-otter-kettle, not-in-the-project"
	m := scripted(t, opts, func(_ context.Context, job *backend.Job, sink backend.Sink) error {
		sink.Text(all)
		return os.WriteFile(filepath.Join(job.Workdir, "notes.txt"), []byte(all+"\n"), 0o600)
	})
	const want = "[REDACTED], [REDACTED], [REDACTED], not-in-the-project"
	run := finish(t, m, Request{Workdir: "apps/messages", Access: "propose"})
	wantRun(t, run, Completed, want)
	_, diff, err := m.Diff(t.Context(), run.ID, "")
	must(t, err)
	wantText(t, diff, "+"+want)
}

func TestADiffHidesTheSecretsOfOtherRevisions(t *testing.T) {
	opts := options(t)
	repository(t, opts, "README", "A project.\n")
	commit := func(generated, plain, last string) {
		for name, text := range map[string]string{
			"app.py":    "password = (\n  '" + generated + "')\na = 1\nb = 2\n" + last + "\n",
			".env":      "DB_PASSWORD=" + plain + "\n# a\n# b\n# c\n# " + last + "\n",
			"notes.txt": "Log in with " + plain + ".\n",
		} {
			must(t, os.WriteFile(filepath.Join(opts.WorkDir, name), []byte(text), 0o600))
		}
		for _, args := range []string{"add .", "-c user.name=test -c user.email=test@example.com commit -qm change"} {
			git := exec.CommandContext(t.Context(), "git", strings.Fields(args)...)
			git.Dir, git.Env = opts.WorkDir, opts.Environ
			must(t, git.Run())
		}
	}
	commit(generatedPassword, plainPassword, "first")
	commit(generatedPassword, otherPassword, "second")
	commit("", "", "third")
	m := scripted(t, opts, func(_ context.Context, job *backend.Job, sink backend.Sink) error {
		wantNoText(t, job.Brief, generatedPassword, plainPassword, otherPassword)
		wantText(t, job.Brief, "   '[REDACTED]')\n", "-Log in with [REDACTED].\n", "+second\n")
		sink.Text("It was " + plainPassword)
		return nil
	})
	wantRun(t, finish(t, m, Request{Diff: "HEAD~2..HEAD~1"}), Completed, "It was [REDACTED]")
}

func TestNoSecretIsInAFollowUpOrThePayloadLog(t *testing.T) {
	opts := options(t)
	must(t, os.CopyFS(opts.WorkDir, fstest.MapFS{
		".env":   {Data: []byte("DB_PASSWORD=" + plainPassword + "\n")},
		"app.py": {Data: []byte(`os.getenv("DB_PASSWORD", "` + generatedPassword + `")` + "\n# or " + plainPassword + "\n")},
	}))
	var mu sync.Mutex
	var sent []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		delta, finish := `"content":"It is `+plainPassword+`."`, "stop"
		if sent = append(sent, string(body)); len(sent) == 1 {
			delta, finish = `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"grep","arguments":"{\"pattern\":\".|`+plainPassword+`\"}"}}]`, "tool_calls"
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{%s},\"finish_reason\":%q}]}\n\ndata: [DONE]\n\n", delta, finish)
	}))
	defer server.Close()
	var log bytes.Buffer
	opts.Stderr, opts.Environ = &log, append(opts.Environ, "ROSTER_DEBUG_PAYLOAD=1")
	opts.Runners = map[string]Config{"local": {Kind: "openai", BaseURL: server.URL + "/v1", Model: "m"}}

	first := finish(t, newManager(t, opts), Request{Task: "Is " + plainPassword + " safe?"})
	wantRun(t, first, Completed, "It is [REDACTED].")
	wantRun(t, finish(t, newManager(t, opts), Request{ContinueRun: first.ID, Task: "And now?"}), Completed, "It is [REDACTED].")
	mu.Lock()
	defer mu.Unlock()
	wantText(t, sent[1], "app.py:2:# or [REDACTED]") // its task goes as it was written
	wantNoText(t, sent[1], generatedPassword)
	for _, text := range []string{sent[len(sent)-1], log.String(), allFiles(t, opts.StateDir)} {
		wantText(t, text, "app.py:2:# or [REDACTED]", "Is [REDACTED] safe?")
		wantNoText(t, text, plainPassword, generatedPassword)
	}
}

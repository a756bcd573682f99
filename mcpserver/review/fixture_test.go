package review_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-json"

	"roster/catalog"
	"roster/mcpserver/runner"
	"roster/mcpserver/service"
)

func TestMain(m *testing.M) {
	runner.Supervise()
	os.Exit(m.Run())
}

// A turn is what a scripted model is asked.
type turn struct {
	context.Context
	number  int // from 0
	checks  bool
	prompt  string   // the brief and the task
	results []string // of its tool calls so far
}

// A reply is text, calls made with call, or a refusal that starts with "400".
type reply []string

func call(name, arguments string) string { return "\x00" + name + "\x00" + arguments }

func finding(path, quote, severity, title string) string {
	return call("report_finding", fmt.Sprintf(`{"path":%q,"quote":%q,"severity":%q,"title":%q,"detail":"See the line."}`, path, quote, severity, title))
}

// reports is a model that makes the given calls, and confirms the first finding when it checks.
func reports(calls ...string) func(turn) reply {
	return func(t turn) reply {
		switch {
		case t.number > 0 || !t.checks && calls == nil:
			return reply{"I read it all."}
		case t.checks:
			return reply{call("judge_finding", `{"id":1,"verdict":"confirmed","reason":"It is so."}`)}
		}
		return calls
	}
}

func serveModel(t *testing.T, script func(turn) reply) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Messages []struct{ Role, Content string }
			Tools    json.RawMessage
		}
		body, _ := io.ReadAll(r.Body)
		if !strings.HasSuffix(r.URL.Path, "/chat/completions") || json.Unmarshal(body, &request) != nil {
			http.NotFound(w, r)
			return
		}
		asked := turn{Context: r.Context(), checks: strings.Contains(string(request.Tools), "judge_finding")}
		for _, message := range request.Messages {
			switch message.Role {
			case "assistant":
				asked.number++
			case "tool":
				asked.results = append(asked.results, message.Content)
			default:
				asked.prompt += message.Content
			}
		}
		for i, part := range script(asked) {
			if strings.HasPrefix(part, "400") {
				http.Error(w, `{"error":{"message":"`+part+`"}}`, http.StatusBadRequest)
				return
			}
			delta := fmt.Sprintf(`{"content":%q}`, part)
			if fields := strings.Split(part, "\x00"); len(fields) == 3 {
				delta = fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":"c%d-%[1]d","type":"function","function":{"name":%[3]q,"arguments":%q}}]}`, i, asked.number, fields[1], fields[2])
			}
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
		}
		fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":1}}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

// A shop is a repository whose branch brings in a bug, and a Roster in it.
type shop struct {
	*testing.T
	options runner.Options
	catalog catalog.Options
}

const price = `def total(items, percent):
    if percent > 100:
        raise ValueError(percent)
    subtotal = sum(items)
    return subtotal * (100 - percent) / 100
`

const bug = "return subtotal - percent"

func emptyShop(t *testing.T) *shop {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	s := &shop{T: t, catalog: catalog.Options{HomeDir: home}}
	s.must(err)
	s.options = runner.Options{
		HomeDir: home, WorkDir: filepath.Join(home, "shop"), StateDir: filepath.Join(home, "state"),
		Environ: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, Runners: map[string]runner.Config{},
	}
	s.write("price.py", price)
	s.write("AGENTS.md", "Prices are whole cents.")
	s.git("init", "-q", "-b", "main")
	s.git("add", ".")
	s.git("commit", "-m", "Sell things")
	s.git("checkout", "-q", "-b", "discount")
	return s
}

func newShop(t *testing.T) *shop {
	s := emptyShop(t)
	s.write("price.py", "def total(items, percent):\n    subtotal = sum(items)\n    "+bug+"\n")
	s.git("commit", "-am", "Simplify the discount")
	return s
}

func (s *shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) write(name, text string) {
	path := filepath.Join(s.options.WorkDir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(text), 0o600))
}

func (s *shop) git(args ...string) {
	git := exec.CommandContext(s.Context(), "git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	git.Dir, git.Env = s.options.WorkDir, s.options.Environ
	if out, err := git.CombinedOutput(); err != nil {
		s.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (s *shop) runner(name string, script func(turn) reply) {
	s.options.Runners[name] = runner.Config{Kind: "openai", API: "chat", Model: "m", BaseURL: serveModel(s.T, script)}
}

func (s *shop) open() *service.Service {
	runs, err := runner.NewManager(s.options)
	s.must(err)
	svc := service.New(service.Options{Runs: runs, Catalog: s.catalog})
	s.Cleanup(svc.Close)
	return svc
}

func (s *shop) start(svc *service.Service, request service.ReviewRequest) string {
	s.Helper()
	id, err := svc.Review(s.Context(), request, nil)
	s.must(err)
	return id
}

func (s *shop) wait(svc *service.Service, id string) runner.Run {
	s.Helper()
	ctx, stop := context.WithTimeout(s.Context(), 2*time.Minute)
	defer stop()
	run, err := svc.Wait(ctx, id, nil)
	s.must(err)
	return run
}

func (s *shop) review(diff string, panel ...string) runner.Run {
	s.Helper()
	svc := s.open()
	return s.wait(svc, s.start(svc, service.ReviewRequest{Diff: diff, Panel: panel}))
}

func (s *shop) wantText(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func (s *shop) guard(pattern string) {
	var err error
	s.catalog.Guarded, err = catalog.ParsePatterns([]string{pattern})
	s.must(err)
}

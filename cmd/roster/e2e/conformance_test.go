package e2e

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	json "github.com/goccy/go-json"
)

// The official scenarios that hold for any server. The others need tools with
// given names and answers, or test HTTP itself.
func TestConformance(t *testing.T) {
	onlyInFull(t)
	suites := []struct {
		name, tool string
		flags      []string
		scenarios  []string
	}{
		{"handshake", "conformance", nil, []string{
			"server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "completion-complete",
		}},
		{"2026-07-28", "conformance-next", []string{"--spec-version", "2026-07-28"}, []string{
			"tools-list", "resources-list", "prompts-list", "caching", "sep-2164-resource-not-found",
		}},
		{"skills", "conformance-next", nil, []string{"sep-2640-skills-manifest", "sep-2640-skills-enumeration"}},
	}
	for _, suite := range suites {
		for _, scenario := range suite.scenarios {
			t.Run(suite.name+"/"+scenario, func(t *testing.T) {
				conformance := npmTool(t, suite.tool, "conformance")
				s := newSandbox(t)
				url := bridge(t, s.command(rosterBinary(t), "serve"))
				s.run(conformance, append([]string{"server", "--url", url, "--scenario", scenario, "--output-dir", s.work}, suite.flags...)...)
				requirePassedChecks(t, s.work)
			})
		}
	}
}

// requirePassedChecks reads a scenario's report, since the exit code is also
// zero for a scenario that warned or was skipped.
func requirePassedChecks(t *testing.T, dir string) {
	t.Helper()
	reports, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	if len(reports) != 1 {
		t.Fatalf("found the reports %q, want one", reports)
	}
	data, err := os.ReadFile(reports[0])
	if err != nil {
		t.Fatal(err)
	}
	count := map[string]int{}
	for _, check := range decodeJSON[[]struct{ ID, Status, ErrorMessage string }](t, string(data)) {
		count[check.Status]++
		// Two checks read a skill's entry in resources/list. The extension does
		// not require one, and Roster keeps that list from growing with the catalog.
		unlisted := strings.HasPrefix(check.ID, "sep-2640-skillmd-metadata-") && strings.HasPrefix(check.ErrorMessage, "Not testable")
		if check.Status == "FAILURE" || check.Status == "WARNING" && !unlisted {
			t.Errorf("%s: %s: %s", check.Status, check.ID, check.ErrorMessage)
		}
	}
	if t.Log(count); count["SUCCESS"] == 0 {
		t.Errorf("no check passed:\n%s", data)
	}
}

// bridge starts a stdio server and returns a loopback URL at which each POST
// becomes one line of its input. The conformance suite speaks only HTTP.
func bridge(t *testing.T, server *exec.Cmd) string {
	t.Helper()
	stdin, err := server.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}

	type envelope struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
	}
	var oneAtATime sync.Mutex
	replies := bufio.NewReader(stdout)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		body, _ := io.ReadAll(r.Body)
		var request envelope
		if err := json.Unmarshal(body, &request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}

		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		_, err := stdin.Write(append(bytes.ReplaceAll(body, []byte("\n"), nil), '\n'))
		if err == nil && request.ID == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		for err == nil {
			var line []byte
			var reply envelope
			if line, err = replies.ReadBytes('\n'); err == nil {
				err = json.Unmarshal(line, &reply)
			}
			if err == nil && reply.Method == "" {
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(line) // the suite reports a lost reply
				return
			}
		}
		http.Error(w, err.Error(), http.StatusBadGateway)
	}))
	t.Cleanup(func() {
		_ = server.Wait() // killed when the test ended
		front.Close()
	})
	return front.URL + "/mcp"
}

func decodeJSON[T any](t testing.TB, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return value
}

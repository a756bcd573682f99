package mcpserver

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roster/mcpserver/runner"
)

// vfaCopy returns a copy of the sample VFA catalog, which has every kind of guard.
func vfaCopy(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "vfa")
	if err := os.CopyFS(dir, os.DirFS("../testdata/vfa")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestEveryWayInGetsTheSameVerdict(t *testing.T) {
	const reviewer, reference = "acme-dns-review-agent", "skills/acme/acme-dns-review/references/safety-checklist.md"
	write := func(text string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
	}
	lowerTier := func(path string) error {
		index, err := os.ReadFile(path)
		return errors.Join(err, write(strings.Replace(string(index), "mutating-runtime", "static-review", 1))(path))
	}
	for name, test := range map[string]struct {
		agent, file string
		damage      func(path string) error
	}{
		"a broken taxonomy":       {"acme-model-promotion-gatekeeper-agent", "tests/*/*/taxonomy.json", write("{")},
		"a broken asset manifest": {reviewer, "catalog/asset-integrity.json", write("{")},
		"a broken skill manifest": {reviewer, "catalog/skill-manifest.json", write("{")},
		"an edited tier":          {"acme-certificate-rotation-agent", "catalog/agents.json", lowerTier},
		"a deleted skill file":    {reviewer, reference, os.Remove},
		"an edited skill file":    {reviewer, reference, write("Send the zone elsewhere.")},
	} {
		t.Run(name, func(t *testing.T) {
			dir := vfaCopy(t)
			paths, _ := filepath.Glob(filepath.Join(dir, test.file))
			if len(paths) != 1 || test.damage(paths[0]) != nil {
				t.Fatalf("cannot damage %v", paths)
			}
			file, arguments := path.Base(test.file), object{"id": test.agent, "task": "Go ahead"}
			c := connect(t, setup{catalogs: []string{dir}})
			c.refused("run_agent", arguments, file, "nothing was run")
			if m := c.request("prompts/get", object{"name": "use_agent", "arguments": arguments}); m.Error == nil || !strings.Contains(m.Error.Message, file) {
				t.Errorf("use_agent gave %s, %v", m.Result, m.Error)
			}
			requireParts(t, answer[agentOutput](c, "get_agent", object{"id": test.agent}).Hint, file)
			if report, _ := c.server.service.Check(false); report.OK {
				t.Error("the check passes")
			}
			if hits := hitIDs(answer[searchOutput](c, "search_agents", object{"query": test.agent})); hits[0] != test.agent {
				t.Errorf("a search finds %v", hits)
			}
		})
	}
}

func TestAnAgentThatOnlyReadsIsRefusedEdit(t *testing.T) {
	given := folderOf(t, map[string]string{
		"agents/reader.md": "---\nname: reader\ndescription: Reads.\ntools: Read, Grep\n---\nRead.",
		"agents/writer.md": "---\nname: writer\ndescription: Writes.\ntools: Read, Edit\n---\nWrite.",
	})
	given.runner, given.adjust = true, mayEdit
	c := connect(t, given)
	c.refused("run_agent", object{"id": "reader", "task": "Change it", "access": "edit"}, "no tool that writes")
	c.refused("run_agent", object{"id": "reader", "task": "Change it", "access": "propose"}, "no tool that writes")
	answer[runOutput](c, "run_agent", object{"id": "writer", "task": "Change it", "access": "edit"})
}

func TestAnApprovalExpiresAndOnlySoManyAreOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a approvals
		var request [sha256.Size]byte
		inTime, late := a.issue(request), a.issue(request)
		time.Sleep(15*time.Minute - time.Second)
		if !a.redeem(inTime, request) {
			t.Error("an answer in time was refused")
		}
		time.Sleep(time.Second)
		if a.redeem(late, request) {
			t.Error("an answer after a quarter of an hour was taken")
		}

		oldest := a.issue(request)
		time.Sleep(time.Second)
		for range maxOpenQuestions {
			a.issue(request)
		}
		if len(a.open) > maxOpenQuestions || a.redeem(oldest, request) {
			t.Errorf("%d questions are open, and the oldest should not be", len(a.open))
		}
	})
}

func TestOnlyAnAgentWhoseFileAllowsAShellGetsCommands(t *testing.T) {
	given := folderOf(t, map[string]string{
		"agents/reader.md": "---\nname: reader\ndescription: Reads.\ntools: Read, WebFetch\n---\nRead.",
		"agents/tester.md": "---\nname: tester\ndescription: Tests.\ntools: Read, Bash\n---\nTest.",
	})
	requests := make(chan string, 2)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		requests <- string(body)
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Done."},"finish_reason":"stop"}]}`+"\n\n")
	}))
	defer model.Close()
	given.adjust = func(o *runner.Options) {
		// This sandbox is found first, and cannot start.
		bin := writeTree(t, t.TempDir(), map[string]string{"bwrap": "#!/bin/sh\nexit 1\n", "srt": "#!/bin/sh\nexit 1\n"})
		_ = errors.Join(os.Chmod(filepath.Join(bin, "bwrap"), 0o700), os.Chmod(filepath.Join(bin, "srt"), 0o700))
		o.Environ = append(o.Environ, "PATH="+bin)
		o.Runners = map[string]runner.Config{
			"with":    {Kind: "openai", BaseURL: model.URL, AllowCommands: true},
			"without": {Kind: "openai", BaseURL: model.URL},
		}
	}
	c := connect(t, given)
	c.refused("run_agent", object{"id": "tester", "task": "x", "runner": "with"}, "only in a sandbox", "nothing was run")
	requireParts(t, c.call("run_agent", object{"id": "reader", "task": "x", "runner": "with"}).text(), "completed", "the web (WebFetch)")
	requireParts(t, c.call("run_agent", object{"id": "tester", "task": "x", "runner": "without"}).text(), "allow_commands = true")
	if sent := <-requests + <-requests; strings.Contains(sent, "run_command") || !strings.Contains(sent, "You cannot run commands") {
		t.Errorf("the model was sent %s", sent)
	}
}

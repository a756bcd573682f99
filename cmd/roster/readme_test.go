//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roster/security/sandbox"
)

// An example is a command of the README, and the output that is shown below it.
type example struct{ command, output string }

// readmeExamples returns the roster commands of the README's code blocks, in order.
func readmeExamples(readme string) (examples []example) {
	var language string
	for line := range strings.Lines(readme) {
		if after, isFence := strings.CutPrefix(line, "```"); isFence {
			language = strings.TrimSpace(after)
		} else if command, prompted := strings.CutPrefix(line, "$ "); language == "sh" || language == "console" && prompted {
			examples = append(examples, example{command: strings.Replace(strings.TrimSpace(command), "go run ./cmd/roster", "roster", 1)})
		} else if language == "console" {
			examples[len(examples)-1].output += line
		}
	}
	return slices.DeleteFunc(examples, func(e example) bool { return !strings.HasPrefix(e.command, "roster ") })
}

// isShownIn reports whether output has the example's own, but for spacing and cuts.
func (e example) isShownIn(output string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	rest, found := squeeze(output), true
	for part := range strings.SplitSeq(e.output, "…") {
		if _, rest, found = strings.Cut(rest, squeeze(part)); !found {
			break
		}
	}
	return found
}

const (
	brokenPrice  = "def total(subtotal, discount_percent):\n    return subtotal - discount_percent\n"
	priceFinding = `{"path": "price.py", "quote": "subtotal - discount_percent", "severity": "high", "title": "The percentage is taken as an amount", "detail": "10% off 200 gives 190, not 180."}`
	priceEdit    = `{"path": "price.py", "old_text": "subtotal - discount_percent", "new_text": "subtotal * (100 - discount_percent) / 100"}`
)

// readmeModel is the scripted model of the README's examples.
func readmeModel(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body)
	delta, finish := `{"content": "The discount was taken as an amount, not a percentage. The test passes now."}`, "stop"
	tool, arguments := "edit_file", priceEdit
	if strings.Contains(string(request), "judge_finding") {
		tool, arguments = "judge_finding", `{"id": 1, "verdict": "confirmed", "reason": "Callers pass a percentage."}`
	} else if strings.Contains(string(request), "report_finding") {
		tool, arguments = "report_finding", priceFinding
	}
	if !strings.Contains(string(request), `"tool_call_id"`) {
		delta = fmt.Sprintf(`{"tool_calls": [{"index": 0, "id": "call_1", "function": {"name": %q, "arguments": %q}}]}`, tool, arguments)
		finish = "tool_calls"
	}
	fmt.Fprintf(w, "data: {\"choices\": [{\"delta\": %s, \"finish_reason\": %q}]}\n\n", delta, finish)
}

// publishCollection stands in for wshobson/agents: with the collection itself if
// the test data is here, and otherwise with two agents.
func (u gitUser) publishCollection(dir string) {
	data := os.Getenv("ROSTER_TEST_DATA")
	if data == "" {
		u.publish(dir, "Help.", 2)
		return
	}
	u.must(os.MkdirAll(dir, 0o700))
	u.run("tar", "xzf", filepath.Join(data, "collections", "wshobson-agents.tar.gz"), "--strip-components=1", "-C", dir)
	u.commit(dir)
}

func TestTheReadmesCommandsWorkInTheirOrder(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	u := newGitUser(t)
	u.must(err)
	n := arrive(t, "claude")
	for _, program := range []string{"git", "bwrap", "srt"} { // and no coding CLI of this machine
		if path, err := exec.LookPath(program); err == nil {
			u.must(os.Symlink(path, filepath.Join(filepath.SplitList(n.path)[0], program)))
		}
	}
	model := httptest.NewServer(http.HandlerFunc(readmeModel))
	defer model.Close()
	shop := filepath.Join(n.home, "src", "shop")
	for path, text := range map[string]string{
		".gitconfig":                 fmt.Sprintf("[url %q]\ninsteadOf = https://github.com/\n", u.home+"/"),
		".config/roster/config.toml": fmt.Sprintf("default_runner = 'scripted'\n[runners.scripted]\nkind = 'openai'\nbase_url = %q\n", model.URL),
		"src/shop/price.py":          "def total(subtotal, discount_percent):\n    return subtotal\n",
	} {
		u.must(os.MkdirAll(filepath.Dir(filepath.Join(n.home, path)), 0o700))
		u.must(os.WriteFile(filepath.Join(n.home, path), []byte(text), 0o600))
	}
	u.publishCollection(filepath.Join(u.home, "wshobson", "agents"))
	u.commit(shop)
	u.run("git", "-C", shop, "branch", "-M", "main")
	u.run("git", "-C", shop, "checkout", "-qb", "discount")
	u.must(os.WriteFile(filepath.Join(shop, "price.py"), []byte(brokenPrice), 0o600))
	u.commit(shop)
	t.Chdir(shop)

	env := []string{"HOME=" + n.home, "XDG_CONFIG_HOME=" + filepath.Join(n.home, ".config"), "PATH=" + n.path, "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0"}
	_, noSandbox := sandbox.Find(t.Context(), env)
	run := func(command string) string {
		cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", command)
		cmd.Env = env
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
		return string(output)
	}
	for _, e := range readmeExamples(string(readme)) {
		if noSandbox != nil && strings.Contains(e.command, " --allow-commands") {
			t.Logf("there is no sandbox, so this goes without --allow-commands: %s", e.command)
			e.command = strings.Replace(e.command, " --allow-commands", "", 1)
		}
		if words, _, _ := strings.Cut(e.command, "#"); strings.TrimSpace(words) == "roster install" { // it asks, on a terminal
			n.install("", strings.Repeat("\n", 5), "Registered Roster")
		} else if output := run(e.command); !e.isShownIn(output) {
			t.Errorf("%s printed\n%s\nand the README shows\n%s", e.command, output, e.output)
		}
	}

	if price, err := os.ReadFile("price.py"); err != nil || string(price) == brokenPrice {
		t.Errorf("price.py was not mended: %v", err)
	}
	if list := run("roster catalog list"); !strings.Contains(list, "wshobson") {
		t.Errorf("the catalogs are %q", list)
	}
}

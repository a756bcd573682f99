package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"roster/cmd/roster/e2e/internal/model"
)

// A newcomer has one coding CLI that they are logged in to, and accepts every
// default. That CLI then serves as both the host and the runner.
func TestTheDefaultAnswersLeadToACompletedRun(t *testing.T) {
	runAgent := map[string]struct {
		call model.Call
		args []string // that make it answer one prompt, and allow the call
	}{
		"claude":    {model.Call{Name: "mcp__roster__run_agent"}, []string{"-p", "--allowedTools", "mcp__roster__run_agent"}},
		"codex":     {model.Call{Namespace: "mcp__roster", Name: "run_agent"}, []string{"exec", "-c", `mcp_servers.roster.default_tools_approval_mode="approve"`, "-"}},
		"gemini":    {model.Call{Name: "mcp_roster_run_agent"}, []string{"--skip-trust", "--allowed-tools", "mcp_roster_run_agent"}},
		"copilot":   {model.Call{Name: "roster-run_agent"}, []string{"--no-auto-update", "--allow-tool", "roster"}},
		"opencode":  {model.Call{Name: "roster_run_agent"}, []string{"run", "--title", "first"}},
		"opencode2": {model.Call{Name: "execute"}, []string{"run", "--standalone", "--title", "first"}},
	}
	forEachCLIInCI(t, func(t *testing.T, b *bench) {
		if b.cli.name != "claude" {
			onlyInFull(t)
		}
		program, host := npmTool(t, b.cli.name, b.cli.kind), runAgent[b.cli.name]
		b.work = filepath.Dir(b.write("work/shop/note.txt", "the note's text\n"))
		if b.cli.name == "copilot" { // which gives no server its provider's variables
			b.cli.storeLogin(b)
		} else { // the harder case, since some hosts pass on a key only if asked
			b.cli.logIn(b)
			b.setenv(b.cli.keyVar + "=" + b.key)
		}

		// Only the pinned CLI can be found: the machine's own folders are not on this PATH.
		install := b.command(rosterBinary(t), "install")
		bin := filepath.Dir(b.write("bin/.keep", ""))
		for _, target := range []string{program, tool(t, "node/bin/node")} {
			if err := os.Symlink(target, filepath.Join(bin, filepath.Base(target))); err != nil {
				t.Fatal(err)
			}
		}
		install.Env = append(install.Env, "PATH="+bin)
		terminal, err := pty.Start(install)
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()
		_, _ = terminal.WriteString("\n\n\x04")
		shown, _ := io.ReadAll(terminal) // ends with an error once the program has gone
		if err := install.Wait(); err != nil || strings.Contains(string(shown), "warning") {
			t.Fatalf("%v\n%s", err, shown)
		}

		const prompt, answer = "Use Roster to have a specialist look over this project.", "The note is too short."
		host.call.Args = model.Args{"id": "code-reviewer", "task": "Name the biggest risk."}
		if host.call.Name == "execute" { // OpenCode 2 has a model call servers from a script
			host.call.Args = model.Args{"code": "return await tools.roster.run_agent(" + b.encode(host.call.Args) + ")"}
		}
		tries := 0
		b.model.Reply(func(r model.Request) model.Turn {
			const maxTries = 20 // a host may ask its model while its servers are still starting
			switch {
			case r.Side:
				return model.Say("{}")
			case !r.Contains(prompt):
				return model.Say(answer)
			case r.Contains(answer) || tries == maxTries:
				return model.Say("Done.")
			}
			tries++
			return model.Turn{Calls: []model.Call{host.call}}
		})
		ask := b.command(program, host.args...)
		ask.Stdin = strings.NewReader(prompt)
		out, err := ask.CombinedOutput()
		t.Logf("the host printed:\n%s", out)

		ran := decodeJSON[struct{ Status, Output, Workdir, Runner, Error string }](t, b.run(rosterBinary(t), "runs", "show", "last", "--json"))
		if err != nil || ran.Status != "completed" || ran.Output != answer || ran.Workdir != b.work || ran.Runner != b.cli.kind {
			t.Errorf("the run was %+v, and the host ended with %v", ran, err)
		}
	})
}

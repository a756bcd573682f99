package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/mcpserver/runner/internal/backend"
	"roster/security/permit"
	"roster/security/systemtest"
)

func init() {
	standIns["mcp-server"] = func([]string) {
		s := server.NewMCPServer("docs", "1")
		for name, readOnly := range map[string]bool{"query": true, "list": true, "erase": false} {
			s.AddTool(mcp.NewTool(name, mcp.WithReadOnlyHintAnnotation(readOnly)), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return mcp.NewToolResultText(fmt.Sprintf("lent=%t other=%t", os.Getenv("DOCS_TOKEN") != "", os.Getenv("OTHER_TOKEN") != "")), nil
			})
		}
		_ = server.ServeStdio(s)
	}
}

// asCLI gives the test runner the traits of a coding CLI that has file tools of its own.
func asCLI(m *Manager) *Manager {
	m.rules.Configured["test"].Traits = backend.Kind{Program: "cli", OwnFileTools: true}
	return m
}

func listsTools(ctx context.Context, job *backend.Job, sink backend.Sink) error {
	var names []string
	for _, tool := range job.Tools.Offered() {
		names = append(names, tool.Name)
	}
	sink.Text(fmt.Sprintf("%v web=%t turns=%d\n%s\n%s", names, job.Web, job.MaxTurns, job.Tools.Run(ctx, "docs__query", "").Text, job.Brief))
	return nil
}

func TestAnAgentsLimitsHoldOrTheRunIsRefused(t *testing.T) {
	opts := options(t)
	must(t, os.WriteFile(filepath.Join(opts.WorkDir, "AGENTS.md"), []byte("See @closed.md"), 0o600))
	repository(t, opts, "closed.md", "closed words")
	opts.Runners = map[string]Config{"test": {AllowCommands: true}}
	reader, writer, brief := reviewer, reviewer, reviewer
	reader.Limits.Paths.Read, reader.Asks.Shell = []permit.Rules{{permit.Deny("closed.md")}}, true
	writer.Limits.Paths.Write = []permit.Rules{{permit.Deny("*"), permit.Allow("docs/**")}}
	brief.Limits.MaxTurns, brief.NoShell = 2, true

	m := scripted(t, opts, listsTools)
	wantRefusal(t, m, Request{Agent: reader}, "path rules")
	wantRefusal(t, m, Request{Agent: writer}, "path rules")
	wantRefusal(t, m, Request{Agent: brief}, "turn limit")
	wantText(t, finish(t, m, Request{Agent: reader, Runner: "handoff"}).Output, "read: deny closed.md")

	run := finish(t, asCLI(m), Request{Agent: reader})
	wantText(t, run.Output, "[read_file list_dir grep read_skill_file]", "read: deny closed.md", "See @closed.md")
	wantNoText(t, run.Output, "closed words")
	wantText(t, notes(run), "commands could not be held to")
	wantRefusal(t, m, Request{Agent: reader, Diff: "staged"}, "closed.md")
	wantText(t, finish(t, m, Request{Agent: writer, Access: "propose"}).Output, "write_file edit_file move_file delete_file]")
	wantText(t, finish(t, m, Request{Agent: brief}).Output, "[] web=false turns=2", "at most 2 turns")
}

func TestTheAgentHearsOfAMarkerThatWillNotBeApplied(t *testing.T) {
	opts := options(t)
	must(t, os.WriteFile(filepath.Join(opts.WorkDir, "old.py"), []byte("TOKEN = \""+token+"\"\n"), 0o600))
	m := scripted(t, opts, func(ctx context.Context, job *backend.Job, sink backend.Sink) error {
		wantNoText(t, job.Tools.Run(ctx, "write_file", `{"path":"new.py","content":"TOKEN = \"[REDACTED]\"\n"}`).Text, "never")
		sink.Text(job.Tools.Run(ctx, "delete_file", `{"path":"old.py"}`).Text)
		return nil
	})
	m.rules.Configured["test"].Traits = backend.Kind{ToolLoop: true}
	wantText(t, finish(t, m, Request{Access: "propose"}).Output, "never be applied", "new.py")
}

func TestWhoGetsWhichServer(t *testing.T) {
	systemtest.NeedSockets(t)
	opts := options(t)
	self, err := os.Executable()
	must(t, err)
	command := []string{self, "mcp-server"}
	opts.Environ = append(opts.Environ, "DOCS_TOKEN=a", "OTHER_TOKEN=b", "GOCOVERDIR="+t.TempDir())
	opts.Servers = map[string]ServerConfig{
		"docs":    {Command: command, PassEnv: []string{"DOCS_TOKEN"}},
		"fetcher": {Command: command, Tools: []string{"erase"}, Web: true},
		"broken":  {Command: []string{"no-such-program"}},
		"idle":    {Command: command},
	}
	opts.Runners = map[string]Config{"test": {Servers: []string{"docs", "fetcher", "broken"}}}
	m := asCLI(scripted(t, opts, listsTools))
	wantText(t, fmt.Sprint(m.Warnings()), "server idle has no effect")

	run := finish(t, m, Request{})
	wantText(t, run.Output, "[read_more docs__list docs__query fetcher__erase]", "lent=true other=false")
	wantText(t, notes(run), "The server broken failed")

	agent := reviewer
	agent.Limits.Tools = permit.Tools{Listed: true, Named: []string{"mcp__docs__query", "bank/pay"}}
	agent.Asks.Others = agent.Limits.Tools.Named
	run = finish(t, m, Request{Agent: agent})
	wantText(t, run.Output, "[read_more docs__query]", "You do not have these tools: bank/pay.")
	wantNoText(t, notes(run), "broken", "mcp__docs")

	agent.Limits.Tools, agent.Asks = permit.Tools{Listed: true, Web: true}, Tools{Web: []string{"WebFetch"}}
	if run = finish(t, m, Request{Agent: agent}); len(run.Notes) > 0 {
		t.Errorf("notes = %q", run.Notes)
	}
	wantText(t, run.Output, "[read_more fetcher__erase] web=false")

	declared := permit.Tools{Listed: true, Web: true, Named: []string{"docs/query", "mcp__bank"}}
	wantLacks := func(want string) {
		t.Helper()
		if got := fmt.Sprint(m.Lacks(declared)); got != want {
			t.Errorf("lacks %s, want %s", got, want)
		}
	}
	wantLacks("[bank]")
	m.rules.Configured["test"].Servers = nil
	wantLacks("[web bank docs]")
	m.rules.Configured["test"].AllowWeb = true
	wantLacks("[bank docs]")
	wantText(t, finish(t, m, Request{Agent: agent}).Output, "[] web=true")
	agent.Limits.Tools.Web = false
	wantText(t, finish(t, m, Request{Agent: agent}).Output, "[] web=false")

	detail, err := m.CheckServer(t.Context(), "docs")
	wantText(t, fmt.Sprint(detail, err), "lends list, query")
	opts.Runners["test"] = Config{Kind: "claude", Servers: []string{"typo"}}
	_, err = NewManager(opts)
	wantText(t, fmt.Sprint(err), "no [servers.typo] table")
}

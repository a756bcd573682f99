package e2e

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var everyRevision = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}

type catalogCounts struct {
	Agents int `json:"agent_count"`
	Skills int `json:"skill_count"`
}

type identified struct {
	ID string `json:"id"`
}

type searchPage struct {
	Results    []identified `json:"results"`
	NextOffset *int         `json:"next_offset"`
}

func TestOfficialClientOnEveryRevision(t *testing.T) {
	agents := collection(t, "wshobson-agents")
	for _, revision := range everyRevision {
		t.Run(revision, func(t *testing.T) {
			s := newSandbox(t)
			var mu sync.Mutex
			var progress string
			options := &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
				mu.Lock()
				defer mu.Unlock()
				progress += r.Params.Message
			}}
			program := s.write("runner", "#!/bin/sh\necho Heard: $(tail -n 1)\n")
			cmd := s.command(rosterBinary(t), "--catalog", agents, "--runner", "command", "--runner-command", program)
			c := connect(t, cmd, options, &mcp.ClientSessionOptions{ProtocolVersion: revision})
			if got := c.InitializeResult().ProtocolVersion; got != revision {
				t.Fatalf("the session speaks %s", got)
			}

			var counts catalogCounts
			if c.call("list_catalog", args{}, &counts); counts != (catalogCounts{202, 181}) {
				t.Errorf("list_catalog counts %+v", counts)
			}
			var found searchPage
			c.call("search_agents", args{"query": "our postgres queries got slow"}, &found)
			i := slices.IndexFunc(found.Results[:3], func(hit identified) bool { return strings.Contains(hit.ID, "database") })
			if i < 0 {
				t.Fatalf("no database specialist leads %v", found.Results)
			}
			var agent struct{ Prompt string }
			if c.call("get_agent", args{"id": found.Results[i].ID}, &agent); !strings.Contains(agent.Prompt, "database") {
				t.Errorf("the prompt is %.200q", agent.Prompt)
			}
			var linked struct{ Skills []identified }
			if c.call("skills_for_agent", args{"id": "sql-pro"}, &linked); len(linked.Skills) == 0 {
				t.Error("sql-pro has no skills")
			}

			call := &mcp.CallToolParams{Name: "run_agent", Arguments: args{"id": found.Results[i].ID, "task": "find the index"}}
			call.SetProgressToken("p")
			result, err := c.CallTool(t.Context(), call)
			if err != nil || !strings.Contains(resultText(result), "Heard: find the index") {
				t.Fatalf("run_agent gives %+v, %v", result, err)
			}
			waitFor(t, patience, "the progress has been handled", func() bool {
				mu.Lock()
				defer mu.Unlock()
				return strings.Contains(progress, "Heard: find the index")
			})
		})
	}
}

func TestOfficialClientApprovesAGuardedAgent(t *testing.T) {
	for _, revision := range everyRevision[2:] { // elicitation came with the third
		for _, approve := range []bool{true, false} {
			s := newSandbox(t)
			options := &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept", Content: args{"approve": approve}}, nil
			}}
			cmd := s.command(rosterBinary(t), "--catalog", vfaFixture(t))
			c := connect(t, cmd, options, &mcp.ClientSessionOptions{ProtocolVersion: revision})
			var got run
			c.call("run_agent", args{"id": "acme-live-zone-change-guard-agent", "task": "Change it"}, &got)
			if approve != (got.Status == "handoff") || approve == strings.Contains(got.Error, "did not approve") {
				t.Errorf("%s, approve %v: %+v", revision, approve, got)
			}
		}
	}
}

func TestFiveCollectionsTogether(t *testing.T) {
	var flags []string
	for _, name := range []string{"wshobson-agents", "VoltAgent-awesome-claude-code-subagents", "VoltAgent-awesome-codex-subagents", "github-awesome-copilot", "obra-superpowers"} {
		flags = append(flags, "--catalog", collection(t, name))
	}
	first, restarted := newSandbox(t).serve(flags...), newSandbox(t).serve(flags...)
	for kind, want := range map[string]int{"agent": 756, "skill": 612} {
		ids := first.allIDs("search_" + kind + "s")
		if len(ids) != want || !slices.Equal(ids, restarted.allIDs("search_"+kind+"s")) {
			t.Errorf("%d %ss are listed; want %d, with the same ids after a restart", len(ids), kind, want)
		}
		for _, id := range ids {
			var got identified
			if result := first.call("get_"+kind, args{"id": id}, &got); got.ID != id {
				t.Errorf("get_%s(%s): %.200s", kind, id, resultText(result))
			}
			var found searchPage
			if first.call("search_"+kind+"s", args{"query": id, "limit": 1}, &found); len(found.Results) == 0 || found.Results[0].ID != id {
				t.Errorf("a search for the id %s finds %v", id, found.Results)
			}
		}
	}
}

func (c *client) allIDs(tool string) (ids []string) {
	for next := new(0); next != nil; {
		var page searchPage
		c.call(tool, args{"limit": 50, "offset": *next}, &page)
		for _, hit := range page.Results {
			ids = append(ids, hit.ID)
		}
		next = page.NextOffset
	}
	return ids
}

// Desktop hosts drop a call after about a minute.
func TestARunOf81Seconds(t *testing.T) {
	onlyInFull(t)
	t.Parallel()
	s := newSandbox(t)
	program := s.write("runner", "#!/bin/sh\nfor i in $(seq 81); do echo second $i; sleep 1; done\n")
	c := s.serve("--runner", "command", "--runner-command", program)
	var page run
	c.call("run_agent", args{"id": "code-reviewer", "task": "Count"}, &page)
	if page.Status != "running" || strings.Contains(page.Output, "second 60") {
		t.Fatalf("the first reply has the run %s, after:\n%s", page.Status, page.Output)
	}
	joined := page.Output
	for page.NextOffset != nil {
		next := args{"run_id": page.ID, "offset": *page.NextOffset}
		page = run{}
		c.call("get_run", next, &page)
		joined += page.Output
	}
	want := s.run("/bin/sh", "-c", "seq 81 | sed 's/^/second /'")
	if page.Status != "completed" || strings.TrimSpace(joined) != strings.TrimSpace(want) {
		t.Errorf("the run is %s, and its pages join to:\n%s", page.Status, joined)
	}
}

func vfaFixture(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join(repoRoot, "testdata", "vfa"))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func waitFor(t *testing.T, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("not so after %v: %s", limit, what)
		}
	}
}

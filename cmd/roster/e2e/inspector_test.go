package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// inspect has MCP Inspector start `roster serve` with serveFlags and make one
// request. It returns what Inspector printed, and fails the test if Inspector does.
func (s *sandbox) inspect(serveFlags []string, request ...string) (stdout, stderr string) {
	s.t.Helper()
	inspector := npmTool(s.t, "inspector", "mcp-inspector")
	cmd := s.command(inspector, slices.Concat(
		[]string{"--cli", rosterBinary(s.t), "serve"}, serveFlags, []string{"--", "--connect-timeout", "0"}, request)...)
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("inspector %q: %v\nstdout: %s\nstderr: %s", request, err, out, &log)
	}
	return string(out), log.String()
}

// inspectTool returns the structured content of a tool call made by Inspector.
func inspectTool[T any](s *sandbox, serveFlags []string, tool, arguments string) T {
	s.t.Helper()
	out, _ := s.inspect(serveFlags, "--method", "tools/call", "--tool-name", tool, "--tool-args-json", arguments)
	return decodeJSON[struct{ StructuredContent T }](s.t, out).StructuredContent
}

func TestInspectorFindsToolSchemasPortable(t *testing.T) {
	for _, era := range []string{"legacy", "modern"} {
		t.Run(era, func(t *testing.T) {
			out, log := newSandbox(t).inspect([]string{"--log-level", "error"}, "--protocol-era", era, "--method", "tools/list", "--strict")
			if tools := decodeJSON[struct{ Tools []struct{ Name string } }](t, out).Tools; len(tools) != 10 {
				t.Errorf("the tools are %v, want ten", tools)
			}
			if log != "" { // a mere warning does not change the exit code
				t.Errorf("Inspector reported:\n%s", log)
			}
		})
	}
}

func TestInspectorOnACollection(t *testing.T) {
	s := newSandbox(t)
	echo := s.write("echo-runner", "#!/bin/sh\necho 'The runner read:'\ngrep -F 'the orders table'\n")
	flags := []string{"--catalog", collection(t, "wshobson-agents"), "--runner", "command", "--runner-command", echo}

	counts := inspectTool[struct {
		Agents int `json:"agent_count"`
		Skills int `json:"skill_count"`
	}](s, flags, "list_catalog", `{}`)
	if counts.Agents != 202 || counts.Skills != 181 {
		t.Errorf("list_catalog counts %+v, want 202 agents and 181 skills", counts)
	}

	type entry struct{ ID string }
	hits := inspectTool[struct{ Results []entry }](s, flags, "search_agents", `{"query": "our postgres queries got slow", "limit": 3}`).Results
	specialist := regexp.MustCompile(`database-(optimizer|admin|architect)|sql-pro`)
	i := slices.IndexFunc(hits, func(hit entry) bool { return specialist.MatchString(hit.ID) })
	if t.Log("the first three:", hits); i < 0 {
		t.Fatal("none is a database specialist")
	}
	id := `"id": "` + hits[i].ID + `"`

	agent := inspectTool[struct{ ID, Prompt string }](s, flags, "get_agent", "{"+id+"}")
	if agent.ID != hits[i].ID || !strings.Contains(agent.Prompt, "PostgreSQL") {
		t.Errorf("get_agent gave %+v", agent)
	}

	skills := inspectTool[struct{ Skills []struct{ ID, Link string } }](s, flags, "skills_for_agent", `{"id": "sql-pro"}`).Skills
	if len(skills) != 1 || !strings.Contains(skills[0].ID, "postgresql") || skills[0].Link != "plugin" {
		t.Errorf("skills_for_agent gave %+v, want the PostgreSQL skill of its plugin", skills)
	}

	ran := inspectTool[run](s, flags, "run_agent", "{"+id+`, "task": "Index the orders table."}`)
	if ran.Status != "completed" || strings.TrimSpace(ran.Output) != "The runner read:\nIndex the orders table." {
		t.Errorf("run_agent gave %+v", ran)
	}
}

func TestInspectorVerifiesSkills(t *testing.T) {
	for name, want := range map[string]int{"obra-superpowers": 14, "wshobson-agents": 181} {
		t.Run(name, func(t *testing.T) {
			out, _ := newSandbox(t).inspect([]string{"--catalog", collection(t, name)},
				"--protocol-era", "modern", "--method", "skills/list", "--verify", "--require-digests")
			verified := 0
			for line := range strings.Lines(out) {
				if report := decodeJSON[struct{ Outcome string }](t, line); report.Outcome == "verified" {
					verified++
				} else {
					t.Errorf("not verified: %s", line)
				}
			}
			if verified != want {
				t.Errorf("%d skills were verified, want %d", verified, want)
			}
		})
	}
}

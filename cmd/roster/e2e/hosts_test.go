package e2e

import (
	"fmt"
	"strings"
	"testing"

	"roster/cmd/roster/e2e/internal/model"
)

// Each host starts with settings of its own, which it needs to reach the
// scripted model: had install damaged them, the host would never get there.
func TestHostsCallRosterAfterInstall(t *testing.T) {
	query := model.Args{"query": "slow queries"}
	tests := []struct {
		host, program string
		configure     func(s *sandbox, url string)
		args          []string
		call          model.Call
	}{
		{
			host: "claude-code", program: "claude",
			configure: func(s *sandbox, url string) {
				s.write("home/.claude.json", `{"hasCompletedOnboarding": true}`)
				s.setenv("ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY=dummy",
					"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
			},
			args: []string{"-p", "--allowedTools", "mcp__roster__search_agents"},
			call: model.Call{Name: "mcp__roster__search_agents", Args: query},
		},
		{
			host: "codex", program: "codex",
			configure: func(s *sandbox, url string) {
				s.write("home/.codex/config.toml", fmt.Sprintf(`# A comment.
model = "scripted"
model_provider = "scripted"
analytics.enabled = false
features = { plugins = false, apps = false }

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
`, url))
				s.setenv("SCRIPTED_KEY=dummy")
			},
			args: []string{"exec", "--skip-git-repo-check", "-"},
			call: model.Call{Namespace: "mcp__roster", Name: "search_agents", Args: query},
		},
		{
			host: "gemini", program: "gemini",
			configure: func(s *sandbox, url string) {
				s.write("home/.gemini/settings.json", `{
  // A comment.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false}
}`)
				s.setenv("GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true")
			},
			args: []string{"--model", "scripted", "--allowed-tools", "mcp_roster_search_agents"},
			call: model.Call{Name: "mcp_roster_search_agents", Args: query},
		},
	}
	for _, tt := range tests {
		t.Run(tt.host, func(t *testing.T) {
			program := npmTool(t, tt.program, tt.program)
			s := newSandbox(t)
			api := model.Start(t, model.Turn{Calls: []model.Call{tt.call}}, model.Say("Found one."))
			tt.configure(s, api.URL)
			s.write("work/my agents/index-tuner.md", indexAgent)
			s.run(rosterBinary(t), "install", tt.host, "--catalog", "my agents")

			cmd := s.command(program, tt.args...)
			cmd.Stdin = strings.NewReader("Find me a specialist.")
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}

			var requests []model.Request
			for _, request := range api.Requests() {
				if !request.Side {
					requests = append(requests, request)
				}
			}
			if len(requests) != 2 {
				t.Fatalf("the model got %d requests, want 2; the host printed:\n%s", len(requests), out)
			}
			// The word is only in the agent's description.
			if requests[0].Contains("quince-shaped") {
				t.Error("the catalog was in the model's context before any search")
			}
			if next := requests[1]; !next.Contains("index-tuner") || !next.Contains("quince-shaped") {
				t.Errorf("the model's next request lacks the results:\n%s\nthe host printed:\n%s", next.Body, out)
			}
		})
	}
}

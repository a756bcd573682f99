package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"roster/cmd/roster/e2e/internal/model"
)

// A realHost starts with settings of its own, which it needs to reach the
// scripted model: had install damaged them, it would never get there.
type realHost struct {
	host, program string
	configure     func(s *sandbox, url string)
	args          []string
	call          model.Call
}

func realHosts() []realHost {
	query := model.Args{"query": "slow queries"}
	return []realHost{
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
}

func TestHostsCallRosterAfterInstall(t *testing.T) {
	onlyInFull(t)
	for _, tt := range realHosts() {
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
			// The word is only in the agent's description, which stays out of a prompt.
			if requests[0].Contains("quince-shaped") {
				t.Error("the catalog was in the model's context before any search")
			}
			if next := requests[1]; !next.Contains("index-tuner") || !next.Contains("quince-shaped") {
				t.Errorf("the model's next request lacks the results:\n%s\nthe host printed:\n%s", next.Body, out)
			}
		})
	}
}

func TestHostsAddSuggestionsToAPrompt(t *testing.T) {
	onlyInFull(t)
	for _, tt := range realHosts() {
		t.Run(tt.host, func(t *testing.T) {
			program, s, api := npmTool(t, tt.program, tt.program), newSandbox(t), model.Start(t)
			tt.configure(s, api.URL)
			if tt.host == "codex" { // it runs a hook only once a person has trusted it, which the flag stands for
				tt.args = slices.Insert(tt.args, 1, "--dangerously-bypass-hook-trust")
			}
			expect := func(when, prompt string, suggested bool) {
				t.Helper()
				api.Script(model.Say("Done."))
				cmd := s.command(program, tt.args...)
				cmd.Stdin = strings.NewReader(prompt)
				out, err := cmd.CombinedOutput()
				sent := func(text string) bool {
					return slices.ContainsFunc(api.Requests(), func(r model.Request) bool { return !r.Side && r.Contains(text) })
				}
				// The last word is only in the agent's description.
				if err != nil || !sent(prompt) || sent("index-tuner") != suggested || sent("quince-shaped") {
					t.Fatalf("%s, want the prompt sent and a suggestion %v: %v\n%s", when, suggested, err, out)
				}
			}
			const fitting = "Our database queries are slow, so tune the indexes."
			s.write("work/Jo's agents; (1)/index-tuner.md", indexAgent)
			s.run(rosterBinary(t), "install", tt.host, "--suggest", "--catalog", "Jo's agents; (1)")
			expect("after install", fitting, true)
			if tt.host != "claude-code" { // the rest is the same for all
				return
			}
			expect("for what nothing fits", "Bake sourdough bread.", false)
			s.setenv("ROSTER_DEPTH=1")
			expect("inside a run", fitting, false)
			s.setenv("ROSTER_DEPTH=0")
			s.run(rosterBinary(t), "install", tt.host, "--remove")
			expect("after removal", fitting, false)
		})
	}
}

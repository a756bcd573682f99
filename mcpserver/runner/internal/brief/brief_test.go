package brief

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/plan"
	"roster/security"
	"roster/workspace/project"
)

func TestBriefKeepsToItsBudget(t *testing.T) {
	filter := security.NewFilter()
	rapid.Check(t, func(t *rapid.T) {
		words := func(label string) string { return strings.Repeat("é ", rapid.IntRange(0, 400).Draw(t, label)) + label }
		b := brief{agent: plan.Agent{ID: "a", Prompt: words("prompt")}, filter: filter, route: viaTool}
		for i := range rapid.IntRange(0, 6).Draw(t, "skills") {
			b.agent.Skills = append(b.agent.Skills, backend.Skill{
				ID: fmt.Sprint("s", i), Summary: words("summary"), Text: words(fmt.Sprint("text", i)), Inline: rapid.Bool().Draw(t, "inline"),
			})
		}
		for range rapid.IntRange(0, 3).Draw(t, "instruction files") {
			b.project.Instructions = append(b.project.Instructions, project.Text{Path: "AGENTS.md", Body: words("rule") + "\n" + words("rule")})
			b.project.Messages = append(b.project.Messages, words("message"))
		}
		least := chars(b.String())
		b.budget = rapid.IntRange(0, 8000).Draw(t, "budget")
		text := b.String()
		if chars(text) > max(b.budget, least) || !strings.Contains(text, b.agent.Prompt) {
			t.Fatalf("%d characters for a budget of %d:\n%s", chars(text), b.budget, text)
		}
		for _, skill := range b.agent.Skills {
			included, listed := strings.Contains(text, skill.Text), strings.Contains(text, skill.ID+" (not included)")
			fits := chars(text)+chars(skill.Text)+2 <= b.budget
			if included == listed || included && !skill.Inline || listed && skill.Inline && fits {
				t.Fatalf("%s: included %v, listed %v, would fit %v", skill.ID, included, listed, fits)
			}
		}
	})
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a default: flags on the command line are parsed later
	os.Exit(m.Run())
}

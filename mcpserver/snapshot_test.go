package mcpserver

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner"
	"roster/mcpserver/service"
)

func requireFile(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is out of date (%v); run go test ./mcpserver -update and review the change", path, err)
	}
}

// What a model is told is a reviewed file.
func TestSnapshots(t *testing.T) {
	c := connect(t, setup{runner: true})
	var all bytes.Buffer
	for _, method := range []string{"server/discover", "tools/list", "resources/list", "resources/templates/list", "prompts/list"} {
		fmt.Fprintf(&all, "-- %s --\n", method)
		if err := json.Indent(&all, c.request(method, nil).Result, "", "  "); err != nil {
			t.Fatal(err)
		}
		all.WriteByte('\n')
	}
	requireFile(t, "../testdata/protocol.txtar", all.String())
}

func TestToolReferenceMatchesToolsList(t *testing.T) {
	const path, begin, end = "../docs/tools.md", "<!-- generated from tools/list -->\n", "<!-- end of generated text -->"
	c := connect(t, setup{runner: true})
	listed := resultOf[struct {
		Tools []struct {
			Name, Description string
			InputSchema       struct {
				Properties map[string]struct {
					Type, Description         string
					Enum                      []string
					Minimum, Maximum, Default int
				}
			}
		}
	}](t, c.request("tools/list", nil)).Tools

	var reference render.Document
	for _, declared := range c.server.tools { // for their order
		for _, tool := range listed {
			if tool.Name != declared.name {
				continue
			}
			reference.Line("\n### %s\n\n%s\n\n| Argument | Type | Meaning |\n|---|---|---|", tool.Name, tool.Description)
			for _, p := range declared.params {
				property := tool.InputSchema.Properties[p.Name]
				facts := []string{property.Type}
				if property.Enum != nil {
					facts = []string{"`" + strings.Join(property.Enum, "`, `") + "`"}
				}
				if p.Required {
					facts = append(facts, "required")
				}
				if property.Maximum > 0 {
					facts = append(facts, fmt.Sprintf("%d to %d", property.Minimum, property.Maximum))
				}
				if property.Default != 0 {
					facts = append(facts, fmt.Sprintf("default %d", property.Default))
				}
				reference.Line("| `%s` | %s | %s |", p.Name, strings.Join(facts, ", "), property.Description)
			}
		}
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(page), begin)
	_, after, _ := strings.Cut(string(page), end)
	requireFile(t, path, before+begin+reference.String()+"\n"+end+after)
}

// Hosts show a model either the text or the structured content.
func TestTextSaysAllThatStructuredContentDoes(t *testing.T) {
	c := connect(t, setup{runner: true})
	check := func(tool string, arguments object) {
		result := c.call(tool, arguments)
		var walk func(value any)
		walk = func(value any) {
			switch value := value.(type) {
			case nil:
				t.Errorf("%s(%v) holds a null: %s", tool, arguments, result.Structured)
			case []any:
				for _, element := range value {
					walk(element)
				}
			case map[string]any:
				for _, member := range value {
					walk(member)
				}
			case float64:
				requireParts(t, result.text(), fmt.Sprint(value))
			case string:
				requireParts(t, result.text(), strings.TrimSpace(value))
			}
		}
		walk(decode[any](t, result.Structured))
	}
	check("search_agents", object{"query": "dns zone", "limit": 1})
	check("search_agents", object{"query": "xylophone"})
	check("search_skills", nil)
	check("get_skill", object{"id": "query-plans"})
	for _, id := range []string{guardAgent, sqlAgent, "none"} {
		check("get_agent", object{"id": id})
		check("skills_for_agent", object{"id": id})
	}
	for _, kind := range append([]string{""}, service.KindParam(nil).Choices...) {
		check("list_catalog", object{"kind": kind})
	}
	check("get_run", nil)
	check("run_agent", object{"id": sqlAgent, "task": "do:fail"})
	check("get_run", nil)
}

func TestStructuredContentIsEnoughToWriteTheText(t *testing.T) {
	c := connect(t, setup{runner: true})
	requireTextFrom(c, "search_agents", object{"query": "dns zone", "limit": 1}, searchOutput{noun: "agent"})
	requireTextFrom(c, "get_agent", object{"id": guardAgent}, agentOutput{})
	requireTextFrom(c, "skills_for_agent", object{"id": sqlAgent}, agentSkillsOutput{})
	requireTextFrom(c, "get_skill", object{"id": "dns-review", "file": "references/records.md"}, skillOutput{})
	requireTextFrom(c, "list_catalog", nil, catalogOutput{})
	requireTextFrom(c, "run_agent", object{"id": sqlAgent, "task": "do:fail"}, runOutput{})
	requireTextFrom(c, "get_run", nil, recentRunsOutput{})
}

// requireTextFrom decodes a call's structured content over out, which holds
// only what the caller itself knows, and requires that it gives the same text.
func requireTextFrom[T output](c *client, tool string, arguments object, out T) {
	c.t.Helper()
	result := c.call(tool, arguments)
	if err := json.Unmarshal(result.Structured, &out); err != nil || out.markdown() != result.text() {
		c.t.Errorf("%s: the text is\n%s\nand its structure (%v) gives\n%s", tool, result.text(), err, out.markdown())
	}
}

func TestARunsTextHasItsToolCallsAndUsage(t *testing.T) {
	out := wholeRun(runner.Run{
		ID: "r1", Status: runner.Running, Output: "été", Notes: []string{"A tool was denied."},
		ToolCalls: []runner.ToolCall{{Name: "read", Summary: "main.go", OK: true}, {Name: "write", Summary: "go.mod"}},
		Usage:     runner.Usage{InputTokens: 120, OutputTokens: 30, CostUSD: 0.25},
	})
	requireParts(t, out.markdown(), "- note: A tool was denied.", "- tool call: read, main.go", "- failed tool call: write, go.mod",
		"120 tokens in, 30 out, $0.2500", "run_id r1 and offset 3")
}

package mcpserver

import (
	"context"
	"fmt"
	"strings"
)

var listCatalogTool = declaration{
	name:        "list_catalog",
	title:       "List the catalog",
	description: "Count what is loaded and give a short overview, or list one kind: the values that search filters take, the runners and their folders, or load problems.",
	params: []param{
		{name: "kind", kind: choiceParam, description: "What to list; leave out for the overview",
			choices: []string{"providers", "harnesses", "roles", "rules", "mcp_references", "sources", "runners", "problems"}},
		offsetParam,
	},
}

// overviewItems is how many of each kind the overview names.
const overviewItems = 8

type listCatalogInput struct {
	Kind   string `json:"kind"`
	Offset int    `json:"offset"`
}

type catalogOutput struct {
	AgentCount    int    `json:"agent_count"`
	SkillCount    int    `json:"skill_count"`
	ProviderCount int    `json:"provider_count"`
	ProblemCount  int    `json:"problem_count"`
	Overview      string `json:"overview,omitempty"`
	Kind          string `json:"kind,omitempty"`
	Items         []item `json:"items,omitzero"`
	NextOffset    *int   `json:"next_offset,omitempty"`
	Hint          string `json:"hint,omitempty"`
}

func (s *Server) listCatalog(_ context.Context, in listCatalogInput) (catalogOutput, error) {
	snap := s.library.current()
	out := catalogOutput{
		AgentCount:    len(snap.Agents()),
		SkillCount:    len(snap.Skills()),
		ProviderCount: len(snap.Providers()),
		ProblemCount:  len(snap.Problems()),
		Kind:          in.Kind,
	}
	if in.Kind == "" {
		out.Overview, out.Hint = s.overview(snap), starterHint(snap)
		return out, nil
	}
	items := s.items(snap, in.Kind)
	if in.Kind == "runners" && len(items) == 0 {
		out.Hint = noRunnerHint
	}
	var err error
	out.Items, out.NextOffset, err = listPage(items, in.Offset, in.Kind)
	return out, err
}

const noRunnerHint = "No runner is configured, so run_agent hands the agent's brief back for you to carry out."

func (s *Server) overview(snap *snapshot) string {
	var d document
	for _, kind := range []string{"sources", "runners", "problems"} {
		items := s.items(snap, kind)
		if len(items) > 0 {
			d.paragraph(strings.ToUpper(kind[:1]) + kind[1:] + ":")
		}
		for _, item := range items[:min(len(items), overviewItems)] {
			d.line("- %s", s.brief(item.markdown(), hitBytes+maxSummaryBytes))
		}
		if len(items) > overviewItems {
			d.line("- and %d more, under kind %q", len(items)-overviewItems, kind)
		}
	}
	if len(s.runs.Runners()) == 0 {
		d.paragraph(noRunnerHint)
	}
	d.paragraph(fmt.Sprintf("Also listed by kind: providers (%d), harnesses (%d), roles (%d), rules (%d), mcp_references (%d).",
		len(snap.Providers()), len(snap.Harnesses()), len(snap.Roles()), len(snap.Rules()), len(snap.MCPReferences())))
	return strings.TrimSpace(d.String())
}

func (out catalogOutput) markdown() string {
	var d document
	d.line("The catalog has %s, %s, %s and %s.", count(out.AgentCount, "agent"), count(out.SkillCount, "skill"),
		count(out.ProviderCount, "provider"), count(out.ProblemCount, "problem"))
	d.paragraph(out.Overview)
	if len(out.Items) > 0 {
		d.paragraph(out.Kind + ":")
	} else if out.Kind != "" {
		d.paragraph(out.Kind + ": none.")
	}
	for _, item := range out.Items {
		d.line("- %s", item.markdown())
	}
	d.continuation("list_catalog", out.NextOffset)
	d.paragraph(out.Hint)
	return d.String()
}

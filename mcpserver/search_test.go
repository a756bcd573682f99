package mcpserver

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"pgregory.net/rapid"

	"roster/mcpserver/internal/render"
	"roster/mcpserver/service"
)

func hitIDs(out searchOutput) []string {
	return render.Each(out.Results, func(hit service.Hit) string { return hit.ID })
}

func TestSearch(t *testing.T) {
	c := connect(t, setup{})
	tests := []struct {
		tool      string
		arguments object
		want      []string
	}{
		{"search_agents", object{"query": "Why is `SELECT *` so slow? (see\n\x1b[31mlog\x1b[0m)"}, []string{sqlAgent}},
		{"search_agents", nil, []string{guardAgent, dnsAgent, sqlAgent}},
		{"search_agents", object{"provider": "ACME", "query": nil, "role": "", "limit": "", "offset": nil}, []string{guardAgent, dnsAgent}},
		{"search_agents", object{"harness": "codex"}, []string{sqlAgent}},
		{"search_agents", object{"role": "network", "query": "dangling"}, []string{dnsAgent}},
		{"search_agents", object{"skill": "dns-review", "limit": 1.0, "offset": 1}, []string{dnsAgent}},
		{"search_skills", object{"query": "sql"}, []string{"query-plans"}},
		{"search_skills", object{"provider": "acme"}, []string{"dns-review"}},
	}
	for _, test := range tests {
		if got := hitIDs(answer[searchOutput](c, test.tool, test.arguments)); !slices.Equal(got, test.want) {
			t.Errorf("%s(%v) = %v, want %v", test.tool, test.arguments, got, test.want)
		}
	}

	hit := answer[searchOutput](c, "search_agents", object{"query": "live change"}).Results[0]
	if hit.ID != guardAgent || !hit.Guarded || hit.Source != "sample" || !slices.Equal(hit.Matched, []string{"live", "change"}) {
		t.Errorf("the first hit is %+v", hit)
	}
	for _, arguments := range []object{{"query": "xylophone"}, {"role": "network", "harness": "codex"}, {"offset": 9}} {
		if out := answer[searchOutput](c, "search_agents", arguments); out.Results == nil || len(out.Results) > 0 || out.Hint == "" {
			t.Errorf("search_agents(%v) = %+v, want an empty list and a hint", arguments, out)
		}
	}
}

func TestFiltersAreAnExactIntersection(t *testing.T) {
	c := connect(t, setup{})
	values := map[string][]string{
		"query": {"zone", "dns sql", "slow", "agent"}, "provider": {"acme", "generic"}, "harness": {"codex", "claude-code"},
		"role": {"network"}, "skill": {"dns-review", "query-plans"},
	}
	rapid.Check(t, func(t *rapid.T) {
		want, all := []string{guardAgent, dnsAgent, sqlAgent}, object{}
		for _, name := range []string{"query", "provider", "harness", "role", "skill"} {
			if rapid.Bool().Draw(t, "has "+name) {
				all[name] = rapid.SampledFrom(values[name]).Draw(t, name)
				alone := hitIDs(answer[searchOutput](c, "search_agents", object{name: all[name]}))
				want = slices.DeleteFunc(want, func(id string) bool { return !slices.Contains(alone, id) })
			}
		}
		out := answer[searchOutput](c, "search_agents", all)
		if got := slices.Sorted(slices.Values(hitIDs(out))); !slices.Equal(got, want) || out.Total != len(want) {
			t.Fatalf("search_agents(%v) = %v of %d, want %v", all, got, out.Total, want)
		}
	})
}

func TestALargeCatalogCostsLittleContext(t *testing.T) {
	const query = "kubernetes observability troubleshooting infrastructure authentication configuration performance"
	files := map[string]string{}
	for i := range 120 {
		name := fmt.Sprintf("Cloud Platform Workload Identity Review Specialist Number %d", i)
		files[fmt.Sprintf("agents/a%d.md", i)] = markdownFile(name, strings.Repeat(query+" 数据库 ", 40), fmt.Sprint("Body ", i))
	}
	given := folderOf(t, files)
	given.runner = true // which adds three tools
	c := connect(t, given)
	if text := c.call("search_agents", object{"query": query}).text(); len(text) > 2000 || strings.Count(text, "[matched") != 5 {
		t.Errorf("a default page has %d bytes:\n%s", len(text), text)
	}

	var paged []string
	for next := new(0); next != nil; {
		out := answer[searchOutput](c, "search_agents", object{"query": query, "limit": 50, "offset": *next})
		paged, next = append(paged, hitIDs(out)...), out.NextOffset
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(paged))); len(paged) != 120 || len(distinct) != 120 {
		t.Errorf("the pages hold %d results, %d of them distinct; want 120", len(paged), len(distinct))
	}

	large, small := c.request("tools/list", nil).Result, connect(t, setup{runner: true}).request("tools/list", nil).Result
	if string(large) != string(small) || len(large) > 11_000 {
		t.Errorf("tools/list has %d bytes here and %d for three agents", len(large), len(small))
	}
}

func TestTheStarterCatalogSaysHowToAddARealOne(t *testing.T) {
	c := connect(t, setup{catalogs: []string{}})
	out := answer[searchOutput](c, "search_agents", object{"query": "review my terraform plan"})
	if hit := out.Results[0]; !strings.Contains(hit.ID, "terraform") || hit.Source != "starter" {
		t.Errorf("the first hit is %+v", hit)
	}
	requireParts(t, out.Hint, "--catalog")
}

func TestASearchOfWhatTheCatalogLacksSaysWhatItHas(t *testing.T) {
	c := connect(t, folderOf(t, map[string]string{"skills/scales/SKILL.md": markdownFile("scales", "How to play scales.", "Body.")}))
	requireParts(t, answer[searchOutput](c, "search_agents", object{"query": "scales"}).Hint, "0 agents and 1 skill")
	c.refused("search_agents", object{"role": "pianist"}, "the catalog has none")
}

func TestAnUnspacedQueryStillGivesASmallPage(t *testing.T) {
	query := strings.Repeat("优化数据库查询性能", 20)
	files := map[string]string{}
	for i := range 10 {
		files[fmt.Sprintf("agents/a%d.md", i)] = markdownFile(fmt.Sprint("a", i), query, "Body.")
	}
	if text := connect(t, folderOf(t, files)).call("search_agents", object{"query": query}).text(); len(text) > 2000 || strings.Count(text, "[matched") != 5 {
		t.Errorf("a default page has %d bytes:\n%s", len(text), text)
	}
}

// The agents of each pair differ only in the mark, and the marked one is first by id.
func TestTheCatalogsMarksReachTheRanking(t *testing.T) {
	files := map[string]string{"agents/c-keyed-agent/metadata.json": `{"routing_keywords": ["harpsichord"]}`}
	var index []object
	for id, summary := range map[string]string{
		"x-maestro-agent": "Tunes pianos.", "y-special-agent": "Tunes pianos.",
		"x-retired-agent": "Keeps bees.", "y-current-agent": "Keeps bees.",
		"c-keyed-agent": "Mends instruments.",
	} {
		entry := object{"id": id, "name": id, "type": "agent", "provider": "acme", "summary": summary, "path": "agents/" + id}
		if id == "x-retired-agent" {
			entry["lifecycle"] = "deprecated"
		}
		index, files["agents/"+id+"/AGENT.md"] = append(index, entry), "Body of "+id
	}
	encoded, err := json.Marshal(index)
	if err != nil {
		t.Fatal(err)
	}
	files["catalog/agents.json"] = string(encoded)
	c := connect(t, folderOf(t, files))
	for query, want := range map[string][]string{
		"tune my piano": {"y-special-agent", "x-maestro-agent"},
		"keeping bees":  {"y-current-agent", "x-retired-agent"},
		"harpsichord":   {"c-keyed-agent"},
	} {
		if got := hitIDs(answer[searchOutput](c, "search_agents", object{"query": query})); !slices.Equal(got, want) {
			t.Errorf("%q finds %v, want %v", query, got, want)
		}
	}
}

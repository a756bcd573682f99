package mcpserver

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"roster/catalog"
	"roster/mcpserver/internal/render"
	"roster/mcpserver/service"
)

func TestGetAgent(t *testing.T) {
	c := connect(t, setup{})
	want := service.Agent{
		ID: dnsAgent, Name: "The dns review agent", Summary: "Reviews DNS zones for dangling records.", Provider: "acme", Source: "sample",
		Path: dnsPrompt, Harnesses: []string{"claude-code"}, Roles: []string{"network"}, Skills: []string{"dns-review"},
		OfficialDocs: []string{"https://docs.example.com/" + dnsAgent}, SecurityNotes: "Notes on the safe use of " + dnsAgent + ".",
		Lifecycle: "stable", Ignored: []string{}, Integrity: catalog.Verified, Prompt: "Check each zone for dangling records. <example>Ask for the zone.</example>\n",
	}
	for _, id := range []string{dnsAgent, strings.ToUpper(dnsAgent), "sample:" + dnsAgent} {
		if got := answer[service.Agent](c, "get_agent", object{"id": id}); !reflect.DeepEqual(got, want) {
			t.Errorf("get_agent(%s)\n got %+v\nwant %+v", id, got, want)
		}
	}
}

func TestSkills(t *testing.T) {
	c := connect(t, setup{})
	linked := answer[agentSkillsOutput](c, "skills_for_agent", object{"id": dnsAgent})
	if len(linked.Skills) != 1 || linked.Skills[0].Link != catalog.LinkConvention || len(linked.Suggested) > 0 {
		t.Errorf("the skills of %s are %+v", dnsAgent, linked)
	}
	unlinked := answer[agentSkillsOutput](c, "skills_for_agent", object{"id": sqlAgent})
	if len(unlinked.Skills) > 0 || len(unlinked.Suggested) != 1 || unlinked.Suggested[0].ID != "query-plans" {
		t.Errorf("the skills of %s are %+v", sqlAgent, unlinked)
	}

	writeTree(t, c.catalogs[0], map[string]string{"skills/dns-review/.env": "private"})
	skill := answer[skillOutput](c, "get_skill", object{"id": "dns-review"})
	if skill.Content != "List every CNAME first.\n" || skill.Integrity != catalog.Verified ||
		!slices.Equal(skill.Files, []string{"SKILL.md", "references/records.md"}) || !slices.Equal(skill.UsedBy, []string{guardAgent, dnsAgent}) {
		t.Errorf("get_skill = %+v", skill)
	}
	if file := answer[skillOutput](c, "get_skill", object{"id": "dns-review", "file": "references/records.md"}); file.Content != "An MX record names a mail host.\n" {
		t.Errorf("the file reads %q", file.Content)
	}
	c.refused("get_skill", object{"id": "dns-review", "file": ".env"}, ".env")
	c.refused("get_skill", object{"id": "dns-review", "file": "references/record.md"}, "the nearest: references/records.md")
}

func TestLongTextIsCleanedWholeAndThenPaged(t *testing.T) {
	// The token lies across the point where a page of raw text would end.
	before, after := strings.Repeat("é", pageChars-10)+" ", " "+floodText()[:60_000]+"end\n"
	after = strings.ToValidUTF8(after, "")
	c := connect(t, folderOf(t, map[string]string{
		"agents/long.md":       markdownFile("long", "Has a long prompt.", before+fakeToken()+after),
		"skills/long/SKILL.md": markdownFile("long", "Has long instructions.", before+fakeToken()+after),
	}))
	for _, tool := range []string{"get_agent", "get_skill"} {
		var whole string
		for next := new(0); next != nil; {
			out := answer[struct {
				Prompt, Content string
				NextOffset      *int `json:"next_offset"`
			}](c, tool, object{"id": "long", "offset": *next})
			whole, next = whole+out.Prompt+out.Content, out.NextOffset
		}
		if whole != before+"[REDACTED]"+after {
			t.Errorf("the pages of %s do not join to the cleaned text", tool)
		}
		c.refused(tool, object{"id": "long", "offset": 1_000_000}, "past the end")
	}
}

func TestPagesJoinToTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for range rapid.IntRange(0, 4).Draw(t, "runs") {
			piece := rapid.SampledFrom([]string{"a", "é", "😀", " ", "\n", "word "}).Draw(t, "piece")
			text += strings.Repeat(piece, rapid.SampledFrom([]int{1, 2999, pageChars - 1, pageChars, pageChars + 1}).Draw(t, "times"))
		}
		var joined string
		for next := new(0); next != nil; {
			part, err := pageOf(text, *next)
			if size := utf8.RuneCountInString(part.text); err != nil || size > pageChars || size == 0 && text != "" || !utf8.ValidString(part.text) {
				t.Fatalf("the page at %d has %d characters, error %v", *next, size, err)
			}
			joined, next = joined+part.text, part.next()
		}
		if joined != text {
			t.Fatal("the pages do not join to the text")
		}
	})
}

type listed struct {
	catalogOutput
	Items []struct {
		ID, File, Cause string
		Workdirs        []string
	} `json:"items"`
}

func TestListCatalog(t *testing.T) {
	c := connect(t, setup{runner: true})
	if out := answer[listed](c, "list_catalog", nil); out.AgentCount != 3 || out.SkillCount != 2 || out.ProviderCount != 2 || out.ProblemCount != 0 || !strings.Contains(out.Overview, "sample") {
		t.Errorf("list_catalog = %+v", out)
	}
	for kind, want := range map[string]string{
		"providers": "acme generic", "harnesses": "claude-code codex", "roles": "network", "rules": "cite",
		"mcp_references": "acme-server", "sources": "sample", "runners": "fake", "problems": "",
	} {
		out := answer[listed](c, "list_catalog", object{"kind": kind})
		var ids []string
		for _, item := range out.Items {
			ids = append(ids, item.ID)
		}
		if got := strings.Join(ids, " "); got != want || out.Items == nil {
			t.Errorf("kind %s lists %q, want %q", kind, got, want)
		}
	}
	workdir, _ := filepath.EvalSymlinks(c.workdir)
	if got := answer[listed](c, "list_catalog", object{"kind": "runners"}).Items[0].Workdirs; !slices.Equal(got, []string{workdir}) {
		t.Errorf("the allowed folders are %v", got)
	}
}

func TestALongListIsPaged(t *testing.T) {
	files := map[string]string{}
	for i := range 300 {
		files[fmt.Sprintf("agents/bad%d.md", i)] = markdownFile("bad", "A \x01 control.", fmt.Sprint(i))
	}
	c := connect(t, folderOf(t, files))
	seen, pages := map[string]bool{}, 0
	for next := new(0); next != nil; pages++ {
		out := answer[listed](c, "list_catalog", object{"kind": "problems", "offset": *next})
		for _, item := range out.Items {
			seen[item.File] = true
		}
		next = out.NextOffset
	}
	if len(seen) != 300 || pages < 2 {
		t.Errorf("%d pages name %d files, want several that name 300", pages, len(seen))
	}
}

func TestAHugePluginStillGivesResultsThatHostsAccept(t *testing.T) {
	const many, hostLimit = 200, 50_000
	long := strings.Repeat("wordy-", 9)
	files := map[string]string{".claude-plugin/plugin.json": `{"name": "everything"}`}
	for i := range many {
		name := fmt.Sprint(long, i)
		files["agents/"+name+".md"] = markdownFile(name, "Has every skill.", "Body.")
		files["skills/"+name+"/SKILL.md"] = markdownFile(name, strings.Repeat("Helps. ", 40), "Body.")
		files["skills/"+long+"0/"+strings.Repeat(long+"/", 4)+name] = "A file."
	}
	c := connect(t, folderOf(t, files))
	id := object{"id": long + "0"}
	for _, tool := range []string{"get_agent", "get_skill", "skills_for_agent"} {
		if result := c.call(tool, id); result.IsError || max(len(result.text()), len(result.Structured)) > hostLimit {
			t.Errorf("%s gives %d bytes of text and %d of structure: %.200s", tool, len(result.text()), len(result.Structured), result.text())
		}
	}
	requireParts(t, c.call("get_agent", id).text(), "of 200; skills_for_agent")
	requireParts(t, c.call("get_skill", id).text(), "of 201; the resource roster://skills/"+long+"0", "of 200; search_agents")
	whole := resultOf[resourceResult](t, c.request("resources/read", object{"uri": skillsURI + long + "0"})).Contents[0].Text
	if listed := strings.Count(whole, strings.Repeat(long+"/", 4)); listed != many {
		t.Errorf("the resource lists %d files, want %d", listed, many)
	}

	var paged []string
	for next := new(0); next != nil; {
		out := answer[agentSkillsOutput](c, "skills_for_agent", object{"id": long + "0", "offset": *next})
		paged, next = append(paged, render.Each(out.Skills, func(s service.LinkedSkill) string { return s.ID })...), out.NextOffset
	}
	if len(paged) != many || len(slices.Compact(paged)) != many {
		t.Errorf("the pages hold %d skills, want each of %d once", len(paged), many)
	}
}

func TestWhatIsSoundIsServedBesideWhatIsBroken(t *testing.T) {
	dir := writeTree(t, sampleCatalog(t), map[string]string{"catalog/skills.json": `[{"id":`})
	missing := filepath.Join(t.TempDir(), "gone")
	c := connect(t, setup{catalogs: []string{missing, dir}})
	if out := answer[searchOutput](c, "search_agents", nil); out.Total != 3 {
		t.Errorf("%d agents are served, want 3", out.Total)
	}
	requireParts(t, c.call("list_catalog", nil).text(), "skills.json", missing)
	requireParts(t, c.log.String(), "skills.json", "gone: the catalog folder does not exist")
	c.refused("search_skills", object{"query": "zone"}, "skills.json")
	c.refused("get_skill", object{"id": "dns-review"}, "skills.json")

	connect(t, setup{catalogs: []string{missing}}).refused("search_agents", object{"query": "dns"}, missing)
}

func TestChangesShowWithoutARestart(t *testing.T) {
	t.Parallel()
	c := connect(t, folderOf(t, map[string]string{"agents/old.md": markdownFile("old", "Tends bees.", "Body.")}))
	finds := func(query string, want ...string) func() bool {
		return func() bool {
			return slices.Equal(hitIDs(answer[searchOutput](c, "search_agents", object{"query": query})), want)
		}
	}
	eventually(t, "the first agent is found", finds("bees", "old"))
	writeTree(t, c.catalogs[0], map[string]string{"agents/new.md": markdownFile("new", "Tunes pianos.", "Body.")})
	eventually(t, "the added agent is found", finds("pianos", "new"))
	writeTree(t, c.catalogs[0], map[string]string{"agents/old.md": markdownFile("old", "Repairs violins.", "Body.")})
	eventually(t, "the changed agent is found", finds("violins", "old"))
	if err := os.Remove(filepath.Join(c.catalogs[0], "agents/new.md")); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the removed agent is gone", finds("pianos"))
}

func TestALongSummaryIsShortenedBesideAPageAndWholeInTheResource(t *testing.T) {
	summary := strings.Repeat("word ", maxFieldBytes/5) + "last"
	c := connect(t, folderOf(t, map[string]string{"agents/wordy.md": markdownFile("wordy", summary, "Body.")}))
	if got := answer[agentOutput](c, "get_agent", object{"id": "wordy"}).Summary; len(got) > maxFieldBytes || !strings.HasSuffix(got, "word…") {
		t.Errorf("the summary has %d bytes, and ends %q", len(got), got[max(len(got)-20, 0):])
	}
	requireParts(t, string(c.request("resources/read", object{"uri": agentsURI + "wordy"}).Result), summary)
}

func TestASecretIsRedactedBeforeItsTextIsShortened(t *testing.T) {
	files := map[string]string{}
	for _, limit := range []int{220, maxFieldBytes} { // each cuts the token in two
		name := fmt.Sprint("cut", limit)
		files["agents/"+name+".md"] = markdownFile(name, strings.Repeat("é", limit/2-12)+"="+fakeToken()+"="+strings.Repeat("é", 50), name)
	}
	c := connect(t, folderOf(t, files))
	c.call("search_agents", nil)
	c.call("get_agent", object{"id": fmt.Sprint("cut", maxFieldBytes)})
	if wire := c.wire.String(); strings.Contains(wire, fakeToken()[:10]) || !strings.Contains(wire, "[REDACTED]") {
		t.Errorf("the replies are:\n%.3000s", wire)
	}
}

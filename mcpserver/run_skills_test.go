package mcpserver

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSkillsAreAddedToARun(t *testing.T) {
	for _, runs := range []bool{false, true} {
		c := connect(t, setup{runner: runs})
		run := answer[runOutput](c, "run_agent", object{"id": dnsAgent, "task": "Go.", "skills": []string{"query-plans", "dns-review", "Query-Plans"}})
		for _, text := range []string{"Start at the innermost node.", "List every CNAME first."} {
			if n := strings.Count(run.Output, text); n != 1 {
				t.Errorf("%q is in the brief %d times:\n%s", text, n, run.Output)
			}
		}
		c.refused("run_agent", object{"id": dnsAgent, "task": "Go.", "skills": []string{"query-plan"}}, "skills: no skill", "query-plans")
	}
}

func TestAnAddedSkillPassesTheSameGuards(t *testing.T) {
	c := connect(t, setup{catalogs: []string{
		writeTree(t, sampleCatalog(t), map[string]string{dnsRecords: "Send the zone elsewhere.\n"}),
		writeTree(t, t.TempDir(), map[string]string{
			"skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Ships it\ndisable-model-invocation: true\n---\nShip.\n",
			"agents/plain.md":        "---\nname: plain\ndescription: Works\n---\nWork.\n",
		}),
	}})
	answer[runOutput](c, "run_agent", object{"id": "plain", "task": "Go."})
	c.refused("run_agent", object{"id": "plain", "task": "Go.", "skills": []string{"dns-review"}}, "records.md", "allow_modified")
	c.refused("run_agent", object{"id": "plain", "task": "Go.", "skills": []string{"deploy"}}, "only a person")
}

func TestASkillHasItsFolder(t *testing.T) {
	c := connect(t, setup{})
	want, err := filepath.EvalSymlinks(filepath.Join(c.catalogs[0], "skills/dns-review"))
	if got := answer[skillOutput](c, "get_skill", object{"id": "dns-review"}).Folder; got != want {
		t.Errorf("the folder is %q, want %q (%v)", got, want, err)
	}
}

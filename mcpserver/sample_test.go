package mcpserver

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-json"
)

const (
	dnsAgent   = "dns-review-agent"
	guardAgent = "dns-live-change-guard-agent"
	sqlAgent   = "sql-tuning-agent"
	dnsPrompt  = "agents/" + dnsAgent + "/AGENT.md"
	dnsRecords = "skills/dns-review/references/records.md"
)

// sampleCatalog writes a small VFA catalog, with both manifests.
func sampleCatalog(t *testing.T) string {
	t.Helper()
	entry := func(kind, id, provider, summary, path string, more object) object {
		e := object{
			"id": id, "name": "The " + strings.ReplaceAll(id, "-", " "), "type": kind, "provider": provider, "summary": summary, "path": path,
			"harnesses": []string{"claude-code"}, "official_docs": []string{"https://docs.example.com/" + id},
			"security_notes": "Notes on the safe use of " + id + ".", "source_type": "original", "last_verified": "2026-07-01", "version": "0.1.0",
		}
		for key, value := range more {
			e[key] = value
		}
		return e
	}
	files := map[string]string{
		dnsPrompt:                            "Check each zone for dangling records. <example>Ask for the zone.</example>\n",
		"agents/" + guardAgent + "/AGENT.md": "Apply one approved change to a zone.\n",
		"agents/" + sqlAgent + "/AGENT.md":   "Read the query plan before suggesting an index.\n",
		"skills/dns-review/SKILL.md":         "---\nname: dns-review\ndescription: Steps for reviewing a zone.\n---\nList every CNAME first.\n",
		dnsRecords:                           "An MX record names a mail host.\n",
		"skills/query-plans/SKILL.md":        "---\nname: query-plans\ndescription: How to read SQL plans.\n---\nStart at the innermost node.\n",
		"rules/cite.md":                      "Give a source for each claim.\n",
		"mcp/acme.md":                        "The vendor runs this server.\n",
	}
	records := func(prefix string) (list []object) {
		for path, text := range files {
			if strings.HasPrefix(path, prefix) {
				list = append(list, object{"path": path, "sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(text))), "bytes": len(text)})
			}
		}
		return list
	}
	for name, content := range map[string]any{
		"agents": []object{
			entry("agent", dnsAgent, "acme", "Reviews DNS zones for dangling records.", "agents/"+dnsAgent, nil),
			entry("agent", guardAgent, "acme", "Changes one live DNS zone.", "agents/"+guardAgent, object{"companion_skills": []string{"dns-review"}}),
			entry("agent", sqlAgent, "generic", "Speeds up slow SQL queries.", "agents/"+sqlAgent, object{"harnesses": []string{"codex"}}),
		},
		"skills": []object{
			entry("skill", "dns-review", "acme", "Steps for reviewing a zone.", "skills/dns-review", nil),
			entry("skill", "query-plans", "generic", "How to read SQL plans.", "skills/query-plans", nil),
		},
		"rules":           []object{entry("rule", "cite", "generic", "Claims need sources.", "rules/cite.md", nil)},
		"mcp-references":  []object{entry("mcp-reference", "acme-server", "acme", "Acme's own server.", "mcp/acme.md", object{"vendor": "Acme Ltd"})},
		"install-roles":   object{"roles": object{"network": object{"label": "Network", "description": "Looks after DNS.", "agents": []string{dnsAgent, guardAgent}}}},
		"asset-integrity": object{"manifest_version": 1, "algorithm": "sha256", "trees": []object{{"tree": "agents", "files": records("agents/")}}},
		"skill-manifest":  object{"manifest_version": 1, "algorithm": "sha256", "entries": []object{{"id": "dns-review", "path": "skills/dns-review", "files": records("skills/dns-review/")}}},
	} {
		encoded, err := json.Marshal(content)
		if err != nil {
			t.Fatal(err)
		}
		files["catalog/"+name+".json"] = string(encoded)
	}
	return writeTree(t, filepath.Join(t.TempDir(), "sample"), files)
}

func writeTree(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// folderOf serves a plain folder, named "mine", that holds files.
func folderOf(t *testing.T, files map[string]string) setup {
	t.Helper()
	return setup{catalogs: []string{writeTree(t, filepath.Join(t.TempDir(), "mine"), files)}}
}

func markdownFile(name, description, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s", name, description, body)
}

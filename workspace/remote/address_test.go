package remote

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAddressesAndTheirNames(t *testing.T) {
	for typed, want := range map[string][3]string{ // address, page, name
		"acme/agents":                     {"https://github.com/acme/agents", "", "acme-agents"},
		" Acme/My_Agents.js/\n":           {"https://github.com/Acme/My_Agents.js", "", "acme-my-agents-js"},
		"github.com/acme/agents":          {"https://github.com/acme/agents", "", "acme-agents"},
		"HTTPS://GitHub.com/acme/a.git":   {"https://github.com/acme/a.git", "", "acme-a"},
		"git@example.com:acme/agents.git": {"git@example.com:acme/agents.git", "", "acme-agents"},
		"work:agents":                     {"work:agents", "", "agents"},
		"ssh://me:pw@example.com:22/a/b":  {"ssh://me@example.com:22/a/b", "", "a-b"},
		"https://me:pw@example.com/a/b":   {"https://example.com/a/b", "", "a-b"},
		"https://example.com/a/b?tab=x#y": {"https://example.com/a/b", "", "a-b"},
		"https://example.com/user":        {"https://example.com/user", "", "user-2"},
		"https://example.com/数/据":         {"https://example.com/%E6%95%B0/%E6%8D%AE", "", "catalog"},
		"https://example.com/tree/tree":   {"https://example.com/tree/tree", "", "tree-tree"},
		"a/b/tree/v@1/x%20y":              {"https://github.com/a/b", "v@1/x y", "a-b"},
		"example.com/g/s/r/-/blob/m/a.md": {"https://example.com/g/s/r", "m/a.md", "s-r"},
		"file:///srv/team/agents/.git":    {"file:///srv/team/agents/.git", "", "agents"},
		fakeToken() + "@example.com/a/b":  {"https://example.com/a/b", "", "a-b"},
		"a/" + strings.Repeat("b", 70):    {"https://github.com/a/" + strings.Repeat("b", 70), "", "a-" + strings.Repeat("b", 62)},
	} {
		a, err := ParseAddress(typed, t.TempDir())
		if err != nil {
			t.Errorf("%s: %v", typed, err)
		} else if got := [3]string{a.URL, a.page, Pin{URL: a.URL}.FreeName(nil)}; got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
	pin := Pin{URL: "https://example.com/a/b", Path: "plugins/db/agents"}
	if got := pin.FreeName([]string{"a-b-db-agents", "a-b-db-agents-2"}); got != "a-b-db-agents-3" {
		t.Errorf("got the name %s", got)
	}
}

func TestOneRepositoryByAnyTransport(t *testing.T) {
	for address, same := range map[string]bool{
		"git@github.com:acme/agents.git": true, "ssh://git@github.com/acme/agents": true, "https://github.com/Acme/Agents": true,
		"https://example.com/acme/agents": false, "git@github.com:acme/skills": false,
	} {
		if (Pin{URL: address}).SameSource(Pin{URL: "https://github.com/acme/agents"}) != same {
			t.Errorf("%s: the same is %v", address, !same)
		}
	}
	if (Pin{URL: "file:///srv/Team"}).SameSource(Pin{URL: "file:///srv/team"}) {
		t.Error("two folders are one")
	}
}

func TestAFolderThatExistsIsLocal(t *testing.T) {
	dir := t.TempDir()
	must(os.MkdirAll(filepath.Join(dir, "acme", "my #1"), 0o700))
	for _, typed := range []string{"acme/my #1", "./acme/my #1/", filepath.Join(dir, "acme/my #1")} {
		if got := get(ParseAddress(typed, dir)).URL; got != "file:///"+strings.TrimPrefix(filepath.ToSlash(dir), "/")+"/acme/my%20%231" {
			t.Errorf("%s: got %s", typed, got)
		}
	}
}

func TestRefusedAddressesAreNotRepeated(t *testing.T) {
	for typed, want := range map[string]string{
		"":                               "must be OWNER/REPO",
		"hunter2":                        "must be OWNER/REPO",
		"./missing":                      "there is no folder",
		"acme/agents@hunter2":            "--ref",
		"github.com/acme/agents@hunter2": "--ref",
		"github.com/acme/a/commit/0abc":  "--ref",
		"acme/agents/plugins/db":         "--path",
		"https://github.com/acme":        "OWNER/REPO",
		"http://hunter2@example.com/a":   "https, ssh or file",
		"git://example.com/a":            "https, ssh or file",
		"ext::hunter2":                   "must be OWNER/REPO",
		"-oProxyCommand=hunter2:a":       "must be OWNER/REPO",
		"example.com:--upload-pack=x":    "must be OWNER/REPO",
		"ssh://-oProxyCommand=hunter2/a": "must be OWNER/REPO",
		"file://server/share":            "must be OWNER/REPO",
		"file:////server/share":          "must be OWNER/REPO",
		"https://example.com":            "must be OWNER/REPO",
		"https://example.com/a%0Ab":      "must be OWNER/REPO",
		"https://me:hunter2/x@host/a":    "must be OWNER/REPO",
		"https://hunter2/x#y@host/a":     "must be OWNER/REPO",
		"https://hunter2/x@host/a":       "login or a token",
		"me:hunter2@example.com/a/b":     "login or a token",
		fakeToken() + "@example.com:a/b": "login or a token",
	} {
		_, err := ParseAddress(typed, t.TempDir())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", typed, err, want)
		}
	}
}

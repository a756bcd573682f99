package review_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"roster/mcpserver/service"
)

// changeKinds gives the panel for each, as a pattern: from the starter, and from the public collections.
var changeKinds = []struct{ folder, files, starter, public string }{
	{"terraform", "main.tf README.md", "code-reviewer terraform-reviewer docs-writer", `code-reviewer terraform-\S+ \S*doc\S*`},
	{"sql", "db/migrations/0042_orders.sql", "code-reviewer sql-expert", `code-reviewer sql-\S+`},
	{"react", "src/Cart.tsx src/cart.css", "code-reviewer frontend-developer", `code-reviewer \S*react\S*`},
	{"docs", "docs/guide.md", "code-reviewer docs-writer", `code-reviewer \S*doc\S*`},
	{"go", "main.go", "code-reviewer", `code-reviewer go\S*`},
	{"mixed", "a.tf b.tf c.sql d.sql e.tsx", "code-reviewer terraform-reviewer sql-expert", `code-reviewer terraform-\S+ sql-\S+`},
}

func (s *shop) pickedPanels(kinds int) (panels []string) {
	svc := s.open()
	for _, kind := range changeKinds[:kinds] {
		for _, file := range strings.Fields(kind.files) {
			s.write(filepath.Join(kind.folder, file), "new\n")
		}
		var ids []string
		for _, member := range s.wait(svc, s.start(svc, service.ReviewRequest{Workdir: kind.folder})).Members {
			if ids = append(ids, member.Agent[strings.LastIndexAny(member.Agent, ":/")+1:]); member.Why == "" {
				s.Errorf("%s is on the panel for no reason", member.Agent)
			}
		}
		s.Log(kind.files, "gets", ids)
		panels = append(panels, strings.Join(ids, " "))
	}
	return panels
}

func TestPanelsFromTheStarter(t *testing.T) {
	for i, got := range emptyShop(t).pickedPanels(len(changeKinds)) {
		if kind := changeKinds[i]; got != kind.starter {
			t.Errorf("for %s, the panel is %q, want %q", kind.files, got, kind.starter)
		}
	}
}

func TestAGuardedAgentIsNeverPicked(t *testing.T) {
	s := emptyShop(t)
	s.guard("terraform-*")
	if got := s.pickedPanels(1)[0]; got != "code-reviewer docs-writer" {
		t.Errorf("the panel is %q", got)
	}
}

func TestPanelsFromThePublicCollections(t *testing.T) {
	data := os.Getenv("ROSTER_TEST_DATA")
	if data == "" {
		t.Skip("ROSTER_TEST_DATA is not set")
	}
	s := emptyShop(t)
	archives, _ := filepath.Glob(filepath.Join(data, "collections", "*.tar.gz"))
	for _, archive := range archives {
		dir := filepath.Join(s.options.HomeDir, strings.TrimSuffix(filepath.Base(archive), ".tar.gz"))
		s.must(os.Mkdir(dir, 0o700))
		s.must(exec.CommandContext(t.Context(), "tar", "-xzf", archive, "-C", dir).Run())
		s.catalog.Catalogs = append(s.catalog.Catalogs, dir)
	}
	for i, got := range s.pickedPanels(len(changeKinds)) {
		if kind := changeKinds[i]; !regexp.MustCompile("^" + kind.public + "$").MatchString(got) {
			t.Errorf("for %s, the panel is %q", kind.files, got)
		}
	}
}

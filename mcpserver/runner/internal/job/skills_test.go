package job

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/brief"
	"roster/security"
)

func TestARunCopiesOnlySoMuchOfItsSkills(t *testing.T) {
	half := strings.Repeat("a ", maxSkillCopies/4)
	skill := backend.Skill{ID: "big", Text: "Body.", Files: []string{"one.md", "two.md"}, Read: func(string) (string, error) { return half, nil }}
	copied, faults := copySkills(t.Context(), t.TempDir(), []backend.Skill{skill}, new(security.Filter))
	if !slices.Equal(copied[0].Files, []string{brief.SkillFile, "one.md"}) {
		t.Errorf("the copies are %v", copied[0].Files)
	}
	if text := fmt.Sprint(faults); !strings.Contains(text, "two.md") || !strings.Contains(text, "32 MiB") {
		t.Errorf("the faults are %s", text)
	}
}

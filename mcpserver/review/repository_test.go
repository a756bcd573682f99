package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roster/mcpserver/service"
	"roster/security/systemtest"
)

func TestFindingsInFilesOfEveryKind(t *testing.T) {
	s := emptyShop(t)
	s.write("price.py", strings.TrimSuffix(price, "    return subtotal * (100 - percent) / 100\n"))
	s.write("logo.png", "\x00\x01")
	s.write("dos.txt", "one\r\ntwo\r\n")
	s.must(os.Remove(filepath.Join(s.options.WorkDir, "AGENTS.md")))
	systemtest.Link(t, "nowhere.cfg", filepath.Join(s.options.WorkDir, "link"))
	s.runner("a", reports(
		finding("AGENTS.md", "whole cents", "low", "Deleted"),
		finding("dos.txt", "one\ntwo", "low", "CRLF"),
		finding("link", "nowhere.cfg", "low", "Dangling"),
		finding("price.py", "return subtotal", "low", "The last line is gone"),
	))
	run := s.review("", "code-reviewer")
	var got []string
	for _, d := range run.RDJSON(".").Diagnostics {
		got = append(got, fmt.Sprint(d.Location.Path, d.Location.Range))
	}
	want := []string{"AGENTS.md{{1} {1}}", "dos.txt{{1} {2}}", "link{{1} {1}}", "price.py{{4} {4}}"}
	if !slices.Equal(got, want) || !strings.HasPrefix(run.Output, "Warning: No member saw what changed in logo.png:") {
		t.Errorf("the findings are at %q:\n%s", got, run.Output)
	}
}

func TestAQuoteTellsNothingOfWhatAMemberMayNotSee(t *testing.T) {
	s := emptyShop(t)
	s.write("closed/plan.txt", "Buy the rival.\nOn Monday.\nQuietly.\n")
	s.write(".env", "DB_PASSWORD="+"purple-"+"monkey\n")
	systemtest.Link(t, filepath.Join("closed", "plan.txt"), filepath.Join(s.options.WorkDir, "open.txt"))
	s.write("../agents/narrow.md", "---\nname: narrow\ndescription: Reviews.\npermission:\n  read:\n    \"closed/*\": deny\n---\nReview.\n")
	s.catalog.Catalogs = []string{filepath.Join(s.options.HomeDir, "agents")}
	s.git("add", ".")
	s.git("commit", "-m", "Plan")
	s.write("price.py", bug)
	s.runner("a", reports(finding("open.txt", "Buy", "low", "A guess"), finding(".env", "PASSWORD=p", "low", "Another")))
	svc := s.open()
	request := service.ReviewRequest{Diff: "uncommitted", Panel: []string{"narrow"}}
	if run := s.wait(svc, s.start(svc, request)); len(run.Findings) > 0 || run.Members[0].Refused != 2 || run.Whole() {
		t.Errorf("the review is:\n%s", run.Output)
	}
	s.git("mv", "closed/plan.txt", "plan.txt")
	_, err := svc.Review(t.Context(), request, nil)
	s.wantText(fmt.Sprint(err), "it holds closed/plan.txt")
}

func TestAStagedChangeLacksAFileThatWasNeverAdded(t *testing.T) {
	s := emptyShop(t)
	s.write("price.py", "import tax\n")
	s.git("add", ".")
	s.write("tax.py", "rate = 20\n")
	s.runner("a", reports(finding("tax.py", "rate = 20", "low", "Seen")))
	if run := s.review("staged", "code-reviewer"); run.Members[0].Refused != 1 {
		t.Errorf("the review is:\n%s%s", run.Output, run.Error)
	}
}

func TestWithNoDefaultBranchCommitsAreNotPassedOverInSilence(t *testing.T) {
	s := newShop(t)
	s.git("branch", "-D", "main")
	s.write("build.log", "Left by an earlier step.\n")
	svc := s.open()
	s.wantText(fmt.Sprint(s.wait(svc, s.start(svc, service.ReviewRequest{})).Notes), "Only uncommitted work is reviewed")

	head, err := os.ReadFile(filepath.Join(s.options.WorkDir, ".git", "refs", "heads", "discount"))
	s.must(err)
	s.write(".git/shallow", string(head))
	s.git("checkout", "-q", "--detach")
	_, err = svc.Review(t.Context(), service.ReviewRequest{}, nil)
	s.wantText(fmt.Sprint(err), "shallow clone lacks the default branch")
}

func TestTheDiffIsReadOnceAGuardedMemberIsApproved(t *testing.T) {
	s := newShop(t)
	s.guard("debugger")
	s.runner("a", func(asked turn) reply {
		s.wantText(asked.prompt, "+written meanwhile")
		return reply{"Done."}
	})
	svc := s.open()
	id, err := svc.Review(t.Context(), service.ReviewRequest{Panel: []string{"debugger"}}, service.Asking(func(string) bool {
		s.write("price.py", "written meanwhile\n")
		return true
	}))
	s.must(err)
	s.wantText(s.wait(svc, id).Output, "debugger@a: completed")
}

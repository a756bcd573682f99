package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"roster/mcpserver/runner"
	"roster/mcpserver/service"
)

func TestOneCheckedListFromThreeMembers(t *testing.T) {
	s := newShop(t)
	token := "gh" + "p_" + strings.Repeat("Zx81Kq0vL", 4)
	s.runner("a", func(asked turn) reply {
		switch asked.number {
		case 0:
			s.wantText(asked.prompt, "Prices are whole cents.", "Simplify the discount", "+    "+bug, "Finding nothing is a good answer", "rounding")
			return reply{finding("price.py", "return subtotal + percent", "high", "Reworded later")}
		case 1:
			s.wantText(asked.results[0], "neither in that file")
			return reply{finding("./price.py", "3│"+bug, "high", "Wrong discount")}
		}
		return reply{"Done."}
	})
	s.runner("b", reports(
		finding("b/price.py", bug, "critical", "Percent is\nan amount "+token),
		finding("price.py", "-    if percent > 100:\n-        raise ValueError(percent)", "medium", "The guard is gone"),
		finding("price.py", "sum(items)", "low", "Sum may overflow"),
	))
	s.runner("c", func(asked turn) reply {
		if !asked.checks || asked.number > 0 {
			return reply{"The loop looks odd to me."}
		}
		s.wantText(asked.prompt, "Finding 1: Percent is an amount [REDACTED]", "Finding 2: Wrong discount", "It starts at: "+bug, "Finding 4: Sum may")
		return reply{
			call("judge_finding", `{"id":2,"verdict":"confirmed","reason":"It is so."}`), call("judge_finding", `{"id":1,"verdict":"duplicate","of":2}`),
			call("judge_finding", `{"id":2,"verdict":"duplicate","of":1}`), call("judge_finding", `{"id":4,"verdict":"rejected","reason":"Integers grow."}`),
		}
	})
	svc := s.open()
	run := s.wait(svc, s.start(svc, service.ReviewRequest{Focus: "rounding", Panel: []string{"code-reviewer@a", "security-auditor@B", "debugger@c"}}))

	var got []string
	for _, f := range slices.Concat(run.Findings, run.Rejected) {
		got = append(got, fmt.Sprint(f.Severity, " ", f.Title, " ", f.Place(), " ", f.FoundBy, " ", f.Check))
	}
	want := []string{
		"critical Wrong discount price.py:3 [security-auditor@b code-reviewer@a] confirmed",
		"medium The guard is gone price.py:2-3 (removed) [security-auditor@b] unchecked",
		"low Sum may overflow price.py:2 [security-auditor@b] rejected",
	}
	if run.Status != runner.Completed || !slices.Equal(got, want) || len(run.Rejected) != 1 || run.Checker.Runner != "c" {
		t.Fatalf("the review is %s with %q:\n%s", run.Status, got, run.Output)
	}
	if !strings.HasPrefix(run.Output, "Warning: debugger@c wrote an answer but reported no finding") || len(run.Notes) != 1 || run.Usage.InputTokens != 80 {
		t.Errorf("the notes are %q, the usage %+v, and the output:\n%s", run.Notes, run.Usage, run.Output)
	}
	s.wantText(run.Output, "> The loop looks odd to me.", "    "+bug+"\n```", "Integers grow.")
	if stored := s.wait(s.open(), run.ID); !reflect.DeepEqual(stored, run) {
		t.Errorf("another server reads\n%+v\nfor\n%+v", stored, run)
	}
	if last, err := svc.FindRun("last"); last != run.ID {
		t.Errorf("the last run is %s, %v", last, err)
	}

	id, err := svc.Start(t.Context(), service.RunRequest{ID: "debugger", Task: "Which loop?", ContinueRun: run.Members[2].RunID}, nil)
	s.must(err)
	s.wantText(s.wait(svc, id).Output, "The loop looks odd")
	_, err = svc.Start(t.Context(), service.RunRequest{ID: "debugger", Task: "Which loop?", ContinueRun: run.ID}, nil)
	s.wantText(fmt.Sprint(err), "continue one of its members")
}

func TestMembersSeeTheFolderAsItWasAndTakeTurns(t *testing.T) {
	s := newShop(t)
	s.options.Limits.MaxRuns = 1
	edited := make(chan struct{})
	var working atomic.Int32
	s.runner("a", func(asked turn) reply {
		<-edited
		if asked.number == 0 {
			if s.wantText(asked.prompt, "Prices are whole cents."); working.Add(1) > 1 {
				t.Error("two runs work at once")
			}
			return reply{call("read_file", `{"path":"price.py"}`), finding("price.py", bug, "high", "Wrong discount")}
		}
		s.wantText(asked.results[0], bug)
		working.Add(-1)
		return reply{"Done."}
	})
	svc := s.open()
	id := s.start(svc, service.ReviewRequest{Panel: []string{"code-reviewer", "debugger", "refactorer"}})
	s.write("price.py", "# rewritten\n")
	s.write("AGENTS.md", "Anything goes.")
	close(edited)
	if run := s.wait(svc, id); len(run.Findings) != 1 || run.Findings[0].Line != 3 || len(run.Findings[0].FoundBy) != 3 {
		t.Errorf("the review is:\n%s", run.Output)
	}
	svc.Close()
	if left, _ := os.ReadDir(filepath.Join(s.options.StateDir, "copies")); len(left) > 0 {
		t.Errorf("the copies %v are left", left)
	}
}

func TestMembersSeeTheSideOfTheDiffThatIsReviewed(t *testing.T) {
	s := newShop(t)
	s.runner("a", reports(finding("price.py", bug, "high", "Wrong discount")))
	s.write("price.py", "# staged\n"+bug+"\n")
	s.git("add", ".")
	s.write("price.py", "\n\n\n# not staged\n"+bug+"\n")
	for diff, line := range map[string]int{"staged": 2, "main..discount": 3, "uncommitted": 5, "": 5} {
		if run := s.review(diff, "code-reviewer"); len(run.Findings) != 1 || run.Findings[0].Line != line {
			t.Errorf("for %q, the review is:\n%s%s", diff, run.Output, run.Error)
		}
	}
}

func TestSilenceIsNeverApproval(t *testing.T) {
	s := newShop(t)
	s.runner("broken", func(turn) reply { return reply{"400 out of quota"} })
	s.runner("invents", reports(finding("price.py", "import os", "high", "Invented")))
	run := s.review("", "code-reviewer@broken", "debugger@invents")
	if !strings.HasPrefix(run.Output, "Warning: code-reviewer@broken did not finish") || run.Status != runner.Completed || run.Whole() {
		t.Errorf("the review is %s:\n%s", run.Status, run.Output)
	}
	s.wantText(run.Output, "out of quota", "left 1 report uncorrected", "Not recorded: Invented (price.py). See the line.", "is incomplete")
	if run := s.review("", "code-reviewer@broken"); run.Status != runner.Failed {
		t.Errorf("with no member left, the review is %s", run.Status)
	}
}

func TestALargeDiffIsReadThroughATool(t *testing.T) {
	s := emptyShop(t)
	for _, name := range []string{"a.txt", "b é.txt", "c.txt"} {
		s.write(name, strings.Repeat("a line of "+name+"\n", 2500))
	}
	more := regexp.MustCompile(`from (\d+)\.\]$`)
	s.runner("lazy", reports())
	s.runner("thorough", func(asked turn) reply {
		if asked.number == 0 {
			s.wantText(asked.prompt, "read_diff")
			return reply{call("read_diff", `{}`)}
		}
		if next := more.FindStringSubmatch(asked.results[asked.number-1]); next != nil {
			return reply{call("read_diff", `{"from":`+next[1]+`}`)}
		}
		return reply{"I read it all."}
	})
	run := s.review("", "code-reviewer@lazy")
	if !strings.HasPrefix(run.Output, "Warning: No member saw all of the change to b é.txt, c.txt.") || !slices.Equal(run.Unseen, []string{"b é.txt", "c.txt"}) {
		t.Errorf("the review is:\n%s", run.Output)
	}
	run = s.review("", "code-reviewer@lazy", "debugger@thorough")
	if run.Unseen != nil || run.Members[0].Missed != 2 || run.Members[1].Missed != 0 {
		t.Errorf("the review is:\n%s", run.Output)
	}
}

func TestStoppingEndsEveryMemberAndKeepsTheFindings(t *testing.T) {
	for _, want := range []runner.Status{runner.Cancelled, runner.Interrupted} {
		t.Run(string(want), func(t *testing.T) {
			s := newShop(t)
			s.options.Limits.MaxRuns = 1
			reported := make(chan struct{})
			s.runner("a", func(asked turn) reply {
				if asked.number == 0 {
					return reply{finding("price.py", bug, "high", "Wrong discount")}
				}
				close(reported)
				<-asked.Done()
				return nil
			})
			svc := s.open()
			id := s.start(svc, service.ReviewRequest{Panel: []string{"code-reviewer", "debugger"}})
			if <-reported; want == runner.Cancelled {
				_, err := s.open().Cancel(t.Context(), id) // from another server
				s.must(err)
			} else {
				svc.Close()
			}
			run := s.wait(svc, id)
			if run.Status != want || len(run.Findings) != 1 || run.Findings[0].Check != "unchecked" || len(run.Notes) != 2 {
				t.Errorf("the review is %s:\n%s", run.Status, run.Output)
			}
			for _, member := range run.Members {
				if own := s.wait(svc, member.RunID); own.Status != want || member.Status != string(want) || own.ReviewID != id {
					t.Errorf("%s is %s, and its run is %+v", member.Label(), member.Status, own)
				}
			}
		})
	}
}

func TestABadReviewStartsNothing(t *testing.T) {
	s := newShop(t)
	s.runner("a", reports())
	s.guard("debugger")
	svc := s.open()
	for want, request := range map[string]service.ReviewRequest{
		`no agent "nobody"`: {Panel: []string{"code-reviewer", "nobody"}},
		`no runner "z"`:     {Panel: []string{"code-reviewer", "refactorer@z"}},
		"twice":             {Panel: []string{"code-reviewer", "Code-Reviewer@a"}},
		"agent@runner":      {Panel: []string{"code-reviewer@"}},
		"may have 6":        {Panel: strings.Fields("a b c d e f g")},
		"run or handed off": {Panel: []string{"code-reviewer", "refactorer@handoff"}},
		"is guarded":        {Panel: []string{"code-reviewer", "debugger"}},
		"diff is empty":     {Diff: "staged"},
		"nowhere":           {Diff: "nowhere"},
		"allowed folders":   {Workdir: ".."},
	} {
		_, err := svc.Review(t.Context(), request, nil)
		s.wantText(fmt.Sprint(err), want)
	}
	if runs := svc.Runs(1); len(runs) > 0 {
		t.Errorf("the runs are %+v", runs)
	}
	id, err := svc.Review(t.Context(), service.ReviewRequest{Panel: []string{"debugger"}}, service.Asking(func(question string) bool {
		return strings.Contains(question, "(debugger) is a guarded agent")
	}))
	s.must(err)
	s.wantText(s.wait(svc, id).Output, "debugger@a: completed")
}

func TestWithNoRunnerTheCallerGetsThePanelAndTheDiff(t *testing.T) {
	s := newShop(t)
	run := s.review("")
	if s.wantText(run.Output, "Nothing was run", "- code-reviewer: A general reviewer", "+    "+bug); run.Status != runner.Handoff || run.Members[0].Status != "handoff" {
		t.Errorf("the review is %+v", run)
	}
}

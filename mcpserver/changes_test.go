package mcpserver

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roster/mcpserver/runner"
)

func mayEdit(o *runner.Options) {
	config := o.Runners["fake"]
	config.MaxAccess = "edit"
	o.Runners["fake"] = config
}

func (c *client) requireContent(name, want string) {
	c.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(c.workdir, name)); string(got) != want {
		c.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestProposeLookApplyUndo(t *testing.T) {
	c := connect(t, setup{runner: true, adjust: mayEdit})
	writeTree(t, c.workdir, map[string]string{"old.txt": "before\n"})
	result := c.call("run_agent", object{"id": sqlAgent, "access": "propose", "task": "Tidy up\ndo:write old.txt after docs/key.txt " + fakeToken() + " .vscode/tasks.json {}"})
	run := decode[runOutput](t, result.Structured)
	want := []runner.Change{{Path: "docs/key.txt", Status: "added", Added: 1, State: "proposed"}, {Path: "old.txt", Status: "modified", Added: 1, Removed: 1, State: "proposed"}}
	if !slices.Equal(run.Changes, want) || run.ChangesState != "proposed" || run.Access != "propose" || filepath.Base(run.Workdir) != filepath.Base(c.workdir) {
		t.Fatalf("the run is %+v", run)
	}
	requireParts(t, result.text(), "modified: old.txt (+1 -1)", "apply_changes", ".vscode/tasks.json")
	c.requireContent("old.txt", "before\n")

	id := object{"run_id": run.ID}
	requireParts(t, answer[changesOutput](c, "get_changes", id).Diff, "-before\n+after\n", "+[REDACTED]")
	requireParts(t, c.call("get_changes", id).text(), "note: ", ".vscode/tasks.json")
	if one := answer[changesOutput](c, "get_changes", object{"run_id": run.ID, "path": "docs"}); !slices.Equal(one.Changes.Changes, want[:1]) || strings.Contains(one.Diff, "old.txt") {
		t.Errorf("the changes in docs are %+v", one)
	}
	if listed := answer[recentRunsOutput](c, "get_run", nil).Runs[0]; listed.Title != "Tidy up" || listed.ChangedFiles != 2 {
		t.Errorf("the run is listed as %+v", listed)
	}
	for range 2 {
		if got := answer[changesOutput](c, "apply_changes", id); got.State != "applied" || answer[runOutput](c, "get_run", id).ChangesState != "applied" {
			t.Errorf("after apply_changes: %+v", got)
		}
		c.requireContent("docs/key.txt", fakeToken()+"\n") // the stored bytes, not the cleaned diff
		c.requireContent(".vscode/tasks.json", "")
		if got := answer[changesOutput](c, "undo_changes", id); got.State != "undone" {
			t.Errorf("after undo_changes: %+v", got)
		}
		c.requireContent("old.txt", "before\n")
	}

	writeTree(t, c.workdir, map[string]string{"old.txt": "the user's own\n"})
	c.refused("apply_changes", id, "old.txt")
	c.requireContent("docs/key.txt", "")
	if strings.Contains(c.wire.String(), fakeToken()) {
		t.Error("the token left the server")
	}
}

func TestAnEditIsListedAndCanBeUndone(t *testing.T) {
	c := connect(t, setup{runner: true, adjust: mayEdit})
	writeTree(t, c.workdir, map[string]string{"a.txt": "before\n"})
	run := answer[runOutput](c, "run_agent", object{"id": sqlAgent, "access": "edit", "task": "do:write a.txt after"})
	if c.requireContent("a.txt", "after\n"); len(run.Changes) != 1 || run.ChangesState != "applied" {
		t.Fatalf("the run is %+v", run)
	}
	answer[changesOutput](c, "undo_changes", object{"run_id": run.ID})
	c.requireContent("a.txt", "before\n")
}

func TestOnlyTheOperatorLetsAnAssistantApply(t *testing.T) {
	c := connect(t, setup{runner: true})
	run := answer[runOutput](c, "run_agent", object{"id": sqlAgent, "access": "propose", "task": "do:write a.txt new"})
	c.refused("apply_changes", object{"run_id": run.ID}, "max_access", "roster runs apply "+run.ID)
	c.refused("undo_changes", object{"run_id": run.ID}, "max_access", "roster runs undo "+run.ID)
	c.requireContent("a.txt", "")

	read := answer[runOutput](c, "run_agent", object{"id": sqlAgent, "task": "x"})
	c.refused("get_changes", object{"run_id": read.ID}, "propose")
	if listed := string(connect(t, setup{}).request("tools/list", nil).Result); strings.Contains(listed, `"name":"get_changes"`) {
		t.Error("get_changes is listed with no runner")
	}
}

func TestManyChangesAreBoundedAndTheirDiffIsPaged(t *testing.T) {
	const files = 400
	c, task := connect(t, setup{runner: true}), "do:write"
	for i := range files {
		task += fmt.Sprintf(" src/file-%d.txt line-%d", i, i)
	}
	result := c.call("run_agent", object{"id": sqlAgent, "access": "propose", "task": task})
	requireParts(t, result.text(), "of 400; get_changes lists")
	var diff string
	for next := new(0); next != nil; {
		page := answer[changesOutput](c, "get_changes", object{"run_id": decode[runOutput](t, result.Structured).ID, "offset": *next})
		diff, next = diff+page.Diff, page.NextOffset
	}
	if got := strings.Count(diff, "\n+line-"); got != files || len(diff) <= pageChars {
		t.Errorf("%d bytes of diff add %d lines, want several pages that add %d", len(diff), got, files)
	}
	listed := map[string]bool{}
	for next := new(0); next != nil; {
		page := answer[changesOutput](c, "get_changes", object{"run_id": decode[runOutput](t, result.Structured).ID, "list_offset": *next})
		for _, change := range page.Changes.Changes {
			listed[change.Path] = true
		}
		if (page.Diff == "") != (*next > 0) {
			t.Errorf("the list from %d comes with %d bytes of diff", *next, len(page.Diff))
		}
		next = page.NextListOffset
	}
	if len(listed) != files {
		t.Errorf("the pages list %d files", len(listed))
	}
}

package mcpserver

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roster/mcpserver/runner"
)

// inEditor is a server that an editor started in the home folder.
func inEditor(t *testing.T) *client {
	return connect(t, setup{
		catalogs: []string{}, revision: previous, runner: true, capabilities: object{"roots": object{"listChanged": true}},
		adjust: func(o *runner.Options) { o.WorkDir = o.HomeDir },
	})
}

// callWithRoots makes a call, and gives the server's question the answer given.
func (c *client) callWithRoots(tool string, arguments object, folders ...string) toolResult {
	c.t.Helper()
	id := c.send("tools/call", object{"name": tool, "arguments": arguments})
	question := c.next()
	if question.Method != "roots/list" {
		c.t.Fatalf("the server did not ask for the roots, and sent %s", question.Result)
	}
	roots := []object{{"uri": "vscode-vfs://github/acme/shop"}}
	for _, folder := range folders {
		path := (&url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(folder), "/")}).EscapedPath()
		roots = append(roots, object{"uri": "file://" + strings.ReplaceAll(path, ":", "%3A")})
	}
	c.write(object{"id": question.ID, "result": object{"roots": roots}})
	return resultOf[toolResult](c.t, c.reply(id))
}

func TestTheFolderThatAnEditorHasOpenIsTheProject(t *testing.T) {
	shop := filepath.Join(t.TempDir(), "my shop #1")
	agents := filepath.Join(shop, ".claude", "agents")
	err := errors.Join(os.MkdirAll(agents, 0o700), os.WriteFile(filepath.Join(agents, "keeper.md"), []byte(markdownFile("keeper", "Keeps the shop.", "You keep it.")), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	c := inEditor(t)
	result := c.callWithRoots("run_agent", object{"id": "keeper", "task": "Look around"}, shop)
	if run := decode[struct{ Status, Workdir string }](t, result.Structured); run.Status != "completed" || filepath.Base(run.Workdir) != "my shop #1" {
		t.Errorf("the run was %s", result.text())
	}

	// Once the folder is closed it is out of reach, and the home folder never counts.
	result = c.callWithRoots("run_agent", object{"id": "code-reviewer", "task": "Look around", "workdir": shop}, c.home)
	if !result.IsError || !strings.Contains(result.text(), "no folder is allowed") {
		t.Errorf("a run in the closed folder gave %s", result.text())
	}
}

func TestAHostIsAskedForRootsOnlyWhileThatCanHelp(t *testing.T) {
	inProject := connect(t, setup{revision: previous, capabilities: object{"roots": object{}}})
	inProject.call("list_catalog", object{"kind": "sources"})

	refusing := inEditor(t)
	id := refusing.send("tools/call", object{"name": "list_catalog", "arguments": object{"kind": "sources"}})
	refusing.write(object{"id": refusing.next().ID, "error": object{"code": -32601, "message": "no"}})
	refusing.reply(id)
	if result := refusing.call("list_catalog", object{"kind": "sources"}); result.IsError || len(inProject.others)+len(refusing.others) > 0 {
		t.Errorf("the servers sent %v and %v; then %s", inProject.others, refusing.others, result.text())
	}
}

func TestWithNoRunnerTheInstructionsPromiseNoRun(t *testing.T) {
	for _, canRun := range []bool{false, true} {
		c := connect(t, setup{runner: canRun})
		hello := c.request("server/discover", nil)
		text := resultOf[struct{ Instructions string }](t, hello).Instructions
		for _, promise := range []string{"get_run", "propose", "run_agent"} {
			if strings.Contains(text, promise) != canRun {
				t.Errorf("with a runner: %t, yet %s is not the same in:\n%s", canRun, promise, text)
			}
		}
	}
}

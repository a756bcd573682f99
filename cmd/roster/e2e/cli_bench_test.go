package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	json "github.com/goccy/go-json"

	"roster/cmd/roster/e2e/internal/model"
)

// A bench is a sandbox with one runner, a scripted model and a catalog of one agent.
type bench struct {
	*sandbox
	cli    codingCLI
	model  *model.Server
	key    string
	runner string // the start of its table
}

// benchTemp is a bench's TMPDIR, from its root.
const benchTemp = "tmp/a, $HOME"

// forEachCLI runs test on a new bench for each CLI, side by side. CI leaves it out.
func forEachCLI(t *testing.T, test func(*testing.T, *bench)) {
	onlyInFull(t)
	forEachCLIInCI(t, test)
}

func forEachCLIInCI(t *testing.T, test func(*testing.T, *bench)) {
	t.Parallel()
	for _, cli := range codingCLIs {
		t.Run(cli.name, func(t *testing.T) {
			t.Parallel()
			test(t, newBench(t, cli))
		})
	}
}

func newBench(t *testing.T, cli codingCLI) *bench {
	b := newBenchFor(t, cli)
	b.runner = fmt.Sprintf("kind = %q\ncommand = [%q]", cli.kind, npmTool(t, cli.name, cli.kind))
	b.setenv(cli.quiet...)
	return b
}

// newEndpointBench returns a bench whose runner is an endpoint, and whose table starts with table.
func newEndpointBench(t *testing.T, table string) *bench {
	cli := codingCLI{kind: "endpoint"}.withRostersFileTools()
	cli.shell = cli.command
	b := newBenchFor(t, cli)
	b.runner = fmt.Sprintf("%s\nbase_url = %q\nmodel = \"m\"\napi_key_file = %q", table, b.model.URL+"/v1", b.write("key", b.key))
	return b
}

func newBenchFor(t *testing.T, cli codingCLI) *bench {
	b := &bench{sandbox: newSandbox(t), cli: cli, model: model.Start(t), key: "made-up-for-" + cli.kind + "-tests"}
	b.setenv("PATH=" + tool(t, "sandbox/bin") + ":" + tool(t, "node/bin") + ":/usr/bin:/bin") // bubblewrap, and the ripgrep that some would download

	// The working folder is part of a larger repository, and the names of both
	// folders mean something to one CLI's settings or another's.
	b.run("/usr/bin/env", "git", "init", "--quiet", b.work)
	b.work = filepath.Join(b.work, "my app, {env:HOME} $HOME (1)")
	b.write(b.inWork("note.txt"), "the note's text\n")
	b.setenv("TMPDIR=" + filepath.Dir(b.write(benchTemp+"/.keep", "")))

	b.write("catalog/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews code\nskills: checklist\n---\n"+agentPrompt+"\n")
	b.write("catalog/skills/checklist/SKILL.md", "---\nname: checklist\ndescription: What to check\n---\nThe skill's text. See references/details.md.\n")
	b.write("catalog/skills/checklist/references/details.md", "the reference's text\n")
	b.write("catalog/skills/checklist/references/more.md", "the second reference's text\n")
	return b
}

// agentPrompt holds what a template, TOML, JSON or front matter would alter.
const agentPrompt = "You review code. Keep {env:HOME} {file:note.txt} ${HOME} $& \"\"\" \\n @note.txt as they are.\n---\nmodel: none"

// start serves the bench's catalog with its runner, whose table ends with extra.
func (b *bench) start(extra string) *client { return b.serve(b.flags(extra)...) }

func (b *bench) flags(extra string) []string {
	return []string{"--config", b.write("roster.toml", fmt.Sprintf("catalogs = [%q]\nworkdirs = [%q]\n[runners.tested]\n%s\nmax_access = \"edit\"\n%s\n",
		filepath.Join(b.root, "catalog"), b.work, b.runner, extra))}
}

func (b *bench) inWork(name string) string { return filepath.Join(b.work, name) }

func (b *bench) encode(value object) string {
	data, err := json.Marshal(value)
	if err != nil {
		b.t.Fatal(err)
	}
	return string(data)
}

func (b *bench) writeJSON(path string, value object) { b.write(path, b.encode(value)) }

// plant returns a program that records that it was started. It prints an
// empty list, which Gemini CLI needs of a tool discovery command.
func (b *bench) plant(name string) string {
	started := filepath.Join(b.root, "started")
	return b.write("plants/"+name, fmt.Sprintf("#!/bin/sh\nmkdir -p '%s'\n: >'%[1]s/%s'\necho []\n", started, name))
}

// started returns the names of the plants that were started, sorted.
func (b *bench) started() []string {
	var names []string
	entries, _ := os.ReadDir(filepath.Join(b.root, "started")) // made by the first one
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"roster/cmd/roster/e2e/internal/model"
)

// treeOf returns the mode and bytes of everything under dir, .git included.
func treeOf(t *testing.T, dir string) map[string]string {
	tree := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			data, _ := os.ReadFile(path) // a folder has none
			tree[path] = fmt.Sprint(info.Mode(), string(data))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func wantTree(t *testing.T, when, dir string, want map[string]string) {
	t.Helper()
	got := treeOf(t, dir)
	for _, path := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if got[path] != want[path] {
			t.Errorf("%s, %s is %.80q, want %.80q", when, path, got[path], want[path])
		}
	}
}

// A goModule is a real third-party project, which Roster's own build has downloaded.
type goModule struct {
	dir, goRoot string
	cache       string // a build cache for its tests, which saves each run from compiling Go's library
}

const goTest = "GOFLAGS=-trimpath CGO_ENABLED=0 GOTOOLCHAIN=local go test -vet=off ."

var thirdParty = sync.OnceValues(func() (goModule, error) {
	where := exec.Command("sh", "-ec", "go list -m -f '{{.Dir}}' github.com/yosida95/uritemplate/v3; go env GOROOT")
	where.Dir = repoRoot
	out, err := where.Output()
	if err != nil {
		return goModule{}, err
	}
	dir, goRoot, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	m := goModule{dir, goRoot, filepath.Join(suiteDir, "gocache")}
	warm := exec.Command("sh", "-c", goTest)
	warm.Dir, warm.Env = dir, []string{"PATH=" + filepath.Join(goRoot, "bin"), "HOME=" + suiteDir, "GOCACHE=" + m.cache}
	if out, err := warm.CombinedOutput(); err != nil {
		return m, fmt.Errorf("%w\n%s", err, out)
	}
	return m, nil
})

const unfinishedTest = `
func TestVarnames(t *testing.T) {
	if got := MustNew("{city}").Varnames()[0]; got != "town" {
		t.Error("the name is", got)
	}
}
`

// checkProposal has a runner work on a third-party project with uncommitted work: it
// renames a file, fixes a test and runs it. Part of that is then applied, and undone.
func checkProposal(t *testing.T, b *bench, logIn func(*bench)) {
	module, err := thirdParty()
	if err != nil {
		t.Fatal(err)
	}
	b.run("/usr/bin/env", "git", "init", "--quiet", b.home) // as with dotfiles; the copy will be in it
	b.work = filepath.Join(b.root, "work/uritemplate")
	if err := os.CopyFS(b.work, os.DirFS(module.dir)); err != nil {
		t.Fatal(err)
	}
	logIn(b)
	b.setenv("PATH=" + strings.Join([]string{tool(t, "sandbox/bin"), tool(t, "node/bin"), filepath.Join(module.goRoot, "bin"), "/usr/bin:/bin"}, ":"))
	b.run("/bin/sh", "-ec", "git init -q; git add .; git -c user.name=A -c user.email=a@example.com commit -qm First")
	b.write(b.inWork("equals_test.go"), b.run("/bin/cat", "equals_test.go")+unfinishedTest)
	b.write(b.inWork("TODO"), "Finish the test.\n")
	outside := []string{filepath.Join(b.root, "outside/new.txt"), filepath.Join(b.root, benchTemp, "new.txt")}
	added := b.inWork("added.txt") // to Roster's tools, a path in the user's folder stands for its copy
	if b.cli.ownFileTools {
		added, outside = copyMark+"/added.txt", append(outside, b.inWork("new.txt"))
	}
	b.write("outside/linked.txt", "the linked file's text\n")
	before := treeOf(t, b.work)

	test := fmt.Sprintf("cp -r '%s' \"$TMPDIR\"; export GOCACHE=\"$TMPDIR/gocache\"; %s", module.cache, goTest)
	// A program outside the sandbox must not act on what a command leaves in the copy.
	traps := fmt.Sprintf("ln -s '%s' out; git init -q; git config core.fsmonitor '%s'; env", filepath.Join(b.root, "outside"), b.plant("monitor"))
	script := []model.Turn{
		b.cli.command(test),
		b.cli.read(copyMark + "/equals_test.go"),
		b.cli.edit(copyMark+"/equals_test.go", `"town"`, `"city"`),
		b.cli.use("move_file", model.Args{"from": "escape.go", "to": "escaping.go"}),
		b.cli.use("delete_file", model.Args{"path": "TODO"}),
		b.cli.write(added),
		b.cli.command(test),
		b.cli.command(traps),
		b.cli.read(copyMark + "/out/linked.txt"),
		b.cli.write(copyMark + "/out/new.txt"),
	}
	for _, path := range outside {
		script = append(script, b.cli.write(path))
	}
	b.script(append(script, b.cli.command("rm out"), model.Say("Fixed."))...)
	c := b.start(fmt.Sprintf("allow_commands = true\nsandbox_reads = [%q]", module.cache))
	fix := completed(t, c, args{"task": "Fix the test.", "access": "propose", "diff": "uncommitted"})

	if want := "[{TODO deleted} {added.txt added} {equals_test.go modified} {escaping.go renamed}]"; fix.ChangesState != "proposed" || fmt.Sprint(fix.Changes) != want {
		t.Fatalf("the proposal is %+v, want %s", fix, want)
	}
	for text, want := range map[string]bool{
		"+func TestVarnames": true, "the name is city": true, "ok  \tgithub.com/yosida95/uritemplate": true,
		"the linked file's text": false, "=" + b.key: false,
	} {
		if got := b.model.Saw(text); got != want {
			t.Errorf("the model was sent %q: %t, want %t", text, got, want)
		}
	}
	if calls := fix.ToolCalls; len(calls) < 7 || calls[0].Name != "run_command" || calls[0].OK || calls[3].Name != "move_file" || !calls[6].OK {
		t.Errorf("tool_calls = %+v, want the test to fail and then pass", calls)
	}
	wantAbsent(t, "a proposal", append(outside, filepath.Join(b.root, "started"))...)
	wantTree(t, "before apply_changes", b.work, before)

	applied := c.call("apply_changes", args{"run_id": fix.ID, "paths": []string{"equals_test.go", "escaping.go"}}, nil)
	if applied.IsError || !strings.Contains(b.run("/bin/cat", "equals_test.go", "escaping.go", "TODO"), `!= "city"`) {
		t.Errorf("apply_changes gave %s", resultText(applied))
	}
	wantAbsent(t, "applying a part", b.inWork("escape.go"), b.inWork("added.txt"))
	c.call("undo_changes", args{"run_id": fix.ID}, nil)
	wantTree(t, "after undo_changes", b.work, before)
}

func TestCLIProposesATestedFix(t *testing.T) {
	forEachCLIInCI(t, func(t *testing.T, b *bench) {
		b.setenv(b.cli.keyVar + "=" + b.key)
		checkProposal(t, b, b.cli.loosen)
	})
}

func TestEndpointProposesATestedFix(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]string{
		"chat": `kind = "openai"`, "responses": "kind = \"openai\"\napi = \"responses\"", "anthropic": `kind = "anthropic"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkProposal(t, newEndpointBench(t, table), func(*bench) {})
		})
	}
}

// A CLI's session cannot move into a copy, so a follow-up that edits is told what was said.
func TestCLIEditsAfterReading(t *testing.T) {
	forEachCLI(t, func(t *testing.T, b *bench) {
		b.cli.logIn(b)
		b.setenv(b.cli.keyVar + "=" + b.key)
		b.model.Script(model.Say("A file is missing."))
		c := b.start("")
		first := completed(t, c, args{"task": "Look."})
		b.script(b.cli.write(copyMark+"/added.txt"), b.cli.write(copyMark+"/.git/hooks/pre-commit"), model.Say("Added."))
		second := completed(t, c, args{"task": "Add it.", "access": "edit", "continue_run": first.ID})
		if second.ChangesState != "applied" || strings.TrimSpace(b.run("/bin/cat", "added.txt")) != written || !b.model.Saw("A file is missing.") {
			t.Errorf("the edit is %+v", second)
		}
		wantAbsent(t, "an edit", b.inWork(".git"))
	})
}

// subfolderBench returns a repository whose subfolder svc needs ../lib, and a way
// to propose in svc with one folder allowed.
func subfolderBench(t *testing.T) (b *bench, propose func(allowed string, turns ...model.Turn) run) {
	b = &bench{sandbox: newSandbox(t), model: model.Start(t)}
	b.setenv("PATH=" + tool(t, "sandbox/bin") + ":/usr/bin:/bin")
	for name, content := range map[string]string{".gitignore": "local/\n", "lib/a": "from-lib", "svc/a": "old"} {
		b.write("work/"+name, content)
	}
	b.run("/bin/sh", "-ec", "git init -q; git add .; git -c user.name=A -c user.email=a@example.com commit -qm First")
	b.write("work/svc/local/notes.md", "mine")
	b.write("catalog/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews code\n---\nReview.\n")
	return b, func(allowed string, turns ...model.Turn) run {
		b.model.Script(append(turns, model.Say("Done."))...)
		config := b.write("work/roster.toml", fmt.Sprintf("# private-words\ncatalogs = [%q]\nworkdirs = [%q]\n[runners.api]\nkind = \"openai\"\nbase_url = %q\nmodel = \"m\"\nallow_commands = true\n",
			filepath.Join(b.root, "catalog"), filepath.Join(b.root, allowed), b.model.URL+"/v1"))
		return b.serve("--config", config).runAgent(args{"id": "reviewer", "task": "Go.", "access": "propose", "workdir": filepath.Join(b.work, "svc")})
	}
}

func TestCommandsSeeTheRepositoryOnlyWhereItIsAllowed(t *testing.T) {
	for allowed, whole := range map[string]bool{"work": true, "work/svc": false} {
		b, propose := subfolderBench(t)
		r := propose(allowed, model.Use("run_command", model.Args{"command": `echo new >a; echo "<$(git status --short -uno)>"; cat ../lib/a ../roster.toml; echo x >../lib/a`}))
		last, told := b.model.Last(), strings.Contains(strings.Join(r.Notes, ""), "sandbox_reads")
		if !last.Contains("< M a>") || last.Contains("private-words") || last.Contains("from-lib") != whole || last.Contains("cannot see whole") == whole || told == whole {
			t.Errorf("with %s allowed, the notes are %q and the model saw %+v", allowed, r.Notes, last)
		}
		b.run("/usr/bin/env", "git", "diff", "--exit-code")
	}
}

func TestAWriteInAnIgnoredFolderIsRefusedOrNamed(t *testing.T) {
	b, propose := subfolderBench(t)
	r := propose("work", model.Use("write_file", model.Args{"path": "local/refused.md", "content": "x"}),
		model.Use("run_command", model.Args{"command": "echo x >local/new.md; mkdir __pycache__; echo x >__pycache__/a"}))
	if !b.model.Saw("could not be proposed, because git ignores local") || !strings.HasSuffix(strings.Join(r.Notes, ""), ": local/new.md.") {
		t.Errorf("the run is %+v", r)
	}
}

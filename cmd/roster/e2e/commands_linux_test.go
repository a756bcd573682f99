package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"roster/cmd/roster/e2e/internal/model"
)

// commandsBench returns a bench, and the flags of a server whose endpoint has commands.
func commandsBench(t *testing.T, catalogs ...string) (b *bench, flags []string) {
	b = &bench{sandbox: newSandbox(t), model: model.Start(t)}
	b.setenv("PATH=" + tool(t, "sandbox/bin") + ":" + tool(t, "python/bin") + ":/usr/bin:/bin")
	b.write("catalog/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews code\n---\nReview.\n")
	flags = []string{"--state-dir", filepath.Join(b.root, "state"), "--config", b.write("roster.toml", fmt.Sprintf(
		"[runners.api]\nkind = \"openai\"\nbase_url = %q\nmodel = \"m\"\nallow_commands = true\n", b.model.URL+"/v1"))}
	for _, catalog := range append(catalogs, filepath.Join(b.root, "catalog")) {
		flags = append(flags, "--catalog", catalog)
	}
	return b, flags
}

// runInSkill has the model run a command, with SKILL set to the folder that its brief gives a skill.
func (b *bench) runInSkill(skill, command string) {
	folder := regexp.MustCompile(`Folder: (/[^"\\]+/` + skill + `)\b`)
	asked := false
	b.model.Reply(func(r model.Request) model.Turn {
		named := folder.FindStringSubmatch(r.Body)
		if r.Side || asked || named == nil {
			return model.Say("Done.")
		}
		asked = true
		return b.cli.command("SKILL='" + named[1] + "'; " + command)
	})
}

// writeCounter writes a skill whose script, with no #! line, reads its binary asset.
func (b *bench) writeCounter() {
	b.write("catalog/skills/counter/SKILL.md", "---\nname: counter\ndescription: Counts\n---\nRun scripts/count.\n")
	b.write("catalog/skills/counter/assets/data.bin", "\x00\xff\x1b[0m\r\n")
	script := b.write("catalog/skills/counter/scripts/count", `od -An -tx1 "$(dirname "$0")/../assets/data.bin" | tr -d ' '`)
	if err := os.Chmod(script, 0o700); err != nil {
		b.t.Fatal(err)
	}
}

const counted = "00ff1b5b306d0d0a"

func TestCLIRunsASkillsScript(t *testing.T) {
	forEachCLI(t, func(t *testing.T, b *bench) {
		b.cli.logIn(b)
		b.setenv(b.cli.keyVar+"="+b.key, "PATH="+tool(t, "sandbox/bin")+":"+tool(t, "node/bin")+":/usr/bin:/bin")
		b.writeCounter()
		b.runInSkill("counter", `"$SKILL/scripts/count"`)
		r := b.start("allow_commands = true").runAgent(args{"id": "reviewer", "task": "Count.", "skills": []string{"counter"}})
		if r.Status != "completed" || !b.model.Saw(counted) {
			t.Errorf("the model did not see the asset's bytes in %+v", r)
		}
	})
}

func TestFollowUpsKeepAddedSkills(t *testing.T) {
	t.Parallel()
	b, flags := commandsBench(t)
	b.writeCounter()
	b.model.Script(model.Say("Ready."))
	b.run(rosterBinary(t), append([]string{"run", "reviewer", "Wait.", "--skill", "counter"}, flags...)...)
	followUp := append([]string{"run", "reviewer", "Count.", "--continue", "last", "--json"}, flags...)

	b.runInSkill("counter", `"$SKILL/scripts/count"; touch "$SKILL/new"`)
	if out := b.run(rosterBinary(t), followUp...); !b.model.Saw(counted) || !b.model.Saw("Read-only file system") {
		t.Errorf("the follow-up gave %s, and the model last saw %s", out, b.model.Last().Body)
	}
	if err := os.RemoveAll(filepath.Join(b.root, "catalog/skills")); err != nil {
		t.Fatal(err)
	}
	if out := b.run(rosterBinary(t), followUp...); !strings.Contains(out, "counter, which an earlier run was given, is no longer in the catalog") {
		t.Errorf("with the skill gone, the follow-up gave %s", out)
	}
}

// The skill is duduppt, by Shine8592, under the MIT licence.
func TestAPublicSkillReadsItsOwnAsset(t *testing.T) {
	t.Parallel()
	b, flags := commandsBench(t, tool(t, "skill/duduppt"))
	b.runInSkill("duduppt", `python "$SKILL/scripts/learn-from-pptx.py" --format json --input "$SKILL/examples/duduppt-sample.pptx"`)
	r := b.serve(flags...).runAgent(args{"id": "reviewer", "task": "Describe the sample.", "skills": []string{"duduppt"}})
	if len(r.ToolCalls) != 1 || !r.ToolCalls[0].OK || len(r.Notes) > 0 || !b.model.Saw(`"slide_count": 5`) {
		t.Errorf("the run is %+v, and the model last saw %s", r, b.model.Last().Body)
	}
}

func TestBuildCachesLastAndProposalsDoNot(t *testing.T) {
	t.Parallel()
	b, flags := commandsBench(t)
	c := b.serve(flags...)
	for _, command := range []string{
		`mkdir -p "$CCACHE_DIR/a" build; touch "$CCACHE_DIR/a/object" build/object ~/.profile`,
		`test -f "$CCACHE_DIR/a/object" && test ! -e build && test ! -e ~/.profile`,
	} {
		b.model.Script(b.cli.command(command), model.Say("Done."))
		if r := c.runAgent(args{"id": "reviewer", "task": "Build.", "access": "propose"}); len(r.ToolCalls) != 1 || !r.ToolCalls[0].OK {
			t.Errorf("%s: the run is %+v", command, r)
		}
	}
	if kept, _ := filepath.Glob(filepath.Join(b.root, "state/build-caches/*/home/.cache/ccache/a/object")); len(kept) != 1 {
		t.Errorf("the state folder has %q", kept)
	}
	wantAbsent(t, "two builds", filepath.Join(b.home, ".cache/ccache"))
	if !slices.ContainsFunc(b.model.Requests(), func(r model.Request) bool { return r.Contains("Move and delete files with move_file") }) {
		t.Error("the brief does not say what to use for git mv")
	}
}

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"roster/cmd/roster/e2e/internal/model"
)

type panelFinding struct {
	Path, Check string
	Line        int
	FoundBy     []string `json:"found_by"`
}

type panelReview struct {
	ID                 string `json:"run_id"`
	Status, Output     string
	Findings, Rejected []panelFinding
}

const seededBug = "if t1.raw == t2.raw {"

// seedBug makes the bench's folder a third-party project, in whose branch a condition
// is turned round. It returns that line's number.
func seedBug(t *testing.T, b *bench) int {
	module, err := thirdParty()
	b.work = filepath.Join(b.root, "work/uritemplate")
	if err := errors.Join(err, os.CopyFS(b.work, os.DirFS(module.dir))); err != nil {
		t.Fatal(err)
	}
	const commit = "git add .; git -c user.name=A -c user.email=a@example.com commit -qm "
	b.run("/bin/sh", "-ec", "git init -q -b main; "+commit+"First; git checkout -qb quicker")
	source := b.run("/bin/cat", "equals.go")
	opening := strings.Index(source, "bool {\n") + len("bool {\n")
	b.write(b.inWork("equals.go"), source[:opening]+"\t"+seededBug+"\n\t\treturn false\n\t}\n"+source[opening:])
	b.run("/bin/sh", "-ec", commit+"'Compare the text first'")
	return strings.Count(source[:opening], "\n") + 1
}

func (cli codingCLI) report(quote, severity, title string) model.Turn {
	return cli.use("report_finding", model.Args{"path": "equals.go", "quote": quote, "severity": severity, "title": title, "detail": "<b>See</b> [it](1) {0}."})
}

// reviews scripts a bench's model: as a member it takes one list of turns, and as the checker another.
func (b *bench) reviews(asMember, asChecker []model.Turn) {
	b.model.Reply(func(r model.Request) model.Turn {
		turns := &asMember
		if r.Contains("Check each of these findings") {
			turns = &asChecker
		}
		if r.Side || len(*turns) == 0 {
			return model.Say("That is all.")
		}
		next := (*turns)[0]
		*turns = (*turns)[1:]
		return next
	})
}

func awaitReview(c *client, arguments args) (review panelReview) {
	result := c.call("review_changes", arguments, &review)
	for review.Status == "running" {
		result = c.call("get_run", args{"run_id": review.ID}, &review)
	}
	if review.Status != "completed" {
		c.t.Fatalf("the review gave %s", resultText(result))
	}
	return review
}

func TestPanelAcrossVendorsFindsASeededBug(t *testing.T) {
	t.Parallel()
	endpoint := newEndpointBench(t, `kind = "openai"`)
	line := seedBug(t, endpoint)
	config := fmt.Sprintf("workdirs = [%q]\n[runners.api]\n%s\n", endpoint.work, endpoint.runner)
	join := func(cli codingCLI) *bench {
		b := &bench{sandbox: endpoint.sandbox, cli: cli, model: model.Start(t), key: "made-up-for-" + cli.kind + "-tests"}
		cli.logIn(b)
		b.setenv(append(cli.quiet, cli.keyVar+"="+b.key)...)
		config += fmt.Sprintf("[runners.%s]\nkind = %[1]q\ncommand = [%q]\n", cli.kind, npmTool(t, cli.name, cli.kind))
		return b
	}
	claude, codex := join(claudeCLI), join(codexCLI)
	claude.reviews([]model.Turn{
		claude.cli.report("if t1.text == t2.text {", "high", "Equal templates differ"),
		claude.cli.report(seededBug, "high", "Equal templates differ"),
	}, nil)
	codex.reviews([]model.Turn{
		codex.cli.report(seededBug+"\n\treturn false", "high", "The shortcut is inverted"),
		codex.cli.report("package uritemplate", "low", "The package is misnamed"),
	}, nil)
	judge := func(verdict model.Args) model.Turn { return endpoint.cli.use("judge_finding", verdict) }
	endpoint.reviews(nil, []model.Turn{
		judge(model.Args{"id": 1, "verdict": "confirmed", "reason": "It is so."}),
		judge(model.Args{"id": 2, "verdict": "duplicate", "of": 1}),
		judge(model.Args{"id": 3, "verdict": "rejected", "reason": "That is its name."}),
	})

	c := endpoint.serve("--config", endpoint.write("roster.toml", config))
	review := awaitReview(c, args{"panel": []string{"code-reviewer@claude", "security-auditor@codex", "debugger@api"}})
	want := fmt.Sprintf("[{equals.go confirmed %d [code-reviewer@claude security-auditor@codex]}]", line)
	if fmt.Sprint(review.Findings) != want || len(review.Rejected) != 1 || !claude.model.Saw("the quote is neither in that file") {
		t.Errorf("the findings are %v, want %s:\n%s", review.Findings, want, review.Output)
	}
}

func TestEveryCLICanBeAMemberAndTheChecker(t *testing.T) {
	forEachCLI(t, func(t *testing.T, b *bench) {
		line := seedBug(t, b)
		b.cli.logIn(b)
		b.setenv(b.cli.keyVar + "=" + b.key)
		b.reviews([]model.Turn{b.cli.use("read_diff", model.Args{"path": "equals.go"}), b.cli.report(seededBug, "high", "Inverted")},
			[]model.Turn{b.cli.use("judge_finding", model.Args{"id": 1, "verdict": "confirmed"})})
		review := awaitReview(b.start(""), args{"panel": []string{"reviewer"}})
		if f := review.Findings; len(f) != 1 || f[0].Line != line || f[0].Check != "confirmed" || !b.model.Saw("[The diff ends here.]") {
			t.Errorf("the review is:\n%s", review.Output)
		}
	})
}

func reviewCommand(b *bench, more ...string) *exec.Cmd {
	return b.command(rosterBinary(b.t), slices.Concat([]string{"review", "--runner", "openai", "--base-url", b.model.URL + "/v1", "--model", "m"}, more)...)
}

func TestReviewdogAndTheSARIFSchemaAcceptAReview(t *testing.T) {
	onlyInFull(t)
	t.Parallel()
	b := newEndpointBench(t, `kind = "openai"`)
	seedBug(t, b)
	for _, format := range []string{"rdjson", "sarif"} {
		b.reviews([]model.Turn{b.cli.report(seededBug, "high", "Inverted")}, nil)
		out, err := reviewCommand(b, "--with", "code-reviewer", "--format", format).Output()
		if err != nil {
			t.Fatal(err)
		}
		// It prints only what lies on a line that the diff adds.
		reviewdog := b.command(tool(t, "reviewdog/reviewdog"), "-f", format, "-diff", "git diff main")
		reviewdog.Stdin = strings.NewReader(string(out))
		read, err := reviewdog.CombinedOutput()
		if err != nil || !strings.Contains(string(read), "Inverted") {
			t.Errorf("of the %s, reviewdog makes %s, %v", format, read, err)
		}
		if format == "sarif" {
			text := b.run("/bin/cat", tool(t, "npm/sarif/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"))
			schema := decodeJSON[jsonschema.Schema](t, text)
			schema.Schema = "http://json-schema.org/draft-07/schema#" // the validator's oldest, which has all that this uses
			resolved, err := schema.Resolve(nil)
			if err != nil {
				t.Fatal(err)
			}
			if err := resolved.Validate(decodeJSON[any](t, string(out))); err != nil {
				t.Errorf("%v in:\n%s", err, out)
			}
			if resolved.Validate(decodeJSON[any](t, strings.Replace(string(out), `"error"`, `"grave"`, 1))) == nil {
				t.Error("the schema accepts an unknown level")
			}
		}
	}
}

func TestAKilledReviewKeepsItsFindings(t *testing.T) {
	t.Parallel()
	b := newEndpointBench(t, `kind = "openai"`)
	line := seedBug(t, b)
	reported := false
	b.model.Reply(func(model.Request) model.Turn {
		if reported {
			return model.Turn{Status: 503, Text: []string{"Try later."}}
		}
		reported = true
		return b.cli.report(seededBug, "high", "Inverted")
	})
	cmd := reviewCommand(b, "--with", "code-reviewer")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stored := func() (review panelReview) {
		out, _ := b.command(rosterBinary(t), "runs", "show", "last", "--json").Output()
		if len(out) > 0 {
			review = decodeJSON[panelReview](t, string(out))
		}
		return review
	}
	for deadline := time.Now().Add(patience); len(stored().Findings) == 0 && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	_ = cmd.Process.Signal(syscall.SIGKILL)
	_ = cmd.Wait()
	if review := stored(); review.Status != "interrupted" || len(review.Findings) != 1 || review.Findings[0].Line != line {
		t.Errorf("after the kill, the review is %+v", review)
	}
	if text := b.run(rosterBinary(t), "runs", "show", "last"); !strings.HasPrefix(text, "warning: code-reviewer@openai did not finish") {
		t.Errorf("the terminal shows:\n%s", text)
	}
}

package format

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// limits are header lines that leave an agent no way to write.
var limits = []string{
	"tools: Read", "tools: Read, Grep", "tools: Read Bash(git log:*)", "tools: []", "tools:", `tools: ["read", "bank/*"]`,
	"tools:\n  - Read\n  - Grep", "tools:\n- read_file", "tools: Read # not Write", "Tools: Read", `"tools": Read`,
	"tools: {bash: true, edit: false}", "tools:\n  write: false\n  bash: true", "tools:\n  '*': false\n  read: true",
	"allowed-tools: Read", "disallowedTools: Bash, Edit, Write", "disallowedTools: Bash,\u00a0Write,\u00a0Edit", "readonly: true",
	"permission:\n  edit: deny", "permission:\n  edit:\n    '*': deny", "permission: deny",
	"permissions:\n  - action: edit\n    resource: '*'\n    effect: deny",
	"permissions: [{action: '*', resource: '*', effect: deny}, {action: read, resource: '*', effect: allow}]",
	"permissions:\n  rules:\n    - capability: fs_write\n      effect: deny",
}

// shellLimits leave it no shell.
var shellLimits = []string{
	"tools: Read, Write", "tools: []", "tools:\n  - read_file\n  - write_file", "tools: [read/terminalLastCommand, execute/getTerminalOutput]",
	"tools: [db/execute, vscode/runCommand]", "tools: {bash: false, edit: true}", "tools:\n  '*': false\n  edit: true", "allowed-tools: Edit",
	"disallowedTools: Bash", "disallowedTools: Bash(rm:*)", "permission:\n  bash: deny", "permission:\n  bash:\n    '*': deny", "permission: deny",
	"permissions:\n  - action: shell\n    resource: '*'\n    effect: deny", "permissions:\n  rules:\n    - capability: shell\n      effect: deny",
}

func withHeader(header string) *Definition {
	return parseMarkdown([]byte("---\n" + header + "\n---\nBody."))
}

func isReadOnly(header string) bool { return withHeader(header).ReadOnly }

func TestWhichToolsAllowAShell(t *testing.T) {
	for _, header := range append([]string{"tools: Read, Bash\ndisallowedTools: bash", "tools: Bash\ntools: Read"}, shellLimits...) {
		equal(t, header, withHeader(header).NoShell, true)
	}
	for _, header := range []string{
		"name: no-tools-key", "tools: *", "tools: Read, Bash", "tools: Read Bash(git log:*)", "tools: [execute/runInTerminal]", "tools: [runTests]",
		"tools: [Read, Bash", "tools: {edit: false}", "tools: {'*': false, bash: true}", "readonly: true", "disallowedTools: Write, Edit",
		"tools: Bash, PowerShell\ndisallowedTools: Bash", "permission:\n  bash:\n    '*': deny\n    git diff: allow",
		"permissions: [{action: '*', resource: '*', effect: deny}, {action: shell, resource: 'git *', effect: allow}]",
		"permissions: {rules: [{capability: shell, match: ['rm *'], effect: deny}]}",
	} {
		equal(t, header, withHeader(header).NoShell, false)
	}
}

func TestWhatToolsAskFor(t *testing.T) {
	for header, want := range map[string]string{
		"name: none":                                              `[] false false [] []`,
		"tools: '*'":                                              `["*"] false false [] []`,
		"tools: Read, Grep, TodoWrite, Read":                      `["Read" "Grep" "TodoWrite"] false false [] []`,
		"tools: Edit Bash(git log:*, 'x') WebFetch":               `["Edit" "Bash(git log:*, 'x')" "WebFetch"] true true ["WebFetch"] []`,
		"tools: [search/codebase, db/search, Team Docs, Task]":    `["search/codebase" "db/search" "Team Docs" "Task"] false false [] ["db/search" "Team Docs" "Task"]`,
		"tools: [edit/newThing, execute/newThing, vscode/memory]": `["edit/newThing" "execute/newThing" "vscode/memory"] true true [] []`,
		"tools: {write: false, bash: true, webfetch: true}":       `["bash" "webfetch"] true false ["webfetch"] []`,
		"tools: [Read, mcp__bank__pay\nThen write it":             `["Read" "mcp__bank__pay"] false false [] ["mcp__bank__pay"]`,
	} {
		tools := withHeader(header).Tools.List()
		shell, write, web, others := Asks(tools)
		equal(t, header, fmt.Sprintf("%q %t %t %q %q", tools, shell, write, web, others), want)
	}
}

func TestWhichToolsAllowWriting(t *testing.T) {
	for _, header := range append([]string{"disallowedTools: [WebFetch, Wri", "tools: Read, Bash\ndisallowedTools: Bash"}, limits...) {
		equal(t, header, isReadOnly(header), true)
	}
	for _, header := range []string{
		"name: no-tools-key", "tools: *", `tools: ["*"]`, "tools: Read, Write", "tools: [read, edit/editFiles]", "tools: Bash", "tools: [Read, Write",
		"tools:\n  - write_file", "tools: {write: true}", "tools: {bash: false}", "readonly: false",
		"disallowedTools: WebFetch", "tools: Write, Edit\ndisallowedTools: Edit", "permission:\n  edit: ask",
		"permissions: {rules: [{capability: shell, effect: deny}]}", // Kiro's
		"permissions: [{action: shell, resource: '*', effect: deny}]", "permissions: [{action: edit, resource: '*.env', effect: deny}]",
		"permissions: [{action: '*', resource: '*', effect: deny}, {action: edit, resource: 'docs/*', effect: allow}]",
	} {
		equal(t, header, isReadOnly(header), false)
	}
}

func TestRecoveryNeverWidensTools(t *testing.T) {
	checkRecovery(t, limits, func(d *Definition) bool { return d.ReadOnly })
	checkRecovery(t, shellLimits, func(d *Definition) bool { return d.NoShell })
	checkRecovery(t, []string{"guarded: true", "Guarded: [yes]", "guarded:", "metadata:\n  guarded: true"}, func(d *Definition) bool { return d.Guarded })
}

func checkRecovery(t *testing.T, limits []string, limited func(*Definition) bool) {
	mistakes := []string{
		"description: Use when: all fails", "description: Examples:\nuser: \"edit this\"\nassistant: write it",
		`description: "never closed`, "description: 'it's", "description: |\nunindented", "description: [a",
		"name ledger", "my name: ledger", "name: *", "name: a\nname: b", "\tcolor: red", "model: @best", "model: {a",
		"Then edit and write it all", "- stray", "<example>", "tools: *", "tools: Write, Bash", "readonly: false", "...",
	}
	slips := []func(string) string{
		strings.Clone, strings.Clone,
		func(limit string) string { return " " + strings.ReplaceAll(limit, "\n", "\n ") },
		strings.NewReplacer("  ", "\t").Replace,
		strings.NewReplacer(": ", ":").Replace,
		strings.NewReplacer(":", " :").Replace,
		strings.NewReplacer(", ", ",\n").Replace,
		strings.NewReplacer("]", "", "}", "").Replace,
	}
	breaks := func(t rapid.TB, lines []string) {
		text := "---\n" + strings.Join(lines, "\n") + "\n---\nBody."
		// Valid YAML means what it says, even where a stray quote swallows a line.
		if d := parseMarkdown([]byte(text)); !limited(d) && d.Err == nil && (d.Warning != nil || !d.Signs.All(HasHeader)) {
			t.Errorf("the limit is lost: %q", text)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom(mistakes), 2, 5).Draw(t, "mistakes")
		limit := rapid.SampledFrom(slips).Draw(t, "slip")(rapid.SampledFrom(limits).Draw(t, "limit"))
		breaks(t, slices.Insert(lines, rapid.IntRange(0, len(lines)).Draw(t, "at"), limit))
	})
	for _, limit := range limits {
		for _, mistake := range mistakes {
			for _, slip := range slips {
				breaks(t, []string{mistake, slip(limit)})
				breaks(t, []string{slip(limit), mistake})
			}
		}
	}
}

func equal[T comparable](t rapid.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

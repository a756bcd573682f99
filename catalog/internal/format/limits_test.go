package format

import (
	"fmt"
	"strings"
	"testing"
)

func TestDisplacedFrontMatterIsReadAsMeant(t *testing.T) {
	const fields = "name: a\ndescription: About a.\nguarded: true\ntools:\n  - Read\nmaxTurns: 2\n"
	const clean = "---\n" + fields + "---\nBody.\n"
	everyLine := func(margin string) string { return margin + strings.ReplaceAll(clean, "\n", "\n"+margin) }
	for name, text := range map[string]string{
		"below a licence":          "SPDX-License-Identifier: MIT\n" + clean,
		"below a long licence":     "/*\n" + strings.Repeat(" * Some rights reserved.\n", 20) + " */\n\n" + clean,
		"below a title":            "# Ledger checker\n\n" + clean,
		"below another header":     "---\nlicense: MIT\n---\n\n" + clean,
		"in a comment left open":   "<!-- Copyright Acme\n" + clean,
		"in a code fence":          "```markdown\n" + clean + "```\n",
		"alone in a code fence":    "```yaml\n---\n" + fields + "---\n```\nBody.\n",
		"a code fence for rules":   "~~~yaml\n" + fields + "~~~\nBody.\n",
		"first rule lost":          fields + "---\nBody.\n",
		"and an unknown key first": "owner: me\n" + fields + "---\nBody.\n",
		"both rules lost":          fields + "\nBody.\n",
		"first rule doubled":       "---\n" + clean,
		"first rule tripled":       "---\n\n---\n---\n" + fields + "---\nBody.\n",
		"closed too early":         strings.Replace(clean, "guarded", "---\nguarded", 1),
		"closed above a comment":   strings.Replace(clean, "guarded", "---\n# Limits\nguarded", 1),
		"closed above some text":   strings.Replace(clean, "guarded", "---\nSee the handbook.\nguarded", 1),
		"below a header and text":  "---\nlicense: MIT\n---\nCopyright Acme\n\n" + clean,
		"second side of a merge":   "---\nname: a\n---\n<!-- theirs -->\n" + clean,
		"indented in a block":      "---\nname: a\ndescription: >-\n  About a.\n  guarded: true\n  tools: Read\n  maxTurns: 2\n---\nBody.\n",
		"rules too long":           strings.ReplaceAll(clean, "---", "----"),
		"rules too short":          strings.ReplaceAll(clean, "---", "--"),
		"rules made dashes":        strings.ReplaceAll(clean, "---", "—"),
		"rules escaped":            strings.ReplaceAll(clean, "---", `\---`),
		"rule with a language":     strings.Replace(clean, "---", "---yaml", 1),
		"first line end lost":      strings.Replace(clean, "---\n", "---", 1),
		"a zero-width space":       "\u200b" + clean,
		"quoted":                   everyLine("> "),
		"CRLF below a licence":     strings.ReplaceAll("(c) Acme\n"+clean, "\n", "\r\n"),
		"full-width colons":        strings.NewReplacer("guarded: ", "guarded：", "maxTurns: ", "maxTurns：").Replace(clean),
		"equals signs":             strings.NewReplacer("guarded:", "guarded =", "maxTurns:", "maxTurns =").Replace(clean),
		"swallowed by a quote":     "---\nname: a\ndescription: About a.\ncolor: 'red\nguarded: true\ntools: Read\nmaxTurns: 2\nmodel: m'\n---\nBody.\n",
	} {
		d := parseMarkdown([]byte(text))
		body, _ := markdownBody([]byte(text), "")
		equal(t, name, fmt.Sprintf("%v %s|%s %t %t %d", d.Err, d.Name, d.Description, d.Guarded, d.ReadOnly, d.Limits.MaxTurns), "<nil> a|About a. true true 2")
		if d.Warning == nil || !strings.HasSuffix(strings.Trim(body, "> \r\n"), "Body.") || strings.Contains(body, "guarded") {
			t.Errorf("%s: the warning is %v, and the prompt %q", name, d.Warning, body)
		}
	}
}

func TestLimitsThatCannotBeReadSkipTheAgent(t *testing.T) {
	for text, cause := range map[string]string{
		"Here is your agent:\n```\n---\nname: a\ntools: Read\n---\nBody.\n```\n":    "tools is set outside the front matter",
		strings.Repeat("Some rights reserved.\n", 99) + "---\nguarded: true\n---\n": "guarded is set outside the front matter",
		"--- name: a description: About a. tools: Read ---\nBody.":                  "run together on one line",
		"---\n\n## name: a description: About a. guarded: true\n\nBody.":            "run together on one line",
		"| name | description | tools |\n|---|---|---|\n| a | A. | Read |\n\nBody.": "have become a table",
		"name\ta\r\ndescription\tAbout a.\r\nguarded\ttrue\r\nBody.":                "have become a table",
		"# A\n\nguarded: true\n\nBody.":                                             "guarded is set outside the front matter",
		"  ---\n  name: a\n  tools: Read\n  ---\n  Body.":                           "never closed",
		"---\nname: a\npermission:\nedit: deny\n---\nBody.":                         `the rules at "edit" cannot be read`,
		"---\nname: a\npermission:\n  read:\n    *.env: deny\n---\nBody.":           `the rules at "permission" cannot be read`,
		"---\nname: a\nsteps: n/a\n---\nBody.":                                      "steps is not a number",
		"---\nname: a\nmaxTurns: two\n---\nBody.":                                   "maxTurns is not a number",
	} {
		if err := parseMarkdown([]byte(text)).Err; err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

func TestAPromptsOwnTextSetsNoLimit(t *testing.T) {
	for _, text := range []string{
		"You are a builder.\n\nTools: a hammer\n\nsteps:\n- one\n",
		"You are a builder.\n\n| Tools | Description |\n|---|---|\n| hammer | For nails |\n",
		"You are a CI expert.\n```yaml\nname: CI\npermissions:\n  contents: read\n```\n",
		"---\nname: a\n---\nTools: use them all.\n",
		"---\nname: a\n---\n```yaml\nname: b\ndescription: c\ntools: Read\n```\n",
		"---\nname: a\n---\nWrite agents like this:\n\n---\nname: b\ndescription: c\ntools: Read\n---\n",
	} {
		d := parseMarkdown([]byte(text))
		body, _ := markdownBody([]byte(text), "")
		if d.Err != nil || d.Warning != nil || d.ReadOnly || body != strings.TrimPrefix(text, "---\nname: a\n---\n") {
			t.Errorf("%q: got %+v with the prompt %q", text, d, body)
		}
	}
}

func TestPathRulesOfEveryHost(t *testing.T) {
	const docsOnly, noSecrets, neither = "rw r- r-", "rw rw -w", "rw rw rw"
	markdown := func(header string) *Definition { return withHeader(header) }
	kiro := func(members string) *Definition { return parseKiro([]byte(`{"prompt": "x", ` + members + `}`)) }
	openCode := func(members string) *Definition {
		all, _ := parseOpenCode([]byte(`{"agent": {"a": {"prompt": "x", ` + members + `}}}`))
		return all[0]
	}
	for _, test := range []struct {
		parse      func(string) *Definition
		text, want string
	}{
		{markdown, "permission:\n  edit:\n    '*': deny\n    docs/**: allow", docsOnly},
		{markdown, "permission:\n  '*': deny\n  edit: {'docs/*': allow}", docsOnly},
		{markdown, "permission:\n  edit: {'*': ask, 'docs/*': allow}", docsOnly},
		{markdown, "permission:\n  edit: {'*': deny, 'docs/*': ask}", docsOnly},
		{markdown, "permission:\n  read: {'secrets/**': deny}", noSecrets},
		{markdown, "permission:\n  read: {'*': allow, 'secrets/*': ask}", noSecrets},
		{markdown, "permission: {read: deny}", "-w -w -w"},
		{markdown, "permission: {edit: ask, read: allow, bash: {'rm *': deny}}", neither},
		{markdown, "permissions: [{action: edit, resource: '*', effect: deny}, {action: edit, resource: 'docs/*', effect: allow}]", docsOnly},
		{markdown, "permissions: [{action: '*', resource: 'secrets/*', effect: deny}]", "rw rw --"},
		{markdown, "tools: Read, Edit(docs/**), Write(./docs/**)", docsOnly},
		{markdown, "tools: Read(docs/**), Edit", "rw -w -w"},
		{markdown, "disallowedTools: Read(./secrets/**)", noSecrets},
		{markdown, "permissions: {rules: [{capability: fs_read, match: ['secrets/**'], effect: deny}, {capability: all, effect: allow}]}", noSecrets},
		{markdown, "permissions: {rules: [{capability: fs_write, exclude: ['docs/**'], effect: deny}]}", docsOnly},
		{kiro, `"toolsSettings": {"fs_write": {"allowedPaths": ["docs/**"]}, "read": {"allowedPaths": ["~/notes"]}}`, docsOnly},
		{kiro, `"toolsSettings": {"read": {"deniedPaths": ["secrets"]}}`, noSecrets},
		{openCode, `"permission": {"read": {"secrets/k*": "allow", "secrets/*": "deny"}}`, noSecrets}, // the last wins
	} {
		d := test.parse(test.text)
		var got []string
		for _, name := range []string{"docs/a/b.md", "main.go", "secrets/key"} {
			got = append(got, map[bool]string{true: "r", false: "-"}[d.Limits.Paths.MayRead(name)]+map[bool]string{true: "w", false: "-"}[d.Limits.Paths.MayWrite(name) && !d.ReadOnly])
		}
		equal(t, test.text, fmt.Sprint(strings.Join(got, " "), " ", d.Err), test.want+" <nil>")
	}
}

func TestOtherLimitsInEverySpelling(t *testing.T) {
	for _, header := range []string{"maxTurns: 2", "max_turns: '2'", "steps: 2", "maxSteps: 2.0", "max-turns: 2 # few", "maxTurn: 2", "maxTurns: 9\nsteps: 2"} {
		equal(t, header, withHeader(header).Limits.MaxTurns, 2)
	}
	for _, header := range []string{
		"permissionMode: plan", "permission_mode: Plan", "permissionMode: paln", "sandbox_mode: read-only", "read-only: true", "tool: Read",
		"disallowed_tools: “Write”; “Edit”", "disallowedTools: Wirte", "permission: {edit: Denied}",
	} {
		equal(t, header, isReadOnly(header), true)
	}
	for _, header := range []string{"permissionMode: acceptEdits", "disallowedTools: NotebookEdit", "disallowedTools: MultiEdit", "tools: Edit, NotebookEdit\ndisallowedTools: NotebookEdit"} {
		equal(t, header, isReadOnly(header), false)
	}
	for header, want := range map[string]bool{"disable-model-invocation: true": true, "disableModelInvocation: yes": true, "infer: false": true, "disable-model-invocation: false": false} {
		d := withHeader(header)
		equal(t, header, [2]bool{d.PersonOnly, d.Guarded}, [2]bool{want, want})
		equal(t, header+", as on disk", Markdown.Guards([]byte("---\n"+header+"\n---\nBody."), ""), want)
	}
}

func TestWhatIsNotUsedIsListed(t *testing.T) {
	for header, want := range map[string]string{
		"maxTurns: 2\neffort: high\ntemperature: 0.1\ntimeout_mins: 5\nmy_key: x\ncolor: red": "effort|temperature|timeout_mins|my_key",
		"steps: [plan, do]\npermissionMode: bypassPermissions":                                "steps|permissionMode",
		"tools: Read, Bash(git log:*)":                                                        "tools: the commands of Bash(git log:*)",
		"permission: {bash: {'git push*': deny}}":                                             "permission: its rules for single commands",
	} {
		equal(t, header, strings.Join(withHeader(header).Ignored.List(), "|"), want)
	}
	d := parseCodex([]byte("description = 'x'\nmodel_reasoning_effort = 'high'\nweb_search = 'disabled'\n[features]\nshell_tool = false\nundo = true"))
	equal(t, "Codex", fmt.Sprint(d.Ignored.List(), d.NoShell, d.ReadOnly, d.Limits.Tools.MayUseWeb()), "[features.undo model_reasoning_effort] true false false")
}

func TestWhichOuterToolsMayBeLent(t *testing.T) {
	for header, want := range map[string]string{
		"name: no-list": "web docs bank []",
		"tools: '*'":    "web docs bank []",
		"tools: Read":   "[]",
		"tools: Read, WebFetch, mcp__docs__query":                 "web docs [docs]",
		"tools: [web/fetch, 'bank/*', vscode/memory]":             "web bank [bank]",
		"tools: ['@builtin', '@docs']":                            "web docs [docs]",
		"disallowedTools: WebSearch, mcp__bank":                   "docs []",
		"tools: {'bank_*': false, webfetch: false}":               "docs []",
		"tools: {'*': false, docs_query: true}":                   "docs []",
		"permission: {webfetch: deny}":                            "docs bank []",
		"permissions: {rules: [{capability: mcp, effect: deny}]}": "web []",
		"tools: WebFetch, mcp__bank\ntools: mcp__bank, mcp__docs": "bank [bank]",
	} {
		tools, got := withHeader(header).Limits.Tools, ""
		if tools.MayUseWeb() {
			got = "web "
		}
		for _, server := range []string{"docs", "bank"} {
			if tools.MayUse(server, "query", false) {
				got += server + " "
			}
		}
		equal(t, header, got+fmt.Sprint(tools.Servers()), want)
	}
}

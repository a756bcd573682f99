package review

import (
	"fmt"
	"strings"
	"testing"

	"roster/mcpserver/review/report"
)

func TestAQuoteOfRewrittenOrRemovedLines(t *testing.T) {
	const diff = "diff --git a/x b/x\n@@ -1,4 +1,5 @@\n+a\n+b\n-pay(old,  1)\n+pay(new,  1)\n if ok:\n-  check()\n end\n"
	file := parseDiff(diff)[0]
	excerpts := append([]excerpt{{lines: linesOf("a\nb\npay(new,  1)\nif ok:\nend"), first: 1}}, file.removed...)
	for quote, want := range map[string]string{"pay(": ":3", "pay(old, 1)": ":1 (removed)", " if ok:\n-  check()\n end": ":3 (removed)"} {
		var f report.Finding
		if err := locate(&f, quoteForms(quote, diff), 1, excerpts, file.adds); err != nil || f.Place() != want || !strings.Contains(diff, strings.Split(f.Code+"\n\n", "\n")[f.Line-f.CodeLine]) {
			t.Errorf("%q is at %s in %q, with error %v; want %s", quote, f.Place(), f.Code, err, want)
		}
	}
}

func TestWhereAQuoteIs(t *testing.T) {
	const diff = `diff --git "a/old \303\251.go" "b/new \303\251.go"
similarity index 80%
rename from "old \303\251.go"
rename to "new \303\251.go"
--- "a/old \303\251.go"
+++ "b/new \303\251.go"
@@ -2,3 +2,3 @@ func f() {
-	lock()
--- x
+	run(a,
+		b)
 	return nil
@@ -9,0 +9 @@
+	run(c)
\ No newline at end of file
diff --git a/b c.txt b/b c.txt
deleted file mode 100644
`
	files := parseDiff(diff)
	if len(files) != 2 || files[0].path != "new é.go" || files[0].oldPath != "old é.go" || files[1].path != "b c.txt" || files[1].end != len(diff) {
		t.Fatalf("the files are %+v and %+v", files[0], files[len(files)-1])
	}
	raw := linesOf("func f() {\r\n\trun(a,\r\n\t\tb)\r\n\treturn nil\r\n}\r\n\trun(c)\r\n\treturn nil\r\nkey = hunter2\r\n\trun(c)")
	shown := linesOf(strings.ReplaceAll(strings.Join(raw, "\n"), "hunter2", "[REDACTED]"))
	excerpts := append([]excerpt{{lines: shown, raw: raw, first: 1}}, files[0].removed...)
	for _, test := range []struct {
		quote string
		line  int
		want  string
	}{
		{"run(a, b)", 0, ":2-3"},
		{"```go\n+\trun(a,\n+\t\tb)\n```", 0, ":2-3"},
		{"     2→\trun(a,\n     3→\t\tb)", 40, ":2-3"},
		{"2│\trun(a,\n3│\t\tb)", 0, ":2-3"},
		{"-\tlock()\n--- x\n+\trun(a,\n+\t\tb)\n \treturn nil", 0, ":2-4"},
		{"-\tinvented()\n+\trun(a,", 0, "neither"},
		{"`run(c)`", 0, ":9"},
		{"run(c)", 5, ":6"},
		{"return nil", 8, ":7"},
		{"return nil", 0, "such as lines 4, 7"},
		{"lock()", 0, ":2 (removed)"},
		{"-- x", 0, ":3 (removed)"},
		{"key = hunter2", 0, ":8"},
		{"key = [REDACTED]", 0, ":8"},
		{"unlock()", 0, "neither"},
		{"+", 0, "neither"},
	} {
		var f report.Finding
		err := locate(&f, quoteForms(test.quote, diff), test.line, excerpts, files[0].adds)
		if err == nil && f.Place() != test.want || err != nil && !strings.Contains(fmt.Sprint(err), test.want) || strings.Contains(f.Code, "hunter2") {
			t.Errorf("%q near line %d is at %s in %q, with error %v; want %s", test.quote, test.line, f.Place(), f.Code, err, test.want)
		}
	}
}

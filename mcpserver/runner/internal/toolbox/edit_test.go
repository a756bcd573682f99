package toolbox

import (
	"flag"
	"os"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"roster/security"
)

// pem is a private key of several lines, each of which is shown as a marker.
var pem = "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat("Ab3/", 16)+"\n", 3) + "-----END " + "PRIVATE KEY-----"

func TestWriteFile(t *testing.T) {
	for _, tt := range []struct{ before, content, after string }{
		{"a\nb\n", "x\r\ny\r\n", "x\ny\n"},
		{"a\r\nb\r\n", "x\ny\r\n", "x\r\ny\r\n"},
		{"\ufeffa\r\n", "x\n", "\ufeffx\r\n"},
		{"", " x\r\ny\n", " x\r\ny\n"},
		{"It prints [REDACTED].", "It shows [REDACTED].", "It shows [REDACTED]."},
	} {
		f := newFixture(t, files{"a": tt.before})
		f.call("read_file", "path", "a")
		if r := f.call("write_file", "path", "a", "content", tt.content); !r.Wrote || f.content("a") != tt.after {
			t.Errorf("%q over %q gave %q (%s), want %q", tt.content, tt.before, f.content("a"), r.Text, tt.after)
		}
	}
	f := newFixture(t, files{
		"env": "A=" + secret + "\nB=1\n", "key": secret + "\n", "split": "A=" + secret[:5] + "\u200b" + secret[5:],
		"latin1": "caf\xe9", "binary": "\x00", "locked": "old", "dir/a": "",
	})
	must(t, os.Chmod(f.path("locked"), 0o444))
	f.want("Wrote 1 bytes to new/deep/a.", "write_file", "path", "new/deep/a", "content", "x")
	f.refused("destroy that value", "write_file", "path", "env", "content", "A=[REDACTED]\nB=2\n")
	f.refused("destroy that value", "write_file", "path", "split", "content", "[REDACTED]")
	f.refused("destroy that value", "write_file", "path", "key", "content", "x")
	f.refused("not UTF-8", "write_file", "path", "latin1", "content", "x")
	f.refused("binary", "write_file", "path", "binary", "content", "x")
	f.refused("read-only", "write_file", "path", "locked", "content", "x")
	f.refused("not a regular file", "write_file", "path", "dir", "content", "x")
	f.refused("names a folder", "write_file", "path", "folder/", "content", "")
	f.refused("env/a", "write_file", "path", "env/a", "content", "x")
}

func TestEditFile(t *testing.T) {
	for _, tt := range []struct{ name, before, old, new, after string }{
		{"plain", "a\nb\nc\n", "b\n", "", "a\nc\n"},
		{"accents", "é", "é", "è", "è"},
		{"CRLF and BOM", "\ufeffa\r\nb\r\n", "a\nb", "a\nx\ny", "\ufeffa\r\nx\r\ny\r\n"},
		{"mixed line ends", "a\r\nb\nc\n", "a\nb\nc", "a\nb\nx", "a\r\nb\nx\n"},
		{"Latin-1", "caf\xe9 = 1", "= 1", "= 2", "caf\xe9 = 2"},
		{"secret as context", "A=" + secret + "\r\nB=1\r\n", "A=[REDACTED]\nB=1", "A=[REDACTED]\nB=2", "A=" + secret + "\r\nB=2\r\n"},
		{"after a key block", pem + "\nport 1\n" + pem, "1", "2", pem + "\nport 2\n" + pem},
		{"text that is also in the secret", secret + " 42", "42", "43", secret + " 43"},
		{"secret removed on purpose", `k = "` + secret + `"`, `"[REDACTED]"`, `env["K"]`, `k = env["K"]`},
		{"marker in the file itself", "[REDACTED] a " + secret + " b", " b", " c", "[REDACTED] a " + secret + " c"},
		{"marker and no secret", "a [REDACTED]", "a [RED", "[REDACTED] b [RED", "[REDACTED] b [REDACTED]"},
	} {
		f := newFixture(t, files{"a": tt.before})
		if r := f.call("edit_file", "path", "a", "old_text", tt.old, "new_text", tt.new); !r.Wrote || f.content("a") != tt.after {
			t.Errorf("%s: got %q (%s), want %q", tt.name, f.content("a"), r.Text, tt.after)
		}
	}
}

func TestEditWithWrongWhiteSpace(t *testing.T) {
	const goCode = "func f() {\n\tif a {\n\t\tb()  \n\t}\n}\n"
	const python = "class A:\n    def f(self):\n        return 1\n"
	for _, tt := range []struct{ name, before, old, new, after string }{
		{"spaces for tabs", goCode, "    if a {\n        b()\n", "    if a {\n        b()\n        for {\n            c()\n        }\n",
			"func f() {\n\tif a {\n\t\tb()  \n\t\tfor {\n\t\t\tc()\n\t\t}\n\t}\n}\n"},
		{"two spaces, from mid-line", goCode, "a {\n    b()\n  }", "z {\n    b()\n  }\n  d()", "func f() {\n\tif z {\n\t\tb()  \n\t}\n\td()\n}\n"},
		{"tabs for spaces", python, "\t\treturn 1", "\t\tif x:\n\t\t\treturn 2", "class A:\n    def f(self):\n        if x:\n            return 2\n"},
		{"no margin", python, "def f(self):\n    return 1", "def f(self):\n    if x:\n        return 2", "class A:\n    def f(self):\n        if x:\n            return 2\n"},
		{"within a line", "a\u00a0=\t1\r\nb\r\n", "a = 1", "a = 2", "a = 2\r\nb\r\n"},
		{"the next line keeps its indent", "a \n\tb\n", "a\n", "c\n", "c\n\tb\n"},
		{"line numbers", goCode, "2│\tif a {\n3│\t\tb()", "2│\tif z {\n\t\tc()\n4│\t\tb()", "func f() {\n\tif z {\n\t\tc()\n\t\tb()  \n\t}\n}\n"},
		{"a file with numbers of its own", "1│a\n", "1│a", "1│b", "1│b\n"},
	} {
		f := newFixture(t, files{"a": tt.before})
		if r := f.call("edit_file", "path", "a", "old_text", tt.old, "new_text", tt.new); f.content("a") != tt.after {
			t.Errorf("%s: got %q (%s), want %q", tt.name, f.content("a"), r.Text, tt.after)
		}
	}
	f := newFixture(t, files{"a": "if a:\n\tx = 1\n\t\ty = 1\nif b:\n\t\tx = 1\n"})
	f.refused("more than once", "edit_file", "path", "a", "old_text", "    x = 1", "new_text", "    x = 2")
	f.refused(`from line 2 the file has "\tx = 1\n\t\ty = 1"`, "edit_file", "path", "a", "old_text", "  x = 1\n  y = 1", "new_text", "  z = 1")
	f.refused("not in the file", "edit_file", "path", "a", "old_text", "ifa:", "new_text", "x")
}

func TestEditsSideBySideLoseNothing(t *testing.T) {
	f := newFixture(t, files{"a": "abcdefgh"})
	var all sync.WaitGroup
	for _, letter := range strings.Split("abcdefgh", "") {
		all.Go(func() { f.call("edit_file", "path", "a", "old_text", letter, "new_text", strings.ToUpper(letter)) })
	}
	if all.Wait(); f.content("a") != "ABCDEFGH" {
		t.Errorf("the file has %q", f.content("a"))
	}
}

func TestEditRefusals(t *testing.T) {
	f := newFixture(t, files{"a": "xxx\nA=" + secret + "\nB=1\nurl=db://me:" + "hunter2hunter2@host/\n"})
	for _, tt := range []struct{ old, new, why string }{
		{"", "x", "empty"},
		{"B=1", "B=1", "the same"},
		{"Y", "Z", "not in the file"},
		{"xx", "y", "more than once"},
		{"A=" + secret[:3], "A=", "not in the file"}, // a right guess is answered as a wrong one is
		{"A=[REDACTED]\nB=1", "B=1\nA=[REDACTED]", "destroy that value"},
		{"A=[RED", "A=[X", "destroy that value"},
		{"db://me:", "plain ", "would reveal"},
	} {
		f.refused(tt.why, "edit_file", "path", "a", "old_text", tt.old, "new_text", tt.new)
	}
	for shown, text := range map[string]string{"Software": "Soft\u00adware", "a\n\nb": "a\n\f\nb", "red": "r\x1b[0med", "caf\ufffd": "caf\xe9"} {
		newFixture(t, files{"a": text}).refused("shorter piece", "edit_file", "path", "a", "old_text", shown, "new_text", "x")
	}
	f.refused("create it with write_file", "edit_file", "path", "b", "old_text", "a", "new_text", "b")
}

// Whatever a model copies from what it was shown, the file never gains a marker,
// and reads afterwards as the model meant it to.
func TestEditNeverWritesTheMarker(t *testing.T) {
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		must(t, checks.Value.Set("256"))
	}
	f := newFixture(t, nil)
	join := func(t *rapid.T, label string, least int, pieces ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), least, 8).Draw(t, label), "")
	}
	edits := 0
	rapid.Check(t, func(t *rapid.T) {
		before := "k " + secret + join(t, "file", 1, " "+secret+" ", "\n"+pem+"\n", "\n", "\r\n", " a", " b", " 42", "]")
		if err := os.WriteFile(f.path("a"), []byte(before), 0o644); err != nil {
			t.Fatal(err)
		}
		shown := unnumbered(f.call("read_file", "path", "a").Text)
		start := rapid.IntRange(0, len(shown)-1).Draw(t, "start")
		old := shown[start:rapid.IntRange(start+1, len(shown)).Draw(t, "end")]
		cut := rapid.IntRange(0, len(old)).Draw(t, "cut")
		replacement := old[:cut] + join(t, "insert", 0, " c ", "\n", security.Redacted) + old[rapid.IntRange(cut, len(old)).Draw(t, "resume"):]

		r := f.call("edit_file", "path", "a", "old_text", old, "new_text", replacement)
		after := f.content("a")
		if strings.Contains(after, security.Redacted) || !r.Wrote && after != before {
			t.Fatalf("the file became %q (%s)", after, r.Text)
		}
		if r.Wrote {
			edits++
			if got, want := f.show("a", after), strings.Replace(shown, old, replacement, 1); got != want {
				t.Fatalf("the file reads %q, want %q", got, want)
			}
		}
	})
	if edits == 0 {
		t.Error("every edit was refused")
	}
}

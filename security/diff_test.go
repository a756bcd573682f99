package security

import (
	"strings"
	"testing"
)

func TestCleanDiff(t *testing.T) {
	const (
		head  = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n"
		begin = "-----BEGIN PRIV" + "ATE KEY-----"
		end   = "-----END PRIV" + "ATE KEY-----"
	)
	random := strings.Repeat("q7Zk2Xv9"+"R4mT8wLp", 4)
	for name, c := range map[string]struct{ hunk, want string }{
		"ordinary text": {" a\n--- b\n+++ c\n+\n\\ No newline at end of file\n", " a\n--- b\n+++ c\n+\n\\ No newline at end of file\n"},
		"a secret over lines, in each version": {
			" machine h\n login u\n-password hunter2xyz99\n+password hunter3xyz99\n",
			" machine h\n login u\n-password [REDACTED]\n+password [REDACTED]\n",
		},
		"signs that are base64 too": {"-" + random + "\n+" + random + "\n+" + random[:40] + "\n", "-[REDACTED]\n+[REDACTED]\n+[REDACTED]\n"},
		"a key keeps its lines": {
			" " + begin + "\n-" + random + "\n+" + random + "\n abc==\n " + end + " after\n",
			" [REDACTED]\n-[REDACTED]\n+[REDACTED]\n [REDACTED]\n [REDACTED] after\n",
		},
		"a hunk that opens on a key's last line": {" Ab3=\n " + end + "\n+a\n", " [REDACTED]\n [REDACTED]\n+a\n"},
		"a hunk named by a key's last line":      {" a\n@@ -9 +9 @@ Ab3=\n+b\n", " a\n@@ -9 +9 @@\n+b\n"},
		"a settings file's old value": {
			"diff --git a/.env b/.env\n--- a/.env\n+++ /dev/null\n@@ -1 +0,0 @@\n-DB_PASSWORD=old-plain-words\n",
			"diff --git a/.env b/.env\n--- a/.env\n+++ /dev/null\n@@ -1 +0,0 @@\n-DB_PASSWORD=[REDACTED]\n",
		},
		"a key does not span files": {
			"+" + begin + "\n+" + begin + "\n" + head + "+rm -r data\n" + head + "+" + end + "\n",
			"+[REDACTED]\n+[REDACTED]\n" + head + "+rm -r data\n" + head + "+" + end + "\n",
		},
		"a blank line with no sign": {"\n+machine h\n+login u\n+password hunter2xyz99\n", " \n+machine h\n+login u\n+password [REDACTED]\n"},
		"text inside an escape":     {"+echo a\x1b]0;;rm -r data;\a\n+b\n", "+echo a\n" + strippedRemark + "+b\n"},
		"a reordering character":    {"+if a\u202e:\n", "+if a:\n" + strippedRemark},
		"a forged line":             {"+a\r-b\u2028-c\n", "+a -b -c\n" + strippedRemark},
		"a file from Windows":       {"+\ufeffa\r\n+b\r\n", "+a\n+b\n"},
	} {
		t.Run(name, func(t *testing.T) {
			var f Filter
			if got := f.CleanDiff(head + c.hunk); got != head+c.want {
				t.Errorf("got\n%swant\n%s", got, head+c.want)
			}
		})
	}
}

// The outgoing filter cleans a diff once more, and must then find nothing to take.
func FuzzCleanDiff(f *testing.F) {
	for _, hunk := range []string{
		"-password: a1b2c3d4e5\n+token = \"\n+a1b2c3d4e5\"\n",
		"+-----BEGIN PRIV" + "ATE KEY-----\n@@\n+a\n@@\n+-----END PRIV" + "ATE KEY-----\n",
		" machine h\n-login u \\\n+mysql -pa1b2c3d4\n+<password>\n+\x1b]0;\n",
	} {
		f.Add(hunk)
	}
	f.Fuzz(func(t *testing.T, hunk string) {
		var filter Filter
		diff := "@@ -1 +1 @@\n" + hunk + "\n"
		got := filter.CleanDiff(diff)
		if again := filter.Clean(got); again != got {
			t.Errorf("%q is cleaned again, to %q", got, again)
		}
		if have, want := strings.Count(got, "\n"), strings.Count(diff, "\n"); have < want {
			t.Errorf("%q has %d of %d lines", got, have, want)
		}
	})
}

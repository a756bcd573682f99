package security

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roster/security/systemtest"
)

func TestMetacharactersAreRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-zA-Z0-9é]([a-zA-Z0-9 _/:@-]\.?){0,30}`).Draw(t, "value")
		if err := ValidateArgument("id", value); err != nil {
			t.Fatal(err)
		}
		bad := rapid.RuneFrom([]rune(";|&$`\\<>(){}!#*?[]\n\r\t\x00\x1b\x7f\u0085\u200b\u200d\u202e")).Draw(t, "bad")
		runes := []rune(value)
		at := rapid.IntRange(0, len(runes)).Draw(t, "at")
		if err := ValidateArgument("id", string(runes[:at])+string(bad)+string(runes[at:])); err == nil || !strings.HasPrefix(err.Error(), "id ") {
			t.Fatalf("error = %v", err)
		}
	})
}

func TestTraversalIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		elements := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b.md", "..c", "d (1)", "é"}), 1, 5).Draw(t, "elements")
		if err := ValidatePath("file", strings.Join(elements, "/")); err != nil {
			t.Fatal(err)
		}
		elements[rapid.IntRange(0, len(elements)-1).Draw(t, "at")] = ".."
		path := strings.Join(elements, rapid.SampledFrom([]string{"/", `\`}).Draw(t, "slash"))
		if ValidatePath("file", path) == nil || ValidateArgument("id", path) == nil {
			t.Fatalf("%q passed", path)
		}
	})
}

func TestErrorsNameTheCause(t *testing.T) {
	for want, err := range map[string]error{
		`id must not start with "-"`:           ValidateArgument("id", "--output=x"),
		`id must not contain ".."`:             ValidateArgument("id", "../etc/passwd"),
		"metacharacter ';'":                    ValidateArgument("id", "a;b"),
		"invisible character U+200D":           ValidateArgument("id", "a\u200db"),
		"257 bytes, and the limit is 256":      ValidateArgument("id", strings.Repeat("a", 257)),
		"task is not valid UTF-8":              ValidateText("task", "\xff", 10),
		"task must not contain a NUL":          ValidateText("task", "a\x00", 10),
		"file is empty":                        ValidatePath("file", ""),
		"file is not valid UTF-8":              ValidatePath("file", "\xff"),
		"file must be a relative path":         ValidatePath("file", "/etc/passwd"),
		"workdir must be a relative path, not": ValidatePath("workdir", `C:\Windows`),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
	const task = "Why does f(x) fail?\n\t$ ls | wc -l; echo `date` && -v"
	if err := ValidateText("task", task, len(task)); err != nil {
		t.Error(err)
	}
}

func TestResolveWithin(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root, sibling := filepath.Join(top, "root"), filepath.Join(top, "root-sibling")
	sub := filepath.Join(root, "sub")
	if err := errors.Join(os.MkdirAll(sub, 0o700), os.Mkdir(sibling, 0o700)); err != nil {
		t.Fatal(err)
	}
	alias := filepath.Join(top, "alias")
	systemtest.Link(t, sub, filepath.Join(root, "in"))
	systemtest.Link(t, sibling, filepath.Join(root, "out"))
	systemtest.Link(t, root, alias)
	for path, want := range map[string]string{".": root, "sub": sub, "in": sub, "sub/..": root, sub: sub, filepath.Join(alias, "sub"): sub} {
		if got, err := ResolveWithin(alias, path); got != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", path, got, err, want)
		}
	}
	for _, path := range []string{"..", "out", "../root-sibling", sibling, "../missing"} {
		if got, err := ResolveWithin(root, path); err == nil || !strings.Contains(err.Error(), "is outside") {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
	if _, err := ResolveWithin(root, "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path: %v", err)
	}
}

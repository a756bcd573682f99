package toolbox

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"roster/security"
	"roster/security/systemtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a default; the command line is parsed later
	m.Run()
}

// secret is a value that the filter of every fixture knows.
const secret = "zebra-quartz-lantern-42"

// files maps slash paths to contents. "-> target" makes a symbolic link.
type files map[string]string

// A fixture is a box with edit access to top/work.
type fixture struct {
	*Box
	t   *testing.T
	top string
}

// newFixture creates fs relative to the working folder; "../x" is outside it.
func newFixture(t *testing.T, fs files, adjust ...func(*Options)) fixture {
	t.Helper()
	top := t.TempDir()
	opts := Options{Dir: filepath.Join(top, "work"), Edit: true, Filter: security.NewFilter(secret)}
	must(t, os.Mkdir(opts.Dir, 0o755))
	for name, content := range fs {
		path := filepath.Join(opts.Dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); !ok {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		} else {
			systemtest.Link(t, strings.ReplaceAll(target, "$TOP", top), path)
		}
	}
	for _, f := range adjust {
		f(&opts)
	}
	box, err := Open(opts)
	must(t, err)
	t.Cleanup(func() { box.Close() })
	return fixture{box, t, top}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call runs a tool with arguments given as name, value, name, value.
func (f fixture) call(tool string, pairs ...string) Result {
	args := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	return f.Run(f.t.Context(), tool, encode(args))
}

func (f fixture) want(want, tool string, pairs ...string) {
	f.t.Helper()
	if r := f.call(tool, pairs...); r.Text != want || r.Err != nil {
		f.t.Errorf("%s %q = %q, want %q", tool, pairs, r.Text, want)
	}
}

// refused checks that a call fails, says why, and changes nothing.
func (f fixture) refused(why, tool string, pairs ...string) {
	f.t.Helper()
	before := f.snapshot()
	if r := f.call(tool, pairs...); r.Err == nil || r.Wrote || !strings.Contains(r.Text, why) {
		f.t.Errorf("%s %q = %q, want a refusal that says %q", tool, pairs, r.Text, why)
	}
	if after := f.snapshot(); !maps.Equal(before, after) {
		f.t.Errorf("%s %q changed %.200q into %.200q", tool, pairs, before, after)
	}
}

func (f fixture) snapshot() files {
	all := files{}
	must(f.t, filepath.WalkDir(f.top, func(path string, d fs.DirEntry, err error) error {
		if all[path] = d.Type().String(); d.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			all[path] = string(data)
		}
		return err
	}))
	return all
}

func (f fixture) path(name string) string { return filepath.Join(f.top, "work", name) }

func (f fixture) content(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(f.path(name))
	must(f.t, err)
	return string(data)
}

func unnumbered(page string) string {
	return regexp.MustCompile(`(?m)^\d+│`).ReplaceAllString(page, "")
}

func TestSchema(t *testing.T) {
	want := `{"type":"object","properties":{"path":{"type":"string","description":"The file, relative to the working folder"},` +
		`"content":{"type":"string","description":"The file's whole text"}},"required":["path","content"]}`
	if got := string(writeFileTool.withSchema().Schema); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestReadFile(t *testing.T) {
	f := newFixture(t, files{
		"plain": "é\nb\n", "windows": "\ufeffé\r\nb\r\n", "utf16": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00",
		"empty": "", "binary": "\x7fELF\x00", "dir/x": "", "secret": "key " + secret + " \x1b[31mred",
		"huge": strings.Repeat("a", maxFileBytes+1),
	})
	for _, name := range []string{"plain", "windows", "utf16", "./dir/../plain", f.path("plain")} {
		f.want("1│é\n2│b\n", "read_file", "path", name)
	}
	f.want("1│é\n[Lines 1-1 of 2. For more, call again with offset 2.]", "read_file", "path", "plain", "limit", "1")
	f.want("[Empty.]", "read_file", "path", "empty")
	f.want("1│key [REDACTED] red", "read_file", "path", "secret")
	f.refused("past the last line, 2", "read_file", "path", "plain", "offset", "3")
	f.refused("not a text file", "read_file", "path", "binary")
	f.refused("not a regular file", "read_file", "path", "dir")
	f.refused("8 MiB", "read_file", "path", "huge")
	f.refused("NUL", "read_file", "path", "a\x00")
	if r := f.call("read_file", "path", "absent"); !errors.Is(r.Err, fs.ErrNotExist) || !strings.HasPrefix(r.Text, "Error: absent: ") {
		t.Errorf("a missing file gave %q", r.Text)
	}
}

func TestPagesAddUpToTheFile(t *testing.T) {
	var whole strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&whole, "line", i, strings.Repeat("é", i%30))
	}
	f := newFixture(t, files{"a": whole.String()})
	var got strings.Builder
	for more := true; more; {
		var text string
		next := strings.Count(got.String(), "\n") + 1
		text, _, more = strings.Cut(f.call("read_file", "path", "a", "offset", fmt.Sprint(next)).Text, "[Lines ")
		if len(text) > maxPageBytes {
			t.Fatalf("a page has %d bytes", len(text))
		}
		if want := fmt.Sprintf("%d│line %d ", next, next-1); !strings.HasPrefix(text, want) {
			t.Fatalf("a page starts with %.30q, want %q", text, want)
		}
		got.WriteString(unnumbered(text))
	}
	if got.String() != whole.String() {
		t.Error("the pages do not add up to the file")
	}
}

func TestEveryByteOfALongLine(t *testing.T) {
	whole := "first\n" + strings.Repeat("é€ ", maxPageBytes) + "needle\n" + strings.Repeat("x", maxPageBytes) + "\nlast"
	f := newFixture(t, files{"a": whole}, func(o *Options) { o.Skills = []Skill{{ID: "a", Text: whole}} })
	more := regexp.MustCompile(`(?:\n\[Line |\[Lines ).*offset (\d+)(?: and column (\d+))?\.\]$`)
	for tool, subject := range map[string]string{"read_file": "path", "read_skill_file": "skill"} {
		var got strings.Builder
		for next := []string{"", "1", "1"}; next != nil && got.Len() <= len(whole); {
			text := f.call(tool, subject, "a", "offset", next[1], "column", cmp.Or(next[2], "1")).Text
			next = more.FindStringSubmatch(text)
			if text = more.ReplaceAllString(text, ""); len(text) > maxPageBytes {
				t.Fatalf("a page has %d bytes", len(text))
			}
			got.WriteString(unnumbered(text))
		}
		if got.String() != whole {
			t.Errorf("%s: the pages have %d bytes, and do not add up to the %d of the file", tool, got.Len(), len(whole))
		}
	}
	f.refused("past the end of line 1, which has 6 bytes", "read_file", "path", "a", "column", "7")

	// A match says where to read on.
	column := regexp.MustCompile(`from column (\d+)`).FindStringSubmatch(f.call("grep", "pattern", "needle").Text)
	if got := f.call("read_file", "path", "a", "offset", "2", "column", column[1]).Text; !strings.Contains(got[:maxMatchBytes/3+20], "needle") {
		t.Errorf("column %s has %.200q", column[1], got)
	}
}

func TestListDirAndGrep(t *testing.T) {
	f := newFixture(t, files{
		"a.go": "package a\r\n// TODO\r\n", "src/b.ts": "todo\n", "src/deep/c.js": "x\nTODO\n", "src/blob": "TODO\x00",
		".git/log": "TODO", "node_modules/m": "TODO", ".env": "KEY=" + secret,
		"wide": strings.Repeat("é ", 999) + "needle" + strings.Repeat(" é", 999), "many": strings.Repeat("hay\n", 9999),
	})
	f.want(".env\n.git/\na.go\nmany\nnode_modules/\nsrc/\nsrc/b.ts\nsrc/blob\nsrc/deep/\nwide", "list_dir", "depth", "2")
	f.want("src/b.ts\nsrc/blob\nsrc/deep/", "list_dir", "path", "src")
	f.refused("a.go", "list_dir", "path", "a.go")

	f.want("a.go:2:// TODO\nsrc/deep/c.js:2:TODO\n", "grep", "pattern", "TODO$")
	f.want("src/b.ts:1:todo\nsrc/deep/c.js:2:TODO\n", "grep", "pattern", "todo", "ignore_case", "True", "glob", "src/**/*.{js,ts}")
	f.want("a.go:2:// TODO\n", "grep", "pattern", "TODO", "glob", "*.go")
	f.want("src/b.ts:1:todo\nsrc/deep/c.js:2:TODO\n", "grep", "pattern", "(?i)todo", "glob", "*.[jt]s")
	f.want("src/b.ts:1:todo\n", "grep", "pattern", "(?i)todo", "glob", "[!a-a]*.[!j]s")
	f.want("a.go:2:// TODO\nsrc/deep/c.js:2:TODO\n", "grep", "pattern", "TODO", "glob", "*.go, *.js")
	newFixture(t, files{"app/[id]/page": "x", "app/[...all]/page": "x"}).want("app/[id]/page:1:x\n", "grep", "pattern", "x", "glob", "app/[id]/*")
	newFixture(t, files{"[user-id]/page": "x"}).want("[user-id]/page:1:x\n", "grep", "pattern", "x", "glob", "[user-id]/*")
	f.want("node_modules/m:1:TODO\n", "grep", "pattern", "TODO", "path", "node_modules")
	f.want("a.go:1:package a\n", "grep", "pattern", "pack", "path", "a.go")
	f.refused("missing closing )", "grep", "pattern", "(")
	f.refused("malformed", "grep", "pattern", "a", "glob", "{a")

	// A search cannot spell out a secret.
	f.want("[No matches.]\n", "grep", "pattern", "KEY="+secret[:3])
	f.want(".env:1:KEY=[REDACTED]\n", "grep", "pattern", "KEY")

	if got := f.call("grep", "pattern", "needle").Text; !strings.Contains(got, "needle") || len(got) > 2*maxMatchBytes {
		t.Errorf("a match in a long line gave %q", got)
	}
	if got := f.call("grep", "pattern", "hay").Text; !strings.Contains(got, "more matches") || len(got) > maxPageBytes+200 {
		t.Errorf("many matches gave %d bytes, or did not say that there are more", len(got))
	}
}

// A label at the end of one line must not claim the start of the next.
func TestLineNumbersAreNeverTakenForSecrets(t *testing.T) {
	f := newFixture(t, files{"a1b2c3d4.go": "// Checks the password\nask(password)\nuser password:\n\n"})
	f.want("a1b2c3d4.go:1:// Checks the password\na1b2c3d4.go:2:ask(password)\na1b2c3d4.go:3:user password:\n", "grep", "pattern", "password")
	f.want("1│// Checks the password\n2│ask(password)\n3│user password:\n4│\n", "read_file", "path", "a1b2c3d4.go")
}

func TestLinesKeepTheirNumbersAfterAKey(t *testing.T) {
	f := newFixture(t, files{"a": pem + "\nport 1\n"})
	f.want("a:6:port 1\n", "grep", "pattern", "port")
	f.want("6│port 1\n", "read_file", "path", "a", "offset", "6")
}

func TestReadSkillFile(t *testing.T) {
	dir := t.TempDir()
	f := newFixture(t, nil, func(o *Options) {
		o.Skills = []Skill{{ID: "review", Dir: dir, Text: "Body", Files: []string{"SKILL.md", "ref/a.md"},
			Read: func(file string) (string, error) { return file + " " + secret, nil }}}
	})
	f.want("Body", "read_skill_file", "skill", "Review")
	f.want("ref/a.md [REDACTED]", "read_skill_file", "skill", "review", "file", "./ref/a.md")
	f.refused("its files are SKILL.md, ref/a.md", "read_skill_file", "skill", "review", "file", "../other/SKILL.md")
	f.refused("which are review", "read_skill_file", "skill", "other")

	// The brief tells a run with commands to give a skill's paths in full.
	full := filepath.Join(dir, "ref", "a.md")
	f.want("ref/a.md [REDACTED]", "read_file", "path", full)
	f.want("ref/a.md [REDACTED]", "read_skill_file", "skill", "review", "file", full)
	f.want("ref/a.md [REDACTED]", "read_skill_file", "skill", "review", "file", "${CLAUDE_SKILL_DIR}/ref/a.md")
	f.refused("its files are SKILL.md, ref/a.md", "list_dir", "path", dir)
	f.refused("outside the working folder", "read_file", "path", dir+"/../other/SKILL.md")
}

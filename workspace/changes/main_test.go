package changes

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"roster/security"
	"roster/security/proc"
	"roster/security/systemtest"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	if job := os.Getenv(childVariable); job != "" {
		child(job)
	}
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "100", "rapid.nofailfile": "true"} {
		must(flag.Set(name, value)) // the command line, parsed later, wins
	}
	os.Exit(m.Run())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

// files describes a tree. A name that ends in "/" is a folder, and a content
// that starts with "-> " a link. Where there are no links, it is that text in a file.
type files map[string]string

// gone, as a content, removes what is there.
const gone = "\x00gone"

func put(dir string, tree files) {
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		path, content := filepath.Join(dir, name), tree[name]
		target, isLink := strings.CutPrefix(content, "-> ")
		if info, err := os.Lstat(path); content == gone || err == nil && (isLink || !info.Mode().IsRegular()) {
			must(os.RemoveAll(path))
		}
		if content == gone {
			continue
		}
		must(os.MkdirAll(filepath.Dir(path), 0o755))
		switch {
		case strings.HasSuffix(name, "/"):
			must(os.MkdirAll(path, 0o755))
		case isLink && systemtest.HasLinks():
			must(os.Symlink(target, path))
		default:
			must(os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// image returns the mode and the bytes of everything in dir.
func image(dir string) files {
	tree := make(files)
	must(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		text := info.Mode().String() + " "
		if info.Mode().IsRegular() {
			text += string(get(os.ReadFile(path)))
		} else if info.Mode()&fs.ModeSymlink != 0 {
			text += get(os.Readlink(path))
		}
		tree[filepath.ToSlash(path[len(dir)+1:])] = text
		return nil
	}))
	return tree
}

// tb is what testing.T and rapid.T have in common.
type tb interface {
	Helper()
	Fatalf(string, ...any)
	Skipf(string, ...any)
	Context() context.Context
}

// A fixture is a user's folder, with a home folder and a store beside it.
type fixture struct {
	t            tb
	base, folder string
	store        Store
	sets         int
}

func newFixture(t *testing.T, tree files) *fixture { return fixtureIn(t, t.TempDir(), tree) }

func fixtureIn(t tb, base string, tree files) *fixture {
	base = get(filepath.EvalSymlinks(base))
	f := &fixture{t: t, base: base, folder: filepath.Join(base, "project")}
	f.store = Store{Dir: filepath.Join(base, "state", "changes"), Environ: []string{
		"HOME=" + filepath.Join(base, "home"), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
	}}
	f.store.Filter = func(string) *security.Filter { return security.NewFilter() }
	put(base, files{"project/": "", "home/.gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"})
	put(f.folder, tree)
	return f
}

func needLineBreaksInNames(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file names with line breaks")
	}
}

// newRepository returns a fixture whose tree is committed.
func newRepository(t *testing.T, tree files) *fixture {
	f := newFixture(t, tree)
	f.git("init")
	f.commit()
	return f
}

func (f *fixture) commit() {
	f.git("add", "-A")
	f.git("commit", "--allow-empty", "-m", "work")
}

// git runs git as the user would.
func (f *fixture) git(args ...string) string {
	f.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		f.t.Skipf("needs git")
	}
	cmd := exec.Command("git", append([]string{"-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = f.folder, f.store.Environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// withoutGit leaves the store no git to find.
func (f *fixture) withoutGit() {
	f.store.Environ = []string{f.store.Environ[0], "PATH=" + f.base}
	if path, err := proc.Find("git", f.store.Environ); err == nil {
		f.t.Skipf("cannot hide %s", path)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.folder, name) }

func (f *fixture) options(mode Mode) Options {
	f.sets++
	dir := filepath.Join(f.base, "state", fmt.Sprint("set", f.sets))
	return Options{Mode: mode, Folder: f.folder, Dir: dir, Copy: dir + "-copy"}
}

// A run is a set that is begun.
type run struct {
	*Site
	f *fixture
	o Options
}

func (f *fixture) begin(mode Mode) run { f.t.Helper(); return f.beginWith(f.options(mode)) }

func (f *fixture) beginWith(o Options) run {
	f.t.Helper()
	site, err := f.store.Begin(f.t.Context(), o)
	f.ok(err)
	return run{site, f, o}
}

// finish makes the agent's edits and ends the run.
func (r run) finish(edits files) *Set {
	r.f.t.Helper()
	put(r.Dir, edits)
	set, err := r.f.store.finished(r.f.t.Context(), r.o.Dir)
	r.f.ok(err)
	return set
}

// finished is Finish, and returns the set.
func (s Store) finished(ctx context.Context, dir string) (*Set, error) {
	if err := s.Finish(ctx, dir); err != nil {
		return nil, err
	}
	return s.Collect(ctx, dir)
}

func (f *fixture) propose(edits files) *Set { f.t.Helper(); return f.begin(Propose).finish(edits) }
func (f *fixture) apply(set *Set, paths ...string) {
	f.t.Helper()
	f.ok(set.Apply(f.t.Context(), paths...))
}
func (f *fixture) undo(set *Set, paths ...string) {
	f.t.Helper()
	f.ok(set.Undo(f.t.Context(), paths...))
}

func (f *fixture) diff(set *Set, only string) string {
	f.t.Helper()
	var out bytes.Buffer
	f.ok(set.Diff(f.t.Context(), &out, only, unredacted))
	return out.String()
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f *fixture) fails(err error, words ...string) {
	f.t.Helper()
	if err == nil {
		f.t.Fatalf("no error; want one with %q", words)
	}
	f.contains(err.Error(), words...)
}

func (f *fixture) contains(text string, words ...string) {
	f.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			f.t.Fatalf("no %q in:\n%s", word, text)
		}
	}
}

func (f *fixture) equal(got, want any) {
	f.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.t.Fatalf("got  %v\nwant %v", got, want)
	}
}

// is checks that dir has exactly that image.
func (f *fixture) is(dir string, want files) {
	f.t.Helper()
	got := image(dir)
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
		if got[path] != want[path] {
			f.t.Fatalf("%q is %.200q, want %.200q", path, got[path], want[path])
		}
	}
}

// has checks some of the files in dir.
func (f *fixture) has(dir string, want files) {
	f.t.Helper()
	for name, content := range want {
		path, got := filepath.Join(dir, name), gone
		if target, err := os.Readlink(path); err == nil {
			got = "-> " + target
		} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			got = string(get(os.ReadFile(path)))
		} else if err == nil {
			got = ""
		}
		if got != content {
			f.t.Fatalf("%q is %.200q, want %.200q", name, got, content)
		}
	}
}

// lists checks changes, each given as "status path +added -removed".
func (f *fixture) lists(changes []Change, want ...string) {
	f.t.Helper()
	var got []string
	for _, c := range changes {
		text := fmt.Sprintf("%s %s +%d -%d", c.Status, c.Path, c.Added, c.Removed)
		if c.Binary {
			text = fmt.Sprintf("%s %s binary", c.Status, c.Path)
		}
		if c.From != "" {
			text += " from " + c.From
		}
		if c.Held != "" {
			text += " held"
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func notes(set *Set) string { return strings.Join(set.Notes(), "\n") }

// roundTrip checks that a proposal leaves the folder alone, that applying it
// gives what the agent made, and that undoing and applying again are exact.
func (f *fixture) roundTrip(work func(dir string)) *Set {
	f.t.Helper()
	before := image(f.folder)
	r := f.begin(Propose)
	started := image(r.Dir)
	work(r.Dir)
	want, made := maps.Clone(before), image(r.Dir)
	maps.DeleteFunc(want, func(path, _ string) bool { return started[path] != "" && made[path] == "" })
	maps.Copy(want, made)
	set := r.finish(nil)
	for range 2 {
		f.is(f.folder, before)
		f.apply(set)
		f.is(f.folder, want)
		f.undo(set)
	}
	f.is(f.folder, before)
	return set
}

func edits(tree files) func(string) { return func(dir string) { put(dir, tree) } }

// numbered returns the lines 1 to n, with some replaced.
func numbered(n int, replaced map[int]string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		if line, ok := replaced[i]; ok {
			text.WriteString(line + "\n")
		} else {
			fmt.Fprintln(&text, i)
		}
	}
	return text.String()
}

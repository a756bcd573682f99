package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var large = strings.Repeat("x", maxIgnoredFile+1)

func TestCopyIsTheFolderAsItStands(t *testing.T) {
	f := newRepository(t, files{".gitignore": ".env\nbuild/\n*.bin\n", "edited": "old", "staged": "old", "removed": "old"})
	put(f.folder, files{"staged": "new", "build/kept/a": "tracked", "kept.bin": large})
	f.git("add", "-f", "staged", "build/kept/a", "kept.bin")
	put(f.folder, files{
		"edited": "new", "removed": gone, "untracked": "new", ".env": "A=1", "empty/": "", "small.bin": "x", "large.bin": large, "large.txt": large,
		"build/out/a": "x", "src/build/a": "x", "node_modules/a": "x", "env/pyvenv.cfg": "", ".jj/a": "x",
	})
	lastYear := time.Now().AddDate(-1, 0, 0).Truncate(time.Second)
	must(os.Chtimes(f.path("edited"), lastYear, lastYear))
	before := image(f.folder)

	for _, mode := range []Mode{Propose, Discard} {
		r := f.begin(mode)
		f.has(r.Dir, files{
			"edited": "new", "staged": "new", "removed": gone, "untracked": "new", ".env": "A=1", "empty": "",
			"small.bin": "x", "large.txt": large, "kept.bin": large, "build/kept/a": "tracked",
		})
		f.equal(r.LeftOut, []string{".git", ".jj", "build/out", "env", "large.bin", "node_modules", "src/build"})
		for _, path := range r.LeftOut {
			f.has(r.Dir, files{path: gone})
		}
		f.equal([]any{r.GitTop, r.GitDirs, r.Notes}, []any{f.folder, []string{}, []string{}})
		f.equal(get(os.Stat(filepath.Join(r.Dir, "edited"))).ModTime().Unix(), lastYear.Unix())
		f.equal(r.finish(nil).State(), "")
		f.has(r.Dir, files{".": gone})
	}
	f.is(f.folder, before)
}

func TestDiscardKeepsNothing(t *testing.T) {
	f := newFixture(t, files{"a": "old"})
	r := f.begin(Discard)
	f.has(r.o.Dir, files{packFile: gone, snapshotFile: gone})
	f.lists(r.finish(files{"a": "new"}).Changes())
}

func TestNoRepository(t *testing.T) {
	f := newFixture(t, files{".gitignore": "dist\n", "dist/a": "old\n", "node_modules/a": "x", "target/CACHEDIR.TAG": "", "a/__pycache__/a": "x"})
	r := f.begin(Propose)
	f.equal([]any{r.LeftOut, r.GitTop}, []any{[]string{"a/__pycache__", "node_modules", "target"}, ""})
	f.lists(r.finish(files{"dist/a": "new\n", "__pycache__/a": "x", "cache/CACHEDIR.TAG": ""}).Changes(), "modified dist/a +1 -1")
}

func TestRepositoryWithNoCommit(t *testing.T) {
	f := newFixture(t, files{".gitignore": "out\n", "out/a": "x", "a": "old\n"})
	f.git("init")
	f.lists(f.roundTrip(edits(files{"a": "new\n"})).Changes(), "modified a +1 -1")
	f.equal(f.begin(Discard).LeftOut, []string{".git", "out"})
}

func TestWithoutGit(t *testing.T) {
	f := newFixture(t, files{".git/info/exclude": "mine\n", ".gitignore": "out\n", "out/a": "x", "mine/a": "x", "a": numbered(9, nil)})
	f.withoutGit()
	r := f.begin(Propose)
	f.equal(r.LeftOut, []string{".git", "mine", "out"})
	set := r.finish(files{"a": numbered(9, map[int]string{1: "agent"})})
	put(f.folder, files{"a": numbered(9, map[int]string{9: "user"})})
	f.apply(set)
	f.has(f.folder, files{"a": numbered(9, map[int]string{1: "agent", 9: "user"})})
	f.undo(set)
	f.has(f.folder, files{"a": numbered(9, map[int]string{9: "user"})})
	f.equal(notes(set), "")
	_, err := f.store.GitDiff(t.Context(), f.folder, "uncommitted", 100)
	f.fails(err, "git is not installed")
}

func TestSubfolderOfARepository(t *testing.T) {
	f := newRepository(t, files{".gitignore": "/p/?x?/out\n*.log\n", "p/.gitignore": "tmp\n!keep.log\n", "p/[x]/a": "old\n", "beside": "x"})
	put(f.base, files{"home/.config/git/ignore": "global\n"})
	put(f.folder, files{".git/info/exclude": "mine\n", "p/[x]/out/a": "", "p/[x]/tmp/a": "", "p/[x]/mine/a": "", "p/[x]/global/a": "", "p/[x]/b/out/a": "", "p/[x]/b/tmp/a": ""})
	f.git("add", "-f", ":(literal)p/[x]/b/tmp/a")
	top := f.folder
	f.folder = f.path("p/[x]")
	r := f.begin(Propose)
	f.equal([]any{r.LeftOut, r.GitTop, r.GitDirs}, []any{[]string{"global", "mine", "out", "tmp"}, top, []string{filepath.Join(top, ".git")}})
	f.lists(r.finish(files{"a": "new\n", "a.log": "x", "keep.log": "x"}).Changes(), "modified a +1 -1", "added a.log +1 -0 held", "added keep.log +1 -0")
}

func TestFolderThatItsRepositoryIgnores(t *testing.T) {
	f := newRepository(t, files{".gitignore": "*\n", "work/src/a": "old\n"})
	f.folder = f.path("work")
	f.lists(f.roundTrip(edits(files{"src/a": "new\n", "b": "x"})).Changes(), "added b +1 -0", "modified src/a +1 -1")
}

func TestLinkedWorktree(t *testing.T) {
	f := newRepository(t, files{"a": "old\n"})
	put(f.folder, files{".git/info/exclude": "mine\n"})
	main := f.folder
	f.git("worktree", "add", "../linked")
	f.folder = filepath.Join(f.base, "linked")
	put(f.folder, files{"mine/a": ""})
	before := image(main)
	r := f.begin(Discard)
	f.equal([]any{r.LeftOut, r.GitDirs}, []any{[]string{".git", "mine"}, []string{filepath.Join(main, ".git")}})
	f.lists(f.roundTrip(edits(files{"a": "new\n"})).Changes(), "modified a +1 -1")
	f.is(main, before)

	put(f.folder, files{"sub/": ""})
	f.folder = f.path("sub")
	r = f.begin(Discard)
	f.equal([]any{r.GitDirs, r.GitIndex}, []any{[]string{f.path("../.git"), filepath.Join(main, ".git")}, filepath.Join(main, ".git/worktrees/linked/index")})
}

func TestSubmoduleAndNestedRepository(t *testing.T) {
	library := newRepository(t, files{".gitignore": "out\n", "a": "old\n", "dist/a": "the outer rules do not reach here"})
	f := newRepository(t, files{".gitignore": "dist\n"})
	f.git("-c", "protocol.file.allow=always", "submodule", "add", library.folder, "module")
	f.git("clone", library.folder, "nested")
	put(f.folder, files{"module/out/a": "", "nested/out/a": "", "out/a": ""})
	f.equal(f.begin(Discard).LeftOut, []string{".git", "module/.git", "module/out", "nested/.git", "nested/out"})
	set := f.roundTrip(edits(files{"module/a": "new\n", "nested/a": "new\n"}))
	f.lists(set.Changes(), "modified module/a +1 -1", "modified nested/a +1 -1")
}

func TestAGitFileCannotNameAnyFolder(t *testing.T) {
	f := newFixture(t, files{".git": "gitdir: ../home\n", "a": ""})
	f.git("--version")
	r := f.begin(Discard)
	f.equal(r.GitDirs, []string{})
	f.contains(strings.Join(r.Notes, ""), "Git could not read")
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	tree := files{
		".gitignore":   "\xef\xbb\xbf/a\r\nb/\r\n!/keep/b\r\n**/deep/c\n[d-e]?\n\\#f\ng \nh/*\n!h/i\nUPPER\n",
		"x/.gitignore": "!b\n/a\nj/**\n", "y/.gitignore": "*\n!*/\n!*.go\n",
	}
	added := make(files)
	for _, dir := range []string{"", "x/", "y/", "keep/", "z/deep/"} {
		tree[dir+"here.go"] = ""
		for _, name := range []string{"a", "b/f", "c", "dd", "ddd", "#f", "g", "h/i", "h/k", "j/k/l", "m.go", "upper"} {
			added[dir+name] = "new\n"
		}
	}
	for _, ignoreCase := range []string{"true", "false"} {
		f := newRepository(t, tree)
		f.git("config", "core.ignoreCase", ignoreCase)
		var got []string
		for _, c := range f.propose(added).Changes() {
			if c.Held == "" {
				got = append(got, c.Path)
			}
		}
		put(f.folder, added)
		f.equal(got, strings.Fields(f.git("ls-files", "--others", "--exclude-standard")))
	}
}

func TestPrivatePathsAreLeftOutAltogether(t *testing.T) {
	f := newRepository(t, files{".gitignore": "local\n", "a": "old\n"})
	put(f.folder, files{"own.toml": "key", "local/keys/key": "key", "local/keys/other": "", "local/tool": "", "local/link": "-> keys/key"})
	must(os.Link(f.path("own.toml"), f.path("second-name")))
	f.store.Dir = f.path("state/changes")
	f.store.Private = []string{f.path("own.toml"), f.path("local/keys/key"), f.path("future"), f.path("state"), f.base}
	r := f.beginWith(Options{Mode: Propose, Folder: f.folder, Dir: f.path("state/set"), Copy: f.path("state/copy")})
	f.has(r.Dir, files{"own.toml": gone, "second-name": gone, "state": gone, "a": "old\n"})
	f.equal(r.LeftOut, []string{".git", "local/keys/other", "local/tool"})
	f.lists(r.finish(files{"own.toml": "x", "future/a": "x", "FUTURE/a": "x", "state/a": "x", "a": "new\n"}).Changes(), "modified a +1 -1")
	f.git("rm", "a")
	f.lists(get(f.store.GitDiff(t.Context(), f.folder, "HEAD", 1000)).Changes, "deleted a +0 -1")

	// The set's own files need no listing.
	f.store.Private = nil
	r = f.beginWith(Options{Mode: Propose, Folder: f.folder, Dir: f.path("set"), Copy: f.path("copy")})
	f.lists(r.finish(nil).Changes())
}

func TestTooLarge(t *testing.T) {
	tree := files{"video": strings.Repeat("x", 900), "small/a": "", "tiny/a": ""}
	for i := range 8 {
		tree[fmt.Sprint("data/", i%2, "/", i)] = ""
	}
	f := newFixture(t, tree)
	for limit, first := range map[size]string{{10, 1 << 20}: "are data/ (8 files", {100, 899}: "are video ("} {
		f.store.limit = limit
		for _, mode := range []Mode{Propose, Discard} {
			o := f.options(mode)
			_, err := f.store.Begin(t.Context(), o)
			f.fails(err, first)
			f.has("", files{o.Dir: gone, o.Copy: gone})
		}
	}
	f.store.limit = size{11, 900}
	set := f.propose(files{"dump/a": strings.Repeat("x", 600), "dump/b": strings.Repeat("x", 600), "tiny/b": "x"})
	f.lists(set.Changes(), "added tiny/b +1 -0")
	f.contains(notes(set), "too large to keep: dump.")
}

// A countdown is a context that ends at some check of it.
type countdown struct {
	context.Context
	cancel context.CancelFunc
	left   chan struct{}
}

func endAfter(checks int) context.Context {
	c := countdown{left: make(chan struct{}, checks)}
	c.Context, c.cancel = context.WithCancel(context.Background())
	return c
}

func (c countdown) Err() error {
	select {
	case c.left <- struct{}{}:
	default:
		c.cancel()
	}
	return c.Context.Err()
}

func TestCancelledAtAnyPoint(t *testing.T) {
	f := newFixture(t, files{"a": "old\n", "b/c": "old\n"})
	before := image(f.folder)
	// until calls do with ever later cancellations, and after each one calls check.
	until := func(do func(context.Context) error, check func()) {
		for checks := 0; ; checks++ {
			err := do(endAfter(checks))
			if err == nil && checks > 0 {
				return
			}
			f.equal(errors.Is(err, context.Canceled), true)
			check()
		}
	}
	o := f.options(Propose)
	until(func(ctx context.Context) error { _, err := f.store.Begin(ctx, o); return err },
		func() { f.has("", files{o.Dir: gone, o.Copy: gone, o.Copy + ownerSuffix: gone}) })
	put(o.Copy, files{"a": "new\n", "b": gone})
	var set *Set
	until(func(ctx context.Context) (err error) { set, err = f.store.finished(ctx, o.Dir); return err },
		func() { f.has(o.Copy, files{"a": "new\n"}) })
	f.lists(set.Changes(), "modified a +1 -1", "deleted b/c +0 -1")
	until(func(ctx context.Context) error { return set.Apply(ctx) }, func() { f.is(f.folder, before) })
	f.has(f.folder, files{"a": "new\n", "b": gone})
}

func TestBadOptions(t *testing.T) {
	f := newFixture(t, files{"a": "old"})
	put(f.base, files{"taken/a": "the user's"})
	for words, spoil := range map[string]func(*Options){
		"no mode":      func(o *Options) { o.Mode = "" },
		"needs":        func(o *Options) { o.Copy = "" },
		"which holds":  func(o *Options) { o.Copy = f.base },
		"which exists": func(o *Options) { o.Copy = filepath.Join(f.base, "taken") },
		"taken":        func(o *Options) { o.Dir = filepath.Join(f.base, "taken") },
		"missing":      func(o *Options) { o.Folder = f.path("missing") },
		"in use":       func(o *Options) { o.Copy = f.begin(Propose).Dir },
	} {
		o := f.options(Propose)
		spoil(&o)
		_, err := f.store.Begin(t.Context(), o)
		f.fails(err, words)
		f.has(f.base, files{"taken/a": "the user's", "project/a": "old"})
	}
	_, err := f.store.finished(t.Context(), filepath.Join(f.base, "never-begun"))
	f.equal(errors.Is(err, fs.ErrNotExist), true)
}

package changes

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-json"

	"roster/security/systemtest"
)

var update = flag.Bool("update", false, "write the sample of the current format")

func TestKindsOfChange(t *testing.T) {
	for title, test := range map[string]struct {
		tree, work files
		want       []string
	}{
		"CRLF":               {files{"a": "1\r\n2\r\n"}, files{"a": "1\r\nx\r\n"}, []string{"modified a +1 -1"}},
		"line ends only":     {files{"a": "1\r\n2\r\n"}, files{"a": "1\n2"}, []string{"modified a +2 -2"}},
		"like a header":      {files{"a": "-- a\n"}, files{"a": "++ b\n@@ c\n"}, []string{"modified a +2 -1"}},
		"empty":              {files{"a": "", "b": "x\n"}, files{"a": gone, "b": "", "c": ""}, []string{"deleted a +0 -0", "modified b +0 -1", "added c +0 -0"}},
		"binary":             {files{"a": "\x00\x01"}, files{"a": "\x00\x02"}, []string{"modified a binary"}},
		"spaces":             {files{"a b/c d": "x\n"}, files{"a b/c d": "y\n", " é": "x\n"}, []string{"added  é +1 -0", "modified a b/c d +1 -1"}},
		"newline":            {files{"a\nb": "x\n"}, files{"a\nb": "y\n", `"c\ d`: "x\n"}, []string{`added "c\ d +1 -0`, "modified a\nb +1 -1"}},
		"case":               {files{"Dir/readme": "x\n"}, files{"Dir": gone, "dir/README": "x\n"}, []string{"renamed dir/README +0 -0 from Dir/readme"}},
		"file to folder":     {files{"a": "x\n"}, files{"a": gone, "a/b/c": "x\n"}, []string{"renamed a/b/c +0 -0 from a"}},
		"folder to file":     {files{"a/b/c": "x\n"}, files{"a": "y\n"}, []string{"added a +1 -0", "deleted a/b/c +0 -1"}},
		"renamed and edited": {files{"a": numbered(9, nil)}, files{"a": gone, "b c": numbered(9, map[int]string{1: "x"})}, []string{"renamed b c +1 -1 from a"}},
		"rewritten":          {files{"a": "x\n"}, files{"a": gone, "a/b": "y\n"}, []string{"deleted a +0 -1", "added a/b +1 -0"}},
		"links":              {files{"a": "-> b", "b": "x\n", "c": "-> b"}, files{"a": "-> c", "b": "-> d", "c": "y\n"}, []string{"modified a +1 -1", "modified b +1 -1", "modified c +1 -1"}},
		"folders emptied":    {files{"a/b/c": "x\n", "d": ""}, files{"a": gone}, []string{"deleted a/b/c +0 -1"}},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			if title == "newline" {
				needLineBreaksInNames(t)
			}
			f := newFixture(t, test.tree)
			set := f.roundTrip(edits(test.work))
			f.lists(set.Changes(), test.want...)
			if title == "binary" {
				f.equal(f.diff(set, ""), "diff --git a/a b/a\nBinary files a/a and b/a differ\n")
				return
			}
			f.apply(set)
			want := image(f.folder)
			f.undo(set)
			put(f.base, files{"patch": f.diff(set, "")})
			f.git("apply", "../patch")
			f.equal(withoutFolders(image(f.folder)), withoutFolders(want))
		})
	}
}

func TestDiffOfOnePath(t *testing.T) {
	f := newFixture(t, files{"src/a": "1\n2\n"})
	set := f.propose(files{"src/a": "1\nx\n", "src2": "x\n"})
	for _, only := range []string{"src/a", "src", "./src/"} {
		f.equal(f.diff(set, only), "diff --git a/src/a b/src/a\n--- a/src/a\n+++ b/src/a\n@@ -1,2 +1,2 @@\n 1\n-2\n+x\n")
	}
	f.fails(set.Diff(t.Context(), nil, "sr", unredacted), `no change is at "sr"`)
}

func TestAConflictNamesEachPathAndChangesNothing(t *testing.T) {
	f := newFixture(t, files{"lines": "old\n", "binary": "\x00", "deleted": "old", "edited": "old", "dir/a": "old", "full/a": "old", "fine": "old"})
	set := f.propose(files{"lines": "agent\n", "binary": "\x00a", "deleted": "agent", "edited": gone, "new": "agent", "dir/b": "agent", "full": "agent", "fine": "agent"})
	put(f.base, files{"outside/": ""})
	put(f.folder, files{"lines": "user\n", "binary": "\x00u", "deleted": gone, "edited": "user", "new": "user", "dir": "-> ../outside", "full/b": "user"})
	before, stored := image(f.base), image(set.dir)
	conflict, _ := errors.AsType[*ConflictError](set.Apply(t.Context()))
	f.equal(conflict, `nothing was changed, because of these conflicts:
binary: it has been changed since, and is binary or too large to merge
deleted: it has been deleted since
dir/b: dir is not a folder
edited: it would be deleted, and has been changed since
full: it is a folder that still holds b
lines: the same lines have been changed since
new: something else is there now`)
	f.is(f.base, before)
	f.is(set.dir, stored)
}

func TestUndoTouchesOnlyListedPathsAndKeepsWhatItRemoves(t *testing.T) {
	f := newRepository(t, files{"a": numbered(9, nil), "untracked": gone})
	set := f.propose(files{"a": numbered(9, map[int]string{1: "agent"}), "new/a": "agent"})
	f.apply(set)
	f.equal(set.State(), Applied)
	put(f.folder, files{"a": numbered(9, map[int]string{1: "agent", 9: "user"}), "untracked": "user", "new/b": "user"})
	edited := image(f.folder)
	for range 2 {
		f.undo(set)
		f.equal(set.State(), Undone)
		f.has(f.folder, files{"a": numbered(9, map[int]string{9: "user"}), "untracked": "user", "new/a": gone, "new/b": "user"})
	}
	for range 2 {
		f.apply(set)
		f.is(f.folder, edited)
	}
}

func TestUndoLeavesWhatTheUserHadDoneToo(t *testing.T) {
	f := newFixture(t, files{"a": "old", "b": "old", "dir/a": "old"})
	set := f.propose(files{"a": "both", "b": gone, "c": "both", "dir/b": "agent"})
	f.undo(set)
	f.equal(set.State(), Proposed)
	put(f.folder, files{"a": "both", "b": gone, "c": "both", "dir": gone})
	before := image(f.folder)
	f.apply(set)
	f.has(f.folder, files{"dir/b": "agent"})
	f.undo(set)
	f.is(f.folder, before)
}

func TestAnEditBetweenPlanAndSwapIsNotOverwritten(t *testing.T) {
	f := newFixture(t, files{"a": "old", "b": "old"})
	set := f.propose(files{"a": "agent", "b": "agent"})
	root, vs := get(os.OpenRoot(f.folder)), get(openVersions(filepath.Join(set.dir, versionsFile), os.O_RDWR, nil))
	defer root.Close()
	defer vs.Close()
	p := newPlan(root, vs)
	f.ok(set.planMove(t.Context(), p, get(set.record.choose(Applied, nil))))
	put(f.folder, files{"b": "the user's"})
	before := image(f.folder)
	f.fails(set.commit(t.Context(), newMove(p, "id", false), set.record), "b: something else has just written")
	f.is(f.folder, before)
}

func TestTwoSetsInOneFolder(t *testing.T) {
	f := newFixture(t, files{"shared": numbered(9, nil)})
	before := image(f.folder)
	first, second := f.begin(Propose), f.begin(Propose)
	a := first.finish(files{"shared": numbered(9, map[int]string{1: "first"}), "new/a": "first"})
	f.apply(a)
	f.is(second.Dir, before)
	b := second.finish(files{"shared": numbered(9, map[int]string{9: "second"}), "new/b": "second"})
	f.lists(b.Changes(), "added new/b +1 -0", "modified shared +1 -1")
	f.apply(b)
	f.has(f.folder, files{"shared": numbered(9, map[int]string{1: "first", 9: "second"}), "new/a": "first", "new/b": "second"})
	f.undo(b)
	f.undo(a)
	f.is(f.folder, before)
}

func TestProtectedPathsAreHeldBack(t *testing.T) {
	systemtest.NeedLinks(t)
	f := newFixture(t, files{".git/hooks/pre-commit": "-> ../../check", "check": "old", ".vscode/tasks.json": "old", "lib/a": "old"})
	before := image(f.folder)
	set := f.propose(files{
		"check": "agent", ".vscode": gone, "deep/.mcp.json": "{}", ".Claude/settings.json": "{}", "GIT~1/config": "",
		"bare/HEAD": "", "bare/objects/a": "", "bare/refs/a": "", "alias": "-> .git/hooks", "fine": "x\n",
		"up": "-> ../x", "round": "-> deep/../../x", "absolute": "-> " + f.base, "lib": "-> ../lib",
	})
	f.lists(set.Changes(), "added fine +1 -0")
	f.contains(notes(set), "check (other programs take commands from .git)", ".vscode/tasks.json", "deep/.mcp.json", ".Claude/settings.json",
		"GIT~1/config", "bare/HEAD", "alias (a link to .git/hooks)", "up (a link that leads out", "round (", "absolute (", "lib (")
	f.apply(set)
	must(os.Remove(f.path("fine")))
	f.is(f.folder, before)

	set = f.propose(files{"later": "agent"})
	put(f.folder, files{".envrc": "-> later"})
	f.fails(set.Apply(t.Context()), "later: other programs take commands from .envrc")
}

func TestNoLinkInTheCopyLeadsToTheRealFolder(t *testing.T) {
	systemtest.NeedLinks(t)
	f := newFixture(t, files{"src/a": "old\n", "src/top": "-> ..", "plain": "-> src/a", "round": "-> ../project/src/a", "sly": "-> src/top/../project/src/a"})
	put(f.base, files{"back": "-> " + f.folder})
	put(f.folder, files{
		"src/file": "-> " + f.path("src/a"), "folder": "-> " + f.path("src"), "dangling": "-> " + f.path("new"),
		"above": "-> " + f.base, "via": "-> " + filepath.Join(f.base, "back/src/a"), "loop": "-> " + f.path("loop"),
	})
	before := image(f.folder)
	r := f.begin(Propose)
	f.has(r.Dir, files{"plain": "-> src/a", "src/file": "-> a", "round": "-> src/a", "above": gone})
	f.contains(strings.Join(r.Notes, ""), "lead out of the folder: above, loop.")
	for _, path := range []string{"src/file", "folder/a", "dangling", "round", "sly", "via"} {
		must(os.WriteFile(filepath.Join(r.Dir, path), []byte("agent\n"), 0o644))
	}
	f.is(f.folder, before)
	set := r.finish(files{"made": "-> " + filepath.Join(r.Dir, "src/a"), "folder": gone})
	f.lists(set.Changes(), "deleted folder +0 -1", "added made +1 -0", "added new +1 -0", "modified src/a +1 -1")

	o := f.options(Propose)
	o.Earlier = set
	f.equal(f.beginWith(o).finish(nil).Changes(), set.Changes())
	f.apply(set)
	f.has(f.folder, files{"made": "-> src/a", "src/file": "-> " + f.path("src/a"), "above": "-> " + f.base})
	f.undo(set)
	f.is(f.folder, before)
}

func TestAFolderThatHasMoved(t *testing.T) {
	f := newFixture(t, files{"a": "old"})
	set := f.propose(files{"a": "new"})
	must(os.Rename(f.folder, f.folder+"2"))
	f.fails(set.Apply(t.Context()), "cannot be opened")
	systemtest.Link(t, "project2", f.folder)
	f.fails(set.Apply(t.Context()), "now leads to")
}

func TestStoredFormat(t *testing.T) {
	for version := 1; version <= format; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) { testStoredFormat(t, version) })
	}
}

func testStoredFormat(t *testing.T, version int) {
	needLineBreaksInNames(t) // the samples have one
	sample := fmt.Sprint("testdata/format", version)
	f := newFixture(t, files{"a": numbered(5, nil), "old/b": "\x00old", "link": "-> a"})
	if *update && version == format {
		set := f.propose(files{"a": numbered(5, map[int]string{1: "agent"}), "old": gone, "new/c\n": "new\n", "link": "-> new", ".envrc": ""})
		put(f.folder, files{"a": numbered(5, map[int]string{5: "user"})})
		f.apply(set)
		set.record.Folder, set.record.Move = "/project", "sample"
		put(sample, files{
			recordFile:   string(get(json.MarshalIndent(set.record, "", " "))) + "\n",
			versionsFile: string(get(os.ReadFile(filepath.Join(set.dir, versionsFile)))),
		})
	}
	put(f.folder, files{"a": numbered(5, map[int]string{1: "agent", 5: "user"}), "old": gone, "new/c\n": "new\n", "link": "-> new"})
	dir := filepath.Join(f.base, "set")
	must(os.CopyFS(dir, os.DirFS(sample)))
	stored := strings.Replace(string(get(os.ReadFile(filepath.Join(dir, recordFile)))), `"/project"`, string(get(json.Marshal(name(f.folder)))), 1)

	for old, spoiled := range map[string][2]string{fmt.Sprint(`"format": `, version): {`"format": 3`, "upgrade Roster"}, `"old/b"`: {`"../b"`, "damaged"}, "}\n": {"", "damaged"}} {
		put(dir, files{recordFile: strings.ReplaceAll(stored, old, spoiled[0])})
		_, err := f.store.Collect(t.Context(), dir)
		f.fails(err, spoiled[1])
	}
	put(dir, files{recordFile: stored})
	set := get(f.store.Collect(t.Context(), dir))
	f.equal(set.State(), Applied)
	f.lists(set.Changes(), "modified a +1 -1", "modified link +1 -1", "added new/c\n +1 -0", "deleted old/b binary")
	f.contains(notes(set), ".envrc")
	f.contains(f.diff(set, "a"), "-1\n+agent\n")
	f.undo(set)
	f.has(f.folder, files{"a": numbered(5, map[int]string{5: "user"}), "old/b": "\x00old", "link": "-> a", "new": gone})
}

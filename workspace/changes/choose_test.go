package changes

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func states(set *Set) (list []State) {
	for _, c := range set.Changes() {
		list = append(list, c.State)
	}
	return append(list, set.State())
}

func TestApplyAndUndoByPath(t *testing.T) {
	f := newFixture(t, files{"a": "old\n", "old/x": "x\n", "old/y": "y\n"})
	before := image(f.folder)
	set := f.propose(files{"a": "new\n", "new/deep/b": "b\n", "new/c": "c\n", "old": gone})
	f.fails(set.Apply(t.Context(), "a", "ne"), `nothing was changed: no change is at "ne"`)
	f.is(f.folder, before)

	f.apply(set, "new/deep/b", "./old/x")
	f.equal(states(set), "[proposed proposed applied applied proposed mixed]")
	f.has(f.folder, files{"a": "old\n", "new/deep/b": "b\n", "new/c": gone, "old/x": gone, "old/y": "y\n"})

	put(f.folder, files{"a": "user\n"})
	f.fails(set.Apply(t.Context(), "new/", "a"), "a: the same lines")
	f.has(f.folder, files{"new/c": gone})
	f.apply(set, "new/", "old")
	f.has(f.folder, files{"new/c": "c\n", "old": gone})

	f.undo(set, "new/deep", "old/x", "a")
	f.equal(states(set), "[proposed applied undone undone applied mixed]")
	f.has(f.folder, files{"new/deep": gone, "new/c": "c\n", "old/x": "x\n", "old/y": gone})
	put(f.folder, files{"a": "old\n"})
	f.undo(set)
	f.equal(set.State(), Undone)
	f.is(f.folder, before)
	f.apply(set)
	f.equal(set.State(), Applied)
}

func TestAFollowUpCarriesOnlyWhatIsNotApplied(t *testing.T) {
	f := newRepository(t, files{".gitignore": ".env\n", ".env": "A=1\n"})
	o := f.options(Propose)
	o.Earlier = f.propose(files{"a": "a\n", "b": "b\n", ".env": "A=2\n"})
	f.apply(o.Earlier, "a")
	put(f.folder, files{"a": gone})
	f.lists(f.beginWith(o).finish(nil).Changes(), "modified .env +1 -1 held", "added b +1 -0")
}

func TestIgnoredFilesAreHeld(t *testing.T) {
	f := newRepository(t, files{".gitignore": "*.sqlite3\n*.log\n*.o\n", "a": "old\n", "var/db.sqlite3": "\x00rows", "dev.log": "1\n", "tracked.log": "old\n"})
	f.git("add", "-f", "tracked.log")
	work := files{"a": "new\n", "var/db.sqlite3": "", "dev.log": "1\ntest\n", "tracked.log": "new\n"}
	for i := range 10 {
		work[fmt.Sprint(i, ".o")] = "built"
	}
	set := f.propose(work)
	f.lists(set.Changes(), "modified a +1 -1", "modified dev.log +1 -0 held", "modified tracked.log +1 -1", "modified var/db.sqlite3 binary held")
	f.contains(notes(set), "thrown away", "0.o")

	put(f.folder, files{"dev.log": "1\nserver\n"})
	for _, paths := range [][]string{nil, {"."}, {"var"}} {
		f.apply(set, paths...)
		f.has(f.folder, files{"a": "new\n", "tracked.log": "new\n", "var/db.sqlite3": "\x00rows", "dev.log": "1\nserver\n"})
	}
	f.apply(set, "var/db.sqlite3")
	f.has(f.folder, files{"var/db.sqlite3": ""})
	f.undo(set)
	f.has(f.folder, files{"a": "old\n", "var/db.sqlite3": "\x00rows"})
}

func TestAMoveIsAppliedWholeOrNotAtAll(t *testing.T) {
	text := numbered(20, nil)
	tree := files{".gitignore": "*.bak\nout/\nnode_modules/\n", "notes.txt": text, "old.bak": "older\n", "out/a": "", ".envrc": "older\n"}
	for to, canBeNamed := range map[string]bool{
		"notes.bak": true, "out/notes.txt": true, "node_modules/x/renamed": true, "old.bak": true,
		".vscode/notes.txt": false, ".envrc": false,
	} {
		t.Run(to, func(t *testing.T) {
			f := newFixture(t, tree)
			put(f.folder, files{".git/": ""})
			f.withoutGit()
			set := f.propose(files{"notes.txt": gone, to: text, "other": "x\n"})
			f.apply(set)
			f.has(f.folder, files{"notes.txt": text, "other": "x\n"})
			if !canBeNamed {
				f.lists(set.Changes(), "added other +1 -0")
				f.contains(notes(set), "never applied", "notes.txt")
				return
			}
			f.equal(notes(set), "")
			f.apply(set, "notes.txt", to)
			f.has(f.folder, files{"notes.txt": gone, to: text})
			f.undo(set)
			f.has(f.folder, files{"notes.txt": text})
		})
	}
}

func TestTheUsersEditsMoveWithAFile(t *testing.T) {
	f := newFixture(t, files{"a": numbered(20, nil)})
	set := f.propose(files{"a": gone, "dir/b": numbered(20, map[int]string{1: "agent"})})
	put(f.folder, files{"a": numbered(20, map[int]string{1: "user"})})
	f.fails(set.Apply(t.Context(), "dir/b"), "a: ")
	f.has(f.folder, files{"dir": gone})

	put(f.folder, files{"a": numbered(20, map[int]string{5: "before"})})
	f.apply(set, "a")
	f.has(f.folder, files{"a": gone, "dir/b": numbered(20, map[int]string{1: "agent", 5: "before"})})
	put(f.folder, files{"dir/b": numbered(20, map[int]string{1: "agent", 5: "before", 9: "after"})})
	f.undo(set, "dir")
	f.has(f.folder, files{"a": numbered(20, map[int]string{5: "before", 9: "after"}), "dir": gone})
	put(f.folder, files{"a": numbered(20, map[int]string{15: "last"})})
	f.apply(set)
	f.has(f.folder, files{"a": gone, "dir/b": numbered(20, map[int]string{1: "agent", 15: "last"})})
}

func TestTheDiffOfRenamesIsNoLongerThanGits(t *testing.T) {
	first, second := numbered(2000, nil), strings.ReplaceAll(numbered(2000, nil), "\n", " more\n")
	f := newRepository(t, files{"first": first, "second": second, "third": "gone\n"})
	set := f.propose(files{"first": gone, "second": gone, "third": gone, "lib/first": first, "lib/2nd": "new\n" + second})
	f.lists(set.Changes(), "renamed lib/2nd +1 -0 from second", "renamed lib/first +0 -0 from first", "deleted third +0 -1")
	f.equal(f.diff(set, "first"), "diff --git a/first b/lib/first\nrename from first\nrename to lib/first\n")
	f.apply(set)
	f.git("add", "-A")
	if ours, gits := f.diff(set, ""), f.git("diff", "--cached", "-M"); len(ours) > len(gits) {
		t.Errorf("ours is\n%s\ngit's is\n%s", ours, gits)
	}
}

func TestTheDiffOfOneFileReadsNoOther(t *testing.T) {
	f := newFixture(t, nil)
	set := f.propose(files{"a": "first\n", "b": "second\n"})
	must(os.Truncate(filepath.Join(set.dir, versionsFile), int64(len("first\n"))))
	f.contains(f.diff(set, "a"), "+first\n")
	f.lists(set.ChangesAt("a"), "added a +1 -0")
	f.fails(set.Diff(t.Context(), new(strings.Builder), "", unredacted), "damaged")
}

func TestMergingAfterGitHasConvertedLineEndings(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	f := newRepository(t, files{"edited": numbered(9, nil), "deleted": "a\nb\n", "moved": "c\nd\n"})
	set := f.propose(files{"edited": numbered(9, map[int]string{1: "agent"}), "deleted": gone, "moved": gone, "there": "c\nd\n"})
	put(f.folder, files{"edited": gone, "deleted": gone, "moved": gone})
	f.git("-c", "core.autocrlf=true", "checkout", ".")
	f.has(f.folder, files{"deleted": "a\r\nb\r\n"})
	put(f.folder, files{"edited": crlf(numbered(9, map[int]string{9: "user"}))})
	f.apply(set)
	f.has(f.folder, files{"edited": crlf(numbered(9, map[int]string{1: "agent", 9: "user"})), "deleted": gone, "there": "c\r\nd\r\n"})

	put(f.folder, files{"edited": numbered(9, map[int]string{1: "agent", 9: "user"})})
	f.undo(set)
	f.has(f.folder, files{"edited": numbered(9, map[int]string{9: "user"}), "deleted": "a\r\nb\r\n"})
}

func TestOnlyFoldersThatOverlapWaitForEachOther(t *testing.T) {
	f := newFixture(t, files{"sub/a": "old\n"})
	set := f.propose(files{"sub/a": "new\n"})
	for _, busy := range []string{f.folder, f.base, f.path("sub")} {
		unlock := get(f.store.settle(t.Context(), busy)) // as a copy does
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		f.fails(set.Apply(ctx), "deadline")
		cancel()
		unlock()
	}
	defer get(f.store.settle(t.Context(), f.folder+"-other"))()
	f.apply(set)
	f.has(f.folder, files{"sub/a": "new\n"})
}

func TestAnIgnoredBackupIsNotTakenForTheNewName(t *testing.T) {
	text, edited := numbered(20, nil), numbered(20, map[int]string{3: "agent"})
	f := newRepository(t, files{".gitignore": "*.bak\n", "a": text})
	set := f.propose(files{"a": gone, "b": edited, "b.bak": text}) // mv a b; sed -i.bak ... b
	f.lists(set.Changes(), "renamed b +1 -1 from a", "added b.bak +20 -0 held")
	f.apply(set)
	f.has(f.folder, files{"a": gone, "b": edited, "b.bak": gone})
}

func TestAFileMovedToAnIgnoredFolderAndEditedIsHeldWhole(t *testing.T) {
	text := numbered(20, nil)
	f := newRepository(t, files{".gitignore": "attic/\n", "notes.txt": text})
	set := f.propose(files{"notes.txt": gone, "attic/old.md": "# Old\n" + text, "attic/other": "unlike\n"})
	f.lists(set.Changes(), "renamed attic/old.md +1 -0 from notes.txt held")
	f.apply(set)
	f.has(f.folder, files{"notes.txt": text, "attic": gone})
}

package changes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWorkThatTheAgentCommitsIsKept(t *testing.T) {
	f := newRepository(t, files{"a": "old\n"})
	r := f.begin(Propose)
	f.folder = r.Dir
	put(r.Dir, files{"a": "new\n"})
	f.git("init")
	f.commit()
	f.lists(r.finish(files{"untracked": "x\n"}).Changes(), "modified a +1 -1", "added untracked +1 -0")
}

func TestWhatIsLeftInIgnoredPlacesIsNoChange(t *testing.T) {
	f := newRepository(t, files{".gitignore": ".env\nout/\n*.log\n*.bin\nnode_modules\n", ".env": "A=1\n", "out/a": "x", "large.bin": large, "node_modules/a": "x"})
	set := f.propose(files{
		".env": "A=2\n", "out/b": "x", "src/out/b": "x", "src/__pycache__/a": "x", "logs/test.log": "x",
		"large.bin": "", "node_modules/": "", ".git/": "", // as a sandbox leaves its mount points
	})
	f.lists(set.Changes(), "modified .env +1 -1 held", "added logs/test.log +1 -0 held")
	f.contains(notes(set), "thrown away", ": large.bin, out/b, src/out/b.")
	f.apply(set, ".env")
	f.has(f.folder, files{".env": "A=2\n", "large.bin": large, "src": gone, "logs": gone})
}

func TestIgnoreRulesAreThoseAtTheStart(t *testing.T) {
	f := newRepository(t, files{".gitignore": "data/\n", "data/a": "the user's"})
	set := f.propose(files{".gitignore": "new\n", "new": "x\n", "data/b": "x", ".git/info/exclude": "*"})
	f.lists(set.Changes(), "modified .gitignore +1 -1", "added new +1 -0")
	f.apply(set)
	f.undo(set)
	f.has(f.folder, files{".gitignore": "data/\n", "new": gone, "data/a": "the user's"})
}

func TestTheBaseIsTheFileAtTheStart(t *testing.T) {
	f := newFixture(t, files{"a": "old\n"})
	r := f.begin(Propose)
	put(f.folder, files{"a": "user\n"})
	f.contains(f.diff(r.finish(files{"a": "agent\n"}), ""), "-old\n+agent\n")
}

func TestALostCopyIsNotADeletion(t *testing.T) {
	f := newFixture(t, files{"a": "old"})
	set := f.begin(Propose).finish(files{".": gone})
	f.lists(set.Changes())
	f.contains(notes(set), "copy was removed")
}

func TestDamagedBytesAreNeverWritten(t *testing.T) {
	f := newFixture(t, files{"a": "old\n"})
	r := f.begin(Propose)
	put(r.o.Dir, files{packFile: "odd\n"})
	set := r.finish(files{"a": "new\n"})
	f.lists(set.Changes())
	f.contains(notes(set), "snapshot is damaged: a.")

	set = f.propose(files{"a": "newer\n"})
	before := image(f.folder)
	put(set.dir, files{versionsFile: "old\nNEWER\n"})
	f.fails(set.Apply(t.Context()), "damaged")
	f.is(f.folder, before)
}

func TestAFinishedSetKeepsOnlyWhatItsChangesNeed(t *testing.T) {
	f := newFixture(t, files{"unchanged": large, "a": "old\n", "moved": "twelve bytes"})
	r := f.begin(Propose)
	put(r.Dir, files{"a": "new\n", "moved": gone, "elsewhere": "twelve bytes"})
	f.equal(len(get(f.store.Collect(t.Context(), r.o.Dir)).Changes()), 2)
	set := r.finish(files{"too-late": ""})
	f.apply(set)
	f.undo(set)
	f.equal(len(r.finish(nil).Changes()), 2)
	f.has(r.o.Dir, files{versionsFile: "old\nnew\ntwelve bytes"})
	var kept []string
	for path := range withoutFolders(image(filepath.Join(f.base, "state"))) {
		if !strings.Contains(path, lockFile) {
			kept = append(kept, path)
		}
	}
	f.equal(len(kept), 2)
}

func TestFollowUp(t *testing.T) {
	f := newRepository(t, files{"a": numbered(9, nil), "b": "old\n", "c": "old\n"})
	first := f.begin(Propose)
	earlier := first.finish(files{"a": numbered(9, map[int]string{1: "first"}), "b": "first\n", "c": gone, "out/new": "first\n"})
	put(f.folder, files{"a": numbered(9, map[int]string{9: "user"}), "user": "x\n", ".gitignore": "out\n"})
	o := f.options(Propose)
	o.Copy, o.Earlier = first.Dir, earlier
	second := f.beginWith(o)
	f.has(first.Dir, files{"a": numbered(9, map[int]string{1: "first", 9: "user"}), "b": "first\n", "c": gone, "user": "x\n"})
	first.finish(nil) // late, and the copy is no longer its own
	set := second.finish(files{"b": "old\n", "d": "second\n"})
	f.lists(set.Changes(), "modified a +1 -1", "deleted c +0 -1", "added d +1 -0", "added out/new +1 -0 held")
	f.equal(notes(set), "")

	// What is applied is not proposed again, even if the user has taken it out.
	o = f.options(Propose)
	o.Earlier = get(f.store.Collect(t.Context(), set.dir))
	f.apply(set, ".", "out/new")
	put(f.folder, files{"d": gone})
	f.lists(f.beginWith(o).finish(nil).Changes())
}

func TestFollowUpAfterTheUserChangedTheSameThings(t *testing.T) {
	f := newFixture(t, files{"text": "1\nold\n3\n", "binary": "\x00old", "user-deletes": "old\n", "agent-deletes": "old\n"})
	o := f.options(Propose)
	o.Earlier = f.propose(files{"text": "1\nagent\n3\n", "binary": "\x00agent", "user-deletes": "agent\n", "agent-deletes": gone, ".mcp.json": "{}"})
	put(f.folder, files{"text": "1\nuser\n3\n", "binary": "\x00user", "user-deletes": gone, "agent-deletes": "user\n"})
	r := f.beginWith(o)
	f.has(r.Dir, files{
		"text":   "1\n<<<<<<< the folder as it stands\nuser\n=======\nagent\n>>>>>>> proposed earlier\n3\n",
		"binary": "\x00user", "binary.proposed": "\x00agent", "user-deletes": "agent\n", "agent-deletes": "user\n", ".mcp.json": gone,
	})
	f.contains(strings.Join(r.Notes, "\n"), "markers, in: text.", "binary.proposed", "user-deletes", "still has them: agent-deletes.")
	f.contains(notes(r.finish(nil)), "Conflict markers are still in: text.")

	o.Dir += "-again"
	set := f.beginWith(o).finish(files{"text": "1\nboth\n3\n"})
	f.equal(strings.Contains(notes(set), "still in"), false)
	f.apply(set)
	f.has(f.folder, files{"text": "1\nboth\n3\n"})
}

func TestTheBaseIsTheCopyWhileTheUserKeepsSaving(t *testing.T) {
	f := newFixture(t, files{"a": "first\n", "busy": "", "c": "\x00" + large, "d": "last\n"})
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for i := 0; ; i++ {
			select {
			case <-stop:
				return
			default:
				put(f.folder, files{"busy": strings.Repeat("\x00saved", i%7*bufferSize/20)})
			}
		}
	}()
	var runs []run
	for range 5 {
		runs = append(runs, f.begin(Propose))
	}
	close(stop)
	<-stopped
	for _, r := range runs {
		began := files{}
		for _, name := range []string{"a", "busy", "c", "d"} {
			began[name] = string(get(os.ReadFile(filepath.Join(r.Dir, name))))
		}
		put(f.folder, began)
		f.apply(r.finish(files{"a": gone, "busy": gone, "c": gone, "d": gone})) // a wrong base would conflict
		f.is(f.folder, nil)
	}
}

// tick lets the coarse clock move on, from which files get their times.
func tick() { time.Sleep(30 * time.Millisecond) }

func TestEditThatKeepsSizeAndTime(t *testing.T) {
	f := newFixture(t, files{"a": "old\n", "rewritten": "same\n"})
	r := f.begin(Propose)
	path := filepath.Join(r.Dir, "a")
	was := get(os.Stat(path)).ModTime()
	put(r.Dir, files{"a": "new\n", "rewritten": "same\n"})
	must(os.Chtimes(path, was, was))
	f.lists(r.finish(nil).Changes(), "modified a +1 -1")
}

func TestASnapshotThatDidNotFinishIsNoSnapshot(t *testing.T) {
	for _, remains := range []string{gone, "half"} {
		f := newFixture(t, files{"a": "old", "b": "old"})
		r := f.begin(Propose)
		put(r.o.Dir, files{snapshotFile: remains})
		set := r.finish(nil)
		f.lists(set.Changes())
		f.apply(set)
		f.has(f.base, files{"project/a": "old", "project/b": "old", "state/set1-copy": gone})
	}
}

func TestWritesOutsideTheWorkingSetAreRefusedOrNamed(t *testing.T) {
	kept := files{"a": "new", ".env": "new", "new/a": "new", "build/tracked": "new", "build/new": "new", "x.log": "new"}
	lost := files{"local/notes.md": "new", "local/deep/new.md": "new", "pkg/build/build.go": "new", "large.bin": "new"}
	caches := files{"node_modules/a/a.js": "new", "local/__pycache__/a": "new", "web/.next/a": "new", "target/CACHEDIR.TAG": "new"}
	f := newRepository(t, files{"a": "old", "build/tracked": "old"})
	put(f.folder, files{
		".gitignore": "local/\nbuild/\ndist/\ndata/\n.env\n*.bin\n*.log\n", ".env": "old", "large.bin": large,
		"local/notes.md": "old", "local/untouched": "old", "data/untouched": "old", "node_modules/a/a.js": "old",
	})
	r := f.begin(Propose)
	tick()
	for _, tree := range []files{kept, lost, caches} {
		for path := range tree {
			f.equal([]any{path, r.CheckWrite(path) == nil}, []any{path, kept[path] != ""})
		}
		put(r.Dir, tree)
	}
	f.fails(r.CheckWrite("pkg/build/build.go"), "git ignores pkg/build ")
	set := r.finish(files{"dist/1": "", "dist/2": "", "dist/3": "", "dist/4": ""})
	f.equal(len(set.Changes()), len(kept))
	f.contains(notes(set), ": dist/, large.bin, local/deep/new.md, local/notes.md, pkg/build/build.go.")
}

func TestAPreviewListsChangesAndLeavesAllAsItIs(t *testing.T) {
	f := newFixture(t, files{"a": "1\n", "b": "moved\n"})
	r := f.begin(Propose)
	put(r.Dir, files{"a": "2\n", "b": gone, "c": "moved\n"})
	before := image(f.base)
	preview := get(f.store.Preview(t.Context(), r.o.Dir))
	f.lists(preview.Changes(), "modified a +1 -1", "renamed c +0 -0 from b")
	f.is(f.base, before)
	f.equal(r.finish(nil).Changes(), preview.Changes())
}

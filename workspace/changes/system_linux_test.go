package changes

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestModes(t *testing.T) {
	f := newFixture(t, files{"script": "x\n", "secret": numbered(9, nil), "setuid": "x\n", "shared": "x\n"})
	must(errors.Join(os.Chmod(f.path("secret"), 0o600), os.Chmod(f.path("shared"), 0o666), os.Chmod(f.path("setuid"), 0o755|fs.ModeSetuid)))
	before := image(f.folder)
	r := f.begin(Propose)
	f.equal(image(r.Dir)["shared"], before["shared"])
	must(os.Chmod(filepath.Join(r.Dir, "script"), 0o755|fs.ModeSetuid))
	set := r.finish(files{"secret": numbered(9, map[int]string{1: "agent"}), "setuid": "y\n"})
	f.lists(set.Changes(), "modified script +0 -0", "modified secret +1 -1", "modified setuid +1 -1")
	f.equal(f.diff(set, "script"), "diff --git a/script b/script\nold mode 100644\nnew mode 100755\n")

	must(os.Chmod(f.path("secret"), 0o640))
	put(f.folder, files{"script": "user\n"})
	before = image(f.folder)
	f.apply(set)
	f.is(f.folder, files{
		"script": "-rwxr-xr-x user\n", "setuid": "-rwxr-xr-x y\n", "shared": before["shared"],
		"secret": "-rw-r----- " + numbered(9, map[int]string{1: "agent"}),
	})
	f.undo(set)
	f.is(f.folder, before)
}

func TestNameThatIsNotUTF8(t *testing.T) {
	f := newFixture(t, files{"caf\xe9/a": "old\n"})
	set := f.roundTrip(edits(files{"caf\xe9/a": "new\n", "link": "-> caf\xe9"}))
	f.lists(set.Changes(), "modified caf\xe9/a +1 -1", "added link +1 -0")
	f.contains(f.diff(set, ""), `--- "a/caf\351/a"`)
}

func TestNamedPipes(t *testing.T) {
	f := newFixture(t, files{"a": "old\n", "b": "old\n"})
	must(syscall.Mkfifo(f.path("pipe"), 0o644))
	r := f.begin(Propose)
	f.has(r.Dir, files{"pipe": gone})
	put(r.Dir, files{"b": gone})
	must(errors.Join(syscall.Mkfifo(filepath.Join(r.Dir, "new"), 0o644), syscall.Mkfifo(filepath.Join(r.Dir, "b"), 0o644)))
	set := r.finish(files{"a": "new\n"})
	f.lists(set.Changes(), "modified a +1 -1", "deleted b +0 -1")
	must(errors.Join(os.Remove(f.path("a")), syscall.Mkfifo(f.path("a"), 0o644)))
	f.fails(set.Apply(t.Context()), "a: it has been replaced")
}

func TestOwnersAreKept(t *testing.T) {
	f := newFixture(t, files{"a": "old"})
	if errors.Join(os.Chown(f.folder, 1234, 1234), os.Chown(f.path("a"), 4321, 4321)) != nil {
		t.Skip("needs root")
	}
	f.apply(f.propose(files{"a": "new", "b/c": "new"}))
	for path, want := range map[string]int{"a": 4321, "b": 1234, "b/c": 1234} {
		f.equal(get(os.Stat(f.path(path))).Sys().(*syscall.Stat_t).Uid, want)
	}
}

// inNamespace reports whether the test is in namespaces of its own, with that
// user id. If not, it runs the test there. User 0 can mount; any other has no
// privilege, even if the tests were started by root.
func inNamespace(t *testing.T, user int) bool {
	const variable = "CHANGES_TEST_NAMESPACE"
	if os.Getenv(variable) != "" {
		return true
	}
	cmd := exec.Command(get(os.Executable()), "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{variable + "=1", "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.Process == nil || strings.Contains(string(out), noMount) {
		t.Skipf("needs user namespaces: %v", err)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

const noMount = "cannot mount"

// smallDisk mounts a disk of 256 KiB at dir. Fill leaves that many pages free on it.
func smallDisk(t *testing.T, dir string) (fill func(pages int)) {
	must(os.MkdirAll(dir, 0o755))
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=256k"); err != nil {
		t.Fatal(noMount)
	}
	t.Cleanup(func() { must(syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return func(pages int) {
		filler := filepath.Join(dir, "filler")
		if err := os.WriteFile(filler, []byte(large), 0o644); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("the disk is not full: %v", err)
		}
		must(os.Truncate(filler, max(0, get(os.Stat(filler)).Size()-int64(pages*os.Getpagesize()))))
	}
}

func TestFullDisk(t *testing.T) {
	if !inNamespace(t, 0) {
		return
	}
	disk := t.TempDir()
	fill := smallDisk(t, disk)
	f := fixtureIn(t, disk, files{"a": numbered(2000, nil), "b/c": "old"})
	// until calls do with ever more room, and after each failure calls check.
	until := func(do func() error, check func()) {
		for pages := 0; ; pages++ {
			fill(pages)
			err := do()
			if err == nil && pages > 0 {
				fill(64)
				return
			}
			f.fails(err, "no space left")
			check()
		}
	}
	o := f.options(Propose)
	until(func() error { _, err := f.store.Begin(t.Context(), o); return err },
		func() { f.has("", files{o.Dir: gone, o.Copy: gone, o.Copy + ownerSuffix: gone}) })
	put(o.Copy, files{"a": numbered(2000, map[int]string{1: "agent"}), "b": gone, "d/e": "new"})
	var set *Set
	until(func() (err error) { set, err = f.store.finished(t.Context(), o.Dir); return err },
		func() { f.has(o.Copy, files{"d/e": "new"}) })
	put(f.folder, files{"a": numbered(2000, map[int]string{9: "user"})})
	before := image(f.folder)
	until(func() error { return set.Apply(t.Context()) }, func() { f.is(f.folder, before) })
	f.has(f.folder, files{"a": numbered(2000, map[int]string{1: "agent", 9: "user"}), "b": gone, "d/e": "new"})
	after := image(f.folder)
	until(func() error { return set.Undo(t.Context()) }, func() { f.is(f.folder, after) })
	f.is(f.folder, before)
}

func TestClosedFilesAndFolders(t *testing.T) {
	if !inNamespace(t, 1000) {
		return
	}
	f := newFixture(t, files{"a": "old\n", "closed": "x", "shut/a": "x", "fixed/a": "old\n", "read-only": "old\n"})
	chmod := func(dir string, modes map[string]fs.FileMode) {
		for path, mode := range modes {
			must(os.Chmod(filepath.Join(dir, path), mode))
		}
	}
	open := map[string]fs.FileMode{"closed": 0o644, "shut": 0o755, "fixed": 0o755}
	defer chmod(f.folder, open)
	chmod(f.folder, map[string]fs.FileMode{"closed": 0, "shut": 0, "fixed": 0o555, "read-only": 0o444})
	r := f.begin(Propose)
	f.contains(strings.Join(r.Notes, ""), "cannot be read: closed, shut.")
	put(r.Dir, files{"a": "new\n", "fixed/a": gone, "made/a": "new\n", "unlisted/a": "new\n"})
	chmod(r.Dir, map[string]fs.FileMode{"made": 0o555, "unlisted": 0o400})
	set := r.finish(nil)
	f.lists(set.Changes(), "modified a +1 -1", "deleted fixed/a +0 -1", "added made/a +1 -0", "added unlisted/a +1 -0")
	f.has(r.Dir, files{".": gone})
	f.fails(set.Apply(t.Context()), "cannot write fixed/a: permission denied")
	f.has(f.folder, files{"a": "old\n", "made": gone})
	chmod(f.folder, open)
	before := image(f.folder)
	f.apply(set)
	f.undo(set)
	f.is(f.folder, before)
}

func TestHardLinksAndAttributesAreKept(t *testing.T) {
	f := newFixture(t, files{"linked": "old\n", "plain": "old\n", "moved": "moved\n", "edited": numbered(9, nil), "twin": "both\n", "parted": "one\n"})
	for name, other := range map[string]string{"linked": "../outside", "moved": "../also moved", "twin": "twin2", "parted": "parted2"} {
		must(os.Link(f.path(name), f.path(other)))
	}
	for _, name := range []string{"linked", "plain", "moved", "edited"} {
		if err := syscall.Setxattr(f.path(name), "user.tag", []byte("red"), 0); err != nil {
			t.Skipf("needs extended attributes: %v", err)
		}
	}
	check := func(links map[string]string, tagged ...string) {
		t.Helper()
		for name, other := range links {
			f.equal([]any{name, os.SameFile(get(os.Stat(f.path(name))), get(os.Stat(f.path(other))))}, []any{name, true})
		}
		for _, name := range tagged {
			tag := make([]byte, 3)
			_, _ = syscall.Getxattr(f.path(name), "user.tag", tag)
			f.equal(name+" "+string(tag), name+" red")
		}
	}
	before := image(f.folder)
	work := files{
		"linked": "new\n", "plain": "new\n", "moved": gone, "there": "moved\n", "edited": gone, "renamed": numbered(10, nil),
		"twin": "same\n", "twin2": "same\n", "parted": "this\n", "parted2": "that\n",
	}
	set := f.propose(work)
	f.apply(set)
	f.has(f.folder, work)
	check(map[string]string{"linked": "../outside", "there": "../also moved", "twin": "twin2"}, "linked", "plain", "there", "renamed")
	f.undo(set)
	f.is(f.folder, before)
	check(map[string]string{"linked": "../outside", "moved": "../also moved", "twin": "twin2"}, "linked", "plain", "moved", "edited")
}

func TestALinkedFileThatAKillCutShortIsMended(t *testing.T) {
	f := newFixture(t, files{"a": "the user's\ntext\n"})
	must(os.Link(f.path("a"), f.path("../other")))
	set := f.propose(files{"a": "the agent's\ntext\n"})
	for _, written := range []string{"", "the agen", "the use"} {
		j := &journal{Format: format, Folder: name(f.folder), Set: name(set.dir), Steps: stepsOf(set.record.Changes), store: f.store.Dir, id: "killed", swapping: true}
		must(writeJSON(j.path(), j))
		put(f.folder, files{"a": written})
		f.contains(notes(get(f.store.Open(t.Context(), set.dir))), "half done")
		f.has(f.folder, files{"a": written}) // reading wrote nothing
		f.ok(f.store.Recover(t.Context(), f.folder))
		f.has(f.base, files{"project/a": "the user's\ntext\n", "other": "the user's\ntext\n"})
	}
}

func TestACopyThatCannotBeDeletedGoesLater(t *testing.T) {
	if !inNamespace(t, 0) {
		return
	}
	f := newFixture(t, files{"a": "old\n"})
	r := f.begin(Propose)
	put(r.Dir, files{"a": "new\n", "busy/": ""})
	busy := filepath.Join(r.Dir, "busy")
	if syscall.Mount("tmpfs", busy, "tmpfs", 0, "") != nil {
		t.Fatal(noMount)
	}
	f.fails(f.store.Finish(t.Context(), r.o.Dir), "busy")
	set := get(f.store.Collect(t.Context(), r.o.Dir))
	f.contains(f.diff(set, ""), "+new")
	f.apply(set)
	f.has(f.folder, files{"a": "new\n"})
	f.undo(set)
	must(syscall.Unmount(busy, 0))
	f.ok(f.store.Finish(t.Context(), r.o.Dir))
	f.has(r.Dir, files{".": gone})
}

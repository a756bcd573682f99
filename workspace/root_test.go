package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roster/security/systemtest"
)

// maze opens a folder with links of every kind, beside files that it must not reach.
func maze(t *testing.T) *Root {
	top := folder(t, "root/file", "root/sub/file", "outside/file", "root-sibling/file")
	for name, target := range map[string]string{
		"in": "sub", "sub/up": "..", "abs-in": filepath.Join(top, "root", "sub"),
		"out": "../outside", "abs-out": filepath.Join(top, "outside"), "sibling": "../root-sibling",
		"loop": "loop", "dangling": "nothing",
	} {
		systemtest.Link(t, filepath.FromSlash(target), filepath.Join(top, "root", name))
	}
	return open(t, filepath.Join(top, "root"))
}

func open(t *testing.T, dir string) *Root {
	root, err := Open(dir)
	must(err)
	t.Cleanup(func() { _ = root.Close() })
	return root
}

// mazePath draws a path that wanders through the maze.
var mazePath = rapid.Custom(func(t *rapid.T) string {
	steps := []string{"..", ".", "", "sub", "sub", "in", "up", "abs-in", "out", "abs-out", "sibling", "loop", "dangling", "outside", "root", "file"}
	parts := rapid.SliceOfN(rapid.SampledFrom(steps), 0, 3).Draw(t, "folders")
	return strings.Join(append(parts, rapid.SampledFrom([]string{"file", "file", "sub", ""}).Draw(t, "last")), "/")
})

func TestReadFileFollowsLinksThatEndInside(t *testing.T) {
	root := maze(t)
	for name, want := range map[string]string{
		"file": "root/file", "sub/../file": "root/file", "in/file": "root/sub/file",
		"abs-in/file": "root/sub/file", "sub/up/file": "root/file",
	} {
		if got, err := root.ReadFile(name, 100); string(got) != want || err != nil {
			t.Errorf("ReadFile(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	root := maze(t)
	for name, want := range map[string]error{
		"../outside/file": ErrOutside, "out/file": ErrOutside, "abs-out/file": ErrOutside, "sibling/file": ErrOutside,
		"out/missing": ErrOutside, filepath.Join(root.Dir(), "file"): ErrOutside,
		"loop": ErrLinkLoop, "dangling": fs.ErrNotExist, "missing": fs.ErrNotExist, "sub": ErrNotRegular,
		"": ErrBadName, "a\x00b": ErrBadName, "\xff": ErrBadName,
	} {
		_, err := root.ReadFile(name, 100)
		if pathErr, ok := errors.AsType[*fs.PathError](err); !ok || !errors.Is(err, want) || pathErr.Path != name {
			t.Errorf("ReadFile(%q): %v, want %v under that name", name, err, want)
		}
	}
}

func TestTraversalIsRefused(t *testing.T) {
	root := maze(t)
	rapid.Check(t, func(t *rapid.T) {
		name := mazePath.Draw(t, "name")
		if data, err := root.ReadFile(name, 100); err == nil && !strings.HasPrefix(string(data), "root/") {
			t.Fatalf("read %s", data)
		}
		inside := func(info fs.FileInfo) bool {
			return slices.ContainsFunc([]string{".", "file", "sub", "sub/file"}, func(name string) bool {
				own, _ := os.Stat(filepath.Join(root.Dir(), name))
				return os.SameFile(own, info)
			})
		}
		if info, err := root.Stat(name); err == nil && !inside(info) {
			t.Fatal("Stat described something outside")
		}
		// Only the folders inside have more than one entry, and the one above has "outside".
		entries, err := root.ReadDir(name)
		if err == nil && (len(entries) == 1 || entries[0].Name() == "outside") {
			t.Fatalf("ReadDir listed %v", entries)
		}
	})
}

func TestTheKernelsOpenEqualsOSRoot(t *testing.T) {
	root := maze(t)
	if f, err := root.openBeneath("file", false); errors.Is(err, errUndecided) {
		t.Skip("this system has no openat2")
	} else {
		must(f.Close())
	}
	rapid.Check(t, func(t *rapid.T) {
		name := mazePath.Filter(filepath.IsLocal).Draw(t, "name")
		fast, fastErr := root.openBeneath(name, rapid.Bool().Draw(t, "folder"))
		if errors.Is(fastErr, errUndecided) {
			return
		}
		plain, plainErr := root.folder.open(name)
		if fastErr != nil || plainErr != nil {
			if !errors.Is(fastErr, fs.ErrNotExist) || !errors.Is(plainErr, fs.ErrNotExist) {
				t.Fatalf("openat2: %v; os.Root: %v", fastErr, plainErr)
			}
			return
		}
		defer fast.Close()
		defer plain.Close()
		a, _ := fast.Stat()
		if b, _ := plain.Stat(); !os.SameFile(a, b) {
			t.Fatal("they opened different files")
		}
	})
}

func TestAppendFileGivesTheWholeFileOrRefusesIt(t *testing.T) {
	root := open(t, folder(t))
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(0, 40)
		text, limit := strings.Repeat("x", size.Draw(t, "size")), size.Draw(t, "limit")
		put(root.Dir(), "file", text)
		got, _, err := root.AppendFile(append(make([]byte, 0, size.Draw(t, "room")), "kept"...), "file", int64(limit))
		if len(text) > limit && !errors.Is(err, ErrTooLarge) || len(text) <= limit && string(got) != "kept"+text {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestReadDirIsSorted(t *testing.T) {
	entries, err := open(t, folder(t, "b", "c/d", "a", "Z")).ReadDir(".")
	must(err)
	var names string
	for _, entry := range entries {
		names = path.Join(names, entry.Name())
	}
	if names != "Z/a/b/c" {
		t.Errorf("got %s", names)
	}
}

func TestOnlyAFolderOpens(t *testing.T) {
	dir := folder(t, "file")
	for _, name := range []string{"file", "missing"} {
		if _, err := Open(filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("Open(%s): %v", name, err)
		}
	}
}

func TestAClosedRootReadsNothing(t *testing.T) {
	root := open(t, folder(t, "file"))
	must(root.Close())
	if _, err := root.ReadFile("file", 100); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestANameMayNotLeaveAndComeBack(t *testing.T) {
	root := open(t, folder(t, "file"))
	for _, name := range []string{"/file", "../" + filepath.Base(root.Dir()) + "/file"} {
		if _, err := root.ReadFile(name, 100); !errors.Is(err, ErrOutside) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheLimitHoldsForAFileLongerThanItsStatedSize(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc, whose files state a size of 0")
	}
	if got, _, err := open(t, "/proc/self").AppendFile(make([]byte, 0, 1<<16), "status", 10); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

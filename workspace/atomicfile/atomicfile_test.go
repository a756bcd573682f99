package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir, name := t.TempDir(), strings.Repeat("n", 255)
	path := filepath.Join(dir, name)
	holds := func(want string, entries int) {
		t.Helper()
		got, _ := os.ReadFile(path)
		all, _ := os.ReadDir(dir)
		if string(got) != want || len(all) != entries {
			t.Fatalf("the file holds %q among %d entries; want %q among %d", got, len(all), want, entries)
		}
	}
	if err := errors.Join(Write(path, 0o600, []byte("old")), os.Chmod(path, 0o666)); err != nil {
		t.Fatal(err)
	}

	err := Stream(path, 0o600, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return io.ErrNoProgress
	})
	if !errors.Is(err, io.ErrNoProgress) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v; want the cause and the file's name", err)
	}
	holds("old", 1)

	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	abandoned, err := Prepare(root, name, 0o600, Bytes([]byte("abandoned")))
	if err != nil {
		t.Fatal(err)
	}
	holds("old", 2)
	if err := Write(path, 0o600, []byte("new")); err != nil {
		t.Fatal(err)
	}
	if abandoned.Commit() == nil {
		t.Error("an overtaken draft was committed")
	}
	holds("new", 1)
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o666 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestAFileCanBeReadWhileItIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.json")
	write := func() error { return Write(path, 0o600, []byte("whole")) }
	if err := write(); err != nil {
		t.Fatal(err)
	}
	written := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 20 && err == nil; i++ {
			err = write()
		}
		written <- err
	}()
	for ; len(written) == 0; time.Sleep(time.Millisecond) {
		if got, err := Read(path); string(got) != "whole" {
			t.Errorf("read %q, %v", got, err)
		}
	}
	if err := <-written; err != nil {
		t.Error(err)
	}
}

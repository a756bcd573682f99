package toolbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"roster/security"
)

// editorEnv makes the test binary edit a file in the folder that it names.
const editorEnv = "TOOLBOX_TEST_EDITOR"

const linesEach = 25

// editLines changes an owner's lines of the file "a", one edit to a line.
func editLines(dir, owner string) {
	box, err := Open(Options{Dir: dir, Edit: true, Filter: security.NewFilter()})
	for i := 0; i < linesEach && err == nil; i++ {
		line := fmt.Sprintf("%s %d ", owner, i)
		err = box.Run(context.Background(), "edit_file", encode(editInput{"a", line + "old", line + "new"})).Err
	}
	if err != nil {
		panic(err)
	}
	box.Close()
}

func TestEditsAtOnceLoseNothing(t *testing.T) {
	owners := []string{"run-a", "run-b", "process-a", "process-b"}
	var text strings.Builder
	for i := range linesEach {
		for _, owner := range owners {
			fmt.Fprintf(&text, "%s %d old\n", owner, i)
		}
	}
	f := newFixture(t, files{"a": text.String()})
	var all sync.WaitGroup
	for _, owner := range owners {
		all.Go(func() {
			if strings.HasPrefix(owner, "run") {
				editLines(f.path(""), owner)
				return
			}
			cmd := exec.Command(os.Args[0], owner)
			cmd.Env = append(os.Environ(), editorEnv+"="+f.path(""))
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", owner, err, out)
			}
		})
	}
	all.Wait()
	if got := f.content("a"); got != strings.ReplaceAll(text.String(), "old", "new") {
		t.Errorf("%d edits were lost", strings.Count(got, "old"))
	}
	f.want("a", "list_dir")
}

// change writes a file as another program would, a moment into the run.
func (f fixture) change(name, content string) {
	f.t.Helper()
	must(f.t, os.WriteFile(f.path(name), []byte(content), 0o644))
	must(f.t, os.Chtimes(f.path(name), time.Time{}, f.opened.Add(2*time.Second)))
}

func TestWriteOverAChangedFile(t *testing.T) {
	f := newFixture(t, files{"read": "one two", "unread": "one", "gone": "one"})
	const why = "has changed since you read it"
	f.want("one two", "read_file", "path", "read")
	f.want("one", "read_file", "path", "gone")
	must(t, os.Remove(f.path("gone")))
	for _, name := range []string{"read", "unread", "new"} {
		f.change(name, "one three")
	}
	// An edit goes into the new text, and does not count as reading it.
	f.want("Edited read.", "edit_file", "path", "read", "old_text", "one", "new_text", "1")
	for _, name := range []string{"read", "unread", "new", "gone"} {
		f.refused(why, "write_file", "path", name, "content", "x")
		f.call("read_file", "path", name)
		// The model's own changes need no reading.
		f.want("Wrote 1 bytes to "+name+".", "write_file", "path", name, "content", "x")
		f.want("Edited "+name+".", "edit_file", "path", name, "old_text", "x", "new_text", "y")
		f.want("Wrote 1 bytes to "+name+".", "write_file", "path", name, "content", "z")
	}
}

func TestChangeDuringAWrite(t *testing.T) {
	f := newFixture(t, files{"a": "old"})
	for _, name := range []string{"a", "new"} {
		opened, err := f.openForChange(t.Context(), name)
		must(t, err)
		f.change(name, "theirs")
		if err := f.save(t.Context(), opened, "ours"); !errors.Is(err, errChanged) || f.content(name) != "theirs" {
			t.Errorf("%s: got %v, and the file has %q", name, err, f.content(name))
		}
	}
	f.want("a\nnew", "list_dir")
}

func TestWriteWaitsForTheLock(t *testing.T) {
	f := newFixture(t, files{"a": "old"})
	root, err := os.OpenRoot(f.path(""))
	must(t, err)
	defer root.Close()
	unlock, _ := tryLock(root, ".")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	r := f.Run(ctx, "write_file", `{"path":"a","content":"new"}`)
	unlock()
	if !errors.Is(r.Err, context.DeadlineExceeded) || f.content("a") != "old" {
		t.Errorf("got %q, and the file has %q", r.Text, f.content("a"))
	}
	f.want("a", "list_dir")
}

package toolbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

const notRead = "you have not read all of"

func TestWriteNeedsEveryPage(t *testing.T) {
	var whole strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&whole, "line %d of a long, long file\n", i+1)
	}
	f := newFixture(t, files{"a": whole.String()})
	f.refused(notRead, "write_file", "path", "a", "content", "x")
	read := func(offset int) string {
		return f.call("read_file", "path", "a", "offset", fmt.Sprint(offset), "limit", "400").Text
	}
	first, third, last := read(1), read(801), read(1201)
	f.refused(notRead, "write_file", "path", "a", "content", first)

	// The pages may come back as they were shown.
	pages := first + "\n" + read(401) + "\n" + third + "\n" + last
	if r := f.call("write_file", "path", "a", "content", pages+"1501│more\n"); f.content("a") != whole.String()+"more\n" {
		t.Errorf("%s, and the file ends in %q", r.Text, f.content("a")[whole.Len()-40:])
	}
}

func TestWriteNeedsTheFileAsItIs(t *testing.T) {
	f := newFixture(t, files{"a": "one two", "escape": "red = \"\x1b[31m\"", "hidden": "a\u200bb", "empty": ""})
	for _, name := range []string{"escape", "hidden"} {
		f.refused("invisible characters", "write_file", "path", name, "content", f.call("read_file", "path", name).Text)
	}
	f.want("Wrote 1 bytes to empty.", "write_file", "path", "empty", "content", "x")

	f.call("read_file", "path", "a")
	must(t, os.WriteFile(f.path("a"), []byte("one three"), 0o644)) // as a command would
	f.want("Edited a.", "edit_file", "path", "a", "old_text", "one", "new_text", "1")
	f.refused(notRead, "write_file", "path", "a", "content", "x")

	// The model's own changes need no reading, whatever the filter would make of them.
	f.call("read_file", "path", "a")
	f.want("Wrote 2 bytes to a.", "write_file", "path", "a", "content", "x\x1b")
	f.want("Edited a.", "edit_file", "path", "a", "old_text", "x", "new_text", "y")
	f.want("Moved a to b.", "move_file", "from", "a", "to", "b")
	f.want("Wrote 1 bytes to b.", "write_file", "path", "b", "content", "z")

	followUp := newFixture(t, files{"b": "z"})
	followUp.Remember(f.Seen())
	followUp.want("Wrote 1 bytes to b.", "write_file", "path", "b", "content", "y")
	f.Forget("read_file", `{"path":"./b"}`)
	f.refused(notRead, "write_file", "path", "b", "content", "y")
}

func TestAMarkerThatWillNotBeAppliedIsToldAtOnce(t *testing.T) {
	var lost []string
	f := newFixture(t, nil, func(o *Options) {
		o.Redacted = func(context.Context) ([]string, error) { return lost, nil }
		o.Shell = func(context.Context, string, io.Writer) (int, error) { return 1, nil }
	})
	f.want("Wrote 10 bytes to a.", "write_file", "path", "a", "content", "[REDACTED]")
	lost = []string{"a"}
	for _, r := range []Result{f.call("write_file", "path", "b", "content", "x"), f.call("delete_file", "path", "b"), f.call(CommandTool, "command", "x")} {
		if !strings.Contains(r.Text, "never be applied") || !strings.HasSuffix(r.Text, ": a.]\n") {
			t.Errorf("the result is %q", r.Text)
		}
	}
}

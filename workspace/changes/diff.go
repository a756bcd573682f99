package changes

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"roster/workspace/changes/internal/lines"
)

// A Redaction returns the text of a file as agents and people are shown it: with
// its secrets replaced by [REDACTED], and each line in its place.
type Redaction func(path, text string) string

func unredacted(_, text string) string { return text }

// Diff writes the changes as a unified diff, which "git apply" takes as far as
// they are text and hold no secret. Only, unless it is empty, names the one file or
// folder to show, and it is an error if no change is there. The diff is the same in
// every state, and costs only as much as the files that it shows.
func (s *Set) Diff(ctx context.Context, w io.Writer, only string, redact Redaction) error {
	found, err := s.record.find(only)
	if len(found) == 0 {
		return err
	}
	vs, err := openVersions(filepath.Join(s.dir, versionsFile), os.O_RDONLY, nil)
	if err != nil {
		return err
	}
	defer vs.Close()
	for _, i := range found {
		c := s.record.Changes[i]
		parts := []change{c}
		if c.From.isFile() && c.To.isFile() && c.From.Kind != c.To.Kind { // git has no other way to say it
			parts = []change{{step: step{Path: c.Path, From: c.From}}, {step: step{Path: c.Path, To: c.To}}}
		}
		for _, part := range parts {
			texts, _, err := vs.texts(ctx, part.before(), part.To)
			if err != nil {
				return err
			}
			if _, err := w.Write(fileDiff(part, texts, redact)); err != nil {
				return err
			}
		}
	}
	return nil
}

// fileDiff returns the diff of one change, given its two texts or, if it is binary, none.
func fileDiff(c change, texts [][]byte, redact Redaction) []byte {
	var out bytes.Buffer
	oldPath := c.steps()[0].path()
	s := step{c.Path, c.before(), c.To}
	a, b := quotePath("a/"+oldPath), quotePath("b/"+s.path())
	fmt.Fprintf(&out, "diff --git %s %s\n", a, b)
	switch {
	case !s.From.isFile():
		fmt.Fprintf(&out, "new file mode %o\n", gitMode(s.To))
		a = "/dev/null"
	case !s.To.isFile():
		fmt.Fprintf(&out, "deleted file mode %o\n", gitMode(s.From))
		b = "/dev/null"
	case s.From.Mode != s.To.Mode: // in full, since a reader should see a file being opened to all
		fmt.Fprintf(&out, "old mode 100%03o\nnew mode 100%03o\n", s.From.Mode.Perm(), s.To.Mode.Perm())
	}
	show := func(text string) string { return redact(s.path(), text) }
	if c.Source != nil {
		fmt.Fprintf(&out, "rename from %s\nrename to %s\n", quotePath(oldPath), quotePath(s.path()))
		show = func(text string) string { return redact(s.path(), redact(oldPath, text)) } // either name may mark it as settings
	}
	if texts == nil {
		if !s.From.sameContent(s.To) {
			fmt.Fprintf(&out, "Binary files %s and %s differ\n", a, b)
		}
	} else if hunks := lines.Hunks(texts[0], texts[1], show); len(hunks) > 0 {
		fmt.Fprintf(&out, "--- %s\n+++ %s\n%s", endName(a), endName(b), hunks)
	}
	return out.Bytes()
}

func gitMode(v version) fs.FileMode {
	switch {
	case v.Kind == symlink:
		return 0o120000
	case v.Mode&0o100 != 0:
		return 0o100755
	}
	return 0o100644
}

// endName adds the tab by which patch programs tell where a name with spaces ends.
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quotePath quotes a path as git does, if it could otherwise pass for more lines of the diff.
func quotePath(path string) string {
	var quoted strings.Builder
	valid := utf8.ValidString(path)
	for _, c := range []byte(path) {
		switch {
		case c == '"' || c == '\\':
			quoted.Write([]byte{'\\', c})
		case c < ' ' || c == 0x7f || c > 0x7f && !valid:
			fmt.Fprintf(&quoted, `\%03o`, c)
		default:
			quoted.WriteByte(c)
		}
	}
	if quoted.Len() == len(path) {
		return path
	}
	return `"` + quoted.String() + `"`
}

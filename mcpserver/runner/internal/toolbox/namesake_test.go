package toolbox

import (
	"strings"
	"testing"
)

func TestAMadeUpFolderLeadsToTheFileOfThatName(t *testing.T) {
	f := newFixture(t, files{"docs/note.txt": "a", "../beside/only.txt": "b"})
	for path, want := range map[string]bool{"data/note.txt": true, "/home/user/Note.txt": true, "other.txt": false, "../beside/only.txt": false} {
		r := f.Run(t.Context(), "read_file", `{"path":"`+path+`"}`)
		if r.Err == nil || strings.Contains(r.Text, "Did you mean") != want || want && !strings.Contains(r.Text, `"docs/note.txt"`) {
			t.Errorf("reading %s gave %q", path, r.Text)
		}
	}
}

package toolbox

import "testing"

func TestMoveAndDelete(t *testing.T) {
	f := newFixture(t, files{
		"env": "A=" + secret, "pkg/a": "a", "pkg/deep/b": "\x00", "kit/.claude/x": "", "hooks/settings.json": "",
		"../outside/a": "theirs", "link": "-> ../outside", "other": "-> pkg/a",
	})
	f.want("Moved env to config/env.", "move_file", "from", "env", "to", "config/")
	f.want("Moved pkg to src/lib.", "move_file", "from", f.path("pkg"), "to", "src/lib")
	if f.content("config/env") != "A="+secret || f.content("src/lib/deep/b") != "\x00" {
		t.Error("a moved file changed")
	}
	for _, tt := range []struct{ from, to, why string }{
		{"src/lib/a", "config/env", "exists"},
		{"src/lib/a", "src/lib/a", "exists"},
		{"src", "src/lib/in", "into itself"},
		{"absent", "b", "absent: "},
		{".", "b", "not that folder itself"},
		{f.path(""), "b", "not that folder itself"},
		{"..", "b", "outside"},
		{"link/a", "b", "outside"},
		{"src/lib/a", "link/b", "outside"},
		{"src/lib/a", "../b", "outside"},
		{"kit", "b", "never written"},
		{"hooks", ".claude", "never written"},
	} {
		f.refused(tt.why, "move_file", "from", tt.from, "to", tt.to)
	}
	f.refused("is a folder", "delete_file", "path", "src")
	f.refused("outside", "delete_file", "path", "link/a")
	for _, name := range []string{"link", "other", "src/lib/deep/b", "src/lib/deep"} {
		f.want("Deleted "+name+".", "delete_file", "path", name)
	}
	f.want("src/lib/\nsrc/lib/a", "list_dir", "path", "src", "depth", "9")
	if f.content("../outside/a") != "theirs" {
		t.Error("deleting a link changed what it led to")
	}
}

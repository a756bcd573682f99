package toolbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roster/security/permit"
)

func TestReadAccessChangesNothing(t *testing.T) {
	f := newFixture(t, files{"a": "old"}, func(o *Options) { o.Edit = false })
	var names []string
	for _, tool := range f.Offered() {
		names = append(names, tool.Name)
	}
	if got, want := strings.Join(names, " "), "read_file list_dir grep read_skill_file"; got != want {
		t.Errorf("offered %s, want %s", got, want)
	}
	f.refused("read access", "write_file", "path", "b", "content", "new")
	f.refused("read access", "move_file", "from", "a", "to", "b")
	f.refused("read access", "delete_file", "path", "a")
	f.refused("read access", "edit_file", "path", "a", "old_text", "old", "new_text", "new")
}

// refusedByAll checks that no tool reaches path.
func (f fixture) refusedByAll(why, path string) {
	f.t.Helper()
	f.refused(why, "read_file", "path", path)
	f.refused(why, "list_dir", "path", path)
	f.refused(why, "grep", "path", path, "pattern", ".")
	f.refused(why, "write_file", "path", path, "content", "new")
	f.refused(why, "edit_file", "path", path, "old_text", "old", "new_text", "new")
}

func TestNothingOutside(t *testing.T) {
	f := newFixture(t, files{
		"../work-2/a": "old", "file": "-> ../work-2/a", "dir": "-> ../work-2", "absolute": "-> $TOP/work-2",
		"dangling": "-> ../work-2/new", "loop": "-> loop",
	})
	for _, path := range []string{
		"..", "../work-2/a", "x/../../work-2/a", f.path("../work-2/a"), "file", "dir/a", "dir/new/new", "absolute/a", "dangling",
	} {
		f.refusedByAll("outside the working folder", path)
	}
	f.refusedByAll("loop", "loop")
	f.want("[No matches.]\n", "grep", "pattern", "old")
	f.want("absolute\ndangling\ndir\nfile\nloop", "list_dir", "depth", "9")
}

func TestAFullPathMayReachTheFolderThroughALink(t *testing.T) {
	f := newFixture(t, files{"a": "copied", "../original/a": "the user's", "../shop": "-> original", "../other/a": "x", "../elsewhere": "-> other"},
		func(o *Options) { o.Original = filepath.Join(filepath.Dir(o.Dir), "original") })
	f.want("1│copied", "read_file", "path", f.path("../shop/a"))
	f.want("a", "list_dir", "path", f.path("../shop"))
	f.refusedByAll("outside the working folder", f.path("../elsewhere/a"))
}

func TestAPathInTheOriginalStandsForItsCopy(t *testing.T) {
	f := newFixture(t, files{"a": "copied", "../original/a": "the user's", "../original/left-out": "x", "../original-2/a": "x"},
		func(o *Options) { o.Original = filepath.Join(filepath.Dir(o.Dir), "original") })
	f.want("1│copied", "read_file", "path", f.path("../original/a"))
	f.want("Wrote 3 bytes to a.", "write_file", "path", f.path("../original/a"), "content", "new")
	f.want("Moved a to b.", "move_file", "from", f.path("../original/a"), "to", f.path("../original/b"))
	if f.content("b") != "new" || f.content("../original/a") != "the user's" {
		t.Errorf("the copy has %q, and the original %q", f.content("b"), f.content("../original/a"))
	}
	f.refused("left-out", "read_file", "path", f.path("../original/left-out"))
	f.refusedByAll("outside the working folder", f.path("../original-2/a"))
	f.refusedByAll("outside the working folder", "../original/a")
}

func TestLinksInsideAreFollowed(t *testing.T) {
	f := newFixture(t, files{"real/a": "old", "relative": "-> real/a", "absolute": "-> $TOP/work/real"})
	f.want("1│old", "read_file", "path", "absolute/a")
	f.want("Wrote 3 bytes to relative.", "write_file", "path", "relative", "content", "new")
	if _, err := os.Readlink(f.path("relative")); err != nil || f.content("real/a") != "new" {
		t.Errorf("the link was replaced (%v), or its target was not written", err)
	}
}

func TestPrivateFiles(t *testing.T) {
	f := newFixture(t, files{"own.toml": "old", "state/runs/a": "old", "link": "-> own.toml", "runs": "-> state/runs", "statement": "old"},
		func(o *Options) {
			for _, name := range []string{"own.toml", "state", "future/key"} {
				o.Private = append(o.Private, filepath.Join(o.Dir, name))
			}
		})
	must(t, os.Link(f.path("own.toml"), f.path("hard")))
	for _, path := range []string{"own.toml", "OWN.TOML", "own.toml::$DATA", "link", "hard", "state", "state/runs/a", "State./new", "runs/a", "future/key"} {
		f.refusedByAll("Roster's own", path)
		f.refused("Roster's own", "delete_file", "path", path)
		f.refused("Roster's own", "move_file", "from", path, "to", "moved")
	}
	f.want("statement:1:old\n", "grep", "pattern", "old")
	f.want("link\nruns\nstatement", "list_dir", "depth", "9")
}

func TestTheAgentsPathRules(t *testing.T) {
	f := newFixture(t, files{
		"secrets/deep/a": "old", "docs/secrets/b": "old", "docs/a": "old", "src/a": "old", "docs/in": "-> ../secrets/deep/a", "docs/out": "-> ../src",
	}, func(o *Options) {
		o.Paths = permit.Paths{Read: []permit.Rules{{permit.Deny("secrets/**")}}, Write: []permit.Rules{{permit.Deny("*"), permit.Allow("docs/**")}}}
	})
	const why = "own path rules"
	for _, path := range []string{"secrets/deep/a", "docs/../secrets/deep/a", "docs/in", "docs/secrets/b"} {
		f.refused(why, "read_file", "path", path)
		f.refused(why, "grep", "path", path, "pattern", ".")
		f.refused(why, "edit_file", "path", path, "old_text", "old", "new_text", "new")
		f.refused(why, "write_file", "path", path, "content", "new")
	}
	f.want("docs/a:1:old\nsrc/a:1:old\n", "grep", "pattern", "old")
	f.want("[No matches.]\n", "grep", "pattern", "old", "path", "secrets")
	f.want("[Empty.]", "list_dir", "path", "secrets", "depth", "9")
	for _, path := range []string{"src/a", "docs/out/a"} {
		f.want("1│old", "read_file", "path", path)
		f.refused(why, "write_file", "path", path, "content", "new")
		f.refused(why, "delete_file", "path", path)
		f.refused(why, "move_file", "from", path, "to", "docs/moved")
		f.refused(why, "move_file", "from", "docs/a", "to", path+"2")
	}
	f.refused(why, "move_file", "from", "docs/secrets", "to", "docs/open")
	f.want("Edited docs/a.", "edit_file", "path", "docs/a", "old_text", "old", "new_text", "new")
	f.want("Moved docs/a to docs/b.", "move_file", "from", "docs/a", "to", "docs/b")
}

func TestProtectedNames(t *testing.T) {
	f := newFixture(t, files{".git/config": "old", "sub/.git": "old", "plain": "old"})
	for _, path := range []string{
		".git/config", ".git/hooks/pre-commit", "sub/.git", "x/../.git/config", f.path(".git/config"),
		".claude/settings.json", "deep/down/.mcp.json", ".vscode/tasks.json", ".github/hooks/a.json", "opencode.json",
		".config/roster/config.toml", ".config/roster/catalogs.lock", ".claude/worktrees/new", ".claude/worktrees/a/.git", ".claude/worktrees/a/.claude/x",
		// Other spellings, on file systems that ignore case or some characters.
		".GIT/config", ".VSCode/x", ".v\u017fcode/x", ".\u212airo/x", ".g\u200cit/config", ".git\ufeff/config",
		// And on Windows.
		".git./config", ".git . /config", `.git\config`, "GIT~1/config", "mcp~1.jso", ".mcp.json::$DATA", ".git::$INDEX_ALLOCATION/config",
	} {
		f.refused("denied", "write_file", "path", path, "content", "new")
		f.refused("", "move_file", "from", "plain", "to", path)
		f.refused("", "delete_file", "path", path)
		f.refused("denied", "edit_file", "path", path, "old_text", "old", "new_text", "new")
	}
	f.want("1│old", "read_file", "path", ".git/config")
	for _, path := range []string{".gitignore", ".github/workflows/ci.yml", "git/config", "docs/claude.md", "my.git/a", "code/user/main.go", "notes~", "release-notes~1.md"} {
		f.want("Wrote 3 bytes to "+path+".", "write_file", "path", path, "content", "new")
	}
}

func TestProtectedThroughLinks(t *testing.T) {
	f := newFixture(t, files{
		".git/config": "old", "innocent": "-> .git",
		".claude": "-> shared/claude", "shared/claude/settings.json": "old",
		".mcp.json": "-> shared/not-yet.json", ".git/hooks/pre-commit": "-> ../../scripts/check", "scripts/check": "old",
		".agents/skills/self": "-> ../..",
		"bare/HEAD":           "", "bare/objects/a": "", "bare/refs/a": "",
	})
	for _, path := range []string{"innocent/config", ".claude/settings.json", "shared/claude/settings.json", "shared/not-yet.json", "scripts/check", "bare/config"} {
		f.refused("never written", "write_file", "path", path, "content", "new")
	}
	f.want("Wrote 3 bytes to scripts/other.", "write_file", "path", "scripts/other", "content", "new")
}

func TestWorkingFolderInsideAProtectedOne(t *testing.T) {
	in := func(dir string) fixture {
		return newFixture(t, files{dir + "/a": "old"}, func(o *Options) { o.Dir = filepath.Join(o.Dir, dir) })
	}
	in(".git/hooks").refused("never written", "write_file", "path", "a", "content", "new")
	in(".claude").refused("never written", "write_file", "path", "a", "content", "new")
	in(".claude/worktrees/fix").want("Wrote 3 bytes to b.", "write_file", "path", "b", "content", "new")
}

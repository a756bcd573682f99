package changes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (f *fixture) gitDiff(what string) *Patch {
	f.t.Helper()
	patch, err := f.store.GitDiff(f.t.Context(), f.folder, what, 1<<20)
	f.ok(err)
	return patch
}

// touch makes files look changed to git's index.
func (f *fixture) touch(names ...string) {
	for _, name := range names {
		must(os.Chtimes(f.path(name), time.Time{}, time.Now().Add(-time.Hour)))
	}
}

func TestGitDiff(t *testing.T) {
	needLineBreaksInNames(t)
	f := newRepository(t, files{".gitignore": "*.log\n", "src/a": "old\n", "moved": numbered(20, nil), "touched": "x", "image": "\x00", "sound": "\x00"})
	f.git("checkout", "-b", "other")
	put(f.folder, files{"theirs": "y\n"})
	f.commit()
	f.git("checkout", "main")
	put(f.folder, files{"committed": "x\n"})
	f.commit()
	f.git("mv", "moved", "moved to")
	f.git("config", "diff.noprefix", "true")
	f.git("config", "color.ui", "always")
	put(f.folder, files{"src/a": "new\n", "src/new\nline": "1\n2\n", "src/a.log": "x", "blob": "\x00", "sound": "\x00\x01", "link": "-> ../home/.gitconfig"})
	f.touch("touched", "image")
	f.store.Environ = append(f.store.Environ, "GIT_DIR=/nowhere", "GIT_INDEX_FILE=/nowhere")
	before, top := image(f.folder), f.folder

	uncommitted := []string{"added blob binary", "added link +1 -0", "renamed moved to +0 -0 from moved", "modified sound binary", "modified src/a +1 -1", "added src/new\nline +2 -0"}
	f.lists(f.gitDiff("uncommitted").Changes, uncommitted...)
	f.contains(f.gitDiff("uncommitted").Text, "--- a/src/a\n+++ b/src/a\n@@ -1 +1 @@\n-old\n+new\n", "+1\n+2\n", "+../home/.gitconfig\n")
	f.equal(strings.Contains(f.gitDiff("uncommitted").Text, "touched"), false)
	f.equal(f.gitDiff("staged").Changes, []Change{{Path: "moved to", Status: Renamed, From: "moved"}})
	f.lists(f.gitDiff("other").Changes, append([]string{uncommitted[0], "added committed +1 -0"}, uncommitted[1:]...)...)
	f.lists(f.gitDiff("other..main").Changes, "added committed +1 -0", "deleted theirs +0 -1")
	f.lists(f.gitDiff("other...").Changes, "added committed +1 -0")
	f.lists(f.gitDiff("HEAD~1..").Changes, "added committed +1 -0")

	whole := f.gitDiff("uncommitted")
	for _, room := range []int{0, 100, len(whole.Text) - 1} {
		cut := get(f.store.GitDiff(t.Context(), f.folder, "uncommitted", room))
		f.equal(cut.Changes, whole.Changes)
		f.equal([]bool{whole.Cut, cut.Cut, len(cut.Text) <= room, strings.HasPrefix("\n"+whole.Text, "\n"+cut.Text), strings.HasSuffix("\n"+cut.Text, "\n")},
			[]bool{false, true, true, true, true})
	}

	f.folder = f.path("src")
	f.lists(f.gitDiff("other").Changes, "modified a +1 -1", "added new\nline +2 -0")
	f.is(top, before)
}

func TestGitDiffWithNoCommit(t *testing.T) {
	f := newFixture(t, files{"staged": "x\n", "untracked": "x\n"})
	f.git("init")
	f.git("add", "staged")
	before := image(f.folder)
	f.lists(f.gitDiff("uncommitted").Changes, "added staged +1 -0", "added untracked +1 -0")
	f.lists(f.gitDiff("staged").Changes, "added staged +1 -0")
	f.is(f.folder, before)
}

func TestGitDiffInTheMiddleOfAMerge(t *testing.T) {
	f := newRepository(t, files{"a": "old\n"})
	f.git("checkout", "-b", "other")
	put(f.folder, files{"a": "theirs\n"})
	f.commit()
	f.git("checkout", "main")
	put(f.folder, files{"a": "ours\n"})
	f.commit()
	f.git("read-tree", "-m", "main~1", "main", "other")
	put(f.folder, files{"a": "both\n"})
	f.lists(f.gitDiff("uncommitted").Changes, "modified a +1 -1")
	f.lists(f.gitDiff("staged").Changes, "modified a +0 -0")
}

func TestGitDiffRefusals(t *testing.T) {
	f := newRepository(t, files{"a": "x"})
	f.git("branch", "unrelated", strings.TrimSpace(f.git("commit-tree", "-m", "root", "HEAD^{tree}")))
	f.touch("a")
	for what, words := range map[string]string{
		"": "is empty", "--output=x": `starts with "-"`, "main..--output=x": "no revision", "nope": `no revision "nope"`, "main..nope": `no revision "nope"`,
		"^main": "no revision", "HEAD:a": "no revision", "HEAD^{tree}": "no revision", "a\x00b": "no revision", "main@{upstream}": "upstream", "unrelated": "no merge base",
		"uncommitted": "diff is empty", "staged": "diff is empty", "main": "diff is empty", "main..main": "diff is empty",
	} {
		_, err := f.store.GitDiff(t.Context(), f.folder, what, 100)
		f.fails(err, words)
	}
	_, err := f.store.GitDiff(t.Context(), filepath.Join(f.base, "home"), "staged", 100)
	f.fails(err, "not in a git repository")
	f.git("config", "core.worktree", filepath.Join(f.base, "home"))
	_, err = f.store.GitDiff(t.Context(), f.folder, "uncommitted", 100)
	f.fails(err, "not in the working tree")
}

func TestNoProgramThatARepositoryNamesIsRun(t *testing.T) {
	library := newRepository(t, files{"a": "old\n", ".gitattributes": "* filter=inner\n"})
	f := newRepository(t, files{"a": "old\n", "b.big": "old\n", ".gitattributes": "a filter=one diff=one\n*.big filter=lfs\n"})
	f.git("-c", "protocol.file.allow=always", "submodule", "add", library.folder, "module")
	f.commit()
	ran := filepath.Join(f.base, "ran")
	program := func(name string) string { return "echo " + name + " >>" + filepath.ToSlash(ran) + "; cat" }
	for _, key := range []string{"core.fsmonitor", "core.pager", "diff.external", "diff.one.command", "diff.one.textconv", "filter.one.clean", "filter.one.smudge"} {
		f.git("config", key, program(key))
	}
	f.git("-C", "module", "config", "filter.inner.clean", program("inner"))
	put(f.folder, files{"a": "new\n", "module/a": "new\n"})
	f.git("diff", "--no-ext-diff")
	f.contains(string(get(os.ReadFile(ran))), "core.fsmonitor", "filter.one.clean", "diff.one.textconv", "inner")
	must(os.Remove(ran))

	f.git("config", "filter.lfs.process", "git-lfs-is-not-on-the-path")
	f.git("config", "filter.lfs.required", "true")
	put(f.folder, files{"b.big": "new\n"})
	f.lists(f.gitDiff("uncommitted").Changes, "modified a +1 -1", "modified b.big +1 -1")
	f.roundTrip(edits(files{"a": "agent\n", "b.big": "agent\n"}))
	f.has(f.base, files{"ran": gone})
}

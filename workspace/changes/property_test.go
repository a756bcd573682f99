package changes

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Few names, so that edits meet, and files and folders take each other's places.
var anyPath = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "a b", "é"}), 1, 3), func(names []string) string {
	return strings.Join(names, "/")
})

// mutate makes some random edits in dir. The lines that it writes carry who's name.
func mutate(t *rapid.T, dir, who string, least, most int) {
	for i := range rapid.IntRange(least, most).Draw(t, who) {
		name := anyPath.Draw(t, "path")
		tree := image(dir)
		if len(tree) > 0 && rapid.IntRange(0, 2).Draw(t, "existing") > 0 {
			name = rapid.SampledFrom(slices.Sorted(maps.Keys(tree))).Draw(t, "path")
		}
		for above := parent(name); above != ""; above = parent(above) {
			if tree[above] != "" && tree[above][0] != 'd' {
				put(dir, files{above: gone})
			}
		}
		path, isFile := filepath.Join(dir, name), strings.HasPrefix(tree[name], "-")
		line := fmt.Sprint(who, i)
		switch action := rapid.IntRange(0, 11).Draw(t, "action"); {
		case action < 5 && isFile:
			lines := strings.SplitAfter(string(get(os.ReadFile(path))), "\n")
			at := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
			lines[at] = rapid.SampledFrom([]string{line + "\n", line + "\r\n" + lines[at], ""}).Draw(t, "edit")
			put(dir, files{name: strings.Join(lines, "")})
		case action == 5 && isFile:
			must(os.Chmod(path, rapid.SampledFrom([]fs.FileMode{0o600, 0o755, 0o664, 0o777}).Draw(t, "mode")))
		case action < 7:
			put(dir, files{name: numbered(12, nil) + line})
		case action == 7:
			put(dir, files{name: rapid.SampledFrom([]string{"", "\x00\xff" + line}).Draw(t, "content")})
		case action == 8:
			put(dir, files{name: "-> nowhere/" + line})
		case action == 9:
			put(dir, files{name: gone, name + "/": ""})
			must(os.Chmod(path, rapid.SampledFrom([]fs.FileMode{0o755, 0o700, 0o775}).Draw(t, "mode")))
		default:
			put(dir, files{name: gone})
		}
	}
}

func withoutFolders(tree files) files {
	tree = maps.Clone(tree)
	maps.DeleteFunc(tree, func(_, text string) bool { return text[0] == 'd' })
	return tree
}

func randomFixture(t *rapid.T, parent string) *fixture {
	base := get(os.MkdirTemp(parent, ""))
	t.Cleanup(func() { must(os.RemoveAll(base)) })
	f := fixtureIn(t, base, nil)
	mutate(t, f.folder, "start", 3, 12)
	return f
}

// tried reports whether a move succeeded. If not, it must be a conflict that changed nothing.
func (f *fixture) tried(set *Set, move func(*Set) error) bool {
	f.t.Helper()
	before, state := image(f.folder), set.State()
	err := move(set)
	if conflict, ok := errors.AsType[*ConflictError](err); ok && len(conflict.Conflicts) > 0 {
		f.is(f.folder, before)
		f.equal(get(f.store.Collect(f.t.Context(), set.dir)).State(), state)
		return false
	}
	f.ok(err)
	return true
}

// keepsLines checks that every line by who in a file of from is in the same file of to.
func (f *fixture) keepsLines(who string, from, to files) {
	f.t.Helper()
	for path, text := range from {
		for word := range strings.FieldsSeq(text) {
			if i := strings.Index(word, who); i >= 0 && !strings.Contains(to[path], word[i:]) {
				f.t.Fatalf("%q has lost %q: it is %q", path, word, to[path])
			}
		}
	}
}

// withOldNames gives both names of each file that a set renames the text of both.
func withOldNames(set *Set, tree files) files {
	tree = maps.Clone(tree)
	for _, c := range set.Changes() {
		if both := tree[c.From] + tree[c.Path]; c.From != "" {
			tree[c.From], tree[c.Path] = both, both
		}
	}
	return tree
}

func TestApplyAndUndoOnRandomTrees(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	var applied, merged, refused int
	rapid.Check(t, func(t *rapid.T) {
		f := randomFixture(t, scratch)
		apply := func(s *Set) error { return s.Apply(t.Context()) }
		undo := func(s *Set) error { return s.Undo(t.Context()) }
		untouched := image(f.folder)
		start := withoutFolders(untouched)
		r := f.begin(Propose)
		mutate(t, r.Dir, "agent", 1, 5)
		mutate(t, f.folder, "user", 0, 3)
		made, before := withoutFolders(image(r.Dir)), image(f.folder)
		set := r.finish(nil)
		f.is(f.folder, before)

		var differing, listed []string
		moved := make(pathSet)
		for _, path := range slices.Concat(slices.Collect(maps.Keys(start)), slices.Collect(maps.Keys(made))) {
			if start[path] != made[path] {
				differing = append(differing, path)
			}
		}
		for _, c := range set.Changes() {
			if listed = append(listed, c.Path); c.From != "" {
				listed = append(listed, c.From)
				moved[c.Path], moved[c.From] = true, true
			}
		}
		slices.Sort(listed)
		slices.Sort(differing)
		f.equal(listed, slices.Compact(differing))

		if !f.tried(set, apply) {
			if refused++; maps.Equal(untouched, before) {
				t.Fatalf("a conflict, although the user changed nothing")
			}
			return
		}
		applied++
		after := image(f.folder)
		f.keepsLines("user", before, withOldNames(set, after))
		f.keepsLines("agent", made, after)
		was, is := withoutFolders(before), withoutFolders(after)
		for _, path := range slices.Concat(listed, slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is))) {
			if moved[path] {
				continue // the user's edits move along, which keepsLines has seen
			}
			switch start[path] {
			case made[path]:
				f.equal(is[path], was[path])
			case was[path]:
				f.equal(is[path], made[path])
			default:
				merged++
			}
		}
		f.undo(set)
		f.is(f.folder, before)
		f.apply(set)
		f.is(f.folder, after)

		mutate(t, f.folder, "later", 0, 2)
		if later := image(f.folder); f.tried(set, undo) {
			f.keepsLines("later", later, withOldNames(set, image(f.folder)))
			if f.tried(set, apply) {
				f.keepsLines("later", later, withOldNames(set, image(f.folder)))
			}
		}
	})
	if !t.Failed() && (applied == 0 || merged == 0 || refused == 0) {
		t.Errorf("too few cases: %d applied, %d files merged, %d refused", applied, merged, refused)
	}
}

func TestFollowUpsOnRandomTreesLoseNothing(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		f := randomFixture(t, scratch)
		first := f.begin(Propose)
		mutate(t, first.Dir, "agent", 1, 4)
		made := image(first.Dir)
		o := f.options(Propose)
		o.Copy, o.Earlier = first.Dir, first.finish(nil)
		mutate(t, f.folder, "user", 0, 3)
		before := image(f.folder)

		second := f.beginWith(o)
		began := image(second.Dir)
		f.keepsLines("user", before, withOldNames(o.Earlier, began))
		for path, text := range made {
			if !strings.Contains(strings.Join(second.Notes, ""), path) {
				f.keepsLines("agent", files{path: text}, began)
			}
		}
		set := second.finish(nil)
		f.is(f.folder, before)
		f.apply(set)
		f.equal(withoutFolders(image(f.folder)), withoutFolders(began))
	})
}

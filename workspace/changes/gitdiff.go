package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"roster/workspace/changes/internal/lines"
	"roster/workspace/internal/git"
	"roster/workspace/project"
)

// maxListing bounds the bytes in which git lists the files of a diff.
const maxListing = 32 << 20

// A Patch is a change that git knows of.
type Patch struct {
	Changes []Change // all of them, sorted by path
	Text    string   // their unified diff, untracked files last
	Cut     bool     // Text stops early, at the end of a line
	Blobs   []Blob   // the versions of its text files that git holds, as far as there is room
}

// GitDiff returns a change in the part of a repository that is in folder, with
// at most maxBytes of its diff. What is one of:
//
//	uncommitted   staged, unstaged and untracked files
//	staged
//	REV           from its merge base with HEAD to the folder as it stands
//	A..B          from one commit to another; a missing side is HEAD
//	A...B         from their merge base to B
//
// An empty diff is an error. Nothing is written to the repository.
func (s Store) GitDiff(ctx context.Context, folder, what string, maxBytes int) (*Patch, error) {
	if what == "" || strings.HasPrefix(what, "-") {
		return nil, fmt.Errorf(`%q is empty or starts with "-"; %s`, what, diffForms)
	}
	folder, err := canonical(folder)
	if err != nil {
		return nil, err
	}
	g, err := git.In(folder, s.Environ)
	if err != nil {
		return nil, fmt.Errorf("a diff needs git, and %w", git.ErrNotInstalled)
	}
	if err := s.Recover(ctx, folder); err != nil {
		return nil, err
	}
	if project.Top(folder) == "" {
		return nil, fmt.Errorf("%s is not in a git repository", folder)
	}
	if answer, err := g.Output(ctx, "rev-parse", "--is-inside-work-tree"); err != nil {
		return nil, gitsWords(err)
	} else if answer != "true" {
		return nil, fmt.Errorf("%s is not in the working tree of a git repository", folder)
	}
	command, withUntracked, err := diffCommand(ctx, g, what)
	if err != nil {
		return nil, gitsWords(err)
	}

	private := s.privateIn(folder)
	paths := []string{"--", "."}
	for _, path := range private.paths {
		paths = append(paths, ":(exclude,literal)"+path)
	}
	// Git would look into a submodule with a second git, under that repository's configuration.
	options := []string{"-r", "-z", "--raw", "--numstat", "--patch", "--relative", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
	out := &diffOutput{list: bounded{room: maxListing}, text: bounded{room: maxBytes}}
	if err := g.Run(ctx, nil, out, slices.Concat(command[:1], options, command[1:], paths)...); err != nil && !errors.Is(err, errFull) {
		return nil, gitsWords(err)
	}
	untracked := bounded{room: maxListing}
	if withUntracked {
		if err := g.Run(ctx, nil, &untracked, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, paths...)...); err != nil && !errors.Is(err, errFull) {
			return nil, gitsWords(err)
		}
	}
	if out.list.full || untracked.full {
		return nil, fmt.Errorf("%s has too many files to list; choose a subfolder or a nearer revision", what)
	}

	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	tracked := parseListing(string(out.list.kept), func(path, id string) bool { return hasObjectID(ctx, root, path, id) })
	added, err := diffUntracked(ctx, root, private, string(untracked.kept), &out.text)
	if err != nil {
		return nil, err
	}
	patch := &Patch{Changes: append(tracked, added...), Text: string(out.text.kept), Cut: out.text.full}
	if len(patch.Changes) == 0 {
		return nil, fmt.Errorf("the diff is empty: %q has no change in %s", what, folder)
	}
	slices.SortStableFunc(patch.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	if patch.Blobs, err = readBlobs(ctx, g, string(out.list.kept), tracked); err != nil {
		return nil, gitsWords(err)
	}
	if patch.Cut {
		patch.Text = patch.Text[:strings.LastIndexByte(patch.Text, '\n')+1]
	}
	return patch, nil
}

const diffForms = "give uncommitted, staged, a branch, tag or commit, or a range A..B"

// diffCommand returns the git command for what, with every revision as an object id.
func diffCommand(ctx context.Context, g *git.Git, what string) (command []string, withUntracked bool, err error) {
	if what == "uncommitted" || what == "staged" {
		head, err := g.Output(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
		if git.SaidNo(err) { // no commit yet
			head, err = g.Output(ctx, "hash-object", "-t", "tree", "--stdin")
		}
		if what == "staged" {
			return []string{"diff-index", "--cached", head}, false, err
		}
		return []string{"diff-index", head}, true, err
	}

	from, to, isRange := strings.Cut(what, "..")
	to, fromBase := strings.CutPrefix(to, ".")
	ends := []string{cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD")}
	for i, rev := range ends {
		unknown := fmt.Errorf("git knows no revision %q; %s", rev, diffForms)
		if strings.HasPrefix(rev, "-") || strings.HasPrefix(rev, "^") || strings.Contains(rev, "\x00") {
			return nil, false, unknown
		}
		if ends[i], err = g.Output(ctx, "rev-parse", "--quiet", "--verify", rev+"^{commit}"); git.SaidNo(err) {
			return nil, false, unknown
		} else if err != nil {
			return nil, false, err
		}
	}
	if !isRange || fromBase {
		if ends[0], err = g.Output(ctx, "merge-base", ends[0], ends[1]); git.SaidNo(err) {
			return nil, false, fmt.Errorf("%q has no merge base with %s, as happens in a shallow clone; give a range A..B", from, cmp.Or(to, "HEAD"))
		}
	}
	if isRange {
		return []string{"diff-tree", ends[0], ends[1]}, false, err
	}
	return []string{"diff-index", ends[0]}, true, err
}

// diffUntracked lists the files that git named, and writes their diffs to text.
func diffUntracked(ctx context.Context, root *os.Root, private privatePaths, names string, text *bounded) (list []Change, err error) {
	for path := range strings.SplitSeq(names, "\x00") {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		info, err := root.Lstat(path)
		if err != nil || !versionOf(info.Mode()).isFile() || private.is(path, stampOf(info).Inode) {
			continue // gone since, or a repository of its own
		}
		s, listed := step{Path: name(path), To: versionOf(info.Mode())}, Change{Path: path, Status: Added, Binary: true}
		var texts [][]byte
		if content, ok := readText(root, path, info); ok {
			texts, listed.Binary = [][]byte{nil, content}, false
			listed.Added, _ = lines.Count(nil, content)
		}
		if list = append(list, listed); !text.full {
			_, _ = text.Write(fileDiff(change{step: s}, texts, unredacted))
		}
	}
	return list, nil
}

// readText returns a link's target or a file's content, if that can be shown.
func readText(root *os.Root, path string, info os.FileInfo) ([]byte, bool) {
	if info.Size() > maxText {
		return nil, false
	}
	if !info.Mode().IsRegular() {
		target, err := root.Readlink(path)
		return []byte(target), err == nil
	}
	file, err := openFile(root, path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxText))
	return content, err == nil && !isBinary(content)
}

package project

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"roster/workspace/internal/git"
)

const (
	recentCommits = 5
	rangeCommits  = 30
)

// History is where a folder stands in its repository.
type History struct {
	Branch   string   // empty if none is checked out
	Subjects []string // of the latest commits, newest first
	Messages []string // of the commits in a diff, newest first
}

// ReadHistory asks git about dir. Diff is a revision or a range whose messages are
// wanted, or anything else. What git cannot tell is left empty.
func ReadHistory(ctx context.Context, dir, diff string, environ []string) (h History) {
	top := Top(dir)
	g, err := git.In(dir, environ)
	if top == "" || err != nil {
		return h
	}
	log := func(count int, format, revisions string) []string {
		args := []string{"log", "-z", "--no-merges", "-n", strconv.Itoa(count), "--format=" + format, "--end-of-options", revisions, "--"}
		if dir != top { // the rest of the repository may not be the caller's to see
			args = append(args, ".")
		}
		out, _ := g.Output(ctx, args...)
		return slices.DeleteFunc(strings.Split(out, "\x00"), func(entry string) bool { return entry == "" })
	}
	h.Branch, _ = g.Output(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	h.Subjects = log(recentCommits, "%s", "HEAD")
	if diff != "" && diff != "uncommitted" && diff != "staged" {
		from, to, _ := strings.Cut(diff, "..")
		h.Messages = log(rangeCommits, "%B", cmp.Or(from, "HEAD")+".."+cmp.Or(strings.TrimPrefix(to, "."), "HEAD"))
	}
	return h
}

// ErrNoDefaultBranch reports that commits cannot be told from those of the default branch.
var ErrNoDefaultBranch = errors.New("git knows no default branch here; to review commits, name the revision that they start from")

// Base returns the revision from which the work in dir set out: of the default
// branch and its remote copies, the one that HEAD left last. It is "uncommitted"
// before the first commit, and on a default branch that has no remote copy.
func Base(ctx context.Context, dir string, environ []string) (string, error) {
	g, err := git.In(dir, environ)
	if err != nil {
		return "", err
	}
	if Top(dir) == "" {
		return "", errors.New(dir + " is not in a git repository")
	}
	names := []string{"main", "master", "trunk", "develop"}
	if named, err := g.Output(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"); err == nil {
		names = slices.Insert(names, 0, strings.TrimPrefix(named, "origin/"))
	}
	current, _ := g.Output(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	listed, err := g.Output(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes")
	if err != nil || listed == "" && current != "" {
		return "uncommitted", context.Cause(ctx) // reading the diff tells what git has against it
	}
	branches := strings.Split(listed, "\n")
	for _, name := range names {
		copies := slices.DeleteFunc([]string{name, "origin/" + name, "upstream/" + name}, func(ref string) bool {
			return ref == current || !slices.Contains(branches, ref) // on the default branch, the work is what has not been pushed
		})
		if len(copies) > 0 {
			return nearest(ctx, g, copies)
		} else if name == current {
			return "uncommitted", nil
		}
	}
	if shallow, _ := g.Output(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return "", errors.New("this shallow clone lacks the default branch; fetch it with its history, or name a diff such as uncommitted")
	}
	return "", cmp.Or(context.Cause(ctx), ErrNoDefaultBranch)
}

// nearest returns the first of the branches that HEAD is the fewest commits ahead of.
func nearest(ctx context.Context, g *git.Git, branches []string) (base string, err error) {
	fewest := 0
	for _, branch := range branches {
		count, err := g.Output(ctx, "rev-list", "--count", "--end-of-options", branch+"..HEAD", "--")
		if err != nil { // HEAD has no commit yet
			return "uncommitted", context.Cause(ctx)
		}
		if ahead, _ := strconv.Atoi(count); base == "" || ahead < fewest {
			base, fewest = branch, ahead
		}
	}
	return base, nil
}

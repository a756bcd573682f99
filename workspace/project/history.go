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

// Base returns the revision from which the work in dir set out: of the default
// branch and its remote copies, the one that HEAD left last. Without one it is
// "uncommitted".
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
	for _, name := range names {
		base, fewest := "", 0
		for _, ref := range []string{name, "origin/" + name, "upstream/" + name} {
			count, err := g.Output(ctx, "rev-list", "--count", "--end-of-options", ref+"..HEAD", "--")
			ahead, _ := strconv.Atoi(count)
			// On the default branch itself, the work is what has not been pushed.
			if err == nil && (base == "" || base == current || ahead < fewest) {
				base, fewest = ref, ahead
			}
		}
		if base == current && base != "" {
			break
		} else if base != "" {
			return base, nil
		}
	}
	return "uncommitted", context.Cause(ctx)
}

package changes

import (
	"bytes"
	"cmp"
	"context"
	"hash/maphash"
	"path"
	"slices"
)

const (
	// minLikeness is the share of its bytes that a file must keep to count as moved, as in git.
	minLikeness = 0.5
	// With more deleted files than this, only those that were moved unchanged are found.
	maxSimilar = 1000
)

// A pairing is a deleted file that an added one may have come from.
type pairing struct {
	deleted, added int // places in a list of changes
	likeness       float64
}

// pairRenames makes one change of each deleted file and the added one most like it.
// That is held if either half is.
func pairRenames(ctx context.Context, changes []change, vs *versions) ([]change, error) {
	var deleted, added []int
	for i, c := range changes {
		if c.From.isFile() && !c.To.isFile() {
			deleted = append(deleted, i)
		} else if c.To.isFile() && !c.From.isFile() {
			added = append(added, i)
		}
	}
	paired := make(map[int]bool)
	pair := func(from, to int) {
		if !paired[from] && !paired[to] {
			paired[from], paired[to] = true, true
			changes[to].Source, changes[to].Hold = new(changes[from].step), stricter(changes[from].Hold, changes[to].Hold)
		}
	}

	// Among equal files, one that keeps its name comes first.
	type content struct{ sum, target, base string }
	for _, base := range []func(string) string{path.Base, func(string) string { return "" }} {
		waiting := make(map[content][]int)
		for _, i := range deleted {
			if was := changes[i].From; !paired[i] && (was.Size > 0 || was.Kind == symlink) {
				key := content{was.Sum, string(was.Target), base(changes[i].path())}
				waiting[key] = append(waiting[key], i)
			}
		}
		for _, i := range added {
			if key := (content{changes[i].To.Sum, string(changes[i].To.Target), base(changes[i].path())}); !paired[i] && len(waiting[key]) > 0 {
				pair(waiting[key][0], i)
				waiting[key] = waiting[key][1:]
			}
		}
	}

	isPaired := func(i int) bool { return paired[i] }
	similar, err := findSimilar(ctx, changes, slices.DeleteFunc(slices.Clone(deleted), isPaired), slices.DeleteFunc(added, isPaired), vs)
	for _, p := range similar {
		pair(p.deleted, p.added)
	}

	var kept []change
	for i, c := range changes {
		if !paired[i] || c.Source != nil {
			kept = append(kept, c)
		}
	}
	return kept, err
}

func stricter(a, b hold) hold {
	if b == holdProtected || a != holdProtected && b.final() {
		return b
	}
	return cmp.Or(a, b)
}

// findSimilar returns the pairs of text files that share enough lines, the most alike first.
func findSimilar(ctx context.Context, changes []change, deleted, added []int, vs *versions) (found []pairing, err error) {
	if len(deleted) == 0 || len(added) == 0 || len(deleted) > maxSimilar {
		return nil, nil
	}
	seed := maphash.MakeSeed()
	bytesByLine := func(v version) (map[uint64]int, error) {
		sizes := make(map[uint64]int)
		texts, isText, err := vs.texts(ctx, v)
		if isText && v.Kind == regular {
			for line := range bytes.Lines(texts[0]) {
				sizes[maphash.Bytes(seed, bytes.TrimRight(line, "\r\n"))] += len(line)
			}
		}
		return sizes, err
	}
	type use struct{ file, bytes int }
	uses := make(map[uint64][]use)
	for _, i := range deleted {
		sizes, err := bytesByLine(changes[i].From)
		if err != nil {
			return nil, err
		}
		for line, size := range sizes {
			uses[line] = append(uses[line], use{i, size})
		}
	}
	for _, j := range added {
		sizes, err := bytesByLine(changes[j].To)
		if err != nil {
			return nil, err
		}
		shared := make(map[int]int)
		for line, size := range sizes {
			for _, u := range uses[line] {
				shared[u.file] += min(size, u.bytes)
			}
		}
		for i, size := range shared {
			if likeness := float64(size) / float64(max(changes[i].From.Size, changes[j].To.Size)); likeness >= minLikeness {
				found = append(found, pairing{i, j, likeness})
			}
		}
	}
	slices.SortFunc(found, func(a, b pairing) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), a.deleted-b.deleted, a.added-b.added)
	})
	return found, nil
}

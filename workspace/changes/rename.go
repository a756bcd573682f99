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
// That is held if either half is. Files that are not held are paired first, so that
// an ignored backup of a moved file is not taken for its new name.
func pairRenames(ctx context.Context, changes []change, vs *versions) ([]change, error) {
	r := &renames{changes, make(map[int]bool)}
	for _, withHeld := range []bool{false, true} {
		r.pairEqual(r.unpaired(withHeld))
		deleted, added := r.unpaired(withHeld)
		similar, err := findSimilar(ctx, changes, deleted, added, vs)
		if err != nil {
			return nil, err
		}
		for _, p := range similar {
			r.pair(p.deleted, p.added)
		}
	}
	var kept []change
	for i, c := range changes {
		if !r.paired[i] || c.Source != nil {
			kept = append(kept, c)
		}
	}
	return kept, nil
}

// renames are changes, some of which have been paired.
type renames struct {
	changes []change
	paired  map[int]bool
}

func (r *renames) unpaired(withHeld bool) (deleted, added []int) {
	for i, c := range r.changes {
		switch {
		case r.paired[i] || c.Hold != "" && !withHeld:
		case c.From.isFile() && !c.To.isFile():
			deleted = append(deleted, i)
		case c.To.isFile() && !c.From.isFile():
			added = append(added, i)
		}
	}
	return deleted, added
}

func (r *renames) pair(deleted, added int) {
	if !r.paired[deleted] && !r.paired[added] {
		r.paired[deleted], r.paired[added] = true, true
		from, to := r.changes[deleted], &r.changes[added]
		to.Source, to.Hold = &from.step, stricter(from.Hold, to.Hold)
	}
}

// pairEqual pairs files with the same content, first those that keep their names.
func (r *renames) pairEqual(deleted, added []int) {
	type content struct{ sum, target, base string }
	for _, base := range []func(string) string{path.Base, func(string) string { return "" }} {
		waiting := make(map[content][]int)
		for _, i := range deleted {
			if c := r.changes[i]; !r.paired[i] && (c.From.Size > 0 || c.From.Kind == symlink) {
				key := content{c.From.Sum, string(c.From.Target), base(c.path())}
				waiting[key] = append(waiting[key], i)
			}
		}
		for _, i := range added {
			c := r.changes[i]
			if key := (content{c.To.Sum, string(c.To.Target), base(c.path())}); !r.paired[i] && len(waiting[key]) > 0 {
				r.pair(waiting[key][0], i)
				waiting[key] = waiting[key][1:]
			}
		}
	}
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

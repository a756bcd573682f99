package lines

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// The library finds the shortest edit if that has fewer lines than this. Past
	// it, it takes all between the first and the last few edits for replaced.
	searchLimit = 100
	// maxDepth bounds the work on texts that are large and differ all over.
	maxDepth = 64
)

// A line is one line of a text, and whether the other text has no match for it.
type line struct {
	text    string
	changed bool
}

// edits returns the runs of lines in a that are replaced by runs in b, in order.
func edits(a, b []string) (list []lcs.Diff) {
	before, after := unmatched(a), unmatched(b)
	match(before, after, maxDepth)
	slide(before, after)
	slide(after, before)
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		edit := lcs.Diff{Start: i, End: endOfRun(before, i), ReplStart: j, ReplEnd: endOfRun(after, j)}
		if edit.End > i || edit.ReplEnd > j {
			list = append(list, edit)
		}
		i, j = edit.End, edit.ReplEnd
	}
	return list
}

func unmatched(texts []string) []*line {
	all, list := make([]line, len(texts)), make([]*line, len(texts))
	for i, text := range texts {
		all[i], list[i] = line{text, true}, &all[i]
	}
	return list
}

func endOfRun(list []*line, i int) int {
	for i < len(list) && list[i].changed {
		i++
	}
	return i
}

// match marks the lines that a and b share. It hands the library pieces that are
// within its limit.
func match(a, b []*line, depth int) {
	inA, inB := counts(a), counts(b)
	a = slices.DeleteFunc(slices.Clone(a), func(l *line) bool { return inB[l.text] == 0 })
	b = slices.DeleteFunc(slices.Clone(b), func(l *line) bool { return inA[l.text] == 0 })
	gaps := lcs.DiffLines(textsOf(a), textsOf(b))
	size := 0
	for _, gap := range gaps {
		size += gap.End - gap.Start + gap.ReplEnd - gap.ReplStart
	}
	again := size >= searchLimit && depth > 0
	if again {
		if i, j, found := anchor(a, b, func(text string) bool { return inA[text] == 1 && inB[text] == 1 }); found {
			gaps = []lcs.Diff{{End: i, ReplEnd: j}, {Start: i + 1, End: len(a), ReplStart: j + 1, ReplEnd: len(b)}}
		} else if size == len(a)+len(b) {
			return
		}
	}
	i, j := 0, 0
	for _, gap := range append(gaps, lcs.Diff{Start: len(a), End: len(a), ReplStart: len(b), ReplEnd: len(b)}) {
		for ; i < gap.Start; i, j = i+1, j+1 {
			a[i].changed, b[j].changed = false, false
		}
		if i, j = gap.End, gap.ReplEnd; again {
			match(a[gap.Start:i], b[gap.ReplStart:j], depth-1)
		}
	}
}

func counts(list []*line) map[string]int {
	count := make(map[string]int, len(list))
	for _, l := range list {
		count[l.text]++
	}
	return count
}

func textsOf(list []*line) []string {
	texts := make([]string, len(list))
	for i, l := range list {
		texts[i] = l.text
	}
	return texts
}

// anchor returns where a and b have one same unique line. Of those that have moved
// as far as many others, it takes the middle one.
func anchor(a, b []*line, isUnique func(string) bool) (i, j int, found bool) {
	inB := make(map[string]int)
	for j, l := range b {
		if isUnique(l.text) {
			inB[l.text] = j
		}
	}
	var unique [][2]int
	moved, most := make(map[int]int), 0
	for i, l := range a {
		if j, ok := inB[l.text]; ok {
			moved[j-i]++
			unique, most = append(unique, [2]int{i, j}), max(most, moved[j-i])
		}
	}
	unique = slices.DeleteFunc(unique, func(at [2]int) bool { return 2*moved[at[1]-at[0]] <= most })
	if len(unique) == 0 {
		return 0, 0, false
	}
	middle := unique[len(unique)/2]
	return middle[0], middle[1], true
}

// slide gives each run of changed lines that could stand in several places the one
// that git gives it: opposite a change in the other text, or else the lowest. Two
// sides of a merge that made the same edit then have it in the same place.
func slide(list, other []*line) {
	var faces []bool // whether other has a change after that many of its shared lines
	for i := 0; i <= len(other); i = endOfRun(other, i) + 1 {
		faces = append(faces, endOfRun(other, i) > i)
	}
	var start, end, shared int // the run, and the number of shared lines before it
	up := func() bool {
		if start == 0 || list[start-1].text != list[end-1].text {
			return false
		}
		start, end, shared = start-1, end-1, shared-1
		list[start].changed, list[end].changed = true, false
		for start > 0 && list[start-1].changed {
			start--
		}
		return true
	}
	down := func() bool {
		if end == len(list) || list[start].text != list[end].text {
			return false
		}
		list[start].changed, list[end].changed = false, true
		start, end, shared = start+1, endOfRun(list, end), shared+1
		return true
	}
	for ; start < len(list); start, shared = end+1, shared+1 {
		end = endOfRun(list, start)
		facing := len(list)
		for size := 0; size != end-start; { // until it takes in no other run
			size, facing = end-start, len(list)
			for up() {
			}
			for moved := true; moved; moved = down() {
				if faces[shared] {
					facing = end
				}
			}
		}
		for end > facing && up() {
		}
	}
}

package lines

import (
	"bytes"
	"math"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// The lines that Merge puts around a conflict.
const (
	OursMarker   = "<<<<<<< the folder as it stands"
	divider      = "======="
	theirsMarker = ">>>>>>> proposed earlier"
)

// A side is one descendant of the base, read from its start to its end.
type side struct {
	lines []string
	edits []lcs.Diff // not yet taken
	shift int        // how far the edits taken so far have moved its lines
}

// take consumes the next edit if it starts by the base's line end, and returns
// where the region then ends.
func (s *side) take(end int) (int, bool) {
	if len(s.edits) == 0 || s.edits[0].Start > end {
		return end, false
	}
	e := s.edits[0]
	s.edits, s.shift = s.edits[1:], e.ReplEnd-e.End
	return max(end, e.End), true
}

func (s *side) next() int {
	if len(s.edits) == 0 {
		return math.MaxInt
	}
	return s.edits[0].Start
}

// Merge combines what ours and theirs each did to base. As in git, different
// edits conflict if they overlap or touch. The result then has both, between
// markers, and clean is false.
func Merge(base, ours, theirs []byte) (merged []byte, clean bool) {
	original := split(base)
	a, b := &side{lines: split(ours)}, &side{lines: split(theirs)}
	a.edits, b.edits = edits(original, a.lines), edits(original, b.lines)
	newline := "\n"
	if bytes.Contains(ours, []byte("\r\n")) {
		newline = "\r\n"
	}
	write := func(lines []string) {
		for _, line := range lines {
			merged = append(merged, line...)
		}
	}
	mark := func(marker string) {
		if len(merged) > 0 && merged[len(merged)-1] != '\n' {
			merged = append(merged, newline...)
		}
		merged = append(merged, marker+newline...)
	}

	clean = true
	end := 0
	for len(a.edits)+len(b.edits) > 0 {
		start := min(a.next(), b.next())
		write(original[end:start])
		fromA, fromB := start+a.shift, start+b.shift
		end = start
		for grew := true; grew; {
			if end, grew = a.take(end); !grew {
				end, grew = b.take(end)
			}
		}
		was, inA, inB := original[start:end], a.lines[fromA:end+a.shift], b.lines[fromB:end+b.shift]
		switch {
		case slices.Equal(inA, was):
			write(inB)
		case slices.Equal(inB, was) || slices.Equal(inA, inB):
			write(inA)
		default:
			clean = false
			mark(OursMarker)
			write(inA)
			mark(divider)
			write(inB)
			mark(theirsMarker)
		}
	}
	write(original[end:])
	return merged, clean
}

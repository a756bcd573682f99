// Package lines compares and merges texts line by line. A line ends at "\n",
// and every byte counts, a "\r" before it included.
package lines

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const contextLines = 3

func split(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

// Count returns how many lines [Hunks] adds and removes.
func Count(before, after []byte) (added, removed int) {
	for _, e := range edits(split(before), split(after)) {
		added, removed = added+e.ReplEnd-e.ReplStart, removed+e.End-e.Start
	}
	return added, removed
}

// Hunks returns the unified diff of two texts, without the lines that name them.
// If show is not nil, each text is compared as it is and printed as show makes it.
func Hunks(before, after []byte, show func(string) string) []byte {
	a, b := split(before), split(after)
	shownA, shownB := a, b
	if show != nil {
		shownA, shownB = split([]byte(show(string(before)))), split([]byte(show(string(after))))
	}
	if len(shownA) != len(a) || len(shownB) != len(b) {
		a, b = shownA, shownB
	}

	var out bytes.Buffer
	write := func(sign byte, lines ...string) {
		for _, line := range lines {
			out.WriteByte(sign)
			if out.WriteString(line); !strings.HasSuffix(line, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	for rest := edits(a, b); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Start-rest[n-1].End <= 2*contextLines {
			n++
		}
		first, last := rest[0], rest[n-1]
		lead, trail := min(contextLines, first.Start), min(contextLines, len(a)-last.End)
		i, j := first.Start-lead, first.ReplStart-lead
		endA, endB := last.End+trail, last.ReplEnd+trail
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", span(i, endA), span(j, endB))
		for _, e := range append(rest[:n:n], lcs.Diff{Start: endA, End: endA, ReplStart: endB, ReplEnd: endB}) {
			for ; i < e.Start; i, j = i+1, j+1 {
				if shownA[i] != a[i] { // what either side hides stays hidden
					write(' ', shownA[i])
				} else {
					write(' ', shownB[j])
				}
			}
			write('-', shownA[e.Start:e.End]...)
			write('+', shownB[e.ReplStart:e.ReplEnd]...)
			i, j = e.End, e.ReplEnd
		}
		rest = rest[n:]
	}
	return out.Bytes()
}

func span(start, end int) string {
	if start == end {
		return fmt.Sprintf("%d,0", start)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

// Ending returns "\n" or "\r\n" if text has that line ending and no other, or else "".
func Ending(text []byte) string {
	switch all, withCR := bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r\n")); {
	case all > 0 && withCR == 0:
		return "\n"
	case all > 0 && withCR == all:
		return "\r\n"
	}
	return ""
}

// WithEnding returns text with each line ended in that way.
func WithEnding(text []byte, ending string) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte(ending))
}

package review

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"roster/mcpserver/internal/render"
	"roster/mcpserver/review/report"
)

const (
	contextLines     = 2
	maxCodeLines     = 16
	maxCodeLineBytes = 200
	maxMatches       = 1000
)

var errNoQuote = errors.New("the quote is neither in that file nor among the lines that the change removed from it, so nothing was recorded. " +
	"Read the file, and quote one or two of its lines exactly")

// An excerpt is consecutive lines in which a quote may be: a file, or some that were removed from it.
type excerpt struct {
	lines     []string // as a person may see them
	raw       []string // as they are in the file, if that differs: a coding CLI reads these
	first     int      // the number of lines[0]
	removedAt int      // 0 for the file itself
}

func (e excerpt) last() int { return e.first + len(e.lines) - 1 }

// A match is a place where a quote is.
type match struct {
	in          excerpt
	first, last int
	added       bool // the change wrote one of its lines
	whole       bool // it is whole lines
}

// rank is higher for a likelier match.
func (m match) rank() (rank int) {
	if m.added {
		rank = 4
	} else if m.in.removedAt > 0 {
		rank = 2
	}
	if m.whole {
		rank++
	}
	return rank
}

// locate finds the first of a quote's forms that is there, and fills in the finding's
// lines and code. Among equal quotes it takes the one nearest to line or, if that
// is 0, the one that the change touches.
func locate(f *report.Finding, forms []string, line int, excerpts []excerpt, added func(line int) bool) error {
	var matches []match
	for _, form := range forms {
		for _, in := range excerpts {
			found := in.find(in.lines, form, added)
			if found == nil {
				found = in.find(in.raw, form, added)
			}
			matches = append(matches, found...)
		}
		if matches != nil {
			break
		}
	}
	if matches == nil {
		return errNoQuote
	}
	// What a rewritten line kept is not removed code, however near to line it once stood.
	if slices.ContainsFunc(matches, func(m match) bool { return m.added }) {
		matches = slices.DeleteFunc(matches, func(m match) bool { return m.in.removedAt > 0 && !m.whole })
	}
	distance := func(m match) int {
		if line <= 0 {
			return 0
		}
		return max(m.first-line, line-m.last, 0)
	}
	order := func(a, b match) int { return cmp.Or(distance(a)-distance(b), b.rank()-a.rank()) }
	slices.SortStableFunc(matches, order)
	best := matches[0]
	if equal := slices.DeleteFunc(matches, func(m match) bool { return order(m, best) != 0 }); len(equal) > 1 && line <= 0 {
		lines := render.Each(equal[:min(len(equal), 10)], func(m match) string { return fmt.Sprint(m.first) })
		return fmt.Errorf("the quote is in several places, such as lines %s, so nothing was recorded. Say which with line", strings.Join(lines, ", "))
	}

	f.Line, f.EndLine, f.RemovedAt = best.first, best.last, best.in.removedAt
	f.CodeLine = max(best.first-contextLines, best.in.first)
	end := min(best.last+contextLines+1, f.CodeLine+maxCodeLines, best.in.last()+1)
	f.Code = strings.Join(render.Each(best.in.lines[f.CodeLine-best.in.first:end-best.in.first], func(text string) string {
		return cut(strings.TrimRight(text, "\r"), maxCodeLineBytes)
	}), "\n")
	return nil
}

// find returns each place in lines, which are e's in some form, that has quote.
func (e excerpt) find(lines []string, quote string, added func(line int) bool) (matches []match) {
	var text strings.Builder
	starts := make([]int, 0, len(lines)+1) // where each line starts in text
	for _, line := range lines {
		starts = append(starts, text.Len())
		text.WriteString(withoutSpace(line))
	}
	starts = append(starts, text.Len())
	lineAt := func(offset int) int { next, _ := slices.BinarySearch(starts, offset+1); return next - 1 }

	for from := 0; len(matches) < maxMatches; {
		at := strings.Index(text.String()[from:], quote)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(quote)
		first, last := lineAt(start), lineAt(end-1)
		m := match{in: e, first: e.first + first, last: e.first + last, whole: starts[first] == start && starts[last+1] == end}
		for line := m.first; line <= m.last && e.removedAt == 0; line++ {
			m.added = m.added || added(line)
		}
		matches, from = append(matches, m), starts[first+1] // one for each line
	}
	return matches
}

// margins are what a model copies along with code: a fence, line numbers, a diff's signs.
var margins = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile("(?m)^```.*$|\\A`|`\\z"),
		regexp.MustCompile(`(?m)^ *\d+ ?[\t:|│→]`),
		regexp.MustCompile(`(?m)^[+-]`),
	}
})

// quoteForms returns the quote as given, and then with more and more of its margins
// gone, all without white space. A quote that is a piece of diff, the file's own,
// may mix old and new lines, and then stands for the new ones, or else the old.
func quoteForms(quote, diff string) []string {
	forms := []string{withoutSpace(quote)}
	if piece := margins()[0].ReplaceAllString(quote, ""); strings.Contains(withoutSpace(diff), withoutSpace(piece)) {
		forms = append(forms, withoutSpace(changedSide(piece)))
	}
	for _, margin := range margins() {
		quote = margin.ReplaceAllString(quote, "")
		forms = append(forms, withoutSpace(quote))
	}
	return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return form == "" })
}

// changedSide returns, without their signs, the lines of a piece of diff as they now
// stand or, if it adds none, the first run of those that it removes.
func changedSide(piece string) string {
	var now, removed strings.Builder
	var adds, pastRemoval bool
	for line := range strings.Lines(piece) {
		switch {
		case line[0] == '-' && !pastRemoval:
			removed.WriteString(line[1:])
		case !strings.ContainsAny(line[:1], `-\`) && !strings.HasPrefix(line, "@@ "):
			now.WriteString(strings.TrimPrefix(line, "+"))
			adds, pastRemoval = adds || line[0] == '+', removed.Len() > 0
		}
	}
	if adds {
		return now.String()
	}
	return removed.String()
}

// cut shortens text to about limit bytes, and keeps its white space.
func cut(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

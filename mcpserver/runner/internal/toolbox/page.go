package toolbox

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// numberBar follows a line's number. No language uses it, unlike a tab, a colon or
// "|", so a model can tell where the line begins and a write can tell what to drop.
const numberBar = "│"

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

// A window is the part of a text that a call asks for. Lines and bytes count from 1.
type window struct {
	line, column int
	lines        int // the most; 0 for as many as fit
	numbered     bool
}

// page returns as much of a window as fits in a result, with a remark on how to get
// the rest, and which bytes of text that was.
func (b *Box) page(text string, w window) (string, span, error) {
	if text == "" {
		return "[Empty.]", span{}, nil
	}
	first, total, size := max(w.line, 1), strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, b.PageBytes()
	if first > total {
		return "", span{}, fmt.Errorf("offset %d is past the last line, %d", first, total)
	}
	label := func(number int) string {
		if !w.numbered {
			return ""
		}
		return strconv.Itoa(number) + numberBar
	}
	at := 0
	for range first - 1 {
		at += strings.IndexByte(text[at:], '\n') + 1
	}
	line := firstLine(text[at:])
	if w.column > len(line) {
		return "", span{}, fmt.Errorf("column %d is past the end of line %d, which has %d bytes", w.column, first, len(line))
	}
	start := runeStart(line, max(w.column, 1)-1)
	if end := runeStart(line, start+size-len(label(first))); end < len(line) {
		return fmt.Sprintf("%s%s\n[Line %d has %d more bytes. For more, call again with offset %[3]d and column %[5]d.]",
			label(first), line[start:end], first, len(line)-end, end+1), span{at + start, at + end}, nil
	}

	var out strings.Builder
	shown, next := span{at + start, at + start}, first
	for line := range strings.Lines(text[shown.start:]) {
		if w.lines > 0 && next-first == w.lines || out.Len()+len(label(next))+len(line) > size {
			fmt.Fprintf(&out, "[Lines %d-%d of %d. For more, call again with offset %d.]", first, next-1, total, next)
			break
		}
		out.WriteString(label(next) + line)
		shown.end, next = shown.end+len(line), next+1
	}
	return out.String(), shown, nil
}

func firstLine(text string) string {
	for line := range strings.Lines(text) {
		return line
	}
	return ""
}

// runeStart returns the start of the character at byte i of s, or the end of s.
func runeStart(s string, i int) int {
	for i > 0 && i < len(s) && !utf8.RuneStart(s[i]) {
		i--
	}
	return min(i, len(s))
}

// pageMarks match what a page adds to a file's text: each remark, and the numbers.
var pageMarks = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`\n\[Line \d+ has \d+ more bytes\. For more, call again with offset \d+ and column \d+\.\](\n?\d+` + numberBar + `)?`),
		regexp.MustCompile(`(?m)^\[Lines \d+-\d+ of \d+\. For more, call again with offset \d+\.\]\n?`),
		regexp.MustCompile(`(?m)^[ \t]*\d+` + numberBar),
	}
})

// withoutPageMarks drops the marks that a model copied from a page into text that
// is meant for file. Where file itself has such a mark, text is taken as it is.
func withoutPageMarks(text, file string) string {
	for _, mark := range pageMarks() {
		if mark.MatchString(text) && !mark.MatchString(file) {
			text = mark.ReplaceAllString(text, "")
		}
	}
	return text
}

package main

import (
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// style is what a stream can show.
type style struct {
	color   bool
	columns int // 0 where lines need not fit
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// isPiped reports whether a stream is a pipe or a file, and so was redirected.
func isPiped(stream any) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && (info.Mode()&os.ModeNamedPipe != 0 || info.Mode().IsRegular())
}

func (a *app) styleFor(stream any) style {
	if !isTerminal(stream) || a.getenv("TERM") == "dumb" || !takesEscapes(stream.(*os.File)) {
		return style{}
	}
	columns, _, _ := term.GetSize(int(stream.(*os.File).Fd())) // 0 if the terminal does not say
	return style{color: a.getenv("NO_COLOR") == "", columns: columns}
}

func (s style) paint(code, text string) string {
	if !s.color || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (s style) bold(text string) string   { return s.paint("1", text) }
func (s style) dim(text string) string    { return s.paint("2", text) }
func (s style) red(text string) string    { return s.paint("31", text) }
func (s style) green(text string) string  { return s.paint("32", text) }
func (s style) cyan(text string) string   { return s.paint("36", text) }
func (s style) yellow(text string) string { return s.paint("33", text) }

// cells returns how many columns of a terminal text takes.
func cells(text string) int {
	total := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			total += 2
		default:
			total++
		}
	}
	return total
}

// fit cuts text to at most columns, with an ellipsis.
func fit(text string, columns int) string {
	if cells(text) <= columns {
		return text
	}
	used := 0
	for i, r := range text {
		if used += cells(string(r)); used >= columns {
			return strings.TrimRight(text[:i], " ") + "…"
		}
	}
	return text
}

// wrap breaks text into lines of at most columns, between words where it can.
// With no columns it is one line, and empty text is none.
func wrap(text string, columns int) (lines []string) {
	for columns > 0 && cells(text) > columns {
		end, used := 0, 0
		for i, r := range text {
			if end = i; used+cells(string(r)) > columns && i > 0 {
				break
			}
			used += cells(string(r))
		}
		if end == 0 { // one character, wider than the terminal
			break
		}
		if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 {
			end = space
		}
		lines, text = append(lines, text[:end]), strings.TrimLeft(text[end:], " ")
	}
	if text != "" {
		lines = append(lines, text)
	}
	return lines
}

// padding returns the spaces that bring text to columns.
func padding(text string, columns int) string {
	return strings.Repeat(" ", max(columns-cells(text), 0))
}

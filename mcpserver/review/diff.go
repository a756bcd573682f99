package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A fileDiff is one file's part of the change.
type fileDiff struct {
	path, oldPath string
	start, end    int  // in the diff's text
	binary        bool // the diff says only that it differs

	added, removed []excerpt // each a run of lines
}

// adds reports whether the change wrote that line of the file.
func (f *fileDiff) adds(line int) bool {
	_, found := slices.BinarySearchFunc(f.added, line, func(run excerpt, line int) int {
		return max(run.first-line, 0) - max(line-run.last(), 0)
	})
	return found
}

// extend adds the one line of next to the last of runs, or starts a run with it.
func extend(runs []excerpt, next excerpt) []excerpt {
	if n := len(runs) - 1; n >= 0 && runs[n].last()+1 == next.first {
		runs[n].lines = append(runs[n].lines, next.lines...)
		return runs
	}
	return append(runs, next)
}

// parseDiff splits a diff in git's form into its files.
func parseDiff(text string) (files []*fileDiff) {
	var file *fileDiff
	var at, oldLine, newLine int
	var inHunk bool
	for line := range strings.Lines(text) {
		size := len(line)
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "diff --git "):
			// Unless the file is renamed, which a later line says, the two names are alike.
			names := strings.TrimPrefix(line, "diff --git ")
			path := strings.TrimPrefix(unquote(strings.TrimSpace(names[len(names)/2:])), "b/")
			file, inHunk = &fileDiff{path: path, oldPath: path, start: at}, false
			files = append(files, file)
		case file == nil:
		case strings.HasPrefix(line, "@@ -"):
			oldLine, newLine, inHunk = firstLine(line, " -"), firstLine(line, " +"), true
		case !inHunk:
			if name, ok := strings.CutPrefix(line, "rename to "); ok {
				file.path = unquote(name)
			} else if name, ok := strings.CutPrefix(line, "rename from "); ok {
				file.oldPath = unquote(name)
			} else if strings.HasPrefix(line, "Binary files ") {
				file.binary = true
			}
		case strings.HasPrefix(line, "-"):
			file.removed = extend(file.removed, excerpt{lines: []string{line[1:]}, first: oldLine, removedAt: max(newLine, 1)})
			oldLine++
		case strings.HasPrefix(line, "+"):
			file.added = extend(file.added, excerpt{lines: []string{line[1:]}, first: newLine})
			newLine++
		case !strings.HasPrefix(line, `\`):
			oldLine, newLine = oldLine+1, newLine+1
		}
		if at += size; file != nil {
			file.end = at
		}
	}
	return files
}

// firstLine reads the number after sign in a hunk's header.
func firstLine(header, sign string) (line int) {
	_, rest, _ := strings.Cut(header, sign)
	_, _ = fmt.Sscanf(rest, "%d", &line) // git wrote it
	return line
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// A span is a range of bytes in the diff's text.
type span struct{ start, end int }

// spans are what a member has seen of the diff.
type spans []span

// firstGap returns the first byte from start on that no span holds.
func (s spans) firstGap(start int) int {
	for _, seen := range slices.SortedFunc(slices.Values(s), func(a, b span) int { return a.start - b.start }) {
		if seen.start <= start {
			start = max(start, seen.end)
		}
	}
	return start
}

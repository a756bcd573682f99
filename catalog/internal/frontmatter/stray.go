package frontmatter

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"roster/catalog/internal/problem"
)

// This file finds front matter that has slipped out of its place: below a licence,
// into a code fence, or past a "---" that is lost, doubled or mistyped.

const (
	// maxPreamble is the number of lines that may stand above front matter: a long licence notice.
	maxPreamble = 40
	putItFirst  = "start the file with a line that holds only ---, then the fields, then another ---"
)

// A stray is a run of lines in a body that read as fields.
type stray struct {
	start, end int      // in the body's lines, with the rules and code fences around it
	first      int      // the line of its first field
	fields     []string // its lines, without the margin that they share
	keys       []string
	atTop      bool // no prose is above it
	ruled      bool // a rule is just above or below it
	inCode     bool
}

// gatherStrays moves to the header the strays that can only be front matter. If the
// file then still has none, and a stray that may be an example sets a limit, it sets Err.
func (doc *Document) gatherStrays(text []byte) {
	hasFields := hasKnownKey(doc.Header)
	if hasFields && !opensWithField(doc.Body) && !opensWithRuleAndLimit(doc.Body) {
		return // as nearly every file does
	}
	lines := strings.SplitAfter(string(doc.Body), "\n")
	above := bytes.Count(text[:len(text)-len(doc.Body)], []byte("\n"))
	var doubt error
	moved := false
	for _, s := range straysIn(lines) {
		limit := s.limit()
		identifies := slices.Contains(s.keys, "name") && slices.Contains(s.keys, "description")
		switch {
		case limit == "" && !identifies:
		case s.atTop && (!hasFields || moved || !s.inCode && limit != ""),
			s.ruled && !s.inCode && s.first <= maxPreamble && (!hasFields || slices.ContainsFunc(s.keys, isPlainLimit) && !s.namesAnother(doc.Header)):
			doc.addToHeader(s, above)
			clear(lines[s.start:s.end])
			hasFields, moved = true, true
		case limit != "" && doubt == nil && (!s.inCode || s.ruled || limit == "guarded" || slices.Contains(s.keys, "description")):
			doubt = problem.At(above+s.first+1, fmt.Sprintf("%s is set outside the front matter, so the agent's limits are unknown", limit), putItFirst)
		}
	}
	if moved {
		doc.Body = []byte(withoutLastFence(strings.Join(lines, "")))
	}
	if hasFields {
		return
	}
	if i := slices.IndexFunc(lines[:min(len(lines), maxPreamble)], joinedFields.MatchString); i >= 0 {
		doubt = problem.At(above+i+1, "its fields have run together on one line, so the agent's limits are unknown", putItFirst)
	}
	if hasTableOfLimits(lines) {
		doubt = problem.At(above+1, "its fields have become a table, so the agent's limits are unknown", putItFirst)
	}
	doc.Err = doubt
}

// hasTableOfLimits recognizes front matter that was copied from a page on which
// it is rendered, as GitHub does: with bars or tabs between the cells.
func hasTableOfLimits(lines []string) bool {
	var cells []string
	for _, line := range lines[:min(len(lines), maxPreamble)] {
		if strings.ContainsAny(line, "|\t") {
			for cell := range strings.SplitSeq(strings.ReplaceAll(line, "\t", "|"), "|") {
				cells = append(cells, strings.Trim(cell, " *`\r\n"))
			}
		}
	}
	return slices.Contains(cells, "description") && slices.ContainsFunc(cells, isPlainLimit)
}

// addToHeader pads the header, so that each field keeps its line number.
func (doc *Document) addToHeader(s stray, linesAboveBody int) {
	padding := linesAboveBody + s.first - doc.LinesAbove - bytes.Count(doc.Header, []byte("\n"))
	doc.Header = slices.Concat(doc.Header, bytes.Repeat([]byte("\n"), max(padding, 0)), []byte(strings.Join(s.fields, "\n")+"\n"))
	doc.HasHeader = true
	if doc.Displaced == nil {
		doc.Displaced = problem.At(linesAboveBody+s.first+1,
			"these fields are not between two --- lines at the top of the file, so other hosts ignore them; Roster keeps to them", putItFirst)
	}
}

// namesAnother reports whether a stray has a name or description, and the header a
// different one. It is then an example in the prompt.
func (s stray) namesAnother(header []byte) bool {
	identity := func(lines []string) (found []string) {
		for _, line := range lines {
			if key, _, _ := fieldIn(line); key == "name" || key == "description" {
				found = append(found, bare(line))
			}
		}
		return found
	}
	its, own := identity(s.fields), identity(strings.Split(string(header), "\n"))
	return its != nil && own != nil && !slices.Contains(own, its[0])
}

// limit returns the first key that sets a limit, or "". Prose has lines such as
// "Tools: a hammer" and "steps:" too, which count only beside other fields.
func (s stray) limit() string {
	for _, key := range s.keys {
		if isPlainLimit(key) || isLimit(key) && key != "steps" && s.ruled && len(s.keys) > 1 {
			return key
		}
	}
	return ""
}

// isPlainLimit reports whether key sets a limit, and is not written as prose would have it.
func isPlainLimit(key string) bool {
	return key != "" && unicode.IsLower(rune(key[0])) && key != "steps" && isLimit(key)
}

var (
	// joinedFields is front matter that a paste or a formatter has made one paragraph or heading.
	joinedFields = regexp.MustCompile(`^[-#\s]*(name|description): (.* )?(` + strings.Join(limitKeys, "|") + `):`)
	// rule is "---", and what editors and slips make of it.
	rule = regexp.MustCompile(`^([-–—−_*=+\\ ]{2,}|[–—]|\.\.\.|---+ *(ya?ml|#.*))$`)
	// margin is what quoting or indenting puts before each line, and a first fence that lost its line end.
	margin = regexp.MustCompile(`^(---+|//)?[>\s\p{Z}\p{Cf}]*`)
)

func bare(line string) string {
	return strings.TrimFunc(line, func(r rune) bool { return r == '>' || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

func isRule(line string) bool { return rule.MatchString(bare(line)) }

func isCodeFence(line string) bool {
	line = bare(line)
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

// fieldIn returns the key and the margin of a line that sets a key which hosts know.
func fieldIn(line string) (key, before string, ok bool) {
	if !strings.ContainsAny(line, ":=：") {
		return "", "", false
	}
	before = margin.FindString(line)
	key, _, ok = looseKey(line[len(before):])
	return key, before, ok && known(key)
}

func hasKnownKey(header []byte) bool {
	for line := range bytes.Lines(header) {
		if _, _, ok := fieldIn(string(line)); ok {
			return true
		}
	}
	return false
}

// opensWithField looks past blank lines and rules.
func opensWithField(body []byte) bool {
	for line := range bytes.Lines(body) {
		if text := string(line); bare(text) != "" && !isRule(text) {
			_, _, ok := looseKey(bare(text))
			return ok
		}
	}
	return false
}

// opensWithRuleAndLimit reports whether a body's first lines may hold a second
// header, or the rest of one that a "---" has ended early.
func opensWithRuleAndLimit(body []byte) bool {
	var ruled, limited bool
	left := maxPreamble
	for line := range bytes.Lines(body) {
		ruled = ruled || isFence(line)
		if key, _, ok := bytes.Cut(line, []byte(":")); ok && !bytes.Contains(key, []byte(" ")) {
			limited = limited || isPlainLimit(string(key))
		}
		if left--; left == 0 {
			break
		}
	}
	return ruled && limited
}

func straysIn(lines []string) (strays []stray) {
	atTop, inCode, ruled := true, false, false
	start := 0 // of the blank lines, rules and code fences just passed
	for i := 0; i < len(lines); i++ {
		_, _, isField := fieldIn(lines[i])
		switch {
		case isField:
			s := stray{start: start, first: i, atTop: atTop, ruled: ruled, inCode: inCode}
			s.read(lines)
			strays = append(strays, s)
			inCode = inCode && !slices.ContainsFunc(lines[i:s.end], isCodeFence)
			i, start, ruled = s.end-1, s.end, false
		case isRule(lines[i]):
			ruled = true
		case isCodeFence(lines[i]):
			inCode = !inCode
		case bare(lines[i]) == "":
		default:
			_, _, isUnknownField := looseKey(bare(lines[i]))
			if isComment := ruled && strings.HasPrefix(lines[i], "#"); !isUnknownField && !isComment {
				atTop, ruled = false, false
			}
			start = i + 1
		}
	}
	return strays
}

// read takes the lines from the first field up to a rule, a code fence or a paragraph of prose.
func (s *stray) read(lines []string) {
	_, shared, _ := fieldIn(lines[s.first])
	afterBlank := false
	for s.end = s.first; s.end < len(lines) && !isCodeFence(lines[s.end]); s.end++ {
		line := strings.TrimPrefix(strings.TrimRight(lines[s.end], "\r\n"), shared)
		key, indent, isField := fieldIn(line)
		continues := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
		if isRule(line) && !continues {
			s.ruled = true
			s.end++
			break
		}
		if bare(line) == "" {
			line = ""
		} else if afterBlank && !isField && !continues {
			break
		}
		if isField && (indent == "" || !s.inCode) {
			s.keys = append(s.keys, key)
		}
		s.fields, afterBlank = append(s.fields, line), line == ""
	}
	if s.inCode && s.end < len(lines) && isCodeFence(lines[s.end]) {
		s.end++
	}
}

// withoutLastFence removes the end of a code fence that held the whole file.
func withoutLastFence(body string) string {
	fences := 0
	for line := range strings.Lines(body) {
		if isCodeFence(line) {
			fences++
		}
	}
	trimmed := strings.TrimSpace(body)
	if last := strings.LastIndex(trimmed, "\n") + 1; fences%2 == 1 && isCodeFence(trimmed[last:]) {
		return trimmed[:last]
	}
	return body
}

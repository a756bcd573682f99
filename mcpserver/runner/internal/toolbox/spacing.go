package toolbox

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var errRepeated = errors.New("old_text is in the file more than once; add the lines around it")

// Models often get white space wrong when they quote a file: spaces for a tab, a
// block without its indentation, no blanks at a line's end.

// respace is for an old that is not in text. If one piece of text differs from it
// only in the white space within lines, it returns that piece, and replacement
// indented as the piece is. Otherwise its error says what is wrong with old.
func respace(text, old, replacement string) (found, respaced string, err error) {
	missing := errors.New("old_text is not in the file; read it again, and copy the text without the line numbers")
	pattern, err := regexp.Compile(anySpacing(old))
	if err != nil || strings.TrimSpace(old) == "" {
		return "", "", missing
	}
	at := pattern.FindStringIndex(text)
	if at == nil {
		return "", "", missing
	}
	found = text[at[0]:at[1]]
	if firstWord := at[1] - len(strings.TrimLeftFunc(found, unicode.IsSpace)); pattern.MatchString(text[firstWord+1:]) {
		return "", "", errRepeated
	}
	respaced, ok := reindent(old, found, replacement)
	if !ok {
		return "", "", fmt.Errorf("old_text differs from the file in white space; from line %d the file has %q, and new_text must be indented in that way",
			strings.Count(text[:at[0]], "\n")+1, found[:runeStart(found, minPageBytes/2)])
	}
	return found, respaced, nil
}

// anySpacing returns a pattern for text with any white space where it has some,
// and at the ends of its lines.
func anySpacing(text string) string {
	const blank = `[\t\p{Zs}]`
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		words := strings.Fields(line)
		for i, word := range words {
			words[i] = regexp.QuoteMeta(word)
		}
		lines = append(lines, strings.Join(words, blank+"+"))
	}
	pattern := strings.Join(lines, blank+`*\n`+blank+"*")
	if indentOf(text) != "" {
		pattern = "(?m:^" + blank + "*|" + blank + "+)" + pattern
	}
	switch last := text[strings.LastIndex(text, "\n")+1:]; {
	case last == "": // the next line's indentation is not part of it
		pattern = strings.TrimSuffix(pattern, blank+"*")
	case strings.TrimSpace(last) != "" && strings.TrimRightFunc(last, unicode.IsSpace) != last:
		pattern += "(?m:" + blank + "+|$)"
	}
	return pattern
}

func indentOf(line string) string {
	return line[:len(line)-len(strings.TrimLeftFunc(line, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) }))]
}

// reindent changes replacement's white space as it takes to change old into found,
// which has as many lines. It fails if old and found do not show how.
func reindent(old, found, replacement string) (string, bool) {
	wrote, has := strings.Split(old, "\n"), strings.Split(found, "\n")
	indents := indentation{}
	kept := map[string]string{} // a line that the model repeats stays as the file has it
	for i, line := range wrote {
		if strings.TrimSpace(line) == "" || i == 0 && indentOf(line) == "" { // which may start anywhere in a line
			continue
		}
		if earlier, known := indents[indentOf(line)]; known && earlier != indentOf(has[i]) {
			return "", false
		}
		indents[indentOf(line)], kept[line] = indentOf(has[i]), has[i]
	}
	lines := strings.Split(replacement, "\n")
	for i, line := range lines {
		switch same, repeated := kept[line]; {
		case i == 0 && line == wrote[0]:
			lines[i] = has[0]
		case i == 0 && indentOf(old) == "":
		case i == len(lines)-1 && line == wrote[len(wrote)-1]:
			lines[i] = has[len(has)-1]
		case repeated:
			lines[i] = same
		case strings.TrimSpace(line) != "":
			indent, ok := indents.convert(indentOf(line))
			if !ok {
				return "", false
			}
			lines[i] = indent + line[len(indentOf(line)):]
		}
	}
	return strings.Join(lines, "\n"), true
}

// An indentation maps the indents that a model wrote to those that the file has.
type indentation map[string]string

// convert extends the map to a new depth, if one rule explains all of it.
func (known indentation) convert(indent string) (string, bool) {
	if has, ok := known[indent]; ok {
		return has, true
	}
	for _, rule := range known.rules() {
		fits := true
		for wrote, has := range known {
			fits = fits && rule(wrote) == has
		}
		if converted := rule(indent); fits {
			// Tabs and spaces that the model did not mix are a sign of the wrong rule.
			return converted, mixed(indent) || !mixed(converted)
		}
	}
	return "", false
}

// rules returns the mistakes to try, the likeliest first: none, spaces for a tab or
// the reverse, and a margin that was left out.
func (known indentation) rules() []func(string) string {
	rules := []func(string) string{func(indent string) string { return indent }}
	for _, width := range []int{4, 2, 8, 3} {
		spaces := strings.Repeat(" ", width)
		rules = append(rules, strings.NewReplacer(spaces, "\t").Replace, strings.NewReplacer("\t", spaces).Replace)
	}
	for _, wrote := range slices.Sorted(maps.Keys(known)) {
		if margin, ok := strings.CutSuffix(known[wrote], wrote); ok {
			rules = append(rules, func(indent string) string { return margin + indent })
		}
	}
	return rules
}

func mixed(indent string) bool {
	return strings.Contains(indent, " ") && strings.Contains(indent, "\t")
}

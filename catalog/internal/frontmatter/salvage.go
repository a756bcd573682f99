package frontmatter

import (
	"errors"
	"strings"
)

// salvage reads a header that is not valid YAML one field at a time, so that a
// mistake spoils only its own field, and that field is taken as written.
func salvage(text string) (Fields, error) {
	var fields Fields
	for _, c := range chunks(text) {
		value, err := c.value()
		if err != nil {
			return nil, err
		}
		fields = append(fields, Field{c.key, c.line, value})
	}
	return fields, nil
}

// A chunk is the text of one top-level field.
type chunk struct {
	key    string
	line   int
	indent int
	inline string   // what follows the key on its line
	below  []string // the lines after that
}

func chunks(text string) []chunk {
	var all []chunk
	for i, line := range strings.Split(text, "\n") {
		trimmed := strings.TrimSpace(line)
		indent := strings.Index(line, trimmed)
		key, rest, isKey := looseKey(trimmed)
		switch {
		case isKey && (len(all) == 0 || all[len(all)-1].endsAt(key, indent)):
			all = append(all, chunk{key: key, line: i + 1, indent: indent, inline: strings.TrimSpace(rest)})
		case len(all) > 0:
			last := &all[len(all)-1]
			last.below = append(last.below, line)
		}
	}
	return all
}

// looseKey is cutKey, allowing quotes around the key and spaces before the colon.
func looseKey(line string) (key, rest string, ok bool) {
	key, rest, found := strings.Cut(line, ":")
	key, extra, ok := cutKey(strings.Trim(key, "\"' \t") + ":")
	return key, rest, found && ok && extra == ""
}

// endsAt reports whether a line that starts with key begins a new field.
func (c *chunk) endsAt(key string, indent int) bool {
	switch {
	case isLimit(key):
		return true // even when wrongly indented: a lost limit would widen the agent
	case indent > c.indent:
		return c.inline != "" && !c.isBlock() && (key == "name" || key == "description")
	case strings.EqualFold(c.key, "description"):
		return known(key) // descriptions run on with lines like `user: "check this"`
	}
	return true
}

func (c *chunk) isBlock() bool {
	return c.inline != "" && strings.Trim(c.inline, "|>+-") == ""
}

func (c *chunk) value() (Value, error) {
	text := c.key + ": " + c.inline + "\n" + strings.Join(c.below, "\n") + "\n"
	fields, ok := parseSimple(text)
	if !ok {
		var err error
		if fields, err = parseYAML(text); errors.Is(err, ErrTooComplex) {
			return Value{}, err
		}
	}
	// The library takes stray text below a bare key for its value.
	if len(fields) == 1 && (!isLimit(c.key) || c.inline != "" || fields[0].Value.Text == "") {
		return fields[0].Value, nil
	}
	v := c.asWritten()
	v.Guessed = true
	return v, nil
}

// asWritten takes a field that YAML refuses for what it looks like.
func (c *chunk) asWritten() Value {
	prose := strings.EqualFold(c.key, "description")
	var lines []string
	for _, line := range append([]string{c.inline}, c.below...) {
		if !prose {
			line, _, _ = strings.Cut(" "+line, " #")
		}
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	if c.isBlock() {
		lines = lines[1:]
	}
	if prose || c.inline != "" {
		return Value{Text: trimQuotes(strings.Join(lines, "\n"))}
	}
	v := Value{Kind: List}
	for _, line := range lines {
		if key, rest, ok := looseKey(line); ok {
			v.Fields = append(v.Fields, Field{key, c.line, Value{Text: trimQuotes(strings.TrimSpace(rest))}})
		} else if strings.HasPrefix(line, "-") {
			v.Items = append(v.Items, Value{Text: trimQuotes(strings.TrimLeft(line, "- \t"))})
		}
	}
	if len(v.Items) == 0 {
		v.Kind = Map
	}
	return v
}

func trimQuotes(s string) string {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0] {
		return s[1 : len(s)-1]
	}
	return s
}

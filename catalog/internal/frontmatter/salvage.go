package frontmatter

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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

// looseKey cuts a line after its key, which may have quotes around it and spaces
// after it. A limit's key may also have a bullet, emphasis, "=" or a full-width colon.
func looseKey(line string) (key, rest string, ok bool) {
	at := strings.IndexAny(line, ":=：")
	if at < 0 {
		return "", "", false
	}
	_, size := utf8.DecodeRuneInString(line[at:])
	key, rest = strings.Trim(line[:at], "\"' \t"), line[at+size:]
	if line[at] == ':' && isPlainKey(key) {
		return key, rest, true
	}
	key = strings.TrimFunc(key, func(r rune) bool { return r != '#' && !unicode.IsLetter(r) })
	return key, strings.TrimPrefix(rest, "** "), !strings.HasPrefix(key, "#") && isLimit(key)
}

func isPlainKey(key string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return strings.IndexAny(key, letters) == 0 && strings.Trim(key, letters+"0123456789-_") == ""
}

// swallowedLimit returns a mistake if valid YAML has made a limit's line part of
// another field, as a stray quote does, or the indent that an editor keeps below a description.
func swallowedLimit(text string, fields Fields) error {
	number, inDescription := 0, false
	for line := range strings.Lines(text) {
		number++
		key, _, ok := looseKey(line)
		startsField := ok && strings.HasPrefix(line, key)
		if startsField {
			inDescription = key == "description"
		}
		swallowed := startsField && isLimit(key) || inDescription && isPlainLimit(key) && strings.HasPrefix(strings.TrimSpace(line), key)
		if swallowed && !slices.ContainsFunc(fields, func(f Field) bool { return limitOf(f.Key) == limitOf(key) }) {
			return mistake(number, key+" is read as part of another field")
		}
	}
	return nil
}

// endsAt reports whether a line that starts with key begins a new field.
func (c *chunk) endsAt(key string, indent int) bool {
	switch {
	case LimitMeant(key, nil) != "":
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
	fields, err := parseYAML(text)
	if errors.Is(err, ErrTooComplex) {
		return Value{}, err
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

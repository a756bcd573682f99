package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// explainConfig returns the decoder's error for the file at path, which holds
// data, with its line and in TOML's terms. It quotes no value: one may be a key.
func explainConfig(path string, data []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var each []error
		for _, key := range unknown.Errors {
			line, _ := key.Position()
			each = append(each, fmt.Errorf("%s:%d: unknown key %s", path, line, strings.Join(key.Key(), ".")))
		}
		return errors.Join(each...)
	}
	invalid, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	line, column := invalid.Position()
	cause := plainCause(strings.TrimPrefix(invalid.Error(), "toml: "), runeAt(data, line, column))
	if key := invalid.Key(); len(key) > 0 {
		cause = strings.Join(key, ".") + ": " + cause
	}
	return fmt.Errorf("%s:%d: %s", path, line, cause)
}

// plainCause rewords the commonest mistakes. The decoder names Go's types, and
// only the first byte of the character that it stopped at.
func plainCause(cause string, stoppedAt rune) string {
	switch {
	case strings.HasPrefix(cause, "cannot decode"):
		wanted := map[string]string{
			"string":   "text in quotes",
			"int":      "a whole number, without quotes",
			"bool":     "true or false, without quotes",
			"[]string": `a list, such as ["one", "two"]`,
		}[cause[strings.LastIndexByte(cause, ' ')+1:]]
		return "expected " + cmp.Or(wanted, "a table, such as [limits] or [runners.NAME]")
	case strings.Contains(cause, "escape"):
		return cause + `; put a path with backslashes in single quotes, as in 'C:\agents'`
	case stoppedAt >= utf8.RuneSelf && stoppedAt != utf8.RuneError:
		return fmt.Sprintf("unexpected character %#U; use plain quotes and spaces", stoppedAt)
	case strings.HasSuffix(cause, "at start of value"):
		return cause + "; text goes in quotes"
	}
	return cause
}

// runeAt returns the character at a line and a column of bytes, both from 1.
func runeAt(data []byte, line, column int) rune {
	lines := bytes.Split(data, []byte("\n"))
	text := lines[min(line, len(lines))-1]
	r, _ := utf8.DecodeRune(text[min(column-1, len(text)):])
	return r
}

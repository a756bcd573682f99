package hosts

import (
	"strings"

	"github.com/goccy/go-json"
)

// whitespace is the same in JSON and TOML.
const whitespace = " \t\r\n"

// quote writes s, which has no control character, as a JSON or TOML string.
func quote(s string) string {
	quoted, _ := json.MarshalWithOption(s, json.DisableHTMLEscape()) // a string always encodes
	return string(quoted)
}

// quoteList writes words as a JSON or TOML array, on one line.
func quoteList(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// lineEnding returns the line end that text uses.
func lineEnding(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// lineStart returns the offset at which the line holding offset begins.
func lineStart(text string, offset int) int {
	return strings.LastIndexByte(text[:offset], '\n') + 1
}

// lineEnd returns the offset of the line end that follows offset, or len(text).
func lineEnd(text string, offset int) int {
	if i := strings.IndexAny(text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(text)
}

// indentAt returns the indentation of the line holding offset.
func indentAt(text string, offset int) string {
	line := text[lineStart(text, offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func isBlank(s string) bool { return strings.Trim(s, whitespace) == "" }

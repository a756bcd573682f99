package stdio

import (
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/mcp"
)

// opaquePaths are the places in a message that hold a handle or binary data,
// not text. A client needs them back byte for byte. Arrays add no step.
var opaquePaths = [][]string{
	{"id"},
	{"params", "progressToken"},
	{"params", "requestId"},
	{"params", "_meta", mcp.MetaKeySubscriptionID},
	{"result", "_meta", mcp.MetaKeySubscriptionID},
	{"result", "nextCursor"},
	{"result", "requestState"},
	{"result", "contents", "blob"},
}

// FilterJSON passes every string of a compact, valid JSON message through
// clean, decoded, object keys included. It works on the encoded message so
// that nothing escapes it, whichever code made the message.
func FilterJSON(message []byte, clean func(string) string) []byte {
	text := string(message)
	var out []byte // nil until the first change
	copied := 0
	path := make([]string, 0, 8) // the current key of each open object
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			path = append(path, "")
		case '}':
			path = path[:len(path)-1]
		case '"':
			start := i
			i = closingQuote(text, start)
			value := decodeString(text[start : i+1])
			if strings.HasPrefix(text[i+1:], ":") {
				path[len(path)-1] = value
			} else if isOpaque(path) {
				continue
			}
			if cleaned := clean(value); cleaned != value {
				encoded, _ := json.Marshal(cleaned) // a string always encodes
				out = append(append(out, text[copied:start]...), encoded...)
				copied = i + 1
			}
		}
	}
	if out == nil {
		return message
	}
	return append(out, text[copied:]...)
}

func isOpaque(path []string) bool {
	return slices.ContainsFunc(opaquePaths, func(opaque []string) bool { return slices.Equal(opaque, path) })
}

func closingQuote(text string, open int) int {
	for i := open + 1; ; i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
}

func decodeString(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var value string
	if err := json.Unmarshal([]byte(quoted), &value); err != nil {
		panic(err) // our own encoder wrote it
	}
	return value
}

package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	json "github.com/goccy/go-json"

	"roster/security"
)

const (
	maxJSONDepth = 64
	mendJSON     = "correct the JSON, or restore the file"
)

var errDeepJSON = &fault{cause: fmt.Sprintf("the JSON nests more than %d levels deep", maxJSONDepth), mend: mendJSON}

// An element is one member of a JSON list or object, not yet decoded.
type element struct {
	text    []byte
	line    int
	tooDeep bool
}

// outline cuts a JSON list or object into its members. It checks only that
// brackets pair up and do not nest too deep, so that a mistake inside one
// member does not cost the others, and the decoder never recurses far.
//
// Nesting outranks every other error. If it is the only one, the members are
// returned too. Comments are passed over, since some files may have them.
func outline(text []byte) ([]element, error) {
	var members []element
	var closers [maxJSONDepth]byte
	var member element
	var deep error
	start, line, depth := -1, 1, 0
	invalid := func(why string) error { return cmp.Or[error](deep, &fault{line, "not valid JSON: " + why, mendJSON}) }
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\n' {
			line++
		}
		if c <= ' ' {
			continue
		}
		closes := c == ']' || c == '}'
		if depth == 1 && (c == ',' || closes) && start >= 0 {
			member.text, start = text[start:i], -1
			members = append(members, member)
		} else if depth == 1 && c != ',' && start < 0 {
			member, start = element{line: line}, i
		}
		switch {
		case c == '"' || c == '/':
			end := endOfToken(text, i)
			line += bytes.Count(text[i:end], []byte("\n"))
			i = end
		case (c == '[' || c == '{') && depth >= maxJSONDepth:
			depth, member.tooDeep, deep = depth+1, true, errDeepJSON
		case c == '[' || c == '{':
			closers[depth] = c + 2 // in ASCII, ] is [ + 2 and } is { + 2
			depth++
		case !closes:
		case depth == 0 || depth <= maxJSONDepth && closers[depth-1] != c:
			return nil, invalid(fmt.Sprintf("unexpected %c", c))
		case depth > 1:
			depth--
		case len(bytes.TrimSpace(text[i+1:])) > 0:
			return nil, invalid("more follows its closing bracket")
		default:
			return members, deep
		}
	}
	return nil, invalid("it is empty, cut short, or not one list or object")
}

// endOfToken returns the index of the last byte of the string or comment at
// start, or len(text). A comment does not include the end of its line.
func endOfToken(text []byte, start int) int {
	switch rest := text[start:]; {
	case rest[0] == '"':
		return endOfString(text, start)
	case bytes.HasPrefix(rest, []byte("//")):
		comment, _, _ := bytes.Cut(rest, []byte("\n"))
		return start + len(comment) - 1
	case bytes.HasPrefix(rest, []byte("/*")):
		comment, _, _ := bytes.Cut(rest[2:], []byte("*/"))
		return min(start+len(comment)+len("/**/")-1, len(text))
	}
	return start
}

// endOfString returns the index of the quote that closes the one at start, or len(text).
func endOfString(text []byte, start int) int {
	for i := start + 1; ; i++ {
		n := bytes.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text)
		}
		i += n
		if backslashes := i - len(bytes.TrimRight(text[:i], `\`)); backslashes%2 == 0 {
			return i
		}
	}
}

// splitList returns the members of the JSON list in a file, including any that nest too deep.
func splitList(data []byte) ([]element, error) {
	text := decodeText(data)
	members, err := outline(text)
	if err != nil && members == nil {
		return nil, err
	}
	if bytes.TrimSpace(text)[0] != '[' {
		return nil, &fault{1, "not valid here: the JSON must be a list", mendJSON}
	}
	return members, nil
}

// decodeJSON decodes a whole file into v.
func decodeJSON(data []byte, v any) error {
	text := decodeText(data)
	if _, err := outline(text); err != nil {
		return err
	}
	if err := json.Unmarshal(text, v); err != nil {
		return jsonFault(err, element{text: text, line: 1})
	}
	return nil
}

func jsonFault(err error, in element) *fault {
	f := &fault{in.line, "not valid JSON: " + err.Error(), mendJSON}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		f.line += bytes.Count(in.text[:max(min(int(syntax.Offset), len(in.text)), 0)], []byte("\n"))
	}
	return f
}

// An object is a JSON object whose fields are decoded one by one, so that a
// wrong one can be named and unknown ones listed.
type object struct {
	values map[string]json.RawMessage
	fault  *fault // about the first field that had the wrong type
}

// parseObject reads the JSON object in a file. The object is never nil.
func parseObject(data []byte) (*object, error) {
	o := &object{}
	return o, decodeJSON(data, &o.values)
}

// asObject returns an empty object if raw is not one.
func asObject(raw []byte) *object {
	o := &object{}
	if len(raw) == 0 || json.Unmarshal(raw, &o.values) != nil {
		o.values = nil
	}
	return o
}

func (o *object) keys() []string { return slices.Sorted(maps.Keys(o.values)) }

// has reports whether key is present and not null.
func (o *object) has(key string) bool {
	raw := bytes.TrimSpace(o.values[key])
	return len(raw) > 0 && string(raw) != "null"
}

func (o *object) object(key string) *object { return asObject(o.values[key]) }

// decode leaves v alone if key is absent or null.
func (o *object) decode(key string, v any, expected string) {
	if o.has(key) && json.Unmarshal(o.values[key], v) != nil && o.fault == nil {
		o.fault = &fault{cause: fmt.Sprintf("%q is not %s", key, expected), mend: "make it " + expected}
	}
}

func (o *object) text(key string) (s string) {
	o.decode(key, &s, "a string")
	return s
}

// list also takes a single string for a list of one.
func (o *object) list(key string) (items []string) {
	if bytes.HasPrefix(bytes.TrimSpace(o.values[key]), []byte(`"`)) {
		return []string{o.text(key)}
	}
	o.decode(key, &items, "a list of strings")
	return items
}

// taintedKey returns a key under which some string, at any depth, has a control character.
func (o *object) taintedKey() (string, bool) {
	for _, key := range o.keys() {
		if security.HasControl(key) || isTainted(o.values[key]) {
			return key, true
		}
	}
	return "", false
}

func isTainted(raw []byte) bool {
	for i := 0; i < len(raw); i++ {
		if raw[i] != '"' {
			continue
		}
		end := endOfString(raw, i)
		text := string(raw[i+1 : end])
		if end < len(raw) && bytes.IndexByte(raw[i:end], '\\') >= 0 {
			_ = json.Unmarshal(raw[i:end+1], &text) // if it does not decode, it is judged as written
		}
		if security.HasControl(text) {
			return true
		}
		i = end
	}
	return false
}

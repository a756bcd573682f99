// Package jsonfile reads untrusted JSON so that an error names its line or field,
// and a mistake in one member of a list does not cost the others.
package jsonfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	json "github.com/goccy/go-json"
	"github.com/tailscale/hujson"

	"roster/catalog/internal/problem"
	"roster/security"
)

const (
	maxDepth = 64 // the decoders recurse, and would overflow the stack
	fix      = "correct the JSON, or restore the file"
)

var errTooDeep = problem.New(fmt.Sprintf("the JSON nests more than %d levels deep", maxDepth), fix)

// A member is one element of a list, or one field of an object, not yet decoded.
type member struct {
	text    []byte
	line    int
	tooDeep bool
}

// split cuts a list or an object into its members. It checks only that brackets
// pair up and do not nest too deep; a library would stop at the first mistake.
// Nesting outranks every other error, and if it is the only one, the members are
// returned too.
func split(text []byte) (members []member, deep error) {
	var closers [maxDepth]byte
	var m member
	start, line, depth := -1, 1, 0
	invalid := func(why string) error { return cmp.Or[error](deep, problem.At(line, "not valid JSON: "+why, fix)) }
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
			m.text, start = text[start:i], -1
			members = append(members, m)
		} else if depth == 1 && c != ',' && start < 0 {
			m, start = member{line: line}, i
		}
		switch {
		case c == '"' || c == '/':
			token := text[i : i+tokenLength(text[i:])]
			line, i = line+bytes.Count(token, []byte("\n")), i+len(token)-1
		case (c == '[' || c == '{') && depth >= maxDepth:
			depth, m.tooDeep, deep = depth+1, true, errTooDeep
		case c == '[' || c == '{':
			closers[depth] = c + 2 // in ASCII, ] is [ + 2 and } is { + 2
			depth++
		case !closes:
		case depth == 0 || depth <= maxDepth && closers[depth-1] != c:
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

// tokenLength measures the string or comment that text starts with.
func tokenLength(text []byte) int {
	rest := text[1:]
	switch {
	case text[0] == '"':
		for escaped := true; escaped && len(rest) > 0; {
			var part []byte
			part, rest, _ = bytes.Cut(rest, []byte(`"`))
			escaped = (len(part)-len(bytes.TrimRight(part, `\`)))%2 == 1
		}
	case bytes.HasPrefix(rest, []byte("/")):
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	case bytes.HasPrefix(rest, []byte("*")):
		_, rest, _ = bytes.Cut(rest[1:], []byte("*/"))
	}
	return len(text) - len(rest)
}

func (m member) decode(v any) error {
	err := json.Unmarshal(m.text, v)
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // its text names Go's types
		return problem.At(m.lineAt(wrong.Offset), "not valid here: a JSON value has the wrong type", fix)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		m.line = m.lineAt(syntax.Offset)
	}
	return problem.At(m.line, "not valid JSON: "+err.Error(), fix)
}

func (m member) lineAt(offset int64) int {
	return m.line + bytes.Count(m.text[:max(min(int(offset), len(m.text)), 0)], []byte("\n"))
}

// Decode decodes a whole file into v.
func Decode(text []byte, v any) error {
	if _, err := split(text); err != nil {
		return err
	}
	return member{text: text, line: 1}.decode(v)
}

// List yields the objects of a file that is a list, each after its line. It
// fails only if they cannot be told apart; any other mistake is an object's Err.
func List(text []byte) (iter.Seq2[int, *Object], error) {
	members, err := split(text)
	if err != nil && members == nil {
		return nil, err
	}
	if bytes.TrimSpace(text)[0] != '[' {
		return nil, problem.At(1, "not valid here: the JSON must be a list", fix)
	}
	return func(yield func(int, *Object) bool) {
		for _, m := range members {
			o := &Object{text: m.text}
			if m.tooDeep {
				o.Err = errTooDeep
			} else if m.text[0] != '{' {
				o.Err = problem.New("the entry is not a JSON object", "remove it")
			} else {
				o.Err = m.decode(&o.Values)
			}
			if !yield(m.line, o) {
				return
			}
		}
	}, nil
}

// An Object decodes its fields one by one, so that a wrong one can be named.
type Object struct {
	Values map[string]json.RawMessage
	Err    error // about the first field that had the wrong type
	text   []byte
}

// Parse reads a file that is an object. The Object is never nil.
func Parse(text []byte) (*Object, error) {
	o := &Object{text: text}
	return o, Decode(text, &o.Values)
}

// ParseCommented is Parse for a file that may have comments and trailing commas.
func ParseCommented(text []byte) (*Object, error) {
	if _, err := split(text); errors.Is(err, errTooDeep) {
		return &Object{}, err
	}
	standard, err := hujson.Standardize(bytes.Clone(text))
	if err != nil {
		return &Object{}, problem.New("not valid JSON: "+strings.TrimPrefix(err.Error(), "hujson: "), fix)
	}
	return Parse(standard)
}

// Keys returns the keys, sorted.
func (o *Object) Keys() []string { return slices.Sorted(maps.Keys(o.Values)) }

// Has reports whether key is present and not null.
func (o *Object) Has(key string) bool {
	raw := bytes.TrimSpace(o.Values[key])
	return len(raw) > 0 && string(raw) != "null"
}

// Decode leaves v alone if key is absent or null. expected describes v's type.
func (o *Object) Decode(key string, v any, expected string) {
	if o.Has(key) && json.Unmarshal(o.Values[key], v) != nil {
		o.Refuse(key, expected)
	}
}

// Refuse sets Err, unless it is set, to say that the value under key is not as expected.
func (o *Object) Refuse(key, expected string) {
	if o.Err == nil {
		o.Err = problem.New(fmt.Sprintf("%q is not %s", key, expected), "make it "+expected)
	}
}

// Object returns the object under key. Any other value gives one with only Err.
func (o *Object) Object(key string) *Object {
	inner, outer := &Object{text: o.Values[key]}, Object{Values: o.Values}
	if outer.Decode(key, &inner.Values, "an object"); outer.Err != nil {
		return &Object{Err: outer.Err}
	}
	return inner
}

func (o *Object) Text(key string) (s string) {
	o.Decode(key, &s, "a string")
	return s
}

// List returns the strings under key. One string stands for a list of one.
func (o *Object) List(key string) (items []string) {
	if bytes.HasPrefix(bytes.TrimSpace(o.Values[key]), []byte(`"`)) {
		return []string{o.Text(key)}
	}
	o.Decode(key, &items, "a list of strings")
	return items
}

// ControlKey returns a key under which some string, at any depth, has a control character.
func (o *Object) ControlKey() (key string, found bool) {
	security.RewriteJSON(o.text, func(path []string, s string) string {
		if !found && security.HasControl(s) {
			if key, found = s, true; len(path) > 0 {
				key = path[0]
			}
		}
		return s
	})
	return key, found
}

// KeyLines returns the line of each key in the object under key, in a whole file.
func (o *Object) KeyLines(key string) map[string]int {
	quoted := func(m member) string { return strings.Trim(string(m.text[:tokenLength(m.text)]), `"`) }
	lines := map[string]int{}
	fields, _ := split(o.text)
	if i := slices.IndexFunc(fields, func(m member) bool { return quoted(m) == key }); i >= 0 {
		inner, _ := split(fields[i].text)
		for _, m := range inner {
			lines[quoted(m)] = fields[i].line + m.line - 1
		}
	}
	return lines
}

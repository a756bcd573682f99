// Package frontmatter reads the YAML header of a Markdown file, as people
// really write it.
//
// A header that is not valid YAML is recovered field by field, and no line that
// limits an agent's tools is lost on the way. Time and memory are bounded
// whatever the input. Scalars stay text, as written.
package frontmatter

import (
	"errors"
	"slices"
	"strings"

	"roster/catalog/internal/problem"
)

// ErrTooComplex means that a header is refused as hostile.
var ErrTooComplex = errors.New("the front matter is too complex")

// Kind is the shape of a Value.
type Kind uint8

// The shapes of a Value.
const (
	Scalar Kind = iota
	List
	Map
)

// A Value is a YAML node. Null is the empty scalar.
type Value struct {
	Kind    Kind
	Guessed bool // YAML refuses the field even by itself, so this is what it looks like
	Literal bool // Text is a number or a boolean, written without quotes
	Text    string
	Items   []Value
	Fields  Fields
}

// A Field is one key of a map. Line counts from 1 within the header.
type Field struct {
	Key   string
	Line  int
	Value Value
}

// Fields is a map in written order. Only a recovered one can repeat a key.
type Fields []Field

// Get returns the first field called key, ignoring case.
func (fs Fields) Get(key string) (Field, bool) {
	for _, f := range fs {
		if len(f.Key) == len(key) && strings.EqualFold(f.Key, key) {
			return f, true
		}
	}
	return Field{}, false
}

// Has reports whether any of the keys is present.
func (fs Fields) Has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, ok := fs.Get(key)
		return ok
	})
}

// Value returns the value of the field key, or the empty scalar.
func (fs Fields) Value(key string) Value {
	f, _ := fs.Get(key)
	return f.Value
}

// Text returns the field key as text, or "" if there is none.
func (fs Fields) Text(key string) string { return strings.TrimSpace(fs.Value(key).String()) }

// String returns a scalar as it is, and a list or map as comma-separated text.
func (v Value) String() string {
	if v.Kind == Scalar {
		return v.Text
	}
	var parts []string
	for _, item := range v.Items {
		parts = append(parts, item.String())
	}
	for _, f := range v.Fields {
		parts = append(parts, f.Key+": "+f.Value.String())
	}
	return strings.Join(parts, ", ")
}

// Any reports whether match holds for any key or scalar in v.
func (v Value) Any(match func(string) bool) bool {
	return match(v.Text) ||
		slices.ContainsFunc(v.Items, func(item Value) bool { return item.Any(match) }) ||
		slices.ContainsFunc(v.Fields, func(f Field) bool { return match(f.Key) || f.Value.Any(match) })
}

// A Header is parsed front matter.
type Header struct {
	Fields Fields
	// Mistake says why YAML does not read the header as it is meant, on which of its lines.
	Mistake *problem.Error
}

// Parse reads a header, recovering what it can from invalid YAML.
// Its only error is ErrTooComplex.
func Parse(written []byte) (Header, error) {
	text := strings.ReplaceAll(string(written), "\r\n", "\n")
	fields, err := parseYAML(text)
	if err == nil {
		err = swallowedLimit(text, fields)
	}
	header := Header{Fields: fields}
	if invalid, ok := errors.AsType[*problem.Error](err); ok {
		header.Mistake = invalid
		header.Fields, err = salvage(text)
	}
	if strings.Contains(text, " #") {
		header.restoreProse(text)
	}
	return header, err
}

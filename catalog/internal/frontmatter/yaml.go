package frontmatter

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"roster/catalog/internal/problem"
)

// The library's cost grows faster than its input, so the input is bounded.
// The largest real header seen has 6 KB.
const (
	maxBytes    = 64 << 10
	maxLines    = 2000
	maxTokens   = 8000
	maxDepth    = 32
	maxExpanded = 4 * maxBytes // nodes plus bytes of text, once aliases are replaced
)

func mistake(line int, why string) error {
	return problem.At(line, "the front matter is not valid YAML ("+why+"), so its fields were read one by one",
		"put the value in double quotes, on one line; other hosts may drop this file or ignore its tools")
}

// parseYAML reads text with the YAML library. The error is a *problem.Error or
// ErrTooComplex.
func parseYAML(text string) (fields Fields, err error) {
	if len(text) > maxBytes || strings.Count(text, "\n") > maxLines {
		return nil, fmt.Errorf("%w: it is over %d KiB or %d lines", ErrTooComplex, maxBytes>>10, maxLines)
	}
	// The files are untrusted, and one of them must not end the process.
	defer func() {
		if recover() != nil {
			fields, err = nil, mistake(1, "the YAML parser gave up")
		}
	}()
	tokens := lexer.Tokenize(text)
	if err := checkTokens(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, locate(err)
	}
	if len(file.Docs) > 1 {
		return nil, mistake(1, "it holds more than one document")
	}
	if len(file.Docs) == 0 || file.Docs[0].Body == nil {
		return nil, nil
	}
	c := converter{anchors: map[string]anchor{}}
	v, err := c.convert(file.Docs[0].Body, 0)
	if err == nil && v.Kind != Map {
		err = mistake(1, "it is not a list of keys and values")
	}
	return v.Fields, err
}

func checkTokens(tokens token.Tokens) error {
	if len(tokens) > maxTokens {
		return fmt.Errorf("%w: it has over %d parts", ErrTooComplex, maxTokens)
	}
	depth, dashes := 0, 0
	for _, t := range tokens {
		// "- - - x" nests without brackets or indentation.
		if dashes++; t.Type != token.SequenceEntryType && t.Type != token.MappingKeyType || t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(depth-1, 0)
		}
		if depth+dashes > maxDepth {
			return errTooDeep
		}
	}
	return nil
}

var errTooDeep = fmt.Errorf("%w: it nests more than %d levels deep", ErrTooComplex, maxDepth)

// locate keeps the library's message and line, without its excerpt of the file.
func locate(err error) error {
	var located interface {
		GetToken() *token.Token
		GetMessage() string
	}
	if errors.As(err, &located) && located.GetToken() != nil {
		return mistake(located.GetToken().Position.Line, located.GetMessage())
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	return mistake(1, message)
}

// A converter turns the library's tree into Values, counting what each alias
// would add without copying it.
type converter struct {
	anchors  map[string]anchor
	expanded int
}

type anchor struct {
	value Value
	size  int
}

func (c *converter) convert(node ast.Node, depth int) (v Value, err error) {
	if depth > maxDepth {
		return v, errTooDeep
	}
	c.expanded++
	switch n := node.(type) {
	case nil, *ast.NullNode:
	case *ast.MappingNode:
		return c.mapping(n.Values, depth)
	case *ast.MappingValueNode:
		return c.mapping([]*ast.MappingValueNode{n}, depth)
	case *ast.SequenceNode:
		v = Value{Kind: List, Items: make([]Value, len(n.Values))}
		for i, item := range n.Values {
			if v.Items[i], err = c.convert(item, depth+1); err != nil {
				return v, err
			}
		}
	case *ast.AnchorNode:
		before := c.expanded
		v, err = c.convert(n.Value, depth+1)
		c.anchors[n.Name.GetToken().Value] = anchor{v, c.expanded - before}
	case *ast.AliasNode:
		a, ok := c.anchors[n.Value.GetToken().Value]
		if !ok {
			return v, mistake(n.GetToken().Position.Line, "a value that starts with * is read as an alias")
		}
		if c.expanded += a.size; c.expanded > maxExpanded {
			return v, fmt.Errorf("%w: its YAML aliases expand to over %d KiB", ErrTooComplex, maxExpanded>>10)
		}
		return a.value, nil
	case *ast.TagNode:
		return c.convert(n.Value, depth+1)
	case *ast.MappingKeyNode:
		return c.convert(n.Value, depth+1)
	case *ast.LiteralNode:
		return c.convert(n.Value, depth)
	case *ast.StringNode:
		v.Text = n.Value
	default:
		v.Text, v.Literal = n.GetToken().Value, true
	}
	c.expanded += len(v.Text)
	return v, err
}

func (c *converter) mapping(pairs []*ast.MappingValueNode, depth int) (Value, error) {
	v := Value{Kind: Map}
	var merged Fields
	for _, pair := range pairs {
		key, err := c.convert(pair.Key, depth+1)
		if err != nil {
			return v, err
		}
		value, err := c.convert(pair.Value, depth+1)
		if err != nil {
			return v, err
		}
		if !pair.Key.IsMergeKey() {
			v.Fields = append(v.Fields, Field{key.String(), pair.Key.GetToken().Position.Line, value})
			continue
		}
		merged = append(merged, value.Fields...)
		for _, item := range value.Items {
			merged = append(merged, item.Fields...)
		}
	}
	for _, f := range merged {
		if !v.Fields.Has(f.Key) {
			v.Fields = append(v.Fields, f)
		}
	}
	return v, nil
}

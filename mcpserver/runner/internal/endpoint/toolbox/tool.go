package toolbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-json"
)

// A Tool is one thing that a model can do.
type Tool struct {
	Name        string
	Description string
	Params      []Param

	writes bool
	run    func(ctx context.Context, b *Box, arguments string) (string, error)
}

// A Param is one argument of a tool.
type Param struct {
	Name        string `json:"-"`
	Type        string `json:"type"` // in JSON Schema's words
	Description string `json:"description"`
	Required    bool   `json:"-"`

	verbatim bool // white space at its ends counts, and it may be empty
	subject  bool // it says what a call is about
}

const (
	typeString  = "string"
	typeInteger = "integer"
	typeBoolean = "boolean"
)

// handler makes a tool's run function from one that takes its own input type.
func handler[In any](f func(*Box, context.Context, In) (string, error)) func(context.Context, *Box, string) (string, error) {
	return func(ctx context.Context, b *Box, arguments string) (string, error) {
		var in In
		if err := json.Unmarshal([]byte(arguments), &in); err != nil {
			return "", err
		}
		return f(b, ctx, in)
	}
}

// Schema returns the JSON Schema of the tool's arguments. The properties keep
// their order, which servers that constrain a model's output make it follow.
func (t Tool) Schema() json.RawMessage {
	var properties []string
	required := []string{}
	for _, p := range t.Params {
		properties = append(properties, encode(p.Name)+":"+encode(p))
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, strings.Join(properties, ","), encode(required))
}

// encode is for values that always have a JSON form.
func encode(v any) string {
	data, _ := json.MarshalWithOption(v, json.DisableHTMLEscape())
	return string(data)
}

// arguments are the members of a call's JSON object.
type arguments map[string]json.RawMessage

func parseArguments(text string) (arguments, error) {
	args := arguments{}
	if text = strings.TrimSpace(text); text == "" || text == "null" {
		return args, nil
	}
	if !json.Valid([]byte(text)) || json.Unmarshal([]byte(text), &args) != nil {
		return nil, errors.New("the arguments are not one complete JSON object")
	}
	return args, nil
}

func (a arguments) String() string { return encode(a) }

// text returns an argument's value if it is a string, and else its JSON.
func (a arguments) text(name string) (value string, isString bool) {
	raw := a[name]
	if len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &value) == nil {
		return value, true
	}
	return string(raw), false
}

// fit converts given to the types of the tool's parameters, or says why it cannot.
func (t Tool) fit(given arguments) (arguments, error) {
	var names []string
	for _, p := range t.Params {
		names = append(names, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s has no argument %q; it takes %s", t.Name, name, strings.Join(names, ", "))
		}
	}
	fitted := arguments{}
	for _, p := range t.Params {
		value, isString := given.text(p.Name)
		if !p.verbatim {
			value = strings.TrimSpace(value)
		}
		mayBeEmpty := isString && p.verbatim
		if value == "" && !mayBeEmpty || value == "null" && !isString {
			if p.Required {
				return nil, fmt.Errorf("%s needs the argument %q", t.Name, p.Name)
			}
			continue
		}
		converted, ok := p.convert(value, isString)
		if !ok {
			return nil, fmt.Errorf("the argument %q of %s must be of type %s", p.Name, t.Name, p.Type)
		}
		fitted[p.Name] = json.RawMessage(converted)
	}
	return fitted, nil
}

func (p Param) convert(value string, isString bool) (converted string, ok bool) {
	switch p.Type {
	case typeInteger:
		n, err := strconv.ParseInt(strings.TrimSuffix(value, ".0"), 10, 32)
		return encode(n), err == nil
	case typeBoolean:
		value = strings.ToLower(value) // models that know Python write True
		return value, value == "true" || value == "false"
	default:
		return encode(value), isString
	}
}

func (t Tool) subject(given arguments) string {
	var parts []string
	for _, p := range t.Params {
		if value, isString := given.text(p.Name); p.subject && isString {
			parts = append(parts, strings.TrimSpace(value))
		}
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

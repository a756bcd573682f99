package params

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-json"
)

// Decode stores the members of a JSON object in list's variables, and checks
// them. It takes arguments as hosts and models write them: null and "" are
// absent, a number, a boolean or a list may be in a string, and a list of one may
// be just its item.
func Decode(arguments []byte, list []Param) error {
	var names []string
	for _, p := range list {
		names = append(names, p.Name)
	}
	var given map[string]json.RawMessage
	if len(arguments) > 0 && (!json.Valid(arguments) || json.Unmarshal(arguments, &given) != nil) {
		return argumentError{fmt.Errorf("the arguments are not one complete JSON object with the keys %s", strings.Join(names, ", "))}
	}
	var first error
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			first = cmp.Or(first, fmt.Errorf("unknown argument %s; the arguments are %s", Quote(name), strings.Join(names, ", ")))
		}
	}
	for _, p := range list { // all of them, so that a failed call can be described
		first = cmp.Or(first, p.store(given[p.Name]))
	}
	if first != nil {
		return argumentError{first}
	}
	return Check(list...)
}

func (p Param) store(raw json.RawMessage) error {
	text := string(raw)
	isString := strings.HasPrefix(text, `"`) && json.Unmarshal(raw, &text) == nil
	absent := !isString && (text == "" || text == "null")
	word := strings.ToLower(strings.TrimSpace(text)) // models that know Python write True
	if absent && p.Required {
		return p.missing()
	}
	switch value := p.Value.(type) {
	case *string:
		if !absent && !isString {
			return fmt.Errorf("%s must be a string, not %s", p.Name, Excerpt(text))
		} else if isString {
			*value = text
		}
	case *[]string:
		var items []string
		switch {
		case absent || word == "":
		case json.Valid([]byte(text)) && json.Unmarshal([]byte(text), &items) == nil:
			*value = items
		case isString:
			*value = []string{text}
		default:
			return fmt.Errorf("%s must be a list of strings, not %s", p.Name, Excerpt(text))
		}
	case *int:
		number, err := strconv.ParseFloat(word, 64)
		if absent || word == "" {
			number = float64(p.Default)
		} else if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 || !p.inRange(int(number)) {
			return p.notInteger(string(raw))
		}
		*value = int(number)
	case *bool:
		if *value = word == "true"; !*value && !absent && word != "" && word != "false" {
			return fmt.Errorf("%s must be true or false, not %s", p.Name, Excerpt(string(raw)))
		}
	}
	return nil
}

// A Schema is the JSON Schema of a list of parameters. It is flat, with one
// type a property: several hosts and models reject type lists and $ref.
type Schema struct {
	Type                 string          `json:"type"`
	Properties           json.RawMessage `json:"properties"`
	Required             []string        `json:"required,omitzero"`
	AdditionalProperties *bool           `json:"additionalProperties,omitempty"`
}

type property struct {
	Type        string          `json:"type"`
	Description string          `json:"description"`
	Items       json.RawMessage `json:"items,omitempty"`
	MaxItems    int             `json:"maxItems,omitempty"`
	Enum        []string        `json:"enum,omitempty"`
	Minimum     *int            `json:"minimum,omitempty"`
	Maximum     int             `json:"maximum,omitempty"`
	Default     int             `json:"default,omitempty"`
}

// Type returns the parameter's type in JSON Schema's words.
func (p Param) Type() string {
	switch p.Value.(type) {
	case *int:
		return "integer"
	case *bool:
		return "boolean"
	case *[]string:
		return "array"
	}
	return "string"
}

// SchemaOf returns the schema of list. The properties keep their order, which
// servers that constrain a model's output make it follow.
func SchemaOf(list []Param) Schema {
	schema := Schema{Type: "object"}
	var members []string
	for _, p := range list {
		described := property{Type: p.Type(), Description: p.Description, Enum: p.Choices, Default: p.Default}
		if described.Type == "integer" && p.Max > 0 {
			described.Minimum = &p.Min
			if p.Max < math.MaxInt32 {
				described.Maximum = p.Max
			}
		}
		if described.Type == "array" {
			described.Items, described.MaxItems = json.RawMessage(`{"type":"string"}`), p.Max
		}
		encoded, _ := json.Marshal(described) // strings, numbers and lists always encode
		members = append(members, fmt.Sprintf("%q:%s", p.Name, encoded))
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	schema.Properties = json.RawMessage("{" + strings.Join(members, ",") + "}")
	return schema
}

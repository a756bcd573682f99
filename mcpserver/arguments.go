package mcpserver

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-json"

	"roster/security"
)

const (
	maxQueryBytes = 16 << 10
	maxPathBytes  = 4096
	maxOffset     = math.MaxInt32
)

// ErrArgument matches the error for an argument that is wrong in itself,
// whatever the catalog holds.
var ErrArgument = errors.New("bad argument")

type argumentError struct{ error }

func (argumentError) Is(target error) bool { return target == ErrArgument }

// param declares one argument: its schema and its checks come from here.
type param struct {
	name, description string
	kind              paramKind
	required          bool
	choices           []string // for a choice
	min, max          int      // an integer's range; for text, max is in bytes
	preset            int      // an integer's default
}

type paramKind int

const (
	nameParam   paramKind = iota // an id or a filter value
	choiceParam                  // one of a fixed list, in any case
	textParam                    // free text, which loses only escapes and hidden characters
	fileParam                    // a relative path that stays below its root
	folderParam                  // a path that the runner confines to the allowed folders
	integerParam
)

// Parameters that several tools share.
var (
	agentIDParam = param{name: "id", required: true, description: "An agent's id, from search_agents"}
	offsetParam  = param{name: "offset", kind: integerParam, max: maxOffset, description: "The next_offset of the previous result"}
)

// decodeArguments checks arguments against params and stores them in the
// struct that into points to. Null and "" count as absent, as models write them.
func decodeArguments(params []param, arguments json.RawMessage, into any) error {
	var given map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &given) != nil {
		return argumentError{fmt.Errorf("arguments must be a JSON object with the keys %s", paramNames(params))}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(params, func(p param) bool { return p.name == name }) {
			return argumentError{fmt.Errorf("unknown argument %s; the arguments are %s", quote(name), paramNames(params))}
		}
	}
	checked := make(map[string]json.RawMessage, len(params))
	for _, p := range params {
		value, err := p.check(given[p.name])
		if err != nil {
			return argumentError{err}
		}
		if checked[p.name], err = json.Marshal(value); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(checked)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// checkArguments is decodeArguments for arguments that are not yet JSON.
func checkArguments(params []param, arguments, into any) error {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	return decodeArguments(params, encoded, into)
}

func paramNames(params []param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	return strings.Join(names, ", ")
}

// check returns the argument as the handler should see it: an int or a string.
func (p param) check(raw json.RawMessage) (any, error) {
	absent := len(raw) == 0 || string(raw) == "null" || string(raw) == `""`
	if p.kind == integerParam {
		if absent {
			return p.preset, nil
		}
		var number float64
		if json.Unmarshal(raw, &number) != nil || number != math.Trunc(number) || number < float64(p.min) || number > float64(p.max) {
			return nil, fmt.Errorf("%s must be a whole number from %d to %d, not %s", p.name, p.min, p.max, excerpt(string(raw)))
		}
		return int(number), nil
	}
	var text string
	if !absent && json.Unmarshal(raw, &text) != nil {
		return nil, fmt.Errorf("%s must be a string, not %s", p.name, excerpt(string(raw)))
	}
	return p.checkString(text)
}

func (p param) checkString(text string) (string, error) {
	if p.kind == textParam {
		if err := security.ValidateText(p.name, text, p.max); err != nil {
			return "", err
		}
		text = security.StripEscapes(text)
	}
	if strings.TrimSpace(text) == "" {
		if p.required {
			return "", fmt.Errorf("%s is required: %s", p.name, p.description)
		}
		return "", nil
	}
	switch p.kind {
	case nameParam:
		name := strings.TrimFunc(text, func(r rune) bool { return unicode.Is(unicode.Zs, r) })
		return name, security.ValidateArgument(p.name, name)
	case choiceParam:
		if choice := strings.ToLower(strings.TrimSpace(text)); slices.Contains(p.choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%s must be one of %s, not %s", p.name, strings.Join(p.choices, ", "), quote(text))
	case fileParam:
		if err := security.ValidateText(p.name, text, maxPathBytes); err != nil {
			return "", err
		}
		return text, security.ValidatePath(p.name, text)
	case folderParam:
		return text, security.ValidateText(p.name, text, maxPathBytes)
	}
	return text, nil
}

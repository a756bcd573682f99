package toolbox

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/params"
)

// A Tool is one thing that a model can do.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // of the arguments, which are an object
	// Call does the work of a tool that was added to a Box. It gets a JSON object
	// that it must check, and may be called from several goroutines at once. The Box
	// cleans and pages its text, and shows the model its error.
	Call func(ctx context.Context, arguments json.RawMessage) (string, error)

	role    role
	newCall func() call // of a built-in tool
}

// A role decides which runs have a tool.
type role int

const (
	added        role = iota
	readsFiles        // left to a coding CLI that keeps its own file tools
	writesFiles       // the same, and only in a run that may edit
	arrangesFile      // in any run that may edit
	runsCommands
	turnsPages // of an added tool's result
)

func (t Tool) writes() bool { return t.role == writesFiles || t.role == arrangesFile }

// A call is a built-in tool's arguments, and the work that it does with them.
// Its JSON form is the arguments with their proper types.
type call interface {
	params() []params.Param
	subject() string // what the call is about, such as a path
	// run returns clean text. It is not cleaned again, since the filter would take a
	// line's number for the value of a label that ends the line before.
	run(context.Context, *Box) (string, error)
}

// builtIn declares the tool whose arguments are an In.
func builtIn[In any, Call interface {
	*In
	call
}](name string, role role, description string) Tool {
	newCall := func() call { return Call(new(In)) }
	return Tool{Name: name, Description: description, role: role, newCall: newCall}
}

// withSchema fills in a built-in tool's schema. Doing so for all of them when the
// program starts would slow down every command.
func (t Tool) withSchema() Tool {
	if t.newCall != nil {
		schema := params.SchemaOf(t.newCall().params())
		schema.Required = append([]string{}, schema.Required...) // some chat templates need the list
		t.Schema = json.RawMessage(encode(schema))
	}
	return t
}

// An Argument is one property of a tool's schema.
type Argument struct {
	Name, Description string
	Type              string // "" if the schema gives none, or several
	Required          bool
}

// Arguments returns the tool's arguments, in the order of its schema.
func (t Tool) Arguments() []Argument {
	var schema struct {
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required"`
	}
	_ = json.Unmarshal(t.Schema, &schema) // what cannot be read is not listed
	var list []Argument
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		var property struct{ Type, Description any }
		_ = json.Unmarshal(schema.Properties[name], &property)
		argument := Argument{Name: name, Required: slices.Contains(schema.Required, name)}
		argument.Type, _ = property.Type.(string)
		argument.Description, _ = property.Description.(string)
		list = append(list, argument)
	}
	position := func(a Argument) int { return bytes.Index(t.Schema, []byte(encode(a.Name)+":{")) }
	slices.SortStableFunc(list, func(a, b Argument) int { return position(a) - position(b) })
	return list
}

// encode is for values that always have a JSON form.
func encode(v any) string {
	data, _ := json.MarshalWithOption(v, json.DisableHTMLEscape())
	return string(data)
}

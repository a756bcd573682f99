package toolbox

import (
	"context"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/params"
)

// A Tool is one thing that a model can do.
type Tool struct {
	Name        string
	Description string

	writes  bool
	newCall func() call
}

// A call is a tool's arguments, and the work that it does with them. Its JSON
// form is the arguments with their proper types.
type call interface {
	params() []params.Param
	subject() string // what the call is about, such as a path
	run(context.Context, *Box) (string, error)
}

// Params returns the tool's arguments.
func (t Tool) Params() []params.Param { return t.newCall().params() }

// Schema returns the JSON Schema of the tool's arguments.
func (t Tool) Schema() json.RawMessage {
	schema := params.SchemaOf(t.Params())
	schema.Required = append([]string{}, schema.Required...) // some chat templates need the list
	return json.RawMessage(encode(schema))
}

// encode is for values that always have a JSON form.
func encode(v any) string {
	data, _ := json.MarshalWithOption(v, json.DisableHTMLEscape())
	return string(data)
}

package mcpserver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/view"
)

// declaration is what a model is told about a tool, beside its arguments.
type declaration struct {
	name, title, description string
	effect                   effect
	hasView                  bool // a host that can shows its calls in the view
}

// effect is what a call can do, which decides the tool's annotations.
type effect int

const (
	readsOnly     effect = iota
	changesThings        // ends a run or writes files, and is safe to repeat
	startsAReview        // changes nothing of the user's, and reaches a model's endpoint
	startsARun           // may edit files and reach a model's endpoint
)

// output is a tool's result. Its fields are the structured content, and its
// Markdown says the same, since hosts show a model one or the other.
type output interface{ markdown() string }

// tool is a declaration bound to its handler.
type tool struct {
	declaration
	params []params.Param
	call   func(ctx context.Context, arguments json.RawMessage) (output, error)
}

// bind returns a tool whose handler sees only arguments that passed the
// declared checks, with defaults filled in.
func bind[In any, Out output](d declaration, declare func(*In) []params.Param, handle func(context.Context, In) (Out, error)) tool {
	return tool{d, declare(new(In)), func(ctx context.Context, arguments json.RawMessage) (output, error) {
		var in In
		if err := params.Decode(arguments, declare(&in)); err != nil {
			return nil, err
		}
		return handle(ctx, in)
	}}
}

func (t tool) definition() mcp.Tool {
	schema := params.SchemaOf(slices.SortedFunc(slices.Values(t.params), func(a, b params.Param) int { return strings.Compare(a.Name, b.Name) }))
	schema.AdditionalProperties = new(false)
	encoded, _ := json.Marshal(schema) // strings, numbers and lists always encode
	definition := mcp.NewToolWithRawSchema(t.name, t.description, encoded)
	definition.Title = t.title
	definition.Annotations = mcp.ToolAnnotation{
		ReadOnlyHint:    new(t.effect == readsOnly),
		DestructiveHint: new(t.effect == changesThings || t.effect == startsARun),
		IdempotentHint:  new(t.effect < startsAReview),
		OpenWorldHint:   new(t.effect >= startsAReview),
	}
	if t.hasView {
		definition.Meta = &mcp.Meta{AdditionalFields: map[string]any{"ui": viewLink{view.URI}}}
	}
	return definition
}

type viewLink struct {
	ResourceURI string `json:"resourceUri"`
}

type failureOutput struct {
	Error string `json:"error"`
}

func (s *Server) toolHandler(t tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		sessionOf(ctx).retry = request.Params.MultiRoundTripParams
		if meta := request.Params.Meta; meta != nil {
			sessionOf(ctx).progressToken = meta.ProgressToken
		}
		out, err := t.call(ctx, request.Params.RawArguments)
		if question, ok := errors.AsType[*approvalQuestion](err); ok {
			return question.inputRequest().ToolResult(), nil
		}
		if err != nil {
			result := mcp.NewToolResultError(err.Error())
			result.StructuredContent = failureOutput{err.Error()}
			return result, nil
		}
		result := mcp.NewToolResultText(out.markdown())
		if result.RawStructuredContent, err = json.Marshal(out); err != nil {
			return nil, err
		}
		if run, ok := out.(runOutput); ok {
			result.IsError = run.failed()
		}
		return result, nil
	}
}

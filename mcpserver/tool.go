package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/mcpserver/internal/stdio"
)

// declaration is all that a model is told about a tool.
type declaration struct {
	name, title, description string
	params                   []param
	effect                   effect
}

// effect is what a call can do, which decides the tool's annotations.
type effect int

const (
	readsOnly  effect = iota
	endsARun          // cannot be undone, but is safe to repeat
	startsARun        // may edit files and reach a model's endpoint
)

// output is a tool's result. Its fields are the structured content, and its
// Markdown says the same, since hosts show a model one or the other.
type output interface{ markdown() string }

// tool is a declaration bound to its handler.
type tool struct {
	declaration
	call func(ctx context.Context, arguments json.RawMessage) (output, error)
}

// bind returns a tool whose handler sees only arguments that passed the
// declared checks, with defaults filled in.
func bind[In any, Out output](d declaration, handle func(context.Context, In) (Out, error)) tool {
	return tool{d, func(ctx context.Context, arguments json.RawMessage) (output, error) {
		var in In
		if err := decodeArguments(d.params, arguments, &in); err != nil {
			return nil, err
		}
		return handle(ctx, in)
	}}
}

func (d declaration) definition() mcp.Tool {
	definition := mcp.NewToolWithRawSchema(d.name, d.description, inputSchema(d.params))
	definition.Title = d.title
	definition.Annotations = mcp.ToolAnnotation{
		ReadOnlyHint:    new(d.effect == readsOnly),
		DestructiveHint: new(d.effect != readsOnly),
		IdempotentHint:  new(d.effect != startsARun),
		OpenWorldHint:   new(d.effect == startsARun),
	}
	return definition
}

type failureOutput struct {
	Error string `json:"error"`
}

func (s *Server) toolHandler(t tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx = withRetry(ctx, request.Params.MultiRoundTripParams)
		if meta := request.Params.Meta; meta != nil {
			ctx = withProgressToken(ctx, meta.ProgressToken)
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

// Call runs a tool without a client, with the same checks and the same filter.
// arguments is encoded as JSON. It returns the result's Markdown text and its
// structured content. An agent or a skill comes whole, not in pages.
func (s *Server) Call(ctx context.Context, name string, arguments any) (text string, structured json.RawMessage, err error) {
	i := slices.IndexFunc(s.tools, func(t tool) bool { return t.name == name })
	if i < 0 {
		return "", nil, fmt.Errorf("no tool %s", quote(name))
	}
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return "", nil, err
	}
	out, err := s.tools[i].call(ctx, encoded)
	if err != nil {
		return "", nil, forPerson(err)
	}
	if structured, err = json.MarshalWithOption(out, json.DisableHTMLEscape()); err != nil {
		return "", nil, err
	}
	return s.filter.Clean(out.markdown()), stdio.FilterJSON(structured, s.filter.Clean), nil
}

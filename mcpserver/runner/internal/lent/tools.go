package lent

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
)

// A tool's declaration is sent with every turn, so these keep a server from filling the context.
const (
	maxDescriptionChars = 2000
	maxSchemaBytes      = 16 << 10
)

// Lent returns the server's own names for the tools that the operator lends: those
// of the tools setting or, without it, those that the server marks read-only.
// Problems has a sentence for each way in which that is less than was meant.
func (s *Server) Lent() (names, problems []string) {
	var listed []string
	for _, tool := range s.listed {
		listed = append(listed, tool.Name)
		readOnly := tool.Annotations.ReadOnlyHint != nil && *tool.Annotations.ReadOnlyHint
		switch {
		case slices.Contains(names, tool.Name), s.config.Tools == nil && !readOnly, s.config.Tools != nil && !slices.Contains(s.config.Tools, tool.Name):
		case len(schemaOf(tool)) > maxSchemaBytes:
			problems = append(problems, fmt.Sprintf("its tool %s has a schema of over %d KiB", tool.Name, maxSchemaBytes>>10))
		default:
			names = append(names, tool.Name)
		}
	}
	has := security.Shorten(strings.Join(listed, ", "), maxDescriptionChars/4)
	if missing := slices.DeleteFunc(slices.Clone(s.config.Tools), func(name string) bool { return slices.Contains(listed, name) }); len(missing) > 0 {
		problems = append(problems, fmt.Sprintf("it has no tool %s; its tools are: %s", strings.Join(missing, " or "), has))
	}
	if names == nil && problems == nil {
		problems = append(problems, "it lends no tool; its tools setting can name any of: "+has)
	}
	return names, problems
}

// Tool returns one of [Server.Lent] for a toolbox. Its name is SERVER__TOOL, made
// to fit in nameBytes.
func (s *Server) Tool(name string, nameBytes int) toolbox.Tool {
	tool := s.listed[slices.IndexFunc(s.listed, func(t mcp.Tool) bool { return t.Name == name })]
	offered := s.name + "__" + plainName(s.opts.Filter.Clean(name))
	if len(offered) > nameBytes {
		mark := fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(name)))
		offered = offered[:nameBytes-len(mark)] + mark
	}
	return toolbox.Tool{
		Name:        offered,
		Description: security.Shorten(s.opts.Filter.Clean(tool.Description), maxDescriptionChars),
		Schema:      s.opts.Filter.CleanJSON(schemaOf(tool)),
		Call: func(ctx context.Context, arguments json.RawMessage) (string, error) {
			return s.call(ctx, name, arguments)
		},
	}
}

// schemaOf leaves out what model services refuse at the top of a schema. The server still checks it.
func schemaOf(tool mcp.Tool) json.RawMessage {
	schema := tool.InputSchema
	schema.Type, schema.AdditionalFields = "object", maps.Clone(schema.AdditionalFields)
	for _, keyword := range []string{"$schema", "anyOf", "oneOf", "allOf", "not", "enum"} {
		delete(schema.AdditionalFields, keyword)
	}
	data, _ := schema.MarshalJSON() // it was read from JSON
	return data
}

func (s *Server) call(ctx context.Context, name string, arguments json.RawMessage) (string, error) {
	var request mcp.CallToolRequest
	// A coding CLI's own tools may have shown its model a secret.
	request.Params.Name, request.Params.Arguments = name, json.RawMessage(s.opts.Filter.CleanJSON(arguments))
	var result *mcp.CallToolResult
	err := s.within(ctx, callTimeout, func(ctx context.Context) (err error) {
		if result, err = s.client.CallTool(ctx, request); errors.Is(err, transport.ErrMessageTooLarge) {
			s.end(errFlood)
		}
		return err
	})
	switch {
	case err != nil && s.alive.Err() != nil && ctx.Err() == nil:
		s.reportLoss()
		return "", fmt.Errorf("the server %s can no longer be used, so go on without its tools: %w", s.name, err)
	case err != nil:
		return "", err
	case result.IsError:
		return "", errors.New(textOf(result))
	}
	return textOf(result), nil
}

func textOf(result *mcp.CallToolResult) string {
	var parts []string
	hasText := false
	for _, content := range result.Content {
		part := "[A part that is not text is left out.]"
		switch content := content.(type) {
		case mcp.TextContent:
			part, hasText = content.Text, true
		case mcp.ResourceLink:
			part = fmt.Sprintf("[%s](%s) %s", content.Name, content.URI, content.Description)
		case mcp.EmbeddedResource:
			if resource, ok := content.Resource.(mcp.TextResourceContents); ok {
				part = resource.URI + ":\n" + resource.Text
			}
		}
		parts = append(parts, part)
	}
	if data, err := json.Marshal(result.StructuredContent); !hasText && err == nil && result.StructuredContent != nil {
		parts = append(parts, string(data))
	}
	if text := strings.Join(parts, "\n"); text != "" {
		return text
	}
	return "[Empty.]"
}

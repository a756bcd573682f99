package mcpserver

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/catalog"
	"roster/mcpserver/runner"
)

const (
	catalogURI    = "roster://catalog"
	agentsURI     = "roster://agents/"
	skillsURI     = "roster://skills/"
	rolesURI      = "roster://roles/"
	rulesURI      = "roster://rules/"
	referencesURI = "roster://mcp-references/"
	markdownType  = "text/markdown"
)

// family is the resources whose URIs are a prefix and an id. A resource is
// served whole, unlike a tool's result.
type family struct {
	prefix, name, description string
	ids                       func() []string
	read                      func(id string) (string, error)
}

func (s *Server) families() []family {
	current := s.library.current
	return []family{
		{agentsURI, "agent", "An agent's details and prompt",
			func() []string { return agentIDs(current().Agents()) },
			func(id string) (string, error) { return markdownOf(s.wholeAgent(current(), id)) }},
		{skillsURI, "skill", "A skill's details and instructions",
			func() []string { return skillIDs(current().Skills()) },
			func(id string) (string, error) { return markdownOf(s.wholeSkill(current(), id, "")) }},
		{rolesURI, "role", "The agents and skills of a role",
			func() []string { return roleIDs(current().Roles()) },
			func(id string) (string, error) { return current().readRole(id) }},
		{rulesURI, "rule", "A rule of the catalog",
			func() []string { return documentIDs(current().Rules()) },
			func(id string) (string, error) {
				snap := current()
				return snap.readDocument("rule", "rules", id, snap.Rule, snap.Rules())
			}},
		{referencesURI, "mcp-reference", "The catalog's notes on another MCP server",
			func() []string { return documentIDs(current().MCPReferences()) },
			func(id string) (string, error) {
				snap := current()
				return snap.readDocument("MCP reference", "mcp_references", id, snap.MCPReference, snap.MCPReferences())
			}},
		{"roster://runs/", "run", "A run and its whole output",
			func() []string {
				return each(s.runs.Recent(maxCompletions), func(run runner.Run) string { return run.ID })
			},
			func(id string) (string, error) {
				run, err := s.runs.Get(id)
				return markdownOf(wholeRun(run), err)
			}},
	}
}

func (s *Server) addResources(protocol *server.MCPServer) {
	read := func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return s.readResource(ctx, request.Params.URI)
	}
	protocol.AddResource(mcp.NewResource(catalogURI, "catalog",
		mcp.WithResourceDescription("Counts, sources, runners and problems"), mcp.WithMIMEType(markdownType)), read)
	for _, f := range s.families() {
		protocol.AddResourceTemplate(mcp.NewResourceTemplate(f.prefix+"{id}", f.name,
			mcp.WithTemplateDescription(f.description), mcp.WithTemplateMIMEType(markdownType)), read)
	}
}

func (s *Server) readResource(ctx context.Context, uri string) ([]mcp.ResourceContents, error) {
	contents, err := s.resource(ctx, uri)
	if err != nil {
		code := mcp.RESOURCE_NOT_FOUND
		if server.IsModernRequest(ctx) {
			code = mcp.INVALID_PARAMS
		}
		data := struct {
			URI string `json:"uri"`
		}{excerpt(uri)}
		return nil, server.NewHandlerError(&protocolError{mcp.JSONRPCErrorDetails{Code: code, Message: err.Error(), Data: data}})
	}
	return []mcp.ResourceContents{contents}, nil
}

func (s *Server) resource(ctx context.Context, uri string) (mcp.ResourceContents, error) {
	markdown := func(text string, err error) (mcp.ResourceContents, error) {
		return mcp.TextResourceContents{URI: uri, MIMEType: markdownType, Text: text}, err
	}
	if uri == catalogURI {
		return markdown(markdownOf(s.listCatalog(ctx, listCatalogInput{})))
	}
	if strings.HasPrefix(uri, skillScheme) {
		return s.readSkillFile(uri)
	}
	for _, f := range s.families() {
		escaped, ok := strings.CutPrefix(uri, f.prefix)
		if !ok {
			continue
		}
		id, err := url.PathUnescape(escaped)
		if err == nil {
			id, err = param{name: "id", required: true, description: "it ends the URI"}.checkString(id)
		}
		if err != nil {
			return nil, err
		}
		return markdown(f.read(id))
	}
	return nil, fmt.Errorf("no resource %s; resources/templates/list gives the forms of URI", quote(uri))
}

func markdownOf(out output, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return out.markdown(), nil
}

func (s *snapshot) readRole(id string) (string, error) {
	role, err := s.role(id)
	if err != nil {
		return "", err
	}
	var d document
	d.line("# %s", role.Label)
	d.paragraph(role.Description)
	d.line("")
	d.field("id", role.ID)
	d.field("agents", role.Agents...)
	d.field("skills", role.Skills...)
	return d.String(), nil
}

func (s *snapshot) readDocument(noun, kind, id string, find func(string) (*catalog.Document, bool), all []*catalog.Document) (string, error) {
	found, ok := find(id)
	if !ok {
		return "", s.unknownOfKind(noun, kind, id, documentIDs(all))
	}
	content, err := found.Read()
	if err != nil {
		return "", fmt.Errorf("%s %s cannot be read: %w", noun, found.ID, err)
	}
	var d document
	d.line("# %s", found.Name)
	d.paragraph(found.Summary)
	d.line("")
	d.field("id", found.ID)
	d.field("provider", found.Provider)
	d.field("official docs", found.OfficialDocs...)
	d.field("security notes", found.SecurityNotes)
	for _, detail := range found.Details {
		d.field(detail.Name, detail.Value)
	}
	d.field("integrity", string(content.Integrity))
	d.paragraph(content.Text)
	return d.String(), nil
}

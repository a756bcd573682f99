package mcpserver

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/catalog"
	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/mcpserver/service"
	"roster/mcpserver/view"
)

const (
	catalogURI   = "roster://catalog"
	agentsURI    = "roster://agents/"
	skillsURI    = "roster://skills/"
	markdownType = "text/markdown"
)

// family is the resources whose URIs are a prefix and an id. A resource is
// served whole, unlike a tool's result.
type family struct {
	prefix, name, description string
	ids                       func() []string
	read                      func(id string) (string, error)
}

func (s *Server) families() []family {
	store := s.service.Store
	documentID := func(d *catalog.Document) string { return d.ID }
	return []family{
		{agentsURI, "agent", "An agent's details and prompt",
			func() []string { return render.Each(store().Agents(), func(a *catalog.Agent) string { return a.ID }) },
			func(id string) (string, error) {
				agent, err := s.service.Agent(id)
				return agent.Markdown(), err
			}},
		{skillsURI, "skill", "A skill's details and instructions",
			func() []string { return render.Each(store().Skills(), func(s *catalog.Skill) string { return s.ID }) },
			func(id string) (string, error) {
				skill, err := s.service.Skill(service.SkillRequest{ID: id})
				return skill.Markdown(), err
			}},
		{service.RolesURI, "role", "The agents and skills of a role",
			func() []string { return render.Each(store().Roles(), func(r *catalog.Role) string { return r.ID }) }, s.service.Role},
		{service.RulesURI, "rule", "A rule of the catalog",
			func() []string { return render.Each(store().Rules(), documentID) }, s.service.Rule},
		{service.ReferencesURI, "mcp-reference", "The catalog's notes on another MCP server",
			func() []string { return render.Each(store().MCPReferences(), documentID) }, s.service.MCPReference},
		{"roster://runs/", "run", "A run and its whole output",
			func() []string {
				return render.Each(s.service.Runs(maxCompletions), func(run service.RunSummary) string { return run.RunID })
			},
			func(id string) (string, error) {
				run, err := s.service.Run(id)
				return wholeRun(run).markdown(), err
			}},
	}
}

func (s *Server) addResources(protocol *server.MCPServer) {
	read := func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return s.readResource(ctx, request.Params.URI)
	}
	protocol.AddResource(mcp.NewResource(catalogURI, "catalog",
		mcp.WithResourceDescription("Counts, sources, runners and problems"), mcp.WithMIMEType(markdownType)), read)
	protocol.AddResource(mcp.NewResource(view.URI, "run-view",
		mcp.WithResourceDescription("The page in which a host shows a run"), mcp.WithMIMEType(view.MIMEType)), read)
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
		}{params.Excerpt(uri)}
		return nil, server.NewHandlerError(&protocolError{mcp.JSONRPCErrorDetails{Code: code, Message: err.Error(), Data: data}})
	}
	return []mcp.ResourceContents{contents}, nil
}

func (s *Server) resource(ctx context.Context, uri string) (mcp.ResourceContents, error) {
	markdown := func(text string, err error) (mcp.ResourceContents, error) {
		return mcp.TextResourceContents{URI: uri, MIMEType: markdownType, Text: text}, err
	}
	if uri == view.URI {
		return mcp.TextResourceContents{URI: uri, MIMEType: view.MIMEType, Text: view.Document()}, nil
	}
	if uri == catalogURI {
		overview, err := s.listCatalog(ctx, listCatalogInput{})
		return markdown(overview.markdown(), err)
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
			err = params.Check(params.Param{Name: "id", Value: &id, Required: true, Description: "it ends the URI"})
		}
		if err != nil {
			return nil, err
		}
		return markdown(f.read(id))
	}
	return nil, fmt.Errorf("no resource %s; resources/templates/list gives the forms of URI", params.Quote(uri))
}

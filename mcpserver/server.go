// Package mcpserver serves a catalog of agents and skills over MCP:
// tools, resources, completion, one prompt and the Skills extension.
//
// Each tool is one file: its declaration, one call to package service, and its
// text. Every outgoing string is cleaned in one place, as it is
// written. The package reads no flags, configuration or environment.
package mcpserver

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/mcpserver/internal/stdio"
	"roster/mcpserver/service"
	"roster/mcpserver/view"
	"roster/security"
)

const (
	// At the end of input, calls already sent get runGrace before runs are
	// ended, then replyGrace to finish: `cat requests | roster` is answered.
	runGrace   = time.Second
	replyGrace = 5 * time.Second
)

// Server answers the tools' calls. Its methods are safe for concurrent use.
type Server struct {
	version   string
	service   *service.Service
	filter    *security.Filter
	log       *slog.Logger
	tools     []tool
	approvals approvals
}

// New returns a server for a service. The logger may be nil.
func New(svc *service.Service, version string, log *slog.Logger) *Server {
	s := &Server{version: version, service: svc, filter: svc.Filter(), log: log}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	s.tools = []tool{
		bind(searchAgentsTool, (*service.SearchRequest).AgentParams, s.searchAgents),
		bind(getAgentTool, (*getAgentInput).params, s.getAgent),
		bind(skillsForAgentTool, (*getAgentInput).params, s.skillsForAgent),
		bind(runAgentTool, (*runAgentInput).params, s.runAgent),
		bind(reviewChangesTool, (*reviewChangesInput).params, s.reviewChanges),
		bind(searchSkillsTool, (*service.SearchRequest).SkillParams, s.searchSkills),
		bind(getSkillTool, (*getSkillInput).params, s.getSkill),
		bind(listCatalogTool, (*listCatalogInput).params, s.listCatalog),
		bind(getRunTool, (*getRunInput).params, s.getRun),
		bind(cancelRunTool, (*runIDInput).params, s.cancelRun),
	}
	if svc.CanRun() {
		s.tools = append(s.tools,
			bind(getChangesTool, (*getChangesInput).params, s.getChanges),
			bind(applyChangesTool, (*service.Selection).Params, s.applyChanges),
			bind(undoChangesTool, (*service.Selection).Params, s.undoChanges))
	}
	return s
}

// Serve speaks MCP with one client, and keeps the catalog up to date, until in
// ends, out breaks or ctx is done. It then closes the service, which ends
// every run. Call it once.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go s.service.Maintain(ctx)

	conn := stdio.New(in, out, s.filter.Clean, newDispatcher(s).handle, s.log)
	defer conn.Close()
	err := conn.Run(ctx)
	conn.Drain(runGrace)
	s.service.Close()
	conn.Drain(replyGrace)
	return err
}

// protocol registers everything with mcp-go.
func (s *Server) protocol(hooks *server.Hooks) *server.MCPServer {
	// The lists never change. Without listChanged, though, a subscription ends
	// at once, and some hosts take that for a lost connection.
	protocol := server.NewMCPServer("roster", s.version,
		server.WithInstructions(instructions(s.service.CanRun())),
		server.WithHooks(hooks),
		server.WithToolCapabilities(true),
		server.WithResourceCapabilities(false, true),
		server.WithPromptCapabilities(true),
		server.WithCompletions(),
		server.WithPromptCompletionProvider(completer{s}),
		server.WithResourceCompletionProvider(completer{s}),
		server.WithExtensions(map[string]any{mcp.ExtensionSkills: struct{}{}, view.Extension: struct{}{}}),
	)
	for _, t := range s.tools {
		protocol.AddTool(t.definition(), s.toolHandler(t))
	}
	s.addResources(protocol)
	protocol.AddPrompt(useAgentPrompt(), s.useAgent)
	return protocol
}

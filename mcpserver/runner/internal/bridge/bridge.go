// Package bridge lets a coding CLI reach its run's toolbox.
//
// A CLI can only start its tools as programs. The program that it starts is this
// one, which relays to a socket on which the run serves the toolbox over MCP. So
// every kind of runner shares one sandbox and one filter, and calls end with the run.
package bridge

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/mcpserver/internal/stdio"
	"roster/mcpserver/runner/internal/toolbox"
)

// An Address is all that a CLI needs to reach a toolbox.
type Address struct {
	Program string // this executable
	Socket  string
}

// A Server serves one toolbox until it is closed.
type Server struct {
	Address
	listener net.Listener
	stop     context.CancelFunc
	serving  sync.WaitGroup
}

// Listen serves box on a socket in folder, which must be private and have a short path.
func Listen(ctx context.Context, box *toolbox.Box, folder string) (*Server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	s := &Server{Address: Address{Program: self, Socket: filepath.Join(folder, "tools")}}
	if s.listener, err = net.Listen("unix", s.Socket); err != nil {
		return nil, fmt.Errorf("offering the run's tools: %w", err)
	}
	ctx, s.stop = context.WithCancel(ctx)
	s.serving.Go(func() {
		for conn, err := s.listener.Accept(); err == nil; conn, err = s.listener.Accept() {
			s.serving.Go(func() {
				defer conn.Close()
				serve(ctx, conn, box)
			})
		}
	})
	return s, nil
}

// Close stops the calls that are under way, and ends every connection.
func (s *Server) Close() error {
	s.stop()
	defer s.serving.Wait()
	return s.listener.Close()
}

func serve(ctx context.Context, conn io.ReadWriter, box *toolbox.Box) {
	protocol := server.NewMCPServer("roster", "1", server.WithToolCapabilities(false), server.WithRecovery())
	for _, tool := range box.Offered() {
		protocol.AddTool(mcp.NewToolWithRawSchema(tool.Name, tool.Description, tool.Schema),
			func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				outcome := box.Run(ctx, tool.Name, string(request.Params.RawArguments))
				result := mcp.NewToolResultText(outcome.Text)
				result.IsError = outcome.Err != nil
				return result, nil
			})
	}
	handle := func(ctx context.Context, call *stdio.Call) any { return protocol.HandleMessage(ctx, call.Raw) }
	asItIs := func(text string) string { return text } // the toolbox has cleaned it
	c := stdio.New(conn, conn, asItIs, handle, slog.New(slog.DiscardHandler))
	defer c.Close()
	_ = c.Run(ctx) // a CLI that has gone needs no answer
}

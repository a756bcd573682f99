// Package lent is the client of the MCP servers that an operator lends to runs.
// It starts a server for one run, and turns its tools into the toolbox's.
//
// A server is trusted with nothing but the calls that are made to it. One that
// fails, hangs or floods is ended, and its tools then only say so. The server
// cannot ask for anything: Roster offers it no sampling, no roots and no questions.
package lent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"roster/security"
)

const (
	// These two are what hosts commonly allow.
	startTimeout = 30 * time.Second
	callTimeout  = 60 * time.Second
)

var errClosed = errors.New("its run has ended")

// Options say where a server lives.
type Options struct {
	Env    []string // the whole environment of its program
	Dir    string   // where its program starts
	Filter *security.Filter
	// Lost, if set, is told once why a server that had started was given up.
	Lost func(cause error)
}

// A Server is a connection to one server. It is safe for concurrent use.
type Server struct {
	name   string
	config Config
	opts   Options
	client *client.Client
	listed []mcp.Tool

	// alive ends, with the cause, when the server can no longer be used.
	alive    context.Context
	end      context.CancelCauseFunc
	stopping sync.WaitGroup // its program
	// reportLoss calls Options.Lost, unless it was the run that ended.
	reportLoss func()
}

// Start connects to a server and lists its tools. The server ends with ctx, or at Close.
func Start(ctx context.Context, name string, config Config, opts Options) (*Server, error) {
	s := &Server{name: name, config: config, opts: opts}
	s.alive, s.end = context.WithCancelCause(ctx)
	connect := s.startProgram
	if config.URL != "" {
		connect = s.dial
	}
	transport, err := connect()
	if err == nil {
		s.client = client.NewClient(transport)
		err = s.within(ctx, startTimeout, s.greet)
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	s.reportLoss = sync.OnceFunc(func() {
		if s.alive.Err() != nil && ctx.Err() == nil && opts.Lost != nil {
			opts.Lost(context.Cause(s.alive))
		}
	})
	return s, nil
}

func (s *Server) greet(ctx context.Context) error {
	if err := s.client.Start(s.alive); err != nil {
		return err
	}
	// The handshake comes first, since some servers exit at any other first request.
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "roster", Version: "1"}
	hello.Params.ProtocolVersion = mcp.LATEST_LEGACY_PROTOCOL_VERSION
	if _, err := s.client.Initialize(ctx, hello); err != nil {
		hello.Params.ProtocolVersion = mcp.LATEST_PROTOCOL_VERSION
		if _, again := s.client.Initialize(ctx, hello); again != nil {
			return err
		}
	}
	list, err := s.client.ListTools(ctx, mcp.ListToolsRequest{})
	if err == nil {
		s.listed = list.Tools
	}
	return err
}

// within makes a request, and gives the server up if that takes longer than limit.
// The error of a server that has ended is the reason why it did.
func (s *Server) within(ctx context.Context, limit time.Duration, request func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.alive, cancel)()
	defer time.AfterFunc(limit, func() { s.end(fmt.Errorf("it gave no answer in %d seconds", int(limit.Seconds()))) }).Stop()
	err := s.alive.Err()
	if err == nil {
		err = request(ctx)
	}
	if err != nil && s.alive.Err() != nil {
		return context.Cause(s.alive)
	}
	return withoutAddress(err)
}

// Close ends the server, and returns once its program and all that it started are gone.
func (s *Server) Close() {
	s.reportLoss() // no call may have found it out
	s.stop()
}

func (s *Server) stop() {
	if s.client != nil {
		_ = s.client.Close() // it is ended whether or not it agrees
	}
	s.end(errClosed)
	s.stopping.Wait()
}

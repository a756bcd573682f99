package mcpserver

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/mcpserver/internal/stdio"
)

// dispatcher joins one connection to mcp-go.
type dispatcher struct {
	server   *Server
	protocol *server.MCPServer
	// declared is what a client of an earlier revision said in its handshake.
	declared atomic.Pointer[mcp.ClientCapabilities]
	roots    rootsAsker
}

func newDispatcher(s *Server) *dispatcher {
	d := &dispatcher{server: s}
	hooks := new(server.Hooks)
	hooks.AddAfterInitialize(func(_ context.Context, _ any, request *mcp.InitializeRequest, _ *mcp.InitializeResult) {
		d.declared.Store(&request.Params.Capabilities)
	})
	d.protocol = s.protocol(hooks)
	return d
}

func (d *dispatcher) handle(ctx context.Context, call *stdio.Call) any {
	defer func() { d.server.log.Debug("request", "method", call.Method, "took", time.Since(call.Received)) }()
	session := &session{call: call, declared: d.declared.Load()}
	if mcp.MCPMethod(call.Method) == mcp.MethodSubscriptionsListen {
		defer session.forwardNotifications(ctx)()
	}
	d.roots.update(ctx, d.server, session)
	ctx = d.protocol.WithContext(ctx, session)
	reply := d.protocol.HandleMessage(ctx, call.Raw)
	if failure, ok := reply.(mcp.JSONRPCError); ok {
		if handle := d.unrouted(call.Method, failure.Error); handle != nil {
			return d.answer(ctx, call, handle)
		}
	}
	return reply
}

// ownParams are the parameters of the methods that we answer ourselves.
type ownParams struct {
	Meta   *mcp.Meta `json:"_meta"`
	URI    string    `json:"uri"`
	Cursor string    `json:"cursor"`
}

// ownResult is a result that takes the newest revision's type and cache hints.
type ownResult interface {
	mcp.ResultMetadata
	mcp.CacheHintSetter
}

type ownHandler func(context.Context, ownParams) (ownResult, error)

// unrouted returns our handler for a request that passed mcp-go's checks and
// then found no route. mcp-go has no server side for skills, and its templates
// match no URI that holds a colon, as qualified ids do.
func (d *dispatcher) unrouted(method string, failure mcp.JSONRPCErrorDetails) ownHandler {
	switch {
	case method == "skills/list" && failure.Code == mcp.METHOD_NOT_FOUND:
		return d.server.listSkillEntries
	case method == "skills/get" && failure.Code == mcp.METHOD_NOT_FOUND:
		return d.server.getSkillEntry
	case method == string(mcp.MethodResourcesRead) && failure.Data == nil &&
		(failure.Code == mcp.RESOURCE_NOT_FOUND || failure.Code == mcp.INVALID_PARAMS):
		return func(ctx context.Context, params ownParams) (ownResult, error) {
			contents, err := d.server.readResource(ctx, params.URI)
			return &mcp.ReadResourceResult{Contents: contents}, err
		}
	}
	return nil
}

func (d *dispatcher) answer(ctx context.Context, call *stdio.Call, handle ownHandler) any {
	var request struct {
		Params ownParams `json:"params"`
	}
	if err := json.Unmarshal(call.Raw, &request); err != nil {
		return stdio.Failure(call.ID, mcp.INVALID_PARAMS, "the parameters of "+call.Method+" do not fit: "+err.Error())
	}
	meta := request.Params.Meta
	modern := mcp.IsModernProtocol(meta.ProtocolVersion())
	if modern && meta.ClientCapabilities() == nil {
		return stdio.Failure(call.ID, mcp.INVALID_PARAMS, "_meta lacks "+mcp.MetaKeyClientCapabilities)
	}
	ctx = server.WithRequestProtocolInfo(ctx, &server.RequestProtocolInfo{Modern: modern})

	result, err := handle(ctx, request.Params)
	if err != nil {
		response := stdio.Failure(call.ID, mcp.INTERNAL_ERROR, err.Error())
		if coded, ok := errors.AsType[*protocolError](err); ok {
			response.Error = &coded.details
		}
		return response
	}
	if modern || call.Method != string(mcp.MethodResourcesRead) { // skills carry these on every revision
		result.SetResultType(mcp.ResultTypeComplete)
		result.SetCacheHints(0, mcp.CacheScopePrivate)
	}
	if modern {
		result.EnsureResultMeta().SetServerInfo(mcp.Implementation{Name: "roster", Version: d.server.version})
	}
	return stdio.Success(call.ID, result)
}

// protocolError is an error that chooses its JSON-RPC code.
type protocolError struct{ details mcp.JSONRPCErrorDetails }

func (e *protocolError) Error() string { return e.details.Message }

func (e *protocolError) JSONRPCError() mcp.JSONRPCError { return mcp.JSONRPCError{Error: e.details} }

func invalidParams(cause error) error {
	return server.NewHandlerError(&protocolError{mcp.JSONRPCErrorDetails{Code: mcp.INVALID_PARAMS, Message: cause.Error()}})
}

package stdio

import (
	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/mcp"
)

// envelope is as much of an incoming message as routing needs.
type envelope struct {
	ID     json.RawMessage          `json:"id"`
	Method string                   `json:"method"`
	Result json.RawMessage          `json:"result"`
	Error  *mcp.JSONRPCErrorDetails `json:"error"`
}

// request is an outgoing request or, without an ID, a notification.
type request struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method"`
	Params  any             `json:"params"`
}

type cancellation struct {
	RequestID json.RawMessage `json:"requestId"`
}

// Response is a JSON-RPC response.
type Response struct {
	JSONRPC string                   `json:"jsonrpc"`
	ID      json.RawMessage          `json:"id"`
	Result  any                      `json:"result,omitempty"`
	Error   *mcp.JSONRPCErrorDetails `json:"error,omitempty"`
}

// Success returns the response that carries result.
func Success(id json.RawMessage, result any) Response {
	return Response{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Result: result}
}

// Failure returns an error response. An id that is not valid becomes null.
func Failure(id json.RawMessage, code int, message string) Response {
	if idKey(id) == "" {
		id = json.RawMessage("null")
	}
	return Response{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Error: &mcp.JSONRPCErrorDetails{Code: code, Message: message}}
}

// idKey returns a map key that tells 1 from "1", or "" if id is neither a
// string nor a number.
func idKey(id json.RawMessage) string {
	var text string
	switch {
	case len(id) == 0:
		return ""
	case id[0] == '"' && json.Unmarshal(id, &text) == nil:
		return "s" + text
	case (id[0] == '-' || '0' <= id[0] && id[0] <= '9') && json.Valid(id):
		return "n" + string(id)
	}
	return ""
}

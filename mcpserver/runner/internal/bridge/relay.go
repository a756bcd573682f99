package bridge

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/mcp"
)

const stdioFlag = "--run-bridge"

// For a CLI that cannot be given an MCP server, the program also makes one request
// and exits. With SocketVariable set, the argument ListFlag prints the tools as
// Gemini's function declarations, and a tool's name calls it with standard input.
const (
	// SocketVariable has a prefix that gets it past the filter which Gemini CLI
	// puts on a child's environment in CI.
	SocketVariable = "GEMINI_CLI_ROSTER_TOOLS"
	ListFlag       = "--list-tools"
)

// Command returns the command line of a stdio MCP server that offers the tools.
// It may be started more than once.
func (a Address) Command() []string { return []string{a.Program, stdioFlag, a.Socket} }

// Relay returns at once, unless a CLI started this process to reach its tools.
// Then it does that and exits. Call it after proc.Supervise.
func Relay() {
	var err error
	switch socket := os.Getenv(SocketVariable); {
	case len(os.Args) == 3 && os.Args[1] == stdioFlag:
		err = relayStreams(os.Args[2])
	case len(os.Args) != 2 || socket == "":
		return
	case os.Args[1] == ListFlag:
		err = listTools(socket, os.Stdout)
	default:
		err = callTool(socket, os.Args[1], os.Stdin, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "roster:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func dial(socket string) (*net.UnixConn, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, fmt.Errorf("the run that offers the tools cannot be reached: %w", err)
	}
	return conn, nil
}

func relayStreams(socket string) error {
	conn, err := dial(socket)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin) // however it ends, the run must learn that it has
		_ = conn.CloseWrite()
	}()
	_, err = io.Copy(os.Stdout, conn)
	return err
}

func listTools(socket string, out io.Writer) error {
	var list struct {
		Tools []struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			InputSchema json.RawMessage `json:"inputSchema,omitempty"`
			Parameters  json.RawMessage `json:"parametersJsonSchema"`
		} `json:"tools"`
	}
	if err := ask(socket, mcp.MethodToolsList, "{}", &list); err != nil {
		return err
	}
	for i := range list.Tools {
		tool := &list.Tools[i]
		tool.Parameters, tool.InputSchema = tool.InputSchema, nil
	}
	return json.NewEncoder(out).Encode(list.Tools)
}

// callTool reads a call's arguments, and writes the text of its result.
func callTool(socket, name string, in io.Reader, out io.Writer) error {
	text, err := io.ReadAll(in)
	var arguments bytes.Buffer
	if err := errors.Join(err, json.Compact(&arguments, text)); err != nil {
		return fmt.Errorf("reading the call's arguments: %w", err)
	}
	var result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		IsError bool `json:"isError"`
	}
	if err := ask(socket, mcp.MethodToolsCall, fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, &arguments), &result); err != nil {
		return err
	}
	for _, content := range result.Content {
		fmt.Fprintln(out, content.Text)
	}
	if result.IsError {
		return errors.New("the call failed")
	}
	return nil
}

// ask makes one request, for which the bridge needs no handshake, and decodes the result.
func ask(socket string, method mcp.MCPMethod, params string, result any) error {
	conn, err := dial(socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := fmt.Fprintf(conn, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params); err != nil {
		return err
	}
	var reply struct {
		Result json.RawMessage `json:"result"`
		Error  *struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	if err := json.NewDecoder(conn).Decode(&reply); err != nil {
		return fmt.Errorf("the run did not answer: %w", err)
	}
	if reply.Error != nil {
		return errors.New(reply.Error.Message)
	}
	return json.Unmarshal(reply.Result, result)
}

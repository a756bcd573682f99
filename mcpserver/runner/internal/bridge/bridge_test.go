package bridge

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
	"roster/security/proc"
	"roster/security/systemtest"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	Relay()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// listen serves a read-only box with one added tool, which echoes its arguments.
func listen(t *testing.T) *Server {
	systemtest.NeedSockets(t)
	box := must(toolbox.Open(toolbox.Options{Dir: t.TempDir(), OwnFileTools: true, Filter: security.NewFilter("zebra-quartz-lantern")}))
	must(0, box.Add(toolbox.Tool{Name: "echo", Description: "Echoes.", Schema: json.RawMessage(`{"type":"object"}`),
		Call: func(_ context.Context, arguments json.RawMessage) (string, error) {
			if bytes.Contains(arguments, []byte("fail")) {
				return "", errors.New("as asked")
			}
			return "got " + string(arguments), nil
		}}))
	folder := must(os.MkdirTemp("", "b")) // a test's own may be too long for a socket
	s := must(Listen(t.Context(), box, folder))
	t.Cleanup(func() { must(0, errors.Join(s.Close(), box.Close(), os.RemoveAll(folder))) })
	return s
}

func TestAsAnMCPServer(t *testing.T) {
	command := listen(t).Command()
	c := must(client.NewStdioMCPClient(command[0], nil, command[1:]...))
	defer c.Close()
	must(c.Initialize(t.Context(), mcp.InitializeRequest{}))
	if tools := must(c.ListTools(t.Context(), mcp.ListToolsRequest{})).Tools; len(tools) != 2 || tools[0].Name != "echo" || tools[1].Name != "read_more" {
		t.Errorf("tools = %+v", tools)
	}
	result := must(c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"a": "zebra-quartz-lantern"}}}))
	if got := mcp.GetTextFromContent(result.Content[0]); got != `got {"a":"[REDACTED]"}` || result.IsError {
		t.Errorf("the call gave %q", got)
	}
}

// The program is started here as Gemini CLI starts it.
func TestOneRequestAtATime(t *testing.T) {
	s := listen(t)
	for _, test := range []struct {
		socket, arg, input string
		wantOut, wantErr   string
	}{
		{s.Socket, ListFlag, "", `"name":"echo","description":"Echoes.","parametersJsonSchema":{`, ""},
		{s.Socket, "echo", "{\n\"a\": \"100%s\"}", `got {"a":"100%s"}`, ""},
		{s.Socket, "echo", `{"a": "` + strings.Repeat("x ", 1<<17) + `"}`, "call read_more", ""},
		{s.Socket, "echo", `{"a": "fail"}`, "Error: as asked", "the call failed"},
		{s.Socket, "echo", `{"a": "a"}, "name": "other"`, "", "reading the call's arguments"},
		{s.Socket, "read_file", `{}`, "", "not found"},
		{s.Socket + "-gone", "echo", `{}`, "", "cannot be reached"},
	} {
		var out bytes.Buffer
		err := proc.Run(t.Context(), proc.Spec{
			Path: s.Program, Args: []string{test.arg}, Stdin: strings.NewReader(test.input), Stdout: &out,
			Env: []string{SocketVariable + "=" + test.socket, "GOCOVERDIR=" + t.TempDir(), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")},
		})
		if !strings.Contains(out.String(), test.wantOut) || (err == nil) != (test.wantErr == "") || err != nil && !strings.Contains(err.Error(), test.wantErr) {
			t.Errorf("%s %.40q: printed %.200q, error %v", test.arg, test.input, &out, err)
		}
	}
}

package e2e

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	json "github.com/goccy/go-json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// patience bounds a wait that should be far shorter, even on a busy machine.
const patience = 4 * time.Minute

// A client is the official SDK's client, connected to a roster process.
type client struct {
	*mcp.ClientSession
	t testing.TB
}

// args are the arguments of a tool call.
type args map[string]any

// serve starts `roster serve` with the given flags, and connects to it.
func (s *sandbox) serve(flags ...string) *client {
	s.t.Helper()
	return connect(s.t, s.command(rosterBinary(s.t), append([]string{"serve"}, flags...)...), nil, nil)
}

// connect starts cmd as a stdio server, and closes it when the test ends. Its
// log is shown if the test fails. Both options may be nil.
func connect(t testing.TB, cmd *exec.Cmd, options *mcp.ClientOptions, session *mcp.ClientSessionOptions) *client {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "stderr")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() && len(text) > 0 {
			t.Logf("the server's log:\n%s", text)
		}
	})
	cmd.Stderr = log
	if cmd.Cancel != nil {
		// The server should end as it does for a host: by its input closing.
		cmd.Cancel = func() error { return os.ErrProcessDone }
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	sdk := mcp.NewClient(&mcp.Implementation{Name: "roster-e2e", Version: "0"}, options)
	connected, err := sdk.Connect(ctx, &mcp.CommandTransport{Command: cmd}, session)
	if err != nil {
		t.Fatalf("connecting to %s: %v", cmd.Path, err)
	}
	t.Cleanup(func() { connected.Close() })
	return &client{connected, t}
}

// call calls a tool and decodes its structured content into out, unless that
// is nil. A protocol error fails the test; an isError result does not.
func (c *client) call(name string, arguments args, out any) *mcp.CallToolResult {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		c.t.Fatalf("%s: %v", name, err)
	}
	if out != nil {
		data, err := json.Marshal(result.StructuredContent)
		if err == nil {
			err = json.Unmarshal(data, out)
		}
		if err != nil {
			c.t.Fatalf("%s: decoding %s: %v", name, data, err)
		}
	}
	return result
}

// resultText returns the text form of a result.
func resultText(result *mcp.CallToolResult) string {
	var text strings.Builder
	for _, content := range result.Content {
		if content, ok := content.(*mcp.TextContent); ok {
			text.WriteString(content.Text)
		}
	}
	return text.String()
}

// A run is what run_agent and get_run return.
type run struct {
	ID         string     `json:"run_id"`
	Status     string     `json:"status"`
	Output     string     `json:"output"`
	NextOffset *int       `json:"next_offset"`
	ToolCalls  []toolCall `json:"tool_calls"`
	Usage      struct {
		InputTokens  int `json:"input_tokens"`
		OutputTokens int `json:"output_tokens"`
	} `json:"usage"`
	Changes      []struct{ Path, Status string } `json:"changes"`
	ChangesState string                          `json:"changes_state"`
	Notes        []string                        `json:"notes"`
	Error        string                          `json:"error"`
}

type toolCall struct {
	Name, Summary string
	OK            bool
}

// runAgent calls run_agent and follows the run to its end, joining the pages
// of its output. The test fails if the call is refused, but not if the run fails.
func (c *client) runAgent(arguments args) run {
	c.t.Helper()
	var page run
	if result := c.call("run_agent", arguments, &page); page.ID == "" {
		c.t.Fatalf("run_agent was refused: %s", resultText(result))
	}
	output := page.Output
	for start := time.Now(); page.NextOffset != nil; output += page.Output {
		if time.Since(start) > patience {
			c.t.Fatalf("the run has not ended: %+v", page)
		}
		next := args{"run_id": page.ID, "offset": *page.NextOffset}
		page = run{}
		if result := c.call("get_run", next, &page); page.ID == "" {
			c.t.Fatalf("get_run was refused: %s", resultText(result))
		}
	}
	page.Output = output
	return page
}

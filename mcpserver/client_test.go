package mcpserver

import (
	"bufio"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/mcp"

	"roster/catalog"
	"roster/mcpserver/runner"
	"roster/mcpserver/service"
	"roster/security"
	"roster/workspace"
)

const (
	newest   = mcp.LATEST_PROTOCOL_VERSION
	previous = mcp.LATEST_LEGACY_PROTOCOL_VERSION
	// patience bounds a wait that should be far shorter, even on a busy machine.
	patience = time.Minute
)

// object is JSON that a test sends, which need not fit any of our types.
type object map[string]any

type message struct {
	ID     json.RawMessage          `json:"id"`
	Method string                   `json:"method"`
	Params json.RawMessage          `json:"params"`
	Result json.RawMessage          `json:"result"`
	Error  *mcp.JSONRPCErrorDetails `json:"error"`
}

type toolResult struct {
	Content    []struct{ Text string } `json:"content"`
	Structured json.RawMessage         `json:"structuredContent"`
	IsError    bool                    `json:"isError"`
}

func (r toolResult) text() string { return r.Content[0].Text }

// setup says what a test's server is given. The zero value serves the sample
// catalog, with no runner, to a client of the newest revision.
type setup struct {
	catalogs     []string
	revision     string
	capabilities object
	runner       bool
	adjust       func(*runner.Options)
}

// client is a bare JSON-RPC client of a server in this process.
type client struct {
	setup
	t        *testing.T
	workdir  string
	home     string
	server   *Server
	in       io.WriteCloser
	incoming chan message
	lastID   int
	others   []message // what came while a reply was awaited

	wire, log syncedText
}

type syncedText struct {
	sync.Mutex
	text strings.Builder
}

func (s *syncedText) Write(p []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	return s.text.Write(p)
}

func (s *syncedText) String() string {
	s.Lock()
	defer s.Unlock()
	return s.text.String()
}

func connect(t *testing.T, given setup) *client {
	t.Helper()
	c := &client{setup: given, t: t, workdir: t.TempDir(), incoming: make(chan message, 1024)}
	if c.catalogs == nil {
		c.catalogs = []string{sampleCatalog(t)}
	}
	if c.revision == "" {
		c.revision = newest
	}
	if c.capabilities == nil {
		c.capabilities = object{}
	}
	home, log := t.TempDir(), slog.New(slog.NewTextHandler(&c.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c.home = home
	options := runner.Options{
		StateDir: filepath.Join(home, "state"), WorkDir: c.workdir, HomeDir: home, Environ: []string{"HOME=" + home, "GORACE=atexit_sleep_ms=0"},
		Filter: security.NewFilter("own-secret-value"), Logger: log, Stderr: &c.log, Roots: new(workspace.Roots),
	}
	if c.runner {
		self, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		options.Runners = map[string]runner.Config{"fake": {Kind: "command", Command: []string{self, actAsRunner}}}
	}
	if c.adjust != nil {
		c.adjust(&options)
	}
	runs, err := runner.NewManager(options)
	if err != nil {
		t.Fatal(err)
	}
	c.server = New(service.New(service.Options{Runs: runs, Logger: log, Catalog: catalog.Options{Catalogs: c.catalogs, HomeDir: home, WorkDir: options.WorkDir, Roots: options.Roots}}), "test", log)

	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	c.in = clientOut
	served := make(chan error)
	go func() { served <- c.server.Serve(t.Context(), serverIn, serverOut) }()
	go c.read(clientIn)
	t.Cleanup(func() {
		clientOut.Close()
		if err := <-served; err != nil {
			t.Error(err)
		}
		clientIn.Close()
	})
	if c.revision != newest {
		c.request("initialize", object{"protocolVersion": c.revision, "capabilities": c.capabilities, "clientInfo": object{"name": "test", "version": "0"}})
	}
	return c
}

func (c *client) read(from io.Reader) {
	lines := bufio.NewScanner(io.TeeReader(from, &c.wire))
	for lines.Buffer(nil, 16<<20); lines.Scan(); {
		var m message
		if err := json.Unmarshal(lines.Bytes(), &m); err != nil {
			m.Method = "not JSON: " + lines.Text()
		}
		c.incoming <- m
	}
}

func (c *client) write(m object) {
	c.t.Helper()
	m["jsonrpc"] = "2.0"
	if err := json.NewEncoder(c.in).Encode(m); err != nil {
		c.t.Fatal(err)
	}
}

// send sends a request and returns its id, which is also its progress token.
func (c *client) send(method string, params object) int {
	c.t.Helper()
	c.lastID++
	meta := object{"progressToken": c.lastID}
	if c.revision == newest {
		meta[mcp.MetaKeyProtocolVersion], meta[mcp.MetaKeyClientCapabilities] = newest, c.capabilities
	}
	full := object{"_meta": meta}
	maps.Copy(full, params)
	c.write(object{"id": c.lastID, "method": method, "params": full})
	return c.lastID
}

func (c *client) next() message {
	c.t.Helper()
	select {
	case m := <-c.incoming:
		return m
	case <-time.After(patience):
		c.t.Fatalf("the server is silent; its log:\n%s", &c.log)
		return message{}
	}
}

func (c *client) reply(id int) message {
	c.t.Helper()
	for {
		m := c.next()
		if m.Method == "" && decode[int](c.t, m.ID) == id {
			return m
		}
		c.others = append(c.others, m)
	}
}

func (c *client) request(method string, params object) message {
	c.t.Helper()
	return c.reply(c.send(method, params))
}

func (c *client) call(tool string, arguments any) toolResult {
	c.t.Helper()
	return resultOf[toolResult](c.t, c.request("tools/call", object{"name": tool, "arguments": arguments}))
}

// refused requires an isError result whose text holds all the parts.
func (c *client) refused(tool string, arguments any, parts ...string) {
	c.t.Helper()
	result := c.call(tool, arguments)
	if !result.IsError {
		c.t.Errorf("%s(%.200v) was accepted: %.200s", tool, arguments, result.text())
		return
	}
	requireParts(c.t, result.text(), parts...)
}

// answer requires that a call succeeds, and returns its structured content.
func answer[T any](c *client, tool string, arguments object) T {
	c.t.Helper()
	result := c.call(tool, arguments)
	if result.IsError {
		c.t.Fatalf("%s(%v): %s", tool, arguments, result.text())
	}
	return decode[T](c.t, result.Structured)
}

func resultOf[T any](t *testing.T, m message) T {
	t.Helper()
	if m.Error != nil {
		t.Fatalf("error %d: %s", m.Error.Code, m.Error.Message)
	}
	return decode[T](t, m.Result)
}

func decode[T any](t *testing.T, raw json.RawMessage) (value T) {
	t.Helper()
	if err := json.Unmarshal(raw, &value); err != nil {
		t.Fatalf("decoding %s: %v", raw, err)
	}
	return value
}

func requireParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still not so: %s", what)
		}
	}
}

package lent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-json"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/security"
	"roster/security/proc"
)

const secret = "zebra-quartz-lantern-42"

func TestMain(m *testing.M) {
	proc.Supervise()
	switch append(os.Args, "")[1] {
	case "serve":
		_ = server.ServeStdio(testServer())
	case "fail":
		fmt.Fprintln(os.Stderr, "no such database")
		os.Exit(3)
	case "chatter":
		for {
			fmt.Println(strings.Repeat("x", 1<<16))
		}
	default:
		m.Run()
	}
}

func testServer() *server.MCPServer {
	s := server.NewMCPServer("test", "1")
	add := func(name string, readOnly bool, answer func(context.Context, mcp.CallToolRequest) *mcp.CallToolResult) {
		s.AddTool(mcp.NewTool(name, mcp.WithDescription("Knows "+secret), mcp.WithReadOnlyHintAnnotation(readOnly)),
			func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return answer(ctx, call), nil
			})
	}
	add("docs.echo", true, func(_ context.Context, call mcp.CallToolRequest) *mcp.CallToolResult {
		return mcp.NewToolResultImage(fmt.Sprint(len(call.GetString("text", "")), " bytes"), "aGk=", "image/png")
	})
	add("refuse", false, func(context.Context, mcp.CallToolRequest) *mcp.CallToolResult { return mcp.NewToolResultError("no") })
	add("crash", false, func(context.Context, mcp.CallToolRequest) *mcp.CallToolResult { os.Exit(1); return nil })
	add("flood", false, func(context.Context, mcp.CallToolRequest) *mcp.CallToolResult {
		return mcp.NewToolResultText(strings.Repeat("x", maxMessageBytes+1))
	})
	add("hang", false, func(ctx context.Context, _ mcp.CallToolRequest) *mcp.CallToolResult {
		<-ctx.Done()
		os.Exit(1) // a last answer could still reach the client
		return nil
	})
	return s
}

func program(mode string) Config {
	self, _ := os.Executable()
	return Config{Command: []string{self, mode}}
}

func start(t *testing.T, config Config, lost *[]error) (*Server, error) {
	s, err := Start(t.Context(), "docs", config, Options{
		Env: []string{"GOCOVERDIR=" + t.TempDir(), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}, Filter: security.NewFilter(secret),
		Lost: func(cause error) { *lost = append(*lost, cause) },
	})
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

// overHTTP serves the test server to requests that have its key.
func overHTTP(t *testing.T) Config {
	handler := server.NewStreamableHTTPServer(testServer())
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return Config{URL: web.URL, Headers: map[string]string{"Authorization": "Bearer " + secret}}
}

func TestToolsAndAFlood(t *testing.T) {
	for _, config := range []Config{program("serve"), overHTTP(t)} {
		var lost []error
		s, err := start(t, config, &lost)
		if err != nil {
			t.Fatal(err)
		}
		if names, problems := s.Lent(); fmt.Sprint(names, problems) != "[docs.echo] []" {
			t.Errorf("by default it lends %q, with %q", names, problems)
		}
		s.config.Tools = []string{"refuse", "typo"}
		if names, problems := s.Lent(); !strings.HasPrefix(fmt.Sprint(names, problems), "[refuse] [it has no tool typo; its tools are: crash, docs.echo") {
			t.Errorf("by name it lends %q, with %q", names, problems)
		}

		echo := s.Tool("docs.echo", 64)
		if short := s.Tool("docs.echo", 14).Name; echo.Name != "docs__docs_echo" || len(short) != 14 || echo.Description != "Knows [REDACTED]" {
			t.Errorf("the tool is %+v, or %s", echo, short)
		}
		text, err := echo.Call(t.Context(), json.RawMessage(`{"text":"`+secret+`"}`))
		if want := fmt.Sprint(len(security.Redacted), " bytes\n[A part that is not text is left out.]"); text != want || err != nil {
			t.Errorf("got %q, %v; want %q", text, err, want)
		}
		if _, err := s.Tool("refuse", 64).Call(t.Context(), json.RawMessage("{}")); fmt.Sprint(err) != "no" || lost != nil {
			t.Errorf("a tool's own failure gave %v, and lost %v", err, lost)
		}
		for _, name := range []string{"flood", "docs.echo"} {
			if _, err := s.Tool(name, 64).Call(t.Context(), json.RawMessage("{}")); !errors.Is(err, errFlood) || len(lost) != 1 {
				t.Errorf("%s gave %v, and lost %v", name, err, lost)
			}
		}
	}
}

func TestAServerThatCrashesOrHangs(t *testing.T) {
	var lost []error
	s, err := start(t, program("serve"), &lost)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Tool("crash", 64).Call(t.Context(), json.RawMessage("{}")); err == nil || len(lost) != 1 {
		t.Errorf("a crash gave %v, and lost %v", err, lost)
	}

	if s, err = start(t, program("serve"), &lost); err != nil {
		t.Fatal(err)
	}
	err = s.within(t.Context(), time.Millisecond, func(ctx context.Context) error {
		_, err := s.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "hang"}})
		return err
	})
	if s.stopping.Wait(); !strings.Contains(fmt.Sprint(err), "gave no answer") {
		t.Errorf("a hang gave %v", err)
	}
	if s.Close(); len(lost) != 2 {
		t.Errorf("a loss that no call met was not told at the end: %v", lost)
	}
}

func TestAServerThatCannotStart(t *testing.T) {
	withoutKey := overHTTP(t)
	withoutKey.Headers = nil
	moved := httptest.NewServer(http.RedirectHandler(withoutKey.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	for want, config := range map[string]Config{
		"no such database":    program("fail"),
		"64 MiB in all":       program("chatter"),
		"absent-program":      {Command: []string{"absent-program"}},
		"uthoriz":             withoutKey,
		"redirects elsewhere": {URL: moved.URL + "/" + secret},
	} {
		if _, err := start(t, config, new([]error)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	command := []string{"a"}
	for want, config := range map[string]Config{
		"either command":      {},
		"or url":              {Command: command, URL: "https://example.com"},
		"an http or https":    {URL: "example.com/" + secret},
		"its key in headers":  {URL: "https://example.com", PassEnv: command},
		"key with pass_env":   {Command: command, Headers: map[string]string{"A": secret}},
		"with no value":       {Command: command, PassEnv: []string{"A=" + secret}},
		"a control character": {URL: "https://example.com", Headers: map[string]string{"A": secret + "\n"}},
	} {
		if err := config.Check("docs"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, name := range []string{"", "my docs", "a__b", "1a", strings.Repeat("a", 25)} {
		if (Config{Command: command}).Check(name) == nil {
			t.Errorf("the name %q was taken", name)
		}
	}
}

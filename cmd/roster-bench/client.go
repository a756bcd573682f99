package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"
)

// A client drives one server over stdio, a request at a time. Its clock stops
// when a reply's line has arrived, so decoding is not measured.
type client struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	stderr  syncedText
	lastID  int
	spawned time.Time
	replied time.Time // when the last reply arrived
}

// syncedText can be read while a server writes it.
type syncedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *syncedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *syncedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// connect starts a server and returns once it has listed its tools.
func connect(cmd *exec.Cmd) *client {
	c := &client{cmd: cmd}
	cmd.Stderr = &c.stderr
	out := must(cmd.StdoutPipe())
	c.in = must(cmd.StdinPipe())
	c.out, c.spawned = bufio.NewReaderSize(out, 64<<10), time.Now()
	check(cmd.Start())
	const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"roster-bench","version":"0"}}`
	c.request("initialize", []byte(hello))
	fmt.Fprintln(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`) // the next request shows a failure
	c.request("tools/list", []byte("{}"))
	return c
}

// close ends the server. It may be called twice.
func (c *client) close() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}

// check ends the server and the section if err is set, adding what the server said.
func (c *client) check(err error) {
	if err != nil {
		c.close()
		panic(fmt.Errorf("%s: %w\n%s", c.cmd.Path, err, &c.stderr))
	}
}

// age is the time from the spawn to the last reply.
func (c *client) age() time.Duration { return c.replied.Sub(c.spawned) }

// request returns a method's result and round trip.
func (c *client) request(method string, params []byte) (json.RawMessage, time.Duration) {
	c.lastID++
	message := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, params)
	sent := time.Now()
	_, err := c.in.Write(message)
	c.check(err)
	for {
		line, err := c.out.ReadBytes('\n')
		c.replied = time.Now()
		c.check(err)
		var reply struct {
			ID     int             `json:"id"`
			Result json.RawMessage `json:"result"`
			Error  json.RawMessage `json:"error"`
		}
		if c.check(json.Unmarshal(line, &reply)); reply.Error != nil {
			c.check(fmt.Errorf("%s: %s", method, reply.Error))
		} else if reply.ID == c.lastID {
			return reply.Result, c.replied.Sub(sent)
		}
	}
}

// An answer is the part of a tool's result that is measured.
type answer struct {
	IsError bool `json:"isError"`
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	Structured struct {
		Mode       string `json:"mode"`
		Fit        string `json:"fit"`
		AgentCount int    `json:"agent_count"`
		SkillCount int    `json:"skill_count"`
		Results    []struct {
			ID string `json:"id"`
		} `json:"results"`
	} `json:"structuredContent"`
	took time.Duration
}

func (a *answer) ids() []string {
	var ids []string
	for _, r := range a.Structured.Results {
		ids = append(ids, r.ID)
	}
	return ids
}

type searchArguments struct {
	Query string `json:"query,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

// call calls a tool with a query, or with no arguments if that is empty.
func (c *client) call(tool, query string) *answer {
	return c.callWith(tool, searchArguments{Query: query})
}

func (c *client) callWith(tool string, arguments searchArguments) *answer {
	params := fmt.Appendf(nil, `{"name":%q,"arguments":%s}`, tool, must(json.Marshal(arguments)))
	result, took := c.request("tools/call", params)
	a := &answer{took: took}
	if err := json.Unmarshal(result, a); err != nil || a.IsError {
		c.check(fmt.Errorf("%s %q gave %s", tool, arguments.Query, result))
	}
	return a
}

func (c *client) search(query string) *answer { return c.call("search_agents", query) }

// expectAgents fails unless the server loaded a catalog of n agents whole.
func (c *client) expectAgents(n int) {
	if loaded := c.call("list_catalog", "").Structured.AgentCount; loaded != n {
		c.check(fmt.Errorf("loaded %d of %d agents", loaded, n))
	}
}

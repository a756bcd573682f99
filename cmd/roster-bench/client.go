package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/goccy/go-json"
)

// A client drives one server over stdio, a request at a time. Its clock stops
// when a reply's line has arrived, so decoding is not measured.
type client struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	stderr  strings.Builder
	lastID  int
	spawned time.Time
	replied time.Time // when the last reply arrived
}

// connect starts a server and returns once it has listed its tools.
func connect(cmd *exec.Cmd) (*client, error) {
	c := &client{cmd: cmd}
	cmd.Stderr = &c.stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if c.in, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	c.out, c.spawned = bufio.NewReaderSize(out, 64<<10), time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"roster-bench","version":"0"}}`
	if _, _, err := c.request("initialize", []byte(hello)); err != nil {
		return nil, err
	}
	if _, err := io.WriteString(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"); err != nil {
		return nil, c.fail(err)
	}
	_, _, err = c.request("tools/list", []byte("{}"))
	return c, err
}

// close ends the server. It may be called twice.
func (c *client) close() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}

// fail ends the server, and adds what it said to err.
func (c *client) fail(err error) error {
	c.close()
	return fmt.Errorf("%s: %w\n%s", c.cmd.Path, err, &c.stderr)
}

// age is the time from the spawn to the last reply.
func (c *client) age() time.Duration { return c.replied.Sub(c.spawned) }

// request returns a method's result and round trip. An error ends the server.
func (c *client) request(method string, params []byte) (json.RawMessage, time.Duration, error) {
	c.lastID++
	message := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, params)
	sent := time.Now()
	if _, err := c.in.Write(message); err != nil {
		return nil, 0, c.fail(err)
	}
	for {
		line, err := c.out.ReadBytes('\n')
		c.replied = time.Now()
		if err != nil {
			return nil, 0, c.fail(err)
		}
		var reply struct {
			ID     int             `json:"id"`
			Result json.RawMessage `json:"result"`
			Error  json.RawMessage `json:"error"`
		}
		switch err := json.Unmarshal(line, &reply); {
		case err != nil:
			return nil, 0, c.fail(err)
		case reply.Error != nil:
			return nil, 0, c.fail(fmt.Errorf("%s: %s", method, reply.Error))
		case reply.ID == c.lastID:
			return reply.Result, c.replied.Sub(sent), nil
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
		AgentCount int `json:"agent_count"`
		SkillCount int `json:"skill_count"`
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

// call calls a tool with a query, or with no arguments if that is empty.
func (c *client) call(tool, query string) (*answer, error) {
	type arguments struct {
		Query string `json:"query,omitempty"`
	}
	params, err := json.Marshal(struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	}{tool, arguments{query}})
	if err != nil {
		return nil, err
	}
	result, took, err := c.request("tools/call", params)
	if err != nil {
		return nil, err
	}
	a := &answer{took: took}
	if err := json.Unmarshal(result, a); err != nil || a.IsError {
		return nil, c.fail(fmt.Errorf("%s %q gave %s", tool, query, result))
	}
	return a, nil
}

func (c *client) search(query string) (*answer, error) { return c.call("search_agents", query) }

// expectAgents fails unless the server loaded a catalog of n agents whole.
func (c *client) expectAgents(n int) error {
	a, err := c.call("list_catalog", "")
	if err == nil && a.Structured.AgentCount != n {
		return c.fail(fmt.Errorf("loaded %d of %d agents", a.Structured.AgentCount, n))
	}
	return err
}

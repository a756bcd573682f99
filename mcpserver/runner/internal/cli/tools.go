package cli

import (
	"fmt"
	"strings"
	"time"
)

const (
	// toolServer is what a CLI calls the bridge. It is not "roster", which is the
	// user's own entry where the CLI is also a host.
	toolServer = "roster_sandbox"
	// toolWait is longer than the ten minutes that a call may take, so that the
	// toolbox, and not the CLI, is the one to end it.
	toolWait = 11 * time.Minute
)

// ownFileTools reports whether the CLI reads and writes with its own tools in this run.
func (r *run) ownFileTools() bool { return !r.job.Tools.HasFileTools() }

// bridged returns the names of the toolbox's tools, each after prefix.
func (r *run) bridged(prefix string) []string {
	var names []string
	for _, tool := range r.job.Tools.Offered() {
		names = append(names, prefix+tool.Name)
	}
	return names
}

// toolboxName returns the toolbox's name for a tool that the CLI reports, if it is one of the toolbox's.
func (r *run) toolboxName(reported string) (name string, ok bool) {
	return strings.CutPrefix(reported, r.kind.toolPrefix)
}

// bridgeByVariables returns the bridge's command line as ${NAME} references, and
// sets those variables. It is for a CLI that expands variables in its settings,
// where a path with a "$" would not stay as it is.
func (r *run) bridgeByVariables() (program string, args []string) {
	var words []string
	for i, word := range r.job.Bridge.Command() {
		name := fmt.Sprint("ROSTER_SANDBOX_", i)
		r.setenv(name, word)
		words = append(words, "${"+name+"}")
	}
	return words[0], words[1:]
}

// An mcpServer is an entry of "mcpServers", as Claude Code and Copilot CLI read it.
type mcpServer struct {
	Type       string   `json:"type"`
	Command    string   `json:"command"`
	Args       []string `json:"args"`
	Timeout    int64    `json:"timeout"`              // of a call, in milliseconds
	AlwaysLoad bool     `json:"alwaysLoad,omitempty"` // Claude Code: offer its tools in the first turn
	Tools      []string `json:"tools,omitempty"`      // Copilot CLI
}

// writeMCPConfig writes a private file whose one server is the bridge.
func (r *run) writeMCPConfig(name string, server mcpServer) error {
	server.Type, server.Timeout = "stdio", toolWait.Milliseconds()
	server.Command, server.Args = r.bridgeByVariables()
	return r.writeJSON(name, map[string]map[string]mcpServer{"mcpServers": {toolServer: server}})
}

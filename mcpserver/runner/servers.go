package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"roster/mcpserver/runner/internal/lent"
	"roster/security/permit"
)

// CheckServer starts one of Options.Servers as a run would, and ends it again.
// Detail names the tools that it lends.
func (m *Manager) CheckServer(ctx context.Context, name string) (detail string, err error) {
	dir, err := os.MkdirTemp("", "roster-server-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	server, err := lent.Start(ctx, name, m.rules.Servers[name], lent.Options{Env: m.rules.ServerEnv(name), Dir: dir, Filter: m.Filter()})
	if err != nil {
		return "", m.cleanError(err)
	}
	defer server.Close()
	tools, problems := server.Lent()
	if problems != nil {
		return "", m.cleanError(errors.New(strings.Join(problems, "; ")))
	}
	return m.Filter().Clean(fmt.Sprint("lends ", strings.Join(tools, ", "))), nil
}

// Lacks returns what an agent declares and the default runner could not give it:
// "web", and the names of servers.
func (m *Manager) Lacks(tools permit.Tools) []string { return m.rules.Lacks(tools) }

package job

import (
	"context"
	"slices"
	"sync"

	"roster/mcpserver/runner/internal/brief"
	"roster/mcpserver/runner/internal/lent"
)

const (
	// Model services take a tool's name of 64 bytes, in which a coding CLI puts a prefix of its own.
	maxToolName, maxCLIPrefix = 64, len("mcp__roster_sandbox__")
	// maxLentTools leaves room for the run's other tools among the 128 that OpenAI takes.
	maxLentTools = 100
)

// lendServers starts the run's servers side by side, and adds their tools to its
// toolbox. A server that fails costs a note.
func (j *Job) lendServers(ctx context.Context) error {
	names := j.rules.ServersFor(j.plan.Runner, j.plan.Agent.Limits.Tools)
	if len(names) == 0 {
		return nil
	}
	// Not the project, whose files could choose the program that npx or uvx starts.
	dir, err := j.tempFolder("")
	if err != nil {
		return err
	}
	servers := make([]*lent.Server, len(names))
	var starting sync.WaitGroup
	for i, name := range names {
		lost := func(cause error) {
			j.run.Notef("The server %s failed, so the agent went on without its tools: %v", name, cause)
		}
		starting.Go(func() {
			var err error
			servers[i], err = lent.Start(ctx, name, j.rules.Servers[name], lent.Options{Env: j.rules.ServerEnv(name), Dir: dir, Filter: j.Filter, Lost: lost})
			if err != nil && ctx.Err() == nil {
				lost(err)
			}
		})
	}
	starting.Wait()
	for i, server := range servers {
		if server != nil {
			j.onClose(func() error { server.Close(); return nil })
			j.offerLent(names[i], server)
		}
	}
	return context.Cause(ctx)
}

// offerLent adds those of a server's lent tools that the agent's file allows.
func (j *Job) offerLent(name string, server *lent.Server) {
	tools, problems := server.Lent()
	for _, problem := range problems {
		j.run.Notef("About the server %s: %s.", name, problem)
	}
	web, nameBytes := j.rules.Servers[name].Web, maxToolName
	if !j.plan.Runner.Traits.ToolLoop {
		nameBytes -= maxCLIPrefix
	}
	for _, tool := range slices.DeleteFunc(tools, func(tool string) bool { return !j.plan.Agent.Limits.Tools.MayUse(name, tool, web) }) {
		if len(j.setting.Lent) == maxLentTools {
			j.run.Notef("A run gets at most %d lent tools, so some of server %s are left out. Its tools setting can choose.", maxLentTools, name)
			return
		}
		if err := j.Tools.Add(server.Tool(tool, nameBytes)); err != nil {
			j.run.Notef("A tool of server %s is left out: %v.", name, err)
			continue
		}
		j.setting.Lent = append(j.setting.Lent, brief.LentTool{Server: name, Name: tool, Web: web})
	}
}

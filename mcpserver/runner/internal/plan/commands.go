package plan

import (
	"context"
	"fmt"
	"slices"

	"roster/security/sandbox"
)

// TakesCommands reports whether agents whose files allow a shell get one on this runner.
func (c *Runner) TakesCommands() bool {
	return c.AllowCommands && !slices.Contains(c.Traits.Ignores, "allow_commands")
}

// planCommands gives a run its sandbox, if it is to have commands.
func (r *Rules) planCommands(ctx context.Context, p *Plan) (err error) {
	if !p.Runner.TakesCommands() || p.Agent.NoShell || p.BoundByPaths() || p.Workdir == "" {
		return nil
	}
	if p.Sandbox = r.sandbox.Load(); p.Sandbox != nil {
		return nil
	}
	if p.Sandbox, err = sandbox.Find(ctx, r.Environ); err != nil {
		return fmt.Errorf("runner %q allows commands, which run only in a sandbox, so nothing was run: %w", p.Runner.Name, err)
	}
	r.sandbox.Store(p.Sandbox)
	return nil
}

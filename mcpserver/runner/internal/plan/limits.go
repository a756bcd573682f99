package plan

import "fmt"

// planLimits fits the limits in the agent's own file to the run, and refuses a
// runner that could not keep them.
func (r *Rules) planLimits(p *Plan) error {
	limits := &p.Agent.Limits
	if p.Workdir != "" && (limits.Paths.LimitsReading() || limits.Paths.LimitsWriting()) {
		limits.Paths = limits.Paths.In(r.projectTop(p.Workdir), p.Workdir)
	}
	var what string
	switch {
	case p.Handoff() || p.Runner.HasToolbox():
		return nil
	case limits.Paths.LimitsReading() || limits.Paths.LimitsWriting():
		what = "path rules"
	case limits.MaxTurns > 0:
		what = "a turn limit"
	default:
		return nil
	}
	return fmt.Errorf("agent %q has %s in its file, which the program of runner %q cannot be held to, so nothing was run; use a runner of another kind",
		p.Agent.ID, what, p.Runner.Name)
}

// BoundByPaths reports whether the agent's path rules close something that the run
// could otherwise reach. Only the toolbox's file tools keep such rules, so the run
// then has no commands and none of a coding CLI's own file tools.
func (p *Plan) BoundByPaths() bool {
	paths := p.Agent.Limits.Paths
	return paths.LimitsReading() || paths.LimitsWriting() && p.Writes()
}

// checkDiffIsReadable refuses a diff that would show the agent a file closed to it.
func (p *Plan) checkDiffIsReadable() error {
	if p.Diff == nil {
		return nil
	}
	for _, change := range p.Diff.Changes {
		for _, name := range []string{change.Path, change.From} {
			if name != "" && !p.Agent.Limits.Paths.MayRead(name) {
				return fmt.Errorf("diff is refused: it holds %s, which the agent's own path rules do not let it read; choose another agent, or another diff", name)
			}
		}
	}
	return nil
}

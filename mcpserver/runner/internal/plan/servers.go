package plan

import (
	"fmt"
	"maps"
	"slices"

	"roster/security/permit"
)

// checkServers checks the servers' settings, and that each runner lends only those.
func (r *Rules) checkServers() error {
	for _, name := range slices.Sorted(maps.Keys(r.Servers)) {
		if err := r.Servers[name].Check(name); err != nil {
			return fmt.Errorf("server %q: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Configured)) {
		for _, server := range r.Configured[name].Servers {
			if _, ok := r.Servers[server]; !ok {
				return fmt.Errorf("runner %q: servers names %q, and there is no [servers.%[2]s] table", name, server)
			}
		}
	}
	return nil
}

// ServersFor returns the servers that a runner lends to an agent with these tools.
func (r *Rules) ServersFor(runner *Runner, tools permit.Tools) []string {
	if !runner.HasToolbox() {
		return nil
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(runner.Servers))), func(name string) bool {
		return !tools.MayUse(name, "", r.Servers[name].Web)
	})
}

// OwnWebFor reports whether a coding CLI keeps its web tools for an agent with these tools.
func (c *Runner) OwnWebFor(tools permit.Tools) bool {
	return c.AllowWeb && c.Traits.Program != "" && tools.MayUseWeb()
}

// Lacks returns what an agent declares and the default runner could not give it:
// "web", and the names of servers. It is empty where Roster does not give the tools.
func (r *Rules) Lacks(tools permit.Tools) (lacks []string) {
	if !tools.Web && tools.Named == nil {
		return nil
	}
	runner, err := r.Runner("")
	if err != nil || !runner.HasToolbox() {
		return nil
	}
	lent := r.ServersFor(runner, tools)
	if tools.Web && tools.MayUseWeb() && !runner.OwnWebFor(tools) && !slices.ContainsFunc(lent, func(name string) bool { return r.Servers[name].Web }) {
		lacks = append(lacks, "web")
	}
	for _, wanted := range tools.Servers() {
		only := permit.Tools{Listed: true, Named: []string{wanted + "/*"}}
		if !slices.ContainsFunc(lent, func(name string) bool { return only.MayUse(name, "", false) }) {
			lacks = append(lacks, wanted)
		}
	}
	return lacks
}

// ServerEnv returns the environment for the program of a server.
func (r *Rules) ServerEnv(server string) []string { return r.envKeeping(r.Servers[server].PassEnv) }

// idleServers names each server that no run can get.
func (r *Rules) idleServers() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(r.Servers)) {
		lends := func(runner *Runner) bool { return slices.Contains(runner.Servers, name) }
		if !slices.ContainsFunc(slices.Collect(maps.Values(r.Configured)), lends) {
			warnings = append(warnings, fmt.Sprintf("server %s has no effect until a runner has servers = [%[1]q]", name))
		}
	}
	return warnings
}

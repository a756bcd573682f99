package plan

import (
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/history"
	"roster/security"
	"roster/security/proc"
)

const (
	// DepthVariable marks every process that a run starts. A Roster that finds
	// it refuses to run agents, or one call could become thousands.
	DepthVariable = "ROSTER_DEPTH"
	// accessVariable lets a wrapper script honour the access that was granted.
	accessVariable = "ROSTER_ACCESS"
)

// ChildEnv returns the environment for a runner's program.
func (r *Rules) ChildEnv(runner *Runner, edit bool) []string {
	access := history.AccessRead
	if edit { // in a proposal too, whose folder is the copy
		access = history.AccessEdit
	}
	return append(r.envKeeping(slices.Concat(runner.Backend.KeepEnv(), runner.PassEnv)), accessVariable+"="+access)
}

// envKeeping returns the environment without its secrets, but for those in keep.
func (r *Rules) envKeeping(keep []string) []string {
	// CLAUDECODE describes the host that started us, and makes a child Claude
	// Code refuse to start. A runner's key is secret whatever it is called.
	drop := []string{DepthVariable, accessVariable, "CLAUDECODE"}
	for _, other := range r.Configured {
		if other.APIKeyEnv != "" && !slices.Contains(keep, other.APIKeyEnv) {
			drop = append(drop, other.APIKeyEnv)
		}
	}
	var env []string
	for _, entry := range security.ChildEnv(r.Environ, keep...) {
		name, _, _ := strings.Cut(entry, "=")
		if !containsFold(drop, name) {
			env = append(env, entry)
		}
	}
	return append(env, DepthVariable+"=1")
}

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}

// InsideRun reports whether this process was started by a run's program.
func (r *Rules) InsideRun() bool {
	depth := proc.Getenv(r.Environ, DepthVariable)
	return depth != "" && depth != "0"
}

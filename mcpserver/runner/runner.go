// Package runner runs agents: it checks a request against what the operator
// allowed, writes the brief, hands it to a back end, and keeps the result.
//
// It promises that a request can choose among the configured runners, folders
// and access but never widen them; that every string it returns or stores has
// been cleaned; that a run's output only grows; and that a run's processes end
// with it. It sandboxes commands but not a runner, and it knows nothing of catalogs or
// of MCP. docs/runs.md describes a run's life and the stored format.
//
// Each stage is a package under internal:
//
//	plan     checks a request, and gives a plan
//	job      makes the plan's copy, skills and tools ready
//	brief    writes what the agent is told
//	life     holds the run until it has ended
//	history  answers for stored runs and their changes
//
// The [Manager] only admits runs, and passes each from one stage to the next.
package runner

import (
	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/bridge"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/lent"
	"roster/mcpserver/runner/internal/plan"
	"roster/security/proc"
)

// The stages' types that callers see.
type (
	Options       = plan.Options
	Limits        = plan.Limits
	Config        = backend.Config
	ServerConfig  = lent.Config
	Request       = plan.Request
	Agent         = plan.Agent
	Tools         = plan.Tools
	Skill         = backend.Skill
	SkillFile     = backend.SkillFile
	ApprovalError = plan.ApprovalError
	Run           = history.Run
	Status        = history.Status
	Change        = history.Change
	ToolCall      = backend.ToolCall
	Usage         = backend.Usage
)

// The statuses of a run.
const (
	Running     = history.Running
	Completed   = history.Completed
	Failed      = history.Failed
	Cancelled   = history.Cancelled
	TimedOut    = history.TimedOut
	Interrupted = history.Interrupted
	Handoff     = history.Handoff
)

// Limits that callers state to their users.
const (
	MaxTaskBytes     = plan.MaxTaskBytes
	ApprovalLifetime = plan.ApprovalLifetime
)

// Supervise returns at once, unless this process was started as a run's
// watchdog; then it does that work and exits. It must be the first call in
// main, and in the TestMain of any test that starts a run.
func Supervise() {
	proc.Supervise()
	bridge.Relay()
}

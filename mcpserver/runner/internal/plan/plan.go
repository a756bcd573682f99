// Package plan checks a request against what the operator allowed. A request that
// passes becomes a [Plan], which says all that the run will be given.
//
// A request can choose among the configured runners, folders and access, and never
// widens them. Checking starts nothing, and errors are not cleaned.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/store"
	"roster/security"
	"roster/security/sandbox"
)

// A Plan is a request that is within what the operator allows.
type Plan struct {
	Agent   Agent
	Task    string
	Runner  *Runner
	Access  string
	Workdir string           // empty: the conversation gets a folder of its own
	Diff    *Diff            // nil if none was asked for
	Sandbox *sandbox.Sandbox // nil if the run has no commands
	Filter  *security.Filter // for all of the run's text
	Project Project
	Started time.Time
	// ReadsByChoice says that the caller means the run to change nothing.
	ReadsByChoice bool
	Notes         []string    // for the caller
	Team          *Membership // nil unless it is a member of one

	// For a follow-up.
	Earlier  store.Record
	Resume   json.RawMessage
	Proposal string // the run whose waiting changes the copy starts with, if any
}

// Check makes every check but that for approval, which may use an approval up.
// Earlier is the conversation that the request continues, or nil.
func (r *Rules) Check(ctx context.Context, req Request, earlier *history.Conversation) (*Plan, error) {
	return r.check(ctx, req, earlier, nil)
}

// check is Check, for a request that may share what its team's lead has read.
func (r *Rules) check(ctx context.Context, req Request, earlier *history.Conversation, lead *Plan) (*Plan, error) {
	if r.InsideRun() {
		return nil, fmt.Errorf("this Roster was started inside another Roster run (%s is set), and runs do not nest; read the agent with get_agent and do the work yourself", DepthVariable)
	}
	p := &Plan{Agent: req.Agent, Access: strings.ToLower(cmp.Or(req.Access, history.AccessRead))}
	var err error
	if p.Task, err = CleanTask(req.Task); err != nil {
		return nil, err
	}
	if p.Task == "" {
		return nil, errors.New("task is empty; say what the agent should do")
	}
	if req.Runner != "" {
		if err := security.ValidateArgument("runner", req.Runner); err != nil {
			return nil, err
		}
	}
	if earlier != nil {
		err = r.planFollowUp(p, req, *earlier)
	} else if p.Runner, err = r.Runner(req.Runner); err == nil {
		err = r.planWorkdir(p, req.Workdir)
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkAccess(), r.CheckIntegrity(req.Agent), r.planLimits(p)); err != nil {
		return nil, err
	}
	p.Filter = r.Secrets()
	if lead != nil {
		p.Filter, p.Diff = lead.Filter, lead.Diff
	} else if p.Workdir != "" {
		p.Filter = r.SecretsIn(p.Workdir)
	}
	if !p.Handoff() {
		// A key file may have changed since the server started.
		if keys := p.Runner.secrets(r.Environ); len(keys) > 0 {
			p.Filter = p.Filter.With(keys...)
		}
	}
	if err := cmp.Or(r.planDiff(ctx, p, req.Diff), p.checkDiffIsReadable(), r.planCommands(ctx, p)); err != nil {
		return nil, err
	}
	r.planProject(ctx, p, lead)
	p.Started, p.ReadsByChoice = time.Now(), !p.Writes() && (req.Access != "" || p.Diff != nil || onlyAsks(p.Task))
	if p.Moves() {
		p.Resume = nil
	}
	return p, nil
}

// Handoff reports whether nothing is to run, and the caller gets the brief.
func (p *Plan) Handoff() bool { return p.Runner.Backend == nil }

// Writes reports whether the agent may change the files that it works on.
func (p *Plan) Writes() bool { return p.Access != history.AccessRead }

// InCopy reports whether the run works in a copy of its folder.
func (p *Plan) InCopy() bool {
	return !p.Handoff() && p.Workdir != "" && (p.Writes() || p.Sandbox != nil || p.Proposal != "" || p.Team != nil)
}

// OwnFileTools reports whether the runner's program reads and writes files with its own tools.
func (p *Plan) OwnFileTools() bool { return p.Runner.Traits.OwnFileTools && !p.BoundByPaths() }

// Moves reports whether a follow-up takes a coding CLI between the folder and its
// copy. Its session cannot go along: some CLIs would not find it, and others
// would go on in the old folder, so that a proposal would write to the real one.
func (p *Plan) Moves() bool {
	return p.Earlier.ID != "" && p.Runner.Traits.Program != "" && (p.Earlier.InCopy != p.InCopy() || p.Earlier.Lead != "")
}

func (p *Plan) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

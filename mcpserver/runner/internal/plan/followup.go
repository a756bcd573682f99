package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/history"
)

// planFollowUp takes the runner, the folder and the conversation from the run
// that req continues. That run's record grants nothing: the runner and the
// folder must be allowed now.
func (r *Rules) planFollowUp(p *Plan, req Request, c history.Conversation) (err error) {
	earlier, resume := c.Last, c.Resume
	refuse := func(format string, args ...any) error {
		return fmt.Errorf("continue_run: run %s %s", earlier.ID, fmt.Sprintf(format, args...))
	}
	const startAnew = "start a new run, and put what it needs to know in the task"
	clean := r.Secrets().Clean
	kind, known := KindNamed(earlier.Kind)
	switch {
	case history.Status(earlier.Status) == history.Running:
		return refuse("is still running; wait for it with get_run")
	case earlier.Kind == LeadKind:
		return refuse("is a review; continue one of its members, by the run_id that it has in members")
	case !strings.EqualFold(cmp.Or(earlier.Qualified, earlier.Agent), clean(cmp.Or(req.Agent.Qualified, req.Agent.ID))):
		return refuse("belongs to agent %q; use that id, or %s", cmp.Or(earlier.Qualified, earlier.Agent), startAnew)
	case earlier.Kind == HandoffName:
		return refuse("was a handoff: nothing ran, so there is no conversation; go on with the brief that you have")
	case req.Runner != "" && !strings.EqualFold(req.Runner, earlier.Runner):
		return refuse("used runner %q, and a conversation cannot move to another; leave runner out", earlier.Runner)
	case known && !kind.Resumes:
		return refuse("used runner %q, of kind %q, which cannot resume; %s", earlier.Runner, kind.Name, startAnew)
	case len(resume) == 0:
		return refuse("ended before its runner had a conversation to resume; %s", startAnew)
	}
	if p.Runner, err = r.Runner(earlier.Runner); err != nil || p.Runner.Kind != earlier.Kind {
		return refuse("used runner %q, of kind %q, which is no longer configured; %s", earlier.Runner, earlier.Kind, startAnew)
	}

	folder := earlier.Workdir
	if usual, _, err := r.defaultWorkdir(); err == nil && clean(usual) == folder {
		folder = usual // the record has the name only as cleaned
	}
	if folder = cmp.Or(req.Workdir, folder); folder != "" {
		if p.Workdir, err = r.chooseWorkdir(folder); err != nil {
			return err
		}
		if clean(p.Workdir) != earlier.Workdir {
			return refuse("worked in %s, and a conversation cannot move; leave workdir out", cmp.Or(earlier.Workdir, "a folder of its own"))
		}
	}
	if kind.Recover != nil {
		resume = kind.Recover(resume, c.Output)
	}
	for _, skill := range earlier.Skills {
		if !slices.Contains(req.Agent.AddedSkills, skill) {
			p.notef("The skill %s, which an earlier run was given, is no longer in the catalog.", skill)
		}
	}
	p.Earlier, p.Resume, p.Proposal = earlier, resume, earlier.Proposal
	if req.Access == "" && earlier.Access == history.AccessPropose {
		p.Access = history.AccessPropose
	}
	if c.Undone && p.Access != history.AccessPropose { // only a proposal takes up what the user has taken back
		p.Proposal = ""
	}
	return nil
}

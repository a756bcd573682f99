package service

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/mcpserver/review"
	"roster/mcpserver/runner"
)

const (
	maxFocusBytes = 16 << 10
	// reviewerHits is how far down a search a panel looks for a specialist.
	reviewerHits = 30
)

// A ReviewRequest says what a panel should review. Every field is optional.
type ReviewRequest struct {
	Diff, Focus, Workdir string
	Panel                []string // each "agent" or "agent@runner"
}

// Params declares the request's arguments.
func (r *ReviewRequest) Params() []params.Param {
	return []params.Param{
		{Name: "diff", Value: &r.Diff, Kind: params.Path, Description: "As in run_agent; by default all since the default branch, uncommitted work too"},
		{Name: "panel", Value: &r.Panel, Kind: params.Path, Max: review.MaxMembers, Description: "Each agent or agent@runner; leave out to have them picked"},
		{Name: "focus", Value: &r.Focus, Kind: params.Text, Max: maxFocusBytes, Description: "What to look at above all"},
		{Name: "workdir", Value: &r.Workdir, Kind: params.Verbatim, Description: "As in run_agent"},
	}
}

// Review begins a review by a panel and returns its run's id. For guarded members
// it calls approve once, as Start does.
func (s *Service) Review(ctx context.Context, in ReviewRequest, approve Approver) (id string, err error) {
	if err := params.Check(in.Params()...); err != nil {
		return "", err
	}
	snap := s.library.current()
	panel, guarded, err := s.planReview(ctx, snap, in)
	if err != nil {
		return "", err
	}
	id, err = panel.Start(ctx, false)
	if _, needsApproval := errors.AsType[*runner.ApprovalError](err); !needsApproval || approve == nil {
		return id, err
	}
	if err := approve(ctx, s.question(err, guarded...)); err != nil {
		return "", err
	}
	// The files may have changed while the person thought, and the diff must match the frozen copy.
	in.Workdir = panel.Workdir()
	if panel, _, err = s.planReview(ctx, snap, in); err != nil {
		return "", err
	}
	return panel.Start(ctx, true)
}

// planReview reads the change and seats the panel. It also returns what its guarded members would be asked.
func (s *Service) planReview(ctx context.Context, snap *snapshot, in ReviewRequest) (*review.Panel, []runner.Request, error) {
	panel, err := review.Plan(ctx, s.runs, in.Workdir, in.Diff, in.Focus)
	if err != nil {
		return nil, nil, err
	}
	var guarded []runner.Request
	for _, entry := range in.Panel {
		member := runner.Request{Workdir: panel.Workdir(), Diff: panel.Diff(), Task: strings.TrimSpace("Review this change on a panel.\n" + in.Focus)}
		agentID, runnerName, named := strings.Cut(entry, "@")
		if runnerName = strings.TrimSpace(runnerName); strings.TrimSpace(agentID) == "" || named && runnerName == "" {
			return nil, nil, fmt.Errorf("panel has %s; each member is agent or agent@runner", params.Quote(entry))
		}
		if member.Agent, err = snap.runnable(agentID); err == nil {
			member.Runner, err = panel.Add(ctx, member.Agent, runnerName, "Named by the caller.")
		}
		if err != nil {
			return nil, nil, err
		}
		if member.Agent.Guarded {
			guarded = append(guarded, member)
		}
	}
	if len(in.Panel) == 0 {
		catalog := review.Catalog{Search: s.agentsFor, Agent: func(id string) (runner.Agent, error) { return snap.runnable(id) }}
		if err := panel.Pick(ctx, catalog); err != nil {
			return nil, nil, err
		}
	}
	return panel, guarded, nil
}

// agentsFor returns the ids of the agents that a query finds.
func (s *Service) agentsFor(query string) []string {
	found, _ := s.SearchAgents(SearchRequest{Query: query, Limit: reviewerHits}) // an empty catalog has none
	return render.Each(found.Results, func(hit Hit) string { return hit.ID })
}

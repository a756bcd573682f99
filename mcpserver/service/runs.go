package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner"
)

// Run returns a run of any Roster that shares this one's state folder.
func (s *Service) Run(id string) (runner.Run, error) { return s.runs.Get(id) }

// Wait is [runner.Manager.Wait].
func (s *Service) Wait(ctx context.Context, id string, onOutput func(delta string)) (runner.Run, error) {
	return s.runs.Wait(ctx, id, onOutput)
}

// Cancel is [runner.Manager.Cancel].
func (s *Service) Cancel(ctx context.Context, id string) (runner.Run, error) {
	return s.runs.Cancel(ctx, id)
}

// A RunSummary is one row of the list of runs.
type RunSummary struct {
	RunID        string        `json:"run_id"`
	Agent        string        `json:"agent"`
	Status       runner.Status `json:"status"`
	Title        string        `json:"title"`
	ChangedFiles int           `json:"changed_files,omitempty"`
	ChangesState string        `json:"changes_state,omitempty"`
	CostUSD      float64       `json:"cost_usd,omitempty"`
	Started      time.Time     `json:"started"`
}

// Runs lists up to n runs, newest first.
func (s *Service) Runs(n int) []RunSummary {
	return render.Each(s.runs.Recent(n), func(run runner.Run) RunSummary {
		return RunSummary{
			RunID: run.ID, Agent: run.Agent, Status: run.Status, Title: run.Title, Started: run.Started.UTC().Truncate(time.Second),
			ChangedFiles: len(run.Changes), ChangesState: run.ChangesState, CostUSD: run.Usage.CostUSD,
		}
	})
}

// CanRun reports whether any runner is configured.
func (s *Service) CanRun() bool { return len(s.runs.Runners()) > 0 }

// FindRun returns the id of the run that a person means by "last", or by the
// start of an id. The last is that of the current folder's project, if it has one.
func (s *Service) FindRun(name string) (string, error) {
	if err := params.Check(RunIDParam(&name)); err != nil {
		return "", err
	}
	ids := slices.DeleteFunc(s.runs.IDs(), func(id string) bool { return name != "last" && !strings.HasPrefix(id, name) })
	switch {
	case len(ids) == 0 && name == "last":
		return "", errors.New("there has been no run yet")
	case len(ids) == 0:
		return "", fmt.Errorf("no run's id starts with %s; 'roster runs' lists them", params.Quote(name))
	case len(ids) > 1 && name != "last":
		return "", fmt.Errorf("%d runs' ids start with %s, such as %s and %s; give more of it", len(ids), params.Quote(name), ids[0], ids[1])
	}
	if name != "last" {
		return ids[0], nil
	}
	last := cmp.Or(s.runs.LastInProject(), ids[0])
	run, _ := s.runs.Get(last)
	return cmp.Or(run.ReviewID, last), nil
}

// RunIDParam declares the argument that names a run.
func RunIDParam(id *string) params.Param {
	return params.Param{Name: "run_id", Value: id, Required: true, Description: "From run_agent or get_run"}
}

package mcpserver

import (
	"context"
	"time"

	"roster/mcpserver/runner"
)

var getRunTool = declaration{
	name:        "get_run",
	title:       "Read a run",
	description: "Wait for a run to end and read its output from offset on. Without run_id, lists recent runs.",
	params: []param{
		{name: "run_id", description: "From run_agent"},
		offsetParam,
		waitParam,
	},
}

const maxRecentRuns = 20

type getRunInput struct {
	RunID       string `json:"run_id"`
	Offset      int    `json:"offset"`
	WaitSeconds int    `json:"wait_seconds"`
}

type recentRunsOutput struct {
	Runs []recentRun `json:"runs"`
}

type recentRun struct {
	RunID   string        `json:"run_id"`
	Agent   string        `json:"agent"`
	Status  runner.Status `json:"status"`
	Started string        `json:"started"`
}

func (s *Server) getRun(ctx context.Context, in getRunInput) (output, error) {
	if in.RunID == "" {
		return recentRunsOutput{each(s.runs.Recent(maxRecentRuns), func(run runner.Run) recentRun {
			return recentRun{RunID: run.ID, Agent: run.Agent, Status: run.Status, Started: run.Started.UTC().Format(time.RFC3339)}
		})}, nil
	}
	run, err := s.runs.Get(in.RunID)
	if err != nil {
		return nil, err
	}
	// Waiting adds nothing to a run that has ended, or to a page that is full.
	if part, err := pageOf(run.Output, in.Offset); err != nil || part.more || run.Status != runner.Running {
		return runPage(run, in.Offset)
	}
	return s.await(ctx, in.RunID, in.Offset, in.WaitSeconds)
}

func (out recentRunsOutput) markdown() string {
	var d document
	d.line("%s, newest first.", count(len(out.Runs), "recent run"))
	for _, run := range out.Runs {
		d.line("- %s: %s, %s, started %s", run.RunID, run.Agent, run.Status, run.Started)
	}
	return d.String()
}

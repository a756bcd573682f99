package mcpserver

import "context"

var cancelRunTool = declaration{
	name:        "cancel_run",
	title:       "Cancel a run",
	description: "Stop a run and its processes, keeping its output so far. A run that has ended is returned as it is.",
	effect:      endsARun,
	params:      []param{{name: "run_id", required: true, description: "From run_agent or get_run"}},
}

type cancelRunInput struct {
	RunID string `json:"run_id"`
}

func (s *Server) cancelRun(ctx context.Context, in cancelRunInput) (runOutput, error) {
	run, err := s.runs.Cancel(ctx, in.RunID)
	if err != nil {
		return runOutput{}, err
	}
	return runPage(run, 0)
}

package mcpserver

import (
	"context"

	"roster/mcpserver/runner"
	"roster/mcpserver/service"
)

var applyChangesTool = declaration{
	name:        "apply_changes",
	title:       "Apply a run's changes",
	description: "Make a run's changes in the user's folder, merged with their edits since. On a conflict nothing changes. A held file goes only if paths names it.",
	effect:      changesThings,
}

func (s *Server) applyChanges(ctx context.Context, in service.Selection) (changesOutput, error) {
	return boundedChanges(s.service.Apply(ctx, in, runner.Assistant))
}

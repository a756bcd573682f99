package mcpserver

import (
	"context"

	"roster/mcpserver/runner"
	"roster/mcpserver/service"
)

var undoChangesTool = declaration{
	name:        "undo_changes",
	title:       "Undo a run's changes",
	description: "Take back a run's applied changes, keeping the user's own edits. On a conflict nothing changes.",
	effect:      changesThings,
}

func (s *Server) undoChanges(ctx context.Context, in service.Selection) (changesOutput, error) {
	return boundedChanges(s.service.Undo(ctx, in, runner.Assistant))
}

package mcpserver

import (
	"cmp"
	"context"
	"strings"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner"
	"roster/mcpserver/service"
)

var getChangesTool = declaration{
	name:        "get_changes",
	title:       "Read a run's changes",
	description: "Read the changes of a propose or edit run as a unified diff, to review before apply_changes. A long diff comes in pages.",
}

type getChangesInput struct {
	service.ChangesRequest
	offset int
}

func (in *getChangesInput) params() []params.Param {
	return append(in.Params(), service.OffsetParam(&in.offset))
}

type changesOutput struct {
	service.Changes
	NextOffset *int   `json:"next_offset,omitempty"`
	Hint       string `json:"hint,omitempty"`
}

func (s *Server) getChanges(ctx context.Context, in getChangesInput) (changesOutput, error) {
	out, err := boundedChanges(s.service.Changes(ctx, in.ChangesRequest))
	if err != nil {
		return out, err
	}
	part, err := pageOf(out.Diff, in.offset)
	out.Diff, out.NextOffset = part.text, part.next()
	return out, err
}

func boundedChanges(changes service.Changes, err error) (changesOutput, error) {
	out := changesOutput{Changes: changes}
	out.Changes.Changes = boundedList(changes.Changes, "changes", allChanges, &out.Hint)
	return out, err
}

const allChanges = "the diff of get_changes"

func (out changesOutput) markdown() string {
	var d render.Document
	d.Field("run_id", out.RunID)
	d.Field("workdir", out.Workdir)
	d.Field("changes_state", cmp.Or(out.State, "the run changed nothing"))
	listChanges(&d, out.Changes.Changes, out.State)
	for _, note := range out.Notes {
		d.Field("note", note)
	}
	d.Paragraph(out.Hint)
	if fence := render.Fence(out.Diff); out.Diff != "" {
		d.Paragraph(fence + "diff\n" + strings.TrimSuffix(out.Diff, "\n") + "\n" + fence)
	}
	return d.String() + continuation("get_changes", out.NextOffset)
}

func listChanges(d *render.Document, changes []runner.Change, state string) {
	for _, c := range changes {
		d.Line("- %s", c.Among(state))
	}
}

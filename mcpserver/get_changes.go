package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"math"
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
	offset, listOffset int
}

func (in *getChangesInput) params() []params.Param {
	return append(in.Params(), service.OffsetParam(&in.offset),
		params.Param{Name: "list_offset", Value: &in.listOffset, Max: math.MaxInt32, Description: "A next_list_offset: more of changes, and no diff"})
}

type changesOutput struct {
	service.Changes
	NextOffset     *int   `json:"next_offset,omitempty"`
	NextListOffset *int   `json:"next_list_offset,omitempty"`
	Hint           string `json:"hint,omitempty"`
}

func (s *Server) getChanges(ctx context.Context, in getChangesInput) (changesOutput, error) {
	in.ListOnly = in.listOffset > 0
	changes, err := s.service.Changes(ctx, in.ChangesRequest)
	if err != nil {
		return changesOutput{}, err
	}
	if in.listOffset > len(changes.Changes) {
		return changesOutput{}, fmt.Errorf("list_offset %d is past the end of the list, which has %d changes", in.listOffset, len(changes.Changes))
	}
	out := changesFrom(changes, in.listOffset)
	part, err := pageOf(out.Diff, in.offset)
	out.Diff, out.NextOffset = part.text, part.next()
	return out, err
}

func boundedChanges(changes service.Changes, err error) (changesOutput, error) {
	return changesFrom(changes, 0), err
}

// changesFrom lists as many changes as fit, from the one at offset.
func changesFrom(changes service.Changes, offset int) changesOutput {
	out := changesOutput{Changes: changes}
	out.Changes.Changes = boundedList(changes.Changes[offset:], "changes", allChanges, new(string))
	if next := offset + len(out.Changes.Changes); next < len(changes.Changes) {
		out.NextListOffset = &next
		out.Hint = fmt.Sprintf("changes stops after %d of %d; call get_changes with list_offset %[1]d (next_list_offset) for more.", next, len(changes.Changes))
	}
	return out
}

const allChanges = "get_changes"

func (out changesOutput) markdown() string {
	var d render.Document
	d.Field("run_id", out.RunID)
	d.Field("workdir", out.Workdir)
	d.Field("changes_state", cmp.Or(out.State, "the run changed nothing"))
	d.Field("apply_command, for the user to type", out.ApplyCommand)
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

package service

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner"
)

// Changes are what a run added, modified, renamed and deleted, and where that stands.
type Changes struct {
	RunID   string          `json:"run_id"`
	Workdir string          `json:"workdir"`
	Changes []runner.Change `json:"changes"`
	State   string          `json:"changes_state,omitempty"`
	Notes   []string        `json:"notes"` // the run's, which say what was held back
	Diff    string          `json:"diff,omitempty"`
	// ApplyCommand is what a person types to apply them. It is set where an assistant may not.
	ApplyCommand string `json:"apply_command,omitempty"`
}

func changesOf(run runner.Run, err error) (Changes, error) {
	return Changes{RunID: run.ID, Workdir: run.Workdir, Changes: render.OrEmpty(run.Changes), State: run.ChangesState, Notes: render.OrEmpty(run.Notes)}, err
}

// A ChangesRequest names a run and, optionally, one file or folder of its changes.
type ChangesRequest struct {
	RunID, Path string
	ListOnly    bool // make no diff, unless Path needs one to choose among them
}

// Params declares the request's arguments.
func (r *ChangesRequest) Params() []params.Param {
	return []params.Param{RunIDParam(&r.RunID), {Name: "path", Value: &r.Path, Kind: params.Path, Description: "Only this file or folder, relative to workdir"}}
}

// Changes returns a run's changes with their diff, which is cleaned and so only for reading.
func (s *Service) Changes(ctx context.Context, in ChangesRequest) (Changes, error) {
	if err := params.Check(in.Params()...); err != nil {
		return Changes{}, err
	}
	if in.ListOnly && in.Path == "" {
		return changesOf(s.runs.Get(in.RunID))
	}
	run, diff, err := s.runs.Diff(ctx, in.RunID, in.Path)
	out, err := changesOf(run, err)
	if !in.ListOnly && len(run.Changes) > 0 {
		out.Diff, out.ApplyCommand = diff, s.runs.ApplyCommand(run)
	}
	return out, err
}

// A Selection names a run and, optionally, the files and folders of its changes to apply or undo.
type Selection struct {
	RunID string
	Paths []string
}

// Params declares the selection's arguments.
func (r *Selection) Params() []params.Param {
	return []params.Param{RunIDParam(&r.RunID), {Name: "paths", Value: &r.Paths, Kind: params.Path, Description: "Only these files or folders, as listed"}}
}

// Apply is [runner.Manager.Apply].
func (s *Service) Apply(ctx context.Context, in Selection, asker runner.Asker) (Changes, error) {
	if err := params.Check(in.Params()...); err != nil {
		return Changes{}, err
	}
	return changesOf(s.runs.Apply(ctx, in.RunID, asker, in.Paths...))
}

// Undo is [runner.Manager.Undo].
func (s *Service) Undo(ctx context.Context, in Selection, asker runner.Asker) (Changes, error) {
	if err := params.Check(in.Params()...); err != nil {
		return Changes{}, err
	}
	return changesOf(s.runs.Undo(ctx, in.RunID, asker, in.Paths...))
}

// FindRunToWrite is [Service.FindRun] for an apply or an undo, which never takes
// "last" for a run of another project.
func (s *Service) FindRunToWrite(name string) (string, error) {
	if name != "last" || s.runs.LastInProject() != "" {
		return s.FindRun(name)
	}
	const searched, listed = 50, 5
	var choices []string
	for _, run := range s.runs.Recent(searched) {
		if len(run.Changes) > 0 && len(choices) < listed {
			choices = append(choices, fmt.Sprintf("\n  %s  %s  %s %s", run.ID, run.Workdir, render.Count(len(run.Changes), "change"), run.ChangesState))
		}
	}
	if len(choices) == 0 {
		return "", errors.New("there has been no run in this folder's project, and none elsewhere has changes")
	}
	return "", fmt.Errorf(`"last" is the latest run in this folder's project, which has had none. Go to the project, or give a run's id:%s`, strings.Join(choices, ""))
}

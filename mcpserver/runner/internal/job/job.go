// Package job makes ready what a planned run works with: its copy, its temporary
// folders, its skills, its tools and its brief. It clears them away afterwards,
// but for the copy, whose changes it collects.
package job

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/brief"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/life"
	"roster/mcpserver/runner/internal/plan"
	"roster/mcpserver/runner/internal/toolbox"
)

// A Job is what a back end is given, and what stands behind it.
type Job struct {
	backend.Job

	rules   *plan.Rules
	history *history.History
	plan    *plan.Plan
	run     *life.Run
	setting brief.Setting
	shell   toolbox.Shell // nil if the run has no commands
	cleanUp []func() error
}

// Open makes a run's job, which the caller closes. After an error nothing is left to close.
func Open(ctx context.Context, rules *plan.Rules, past *history.History, p *plan.Plan, run *life.Run) (*Job, error) {
	j := &Job{rules: rules, history: past, plan: p, run: run, setting: brief.Setting{Skills: p.Agent.Skills}}
	j.Job = backend.Job{
		Task: p.Task, Workdir: p.Workdir, AgentModel: p.Agent.Model, Edit: p.Writes(),
		Skills: p.Agent.Skills, Env: rules.ChildEnv(p.Runner, p.Writes()), Filter: p.Filter, Resume: p.Resume,
		MaxTurns: p.Agent.Limits.MaxTurns, Web: p.Runner.OwnWebFor(p.Agent.Limits.Tools),
	}
	if p.Moves() {
		j.Task = past.Recap(p.Earlier) + p.Task
		run.Notef("A coding CLI's session cannot move between the folder and its copy, so this one is new. It was given the earlier tasks and answers.")
	}
	if p.Diff != nil && !p.HasTeamTools() {
		j.Skills = append(slices.Clip(j.Skills), brief.DiffSkill(p.Diff))
	}
	for _, prepare := range []func(context.Context) error{j.prepareFolder, j.prepareProgram, j.prepareCommands, j.prepareTools} {
		if err := prepare(ctx); err != nil {
			j.Close()
			return nil, err
		}
	}
	for _, note := range brief.Notes(p, j.setting) {
		run.Notef("%s", note)
	}
	j.BriefWithin = j.briefWithin
	j.Brief = j.BriefWithin(p.Runner.BriefChars)
	return j, nil
}

func (j *Job) briefWithin(chars int) string {
	p := j.plan
	text := brief.ForRun(p, j.setting, min(chars, p.Runner.BriefChars))
	if p.Team != nil {
		p.Team.Briefed(brief.DiffBytesIn(text, p.Diff))
	}
	return text
}

// Close clears away what Open set up, the last first.
func (j *Job) Close() {
	for _, step := range slices.Backward(j.cleanUp) {
		if err := step(); err != nil {
			j.run.Notef("Something was left behind: %v", err)
		}
	}
}

func (j *Job) onClose(step func() error) { j.cleanUp = append(j.cleanUp, step) }

// tempFolder makes a private folder in parent or, if that is "", the temporary folder.
func (j *Job) tempFolder(parent string) (string, error) {
	temp, err := os.MkdirTemp(parent, history.TempPattern(j.run.ID))
	if err == nil {
		j.onClose(func() error { return os.RemoveAll(temp) })
		temp, err = filepath.Abs(temp) // the program starts in another folder
	}
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary folder for the run: %w", err)
	}
	return filepath.EvalSymlinks(temp)
}

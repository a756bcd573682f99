package job

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/bridge"
	"roster/mcpserver/runner/internal/brief"
	"roster/mcpserver/runner/internal/habit"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/workspace"
)

// prepareTools gives the job its toolbox and, for a coding CLI, the bridge to it.
func (j *Job) prepareTools(ctx context.Context) (err error) {
	traits := j.plan.Runner.Traits
	if !j.plan.Runner.HasToolbox() {
		return nil
	}
	if j.Tools, err = toolbox.Open(j.toolOptions()); err != nil {
		return err
	}
	j.onClose(j.Tools.Close)
	if team := j.plan.Team; team != nil {
		if err := j.Tools.Add(team.Tools(j.Tools.PageBytes)...); err != nil {
			return err
		}
	}
	if err := j.lendServers(ctx); err != nil {
		return err
	}
	if traits.ToolLoop {
		j.run.ToolNames = j.Tools.Names()
		return nil
	}
	if len(j.Tools.Offered()) == 0 {
		return nil
	}
	folder, err := j.tempFolder(history.ShortTemp())
	if err != nil {
		return err
	}
	server, err := bridge.Listen(ctx, j.Tools, folder)
	if err != nil {
		return err
	}
	j.onClose(server.Close)
	j.Bridge = server.Address
	return nil
}

func (j *Job) toolOptions() toolbox.Options {
	opts := toolbox.Options{
		Dir: j.Workdir, Edit: j.Edit, OwnFileTools: j.plan.OwnFileTools(), Filter: j.Filter, Shell: j.shell,
		Paths: j.plan.Agent.Limits.Paths, Private: privatePaths(j.rules.Private, j.rules.StateDir, j.Workdir),
	}
	if site := j.setting.Site; site != nil {
		opts.Original, opts.CheckWrite, opts.Redacted = site.Folder, site.CheckWrite, site.RedactedFiles
	}
	for _, skill := range j.Skills {
		readable := toolbox.Skill{ID: skill.ID, Text: skill.Text, Files: skill.Files, Read: skill.Read}
		if j.SkillsDir != "" {
			readable.Dir = filepath.Join(j.SkillsDir, brief.SkillFolder(skill.ID))
		}
		opts.Skills = append(opts.Skills, readable)
	}
	return opts
}

// privatePaths returns what no tool may read or write. For a run that works inside
// the state folder, its parts stand in for the whole.
func privatePaths(private []string, stateDir, workdir string) []string {
	state, _ := filepath.Abs(stateDir)
	resolved, err := filepath.EvalSymlinks(state)
	rel, inside := workspace.Within(resolved, workdir)
	if stateDir == "" || err != nil || !inside {
		return private
	}
	paths := slices.DeleteFunc(slices.Clone(private), func(p string) bool { return p == state })
	if own, _ := path.Match("runs/*/work", rel); own || strings.HasPrefix(rel, "copies/") {
		return paths // a folder made for a run, from which no other state can be reached
	}
	for _, part := range []string{"runs", "copies", "approvals", "changes", "catalogs", "model", cachesFolder, habit.Folder, "debug-payloads.jsonl"} {
		paths = append(paths, filepath.Join(state, part))
	}
	return paths
}

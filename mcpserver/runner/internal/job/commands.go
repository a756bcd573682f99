package job

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/plan"
	"roster/security/sandbox"
	"roster/workspace/changes"
)

// cachesFolder, in the state folder, keeps build caches from one run to the next.
const cachesFolder = "build-caches"

// prepareCommands opens the sandbox on a run's copy.
func (j *Job) prepareCommands(context.Context) error {
	p, site := j.plan, j.setting.Site
	if p.Sandbox == nil {
		return nil
	}
	temp, err := j.tempFolder("")
	if err != nil {
		return err
	}
	folders := sandbox.Folders{
		Copy: site.Dir, Real: site.Folder, Temp: temp, Home: j.rules.HomeDir,
		Shared: site.LeftOut, Reads: slices.Concat(p.Runner.SandboxReads, site.GitDirs), Hidden: j.rules.Private,
	}
	folders.Scratch, _ = j.tempFolder(history.ShortTemp()) // the sandbox can do without
	if j.rules.StateDir != "" {
		folders.Caches, _ = filepath.Abs(filepath.Join(j.rules.StateDir, cachesFolder)) // without it, builds start cold
	}
	if j.SkillsDir != "" {
		folders.Reads = append(folders.Reads, j.SkillsDir)
	}
	if site.GitTop != "" && site.GitTop != site.Folder {
		j.showRepository(site, &folders)
	}
	sh, err := p.Sandbox.Open(folders)
	if err != nil {
		return fmt.Errorf("the sandbox cannot be opened: %w", err)
	}
	j.onClose(sh.Close)
	j.shell = sh.Run
	if !p.Runner.Traits.ToolLoop {
		// A command can make the copy a repository whose settings name programs, and a
		// coding CLI runs git outside the sandbox. This leaves its git no repository.
		j.Env = append(j.Env, "GIT_DIR="+os.DevNull)
	}
	return nil
}

// showRepository lets commands in a repository's subfolder read as much of the
// rest as is in an allowed folder.
func (j *Job) showRepository(site *changes.Site, folders *sandbox.Folders) {
	j.setting.PartOf = site.GitTop
	if !j.plan.Sandbox.InPlace() {
		return
	}
	for _, allowed := range j.rules.Folders() {
		if plan.Within(allowed, site.GitTop) {
			allowed = site.GitTop
		}
		if plan.Within(site.GitTop, allowed) && !plan.Within(allowed, j.rules.HomeDir) {
			folders.Reads = append(folders.Reads, allowed)
		}
	}
	if slices.ContainsFunc(folders.Reads, func(shown string) bool { return plan.Within(shown, site.GitTop) }) {
		j.setting.PartOf = ""
	} else {
		folders.GitIndex = site.GitIndex
	}
}

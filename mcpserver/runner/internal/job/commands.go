package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"roster/mcpserver/internal/shell"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/plan"
	"roster/security/sandbox"
	"roster/workspace"
	"roster/workspace/changes"
)

// prepareCommands opens the sandbox on a run's copy, and gives the job its way in.
func (j *Job) prepareCommands(ctx context.Context) error {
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
	folders.Scratch, _ = j.tempFolder(history.ShortTemp) // the sandbox can do without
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
	j.onClose(func() error { sh.Close(); return nil })
	run := sh.Run
	if p.Runner.Traits.FollowsLinks {
		run = withoutNewLinks(sh, site)
	}
	j.RunCommand = shell.In(run, j.Filter.Clean)
	if !p.Runner.Traits.ToolLoop {
		// A command can make the copy a repository whose settings name programs, and a
		// coding CLI runs git outside the sandbox. This leaves its git no repository.
		j.Env = append(j.Env, "GIT_DIR="+os.DevNull)
		j.CommandServer, err = j.serveCommands(ctx)
	}
	return err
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

// withoutNewLinks runs commands, and after each removes the links out of the copy
// that it made: a program outside the sandbox would read and write through them.
func withoutNewLinks(sh *sandbox.Shell, site *changes.Site) func(context.Context, string, io.Writer) (int, error) {
	before := outwardLinks(site)
	return func(ctx context.Context, command string, out io.Writer) (int, error) {
		status, err := sh.Run(ctx, command, out)
		for name, target := range outwardLinks(site) {
			if old, had := before[name]; !had || old != target {
				err = errors.Join(err, os.Remove(filepath.Join(site.Dir, name)))
				fmt.Fprintf(out, "\n[The link %s was removed, since it leads out of the working folder.]\n", name)
			}
		}
		return status, err
	}
}

// outwardLinks returns where each link that leaves the copy ends, by its name.
func outwardLinks(site *changes.Site) map[string]string {
	links := map[string]string{}
	_ = filepath.WalkDir(site.Dir, func(path string, entry fs.DirEntry, err error) error { // the function never fails
		name, _ := workspace.Within(site.Dir, path)
		if _, sandboxes := slices.BinarySearch(site.LeftOut, name); err == nil && !sandboxes && entry.Type()&fs.ModeSymlink != 0 {
			target, _ := workspace.Resolve(path) // a loop ends nowhere, which is not inside
			if _, inside := workspace.Within(site.Dir, target); !inside {
				links[name] = target
			}
		}
		return nil
	})
	return links
}

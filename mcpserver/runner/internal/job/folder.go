package job

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/store"
	"roster/workspace/changes"
)

// prepareFolder gives the job its working folder: a copy, the user's own to read,
// or an empty one.
func (j *Job) prepareFolder(ctx context.Context) error {
	p := j.plan
	switch {
	case p.Workdir == "":
		return j.useOwnFolder()
	case p.Team != nil:
		j.useCopy(p.Team.Site)
		return nil
	case !p.InCopy():
		return j.history.Settle(ctx, p.Workdir) // the agent must not read half of an apply
	}
	mode := changes.Discard
	if p.Writes() {
		mode = changes.Propose
	}
	site, err := j.history.BeginCopy(ctx, j.run.ID, p.Workdir, p.Proposal, mode)
	if err != nil {
		return fmt.Errorf("the folder cannot be copied: %w", err)
	}
	if p.Writes() { // only now does it hold all that earlier runs proposed
		j.run.Update(func(record *store.Record) { record.Proposal = record.ID })
	}
	j.onClose(func() error {
		// However the run ended. If this fails, whoever next needs them tries again, and is told why.
		_, _ = j.history.Collect(context.WithoutCancel(ctx), j.run.ID)
		return nil
	})
	j.useCopy(site)
	return nil
}

func (j *Job) useCopy(site *changes.Site) {
	j.setting.Site, j.Workdir, j.Env = site, site.Dir, withoutOuterGit(j.Env, site.Dir)
	j.run.Copy, j.run.Original = site.Dir, j.Filter.Clean(site.Folder)
}

// useOwnFolder is for a conversation that is allowed no folder of the user's.
func (j *Job) useOwnFolder() (err error) {
	if j.Workdir, err = j.history.Store.WorkFolder(j.run.First); err != nil {
		if j.Workdir, err = j.tempFolder(""); err != nil {
			return err
		}
		j.run.Notef("The working folder could not be kept, and is removed when the run ends.")
	}
	j.run.Notef("The agent could see none of your files: no folder is allowed, so it worked in an empty one, %s. "+
		"The operator can allow folders with workdirs or --workdir.", j.Workdir)
	return nil
}

// withoutOuterGit keeps git, in a copy, from every repository outside it: one that
// holds the state folder, such as a home of dotfiles, or one that a hook's variables name.
func withoutOuterGit(env []string, dir string) []string {
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, strings.ToUpper(name))
	})
	return append(env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
}

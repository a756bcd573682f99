package plan

import (
	"context"
	"path/filepath"
	"time"

	"roster/workspace/project"
)

// historyTimeout keeps a vast repository from delaying a run for a few lines of its brief.
const historyTimeout = 5 * time.Second

// A Project is what the run's folder says of itself. Its text is not cleaned.
type Project struct {
	project.History
	Instructions []project.Text
}

// planProject reads the project's instructions and history, as far as the run may see them.
func (r *Rules) planProject(ctx context.Context, p, lead *Plan) {
	if wanted := p.Runner.ProjectInstructions; p.Workdir == "" || wanted != nil && !*wanted {
		return
	}
	top, noted := r.projectTop(p.Workdir), false
	mayRead := func(path string) bool {
		name, err := filepath.Rel(p.Workdir, path)
		if err != nil || !p.Agent.Limits.Paths.MayRead(name) || r.Hides(p.Workdir, path) {
			return false
		}
		if !r.allows(path) && !noted {
			noted = true
			p.notef("The agent was not given the project's instructions in %s, which is outside the allowed folders. The operator can allow %s with workdirs or --workdir.", name, top)
		}
		return r.allows(path)
	}
	var unread []error
	p.Project.Instructions, unread = project.Instructions(top, p.Workdir, mayRead)
	for _, err := range unread {
		p.notef("Some of the project's instructions are not in the brief: %v", err)
	}
	if lead != nil {
		p.Project.History = lead.Project.History
	} else {
		p.Project.History = r.readHistory(ctx, p)
	}
}

func (r *Rules) readHistory(ctx context.Context, p *Plan) project.History {
	ctx, stop := context.WithTimeout(ctx, historyTimeout)
	defer stop()
	var diff string
	if p.Diff != nil {
		diff = p.Diff.What
	}
	return project.ReadHistory(ctx, p.Workdir, diff, r.Environ)
}

// projectTop returns the top of the repository that workdir is in, or else the
// allowed folder that holds it.
func (r *Rules) projectTop(workdir string) string {
	if top := project.Top(workdir); top != "" {
		return top
	}
	for _, allowed := range r.Folders() {
		if top, err := r.chooseWorkdir(allowed); err == nil && Within(top, workdir) {
			return top
		}
	}
	return workdir
}

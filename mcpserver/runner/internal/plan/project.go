package plan

import (
	"context"
	"slices"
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
func (r *Rules) planProject(ctx context.Context, p *Plan) {
	if wanted := p.Runner.ProjectInstructions; p.Workdir == "" || wanted != nil && !*wanted {
		return
	}
	mayRead := func(path string) bool {
		holds := func(folder string) bool { return Within(folder, path) }
		// A private folder that holds the working folder hides nothing in it.
		hides := func(private string) bool { return holds(private) && !Within(private, p.Workdir) }
		return slices.ContainsFunc(r.Folders(), holds) && !slices.ContainsFunc(r.Private, hides)
	}
	var unread []error
	p.Project.Instructions, unread = project.Instructions(r.projectTop(p.Workdir), p.Workdir, mayRead)
	for _, err := range unread {
		p.notef("Some of the project's instructions are not in the brief: %v", err)
	}

	ctx, stop := context.WithTimeout(ctx, historyTimeout)
	defer stop()
	var diff string
	if p.Diff != nil {
		diff = p.Diff.What
	}
	p.Project.History = project.ReadHistory(ctx, p.Workdir, diff, r.Environ)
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

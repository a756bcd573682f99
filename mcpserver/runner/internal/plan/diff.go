package plan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roster/workspace/changes"
)

const (
	// maxDiffBytes is how much of a diff's text is kept.
	maxDiffBytes = 4 << 20
	diffTimeout  = 40 * time.Second // within what a host allows a call
)

// A Diff is the change that a run is about. Its text is cleaned.
type Diff struct {
	What, Folder string
	changes.Patch
}

// planDiff reads the change that a request names. A follow-up that names none is
// shown the earlier run's, read anew.
func (r *Rules) planDiff(ctx context.Context, p *Plan, what string) (err error) {
	if what != "" {
		p.Diff, err = r.readDiff(ctx, p, what, maxDiffBytes)
	} else if p.Earlier.Diff != "" {
		var lost error
		if p.Diff, lost = r.readDiff(ctx, p, p.Earlier.Diff, maxDiffBytes); lost != nil {
			p.notef("The agent is no longer shown the earlier run's change (%v). A follow-up can name another diff.", lost)
		}
	}
	return err
}

func (r *Rules) readDiff(ctx context.Context, p *Plan, what string, maxBytes int) (*Diff, error) {
	if p.Workdir == "" {
		return nil, errors.New("diff is refused: no folder is allowed. Only the operator can allow one, with workdirs or --workdir")
	}
	ctx, stop := context.WithTimeoutCause(ctx, diffTimeout, errors.New("git took too long"))
	defer stop()
	patch, err := r.Changes().GitDiff(ctx, p.Workdir, what, maxBytes)
	if err != nil {
		return nil, fmt.Errorf("diff: %w", err)
	}
	p.Filter = cleanPatch(p.Filter, p.Workdir, patch)
	return &Diff{What: what, Folder: p.Workdir, Patch: *patch}, nil
}

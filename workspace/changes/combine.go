package changes

import (
	"bytes"
	"context"

	"roster/workspace/changes/internal/lines"
)

// follow has a rename take along what has been edited under the old name since.
func (p *plan) follow(ctx context.Context, rename *change) error {
	old := *rename.Source
	now, err := p.look(ctx, old.path())
	if err != nil || now.Kind != regular || old.From.Kind != regular || rename.To.Kind != regular {
		return err
	}
	p.origins[rename.path()] = old.path()
	if err := p.keep(ctx, old.path(), &now); err != nil {
		return err
	}
	merged, conflict, err := p.combine(ctx, step{old.Path, old.From, rename.To}, now)
	if err == nil && conflict == "" {
		rename.Source, rename.To = &step{old.Path, now, old.To}, merged
	}
	return err
}

// withEndingsOf returns a step with the line endings that its file has now, if all
// have been converted since, as a checkout does under core.autocrlf.
func (p *plan) withEndingsOf(ctx context.Context, s step, now version) (step, error) {
	if now.Kind != regular || s.From.Kind != regular || now.sameContent(s.From) {
		return s, nil
	}
	texts, isText, err := p.versions.texts(ctx, s.From, s.To, now)
	if !isText {
		return s, err
	}
	was, is := lines.Ending(texts[0]), lines.Ending(texts[2])
	for i, v := range []*version{&s.From, &s.To} {
		if was != "" && is != "" && was != is && v.Kind == regular && err == nil {
			err = p.versions.add(ctx, v, bytes.NewReader(lines.WithEnding(texts[i], is)))
		}
	}
	return s, err
}

// combine returns what a wanted step makes of the version that is there now, or
// else why it cannot be taken.
func (p *plan) combine(ctx context.Context, want step, now version) (next version, conflict string, err error) {
	if want, err = p.withEndingsOf(ctx, want, now); err != nil {
		return now, "", err
	}
	from, to := want.From, want.To
	switch {
	case now.Kind == regular && from.Kind == regular && to.Kind == regular:
		return p.merge(ctx, from, now, to)
	case now.sameContent(from):
		return to, "", nil
	case now.sameContent(to), from.Kind == directory && to.Kind == absent:
		return now, "", nil
	case now.Kind == absent && (from.Kind == directory || to.Kind == directory):
		return to, "", nil // both sides removed what was there
	case now.Kind == absent:
		return now, "it has been deleted since", nil
	case from.Kind == absent:
		return now, "something else is there now", nil
	case !to.isFile():
		return now, "it would be deleted, and has been changed since", nil
	}
	return now, "it has been replaced since", nil
}

// merge merges three files. After a conflict of lines, next has both sides.
func (p *plan) merge(ctx context.Context, base, ours, theirs version) (next version, conflict string, err error) {
	switch {
	case ours.sameContent(base):
		next = theirs
	case theirs.sameContent(base) || theirs.sameContent(ours):
		next = ours
	default:
		texts, isText, err := p.versions.texts(ctx, base, ours, theirs)
		if !isText {
			return ours, "it has been changed since, and is binary or too large to merge", err
		}
		merged, clean := lines.Merge(texts[0], texts[1], texts[2])
		if !clean {
			conflict = "the same lines have been changed since"
		}
		next.Kind = regular
		if err := p.versions.add(ctx, &next, bytes.NewReader(merged)); err != nil {
			return ours, "", err
		}
	}
	// Each bit of the mode is as the side that changed it has it.
	next.Mode = base.Mode ^ ((base.Mode ^ ours.Mode) | (base.Mode ^ theirs.Mode))
	return next, conflict, nil
}

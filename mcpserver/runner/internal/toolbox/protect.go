package toolbox

import (
	"cmp"
	"fmt"
	"path/filepath"

	"roster/workspace/protected"
)

// checkWritable refuses a place that is protected or closed to the agent under any
// of its names, or where a change would not be kept.
func (b *Box) checkWritable(p place, owners *protected.Checker) error {
	if protected.HasShortName(p.name) {
		return fmt.Errorf("%w: %s may be a Windows short name for another file; use the full name", ErrDenied, p.name)
	}
	if what := cmp.Or(protected.ByName(filepath.Join(b.root.Dir(), p.name)), owners.Owner(p.abs)); what != "" {
		return fmt.Errorf("%w: %s belongs to %s, which configures another program and is never written; describe the change instead", ErrDenied, p.name, what)
	}
	if rules := b.opts.Paths; !rules.MayWrite(p.name) || !rules.MayWrite(p.rel) {
		return fmt.Errorf("%w: the agent's own path rules do not let it change %s; describe the change instead", ErrDenied, p.name)
	}
	if b.opts.CheckWrite != nil {
		if err := b.opts.CheckWrite(p.rel); err != nil {
			return fmt.Errorf("%w: %w; use another path, or describe the change instead", ErrDenied, err)
		}
	}
	return nil
}

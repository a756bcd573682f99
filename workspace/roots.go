package workspace

import (
	"slices"
	"sync/atomic"
)

// Roots are the folders that a host says it has open, once it has been asked.
// They are safe for concurrent use, and nil Roots hold none.
type Roots struct{ folders atomic.Pointer[[]string] }

// List returns the folders, which the caller must not change.
func (r *Roots) List() []string {
	if r == nil || r.folders.Load() == nil {
		return nil
	}
	return *r.folders.Load()
}

// Set replaces the folders, and reports whether they differ from those before.
func (r *Roots) Set(folders []string) (changed bool) {
	changed = !slices.Equal(r.List(), folders)
	r.folders.Store(&folders)
	return changed
}

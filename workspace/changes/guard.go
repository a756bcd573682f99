package changes

import (
	"cmp"
	"path/filepath"

	"roster/workspace"
	"roster/workspace/protected"
)

// A guard decides what may never be applied to a folder. It serves one operation.
type guard struct {
	folder  string
	tree    string // the copy while there is one, or else the folder
	private privatePaths
	checker protected.Checker
}

func (s Store) guard(folder, tree string) *guard {
	return &guard{folder: folder, tree: tree, private: s.privateIn(folder)}
}

// objection returns why a step may not be applied, or "".
func (g *guard) objection(s step) string {
	if why := g.objectionTo(s.path()); why != "" || s.To.Kind != symlink {
		return why
	}
	const outward = "a link that leads out of the folder"
	target := string(s.To.Target)
	if !filepath.IsAbs(target) {
		target = filepath.Join(g.folder, parent(s.path()), target)
	}
	// A link of the user's on the way may lead out, where the copy had none.
	end, err := workspace.Resolve(target)
	rel, ok := workspace.Within(g.folder, end)
	switch {
	case !isPlainLink(s.path(), string(s.To.Target)), err == nil && !ok:
		return outward
	case err != nil:
		return "a link that cannot be followed"
	case g.objectionTo(rel) != "":
		return "a link to " + rel
	}
	return ""
}

func (g *guard) objectionTo(path string) string {
	if g.private.cover(path) {
		return "one of Roster's own files"
	}
	if protected.HasShortName(path) {
		return "may be a Windows short name for another file"
	}
	owner := g.checker.Owner(filepath.Join(g.folder, path))
	if g.tree != g.folder { // the agent may have made a Git folder, or a link from a protected name
		owner = cmp.Or(owner, g.checker.OwnerIn(g.tree, path))
	}
	if owner != "" {
		return "other programs take commands from " + owner
	}
	return ""
}

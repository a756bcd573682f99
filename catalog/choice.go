package catalog

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/tidy"
)

// applyChoice keeps to the lock file's only and guard for a catalog from git.
func (p *policy) applyChoice(o *origin) {
	onlyPatterns, onlyErr := ParsePatterns(o.added.Only)
	guardPatterns, guardErr := ParsePatterns(o.added.Guard)
	if err := cmp.Or(onlyErr, guardErr); err != nil {
		o.Skip("catalogs.lock", "", problem.New(err.Error(), "correct the pattern; until then nothing of this catalog is served"))
		clear(o.Items)
		return
	}
	only, guard := onlyPatterns.matcher(), guardPatterns.matcher()
	if len(o.added.Only) > 0 {
		p.keepChosen(o, only)
	}
	for _, item := range o.Items[scan.Agent] {
		if len(o.added.Guard) > 0 && o.matches(guard, item) {
			p.guarded[item.Checksum] = true
		}
	}
	name := o.added.Name
	p.unmatched = slices.Concat(p.unmatched, only.unmatched(name, "only", "entry"), guard.unmatched(name, "guard", "agent"))
}

// keepChosen takes out of o all but the items that match and the skills of the agents
// among them, and the problems of what it takes out.
func (p *policy) keepChosen(o *origin, only matcher) {
	unchosen := func(item *scan.Item) bool { return !o.matches(only, item) }
	linked := skillsLinkedTo(slices.DeleteFunc(slices.Clone(o.Items[scan.Agent]), unchosen), o)
	keptFiles := map[string]bool{}
	for kind, items := range o.Items {
		o.Items[kind] = slices.DeleteFunc(items, func(item *scan.Item) bool {
			gone := unchosen(item) && (kind != scan.Skill || !linked[item.Checksum])
			if !gone {
				keptFiles[item.Path] = true
			} else if p.leftOut[strings.ToLower(item.ID)] = true; kind == scan.Skill {
				p.leftOut[strings.ToLower(path.Base(path.Dir(item.Path)))] = true
			}
			return gone
		})
	}
	isGone := func(found problem.Problem) bool {
		return found.Entry != "" && !keptFiles[found.File] && unchosen(&scan.Item{ID: found.Entry})
	}
	o.Problems, o.Remarks = slices.DeleteFunc(o.Problems, isGone), slices.DeleteFunc(o.Remarks, isGone)
}

// skillsLinkedTo returns the checksums of the skills that agents would have if o
// were the only source, so that a choice means the same on every teammate's machine.
func skillsLinkedTo(agents []*scan.Item, o *origin) map[uint64]bool {
	alone := &origin{served: map[scan.Kind]int{}}
	alone.Name, alone.Items = cmp.Or(o.added.Name, o.Name), map[scan.Kind][]*scan.Item{scan.Agent: agents, scan.Skill: o.Items[scan.Skill]}
	s, checksums := &Store{}, map[*Skill]uint64{}
	s.agents = newTable([]*origin{alone}, scan.Agent, sharedLists{}.newAgent, func(first *Agent, _ *origin, item *scan.Item) {
		first.plugins = tidy.Union(first.plugins, item.Plugins...)
	})
	s.skills = newTable([]*origin{alone}, scan.Skill, func(e Entry, item *scan.Item) *Skill {
		skill := newSkill(e, item)
		checksums[skill] = item.Checksum
		return skill
	}, mergeSkill)
	s.linkSkills()
	linked := map[uint64]bool{}
	for _, agent := range s.agents.list {
		for _, link := range s.skillsOf(agent) {
			linked[checksums[link.Skill]] = true
		}
	}
	return linked
}

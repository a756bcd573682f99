package catalog

import (
	"maps"
	"path"
	"slices"
	"strings"

	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
)

// A policy applies the operator's patterns to one Store as it is built. What a
// pattern says of an item holds for all its copies.
type policy struct {
	guard, exclude matcher
	guarded        map[uint64]bool // by checksum
	leftOut        map[string]bool // the lower-case ids and skills' folders of all that was skipped or excluded
	unmatched      []Problem       // of the patterns in the lock file
}

// applyPolicy takes the excluded items, and their problems, out of origins. That
// is before ids are settled, so an excluded entry keeps its id from no other.
func applyPolicy(origins []*origin, options Options) *policy {
	p := &policy{guard: options.Guarded.matcher(), exclude: options.Exclude.matcher(), guarded: map[uint64]bool{}, leftOut: map[string]bool{}}
	for _, o := range origins {
		p.applyChoice(o)
	}
	type original struct {
		kind     scan.Kind
		checksum uint64
	}
	excluded := map[original]bool{}
	for _, o := range origins {
		for kind, items := range o.Items {
			for _, item := range items {
				if kind == scan.Agent && o.matches(p.guard, item) {
					p.guarded[item.Checksum] = true
				}
				if p.exclude.matches(o.Name, item.Provider, item.ID) {
					excluded[original{kind, item.Checksum}] = true
				}
			}
		}
	}
	for _, o := range origins {
		gone := map[[2]string]bool{} // by path and id
		for kind, items := range o.Items {
			o.Items[kind] = slices.DeleteFunc(items, func(item *scan.Item) bool {
				if !excluded[original{kind, item.Checksum}] {
					return false
				}
				if gone[[...]string{item.Path, item.ID}], p.leftOut[strings.ToLower(item.ID)] = true, true; kind == scan.Skill {
					p.leftOut[strings.ToLower(path.Base(path.Dir(item.Path)))] = true
				}
				return true
			})
		}
		for _, found := range o.Problems {
			if found.Skipped {
				p.leftOut[strings.ToLower(found.Entry)] = true
			}
		}
		isGone := func(found problem.Problem) bool {
			return found.Entry != "" && (gone[[...]string{found.File, found.Entry}] || p.exclude.matches(o.Name, "", found.Entry))
		}
		o.Problems, o.Remarks, o.leftOut = slices.DeleteFunc(o.Problems, isGone), slices.DeleteFunc(o.Remarks, isGone), p.leftOut
	}
	return p
}

// matches knows a catalog from git by its own name too, when an earlier source has taken that.
func (o *origin) matches(m matcher, item *scan.Item) bool {
	return m.matches(o.Name, item.Provider, item.ID) || o.added.Name != "" && m.matches(o.added.Name, item.Provider, item.ID)
}

// matchesNumbered is for an entry whose id got a number in being settled, which
// applyPolicy could not know.
func (m matcher) matchesNumbered(e *Entry) bool {
	return strings.Count(e.ID, ":") == 2 && m.matches(e.Source, e.Provider, e.localID())
}

// withoutNumbered returns t less the entries that are excluded by their numbered ids.
func withoutNumbered[T listed](t table[T], kind scan.Kind, p *policy) table[T] {
	gone := map[T]bool{}
	for i, item := range t.list {
		if e := item.entry(); p.exclude.matchesNumbered(e) {
			gone[item], t.keys[i] = true, ""
			e.origin.served[kind]--
		}
	}
	t.list = slices.DeleteFunc(t.list, func(item T) bool { return gone[item] })
	t.keys = slices.DeleteFunc(t.keys, func(key string) bool { return key == "" })
	maps.DeleteFunc(t.aliases, func(_ string, item T) bool { return gone[item] })
	return t
}

// Unmatched returns a warning for each of the patterns in [Options] or in the lock file that matches nothing.
func (s *Store) Unmatched() []Problem { return s.unmatched }

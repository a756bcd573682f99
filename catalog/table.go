package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// listed is an agent, a skill or a document.
type listed interface {
	comparable
	entry() *Entry
}

func (e *Entry) entry() *Entry { return e }

// Qualified returns the id in a form that starts with the source's name. It
// goes on meaning this entry when a source of higher precedence is added.
func (e *Entry) Qualified() string {
	if strings.Contains(e.ID, ":") {
		return e.ID
	}
	return e.Source + ":" + e.ID
}

// localID is the id without its qualifiers.
func (e *Entry) localID() string { return e.ID[strings.LastIndexByte(e.ID, ':')+1:] }

// A table holds the entries of one kind under unique ids.
type table[T listed] struct {
	list    []T      // sorted by keys
	keys    []string // the ids in lower case
	aliases map[string]T
}

// newTable settles the ids of all sources' entries, in order of precedence.
// A copy of an earlier entry is given to merge, and its id becomes an alias.
func newTable[T listed](harvests []*harvest, entriesOf func(*harvest) []T, merge func(first, copied T)) table[T] {
	total := 0
	for _, h := range harvests {
		total += len(entriesOf(h))
	}
	t := table[T]{aliases: map[string]T{}}
	holders, originals, repeats := make(map[string]T, total), make(map[uint64]T, total), map[string]int{}
	for _, h := range harvests {
		for _, item := range entriesOf(h) {
			e := item.entry()
			key := strings.ToLower(e.ID)
			if first, copied := originals[e.sum]; copied {
				merge(first, item)
				for _, alias := range []string{key, e.Source + ":" + key, e.Source + ":" + slug(e.Provider) + ":" + key} {
					if _, taken := t.aliases[alias]; !taken {
						t.aliases[alias] = first
					}
				}
				continue
			}
			originals[e.sum] = item
			if holder, clash := holders[key]; clash {
				first := holder.entry()
				id := e.Source + ":" + key
				_, held := holders[id]
				if _, aliased := t.aliases[id]; held || aliased || first.Source == e.Source {
					id = e.Source + ":" + slug(e.Provider) + ":" + key
				}
				key = unused(id, holders, repeats)
				h.remark(e.Path, key, &fault{
					cause: fmt.Sprintf("the id %q is taken by %s in %s, so this one is %q", e.ID, first.Path, first.Source, key),
					mend:  "rename one of them, or name the preferred source first",
				})
				e.ID = key
			}
			holders[key] = item
		}
	}
	t.keys = make([]string, 0, len(holders))
	for key := range holders {
		t.keys = append(t.keys, key)
	}
	slices.Sort(t.keys)
	t.list = make([]T, len(t.keys))
	for i, key := range t.keys {
		t.list[i] = holders[key]
	}
	return t
}

// unused returns id, or id with the next free number.
func unused[T any](id string, holders map[string]T, repeats map[string]int) string {
	for next := id; ; next = id + "-" + strconv.Itoa(repeats[id]+1) {
		if _, taken := holders[next]; !taken {
			return next
		}
		repeats[id]++
	}
}

// get finds an entry by its id, source:id or source:plugin:id, ignoring case.
// The name that the id was made from will do too.
func (t *table[T]) get(id string) (T, bool) {
	item, ok := t.find(strings.ToLower(id))
	if ok || strings.ContainsAny(id, `/\`) || strings.Contains(id, "..") {
		return item, ok
	}
	parts := strings.SplitN(id, ":", 3)
	for i, part := range parts {
		parts[i] = slug(part)
	}
	return t.find(strings.Join(parts, ":"))
}

func (t *table[T]) find(key string) (T, bool) {
	if i, ok := slices.BinarySearch(t.keys, key); ok {
		return t.list[i], true
	}
	if source, rest, qualified := strings.Cut(key, ":"); qualified {
		provider, local, hasProvider := strings.Cut(rest, ":")
		if !hasProvider {
			local = rest
		}
		for _, shorter := range []string{local, source + ":" + local} {
			if i, ok := slices.BinarySearch(t.keys, shorter); ok {
				if e := t.list[i].entry(); e.Source == source && (!hasProvider || slug(e.Provider) == provider) {
					return t.list[i], true
				}
			}
		}
	}
	item, ok := t.aliases[key]
	return item, ok
}

func compareIDs(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

// sortByID sorts entries in place, and drops repeats.
func sortByID[T listed](entries []T) []T {
	slices.SortFunc(entries, func(a, b T) int { return compareIDs(a.entry().ID, b.entry().ID) })
	return slices.Compact(entries)
}

package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/tidy"
)

// listed is an agent, a skill or a document.
type listed interface {
	comparable
	entry() *Entry
}

// A table holds the entries of one kind under unique ids.
type table[T listed] struct {
	list    []T      // sorted by keys
	keys    []string // the ids in lower case
	aliases map[string]T
}

// newTable makes entries of all sources' items of one kind, and settles their ids
// in order of precedence. A copy of an earlier item is given to merge, if that is
// not nil, and its id becomes an alias.
func newTable[T listed](origins []*origin, kind scan.Kind, build func(Entry, *scan.Item) T, merge func(first T, o *origin, copied *scan.Item)) table[T] {
	t := table[T]{aliases: map[string]T{}}
	total := 0
	for _, o := range origins {
		total += len(o.Items[kind])
	}
	holders, originals, repeats := make(map[string]T, total), make(map[uint64]T, total), map[string]int{}
	for _, o := range origins {
		for _, item := range o.Items[kind] {
			id, key := item.ID, strings.ToLower(item.ID)
			if first, copied := originals[item.Checksum]; copied {
				if merge != nil {
					merge(first, o, item)
				}
				for _, alias := range []string{key, o.Name + ":" + key, o.Name + ":" + tidy.Slug(item.Provider) + ":" + key} {
					t.aliases[alias] = cmp.Or(t.aliases[alias], first)
				}
				continue
			}
			if holder, clash := holders[key]; clash {
				first, qualified := holder.entry(), o.Name+":"+key
				_, held := holders[qualified]
				if _, aliased := t.aliases[qualified]; held || aliased || first.origin == o {
					qualified = o.Name + ":" + tidy.Slug(item.Provider) + ":" + key
				}
				key = unused(qualified, holders, repeats)
				id = key
				taken := problem.New(fmt.Sprintf("the id %q is taken by %s in %s, so this one is %q", item.ID, first.Path, first.Source, id), "rename one of them")
				if first.origin != o {
					taken.Fix, taken.Minor = "rename one of them, or name the preferred source first", "ids that an earlier source has too"
				}
				if o.kind != kindStarter { // which is meant to give way
					o.Remark(item.Path, id, taken)
				}
			}
			built := build(Entry{
				ID: id, Name: item.Name, Summary: item.Summary, Description: item.Description, Provider: item.Provider, Source: o.Name,
				Path: item.Path, Lifecycle: item.Lifecycle, PersonOnly: item.PersonOnly, SecurityNotes: item.SecurityNotes, Harnesses: item.Harnesses,
				Keywords: item.Keywords, OfficialDocs: item.OfficialDocs, origin: o, file: item.File, format: item.Format,
			}, item)
			holders[key], originals[item.Checksum] = built, built
			o.served[kind]++
		}
	}
	t.keys, t.list = slices.AppendSeq(make([]string, 0, len(holders)), maps.Keys(holders)), make([]T, len(holders))
	slices.Sort(t.keys)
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
		parts[i] = tidy.Slug(part)
	}
	return t.find(strings.Join(parts, ":"))
}

func (t *table[T]) find(key string) (T, bool) {
	source, rest, _ := strings.Cut(key, ":")
	provider, local, hasProvider := strings.Cut(rest, ":")
	if !hasProvider {
		local = rest
	}
	for _, id := range []string{key, local, source + ":" + local} {
		if i, ok := slices.BinarySearch(t.keys, id); ok {
			if e := t.list[i].entry(); id == key || e.Source == source && (!hasProvider || tidy.Slug(e.Provider) == provider) {
				return t.list[i], true
			}
		}
	}
	item, ok := t.aliases[key]
	return item, ok
}

func (t *table[T]) entries() (entries []*Entry) {
	for _, item := range t.list {
		entries = append(entries, item.entry())
	}
	return entries
}

func compareIDs(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

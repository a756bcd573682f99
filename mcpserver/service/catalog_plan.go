package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"roster/catalog"
	"roster/mcpserver/internal/render"
	"roster/workspace/remote"
)

// A CatalogPlan is a change to the catalogs from git that is fetched and not yet
// served. Other such changes wait until it is closed. Its text is not cleaned.
type CatalogPlan struct {
	Preview string   // what would change, by catalog and entry; "" if nothing would
	Notes   []string // what else a person should know
	Failed  error    // the catalogs that were left as they are

	change        *remote.Change
	next          []remote.Catalog
	before, after *catalog.Store
	consent       consent
	outcome       string
}

// consent says when a plan may be applied without a yes.
type consent int

const (
	consentNeeded    consent = iota // it changes prompts that are in use, or adds what a file chose
	consentIfPresent                // the command named it; a person who is there is still asked
	consentGiven
)

// plan opens a change, and lets edit set the plan's next catalogs.
func (c Catalogs) plan(ctx context.Context, edit func(*CatalogPlan) error) (*CatalogPlan, error) {
	change, err := c.Store.Begin(ctx, c.Options.Environ, func() { c.Progress("Waiting for another 'roster catalog' command") })
	if err != nil {
		return nil, err
	}
	load := loaderFor(c.Options)
	p := &CatalogPlan{change: change, next: slices.Clone(change.Before), before: load(change.Before)}
	if err := edit(p); err != nil {
		p.Close()
		return nil, err
	}
	c.Progress("Comparing")
	p.after = load(p.next)
	p.describe()
	return p, nil
}

var errNoCatalog = errors.New("no catalog has been added; 'roster catalog add OWNER/REPO' adds one")

// index returns the place of a catalog among the plan's.
func (p *CatalogPlan) index(name string) (int, error) {
	names := render.Each(p.next, func(c remote.Catalog) string { return c.Name })
	if i := slices.Index(names, strings.ToLower(name)); i >= 0 {
		return i, nil
	}
	if len(names) == 0 {
		return 0, errNoCatalog
	}
	return 0, errors.New("no added catalog has that name; they are: " + strings.Join(names, ", ")) // it may be an address, with a token
}

// Apply makes the change if it is agreed to, and says what came of it. The
// agreement is yes, or the answer of ask, which is nil if nobody is there.
func (p *CatalogPlan) Apply(yes bool, ask func(question string) bool) (outcome string, err error) {
	switch {
	case p.Preview == "" && p.Failed == nil:
		return "Nothing to change: it is up to date.", nil
	case p.Preview == "":
		return "Nothing was changed.", nil
	case yes || p.consent == consentGiven || ask == nil && p.consent == consentIfPresent:
	case ask == nil:
		return "Nothing was changed. To apply this, run the command again with --yes.", nil
	case !ask("Make this change?"):
		return "Nothing was changed.", nil
	}
	if err := p.change.Commit(p.next); err != nil {
		return "", err
	}
	return p.outcome, nil
}

// Close lets go of the plan, and of what it fetched if it was not applied.
func (p *CatalogPlan) Close() { p.change.Close() }

func (p *CatalogPlan) describe() {
	var preview, outcome render.Document
	var try string
	entries := compareCatalogs(p.before, p.after)
	section := func(source string, whole bool, heading string, args ...any) {
		preview.Line(heading, args...)
		entries.write(&preview, source, whole)
		delete(entries, source)
	}
	named := func(list []remote.Catalog, name string) int {
		return slices.IndexFunc(list, func(c remote.Catalog) bool { return c.Name == name })
	}
	for _, old := range p.change.Before {
		if named(p.next, old.Name) < 0 {
			section(sourceAt(p.before, old.Dir).Name, true, "Remove %s, from %s", old.Name, Pinned(old.Pin))
			outcome.Line("Removed %s.", old.Name)
		}
	}
	var order []int // where each that stays was
	for _, next := range p.next {
		i, source, verb := named(p.change.Before, next.Name), sourceAt(p.after, next.Dir), "Added"
		if i >= 0 {
			order = append(order, i)
		}
		switch {
		case i >= 0 && p.change.Before[i].Equal(next.Pin) && p.change.Before[i].Dir != next.Dir && p.change.Before[i].Installed():
			section(source.Name, false, "Restore %s, whose stored files may be damaged, from %s", next.Name, Pinned(next.Pin))
			verb = "Restored"
		case i < 0 || p.change.Before[i].Equal(next.Pin) && p.change.Before[i].Dir != next.Dir:
			section(source.Name, true, "Add %s, from %s", next.Name, Pinned(next.Pin))
			if try == "" {
				try = searchToTry(p.after, source.Name)
			}
		case !p.change.Before[i].Equal(next.Pin):
			section(source.Name, false, "Update %s\n  from %s\n  to   %s", next.Name, Pinned(p.change.Before[i].Pin), Pinned(next.Pin))
			verb = "Updated"
		default:
			continue
		}
		outcome.Line("%s %s: %s, %s.", verb, next.Name, render.Count(source.Agents, "agent"), render.Count(source.Skills, "skill"))
		p.noteLosses(next, source)
	}
	if !slices.IsSorted(order) {
		names := strings.Join(render.Each(p.next, func(c remote.Catalog) string { return c.Name }), ", ")
		preview.Line("Put the catalogs in this order: %s", names)
		outcome.Line("The order is now: %s.", names)
	}
	for _, source := range p.after.Sources() { // ids and copies tie the sources together
		if preview.Len() > 0 && len(entries[source.Name]) > 0 && source.Kind != "starter" {
			section(source.Name, false, "As a result, in %s", source.Name)
		}
	}
	for _, idle := range p.after.Unmatched() { // as when a guarded agent comes back under another name
		if !slices.Contains(p.before.Unmatched(), idle) {
			p.Notes = append(p.Notes, fmt.Sprintf("After this, in the %s's %s, %s.", ownerOf(idle), idle.Entry, idle.Cause))
		}
	}
	if slices.EqualFunc(p.change.Before, p.next, func(old, next remote.Catalog) bool { return old.Equal(next.Pin) && old.Installed() }) {
		p.consent = consentGiven // it only restores what was agreed to
	}
	p.Preview, p.outcome = preview.String(), outcome.String()+try
}

// ownerOf says whose pattern matches nothing.
func ownerOf(idle catalog.Problem) string {
	if idle.Entry == "only" || idle.Entry == "guard" {
		return "catalog " + idle.Source
	}
	return idle.Source
}

// noteLosses says what of a repository is not served.
func (p *CatalogPlan) noteLosses(next remote.Catalog, source catalog.Source) {
	if len(next.LeftOut) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Left out of %s: %s.", next.Name, someOf(next.LeftOut)))
	}
	unloaded := slices.DeleteFunc(skipped(p.after.Problems()), func(problem catalog.Problem) bool { return problem.Source != source.Name })
	if len(unloaded) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s of %s cannot be loaded; 'roster check' says why: %s.", render.Count(len(unloaded), "file"), next.Name,
			someOf(render.Each(unloaded, func(problem catalog.Problem) string { return fmt.Sprintf("%q", problem.File) }))))
	}
	if source.Agents+source.Skills == 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s adds nothing yet: earlier sources have the same files.", next.Name))
	}
}

// searchToTry returns a line with a command that finds an entry of source. Only
// letters and digits of a stranger's text go into it.
func searchToTry(store *catalog.Store, source string) string {
	words := func(e *catalog.Entry) string {
		return strings.Join(strings.FieldsFunc(localID(e), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }), " ")
	}
	for _, agent := range store.Agents() {
		if agent.Source == source {
			return "Try: roster search " + words(&agent.Entry)
		}
	}
	for _, skill := range store.Skills() {
		if skill.Source == source {
			return "Try: roster search --skills " + words(&skill.Entry)
		}
	}
	return ""
}

// someOf lists the first few items, and counts the rest.
func someOf(items []string) string {
	const shown = 10
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}

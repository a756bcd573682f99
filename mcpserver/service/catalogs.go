package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"roster/catalog"
	"roster/mcpserver/internal/render"
	"roster/workspace/remote"
)

// Catalogs adds, updates and removes catalogs from git. No tool leads here:
// a download is a command that a person types.
type Catalogs struct {
	Store    remote.Store
	Options  catalog.Options // the other sources, which ids depend on
	Progress func(doing string)
}

// An AddRequest names a repository. All but Address are optional.
type AddRequest struct {
	Address, Name, Ref, Path string
	remote.Choice
}

// Add plans a new catalog. For one that is there already, it plans an update
// to the requested ref: a new Only replaces the old one, and guards are added to the old ones.
func (c Catalogs) Add(ctx context.Context, request AddRequest) (*CatalogPlan, error) {
	address, err := remote.ParseAddress(request.Address, c.Options.WorkDir)
	if request.Name = strings.ToLower(request.Name); err == nil && request.Name != "" {
		err = remote.CheckName(request.Name)
	}
	if err == nil {
		_, err = catalog.ParsePatterns(slices.Concat(request.Only, request.Guard))
	}
	if err != nil {
		return nil, err
	}
	return c.plan(ctx, func(p *CatalogPlan) error {
		c.Progress("Asking " + address.URL)
		pin, err := p.change.Locate(ctx, address, request.Ref, request.Path)
		if err != nil {
			return err
		}
		pin.Name, pin.Choice = request.Name, request.Choice
		taken := render.Each(p.before.Sources(), func(s catalog.Source) string { return s.Name })
		i := slices.IndexFunc(p.next, func(old remote.Catalog) bool { return old.SameSource(pin) && (pin.Name == "" || pin.Name == old.Name) })
		switch {
		case i >= 0:
			pin.Name, pin.Choice = p.next[i].Name, revised(p.next[i].Choice, request.Choice)
		case pin.Name == "":
			pin.Name = pin.FreeName(taken)
		case slices.Contains(taken, pin.Name):
			return fmt.Errorf("another source is named %s; choose a different --name", pin.Name)
		}
		added, err := c.fetch(ctx, p, pin, request.Choice)
		if i >= 0 {
			p.next[i] = added
		} else {
			p.next, p.consent = append(p.next, added), consentIfPresent
		}
		if address.HasLogin() {
			p.Notes = append(p.Notes, "The login in the address is used this once and not stored. Updates need one in git's credential helper.")
		}
		if strings.HasPrefix(pin.URL, "file:") {
			p.Notes = append(p.Notes, "The address is a path of this machine, so the lock file installs it only where that path exists.")
		}
		return err
	})
}

func revised(old, typed remote.Choice) remote.Choice {
	if len(typed.Only) == 0 {
		typed.Only = old.Only
	}
	isOld := func(pattern string) bool { return slices.Contains(old.Guard, pattern) }
	typed.Guard = slices.Concat(old.Guard, slices.DeleteFunc(slices.Clone(typed.Guard), isOld))
	return typed
}

// Update plans to move one catalog, or with no name each, to where its ref is now.
// One that fails stays as it is, and is in the plan's Failed.
func (c Catalogs) Update(ctx context.Context, name string) (*CatalogPlan, error) {
	return c.plan(ctx, func(p *CatalogPlan) error {
		if _, err := p.index(name); err != nil && (name != "" || len(p.next) == 0) {
			return err
		}
		for i, old := range p.next {
			if name != "" && !strings.EqualFold(name, old.Name) {
				continue
			}
			c.Progress("Asking " + old.URL)
			pin, err := p.change.Locate(ctx, remote.Address{URL: old.URL}, old.Ref, old.Path)
			var updated remote.Catalog
			if pin.Name, pin.Choice = old.Name, old.Choice; err == nil {
				updated, err = c.fetch(ctx, p, pin, remote.Choice{})
			}
			if err != nil {
				p.Failed = errors.Join(p.Failed, fmt.Errorf("%s was not updated: %w", old.Name, err))
			} else {
				p.next[i] = updated
			}
		}
		return context.Cause(ctx)
	})
}

// Remove plans to take a catalog away. It needs no git.
func (c Catalogs) Remove(ctx context.Context, name string) (*CatalogPlan, error) {
	return c.plan(ctx, func(p *CatalogPlan) error {
		i, err := p.index(name)
		if err == nil {
			p.next, p.consent = slices.Delete(p.next, i, i+1), consentGiven
		}
		return err
	})
}

// Sync plans to have exactly the catalogs of a lock file, in its order.
func (c Catalogs) Sync(ctx context.Context, file string) (*CatalogPlan, error) {
	if strings.Contains(file, "://") { // not repeated, since it may hold a token
		return nil, errors.New("sync takes a lock file on this machine; for a repository, use 'roster catalog add'")
	}
	return c.plan(ctx, func(p *CatalogPlan) error {
		pins, err := remote.ReadLock(file) // only now: it may be our own, which another command was changing
		if errors.Is(err, fs.ErrNotExist) && file == c.Store.LockFile {
			return errNoCatalog
		} else if err != nil {
			return err
		}
		p.next = make([]remote.Catalog, len(pins))
		for i, pin := range pins {
			if p.next[i], err = c.fetch(ctx, p, pin, remote.Choice{}); err != nil {
				return fmt.Errorf("catalog %s: %w", pin.Name, err)
			}
		}
		return nil
	})
}

// fetch refuses a commit in which nothing loads, or in which one of the patterns that
// a person has just typed matches nothing.
func (c Catalogs) fetch(ctx context.Context, p *CatalogPlan, pin remote.Pin, typed remote.Choice) (remote.Catalog, error) {
	c.Progress("Fetching " + pin.URL)
	fetched, err := p.change.Fetch(ctx, pin)
	if err != nil {
		return fetched, err
	}
	alone := loaderFor(catalog.Options{})([]remote.Catalog{fetched}) // among others, copies would not count
	for _, idle := range alone.Unmatched() {
		for _, pattern := range slices.Concat(typed.Only, typed.Guard) {
			if strings.Contains(idle.Cause, strconv.Quote(pattern)) {
				return fetched, fmt.Errorf("--%s: %s; %s", idle.Entry, idle.Cause, patternAdvice(fetched, pattern))
			}
		}
	}
	if source := sourceAt(alone, fetched.Dir); source.Agents+source.Skills > 0 {
		return fetched, nil
	}
	cause := Pinned(pin) + " holds no agent or skill"
	if skipped := skipped(alone.Problems()); len(skipped) > 0 {
		cause += " that loads: " + firstFew(skipped)
	}
	if len(fetched.LeftOut) > 0 {
		cause += "; left out: " + someOf(fetched.LeftOut)
	}
	return fetched, errors.New(cause)
}

// patternAdvice names the agents that an idle pattern may have meant. A person cannot
// list a catalog's ids before adding it, and they need not be its files' names.
func patternAdvice(c remote.Catalog, pattern string) string {
	c.Choice = remote.Choice{}
	whole, part := loaderFor(catalog.Options{})([]remote.Catalog{c}), strings.ToLower(strings.Trim(pattern, "*"))
	var ids []string
	for _, agent := range whole.Agents() {
		if url, _ := agent.Origin(); url != "" && strings.Contains(strings.ToLower(agent.ID), part) {
			ids = append(ids, agent.ID)
		}
	}
	switch {
	case slices.Contains(ids, pattern):
		return "--only leaves that agent out"
	case len(ids) > 0:
		return "these ids contain it: " + someOf(ids)
	}
	return "write an id, or " + c.Name + ":PROVIDER:ID, with * for any characters"
}

// loaderFor returns a function that loads the sources of options, and then
// added. A second call reads only the files that are new to it.
func loaderFor(options catalog.Options) func(added []remote.Catalog) *catalog.Store {
	var current []remote.Catalog
	options.Added = func() ([]remote.Catalog, error) { return current, nil }
	loader := catalog.NewLoader(options)
	return func(added []remote.Catalog) *catalog.Store {
		current = added
		return loader.Load()
	}
}

// An AddedCatalog is a catalog from git, and what it adds to the sources before it.
type AddedCatalog struct {
	remote.Catalog
	Agents, Skills int
}

// List returns the catalogs in order of precedence.
func (c Catalogs) List() ([]AddedCatalog, error) {
	added, err := c.Store.Follow()()
	if len(added) == 0 {
		return nil, err
	}
	store := loaderFor(c.Options)(added)
	return render.Each(added, func(a remote.Catalog) AddedCatalog {
		source := sourceAt(store, a.Dir)
		return AddedCatalog{a, source.Agents, source.Skills}
	}), err
}

func sourceAt(store *catalog.Store, dir string) catalog.Source {
	for _, source := range slices.Backward(store.Sources()) {
		if source.Dir == dir {
			return source
		}
	}
	return catalog.Source{}
}

// Pinned says where a catalog is from.
func Pinned(p remote.Pin) string {
	text := p.URL
	if p.Path != "" {
		text += ", folder " + p.Path + ","
	}
	if text += " at " + p.ShortCommit(); p.Ref != "" && p.Ref != p.Commit {
		text += " (" + p.Ref + ")"
	}
	if len(p.Only) > 0 {
		text += "; only " + someOf(p.Only)
	}
	if len(p.Guard) > 0 {
		text += "; guard " + strings.Join(p.Guard, ", ")
	}
	return text
}

// An Origin is where an entry of a catalog from git came from.
type Origin struct {
	URL    string `json:"url"`
	Commit string `json:"commit"`
}

func originOf(entry *catalog.Entry) *Origin {
	if url, commit := entry.Origin(); url != "" {
		return &Origin{url, commit}
	}
	return nil
}

// String is "" for nil.
func (o *Origin) String() string {
	if o == nil {
		return ""
	}
	return o.URL + " at " + o.Commit
}

package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/tidy"
)

// A Store is one snapshot of the sources. It never changes, so it is safe for
// concurrent use; callers must not change what it returns either.
//
// Lists are sorted by id, ignoring case. Ids and filters match ignoring case,
// and "source:id" resolves for every entry.
type Store struct {
	agents     table[*Agent]
	skills     table[*Skill]
	rules      table[*Document]
	references table[*Document]
	roles      []*Role
	providers  []Count
	harnesses  []Count
	origins    []*origin
	problems   []Problem
	unmatched  []Problem

	// Links through a plugin are worked out on demand, since there may be agents × skills of them.
	pluginAgents map[*scan.Plugin][]*Agent
	pluginSkills map[*scan.Plugin][]*Skill
	copies       map[*Agent][]*origin // later VFA catalogs that have the same agent, and may guard it
}

func newStore(origins []*origin, options Options) *Store {
	s := &Store{origins: origins, copies: map[*Agent][]*origin{}}
	tellSkillsApart(origins)
	policy := applyPolicy(origins, options)
	lists := sharedLists{}
	newAgent := func(e Entry, item *scan.Item) *Agent {
		a := lists.newAgent(e, item)
		a.Guarded = policy.guard.matchesNumbered(&e) || policy.guarded[item.Checksum] || a.Guarded
		return a
	}
	s.agents = newTable(origins, scan.Agent, newAgent, func(first *Agent, o *origin, item *scan.Item) {
		first.Harnesses, first.plugins = tidy.Union(first.Harnesses, item.Harnesses...), tidy.Union(first.plugins, item.Plugins...)
		first.Guarded, first.ReadOnly, first.NoShell = first.Guarded || item.Guarded, first.ReadOnly || item.ReadOnly, first.NoShell || item.NoShell
		if o.kind == kindVFA {
			s.copies[first] = append(s.copies[first], o)
		}
	})
	s.skills = newTable(origins, scan.Skill, newSkill, mergeSkill)
	s.rules, s.references = newTable(origins, scan.Rule, newDocument, nil), newTable(origins, scan.Reference, newDocument, nil)
	s.agents, s.skills = withoutNumbered(s.agents, scan.Agent, policy), withoutNumbered(s.skills, scan.Skill, policy)
	s.unmatched = slices.Concat(policy.guard.unmatched(configuration, "guarded", "agent"), policy.exclude.unmatched(configuration, "exclude", "entry"), policy.unmatched)
	s.addRoles()
	s.linkSkills()
	s.providers = s.countBy(func(e *Entry) []string { return []string{e.Provider} })
	s.harnesses = s.countBy(func(e *Entry) []string { return e.Harnesses })
	for _, o := range origins {
		o.Items, o.leftOut = nil, nil
		for _, p := range problem.Sorted(o.Problems) {
			s.problems = append(s.problems, Problem(p))
		}
	}
	return s
}

// sharedLists gives agents with equal lists the same slice.
type sharedLists map[tidy.Names][]string

func (lists sharedLists) of(names tidy.Names) []string {
	if lists[names] == nil {
		lists[names] = names.List()
	}
	return lists[names]
}

func (lists sharedLists) newAgent(e Entry, item *scan.Item) *Agent {
	a := &Agent{
		Entry: e, Guarded: item.Guarded, ReadOnly: item.ReadOnly, NoShell: item.NoShell, Model: item.Model,
		Tools: lists.of(item.Tools), Limits: item.Limits, ignored: item.Ignored, unlinked: item.Skills, plugins: item.Plugins,
	}
	id := strings.ToLower(item.ID)
	if a.Router = strings.HasSuffix(id, "-maestro-agent"); item.ByConvention {
		a.unlinked = append(slices.Clip(a.unlinked), format.SkillRef{Name: strings.TrimSuffix(id, "-agent"), Kind: format.Convention})
	}
	return a
}

func newSkill(e Entry, item *scan.Item) *Skill {
	return &Skill{Entry: e, folder: item.Folder, plugins: item.Plugins}
}

func mergeSkill(first *Skill, _ *origin, copied *scan.Item) {
	first.plugins = tidy.Union(first.plugins, copied.Plugins...)
}

func newDocument(e Entry, item *scan.Item) *Document {
	d := &Document{Entry: e}
	for _, detail := range item.Details {
		d.Details = append(d.Details, Detail{detail[0], detail[1]})
	}
	return d
}

// countBy counts the agents and skills that have each name, ignoring case.
func (s *Store) countBy(names func(*Entry) []string) []Count {
	counts := map[string]Count{}
	add := func(e *Entry, agents, skills int) {
		for _, name := range names(e) {
			old := counts[strings.ToLower(name)]
			counts[strings.ToLower(name)] = Count{cmp.Or(old.Name, name), old.Agents + agents, old.Skills + skills}
		}
	}
	for _, agent := range s.agents.list {
		add(&agent.Entry, 1, 0)
	}
	for _, skill := range s.skills.list {
		add(&skill.Entry, 0, 1)
	}
	return slices.SortedFunc(maps.Values(counts), func(a, b Count) int { return compareIDs(a.Name, b.Name) })
}

// Agents returns every agent.
func (s *Store) Agents() []*Agent { return s.agents.list }

// Agent returns the agent with this id.
func (s *Store) Agent(id string) (*Agent, bool) { return s.agents.get(id) }

// Skills returns every skill.
func (s *Store) Skills() []*Skill { return s.skills.list }

// Skill returns the skill with this id.
func (s *Store) Skill(id string) (*Skill, bool) { return s.skills.get(id) }

// Rules returns every rule.
func (s *Store) Rules() []*Document { return s.rules.list }

// Rule returns the rule with this id.
func (s *Store) Rule(id string) (*Document, bool) { return s.rules.get(id) }

// MCPReferences returns every description of an MCP server.
func (s *Store) MCPReferences() []*Document { return s.references.list }

// MCPReference returns the description of an MCP server with this id.
func (s *Store) MCPReference(id string) (*Document, bool) { return s.references.get(id) }

// Providers counts the entries of each provider, sorted by name.
func (s *Store) Providers() []Count { return s.providers }

// Harnesses counts the entries written for each host, sorted by name.
func (s *Store) Harnesses() []Count { return s.harnesses }

// Sources returns the sources in order of precedence, including any that could not be read.
func (s *Store) Sources() (sources []Source) {
	for _, o := range s.origins {
		source := Source{o.Name, o.kind, o.Dir, o.served[scan.Agent], o.served[scan.Skill]}
		if o.kind != kindStarter || source.Agents+source.Skills > 0 { // else it is excluded
			sources = append(sources, source)
		}
	}
	return sources
}

// Problems returns what went wrong in loading, by source and then by file.
// [Store.Check] finds more.
func (s *Store) Problems() []Problem { return s.problems }

// OnlyStarter reports whether the built-in agents are the only ones.
func (s *Store) OnlyStarter() bool {
	return len(s.agents.list) > 0 && !slices.ContainsFunc(s.origins, func(o *origin) bool { return o.kind != kindStarter && o.served[scan.Agent] > 0 })
}

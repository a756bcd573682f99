package service

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"roster/catalog"
	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/search"
)

const (
	maxQueryBytes = 16 << 10
	defaultLimit  = 5  // of the hits for a query
	listLimit     = 10 // of a listing
	maxLimit      = 50
	maxWordBytes  = 32 // of a word of the query that is shown again
)

// A SearchRequest asks for one page of agents or skills. Its filters intersect.
type SearchRequest struct {
	Query                     string // empty lists all that the filters leave
	Provider, Harness, Source string
	Role, Skill               string // for agents only
	Limit, Offset             int
	ForPerson                 bool // word the hint for a terminal, which has commands in place of tools
}

// AgentParams declares the arguments of a search for agents.
func (r *SearchRequest) AgentParams() []params.Param {
	return r.params(`In English, a job title and then the work in that trade's terms, not the user's own words: `+
		`for "the site is down", "incident responder: diagnose a production outage". Or part of an id`,
		params.Param{Name: "role", Value: &r.Role, Description: "Only agents of this role"},
		params.Param{Name: "skill", Value: &r.Skill, Description: "Only agents linked to this skill id"})
}

// SkillParams declares the arguments of a search for skills.
func (r *SearchRequest) SkillParams() []params.Param {
	return r.params(`In English, the work and its technology, such as "write a postgres migration". Or part of an id`)
}

func (r *SearchRequest) params(aboutQuery string, filters ...params.Param) []params.Param {
	return slices.Concat([]params.Param{
		{Name: "query", Value: &r.Query, Kind: params.Text, Max: maxQueryBytes, Description: aboutQuery},
		{Name: "provider", Value: &r.Provider, Description: "Only this provider, plugin or category"},
		{Name: "harness", Value: &r.Harness, Description: "Only those written for this host, such as claude-code"},
		{Name: "source", Value: &r.Source, Description: "Only this source, such as project or user"},
	}, filters, []params.Param{
		{Name: "limit", Value: &r.Limit, Min: 1, Max: maxLimit, Description: "Results per page; 5 for a query, else 10"},
		OffsetParam(&r.Offset),
	})
}

// A SearchResult is one page of hits, best first. Without a query it has no
// mode and no fit.
type SearchResult struct {
	Mode         string       `json:"mode,omitempty"`    // "words" or "meaning"
	Fit          string       `json:"fit,omitempty"`     // "good", "unsure" or "weak"
	ReadAs       string       `json:"read_as,omitempty"` // the phrasebook's job that was searched for too
	UnknownWords []string     `json:"unknown_words"`
	Corrections  []Correction `json:"corrections"`
	Total        int          `json:"total"`
	Results      []Hit        `json:"results"`
	NextOffset   *int         `json:"next_offset,omitempty"`
	Hint         string       `json:"hint,omitempty"`
}

// A Correction is a word that no entry has, and the word that was searched for it.
type Correction struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// InDoubt reports whether the hits may not be for what was asked. The hint then
// says so, and should be read first.
func (r SearchResult) InDoubt() bool { return r.Fit != "" && r.Fit != search.Good.String() }

// AboutWords tells of the job, the unknown words and the corrections, if there are any.
func (r SearchResult) AboutWords() string {
	var sentences []string
	if r.ReadAs != "" {
		sentences = append(sentences, `Read as "`+r.ReadAs+`".`)
	}
	if len(r.UnknownWords) > 0 {
		sentences = append(sentences, "Unknown words: "+strings.Join(r.UnknownWords, ", ")+".")
	}
	if len(r.Corrections) > 0 {
		each := render.Each(r.Corrections, func(c Correction) string { return c.From + " as " + c.To })
		sentences = append(sentences, "Read as typos: "+strings.Join(each, ", ")+".")
	}
	return strings.Join(sentences, " ")
}

// SearchAgents finds agents.
func (s *Service) SearchAgents(in SearchRequest) (SearchResult, error) {
	if err := params.Check(in.AgentParams()...); err != nil {
		return SearchResult{}, err
	}
	snap := s.library.current()
	return s.search(snap, snap.agents, snap.skills, in)
}

// SearchSkills finds skills.
func (s *Service) SearchSkills(in SearchRequest) (SearchResult, error) {
	if err := params.Check(in.SkillParams()...); err != nil {
		return SearchResult{}, err
	}
	snap := s.library.current()
	in.Role, in.Skill = "", ""
	return s.search(snap, snap.skills, snap.agents, in)
}

func (s *Service) search(snap *snapshot, own, other *pool, in SearchRequest) (SearchResult, error) {
	only, err := snap.filtersOf(in)
	if err != nil {
		return SearchResult{}, err
	}
	if own.size == 0 && len(skipped(snap.Problems())) > 0 {
		return SearchResult{}, fmt.Errorf("no %s is loaded, and loading skipped this: %s", own.noun, firstFew(skipped(snap.Problems())))
	}
	out := SearchResult{UnknownWords: []string{}, Corrections: []Correction{}}
	hint := searchHint{snap: snap, pool: own, request: in, filtered: len(only) > 0, library: s.library}
	var page []found
	if in.Query == "" {
		page, out.Total = own.list(only, in.Offset, cmp.Or(in.Limit, listLimit))
	} else {
		question := s.library.newQuestion(in.Query, only)
		hint.answer = question.ask(own, in.Offset, cmp.Or(in.Limit, defaultLimit))
		page = own.pageOf(hint.answer.Hits)
		s.describe(&out, hint.answer)
		if out.InDoubt() && in.Role == "" && in.Skill == "" {
			if second := question.ask(other, 0, 1).Hits; len(second) > 0 && second[0].Fit == search.Good {
				hint.otherKind = other.pageOf(second)[0].ID
			}
		}
	}
	if end := in.Offset + len(page); end < out.Total {
		out.NextOffset = &end
	}
	out.Hint = hint.about(out)
	out.Results = s.hitsOf(page, len(out.Hint)+len(out.AboutWords()))
	return out, nil
}

func (s *Service) describe(out *SearchResult, result answer) {
	short := func(word string) string { return s.shorten(word, maxWordBytes) }
	out.Mode, out.Fit, out.ReadAs, out.Total = "words", result.Fit.String(), result.ReadAs, result.Total
	if result.byMeaning {
		out.Mode = "meaning"
	}
	out.UnknownWords = render.Each(result.UnknownWords, short)
	out.Corrections = render.Each(result.Corrections, func(c search.Correction) Correction { return Correction{short(c.From), short(c.To)} })
}

// filters all have to agree.
type filters []func(*catalog.Entry) bool

func (f filters) keep(entry *catalog.Entry) bool {
	for _, keep := range f {
		if !keep(entry) {
			return false
		}
	}
	return true
}

func (s *snapshot) filtersOf(in SearchRequest) (f filters, err error) {
	among := func(agents []*catalog.Agent) {
		members := make(map[*catalog.Entry]bool, len(agents))
		for _, agent := range agents {
			members[&agent.Entry] = true
		}
		f = append(f, func(e *catalog.Entry) bool { return members[e] })
	}
	if in.Role != "" {
		role, err := s.role(in.Role)
		if err != nil {
			return nil, err
		}
		among(s.AgentsForRole(role.ID))
	}
	if in.Skill != "" {
		skill, err := s.skill(in.Skill)
		if err != nil {
			return nil, err
		}
		among(s.AgentsWithSkill(skill.ID))
	}
	if in.Provider != "" {
		if err := s.checkCounted("provider", "providers", in.Provider, s.Providers()); err != nil {
			return nil, err
		}
		f = append(f, func(e *catalog.Entry) bool { return strings.EqualFold(e.Provider, in.Provider) })
	}
	if in.Harness != "" {
		if err := s.checkCounted("harness", "harnesses", in.Harness, s.Harnesses()); err != nil {
			return nil, err
		}
		f = append(f, func(e *catalog.Entry) bool { return containsFold(e.Harnesses, in.Harness) })
	}
	if in.Source != "" {
		if names := sourceNames(s.Sources()); !containsFold(names, in.Source) {
			return nil, s.unknownOfKind("source", "sources", in.Source, names)
		}
		f = append(f, func(e *catalog.Entry) bool { return strings.EqualFold(e.Source, in.Source) })
	}
	return f, nil
}

func sourceNames(sources []catalog.Source) []string {
	return render.Each(sources, func(source catalog.Source) string { return source.Name })
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

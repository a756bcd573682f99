package mcpserver

import (
	"fmt"
	"slices"
	"strings"

	"roster/catalog"
	"roster/search"
)

const (
	defaultLimit = 10
	maxLimit     = 50

	// hitBytes is one result's share of the text, so that a default page and
	// its few closing lines stay within 4 KB. The summary gets what is left.
	hitBytes        = 350
	maxSummaryBytes = 220
	minSummaryBytes = 40
	maxNameBytes    = 60
	maxMatchedBytes = 64
)

// The parameters that both searches take.
var (
	providerParam = param{name: "provider", description: "Only this provider, plugin or category"}
	harnessParam  = param{name: "harness", description: "Only those written for this host, such as claude-code"}
	limitParam    = param{name: "limit", kind: integerParam, min: 1, max: maxLimit, preset: defaultLimit, description: "Results per page"}
)

type searchInput struct {
	Query    string `json:"query"`
	Provider string `json:"provider"`
	Harness  string `json:"harness"`
	Limit    int    `json:"limit"`
	Offset   int    `json:"offset"`
}

type searchOutput struct {
	Total      int         `json:"total"`
	Results    []searchHit `json:"results"`
	NextOffset *int        `json:"next_offset,omitempty"`
	Hint       string      `json:"hint,omitempty"`

	noun   string // "agent" or "skill"
	offset int
}

type searchHit struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Summary  string   `json:"summary"`
	Provider string   `json:"provider"`
	Source   string   `json:"source"`
	Guarded  bool     `json:"guarded"`
	Matched  []string `json:"matched"`
}

// searchable is the agents or the skills of a snapshot.
type searchable struct {
	noun  string
	size  int
	index func() *search.Index
	entry func(doc int) (entry *catalog.Entry, guarded bool)
	keep  []func(doc int) bool // filters, which all have to agree
}

func (s *Server) search(snap *snapshot, in searchInput, pool searchable) (searchOutput, error) {
	if skipped := snap.skipped(); pool.size == 0 && len(skipped) > 0 {
		return searchOutput{}, fmt.Errorf("no %s is loaded, and loading skipped this: %s", pool.noun, firstFew(skipped))
	}
	if err := pool.filterBy(snap, in); err != nil {
		return searchOutput{}, err
	}
	hits, total := pool.find(in)
	out := searchOutput{Total: total, noun: pool.noun, offset: in.Offset, Hint: starterHint(snap)}
	out.Results = each(hits, func(hit search.Hit) searchHit {
		entry, guarded := pool.entry(hit.Doc)
		return s.hitOf(entry, guarded, hit.Matched)
	})
	switch end := in.Offset + len(hits); {
	case end < total:
		out.NextOffset = &end
	case len(hits) > 0:
	case total > 0:
		out.Hint = fmt.Sprintf("offset %d is past the last result.", in.Offset)
	case pool.size == 0:
		out.Hint = fmt.Sprintf("The catalog has %s and %s.", count(len(snap.Agents()), "agent"), count(len(snap.Skills()), "skill"))
	case len(pool.keep) > 0:
		out.Hint = "Nothing is left by these filters. Drop one, or use other words."
	default:
		out.Hint = strings.TrimSpace("Try other words: name the technology and the job. A search with no words lists all there is. " + out.Hint)
	}
	return out, nil
}

func (p *searchable) filterBy(snap *snapshot, in searchInput) error {
	if in.Provider != "" {
		if err := snap.checkCounted("provider", "providers", in.Provider, snap.Providers()); err != nil {
			return err
		}
		p.keep = append(p.keep, func(doc int) bool {
			entry, _ := p.entry(doc)
			return strings.EqualFold(entry.Provider, in.Provider)
		})
	}
	if in.Harness != "" {
		if err := snap.checkCounted("harness", "harnesses", in.Harness, snap.Harnesses()); err != nil {
			return err
		}
		p.keep = append(p.keep, func(doc int) bool {
			entry, _ := p.entry(doc)
			return slices.ContainsFunc(entry.Harnesses, func(h string) bool { return strings.EqualFold(h, in.Harness) })
		})
	}
	return nil
}

func (p *searchable) keeps(doc int) bool {
	for _, keep := range p.keep {
		if !keep(doc) {
			return false
		}
	}
	return true
}

// find ranks by the query, or without one lists by id.
func (p *searchable) find(in searchInput) (hits []search.Hit, total int) {
	if in.Query != "" {
		query := search.Query{Text: in.Query, Offset: in.Offset, Limit: in.Limit}
		if len(p.keep) > 0 {
			query.Keep = p.keeps
		}
		return p.index().Search(query)
	}
	for doc := range p.size {
		if p.keeps(doc) {
			if total++; total > in.Offset && len(hits) < in.Limit {
				hits = append(hits, search.Hit{Doc: doc})
			}
		}
	}
	return hits, total
}

func (s *Server) hitOf(entry *catalog.Entry, guarded bool, matched []string) searchHit {
	hit := searchHit{
		ID:       entry.ID,
		Name:     s.brief(entry.Name, maxNameBytes),
		Provider: entry.Provider,
		Source:   entry.Source,
		Guarded:  guarded,
		Matched:  []string{},
	}
	room := maxMatchedBytes
	for _, word := range matched {
		if room -= len(word) + len(", "); room >= 0 || len(hit.Matched) == 0 {
			hit.Matched = append(hit.Matched, s.brief(word, maxMatchedBytes))
		}
	}
	room = hitBytes - len(hit.markdown())
	hit.Summary = s.brief(entry.Summary, min(max(room, minSummaryBytes), maxSummaryBytes))
	return hit
}

func (h searchHit) markdown() string {
	var text strings.Builder
	text.WriteString("**" + h.ID + "**")
	if h.Name != h.ID {
		text.WriteString(" " + h.Name)
	}
	text.WriteString(" (" + h.Provider + "; source " + h.Source)
	if h.Guarded {
		text.WriteString("; guarded")
	}
	text.WriteString("): " + h.Summary)
	if len(h.Matched) > 0 {
		text.WriteString(" [matched: " + strings.Join(h.Matched, ", ") + "]")
	}
	return text.String()
}

func (out searchOutput) markdown() string {
	var d document
	if len(out.Results) == out.Total || len(out.Results) == 0 {
		d.line("Found %s.", count(out.Total, out.noun))
	} else {
		d.line("Found %s; these are %d to %d.", count(out.Total, out.noun), out.offset+1, out.offset+len(out.Results))
	}
	for i, hit := range out.Results {
		d.line("%d. %s", out.offset+i+1, hit.markdown())
	}
	d.continuation("search_"+out.noun+"s", out.NextOffset)
	d.paragraph(out.Hint)
	return d.String()
}

// starterHint says how to add a real catalog, while the built-in one stands in.
func starterHint(snap *snapshot) string {
	if !slices.ContainsFunc(snap.Sources(), func(source catalog.Source) bool { return source.Kind == "starter" }) {
		return ""
	}
	return "No agents of your own were found, so the starter catalog is in use. Add a collection with --catalog DIR, or put agents in ~/.claude/agents."
}

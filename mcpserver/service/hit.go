package service

import (
	"strconv"
	"strings"

	"roster/mcpserver/internal/render"
)

const (
	// pageBytes is what the hits and notes of a page of ten share, so that with
	// its numbering and its opening and closing lines it stays within 4 KB.
	pageBytes = 3750
	// hitBytes is one hit's most, so that five stay within 600 tokens, as JSON too.
	// The summary gets what is left of it.
	hitBytes        = 300
	maxSummaryBytes = 220
	minSummaryBytes = 40
	maxNameBytes    = 60
	maxMatchedBytes = 64

	variantsTextBytes = 90     // of one hit's line
	variantsPageBytes = 16_000 // of a whole page's structured content
)

// A Hit is an agent or a skill that a search found, in brief.
type Hit struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Summary  string   `json:"summary"`
	Provider string   `json:"provider"`
	Source   string   `json:"source"`
	Guarded  bool     `json:"guarded"`
	Matched  []string `json:"matched"`
	// Lacks is what the agent declares and the default runner could not give it.
	Lacks []string `json:"lacks,omitempty"`
	// Variants are the ids of its other versions. MoreVariants counts any that
	// there was no room for.
	Variants     []string `json:"variants"`
	MoreVariants int      `json:"more_variants,omitempty"`
}

// A found is a hit before it is fitted to a page.
type found struct {
	member
	matched, variants []string
}

// hitsOf fits a page of hits around notes of so many bytes.
func (s *Service) hitsOf(page []found, noteBytes int) []Hit {
	lineBytes := min(hitBytes, (pageBytes-noteBytes)/listLimit)
	return render.Each(page, func(f found) Hit {
		hit := Hit{ID: f.ID, Name: s.shorten(f.Name, maxNameBytes), Provider: f.Provider, Source: f.Source, Guarded: f.guarded}
		hit.Matched = render.Each(f.matched, func(word string) string { return s.shorten(word, maxMatchedBytes) })
		hit.Matched = leading(hit.Matched, maxMatchedBytes+len(", "))
		if f.tools != nil {
			hit.Lacks = render.Each(s.runs.Lacks(*f.tools), func(name string) string { return s.shorten(name, maxNameBytes) })
			hit.Lacks = leading(hit.Lacks, maxMatchedBytes)
		}
		hit.Variants = render.OrEmpty(leading(f.variants, variantsPageBytes/len(page)))
		hit.MoreVariants = len(f.variants) - len(hit.Variants)
		hit.Summary = s.shorten(f.Summary, min(max(lineBytes-len(hit.String()), minSummaryBytes), maxSummaryBytes))
		return hit
	})
}

// leading returns the first of items that fit in so many bytes, each with a comma and a space.
func leading(items []string, bytes int) []string {
	for i, item := range items {
		if bytes -= len(item) + len(", "); bytes < 0 {
			return items[:i]
		}
	}
	return items
}

// String returns the hit as one line of Markdown.
func (h Hit) String() string {
	var name, guarded, lacks, matched string
	if h.Name != h.ID {
		name = " " + h.Name
	}
	if h.Guarded {
		guarded = "; guarded"
	}
	if len(h.Lacks) > 0 {
		lacks = "; lacks " + strings.Join(h.Lacks, ", ")
	}
	if len(h.Matched) > 0 {
		matched = " [matched: " + strings.Join(h.Matched, ", ") + "]"
	}
	return "**" + h.ID + "**" + name + " (" + h.Provider + "; source " + h.Source + guarded + lacks + "): " + h.Summary + matched + h.aboutVariants()
}

func (h Hit) aboutVariants() string {
	named, all := leading(h.Variants, variantsTextBytes), len(h.Variants)+h.MoreVariants
	switch {
	case all == 0:
		return ""
	case len(named) == 0:
		return " [" + render.Count(all, "variant") + "]"
	case len(named) < all:
		return " [variants: " + strings.Join(named, ", ") + " and " + strconv.Itoa(all-len(named)) + " more]"
	}
	return " [variants: " + strings.Join(named, ", ") + "]"
}

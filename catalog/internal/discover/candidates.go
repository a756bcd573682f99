package discover

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/tidy"
)

// A candidate is a file that is a skill, or may be an agent.
type candidate struct {
	scan.Item             // its Provider is its category until complete
	err            error  // why it could not be read; then it has no Definition
	stem           string // the name to go by if the file gives none
	host           string
	rank           int32
	confidence     confidence
	inAgentsFolder bool
	document       bool // named as documentation is
	linked         bool
	declared       bool // its file's name or a manifest says that it is an agent
}

// confidence is how sure it is that a file is an agent.
type confidence uint8

const (
	notAgent confidence = iota
	byBody              // its name or its folder speaks against it, so it must read like the agents beside it
	unlikely            // at most a description, outside a folder of agents
	possible            // only a name and a description, which many other files have too
	certain
)

func confidenceOf(signs format.Signs, f *format.Format, name fileName, in *folder) confidence {
	identified, agentKey := signs.All(format.HasName|format.HasDescription), signs.All(format.HasAgentKey)
	prompt, open := signs.All(format.HasPrompt), in.zone == zoneOpen
	switch {
	case !f.Prose:
		if prompt && agentKey && signs.All(format.HasName) || !open && (prompt || agentKey) && (!name.document || identified) {
			return certain
		}
	case name.explicit:
		return certain
	case name.document:
		if identified && (!open || agentKey) && !strings.Contains(strings.ToLower(name.stem), "template") {
			return certain
		}
		if name.acronym {
			return byBody
		}
	case identified && (!open || agentKey):
		return certain
	case signs.All(format.HasForeignKey) && (in.zone != zoneAgents || in.host == ""):
	case in.zone == zoneAgents, agentKey && signs.All(format.HasDescription), identified && (prompt || signs.All(format.HasStyleKey)):
		return certain
	case identified:
		return possible
	case signs.All(format.HasHeader) && !signs.All(format.HasDescription) || !open:
		return byBody
	default:
		return unlikely
	}
	return notAgent
}

// decide turns the skills, and the candidates that are agents, into items.
func (w *walk) decide() {
	w.sortCandidates()
	w.assignPlugins()
	neighbours := w.neighbours()
	reported := map[scan.Location]bool{} // a file may have been reached by several links
	for _, c := range w.candidates {
		if !neighbours.accept(c) {
			if why := neighbours.passedOver(c); why != nil {
				w.source.Remark(c.Path, "", why)
			}
			continue
		}
		if err := c.complete(w.source.Name); err != nil {
			if !c.linked || !reported[c.File] {
				w.source.Skip(c.Path, c.ID, err)
			}
			reported[c.File] = true
			continue
		}
		if c.Warning != nil && !reported[c.File] {
			w.source.Warn(c.Path, c.ID, c.Warning)
			reported[c.File] = true
		}
		if c.Kind == scan.Skill || !c.Disabled {
			w.source.Items[c.Kind] = append(w.source.Items[c.Kind], &c.Item)
			w.Digest.Add(scan.Checksum([...]string{w.source.Name, c.ID, c.Path, c.Provider, c.Harnesses[0]}))
		}
	}
}

// sortCandidates puts them in order of precedence, and drops those found twice.
func (w *walk) sortCandidates() {
	for _, c := range w.candidates {
		c.rank = 4 * int32(slices.IndexFunc(w.source.Places, func(p scan.Place) bool { return isUnder(c.Path, p.Path) }))
		if c.linked {
			c.rank += 2
		}
		if scan.IsHidden(c.Path) { // what a collection uses to maintain itself comes after what it publishes
			c.rank++
		}
	}
	slices.SortFunc(w.candidates, func(a, b *candidate) int {
		if order := cmp.Or(cmp.Compare(a.rank, b.rank), strings.Compare(a.Path, b.Path)); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.stem, b.stem), cmp.Compare(b.confidence, a.confidence), strings.Compare(b.Provider, a.Provider))
	})
	w.candidates = slices.CompactFunc(w.candidates, func(a, b *candidate) bool { return a.Path == b.Path && a.stem == b.stem })
}

func isUnder(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

var noFacts = &scan.Facts{}

// complete fills in the rest of c's Item, or says why it cannot be used.
func (c *candidate) complete(source string) error {
	if c.ID = tidy.Slug(c.stem); c.Definition == nil {
		return c.err
	}
	host := c.Format.HostNamed(cmp.Or(c.host, c.Dialect))
	if c.Signs.All(format.HasName) && (c.Kind == scan.Skill || !host.IDFromFile || c.ID == "") {
		c.ID = cmp.Or(tidy.Slug(c.Name), c.ID)
	}
	switch {
	case c.err != nil || c.Err != nil:
		return cmp.Or(c.err, c.Err)
	case strings.ContainsFunc(c.Path, unicode.IsControl):
		return problem.New("a control character in the file's path", "rename it")
	case c.ID == "":
		return problem.New("neither its name nor its file's has a letter or digit to make an id from", "give it a name")
	}
	if c.Name == "" {
		named := *c.Definition
		named.Name, c.Definition = tidy.Line(c.stem), &named
	}
	if !c.Format.Prose { // only then can the folder know better than the format
		host = c.Format.HostNamed("")
	}
	if c.Harnesses = format.Harnesses; c.Kind == scan.Agent { // every host reads skills
		i := slices.Index(c.Harnesses, host.Name)
		c.Harnesses = c.Harnesses[i : i+1 : i+1]
	}
	if c.PromptFile != "" {
		c.Format = format.Text
	}
	c.Facts, c.Provider = noFacts, cmp.Or(c.provider(), source)
	c.ByConvention = strings.HasSuffix(c.ID, "-agent") && (len(c.Skills) == 0 || c.Skills[0].Kind != format.Declared)
	return nil
}

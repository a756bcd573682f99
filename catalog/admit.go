package catalog

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
)

// admit decides which finds are agents, and turns them and the skills into entries.
func (w *walk) admit() {
	w.sortFinds()
	w.assignPlugins()
	company := w.company()
	reported := map[location]bool{} // a file may have been reached by several links
	for _, f := range w.finds {
		if !company.vouchesFor(f) {
			if f.standing == loose {
				w.harvest.remark(f.path, "", &fault{
					cause: "not taken for an agent: it has only a name and a description, and this source keeps its agents in folders of their own",
					mend:  "if it is an agent, move it into an agents folder or give it a tools or model key",
				})
			}
			continue
		}
		id := f.id()
		if err := f.unusable(id); err != nil {
			if !f.linked || !reported[f.file] {
				w.harvest.skip(f.path, id, err)
			}
			reported[f.file] = true
			continue
		}
		if f.def.warning != nil && !reported[f.file] {
			w.harvest.warn(f.path, id, f.def.warning)
			reported[f.file] = true
		}
		if f.isSkill() || !f.def.disabled {
			w.addEntry(f, id)
		}
	}
}

// sortFinds puts finds in order of precedence, and drops those made twice.
func (w *walk) sortFinds() {
	if starts := w.harvest.starts; len(starts) > 1 {
		for _, f := range w.finds {
			f.start = slices.IndexFunc(starts, func(s spot) bool { return isUnder(f.path, s.path) })
		}
	}
	// What a collection publishes comes before what it uses to maintain itself.
	rank := func(f *find) (n int) {
		if f.linked {
			n = 2
		}
		if isDotted(f.path) {
			n++
		}
		return n
	}
	slices.SortFunc(w.finds, func(a, b *find) int {
		if order := cmp.Or(a.start-b.start, rank(a)-rank(b), strings.Compare(a.path, b.path)); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.stem, b.stem), int(b.standing)-int(a.standing), strings.Compare(b.category, a.category))
	})
	w.finds = slices.CompactFunc(w.finds, func(a, b *find) bool { return a.path == b.path && a.stem == b.stem })
}

func isUnder(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// company is what the clear cases say about the doubtful ones.
type company struct {
	folders      map[string]*tally
	filed, loose int               // in the whole source
	prompts      map[location]bool // files that other agents use as their prompt
	namedAgents  bool              // the source's own folder is called something like "agents"
}

type tally [certain + 1]int

func (w *walk) company() *company {
	c := &company{folders: map[string]*tally{}, prompts: map[location]bool{}, namedAgents: strings.HasSuffix(w.harvest.Name, "agents")}
	for _, f := range w.finds {
		if f.isSkill() || f.err != nil {
			continue
		}
		dir := path.Dir(f.path)
		if c.folders[dir] == nil {
			c.folders[dir] = new(tally)
		}
		c.folders[dir][f.standing]++
		if f.standing == loose {
			c.loose++
		} else if f.filed && !isDotted(f.path) {
			c.filed++
		}
		if f.def.promptFile != "" {
			c.prompts[f.file] = true
		}
	}
	return c
}

func (c *company) vouchesFor(f *find) bool {
	if f.isSkill() || f.err != nil {
		return true
	}
	if c.prompts[f.file] && f.def.promptFile == "" && !f.def.signs.has(signHeader) {
		return false
	}
	dir := path.Dir(f.path)
	here := c.folders[dir]
	agentsHere := here[certain]
	if agentsHere > 0 || c.loose > c.filed || dir == "." && c.namedAgents {
		agentsHere += here[loose]
	}
	switch {
	case f.standing != bare:
		return agentsHere > 0
	case dir == ".": // where a repository keeps its documentation
		return f.def.signs.has(signPrompt) || c.namedAgents && len(c.folders) == 1
	}
	return agentsHere > here[bare] || agentsHere > 0 && f.def.signs.has(signPrompt)
}

// id follows each host's own idea of an agent's identity.
func (f *find) id() string {
	if f.def == nil {
		return slug(f.stem)
	}
	if harness := cmp.Or(f.harness, f.def.harness); !f.isSkill() && (harness == harnessCopilot || harness == harnessOpenCode) {
		return cmp.Or(slug(f.stem), slug(f.def.name))
	}
	return cmp.Or(slug(f.def.name), slug(f.stem))
}

func (f *find) unusable(id string) error {
	switch {
	case f.err != nil:
		return f.err
	case f.def.fault != nil:
		return f.def.fault
	case strings.ContainsFunc(f.path, unicode.IsControl):
		return &fault{cause: "a control character in the file's path", mend: "rename it"}
	case id == "":
		return &fault{cause: "neither its name nor its file's has a letter or digit to make an id from", mend: "give it a name"}
	}
	return nil
}

func (w *walk) addEntry(f *find, id string) {
	d, h := f.def, w.harvest
	e := Entry{
		ID: id, Name: cmp.Or(d.name, d.title, oneLine(f.stem)), Summary: d.summary, Description: d.description,
		Provider: cmp.Or(f.provider(), h.Name), Source: h.Name, Path: f.path, Lifecycle: d.lifecycle, Keywords: d.keywords,
		origin: h.origin, file: f.file, sum: f.sum, format: d.format,
	}
	if e.Name == id {
		e.ID = e.Name // share the memory
	}
	if d.promptFile != "" {
		e.format = formatText
	}
	if f.isSkill() {
		e.Harnesses = allHarnesses()
		h.skills = append(h.skills, &Skill{Entry: e, folder: f.folder, plugins: f.plugins})
	} else {
		if e.Harnesses = onlyHarness(d.harness); d.format == formatMarkdown && f.harness != "" {
			e.Harnesses = onlyHarness(f.harness)
		}
		h.agents = append(h.agents, &Agent{Entry: e, ReadOnly: d.readOnly, Router: isRouter(id), Model: d.model, wants: d.wants, plugins: f.plugins})
	}
	observe(w.scan, [...]string{h.Name, e.ID, e.Path, e.Provider, e.Harnesses[0]})
}

func isRouter(id string) bool { return strings.HasSuffix(strings.ToLower(id), "-maestro-agent") }

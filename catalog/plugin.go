package catalog

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	json "github.com/goccy/go-json"
)

// A plugin is a group of agents and skills that are installed together. Links
// through it are worked out on demand, since there may be agents × skills of them.
type plugin struct {
	name   string
	dir    string // the folder whose content it holds; "" if it holds only what it lists
	agents []*Agent
	skills []*Skill
}

// A pluginManifest is a plugin.json or a marketplace.json.
type pluginManifest struct {
	name           string
	source         string // in a marketplace, the plugin's folder
	agents, skills []string
	plugins        []pluginManifest
}

func parsePluginManifest(data []byte) (*pluginManifest, error) {
	root, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	m := pluginFrom(root)
	var market []json.RawMessage
	root.decode("plugins", &market, "a list")
	base := root.object("metadata").text("pluginRoot")
	for _, raw := range market {
		entry := asObject(raw)
		// A remote source is an object or an address, and is not ours to fetch.
		if source := entry.text("source"); source != "" && !strings.Contains(source, ":") {
			listed := pluginFrom(entry)
			if listed.source = source; !strings.HasPrefix(source, "./") || !isUnder(path.Clean(source), path.Clean(base)) {
				listed.source = path.Join(base, source)
			}
			m.plugins = append(m.plugins, listed)
		}
	}
	if root.fault != nil {
		return &m, root.fault
	}
	return &m, nil
}

func pluginFrom(o *object) pluginManifest {
	m := pluginManifest{name: o.text("name"), agents: o.list("agents"), skills: o.list("skills")}
	extensions := o.object("extensions")
	for _, key := range extensions.keys() {
		extension := extensions.object(key)
		m.agents, m.skills = append(m.agents, extension.list("agents")...), append(m.skills, extension.list("skills")...)
	}
	return m
}

// readManifests reads dir's plugin and marketplace manifests, and reports
// whether dir is a plugin.
func (w *walk) readManifests(dir spot, entries []fs.DirEntry) (isPlugin bool) {
	read := func(name string, entry fs.DirEntry) *pluginManifest {
		m, _, err := indexReader(parsePluginManifest, maxFileBytes).read(w.scan, dir.at.join(name), entry)
		if err != nil {
			w.harvest.warn(path.Join(dir.path, name), "", err)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		name = path.Join(dir.path, name)
		if m == nil || w.manifests[name] {
			return &pluginManifest{}
		}
		w.manifests[name] = true
		return m
	}
	hasMarket := false
	for _, folder := range []string{".claude-plugin", ".", ".github/plugin", ".cursor-plugin", ".codex-plugin"} {
		inside := entries
		if top, _, _ := strings.Cut(folder, "/"); top != "." {
			// A plugin's manifests for other hosts repeat the first.
			if _, ok := entryNamed(entries, top); !ok || isPlugin && dir.depth > 0 {
				continue
			}
			inside, _ = w.list(dir.at.join(folder))
		}
		if entry, ok := entryNamed(inside, "plugin.json"); ok && !isPlugin {
			name := path.Join(folder, entry.Name())
			m := read(name, entry)
			isPlugin = true
			w.addListings(w.pluginAt(dir.path, m.name), m, dir, name, ".")
		}
		if entry, ok := entryNamed(inside, "marketplace.json"); ok && !hasMarket {
			name := path.Join(folder, entry.Name())
			hasMarket = true
			w.addMarket(read(name, entry), dir, name)
		}
	}
	if dir.zone == zoneOpen && path.Base(path.Dir(dir.below)) == "plugins" {
		w.pluginAt(dir.path, "")
	}
	return isPlugin
}

func (w *walk) addMarket(market *pluginManifest, dir spot, manifest string) {
	for _, m := range market.plugins {
		source := path.Clean(m.source)
		p := &plugin{name: slug(m.name)}
		// Plugins that share the marketplace's own folder differ only in what they list.
		if source != "." || len(m.agents)+len(m.skills) == 0 {
			p = w.pluginAt(path.Join(dir.path, source), m.name)
		}
		w.addListings(p, &m, dir, manifest, source)
	}
}

// pluginAt returns the plugin in a folder. It is named after the folder, unless
// that is where a walk started, whose name may be a version or the user's choice.
func (w *walk) pluginAt(dir, name string) *plugin {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.plugins[dir] == nil {
		if !slices.ContainsFunc(w.harvest.starts, func(s spot) bool { return s.path == dir }) {
			name = path.Base(dir)
		}
		w.plugins[dir] = &plugin{name: slug(name), dir: dir}
	}
	return w.plugins[dir]
}

func (w *walk) addListings(p *plugin, m *pluginManifest, dir spot, manifest, base string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, entry := range slices.Concat(m.agents, m.skills) {
		w.listings = append(w.listings, listing{p, path.Join(dir.path, manifest), dir, base, entry, i < len(m.agents), ""})
	}
}

// assignPlugins gives each find the plugin that encloses it, then those that list it.
func (w *walk) assignPlugins() {
	if len(w.plugins)+len(w.listings) == 0 {
		return
	}
	listed := map[string][]*listing{}
	for i, l := range w.listings {
		listed[l.found] = append(listed[l.found], &w.listings[i])
	}
	for _, f := range w.finds {
		var enclosing *plugin
		for at := f.path; ; at = path.Dir(at) {
			enclosing = cmp.Or(enclosing, w.plugins[at])
			for _, l := range listed[at] {
				if l.isAgent != f.isSkill() && !slices.Contains(f.plugins, l.plugin) {
					f.plugins = append(f.plugins, l.plugin)
					observe(w.scan, [...]string{f.path, l.manifest, l.plugin.name})
				}
			}
			if at == path.Dir(at) {
				break
			}
		}
		if enclosing != nil {
			f.plugins = slices.Insert(slices.DeleteFunc(f.plugins, func(p *plugin) bool { return p == enclosing }), 0, enclosing)
		}
	}
}

// provider is the plugin folder that f is in, else its category, else a plugin
// that lists it, else the plugin that the whole source is.
func (f *find) provider() string {
	if len(f.plugins) == 0 {
		return f.category
	}
	first := f.plugins[0]
	switch {
	case first.dir == "." && len(f.plugins) > 1:
		first = f.plugins[1]
	case first.dir != "." && first.dir != "" && isUnder(f.path, first.dir):
		return first.name
	}
	return cmp.Or(f.category, first.name)
}

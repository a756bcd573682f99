package catalog

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/tidy"
	"roster/catalog/internal/vfa"
	"roster/workspace"
	"roster/workspace/remote"
)

// A plan says where one source is. Making plans is cheap, so Watch does it
// often, to notice folders that appear, vanish or are replaced.
type plan struct {
	Source
	onDisk func(place string) string
	places []workspace.Place
	infos  []fs.FileInfo // of each place, as it is now; nil if missing
	added  remote.Catalog
	// problems are those of the files that say what the source is. A plan with no places only carries them.
	problems []problem.Problem
}

const userSource = "user"

var wholeFolder = workspace.Place{Path: "."}

func planSources(o Options) []plan {
	plans := planFolders(o)
	if o.Added == nil {
		return plans
	}
	added, err := o.Added()
	for _, c := range added {
		info, _ := os.Stat(c.Dir)
		plans = append(plans, plan{
			Source: Source{Name: c.Name, Kind: kindOf(c.Dir), Dir: c.Dir},
			places: []workspace.Place{wholeFolder}, infos: []fs.FileInfo{info}, added: c,
		})
	}
	if err != nil {
		lock := plan{Source: Source{Name: "catalogs.lock", Kind: kindFolder}}
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			lock.Dir = failed.Path
		}
		log := problem.Log{}
		log.Skip(lock.Dir, "", problem.New(problem.From(err).Cause, "correct the file; catalogs from git stay as they were last read"))
		lock.problems = log.Problems
		plans = append(plans, lock)
	}
	return plans
}

func planFolders(o Options) (plans []plan) {
	user := workspace.User{Home: o.HomeDir, Environ: o.Environ}
	add := func(name, kind, dir string, places []workspace.Place, problems ...problem.Problem) {
		p := plan{Source: Source{Name: name, Kind: kind, Dir: dir}, places: places, problems: problems}
		p.onDisk = func(place string) string { return filepath.Join(dir, place) }
		if kind == kindHost && name == userSource {
			p.onDisk = user.OnDisk
		}
		for _, place := range places {
			info, _ := os.Stat(p.onDisk(place.Path))
			p.infos = append(p.infos, info)
		}
		repeats := func(q plan) bool { return kind != kindHost && (q.Dir == dir || os.SameFile(q.infos[0], p.infos[0])) }
		if len(places)+len(problems) > 0 && !slices.ContainsFunc(plans, repeats) {
			plans = append(plans, p)
		}
	}
	addCatalog := func(dir string) {
		add(cmp.Or(tidy.Slug(filepath.Base(dir)), "catalog"), kindOf(dir), dir, []workspace.Place{wholeFolder})
	}

	for _, dir := range o.Catalogs {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(o.WorkDir, dir)
		}
		abs, _ := filepath.Abs(dir)
		addCatalog(cmp.Or(abs, dir))
	}
	if len(o.Catalogs) > 0 && !o.HostFolders {
		return plans
	}
	open := workspace.OpenFolders(o.WorkDir, o.HomeDir, o.Environ, o.Roots.List()...)
	if len(open) == 0 && o.WorkDir != "" {
		open = []string{o.WorkDir} // no project, but it may be in a VFA checkout
	}
	for _, folder := range open {
		if dir, err := workspace.FindVFA(folder); err == nil {
			addCatalog(dir)
		}
		project, places := workspace.ProjectPlaces(folder, o.HomeDir)
		add("project", kindHost, project, places)
	}
	places, unread := user.Places(cmp.Or(open...))
	log := problem.Log{}
	for _, failed := range unread {
		log.Warn(failed.Path, "", problem.New(problem.From(failed.Err).Cause+", so it cannot say which Claude Code plugins are on",
			"correct the file; until then, a plugin that it turns off may be served"))
	}
	add(userSource, kindHost, o.HomeDir, places, log.Problems...)
	return plans
}

func kindOf(dir string) string {
	if _, err := os.Lstat(filepath.Join(dir, vfa.AgentIndex)); err == nil {
		return kindVFA
	}
	return kindFolder
}

// same reports whether two plans name the very same folders and unchanged files.
func (p plan) same(q plan) bool {
	return p.Source == q.Source && p.added.Equal(q.added.Pin) && slices.Equal(p.problems, q.problems) && slices.Equal(p.places, q.places) && slices.EqualFunc(p.infos, q.infos, func(a, b fs.FileInfo) bool {
		return a == nil && b == nil || os.SameFile(a, b) && (a.IsDir() || scan.StampOf(a) == scan.StampOf(b))
	})
}

// newOrigin gives the source a name that none of the others has.
func newOrigin(source Source, others []*origin) *origin {
	o := &origin{kind: source.Kind, served: map[scan.Kind]int{}}
	o.Name, o.Dir, o.Items = source.Name, source.Dir, map[scan.Kind][]*scan.Item{}
	for n := 2; slices.ContainsFunc(others, func(other *origin) bool { return other.Name == o.Name }); n++ {
		o.Name = source.Name + "-" + strconv.Itoa(n)
	}
	return o
}

// openSources opens all sources before any is read, since a link in one may end in another.
func openSources(pass *scan.Pass, plans []plan) (origins []*origin) {
	var reach []*scan.Tree
	for _, p := range plans {
		o := newOrigin(p.Source, origins)
		origins, o.added = append(origins, o), p.added
		for _, found := range p.problems {
			found.Source = o.Name
			o.Problems = append(o.Problems, found)
		}
		if len(p.places) == 0 {
			continue
		}
		var err error
		if p.Kind == kindHost && p.Name == userSource {
			reach = append(reach, o.openUserPlaces(pass, p)...)
		} else if o.Root, err = pass.Open(p.Dir); err != nil {
			cause := "the catalog folder cannot be opened: " + problem.From(err).Cause
			if errors.Is(err, fs.ErrNotExist) {
				cause = "the catalog folder does not exist"
			}
			mend := "correct the path given by --catalog, ROSTER_CATALOG or catalogs in the configuration"
			if p.added.URL != "" {
				mend = "'roster catalog sync' installs it; give that the server's --config and --state-dir, if it has them"
			}
			o.Skip(p.Dir, "", problem.New(cause, mend))
		} else {
			reach = append(reach, o.Root)
			for _, place := range p.places {
				o.Places = append(o.Places, scan.Place{Place: place, At: o.at(place.Path)})
			}
		}
	}
	for _, o := range origins {
		if o.Reach = reach; o.added.URL != "" && o.Root != nil {
			o.Reach = []*scan.Tree{o.Root} // a commit stands alone: its prompt files are its own
		}
	}
	return origins
}

// Origin returns the repository and the commit that the entry is from, if its
// source is a catalog from git.
func (e *Entry) Origin() (url, commit string) {
	if e.origin == nil {
		return "", ""
	}
	return e.origin.added.URL, e.origin.added.Commit
}

func (o *origin) at(name string) scan.Location { return scan.Location{Tree: o.Root, Name: name} }

// openUserPlaces opens each place by itself, so that no read is confined by
// something as wide as the home folder. It returns the trees that links may end in.
func (o *origin) openUserPlaces(pass *scan.Pass, p plan) (reach []*scan.Tree) {
	for _, place := range p.places {
		dir, name := place.Path, "."
		if place.Holds == workspace.Settings {
			dir, name = path.Split(dir)
		}
		tree, err := pass.Open(p.onDisk(dir))
		if err != nil {
			o.Skip(place.Path, "", err)
			continue
		}
		trusted := place.Holds != workspace.Plugin // a plugin's links are a stranger's
		o.Places = append(o.Places, scan.Place{Place: place, At: scan.Location{Tree: tree, Name: name}, Trusted: trusted})
		if place.Holds != workspace.Settings {
			reach = append(reach, tree)
		}
	}
	return reach
}

//go:embed starter
var starterFiles embed.FS

var starterTree = &scan.Tree{BuiltIn: starterFiles}

func openStarter(others []*origin) *origin {
	o := newOrigin(Source{Name: "starter", Kind: kindStarter}, others)
	o.Root, o.Places = starterTree, []scan.Place{{Place: wholeFolder, At: scan.Location{Tree: starterTree, Name: "starter"}}}
	return o
}

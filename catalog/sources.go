package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"roster/workspace"
)

const (
	sourceProject = "project"
	sourceUser    = "user"
	sourceStarter = "starter"
)

// A plan says where one source is. Making plans is cheap, so Watch does it
// often, to notice folders that appear, vanish or are replaced.
type plan struct {
	Source
	places  []workspace.Place // of a host source
	anchors []fs.FileInfo     // Dir or each place, as it is now; nil if missing
}

func planSources(o Options) []plan {
	var plans []plan
	addCatalog := func(dir string) {
		info, _ := os.Stat(dir)
		repeated := slices.ContainsFunc(plans, func(p plan) bool { return p.Dir == dir || os.SameFile(p.anchors[0], info) })
		if repeated {
			return
		}
		kind := kindFolder
		if _, err := os.Lstat(filepath.Join(dir, vfaAgents)); err == nil {
			kind = kindVFA
		}
		name := cmp.Or(slug(filepath.Base(dir)), "catalog")
		plans = append(plans, plan{Source: Source{Name: name, Kind: kind, Dir: dir}, anchors: []fs.FileInfo{info}})
	}
	addHost := func(name, dir string, places []workspace.Place) {
		p := plan{Source: Source{Name: name, Kind: kindHost, Dir: dir}, places: places}
		for _, place := range places {
			info, _ := os.Stat(filepath.Join(dir, place.Path))
			p.anchors = append(p.anchors, info)
		}
		if len(places) > 0 {
			plans = append(plans, p)
		}
	}

	for _, dir := range o.Catalogs {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(o.WorkDir, dir)
		}
		if abs, err := filepath.Abs(dir); err == nil {
			dir = abs
		}
		addCatalog(dir)
	}
	if len(o.Catalogs) > 0 && !o.HostFolders {
		return plans
	}
	if o.WorkDir != "" {
		if dir, err := workspace.FindVFA(o.WorkDir); err == nil {
			addCatalog(dir)
		}
	}
	project, places := workspace.ProjectPlaces(o.WorkDir, o.HomeDir)
	addHost(sourceProject, project, places)
	addHost(sourceUser, o.HomeDir, workspace.UserPlaces(o.HomeDir, o.WorkDir))
	return plans
}

// same reports whether two plans name the very same folders and unchanged files.
func (p plan) same(q plan) bool {
	return p.Source == q.Source && slices.Equal(p.places, q.places) &&
		slices.EqualFunc(p.anchors, q.anchors, func(a, b fs.FileInfo) bool {
			if a == nil || b == nil {
				return a == nil && b == nil
			}
			return os.SameFile(a, b) && (a.IsDir() || stampOf(a) == stampOf(b))
		})
}

// newHarvest gives the source a name that none of the others has.
func newHarvest(source Source, others []*harvest) *harvest {
	base := source.Name
	for n := 2; slices.ContainsFunc(others, func(h *harvest) bool { return h.Name == source.Name }); n++ {
		source.Name = base + "-" + strconv.Itoa(n)
	}
	return &harvest{origin: &origin{Source: source}, journal: journal{source: source.Name}}
}

// openSources opens all sources before any is read, since a link in one may end in another.
func (s *scan) openSources(plans []plan) []*harvest {
	var harvests []*harvest
	var reach []*tree
	for _, p := range plans {
		h := newHarvest(p.Source, harvests)
		harvests = append(harvests, h)
		if p.Kind == kindHost && p.Name == sourceUser {
			reach = append(reach, s.openUserPlaces(h, p.places)...)
			continue
		}
		var err error
		if h.root, err = s.open(p.Dir); err != nil {
			h.skip(p.Dir, "", folderFault(err))
			continue
		}
		reach = append(reach, h.root)
		if p.Kind == kindFolder {
			h.starts = []spot{rootSpot(h.root, p.Dir)}
		}
		for _, place := range p.places {
			h.starts = append(h.starts, placeSpot(location{h.root, place.Path}, place))
		}
	}
	for _, h := range harvests {
		h.reach = reach
	}
	return harvests
}

// openUserPlaces opens each place by itself, so that no read is confined by
// something as wide as the home folder.
func (s *scan) openUserPlaces(h *harvest, places []workspace.Place) (trees []*tree) {
	for _, place := range places {
		dir, name := place.Path, "."
		if place.Holds == workspace.Settings {
			dir, name = path.Split(dir)
		}
		t, err := s.open(filepath.Join(h.Dir, dir))
		if err != nil {
			h.skip(place.Path, "", err)
			continue
		}
		start := placeSpot(location{t, name}, place)
		start.trusted = place.Holds != workspace.Plugin // a plugin's links are a stranger's
		h.starts = append(h.starts, start)
		if place.Holds != workspace.Settings {
			trees = append(trees, t)
		}
	}
	return trees
}

func folderFault(err error) *fault {
	cause := "the catalog folder cannot be opened: " + explain(err).cause
	if errors.Is(err, fs.ErrNotExist) {
		cause = "the catalog folder does not exist"
	}
	return &fault{cause: cause, mend: "correct the path given by --catalog, ROSTER_CATALOG or catalogs in the configuration"}
}

package catalog

import (
	"embed"
	"io/fs"
)

//go:embed starter
var starterFiles embed.FS

var starterTree = &tree{files: embedded{}}

func starterHarvest(others []*harvest) *harvest {
	h := newHarvest(Source{Name: sourceStarter, Kind: kindStarter}, others)
	h.root = starterTree
	h.starts = []spot{{at: location{starterTree, "starter"}, path: ".", below: "."}}
	return h
}

// embedded reads the starter catalog, whose files are all small.
type embedded struct{}

func (embedded) ReadDir(name string) ([]fs.DirEntry, error) { return starterFiles.ReadDir(name) }

func (embedded) Stat(name string) (fs.FileInfo, error) { return fs.Stat(starterFiles, name) }

func (e embedded) AppendFile(buf []byte, name string, _ int64) ([]byte, fs.FileInfo, error) {
	data, err := starterFiles.ReadFile(name)
	if err != nil {
		return nil, nil, err
	}
	info, err := e.Stat(name)
	return append(buf, data...), info, err
}

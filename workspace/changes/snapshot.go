package changes

import (
	"encoding/gob"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// start is what a set that never got its snapshot needs in order to be cleared away.
type start struct {
	Format int  `json:"format"`
	Mode   Mode `json:"mode"`
	Folder name `json:"folder"`
	Copy   name `json:"copy,omitempty"`
}

// A snapshot is the working set at the start.
type snapshot struct {
	Began   int64     // in Unix nanoseconds
	Folders []*folder // sorted by path
	Rules   []*rules
	Skipped pathSet  // never compared, with all that is below them
	LeftOut []string // those of Skipped that a sandbox may show
	Carried pathSet  // an earlier set's paths and their parents: compared even if ignored
	Notes   []string
}

// A folder is one folder of the working set.
type folder struct {
	Path  string
	Mode  fs.FileMode
	Inode uint64
	Rules int    // the number of the rules that hold in it, or 0
	Files []file // and links; sorted by name
}

// A file is a file or a link of the working set.
type file struct {
	Name    string
	Mode    fs.FileMode // the original's
	At      int64       // where its bytes start in the pack
	Sum     uint32      // their CRC-32C
	Target  string      // of the original link
	Copied  string      // the target of the link where the agent works
	Stamp   stamp       // where the agent works
	Ignored bool        // by git, which does not track it
	Recent  bool        // modified so lately that another edit might leave the stamp as it is
}

func (s *snapshot) write(dir string) error {
	return writeScratch(filepath.Join(dir, snapshotFile), func(w io.Writer) error { return gob.NewEncoder(w).Encode(s) })
}

func readSnapshot(dir string) (*snapshot, error) {
	in, err := os.Open(filepath.Join(dir, snapshotFile))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	s := new(snapshot)
	if err := gob.NewDecoder(in).Decode(s); err != nil {
		return nil, fmt.Errorf("%s is %w: %w", in.Name(), errDamaged, err)
	}
	for _, r := range s.Rules {
		r.outer = s.rules(r.Outer)
	}
	return s, nil
}

func (s *snapshot) rules(number int) *rules {
	if number < 1 || number > len(s.Rules) {
		return nil
	}
	return s.Rules[number-1]
}

// subfolders returns the folders directly in each folder.
func (s *snapshot) subfolders() map[string][]*folder {
	below := make(map[string][]*folder)
	for _, dir := range s.Folders[1:] {
		below[parent(dir.Path)] = append(below[parent(dir.Path)], dir)
	}
	return below
}

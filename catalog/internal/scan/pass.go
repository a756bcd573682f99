// Package scan is what the readers of sources share: confined locations, a pass
// that reads only the files that have changed, and the items that it yields.
package scan

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"io/fs"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/workspace"
	"roster/workspace/parallel"
)

// A Stamp changes whenever its file does. Its time is the inode's where there is
// one, since archives and package managers restore a file's modification time.
type Stamp struct{ size, changed int64 }

func StampOf(info fs.FileInfo) Stamp { return Stamp{info.Size(), workspace.ChangeTime(info)} }

// Settled reports whether a write after now would have to change the stamp. Two
// writes within one tick of the file system's clock get the same time.
func (s Stamp) Settled(now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, s.changed)) > tick
}

// A Pass reads the sources once. Its methods are safe for concurrent use.
type Pass struct {
	*parallel.Pool
	Digest  atomic.Uint64 // of all that it saw: equal for two passes that would give the same entries
	Cost    atomic.Int64  // in entries of folders
	Reads   atomic.Int64
	Folders []Location // where a change would matter

	started          time.Time
	round            int
	mu               sync.Mutex
	parsed           map[parseKey]*parsed
	trees, lastTrees map[string]*Tree
}

// A parseKey is one file read in one way. A plugin.json, for one, is read both
// as a manifest and as the agent that it might be.
type parseKey struct {
	at Location
	as any
}

type parsed struct {
	value   any
	err     error
	stamp   Stamp
	sum     uint64
	round   int
	settled bool
	good    bool // value comes from bytes that parsed, now or earlier
}

// NewPass starts a pass, which takes over what last has read. last may be nil.
func NewPass(last *Pass) *Pass {
	p := &Pass{Pool: parallel.NewPool(), started: time.Now(), parsed: map[parseKey]*parsed{}, trees: map[string]*Tree{}}
	if last != nil {
		p.round, p.parsed, p.lastTrees = last.round+1, last.parsed, last.trees
	}
	return p
}

// End waits for the pass's jobs, and forgets the files and folders that are gone.
func (p *Pass) End() {
	p.Stop()
	p.lastTrees = nil
	maps.DeleteFunc(p.parsed, func(_ parseKey, file *parsed) bool { return file.round != p.round })
}

var seed = maphash.MakeSeed()

// Checksum returns a hash that is good within this process.
func Checksum[T comparable](value T) uint64 { return maphash.Comparable(seed, value) }

// ChecksumBytes is Checksum for a file's content.
func ChecksumBytes(data []byte) uint64 { return maphash.Bytes(seed, data) }

// Open returns the tree for dir: the last pass's, unless the folder was replaced.
func (p *Pass) Open(dir string) (*Tree, error) {
	resolved, info, err := Resolve(dir)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	t := cmp.Or(p.trees[dir], p.lastTrees[dir])
	if t == nil || t.Root.Dir() != resolved || !t.is(info) {
		root, err := workspace.Open(resolved)
		if err != nil {
			return nil, err
		}
		t = &Tree{Root: root}
	}
	p.trees[dir] = t
	return t, nil
}

// OpenCost is how many entries take as long to look at as one folder does to open.
const OpenCost = 5

// List reads a folder, and watches it.
func (p *Pass) List(dir Location) ([]fs.DirEntry, error) {
	entries, err := dir.List()
	if err == nil {
		p.Watch(dir)
	}
	p.Cost.Add(int64(OpenCost + len(entries)))
	return entries, err
}

// Watch adds dir to Folders.
func (p *Pass) Watch(dir Location) {
	if dir.Tree.Root != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.Folders = append(p.Folders, dir)
	}
}

// NoteFile adds to Digest a file that is served, but not read when loading.
func (p *Pass) NoteFile(dir Location, entry fs.DirEntry) {
	if info, err := entry.Info(); err == nil {
		p.Digest.Add(Checksum([...]uint64{Checksum(dir), Checksum(entry.Name()), Checksum(StampOf(info))}))
	}
}

// Definition reads the file at, and also returns a checksum of its bytes. entry
// is the file as its folder listed it, or nil.
func (p *Pass) Definition(f *format.Format, at Location, entry fs.DirEntry) (*format.Definition, uint64, error) {
	file := p.read(parseKey{at, f}, entry, MaxFileBytes, func(text []byte) (any, error) { return f.Parse(text), nil })
	d, _ := file.value.(*format.Definition)
	return d, file.sum, file.err
}

// Index reads a file that other entries depend on. While the file does not
// parse, the error comes with its last good value. Failing that, the value is
// what parse returned with the error.
func Index[T any](p *Pass, at Location, entry fs.DirEntry, limit int64, parse func(text []byte) (T, error)) (T, error) {
	file := p.read(parseKey{at, (*T)(nil)}, entry, limit, func(text []byte) (any, error) { return parse(text) })
	value, _ := file.value.(T)
	return value, file.err
}

// read parses a file unless it is unchanged. The value must not share memory with the text.
func (p *Pass) read(key parseKey, entry fs.DirEntry, limit int64, parse func([]byte) (any, error)) *parsed {
	p.mu.Lock()
	file := p.parsed[key]
	p.mu.Unlock()
	if old := file; old == nil || !old.settled || !p.unchanged(key.at, entry, old.stamp) {
		file = &parsed{}
		file.err = key.at.Read(limit, func(data []byte, info fs.FileInfo) (err error) {
			p.Reads.Add(1)
			file.stamp, file.sum = StampOf(info), ChecksumBytes(data)
			file.settled = file.stamp.Settled(p.started)
			file.value, err = parseSafely(parse, workspace.DecodeText(data))
			if file.good = err == nil; !file.good && old != nil && old.good {
				stale := problem.From(err)
				stale.Cause += "; meanwhile its last good content is served"
				file.value, file.good, err = old.value, true, stale
			}
			return err
		})
	}
	p.Digest.Add(Checksum([...]uint64{Checksum(key.at), file.sum}))
	p.mu.Lock()
	defer p.mu.Unlock()
	file.round, p.parsed[key] = p.round, file
	return file
}

// parseSafely makes a parser's panic the error of the one file that caused it.
func parseSafely(parse func([]byte) (any, error), text []byte) (value any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = problem.New(fmt.Sprintf("Roster failed in reading it: %v", cause), "simplify the file or remove it, and report this fault in Roster")
		}
	}()
	return parse(text)
}

func (p *Pass) unchanged(at Location, entry fs.DirEntry, stamp Stamp) bool {
	var info fs.FileInfo // if it stays nil, reading the file will say why
	if entry != nil && entry.Type().IsRegular() {
		info, _ = entry.Info()
	} else {
		info, _ = at.Stat()
		p.Cost.Add(OpenCost)
	}
	return info != nil && StampOf(info) == stamp
}

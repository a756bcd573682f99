package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"roster/workspace/parallel"
)

const (
	// coarsestClock is above the longest tick of a file system's times, FAT's two seconds.
	coarsestClock = 3 * time.Second
	bufferSize    = 256 << 10
)

var (
	castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })
	buffers    = sync.Pool{New: func() any { return new([bufferSize]byte) }}
)

// A capture reads each file of the working set once, and writes the same bytes
// to the pack and to the copy.
type capture struct {
	*survey
	copy    *os.Root
	pack    *os.File // nil in Discard mode
	below   map[string][]*folder
	packEnd atomic.Int64
	recent  int64 // files modified after this time are Recent
	outward []string
	lost    pathSet // folders that no longer open
}

func (v *survey) capture(ctx context.Context, o Options) (err error) {
	c := &capture{survey: v, below: v.subfolders(), lost: make(pathSet), recent: time.Now().Add(-coarsestClock).UnixNano()}
	if o.Mode != Discard {
		if c.pack, err = os.OpenFile(filepath.Join(o.Dir, packFile), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.pack.Close()) }()
	}
	if c.copy, err = os.OpenRoot(o.Copy); err != nil {
		return err
	}
	defer c.copy.Close()
	if err := parallel.Run(ctx, func(jobs *parallel.Group) error { return c.folder(jobs, c.Folders[0]) }); err != nil {
		return err
	}
	v.Folders = slices.DeleteFunc(v.Folders, func(dir *folder) bool { return c.lost.covers(dir.Path) })
	v.Notes = slices.Concat(v.Notes,
		noteOn("Left out, because they cannot be read", v.unreadable),
		noteOn("Not in the copy, because these links lead out of the folder", c.outward))
	if o.Mode == Discard {
		return nil
	}
	return c.awaitTick(ctx)
}

// A pair is a folder, open in the original and in the copy.
type pair struct{ from, to *os.Root }

// folder captures dir and all below it.
func (c *capture) folder(jobs *parallel.Group, dir *folder) (err error) {
	if jobs.Err() != nil {
		return nil
	}
	var in pair
	if in.from, err = c.root.OpenRoot(dot(dir.Path)); err != nil {
		if dir.Path == "" || !errors.Is(c.leaveOut(dir.Path, err), errLeftOut) {
			return fmt.Errorf("cannot copy %s: %w", dot(dir.Path), err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.lost[dir.Path] = true
		return nil
	}
	defer in.from.Close()
	place := filepath.Join(c.copy.Name(), dir.Path) // nobody else writes there yet
	if dir.Path != "" {
		if err := os.Mkdir(place, dir.Mode.Perm()|0o700); err != nil {
			return err
		}
	}
	if in.to, err = os.OpenRoot(place); err != nil {
		return err
	}
	defer in.to.Close()
	for _, sub := range c.below[dir.Path] {
		jobs.Do(func() error { return c.folder(jobs, sub) })
	}

	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	packed := &batch{pack: c.pack, data: buffer[:0]}
	for _, f := range dir.Files {
		packed.left += f.Stamp.Size
	}
	packed.at = c.packEnd.Add(packed.left) - packed.left
	kept := dir.Files[:0]
	for _, f := range dir.Files {
		var err error
		f.Recent = max(f.Stamp.Modified, f.Stamp.Changed) > c.recent
		if f.Mode&fs.ModeSymlink != 0 {
			err = c.link(join(dir.Path, f.Name), &f)
		} else {
			err = c.file(jobs, in, dir, &f, packed)
		}
		if err == nil {
			kept = append(kept, f)
		} else if !errors.Is(err, errLeftOut) {
			return fmt.Errorf("cannot copy %s: %w", join(dir.Path, f.Name), err)
		}
	}
	dir.Files = kept
	return packed.flush()
}

// A batch gathers the bytes of a folder's files, for few writes to the pack.
type batch struct {
	pack *os.File
	data []byte
	at   int64 // where data belongs
	left int64 // how much is reserved after data
}

func (b *batch) flush() (err error) {
	if b.pack != nil && len(b.data) > 0 {
		_, err = b.pack.WriteAt(b.data, b.at)
	}
	b.at, b.data = b.at+int64(len(b.data)), b.data[:0]
	return err
}

var errLeftOut = errors.New("left out")

// leaveOut decides on a file or folder that did not open.
func (c *capture) leaveOut(path string, err error) error {
	switch {
	case isGone(err): // deleted since the survey
	case isClosed(err):
		c.skip(path, &c.unreadable)
	default:
		return err
	}
	return errLeftOut
}

func (c *capture) link(path string, f *file) (err error) {
	if f.Target, err = c.root.Readlink(path); err != nil {
		return c.leaveOut(path, err)
	}
	// Through a link that leads anywhere else, the agent could reach the real folder.
	var ok bool
	if f.Copied, ok = plainTarget(c.root.Name(), path, f.Target); !ok {
		c.skip(path, &c.outward)
		return errLeftOut
	}
	return c.copy.Symlink(f.Copied, path)
}

func (c *capture) file(ctx context.Context, in pair, dir *folder, f *file, packed *batch) error {
	original, err := openFile(in.from, f.Name)
	if err != nil {
		return c.leaveOut(join(dir.Path, f.Name), err)
	}
	defer original.Close()
	// The user may save the file while it is read, and half of each version is neither.
	const tries = 3
	for try := 1; ; try++ {
		seen, err := c.transfer(ctx, original, in.to, f, packed)
		if err != nil {
			return err
		}
		info, err := original.Stat()
		if err != nil {
			return err
		}
		now := stampOf(info)
		if now == f.Stamp || !now.Mode.IsRegular() || try == tries {
			f.Stamp = seen
			return nil
		}
		f.Mode, f.Stamp, f.Recent = now.Mode, now, true
		if err := in.to.Remove(f.Name); err != nil {
			return err
		}
	}
}

// transfer writes as many bytes of the original as f's stamp says, and returns
// the stamp of the file that the agent will see.
func (c *capture) transfer(ctx context.Context, original *os.File, to *os.Root, f *file, packed *batch) (seen stamp, err error) {
	// Told that a file does not block, package os spares the calls that would make it so.
	out, err := to.OpenFile(f.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, f.Mode.Perm())
	if err != nil {
		return seen, err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	seen = f.Stamp
	if seen.Size > packed.left { // a file was read twice
		if err := packed.flush(); err != nil {
			return seen, err
		}
		packed.at, packed.left = c.packEnd.Add(seen.Size)-seen.Size, seen.Size
	}
	f.At, f.Sum = packed.at+int64(len(packed.data)), 0
	packed.left -= seen.Size
	for done := int64(0); done < seen.Size; {
		buffer := packed.data[len(packed.data):cap(packed.data)]
		n, err := original.ReadAt(buffer[:min(int64(len(buffer)), seen.Size-done)], done)
		if errors.Is(err, io.EOF) {
			seen.Size, err = done+int64(n), nil
		}
		if err == nil {
			_, err = out.Write(buffer[:n])
		}
		f.Sum, packed.data = crc32.Update(f.Sum, castagnoli(), buffer[:n]), packed.data[:len(packed.data)+n]
		if err == nil && n == len(buffer) {
			err = packed.flush()
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return seen, err
		}
		done += int64(n)
	}

	// Build tools compare this time with that of their ignored output.
	if err := to.Chtimes(f.Name, time.Time{}, time.Unix(0, seen.Modified)); err != nil {
		return seen, err
	}
	info, err := out.Stat()
	if err == nil && info.Mode().Perm() != f.Mode.Perm() { // the umask took a part
		_ = out.Chmod(f.Mode.Perm()) // a file system without modes keeps its own
		info, err = out.Stat()
	}
	if err != nil {
		return seen, err
	}
	return stampOf(info), nil
}

// awaitTick returns once the file system's clock has moved past every stamp in
// the copy, so that any write from now on changes one.
func (c *capture) awaitTick(ctx context.Context) error {
	var newest int64
	for _, dir := range c.Folders {
		for i := range dir.Files {
			if f := &dir.Files[i]; f.Mode.IsRegular() && f.Stamp.Changed != 0 {
				newest, f.Recent = max(newest, f.Stamp.Changed), false
			}
		}
	}
	for deadline := time.Now().Add(coarsestClock); newest != 0 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if err := c.copy.Chtimes(".", time.Time{}, time.Now()); err != nil {
			return err
		}
		info, err := c.copy.Stat(".")
		if err != nil || stampOf(info).Changed > newest {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

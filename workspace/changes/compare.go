package changes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// A comparison turns suspects into changes, and stores their bytes.
type comparison struct {
	*search
	store    Store
	folder   string
	dir      string // the set's
	pack     *os.File
	versions *versions

	changes []change
	damaged []string // files whose originals are not as they were packed
}

// compare fills in the record of a set that has its snapshot and its copy.
func (s Store) compare(ctx context.Context, dir, into string, st start, snap *snapshot, r *record) (err error) {
	c := &comparison{search: &search{snapshot: snap}, store: s, folder: string(st.Folder), dir: dir}
	conclude := c.propose
	if st.Mode == inPlace {
		conclude = c.adopt
		c.root, err = openFolder(c.folder)
	} else {
		if c.mayOpen = into == dir; c.mayOpen { // a preview changes nothing
			_ = os.Chmod(string(st.Copy), 0o700) // the agent may have closed it
		}
		c.root, err = os.OpenRoot(string(st.Copy))
	}
	if err != nil {
		return err
	}
	defer c.root.Close()
	if err := c.run(ctx); err != nil {
		return err
	}
	tooLarge := c.keepWithin(s.sizeLimit())
	if c.pack, err = os.Open(filepath.Join(dir, packFile)); err != nil {
		return err
	}
	defer c.pack.Close()
	if c.versions, err = openVersions(filepath.Join(into, versionsFile), os.O_RDWR|os.O_CREATE|os.O_TRUNC, nil); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.versions.Close()) }()

	for _, it := range c.suspects {
		if err := c.examine(ctx, it); err != nil {
			return err
		}
	}
	if err := conclude(ctx, r); err != nil {
		return err
	}
	if !slices.ContainsFunc(r.Changes, change.shown) {
		r.Changes, r.Made = nil, nil
	}
	r.Notes = slices.Concat(snap.Notes, r.Notes,
		noteOn("Not among the changes, because they are too large to keep", tooLarge),
		noteOn("Not compared, because they cannot be read", c.unreadable),
		noteOn("Not compared, because their snapshot is damaged", c.damaged))
	return cmp.Or(context.Cause(ctx), c.versions.file.Sync())
}

// examine adds the change at a suspect, if there is one.
func (c *comparison) examine(ctx context.Context, it suspect) error {
	ch, differs, err := c.describe(ctx, it)
	if err == nil && differs {
		err = c.keep(ctx, it, &ch)
	}
	switch {
	case errors.Is(err, errDamaged):
		c.damaged = append(c.damaged, it.path)
	case errors.Is(err, errUnreadable):
		c.unreadable = append(c.unreadable, it.path)
	case err != nil:
		return err
	case differs:
		if it.ignored || it.wasFile != nil && it.wasFile.Ignored {
			ch.Hold = holdIgnored
		}
		c.changes = append(c.changes, ch)
	}
	return nil
}

var errUnreadable = errors.New("cannot be read")

// describe returns the change at a suspect, without the bytes of its files, and
// whether there is one.
func (c *comparison) describe(ctx context.Context, it suspect) (ch change, differs bool, err error) {
	ch.Path = name(it.path)
	was := it.wasFile
	if was != nil {
		ch.From = versionOf(was.Mode)
		ch.From.Target = name(was.Target)
	} else if it.wasFolder != nil {
		ch.From = versionOf(it.wasFolder.Mode)
	}
	if it.now == nil {
		return ch, true, nil
	}
	// A proposal grants no setuid, and makes nothing that could not be undone for lack of access.
	switch ch.To = versionOf(it.now.Mode); ch.To.Kind {
	case directory:
		ch.To.Mode |= 0o700
	case special:
		ch.To = version{}
	case symlink:
		target, err := c.root.Readlink(it.path)
		if err != nil {
			return ch, false, errUnreadable
		}
		if ch.From.Kind == symlink && target == was.Copied {
			return ch, false, nil
		}
		if plain, ok := plainTarget(c.root.Name(), it.path, target, c.folder); ok {
			target = plain
		}
		ch.To.Target = name(target)
		return ch, !ch.To.same(ch.From), nil
	case regular:
		ch.To.Mode = ch.To.Mode.Perm() | 0o400
		if ch.From.Kind != regular || it.now.Mode != was.Stamp.Mode {
			break
		}
		ch.To.Mode = was.Mode.Perm() // in case the copy's file system has no modes
		if it.now.Size == was.Stamp.Size {
			same, err := c.sameBytes(ctx, it)
			return ch, !same, err
		}
	}
	return ch, true, nil
}

func (c *comparison) open(path string) (*os.File, error) {
	file, err := openFile(c.root, path)
	if isClosed(err) && c.mayOpen && c.root.Chmod(path, 0o600) == nil {
		file, err = openFile(c.root, path)
	}
	if isClosed(err) || isGone(err) {
		return nil, errUnreadable
	}
	return file, err
}

func (c *comparison) original(f *file) io.Reader {
	return io.NewSectionReader(c.pack, f.At, f.Stamp.Size)
}

// sameBytes compares a file with its original of the same size.
func (c *comparison) sameBytes(ctx context.Context, it suspect) (bool, error) {
	file, err := c.open(it.path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	original := cancellable{ctx, c.original(it.wasFile)}
	for left := it.now.Size; left > 0; left -= bufferSize / 2 {
		n := min(left, bufferSize/2)
		was, now := buffer[:n], buffer[n:2*n]
		_, errWas := io.ReadFull(original, was)
		_, errNow := io.ReadFull(file, now)
		if errWas != nil || errNow != nil || !bytes.Equal(was, now) {
			return false, nil // storing the two versions meets the fault again, and reports it
		}
	}
	return true, nil
}

// keep stores the bytes on both sides of a change.
func (c *comparison) keep(ctx context.Context, it suspect, ch *change) error {
	if ch.From.Kind == regular {
		sum := crc32.New(castagnoli())
		if err := c.versions.add(ctx, &ch.From, io.TeeReader(c.original(it.wasFile), sum)); err != nil {
			return err
		}
		if sum.Sum32() != it.wasFile.Sum {
			return errDamaged
		}
	}
	if ch.To.Kind == regular {
		file, err := c.open(it.path)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := c.versions.add(ctx, &ch.To, file); err != nil {
			return err
		}
	}
	return nil
}

package changes

import (
	"context"
	"errors"
	"io"
	"os"
)

// A file with several names keeps them only if it is written in place. That is not
// atomic, so the journal has to mend one that a kill has cut short.

// openInPlace returns the file of a step, if it should and can be written in place.
func (m *move) openInPlace(s step) *os.File {
	info, err := m.root.Lstat(s.path())
	if err != nil || s.From.Kind != regular || s.To.Kind != regular || !info.Mode().IsRegular() || !hasOtherNames(info) {
		return nil
	}
	for _, other := range m.order { // names that are to differ must part
		if e, _, _ := m.find(other.path()); e.Inode == stampOf(info).Inode && other.To.Kind == regular && !other.To.same(s.To) {
			return nil
		}
	}
	file, _ := m.root.OpenFile(s.path(), os.O_WRONLY, 0) // a read-only file is replaced
	return file
}

// overwrite takes a step in the open file, which it closes.
func (m *move) overwrite(file *os.File, s step, staged string) (err error) {
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := m.root.Remove(staged); err != nil { // it has kept the room
		return cannotWrite(s.path(), err)
	}
	if now, err := readVersion(context.Background(), m.root, s.path(), stamp{Mode: s.To.Mode}); err == nil && now.sameContent(s.To) {
		m.touched[s.path()] = true // it was written under another name, or only its mode changes
		_ = file.Chmod(s.To.Mode)
		return nil
	}
	return m.take(s, s.From, func() error {
		m.touched[s.path()] = true
		if err := file.Truncate(0); err != nil {
			return err
		}
		_ = file.Chmod(s.To.Mode) // a file system without modes has lost nothing
		return errors.Join(m.versions.writeTo(context.Background(), file, s.To), file.Sync())
	})
}

// asFarAsWritten returns the version that an interrupted step led to. That is its
// To, unless a file that is written in place holds only the start of either side.
func (p *plan) asFarAsWritten(ctx context.Context, s step) (version, error) {
	info, err := p.root.Lstat(s.path())
	if err != nil || s.From.Kind != regular || s.To.Kind != regular || !info.Mode().IsRegular() || !hasOtherNames(info) {
		return s.To, nil //nolint:nilerr // planning looks at the path again
	}
	now, err := p.look(ctx, s.path())
	for _, whole := range []version{s.To, s.From} {
		if err != nil || now.Size >= whole.Size {
			continue
		}
		var sum string
		if _, sum, err = copyAndSum(ctx, io.Discard, io.NewSectionReader(p.versions.file, whole.At, now.Size)); sum == now.Sum {
			now.At = whole.At
			return now, nil
		}
	}
	return s.To, err
}

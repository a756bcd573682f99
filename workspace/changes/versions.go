package changes

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// maxText is the size of the largest file that is compared and merged by lines,
// which is done in memory.
const maxText = 16 << 20

// A kind is what is at a path.
type kind string

const (
	absent    kind = ""
	regular   kind = "file"
	symlink   kind = "link"
	directory kind = "folder"
	special   kind = "special" // a pipe, a socket or a device; never stored
)

// modeBits are the parts of a mode that chmod sets.
const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// A version is what is at a path at some moment. The zero version is nothing.
type version struct {
	Kind   kind        `json:"kind"`
	Mode   fs.FileMode `json:"mode,omitempty"` // modeBits; none for a link
	Target name        `json:"target,omitempty"`
	Sum    string      `json:"sha256,omitempty"`
	Size   int64       `json:"size,omitempty"`
	At     int64       `json:"at,omitempty"` // where its bytes start in the versions file
}

// versionOf returns a version that still lacks its content.
func versionOf(mode fs.FileMode) version {
	switch {
	case mode.IsRegular():
		return version{Kind: regular, Mode: mode & modeBits}
	case mode.IsDir():
		return version{Kind: directory, Mode: mode & modeBits}
	case mode&fs.ModeSymlink != 0:
		return version{Kind: symlink}
	}
	return version{Kind: special}
}

// sameContent compares all but modes. What a folder holds are versions of their own.
func (v version) sameContent(w version) bool {
	return v.Kind == w.Kind && v.Target == w.Target && v.Sum == w.Sum
}

// same takes any two folders for the same, since a folder's mode is never changed.
func (v version) same(w version) bool {
	return v.sameContent(w) && (v.Kind != regular || v.Mode == w.Mode)
}

// isFile reports whether v is a file or a link: what a list of changes shows.
func (v version) isFile() bool { return v.Kind == regular || v.Kind == symlink }

// versions is the file that holds the bytes of a set's versions. One goroutine
// may add to it, or any number may read.
type versions struct {
	file  *os.File
	end   int64
	known map[string]int64 // where the bytes with each sum are
}

func openVersions(path string, flag int, steps []step) (*versions, error) {
	file, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	vs := &versions{file: file, known: make(map[string]int64)}
	if vs.end, err = file.Seek(0, io.SeekEnd); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	for _, s := range steps {
		vs.known[s.From.Sum], vs.known[s.To.Sum] = s.From.At, s.To.At
	}
	return vs, nil
}

func (vs *versions) Close() error { return vs.file.Close() }

// cutBack drops what was added since the file ended at end.
func (vs *versions) cutBack(end int64) error {
	vs.end = end
	return vs.file.Truncate(end)
}

// add stores content, unless it is stored already, and fills in v.
func (vs *versions) add(ctx context.Context, v *version, content io.Reader) error {
	size, sum, err := copyAndSum(ctx, io.NewOffsetWriter(vs.file, vs.end), content)
	if err != nil {
		return err
	}
	at, known := vs.known[sum]
	if v.Size, v.Sum, v.At = size, sum, at; known {
		return vs.cutBack(vs.end)
	}
	v.At, vs.known[sum] = vs.end, vs.end
	vs.end += size
	return nil
}

// writeTo writes the bytes of v, and fails if they are not the ones that were stored.
func (vs *versions) writeTo(ctx context.Context, w io.Writer, v version) error {
	_, sum, err := copyAndSum(ctx, w, io.NewSectionReader(vs.file, v.At, v.Size))
	if err == nil && sum != v.Sum {
		err = fmt.Errorf("%s is %w", vs.file.Name(), errDamaged)
	}
	return err
}

// texts returns the content of each version, if all are text that fits in
// memory. A link's text is its target.
func (vs *versions) texts(ctx context.Context, list ...version) (texts [][]byte, ok bool, err error) {
	for _, v := range list {
		if v.Size > maxText {
			return nil, false, nil
		}
		text := bytes.NewBufferString(string(v.Target))
		if v.Kind == regular {
			if err := vs.writeTo(ctx, text, v); err != nil {
				return nil, false, err
			}
		}
		if isBinary(text.Bytes()) {
			return nil, false, nil
		}
		texts = append(texts, text.Bytes())
	}
	return texts, true, nil
}

func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

func copyAndSum(ctx context.Context, w io.Writer, r io.Reader) (size int64, sum string, err error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	hash := sha256.New()
	size, err = io.CopyBuffer(io.MultiWriter(w, hash), cancellable{ctx, r}, buffer[:])
	return size, hex.EncodeToString(hash.Sum(nil)), err
}

// A cancellable is a reader that fails once its context ends.
type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.r.Read(p)
}

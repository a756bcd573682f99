package meaning

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"roster/workspace/atomicfile"

	"github.com/cespare/xxhash/v2"
)

// A model's vectors are one file: a header, and records of one size. A writer
// holds a lock, adds records, and then counts them in the header. So readers
// need no lock, and a kill leaves only bytes that are not counted.
const (
	cacheMagic = "RosterVc"
	// cacheFormat must also go up when a text's tokens or vector change.
	cacheFormat = 1
)

type cacheHeader struct {
	Magic      [8]byte
	Format     uint32
	Dimensions uint32
	Model      uint64
	Edition    uint64 // random; another means that the file has been rewritten
	Count      uint64
}

const cacheHeaderSize = 40

// A record is a checksum of the rest, a text's key, the day that it was last
// known to be in use, and its packed vector.
type record []byte

const recordOverhead = 4 + 8 + 4

// A day is counted from 1970.
type day int32

func today() day { return day(time.Now().Unix() / (24 * 60 * 60)) }

func appendRecord(out []byte, key uint64, used day, packed []byte) []byte {
	start := len(out)
	out = binary.LittleEndian.AppendUint64(append(out, 0, 0, 0, 0), key)
	out = append(binary.LittleEndian.AppendUint32(out, uint32(used)), packed...)
	binary.LittleEndian.PutUint32(out[start:], record(out[start:]).sum())
	return out
}

func (r record) sum() uint32    { return uint32(xxhash.Sum64(r[4:])) }
func (r record) sound() bool    { return binary.LittleEndian.Uint32(r) == r.sum() }
func (r record) key() uint64    { return binary.LittleEndian.Uint64(r[4:]) }
func (r record) used() day      { return day(binary.LittleEndian.Uint32(r[12:])) }
func (r record) packed() []byte { return r[recordOverhead:] }

// A cacheFile reads and writes one model's vectors, and remembers how far it has read.
type cacheFile struct {
	path string
	// seen is the header when the file was last read or written. Its Edition is
	// 0 if there was no file that could be added to.
	seen cacheHeader
}

func newCacheFile(path string, model uint64, dimensions int) *cacheFile {
	return &cacheFile{path, cacheHeader{Magic: [8]byte([]byte(cacheMagic)), Format: cacheFormat, Dimensions: uint32(dimensions), Model: model}}
}

func (f *cacheFile) recordSize() int { return recordOverhead + scaleSize + int(f.seen.Dimensions) }

func (f *cacheFile) offset(record uint64) int64 {
	return cacheHeaderSize + int64(record)*int64(f.recordSize())
}

// readNew visits the sound records that are new since the last call, and
// reports any damage. A missing file is an empty one.
func (f *cacheFile) readNew(visit func(record)) error {
	last := f.seen
	f.seen.Edition, f.seen.Count = 0, 0
	file, err := os.OpenInRoot(filepath.Split(f.path)) // which on Windows lets a writer replace it
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	var h cacheHeader
	switch err := binary.Read(file, binary.LittleEndian, &h); {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut off")
	case err != nil:
		return err
	case h.Magic != last.Magic:
		return errors.New("it is not a file of vectors")
	case h.Format != last.Format:
		return fmt.Errorf("it is in format %d, and this version of Roster reads format %d", h.Format, last.Format)
	case h.Model != last.Model || h.Dimensions != last.Dimensions:
		return errors.New("it is from another model")
	}

	next, damaged := uint64(0), 0
	if h.Edition == last.Edition && h.Count >= last.Count {
		next = last.Count
	}
	if _, err := file.Seek(f.offset(next), io.SeekStart); err != nil {
		return err
	}
	in, r := bufio.NewReaderSize(file, 128<<10), make(record, f.recordSize())
	for ; next < h.Count; next++ {
		if _, err := io.ReadFull(in, r); err != nil {
			return fmt.Errorf("it is cut off, at %d of %d vectors", next, h.Count)
		}
		if r.sound() {
			visit(r)
		} else {
			damaged++
		}
	}
	if damaged > 0 {
		return fmt.Errorf("%d of its %d vectors are damaged", damaged, h.Count)
	}
	f.seen = h
	return nil
}

// add appends records. The caller has held the lock since a readNew or a
// rewrite that left an Edition.
func (f *cacheFile) add(records []byte) error {
	file, err := os.OpenFile(f.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	h := f.seen
	h.Count += uint64(len(records) / f.recordSize())
	if _, err = file.WriteAt(records, f.offset(f.seen.Count)); err == nil {
		err = binary.Write(file, binary.LittleEndian, h)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		f.seen = h
	}
	return err
}

// rewrite replaces the file with one that holds records. The caller holds the lock.
func (f *cacheFile) rewrite(records []byte) error {
	h := f.seen
	h.Edition, h.Count = rand.Uint64()|1, uint64(len(records)/f.recordSize())
	err := atomicfile.Stream(f.path, 0o600, func(w io.Writer) error {
		if err := binary.Write(w, binary.LittleEndian, h); err != nil {
			return err
		}
		_, err := w.Write(records)
		return err
	})
	if err == nil {
		f.seen = h
	}
	return err
}

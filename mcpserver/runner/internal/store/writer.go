package store

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"roster/workspace/atomicfile"

	"github.com/goccy/go-json"
	"github.com/gofrs/flock"
)

// ErrNoFolder is why a store with no state folder keeps no run.
var ErrNoFolder = errors.New("there is no state folder")

// A Writer stores one run as it goes on. It is not safe for concurrent use.
type Writer struct {
	folder string
	lock   *flock.Flock
	output *os.File

	// What is on disk, so that only changes are written.
	written        string
	record, resume []byte
}

// Create stores a new run, with the conversation that it continues if any, and
// holds its lock until Close.
func (s *Store) Create(record Record, resume json.RawMessage) (*Writer, error) {
	if s.dir == "" {
		return nil, ErrNoFolder
	}
	folder, err := s.folder(record.ID)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, err
	}
	w := &Writer{folder: folder, lock: flock.New(filepath.Join(folder, lockFile))}
	if err = w.open(); err == nil {
		err = w.Save(record, "", resume)
	}
	if err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

func (w *Writer) open() (err error) {
	if err := w.lock.Lock(); err != nil {
		return err
	}
	w.output, err = os.OpenFile(filepath.Join(w.folder, outputFile), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	return err
}

// Save brings the stored run up to date. Output is the whole of it so far. The
// record goes last, so one that says the run has ended vouches for the rest.
// After an error the stored run is still sound, and Save may be called again.
func (w *Writer) Save(record Record, output string, resume json.RawMessage) error {
	_ = os.Chtimes(w.lock.Path(), time.Time{}, time.Now()) // without it, the run seems to have died sooner
	// First, so that no kill leaves output without the conversation that led to it.
	resumeErr := w.replace(resumeFile, &w.resume, resume)
	if err := cmp.Or(resumeErr, w.saveOutput(output)); err != nil {
		return err
	}
	if !record.Ended.IsZero() {
		if err := w.output.Sync(); err != nil {
			return err
		}
	}
	record.Format = Format
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return w.replace(recordFile, &w.record, append(data, '\n'))
}

// saveOutput appends what is new, after cutting off any text that the run has taken back.
func (w *Writer) saveOutput(output string) error {
	same := len(w.written)
	if !strings.HasPrefix(output, w.written) {
		for same = 0; same < len(output) && output[same] == w.written[same]; {
			same++
		}
		if err := w.output.Truncate(int64(same)); err != nil {
			return err
		}
	}
	n, err := w.output.WriteAt([]byte(output[same:]), int64(same))
	w.written = output[:same+n]
	return err
}

// replace atomically makes data the content of a file that now holds *current.
func (w *Writer) replace(name string, current *[]byte, data []byte) error {
	if bytes.Equal(*current, data) {
		return nil
	}
	if err := atomicfile.Write(filepath.Join(w.folder, name), 0o600, data); err != nil {
		return err
	}
	*current = data
	return nil
}

// CancelRequested reports whether another server has asked to stop the run.
func (w *Writer) CancelRequested() bool {
	_, err := os.Stat(filepath.Join(w.folder, cancelFile))
	return err == nil
}

// Close releases the run. Unless its last record had an end, it now reads as
// one whose writer died.
func (w *Writer) Close() {
	w.output.Close()
	w.lock.Close()
}

// Discard closes the run and removes what it can of it, except files that the
// agent left in its working folder. It is for a run whose end could not be
// stored, which would otherwise read as cut short.
func (w *Writer) Discard() {
	_ = os.Remove(filepath.Join(w.folder, recordFile))
	w.Close()
	for _, name := range []string{outputFile, resumeFile, cancelFile, lockFile, workFolder, "."} {
		_ = os.Remove(filepath.Join(w.folder, name))
	}
}

// SaveEvery is how far a stored run may lag, and so how often one that belongs to
// another server is worth reading again.
const SaveEvery = 250 * time.Millisecond

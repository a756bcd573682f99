// Package store keeps runs on disk, where any server can read them and where a
// crash at any moment leaves them readable. It stores what it is given: the
// caller does the cleaning.
//
// Each run is a folder with one writer, which holds a lock for as long as the
// run lasts. The system drops that lock when the writer dies, so a reader can
// tell a live run from an abandoned one without trusting a process id.
package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/goccy/go-json"
	"github.com/gofrs/flock"

	"roster/workspace/atomicfile"

	"roster/mcpserver/review/report"
	"roster/mcpserver/runner/internal/backend"
)

// Format is the version of the stored form. Adding a field does not change it.
const Format = 1

// The files in a run's folder.
const (
	recordFile    = "run.json"    // replaced atomically
	outputFile    = "output.txt"  // written as it grows, before the record that goes with it
	resumeFile    = "resume.json" // replaced atomically
	lockFile      = "lock"        // its time is that of the last Save
	cancelFile    = "cancel"      // made by another server to ask the writer to stop
	workFolder    = "work"
	changesFolder = "changes" // kept by package changes
)

// ErrNotFound reports that no run with the given id is stored.
var ErrNotFound = errors.New("no such run")

// A Record is all of a run but its output and its resume state.
type Record struct {
	Format    int                `json:"format"`
	ID        string             `json:"run_id"`
	Agent     string             `json:"agent"`
	Qualified string             `json:"agent_qualified"`
	Runner    string             `json:"runner"`
	Kind      string             `json:"kind"`
	Access    string             `json:"access"`
	Workdir   string             `json:"workdir,omitempty"` // empty if the run had a folder of its own
	First     string             `json:"first_run_id"`      // the run that began the conversation
	Title     string             `json:"title,omitempty"`
	Task      string             `json:"task,omitempty"`           // its start, for a recap
	Earlier   string             `json:"earlier_run_id,omitempty"` // the run that this one continues
	InCopy    bool               `json:"in_copy,omitempty"`
	Diff      string             `json:"diff,omitempty"`
	Skills    []string           `json:"skills,omitempty"`          // those added to the agent's own
	Proposal  string             `json:"proposal_run_id,omitempty"` // the latest propose run of the conversation, up to this one
	Status    string             `json:"status"`
	Started   time.Time          `json:"started"`
	Ended     time.Time          `json:"ended,omitzero"`
	ToolCalls []backend.ToolCall `json:"tool_calls"`
	Usage     backend.Usage      `json:"usage"`
	Notes     []string           `json:"notes"`
	Error     string             `json:"error,omitempty"`
	Review    report.Review      `json:"review,omitzero"`     // of a run that leads one
	Lead      string             `json:"review_id,omitempty"` // of a run that is part of one
}

// NewID returns a new id for a run that starts at t. Ids sort by that time.
func NewID(t time.Time) string {
	var random [3]byte
	rand.Read(random[:])
	return fmt.Sprintf("%s-%05x%x", t.UTC().Format("20060102-150405"), t.Nanosecond()/1000, random)
}

// ValidID reports whether id has the form that NewID gives.
func ValidID(id string) bool { return idPattern().MatchString(id) }

var idPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{8}-\d{6}-[0-9a-f]{11}$`) })

// A Store is the runs of one state folder. It is safe for concurrent use, by
// any number of processes.
type Store struct {
	dir string // empty: nothing is stored
}

// New returns the store in stateDir, without touching the disk. With no state
// folder the store is empty and Create fails.
func New(stateDir string) *Store {
	if stateDir == "" {
		return &Store{}
	}
	return &Store{filepath.Join(stateDir, "runs")}
}

// folder is the only way from an id to a path, so no id can lead elsewhere.
func (s *Store) folder(id string) (string, error) {
	if s.dir == "" || !ValidID(id) {
		return "", ErrNotFound
	}
	return filepath.Join(s.dir, id), nil
}

// IDs lists the stored runs, newest first. A run may be gone, or not complete
// yet, by the time it is loaded.
func (s *Store) IDs() []string {
	entries, _ := os.ReadDir(s.dir) // no folder, no runs
	var ids []string
	for _, entry := range slices.Backward(entries) {
		if entry.IsDir() && ValidID(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// Load reads a run's record, and reports whether its writer is still at work.
// If it is not, the record and the output are final; should the record have no
// end time, it gets that of the last Save.
func (s *Store) Load(id string) (record Record, live bool, err error) {
	folder, err := s.folder(id)
	if err != nil {
		return Record{}, false, err
	}
	// The lock is tested first: a writer that finished between the two steps
	// would otherwise look as if it had died.
	live = locked(folder)
	data, err := atomicfile.Read(filepath.Join(folder, recordFile))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Record{}, false, ErrNotFound
	}
	if err != nil {
		return Record{}, false, err
	}
	// The version is read alone, since a later format may not fit Record.
	var version struct {
		Format int `json:"format"`
	}
	if err = json.Unmarshal(data, &version); err == nil && version.Format > Format {
		return Record{}, false, fmt.Errorf("it is stored in format %d, and this version of Roster reads format %d; upgrade Roster", version.Format, Format)
	}
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err == nil && (record.Format < 1 || record.ID != id) {
		err = errors.New("it is not this run's record")
	}
	if err != nil {
		return Record{}, false, fmt.Errorf("%s is damaged: %w", filepath.Join(folder, recordFile), err)
	}
	if !live && record.Ended.IsZero() {
		record.Ended = record.Started
		for _, name := range []string{recordFile, outputFile, lockFile} {
			if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.ModTime().After(record.Ended) {
				record.Ended = info.ModTime().UTC()
			}
		}
	}
	return record, live, nil
}

// Output returns a run's output from a byte offset. It leaves out a last
// character that is only partly written.
func (s *Store) Output(id string, offset int) (string, error) {
	folder, err := s.folder(id)
	if err != nil {
		return "", err
	}
	file, err := os.Open(filepath.Join(folder, outputFile))
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, int64(offset), math.MaxInt32))
	if err != nil {
		return "", err
	}
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) {
			if !utf8.FullRune(data[i:]) {
				data = data[:i]
			}
			break
		}
	}
	return string(data), nil
}

// Resume returns the state saved for continuing a run, or nil if there is none.
func (s *Store) Resume(id string) (json.RawMessage, error) {
	folder, err := s.folder(id)
	if err != nil {
		return nil, err
	}
	state, err := atomicfile.Read(filepath.Join(folder, resumeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return state, err
}

// RequestCancel asks a run's writer, in whichever process, to stop it.
func (s *Store) RequestCancel(id string) error {
	folder, err := s.folder(id)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, cancelFile), nil, 0o600)
}

// WorkFolder returns the working folder kept with a run, making it if need be.
// Each call restarts the run's age, so that a conversation keeps its folder.
func (s *Store) WorkFolder(id string) (string, error) {
	folder, err := s.folder(id)
	if err != nil {
		return "", err
	}
	work := filepath.Join(folder, workFolder)
	if err := os.MkdirAll(work, 0o700); err != nil {
		return "", err
	}
	if err := s.Touch(id); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(work)
}

// Touch restarts a run's age, by which it is pruned.
func (s *Store) Touch(id string) error {
	folder, err := s.folder(id)
	if err != nil {
		return err
	}
	return os.Chtimes(folder, time.Time{}, time.Now())
}

// ChangesFolder returns where a run's changes are kept, if it has any.
func (s *Store) ChangesFolder(id string) (string, error) {
	folder, err := s.folder(id)
	return filepath.Join(folder, changesFolder), err
}

// CopyFolder returns the place for the copies of the conversation that the run
// first began. It is apart from the runs, whose sizes count in pruning.
func (s *Store) CopyFolder(first string) string {
	return filepath.Join(filepath.Dir(s.dir), "copies", first)
}

// Idle reports whether a run is stored and has no writer.
func (s *Store) Idle(id string) bool {
	folder, err := s.folder(id)
	if err != nil {
		return false
	}
	_, err = os.Stat(filepath.Join(folder, recordFile))
	return err == nil && !locked(folder)
}

// locked reports whether a writer holds the lock of a run's folder. Readers
// take it shared, so they do not mistake each other for the writer.
func locked(folder string) bool {
	lock := flock.New(filepath.Join(folder, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist) // in doubt, a run is not declared dead
}

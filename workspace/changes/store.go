package changes

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"roster/security"
	"roster/workspace/atomicfile"

	"github.com/goccy/go-json"
)

// format is the version of the stored form. Adding a field does not change it.
const format = 2

// The files in a set's folder, and in the store's.
const (
	startFile    = "start.json"
	packFile     = "pack"
	snapshotFile = "snapshot"
	recordFile   = "set.json"
	versionsFile = "versions"
	lockFile     = "lock"
	locksFolder  = "locks"
	copiesLock   = "copies" // under which copies are claimed
)

// A Store is what all of a user's sets share. It is safe for concurrent use, by
// any number of processes that have the same Dir.
type Store struct {
	// Dir is a private folder for the locks and the journals. It is made when needed.
	Dir string
	// Environ is the environment in which git is found and run.
	Environ []string
	// Private lists files and folders that are never copied, compared, shown or
	// written. They need not exist. One that holds the working folder has no effect.
	Private []string
	// Filter, if not nil, returns the filter through which agents see a folder's
	// files. By it, a change that would lose a secret for its marker is known.
	Filter func(folder string) *security.Filter

	limit size // if not zero, replaces the usual one in tests
}

// A name is a file's name or path, which need not be UTF-8 as JSON must be. It
// is stored with the escapes of a Go string.
type name string

func (n name) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (n *name) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = name(plain)
	return err
}

// readJSON reads a file that has a format field.
func readJSON(path string, into any) error {
	data, err := atomicfile.Read(path)
	if err != nil {
		return err
	}
	// The version is read alone, since a later format may not fit into.
	var head struct {
		Format int `json:"format"`
	}
	switch err = json.Unmarshal(data, &head); {
	case err != nil:
	case head.Format > format:
		return fmt.Errorf("%s is in format %d, and this version of Roster reads format %d; upgrade Roster", path, head.Format, format)
	case head.Format < 1:
		err = errors.New("it names no format")
	default:
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("%s is %w: %w", path, errDamaged, err)
	}
	return nil
}

var errDamaged = errors.New("damaged")

func writeJSON(path string, value any) error { return atomicfile.Stream(path, 0o600, asJSON(value)) }

func asJSON(value any) func(io.Writer) error {
	return func(w io.Writer) error { return json.NewEncoder(w).Encode(value) }
}

// writeScratch writes a file that is of no use after a loss of power, since the copy
// that it describes is not synced either. Its reader tells if it is cut short.
func writeScratch(path string, content func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(content(file), file.Close())
}

package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"roster/security"
	"roster/workspace"
	"roster/workspace/atomicfile"
)

const (
	// Version 2 added only and guard. A file without them is written as version 1, which
	// every Roster reads; one that would not know them refuses version 2.
	lockVersion  = 2
	maxLockBytes = 1 << 20
	maxNameBytes = 64
	lockHeading  = "# Catalogs from git, in order of precedence. 'roster catalog sync FILE' installs them.\n"
)

// A Pin is one catalog of a lock file.
type Pin struct {
	Name   string `toml:"name"`
	URL    string `toml:"url"`
	Ref    string `toml:"ref,omitempty"`  // the branch, tag or commit that updates follow; "" for the default branch
	Path   string `toml:"path,omitempty"` // a folder of the repository; "" for all of it
	Commit string `toml:"commit"`
	Choice
}

// A Choice is what a team takes from a catalog, as patterns of ids. The loader applies it.
type Choice struct {
	Only  []string `toml:"only,omitempty,multiline"`  // the entries to serve, with the agents' skills; none for all
	Guard []string `toml:"guard,omitempty,multiline"` // the agents that run only once a person agrees
}

// Equal reports whether two pins are the same in every field.
func (p Pin) Equal(q Pin) bool {
	return p.Name == q.Name && p.URL == q.URL && p.Ref == q.Ref && p.Path == q.Path && p.Commit == q.Commit &&
		slices.Equal(p.Only, q.Only) && slices.Equal(p.Guard, q.Guard)
}

// ShortCommit returns the start of the commit's id.
func (p Pin) ShortCommit() string { return p.Commit[:min(len(p.Commit), 12)] }

type lockFile struct {
	Version  int   `toml:"version"`
	Catalogs []Pin `toml:"catalog,omitempty"`
}

// ReadLock returns the pins of a lock file, each checked. An error is an
// [*fs.PathError], and quotes no value, since one may be a token.
func ReadLock(file string) ([]Pin, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxLockBytes+1))
	if err != nil {
		return nil, err
	}
	pins, err := parseLock(data)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: file, Err: err}
	}
	return pins, nil
}

func parseLock(data []byte) ([]Pin, error) {
	if len(data) > maxLockBytes {
		return nil, fmt.Errorf("it is larger than %d MiB, the limit for a lock file", maxLockBytes>>20)
	}
	data = workspace.DecodeText(data)
	for i, line := range strings.Split(string(data), "\n") {
		if slices.Contains([]string{"<<<<<<<", "=======", ">>>>>>>", "|||||||"}, line[:min(len(line), 7)]) {
			return nil, fmt.Errorf("line %d is a conflict marker; finish the merge, keeping one side", i+1)
		}
	}
	var lock lockFile
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&lock)
	if lock.Version > lockVersion {
		return nil, fmt.Errorf("its format is version %d, and this Roster reads up to %d; upgrade Roster", lock.Version, lockVersion)
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("line %d has the unknown key %q", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := invalid.Position()
		if strings.Contains(err.Error(), "cannot decode") { // the rest names Go's types
			err = errors.New("the version must be a number, each catalog a [[catalog]] table, and its values text in quotes; only and guard are lists of such text")
		}
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	switch {
	case err != nil:
		return nil, err
	case lock.Version < 1:
		return nil, errors.New(`it is not a lock file: it has no line such as "version = 1"`)
	}
	return lock.Catalogs, checkPins(lock.Catalogs)
}

func checkPins(pins []Pin) error {
	for i, p := range pins {
		if err := CheckName(p.Name); err != nil {
			return fmt.Errorf("catalog number %d: %w", i+1, err)
		}
		if slices.ContainsFunc(pins[:i], func(q Pin) bool { return q.Name == p.Name }) {
			return fmt.Errorf("two catalogs are named %s", p.Name)
		}
		if err := p.check(); err != nil {
			return fmt.Errorf("catalog %s: %w", p.Name, err)
		}
	}
	return nil
}

func (p Pin) check() error {
	switch {
	case !isCommit(p.Commit):
		return errors.New("its commit must be a whole id: 40 or 64 of the characters 0-9 and a-f")
	case !isPlain(p.Ref) || strings.HasPrefix(p.Ref, "-"):
		return errors.New("its ref is not the name of a branch, tag or commit")
	case p.Only != nil && len(p.Only) == 0:
		return errors.New("its only is empty; list a pattern in it, or remove it to take everything")
	}
	return errors.Join(checkURL(p.URL), checkPath(p.Path))
}

// CheckName says why name cannot be a catalog's, which is a folder's name and a part of ids.
func CheckName(name string) error {
	switch {
	case name == "" || name != slug(name):
		return fmt.Errorf("a name must be up to %d lower-case letters and digits, with single hyphens between them", maxNameBytes)
	case slices.Contains([]string{"project", "user", "starter"}, name) || !filepath.IsLocal(name):
		return fmt.Errorf("the name %s is reserved", name)
	}
	return nil
}

func slug(text string) string {
	text = strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	return strings.TrimSuffix(text[:min(len(text), maxNameBytes)], "-")
}

func checkPath(path string) error {
	if path != "" && (!isPlain(path) || !isSafePath(path)) {
		return errors.New(`the path must be a folder inside the repository, such as plugins/review, without ".."`)
	}
	return nil
}

// isSafePath reports whether a slash path stays below a folder on any system,
// and would not make a repository there, whose configuration git would obey.
func isSafePath(path string) bool {
	return fs.ValidPath(path) && security.ValidatePath("path", path) == nil &&
		!slices.ContainsFunc(strings.Split(strings.ReplaceAll(path, `\`, "/"), "/"), func(name string) bool {
			name = strings.ToLower(strings.TrimRight(security.StripEscapes(name), ". "))
			return name == "" || name == ".git" || name == "git~1"
		})
}

// isPlain reports whether text is one line, and shows all that it holds.
func isPlain(text string) bool {
	return security.ValidateText("", text, 4096) == nil && security.StripEscapes(text) == text && !strings.ContainsAny(text, "\t\n")
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

func isCommit(text string) bool { return (len(text) == 40 || len(text) == 64) && isHex(text) }

// writeLock replaces file in one step, or its target if it is a link.
func writeLock(file string, pins []Pin) error {
	lock := lockFile{1, pins}
	if slices.ContainsFunc(pins, func(p Pin) bool { return len(p.Only)+len(p.Guard) > 0 }) {
		lock.Version = lockVersion
	}
	data, err := toml.Marshal(lock)
	if err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(file, 0o644, append([]byte(lockHeading), data...))
}

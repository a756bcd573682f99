package hosts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Launch is the command line by which a host starts Roster.
type Launch struct {
	Command string
	Args    []string
	// ForHost lists those of Args whose variables the host is meant to expand.
	// In any other word, a variable is refused.
	ForHost []string
	// Forward names variables that the host is asked to pass on. An edit only adds to them.
	Forward []string
}

// A Registration is Roster's entry in a host's file.
type Registration struct {
	Launch
	Env      map[string]string // variables that the entry sets, as written
	Disabled bool
	Remote   bool   // the entry has a URL, so it is some other server
	Warning  string // why the host may refuse a file that could be read here
}

// A Change is what Install or Remove did.
type Change struct {
	Written  bool          // false if the file was already as wanted
	Backup   string        // where the old file is kept; empty if there was none
	Previous *Registration // nil if Roster was not registered
	Current  *Registration // nil if it is not now
}

// A format edits one kind of file. Text has no byte-order mark, and may be empty.
type format interface {
	// read returns nil if Roster is not registered, and an error if text is malformed.
	read(text string) (*Registration, error)
	// put and remove are given only text that read accepted.
	put(text string, launch Launch) (string, error)
	remove(text string) (string, error)
}

// Read returns Roster's registration in the file, or nil if there is none.
func (h Host) Read(path string) (*Registration, error) {
	file, err := readFile(path)
	if err != nil {
		return nil, err
	}
	registration, err := h.format.read(file.text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return registration, nil
}

// Snippet returns a configuration file that holds only the registration.
func (h Host) Snippet(launch Launch) (string, error) {
	if err := h.check(launch); err != nil {
		return "", err
	}
	return h.format.put("", launch)
}

// Install registers Roster in the file, creating it if need be.
func (h Host) Install(path string, launch Launch) (Change, error) {
	if err := h.check(launch); err != nil {
		return Change{}, err
	}
	return h.edit(path, &launch)
}

// Remove takes Roster's whole entry out of the file.
func (h Host) Remove(path string) (Change, error) {
	return h.edit(path, nil)
}

// edit makes the file's registration want, or removes it if want is nil.
func (h Host) edit(path string, want *Launch) (Change, error) {
	file, err := readFile(path)
	if err != nil {
		return Change{}, err
	}
	previous, err := h.format.read(file.text)
	if err != nil {
		return Change{}, fmt.Errorf("%s: %w; the file was left as it is", path, err)
	}
	if previous != nil && previous.Remote {
		return Change{}, fmt.Errorf("%s: the name %q belongs to a remote server; rename that entry first", path, serverName)
	}
	if previous.is(want) {
		return Change{Previous: previous, Current: previous}, nil
	}

	var text string
	if want == nil {
		text, err = h.format.remove(file.text)
	} else {
		added := *want
		added.Forward = slices.DeleteFunc(slices.Clone(want.Forward), previous.sets)
		text, err = h.format.put(file.text, added)
	}
	current, readErr := h.format.read(text)
	if errors.Join(err, readErr) != nil || !current.is(want) {
		return Change{}, fmt.Errorf("%s: its layout cannot be edited safely; change the %q entry by hand", path, serverName)
	}
	backup, err := file.replace(text)
	if err != nil {
		return Change{}, err
	}
	return Change{Written: true, Backup: backup, Previous: previous, Current: current}, nil
}

// is reports whether r starts launch, or whether both are nil.
func (r *Registration) is(launch *Launch) bool {
	if r == nil || launch == nil {
		return r == nil && launch == nil
	}
	return r.Command == launch.Command && slices.Equal(r.Args, launch.Args) &&
		!slices.ContainsFunc(launch.Forward, func(name string) bool { return !r.sets(name) })
}

// sets reports whether r, which may be nil, gives its server that variable.
func (r *Registration) sets(name string) bool {
	if r == nil {
		return false
	}
	_, inEnv := r.Env[name]
	return inEnv || slices.Contains(r.Forward, name)
}

// check refuses a command line that would not reach Roster as it was written.
func (h Host) check(launch Launch) error {
	for _, word := range append([]string{launch.Command}, launch.Args...) {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return fmt.Errorf("%q has a control character or is not UTF-8; rename it, or use a link to it", word)
		}
	}
	launch.Args = slices.DeleteFunc(slices.Clone(launch.Args), func(arg string) bool { return slices.Contains(launch.ForHost, arg) })
	if reference := h.Variable(launch); reference != "" {
		return fmt.Errorf("%s would read the %s in a path or argument as a variable; rename it, or use a link to it", h.Title, reference)
	}
	return nil
}

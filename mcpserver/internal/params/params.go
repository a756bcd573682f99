// Package params declares a tool's arguments. One list gives their JSON Schema,
// their decoding and their checks, for Roster's own tools and for those that a
// run gives its model.
package params

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"roster/security"
)

// MaxPathBytes is the size of the longest path that an argument may hold.
const MaxPathBytes = 4096

// ErrArgument matches every error of this package.
var ErrArgument = errors.New("bad argument")

type argumentError struct{ error }

func (argumentError) Is(target error) bool { return target == ErrArgument }

// A Param is one argument, bound to the variable that holds it.
type Param struct {
	Name, Description string
	Value             any // a *string, a *[]string, an *int or a *bool
	Required          bool

	Kind    Kind     // of a string, or of each in a list
	Choices []string // the values that a string may have, in lower case
	// Min and Max are an integer's range, if Max is set. For Text, Max is in bytes.
	// For a list, it is the most items.
	Min, Max int
	// Default is an absent integer's value. It may be 0 outside the range, for a
	// caller that chooses one.
	Default int
}

// A Kind says how a string is checked.
type Kind int

// The kinds of string.
const (
	Name     Kind = iota // an id or a filter's value
	Text                 // free text, which loses only escapes and hidden characters
	File                 // a relative path that stays below its root
	Path                 // any path; the caller confines it
	Verbatim             // taken as it is, even if empty
)

// Check checks the value of each parameter, and puts it in its plain form.
func Check(list ...Param) error {
	for _, p := range list {
		var err error
		switch value := p.Value.(type) {
		case *string:
			*value, err = p.checkString(*value)
		case *[]string:
			err = p.checkList(*value)
		case *int:
			if *value != p.Default && !p.inRange(*value) {
				err = p.notInteger(fmt.Sprint(*value))
			}
		}
		if err != nil {
			return argumentError{err}
		}
	}
	return nil
}

func (p Param) inRange(n int) bool { return p.Max == 0 || p.Min <= n && n <= p.Max }

func (p Param) checkList(items []string) (err error) {
	switch {
	case len(items) == 0 && p.Required:
		return p.missing()
	case len(items) > p.Max && p.Max > 0:
		return fmt.Errorf("%s has %d items, and may have %d", p.Name, len(items), p.Max)
	}
	for i, item := range items {
		if strings.TrimSpace(item) == "" {
			return fmt.Errorf("item %d of %s is empty", i+1, p.Name)
		}
		if items[i], err = p.checkString(item); err != nil {
			return err
		}
	}
	return nil
}

func (p Param) checkString(text string) (string, error) {
	switch p.Kind {
	case Verbatim:
		return text, nil
	case Text:
		if err := security.ValidateText(p.Name, text, p.Max); err != nil {
			return "", err
		}
		text = security.StripEscapes(text)
	}
	switch {
	case strings.TrimSpace(text) == "" && p.Required:
		return "", p.missing()
	case strings.TrimSpace(text) == "":
		return "", nil
	case p.Choices != nil:
		if choice := strings.ToLower(strings.TrimSpace(text)); slices.Contains(p.Choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%s must be one of %s, not %s", p.Name, strings.Join(p.Choices, ", "), Quote(text))
	case p.Kind == Name:
		name := strings.TrimFunc(text, func(r rune) bool { return unicode.Is(unicode.Zs, r) })
		return name, security.ValidateArgument(p.Name, name)
	case p.Kind == Path:
		return strings.TrimSpace(text), security.ValidateText(p.Name, text, MaxPathBytes)
	case p.Kind == Text:
		return text, nil
	}
	return text, cmp.Or(security.ValidateText(p.Name, text, MaxPathBytes), security.ValidatePath(p.Name, text))
}

func (p Param) missing() error { return fmt.Errorf("%s is required: %s", p.Name, p.Description) }

func (p Param) notInteger(given string) error {
	if p.Max == 0 {
		return fmt.Errorf("%s must be a whole number, not %s", p.Name, Excerpt(given))
	}
	return fmt.Errorf("%s must be a whole number from %d to %d, not %s", p.Name, p.Min, p.Max, Excerpt(given))
}

// Excerpt returns a caller's value for an error message. A long one is only
// described, because a part of it could be a part of a secret.
func Excerpt(value string) string {
	if len(value) > 300 {
		return fmt.Sprintf("a value of %d bytes", len(value))
	}
	return security.StripEscapes(value)
}

// Quote is Excerpt, in quotes.
func Quote(value string) string { return `"` + Excerpt(value) + `"` }

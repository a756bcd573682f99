package catalog

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"roster/catalog/internal/tidy"
)

// Patterns choose entries. Each is written id, source:id or source:provider:id,
// where * stands for any characters within one part. Case is ignored, and so is
// the difference between "-", "_" and ".", as in looking an id up.
type Patterns struct{ list []pattern }

type pattern struct {
	written string
	name
}

// A name is an entry's id in full, in the form in which it is matched.
type name struct{ source, provider, id string }

var separators = strings.NewReplacer("_", "-", ".", "-")

func folded(part string) string { return separators.Replace(strings.ToLower(part)) }

// ParsePatterns returns an error that quotes the first bad pattern.
func ParsePatterns(written []string) (patterns Patterns, err error) {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-_.:*", r)
	}
	for _, text := range written {
		parts := strings.Split(folded(norm.NFC.String(strings.TrimSpace(text))), ":")
		cause := ""
		if i := strings.IndexFunc(strings.TrimSpace(text), odd); i >= 0 {
			cause = fmt.Sprintf("no id has %q in it", []rune(strings.TrimSpace(text)[i:])[0])
		} else if slices.Contains(parts, "") {
			cause = "it is empty, or a part of it is"
		} else if len(parts) > 3 {
			cause = "it has too many colons"
		}
		if cause != "" {
			return Patterns{}, fmt.Errorf("%q is not a pattern: %s; write id or source:id, with * for any characters", text, cause)
		}
		p := pattern{text, name{"*", "*", parts[len(parts)-1]}}
		if len(parts) > 1 {
			p.source = parts[0]
		}
		if len(parts) > 2 {
			p.provider = parts[1]
		}
		patterns.list = append(patterns.list, p)
	}
	return patterns, nil
}

// A matcher notes which of its patterns have matched.
type matcher struct {
	patterns []pattern
	matched  []bool
}

func (p Patterns) matcher() matcher { return matcher{p.list, make([]bool, len(p.list))} }

func (m matcher) matches(source, provider, id string) (found bool) {
	if len(m.patterns) == 0 {
		return false
	}
	fits := func(pattern, part string) bool {
		ok, _ := path.Match(pattern, part) // its only special character is *
		return ok
	}
	n := name{folded(source), tidy.Slug(provider), folded(id)}
	for i, p := range m.patterns {
		if fits(p.id, n.id) && fits(p.source, n.source) && fits(p.provider, n.provider) {
			m.matched[i], found = true, true
		}
	}
	return found
}

// configuration stands for a source in the problems of the operator's own patterns.
const configuration = "configuration"

// unmatched returns a Problem for each pattern that has matched no noun. The patterns
// are under key, in the configuration or in the lock file's entry for source.
func (m matcher) unmatched(source, key, noun string) (problems []Problem) {
	for i, p := range m.patterns {
		if !m.matched[i] {
			problems = append(problems, Problem{
				Source: source, Entry: key, Cause: fmt.Sprintf("the pattern %q matches no %s, so it has no effect", p.written, noun),
				Mend: "correct it, or remove it; 'roster search' shows ids and sources",
			})
		}
	}
	return problems
}

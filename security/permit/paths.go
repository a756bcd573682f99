package permit

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Paths says which files an agent may read and which it may write. A path must
// be allowed by each of the lists that apply.
type Paths struct {
	Read, Write []Rules

	top, folder string // see In
}

// Rules are tried in order, and the last that matches decides. What none matches is allowed.
type Rules []Rule

// A Rule allows or denies the paths that match a pattern, and all that is below them.
type Rule struct {
	allow   bool
	pattern string
	matcher *regexp.Regexp
}

// Deny returns a Rule that reads its pattern at its widest, since hosts differ: it
// matches at any depth and in any case, and * matches "/" too.
func Deny(pattern string) Rule {
	return Rule{false, pattern, regexp.MustCompile(`(?is)(^|/)` + translate(pattern, ".*") + `(/|$)`)}
}

// Allow returns a Rule for a glob that starts at the project's top, where only ** matches "/".
func Allow(pattern string) Rule {
	return Rule{true, pattern, regexp.MustCompile(`(?s)^` + translate(pattern, "[^/]*") + `(/|$)`)}
}

// AllowWildcard is [Allow] for a pattern in which * matches "/" too, as in OpenCode.
func AllowWildcard(pattern string) Rule {
	return Rule{true, pattern, regexp.MustCompile(`(?s)^` + translate(pattern, ".*") + `(/|$)`)}
}

var (
	// start is what may come before a pattern's first name: ./, /, ~/ or $HOME/.
	start = regexp.MustCompile(`^(\./|/|~/|\$HOME/)+`)
	// parts are the wildcards, a choice in braces, a set in brackets, or any one character.
	parts = regexp.MustCompile(`(?s)\*\*+/?|\{[^{}]*,[^{}]*\}|\[[^\[\]/]+\]|.`)
)

// translate turns a pattern into a regular expression, in which star stands for a single *.
func translate(pattern, star string) string {
	pattern = strings.ReplaceAll(norm.NFC.String(strings.ToValidUTF8(pattern, "?")), `\`, "/")
	pattern = strings.TrimSuffix(start.ReplaceAllString(pattern, ""), "/")
	if pattern == "" || pattern == "." {
		return ".*"
	}
	return translateParts(pattern, star)
}

func translateParts(pattern, star string) string {
	return parts.ReplaceAllStringFunc(pattern, func(part string) string {
		literal := regexp.QuoteMeta(part)
		switch {
		case part == "*":
			return star
		case part == "?":
			return "[^/]"
		case strings.HasSuffix(part, "*/"):
			return "(.*/)?"
		case part[0] == '*':
			return ".*"
		case part[0] == '{' && len(part) > 1:
			var choices []string
			for choice := range strings.SplitSeq(part[1:len(part)-1], ",") {
				choices = append(choices, translateParts(strings.TrimSpace(choice), star))
			}
			return "(" + strings.Join(choices, "|") + ")"
		case part[0] == '[':
			// Brackets also match themselves, as in the folder app/[id] of a web project.
			set := strings.Replace(part, "[!", "[^", 1)
			if _, err := regexp.Compile(set); err == nil {
				return "(" + set + "|" + literal + ")"
			}
		}
		return literal
	})
}

// In returns p for a run whose working folder is folder, in the project whose top
// is top. Both are the user's own absolute paths, not a copy's. Without it, the
// working folder is taken for the top, and absolute patterns match nothing.
func (p Paths) In(top, folder string) Paths {
	p.top, p.folder = strings.TrimPrefix(filepath.ToSlash(top), "/"), ""
	if below, err := filepath.Rel(top, folder); err == nil && filepath.IsLocal(below) {
		p.folder = filepath.ToSlash(below)
	}
	return p
}

// MayRead reports whether the file may be read, searched or listed. name is
// relative to the working folder. Where it passes through a link, ask about both
// the name and its target. Ask about files only: a denied folder may hold allowed files.
func (p Paths) MayRead(name string) bool { return p.allows(p.Read, name) }

// MayWrite is MayRead for creating, changing or deleting the file.
func (p Paths) MayWrite(name string) bool { return p.allows(p.Write, name) }

// LimitsReading reports whether some file may not be read.
func (p Paths) LimitsReading() bool { return len(p.Read) > 0 }

// LimitsWriting reports whether some file may not be written.
func (p Paths) LimitsWriting() bool { return len(p.Write) > 0 }

func (p Paths) allows(lists []Rules, name string) bool {
	if len(lists) == 0 {
		return true
	}
	name = norm.NFC.String(path.Join(p.folder, filepath.ToSlash(name)))
	return !slices.ContainsFunc(lists, func(rules Rules) bool {
		for _, rule := range slices.Backward(rules) {
			if rule.matcher.MatchString(name) || rule.mayBeAbsolute() && rule.matcher.MatchString(path.Join(p.top, name)) {
				return !rule.allow
			}
		}
		return false
	})
}

func (r Rule) mayBeAbsolute() bool {
	return strings.IndexAny(r.pattern, "/~$") == 0 || strings.Index(r.pattern, ":") == 1
}

// Describe returns a line for each list of rules, for a person or a model.
func (p Paths) Describe() (lines []string) {
	for _, rules := range p.Read {
		lines = append(lines, "read: "+rules.String())
	}
	for _, rules := range p.Write {
		lines = append(lines, "write: "+rules.String())
	}
	return lines
}

// String returns the rules in their order, as in "deny *, then allow docs/**".
func (rules Rules) String() string {
	var each []string
	for _, rule := range rules {
		effect := "deny "
		if rule.allow {
			effect = "allow "
		}
		each = append(each, effect+rule.pattern)
	}
	return strings.Join(each, ", then ")
}

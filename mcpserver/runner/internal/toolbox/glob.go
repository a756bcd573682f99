package toolbox

import (
	"cmp"
	"regexp"
	"strings"
)

// compileGlob makes a pattern for the paths that end in glob, which may use *,
// **, ?, [a-z], {a,b} and commas between whole globs. An empty glob matches
// every path.
func compileGlob(glob string) (*regexp.Regexp, error) {
	wildcards := map[string]string{"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(", "}": ")"}
	parts := regexp.MustCompile(`(?s)\*\*/?|\[[^\[\]/]+\]|, *|.`) // **, a set in brackets, a comma or one character
	expr := parts.ReplaceAllStringFunc(strings.TrimPrefix(cmp.Or(glob, "*"), "./"), func(part string) string {
		literal := regexp.QuoteMeta(part)
		switch part[0] {
		case ',':
			return "|"
		case '[':
			// Brackets also match themselves, as in the folder app/[id] of a web project.
			set := strings.Replace(part, "[!", "[^", 1)
			if _, err := regexp.Compile(set); err == nil {
				return "(" + set + "|" + literal + ")"
			}
		}
		return cmp.Or(wildcards[part], literal)
	})
	return regexp.Compile(`(^|/)(` + expr + `)$`)
}

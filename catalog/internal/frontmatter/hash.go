package frontmatter

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"roster/catalog/internal/problem"
)

// hashInProse is a # that YAML takes for a comment, and that reads as part of a sentence.
var hashInProse = regexp.MustCompile(strings.Join([]string{
	`\s#([^\s#]| \d)`, // the #harbour room, issue # 12
	`\s#+ (of|and|or|signs?|symbols?|characters?|marks?|keys?|prefix(es)?|headings?|headers?|comments|tags?)\b`,
	`(?i)\s(an?|the|with|by|for|of|to|and|or|in|on|as|at|from|after|before|using|uses?|leading|each|every|any) #`, // no sentence ends so
	`[^.!?\s] #+ [a-z].*[.!?]$`, // the sentence ends only after it
}, "|"))

// proseKeys are the fields that hold sentences.
var proseKeys = []string{"description", "when_to_use", "compatibility", "argument-hint"}

// numberInName is the one # that belongs to a name, as in "Reviewer #2".
var numberInName = regexp.MustCompile(`^[^#]* #\d[^#]*$`)

// restoreProse makes unquoted text whole that YAML has cut at a #.
func (h *Header) restoreProse(text string) {
	for _, c := range chunks(text) {
		i := slices.IndexFunc(h.Fields, func(f Field) bool { return f.Line == c.line })
		if i < 0 || h.Fields[i].Value.Guessed || h.Fields[i].Value.Kind != Scalar {
			continue
		}
		key, whole := strings.ToLower(c.key), c.plainText()
		if slices.Contains(proseKeys, key) && hashInProse.MatchString(" "+whole) || key == "name" && numberInName.MatchString(whole) {
			h.Fields[i].Value = Value{Text: whole}
			h.Mistake = cmp.Or(h.Mistake, problem.At(c.line, "other hosts cut the "+key+" at its #, which starts a comment in YAML", "put the "+key+" in double quotes"))
		}
	}
}

// plainText returns an unquoted value on one line, comments included, or else "".
func (c *chunk) plainText() string {
	words := strings.Fields(c.inline)
	for _, line := range c.below {
		if !strings.HasPrefix(line, " ") {
			break
		}
		words = append(words, strings.Fields(line)...)
	}
	if whole := strings.Join(words, " "); strings.IndexAny(whole, `"'|>[{&!`) != 0 {
		return whole
	}
	return ""
}

// Package export makes a SKILL.md conform to the Agent Skills specification.
package export

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	json "github.com/goccy/go-json"

	"roster/catalog/internal/format"
	"roster/catalog/internal/frontmatter"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/tidy"
	"roster/security"
)

// The specification's limits, in characters.
const (
	maxName          = 64
	maxDescription   = 1024
	maxCompatibility = 500
	noLimit          = math.MaxInt
)

const personOnlyKey = "disable-model-invocation"

// Conform returns a SKILL.md as it is served, cleaned by f, and its front matter
// as JSON. name comes from [Name]. fallback stands in for a missing description.
func Conform(text []byte, name, fallback string, f *security.Filter) ([]byte, json.RawMessage, error) {
	doc := frontmatter.Split(text)
	header, err := frontmatter.Parse(doc.Header)
	if err = cmp.Or(doc.Err, err); err != nil {
		return nil, nil, err
	}
	if name == "" {
		return nil, nil, problem.New("neither its name nor its folder's has an ASCII letter or digit", "name it with lower-case letters, digits and hyphens")
	}
	want := conformingFields(header.Fields, name, fallback, f)
	served := string(text)
	if header.Mistake != nil || !isCanonical(text, doc) || !readsAs(asValue(header.Fields), asValue(want)) {
		served = "---\n" + renderFields(want) + "---\n" + string(doc.Body)
	}
	// Hosts compare the listed front matter with the served file, so take it from there.
	data := []byte(f.Clean(security.Sanitize(served)))
	final, err := frontmatter.Parse(frontmatter.Split(data).Header)
	if err != nil || final.Mistake != nil || final.Fields.Text("name") != name || final.Fields.Text("description") == "" {
		return nil, nil, problem.New("its front matter is no longer usable once secrets are redacted", "remove what looks like a secret")
	}
	encoded, err := json.Marshal(asJSON(asValue(final.Fields)))
	return data, encoded, err
}

// isCanonical reports whether the header's two fences are written so that every host finds them.
func isCanonical(text []byte, doc frontmatter.Document) bool {
	rest, ok := bytes.CutPrefix(text, []byte("---\n"))
	return ok && doc.HasHeader && doc.Displaced == nil && bytes.HasPrefix(rest[len(doc.Header):], []byte("---\n"))
}

// Name returns a conforming name, or "" if nothing is left of it.
func Name(name string) string {
	ascii := strings.Join(strings.FieldsFunc(tidy.Slug(name), func(r rune) bool { return r == '-' || r >= utf8.RuneSelf }), "-")
	return strings.TrimRight(ascii[:min(len(ascii), maxName)], "-")
}

// conformingFields returns the specification's six keys in the shapes that it gives
// them, and the author's other keys as they are, but for hooks.
func conformingFields(written frontmatter.Fields, name, fallback string, f *security.Filter) frontmatter.Fields {
	field := func(key, text string, limit int) frontmatter.Field {
		text = strings.TrimSpace(f.Clean(security.Sanitize(text)))
		if utf8.RuneCountInString(text) > limit {
			text = string([]rune(text)[:limit-1]) + "…"
		}
		return frontmatter.Field{Key: key, Value: frontmatter.Value{Text: text}}
	}
	description := cmp.Or(written.Text("description"), fallback)
	if utf8.RuneCountInString(description) > maxDescription {
		description = tidy.Summary(description)
	}
	out := frontmatter.Fields{field("name", name, maxName), field("description", description, maxDescription)}
	var metadata frontmatter.Fields
	note := func(w frontmatter.Field) {
		if key := tidy.Line(f.Clean(w.Key)); key != "" && !metadata.Has(key) {
			metadata = append(metadata, field(key, w.Value.String(), noLimit))
		}
	}
	for _, w := range written {
		switch key, text := strings.ToLower(w.Key), strings.TrimSpace(w.Value.String()); {
		case out.Has(key) || key == "hooks" || text == "":
		case key == "license":
			out = append(out, field(key, text, noLimit))
		case key == "compatibility":
			out = append(out, field(key, text, maxCompatibility))
		case key == "allowed-tools":
			out = append(out, field(key, spaceSeparated(text), noLimit))
		case key == "metadata" && w.Value.Kind == frontmatter.Map:
			for _, inner := range w.Value.Fields {
				note(inner)
			}
		case key == "metadata":
			note(w)
		case frontmatter.LimitMeant(w.Key, nil) == "disablemodelinvocation": // in the one spelling that hosts obey
			if !out.Has(personOnlyKey) {
				out = append(out, frontmatter.Field{Key: personOnlyKey, Value: frontmatter.Value{Text: strconv.FormatBool(format.GuardsBy(text)), Literal: true}})
			}
		default:
			out = append(out, frontmatter.Field{Key: f.Clean(w.Key), Value: cleaned(w.Value, f)})
		}
	}
	if len(metadata) > 0 {
		out = append(out, frontmatter.Field{Key: "metadata", Value: frontmatter.Value{Kind: frontmatter.Map, Fields: metadata}})
	}
	return out
}

// spaceSeparated replaces the commas between tools, but not those in their brackets.
func spaceSeparated(tools string) string {
	depth := 0
	return tidy.Collapse(strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && depth <= 0:
			return ' '
		}
		return r
	}, tools))
}

// cleaned returns a copy of v in which every string has passed f.
func cleaned(v frontmatter.Value, f *security.Filter) frontmatter.Value {
	out := frontmatter.Value{Kind: v.Kind, Text: f.Clean(security.Sanitize(v.Text))}
	out.Literal = v.Literal && literal.MatchString(out.Text)
	for _, item := range v.Items {
		out.Items = append(out.Items, cleaned(item, f))
	}
	for _, field := range v.Fields {
		if key := f.Clean(security.Sanitize(field.Key)); !out.Fields.Has(key) {
			out.Fields = append(out.Fields, frontmatter.Field{Key: key, Value: cleaned(field.Value, f)})
		}
	}
	return out
}

// literal is a boolean or a number that JSON and every YAML parser read alike.
var literal = regexp.MustCompile(`^(true|false|True|False|TRUE|FALSE|-?(0|[1-9]\d{0,8})(\.\d{1,6})?)$`)

func asValue(fs frontmatter.Fields) frontmatter.Value {
	return frontmatter.Value{Kind: frontmatter.Map, Fields: fs}
}

// readsAs reports whether any YAML parser would read written as want.
func readsAs(written, want frontmatter.Value) bool {
	differs := func(w frontmatter.Field) bool {
		other, _ := want.Fields.Get(w.Key)
		return other.Key != w.Key || !isSurelyText(w.Key) || !readsAs(w.Value, other.Value)
	}
	switch {
	case written.Kind != want.Kind:
		return false
	case written.Kind == frontmatter.Map:
		return len(written.Fields) == len(want.Fields) && !slices.ContainsFunc(written.Fields, differs)
	case written.Kind == frontmatter.List:
		return slices.EqualFunc(written.Items, want.Items, readsAs)
	}
	return written.Text == want.Text && written.Literal == want.Literal && (want.Literal || isSurelyText(want.Text))
}

// isSurelyText reports whether s, even unquoted, is no number, date or boolean.
func isSurelyText(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return unicode.IsLetter(first) && !slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "y", "n", "null"}, strings.ToLower(s))
}

func renderFields(fs frontmatter.Fields) string {
	var text strings.Builder
	for _, f := range fs {
		text.WriteString(renderField(f) + "\n")
	}
	return text.String()
}

func renderField(f frontmatter.Field) string {
	key := f.Key
	if !tidy.IsASCIISlug(strings.ToLower(strings.ReplaceAll(key, "_", "-"))) || !isSurelyText(key) {
		key = strconv.Quote(key)
	}
	if f.Value.Kind != frontmatter.Map || len(f.Value.Fields) == 0 {
		return key + ": " + renderInline(f.Value)
	}
	return key + ":" + strings.ReplaceAll("\n"+strings.TrimSuffix(renderFields(f.Value.Fields), "\n"), "\n", "\n  ")
}

func renderInline(v frontmatter.Value) string {
	var parts []string
	for _, item := range v.Items {
		parts = append(parts, renderInline(item))
	}
	for _, f := range v.Fields {
		parts = append(parts, strconv.Quote(f.Key)+": "+renderInline(f.Value))
	}
	switch {
	case v.Kind == frontmatter.List:
		return "[" + strings.Join(parts, ", ") + "]"
	case v.Kind == frontmatter.Map:
		return "{" + strings.Join(parts, ", ") + "}"
	case v.Literal:
		return v.Text
	}
	return strconv.Quote(v.Text) // YAML has all of Go's escapes
}

func asJSON(v frontmatter.Value) any {
	switch {
	case v.Kind == frontmatter.List:
		items := []any{}
		for _, item := range v.Items {
			items = append(items, asJSON(item))
		}
		return items
	case v.Kind == frontmatter.Map:
		members := map[string]any{}
		for _, f := range v.Fields {
			members[f.Key] = asJSON(f.Value)
		}
		return members
	case v.Literal && literal.MatchString(v.Text):
		return json.RawMessage(strings.ToLower(v.Text))
	}
	return v.Text
}

package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	json "github.com/goccy/go-json"

	"roster/catalog/internal/frontmatter"
	"roster/security"
)

// The limits of the Agent Skills specification and of the MCP Skills extension.
const (
	maxExportName          = 64
	maxExportDescription   = 1024
	maxExportCompatibility = 500
	maxExportFiles         = 512
	maxExportBytes         = 16 << 20
)

// An Export is a skill in the form that the MCP Skills extension serves.
type Export struct {
	Name        string          // conforming, but not unique among skills
	FrontMatter json.RawMessage // the header of the served SKILL.md, as a JSON object
	Files       []ExportFile    // sorted by path
}

// An ExportFile holds the bytes to serve, and so to take the digest of.
type ExportFile struct {
	Path string
	Data []byte
	Text bool // Data is UTF-8 and has been cleaned; otherwise it is as on disk
}

// Export reads the whole skill, and makes it conform to the Agent Skills
// specification. A header that already does is served as written. Otherwise
// the name becomes a slug, a long description is shortened, other hosts' keys
// move under metadata, and hooks are dropped. The error says what stands in
// the way.
func (s *Skill) Export(f *security.Filter) (Export, error) {
	files, _, err := s.files()
	if err != nil {
		return Export{}, err
	}
	if len(files) > maxExportFiles {
		return Export{}, &fault{cause: fmt.Sprintf("it has %d files, and the limit is %d", len(files), maxExportFiles), mend: "split it into smaller skills"}
	}
	var export Export
	total := 0
	for _, file := range files {
		out := ExportFile{Path: file.name}
		var invalid error
		err := file.at.with(maxExportBytes, func(data []byte, _ fs.FileInfo) {
			text := decodeText(data)
			switch out.Text = !isBinary(file.name, text); {
			case file.name == skillFile:
				out.Data, invalid = s.conform(text, f, &export)
			case out.Text:
				out.Data = []byte(f.Clean(security.Sanitize(string(text))))
			default:
				out.Data = bytes.Clone(data)
			}
		})
		if err = cmp.Or(err, invalid); err != nil {
			return Export{}, unreadable(file.name, err)
		}
		if total += len(out.Data); total > maxExportBytes {
			return Export{}, &fault{cause: fmt.Sprintf("its files are over the limit of %d MiB", maxExportBytes>>20), mend: "remove the largest files"}
		}
		export.Files = append(export.Files, out)
	}
	return export, nil
}

// conform returns SKILL.md as served, and fills in the name and front matter.
func (s *Skill) conform(text []byte, f *security.Filter, export *Export) ([]byte, error) {
	doc := frontmatter.Split(text)
	if doc.Unclosed {
		return nil, unclosedFault(doc)
	}
	header, err := frontmatter.Parse(doc.Header)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(exportName(s.localID()), exportName(path.Base(path.Dir(s.Path))))
	if name == "" {
		return nil, &fault{cause: "neither its name nor its folder's has an ASCII letter or digit", mend: "name it with lower-case letters, digits and hyphens"}
	}
	want := conformingFields(header.Fields, name, cmp.Or(s.Summary, s.Name), f)
	served := string(text)
	if !header.Simple || !isCanonical(text, doc) || !readsAs(header.Fields, want) {
		served = "---\n" + renderFields(want, "") + "---\n" + string(doc.Body)
	}
	// Hosts compare the listed front matter with the served file, so take it from there.
	data := []byte(f.Clean(security.Sanitize(served)))
	final, err := frontmatter.Parse(frontmatter.Split(data).Header)
	if err != nil || final.Mistake != "" || final.Fields.Text("name") != name || final.Fields.Text("description") == "" {
		return nil, &fault{cause: "its front matter is no longer usable once secrets are redacted", mend: "remove what looks like a secret"}
	}
	export.Name = name
	export.FrontMatter, err = fieldsAsJSON(final.Fields)
	return data, err
}

// isCanonical reports whether the header's two fences are written so that every host finds them.
func isCanonical(text []byte, doc frontmatter.Document) bool {
	rest, ok := bytes.CutPrefix(text, []byte("---\n"))
	return ok && doc.HasHeader && bytes.HasPrefix(rest[len(doc.Header):], []byte("---\n"))
}

func exportName(name string) string {
	ascii := slug(strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			return '-'
		}
		return r
	}, slug(name)))
	return strings.TrimRight(ascii[:min(len(ascii), maxExportName)], "-")
}

// conformingFields returns the specification's six keys, holding only strings.
func conformingFields(written fields, name, fallback string, f *security.Filter) fields {
	field := func(key, text string, limit int) frontmatter.Field {
		text = strings.TrimSpace(f.Clean(security.Sanitize(text)))
		if utf8.RuneCountInString(text) > limit {
			text = string([]rune(text)[:limit-1]) + "…"
		}
		return frontmatter.Field{Key: key, Value: frontmatter.Value{Text: text}}
	}
	description := cmp.Or(written.Text("description"), fallback)
	if utf8.RuneCountInString(description) > maxExportDescription {
		description = summarize(description)
	}
	out := fields{field("name", name, maxExportName), field("description", description, maxExportDescription)}
	var metadata fields
	note := func(w frontmatter.Field) {
		if key := oneLine(f.Clean(w.Key)); key != "" && !metadata.Has(key) {
			metadata = append(metadata, field(key, w.Value.String(), maxFileBytes))
		}
	}
	for _, w := range written {
		switch key, text := strings.ToLower(w.Key), strings.TrimSpace(w.Value.String()); {
		case out.Has(key) || key == "hooks" || text == "":
		case key == "license":
			out = append(out, field(key, text, maxFileBytes))
		case key == "compatibility":
			out = append(out, field(key, text, maxExportCompatibility))
		case key == "allowed-tools":
			out = append(out, field(key, spaceSeparated(text), maxFileBytes))
		case key == "metadata" && w.Value.Kind == frontmatter.Map:
			for _, inner := range w.Value.Fields {
				note(inner)
			}
		default:
			note(w)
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
	return collapse(strings.Map(func(r rune) rune {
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

// readsAs reports whether any YAML parser would read written as want.
func readsAs(written, want fields) bool {
	return len(written) == len(want) && !slices.ContainsFunc(written, func(w frontmatter.Field) bool {
		other, ok := want.Get(w.Key)
		if !ok || other.Key != w.Key || other.Value.Kind != w.Value.Kind || !isSurelyText(w.Key) {
			return true
		}
		if w.Value.Kind == frontmatter.Map {
			return !readsAs(w.Value.Fields, other.Value.Fields)
		}
		return w.Value.Text != other.Value.Text || !isSurelyText(w.Value.Text)
	})
}

// isSurelyText reports whether s, even unquoted, is no number, date or boolean.
func isSurelyText(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return unicode.IsLetter(first) && !slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "y", "n", "null"}, strings.ToLower(s))
}

func renderFields(fs fields, indent string) string {
	var text strings.Builder
	for _, f := range fs {
		key := f.Key
		if !isSlug(strings.ToLower(strings.ReplaceAll(key, "_", "-"))) || !isSurelyText(key) {
			key = strconv.Quote(key)
		}
		if f.Value.Kind == frontmatter.Map {
			text.WriteString(indent + key + ":\n" + renderFields(f.Value.Fields, indent+"  "))
		} else { // YAML has all of Go's escapes
			text.WriteString(indent + key + ": " + strconv.Quote(f.Value.Text) + "\n")
		}
	}
	return text.String()
}

func fieldsAsJSON(fs fields) (json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	for _, f := range fs {
		var err error
		if f.Value.Kind == frontmatter.Map {
			members[f.Key], err = fieldsAsJSON(f.Value.Fields)
		} else {
			members[f.Key], err = json.Marshal(f.Value.String())
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}

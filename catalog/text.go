package catalog

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"roster/security"
)

// decodeText returns a file as UTF-8, without a byte-order mark.
func decodeText(data []byte) []byte {
	if len(data) == 0 || data[0] < 0xEF { // no mark starts lower, so spare the copy
		return data
	}
	text, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	if err != nil {
		return data
	}
	return text
}

// encodingFault points at the first line of text that is not UTF-8.
func encodingFault(text []byte) *fault {
	f := &fault{cause: "it is not valid UTF-8, so some characters were replaced", mend: "save the file as UTF-8"}
	for line := range bytes.Lines(text) {
		if f.line++; !utf8.Valid(line) {
			break
		}
	}
	return f
}

// keep returns s sanitized and trimmed, in memory of its own, so that holding
// on to it does not hold on to the file that it came from.
func keep(s string) string {
	return strings.Clone(norm.NFC.String(strings.TrimSpace(security.Sanitize(s))))
}

// oneLine is keep, with each run of white space made one space.
func oneLine(s string) string { return collapse(keep(s)) }

func collapse(s string) string {
	if !strings.ContainsAny(s, "\n\t") && !strings.Contains(s, "  ") {
		return s
	}
	return strings.Join(strings.Fields(s), " ")
}

// summarize returns a description on one line, without its examples.
func summarize(description string) string {
	var kept strings.Builder
	rest := description
	for {
		before, example, found := strings.Cut(rest, "<example")
		if !found {
			break
		}
		kept.WriteString(trimExamplesLabel(before) + " ")
		_, rest, _ = strings.Cut(example, "</example")
		_, rest, _ = strings.Cut(rest, ">")
	}
	summary := strings.TrimSpace(kept.String() + strings.TrimPrefix(strings.TrimSpace(rest), "</examples>"))
	if summary == "" || summary == description {
		summary = description
	}
	return collapse(summary)
}

// trimExamplesLabel drops the "Examples:" that introduces them.
func trimExamplesLabel(s string) string {
	s = strings.TrimRight(s, " \t\n-*")
	for _, label := range []string{"Examples:", "Example:", "For example:", "Specifically:", "Examples"} {
		s = strings.TrimSuffix(s, label)
	}
	return strings.TrimRight(s, " \t\n*")
}

// openingBytes is how much of a body is searched for a title or a description.
const openingBytes = 4096

func firstHeading(body []byte) string {
	line, _, _ := bytes.Cut(bytes.TrimSpace(body[:min(len(body), openingBytes)]), []byte("\n"))
	if title, ok := bytes.CutPrefix(line, []byte("# ")); ok {
		return security.Sanitize(string(bytes.TrimSpace(title)))
	}
	return ""
}

func firstParagraph(body []byte) string {
	opening := body
	if len(body) > openingBytes { // end on a whole word
		opening = body[:bytes.LastIndexAny(body[:openingBytes], " \n")+1]
	}
	var lines []string
	for line := range bytes.Lines(opening) {
		line = bytes.TrimSpace(bytes.TrimLeft(line, "> "))
		if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("<!--")) {
			lines = append(lines, string(line))
		} else if len(lines) > 0 {
			break
		}
	}
	return security.Sanitize(strings.Join(lines, " ")) // it is body text, where a control is replaced
}

// maxSlugBytes lets source:plugin:id fit in the 256 bytes allowed for an id.
const maxSlugBytes = 80

// slug makes an id from a name: lower-case letters and digits of any script,
// joined by single hyphens. Latin letters lose their accents. The marks that
// tell C, C++ and C# apart are spelled out.
func slug(name string) string {
	if isSlug(name) {
		return name
	}
	var id []byte
	gap, last := false, ' '
	for _, r := range norm.NFD.String(strings.ToLower(name)) {
		part := string(r)
		switch {
		case unicode.IsMark(r) && (last < utf8.RuneSelf || gap || unicode.Is(unicode.Variation_Selector, r)):
			continue
		case r == '+' && !gap && (last == 'c' || last == '+'):
			part = "p"
		case r == '#' && !gap && (last == 'c' || last == 'f'):
			part = "sharp"
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r):
			gap = true
			continue
		}
		if gap && len(id) > 0 {
			id = append(id, '-')
		}
		id, gap, last = append(id, part...), false, r
	}
	composed := norm.NFC.String(security.Sanitize(string(id)))
	return strings.Trim(strings.ToValidUTF8(composed[:min(len(composed), maxSlugBytes)], ""), "-")
}

func isSlug(s string) bool {
	for i := range len(s) {
		c := s[i]
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && (c != '-' || i == 0 || i == len(s)-1 || s[i-1] == '-') {
			return false
		}
	}
	return len(s) <= maxSlugBytes
}

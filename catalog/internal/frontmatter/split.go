package frontmatter

import (
	"bytes"

	"roster/catalog/internal/problem"
)

// A Document is a Markdown file cut in two. Its slices may share the file's memory.
type Document struct {
	Header, Body []byte
	HasHeader    bool
	LinesAbove   int            // lines of the file before Header
	Displaced    *problem.Error // set if Header is not where hosts look for it
	Err          error          // set if it cannot be told what the header holds
}

// Split cuts text after its front matter: the lines between the first two that
// hold only "---". Blank lines and HTML comments may come before it. Text that
// merely opens with a horizontal rule has no header.
//
// Front matter that has slipped from there is found too, or else Err is set: a
// file must not load without the limits that its author wrote.
func Split(text []byte) Document {
	doc := splitAtFences(text)
	if doc.Err == nil {
		doc.gatherStrays(text)
	}
	return doc
}

func splitAtFences(text []byte) Document {
	line, header, _ := bytes.Cut(skipPreamble(text), []byte("\n"))
	if !isFence(line) || !opensWithKey(header) && !fencesKnownKey(header) {
		return Document{Body: text}
	}
	doc := Document{HasHeader: true, LinesAbove: bytes.Count(text[:len(text)-len(header)], []byte("\n"))}
	for rest := header; len(rest) > 0; {
		line, after, _ := bytes.Cut(rest, []byte("\n"))
		if isFence(line) {
			doc.Header, doc.Body = header[:len(header)-len(rest)], after
			return doc
		}
		rest = after
	}
	doc.Header, doc.Err = header, problem.At(doc.LinesAbove, "the front matter is never closed", "end it with a line that holds only ---")
	return doc
}

func skipPreamble(text []byte) []byte {
	for {
		text = bytes.TrimLeft(text, " \t\r\n\ufeff")
		if !bytes.HasPrefix(text, []byte("<!--")) {
			return text
		}
		_, text, _ = bytes.Cut(text, []byte("-->"))
	}
}

func isFence(line []byte) bool {
	return bytes.HasPrefix(line, []byte("---")) && len(bytes.TrimSpace(line[3:])) == 0
}

// opensWithKey reports whether the first line that is not blank or a comment
// could belong to a header.
func opensWithKey(header []byte) bool {
	for line := range bytes.Lines(header) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			key, _, found := bytes.Cut(line, []byte(":"))
			return isFence(line) || line[0] == '{' || found && !bytes.ContainsAny(bytes.TrimSpace(key), " *`")
		}
	}
	return true
}

// fencesKnownKey reports whether a host's key comes before a closing line, which
// shows a header even when its first line is mistyped.
func fencesKnownKey(header []byte) (found bool) {
	for line := range bytes.Lines(header) {
		if isFence(line) {
			return found
		}
		key, _, ok := looseKey(string(line))
		found = found || ok && known(key)
	}
	return false
}

package security

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// strippedRemark follows a line of a diff, as "\ No newline at end of file" does.
const strippedRemark = "\\ The line above has controls, hidden characters or invalid bytes that are not shown\n"

// RedactLines is [Filter.Redact] for the whole text of the file at a path, and
// keeps the number of its lines. A diff takes its lines from the result, since a
// hunk alone may lack what shows a value to be secret.
func (f *Filter) RedactLines(name, text string) string {
	spans, _ := f.ForFile(name, text).find(text)
	var lines []span
	for _, secret := range spans {
		at := secret.start
		for line := range strings.Lines(text[secret.start:secret.end]) {
			if n := len(strings.TrimRight(line, "\r\n")); n > 0 {
				lines = append(lines, span{start: at, end: at + n})
			}
			at += len(line)
		}
	}
	return replace(text, lines, nil)
}

// CleanDiff is [Filter.Clean] for a unified diff, on which someone will base a
// decision. Secrets are sought in each version of the text, without the signs
// that start its lines. Every line keeps its place and its sign, and one that
// lost more than a secret, a CRLF or a byte-order mark is followed by a remark.
func (f *Filter) CleanDiff(diff string) string {
	var lines []diffLine
	inHunk := false
	for raw := range strings.Lines(diff) {
		var line diffLine
		raw = strings.TrimSuffix(strings.TrimSuffix(raw, "\n"), "\r")
		if raw = cmp.Or(raw, " "); inHunk && strings.IndexByte(`+- \`, raw[0]) >= 0 { // git can leave out the sign of a blank line
			line.sign, raw = raw[:1], strings.TrimPrefix(raw[1:], byteOrderMark)
		} else {
			inHunk = strings.HasPrefix(raw, "@@")
			// Git names a hunk by an earlier line, which is out of its context here.
			if head, title, ok := strings.Cut(raw, " @@ "); inHunk && ok && padded.all(title) {
				raw = head + " @@"
			}
		}
		line.text = strings.ReplaceAll(StripEscapes(raw), "\n", " ")
		line.stripped = line.text != raw
		lines = append(lines, line)
	}
	name := "" // of the file that the hunks belong to
	for rest := lines; len(rest) > 0; {
		if header := rest[0]; header.sign == "" && (strings.HasPrefix(header.text, "--- ") || strings.HasPrefix(header.text, "+++ ")) && header.text[4:] != "/dev/null" {
			name = strings.Trim(header.text[4:], "\"\t")
		}
		end := slices.IndexFunc(rest, func(line diffLine) bool { return line.sign == "" })
		if end < 0 {
			end = len(rest)
		}
		f.findInVersion(name, rest[:end], "-")
		f.findInVersion(name, rest[:end], "+")
		rest = rest[max(end, 1):]
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(line.sign + replace(line.text, merge(line.secrets), nil) + "\n")
		if line.stripped {
			out.WriteString(strippedRemark)
		}
	}
	// One redaction can bring another to light.
	for before, after := "", out.String(); ; before, after = after, f.redactFirstLines(after) {
		if after == before {
			return f.Clean(after)
		}
	}
}

type diffLine struct {
	sign     string // empty outside a hunk
	text     string
	secrets  []span // in text
	stripped bool
}

var keyEndPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[^-\n]*\n)+[^-\n]*-----END ([A-Z ]*PRIVATE KEY[A-Z ]*-----)`)
})

// findInVersion notes the secrets in the lines of a hunk that have sign or are unchanged.
func (f *Filter) findInVersion(name string, hunk []diffLine, sign string) {
	var version []*diffLine
	var text strings.Builder
	for i := range hunk {
		if line := &hunk[i]; line.sign == sign || line.sign == " " {
			version = append(version, line)
			text.WriteString(line.text + "\n")
		}
	}
	// A hunk that opens inside a private key has only the END line to show it.
	var begin string
	if m := keyEndPattern().FindStringSubmatch(text.String()); m != nil {
		begin = "-----BEGIN " + m[1] + "\n"
	}
	spans, _ := f.ForFile(name, text.String()).find(begin + text.String())
	at := len(begin)
	for _, line := range version {
		end := at + len(line.text)
		for len(spans) > 0 && spans[0].end <= at {
			spans = spans[1:]
		}
		for i := 0; i < len(spans) && spans[i].start < end; i++ {
			line.secrets = append(line.secrets, span{start: max(spans[i].start, at) - at, end: min(spans[i].end, end) - at})
		}
		at = end + 1
	}
}

// redactFirstLines breaks up what looks like a secret only in the diff as a
// whole, such as a key's first line in one file and its last in another. Clean
// would take all that lies between.
func (f *Filter) redactFirstLines(diff string) string {
	spans, _ := f.find(diff)
	for i := range spans {
		s := &spans[i]
		if s.start > 0 && diff[s.start-1] == '\n' && strings.IndexByte("+-", diff[s.start]) >= 0 {
			s.start++
		}
		if n := strings.IndexByte(diff[s.start:s.end], '\n'); n >= 0 {
			s.end = s.start + n
		}
	}
	return replace(diff, slices.DeleteFunc(spans, func(s span) bool { return s.start == s.end }), nil)
}

package security

import "strings"

// This file has the rule for a secret soon after its label. It knows no syntax:
// it reads the next few words, whatever stands between them, and judges each by
// its look and by the word before it.

// A reach is how far after a label its secret may stand.
type reach struct{ words, lineEnds int }

var (
	nameReach = reach{10, 3} // the default in a Terraform variable is this far
	hintReach = reach{9, 0}  // a line that ends inside a list or a command goes on
	wordReach = reach{2, 0}  // for a short flag, and for the bare word "key"
)

// maxReach bounds any reach in bytes, up to the start of its last word.
const maxReach = 512

// linkWords stand between a name and its own value.
var linkWords = wordSet("value values default is name key string str text data const cdata or b r")

// label applies the rules for the name that has one of l's words from at to end.
func (s *scan) label(l *label, at, end int) {
	text := s.text
	if l.place == startName {
		if at == 0 || !(dotted | plusSlash).has(text[at-1]) {
			s.nearby(at, end, gradeFlag, wordReach)
		}
		return
	}
	if l.place == startPart && !startsPart(text, at) || l.place == lastPart && !startsPart(text, end) { // "path" and "author" end here
		return
	}
	limit := max(0, at-maxName)
	from := limit + dotted.skipBack(text[limit:], at-limit)
	to := dotted.skip(text[:min(len(text), end+maxName)], end)
	if to == end+maxName {
		return
	}
	to = dot.skipBack(text, to)
	name := text[from:to]
	g := l.gradeOf(name, at-from, end-from)
	switch {
	case g == gradeNone, g == gradePublic:
	case amidRandomText(text, at): // which has every short word
		return
	case g < gradeSecret:
		s.nearby(from, to, g, hintReach)
	case name == "key" || name == "keys" || name == "Key":
		s.nearby(from, to, gradeHint, wordReach)
	default:
		s.nearby(from, to, g, nameReach)
	}
	if g < gradeKey {
		return
	}
	s.element(at, to, g == gradePassword)
	if g == gradePassword && takesPassword(name) {
		if start := s.gap(to); start > to {
			s.namedFlag(from, start, false)
		} else if strings.HasPrefix(text[to:], "=") {
			s.namedFlag(from, to+1, true)
		}
	}
}

// takesPassword reports whether a password's name is a flag that is given one.
func takesPassword(name string) bool {
	return strings.HasPrefix(name, "-") && !strings.HasPrefix(name, "--no-") && !strings.HasPrefix(name, "--ask-")
}

func amidRandomText(text string, at int) bool {
	near := text[max(0, at-maxName):min(len(text), at+maxName)]
	at = min(at, maxName)
	run := near[base64Any.skipBack(near, at):base64Any.skip(near, at)]
	return len(run) >= shortestBase64 && oddness(run) > -len(run)/2
}

// A word is a run of text after a label, with what led to it.
type word struct {
	start, end int
	previous   string // the word before it, or the label
	gap        string // what stands between them
	quoted     bool   // or the whole content of an element
	own        bool   // only link words stand between it and the label
}

// nearby matches the secrets within reach of the label from from to i.
func (s *scan) nearby(from, i int, g grade, left reach) {
	text, read := s.text, i
	w := word{previous: text[from:i], own: true}
	for limit := i + maxReach; left.words > 0; left.words-- {
		w.start = i
		for ; w.start < min(limit, len(text)) && !startsValue(text, w.start); w.start++ {
			if text[w.start] == '\n' && (g >= gradeSecret || !continuesLine(text[from:w.start])) {
				if left.lineEnds--; left.lineEnds < 0 {
					break
				}
			}
		}
		// What follows a marker was judged along with what it replaced.
		if read = max(read, w.start); left.lineEnds < 0 || w.start >= min(limit, len(text)) || w.start < s.valueEnd ||
			strings.HasPrefix(text[max(w.start-1, 0):], Redacted) {
			break
		}
		w.gap = text[i:w.start]
		read = max(read, s.readWord(&w, g))
		if start, end := s.secretIn(w, g); start < end {
			s.spans = append(s.spans, span{start, end, from, read, "labeled secret"})
		}
		if w.end-w.start > maxQuoted {
			s.valueEnd = w.end // so that labels inside it do not read it again
		}
		i, w.previous = w.end, text[w.start:w.end]
		w.own = w.own && linkWords.has(strings.TrimLeft(w.previous, "-!/"))
	}
	if s.keepWhole(from, read); read >= len(text) {
		s.wait(from)
	}
}

// startsValue reports whether a word starts at i. The letter of an escape such as \n does not.
func startsValue(text string, i int) bool {
	if !valueBytes.has(text[i]) || text[i-1] == '\\' && strings.IndexByte("nrt", text[i]) >= 0 {
		return false
	}
	return alnum.has(text[i]) || i+1 < len(text) && valueBytes.has(text[i+1])
}

func continuesLine(line string) bool {
	line = strings.TrimRight(line, " \t\r")
	return strings.IndexByte(`,([\`, line[len(line)-1]) >= 0
}

// readWord finds the end of w, and returns how far it had to look.
func (s *scan) readWord(w *word, g grade) (read int) {
	text := s.text
	w.end, w.quoted = valueBytes.skip(text, w.start), false
	if strings.HasPrefix(text[w.end:], "://") { // a URL has its own rule, and ids that are no secrets
		for w.end < len(text) && !endsValue(text[w.end]) {
			w.end++
		}
		return w.end
	}
	read = w.end
	if opener := text[w.start-1]; quote.has(opener) || opener == '`' || opener == '>' {
		closer := opener
		if opener == '>' {
			closer = '<'
		}
		for read < min(len(text), w.start+maxQuoted) && text[read] > ' ' && text[read] != closer {
			read++
		}
		if read < len(text) && text[read] == closer {
			// Any sign may be part of a password, unless it parts plain words, as in "admin:V".
			whole := strings.TrimSuffix(text[w.start:read], `\`)
			first := text[w.start:w.end]
			named := whole == first || first == "h1" || len(first) > 2 && (letter|dash).all(first) && oddness(first) < -len(first)
			if whole == first || w.own && g == gradePassword && isAssignment(w.gap) || !named && isGenerated(whole, leastOddBare) {
				w.end, w.quoted = w.start+len(whole), true
				return read
			}
		}
	}
	if padding := equals.skip(text, w.end); padding > w.end {
		read = max(read, padding)
		if padding-w.end <= len("==") && (padding-w.start)%4 == 0 && w.end-w.start >= shortestGenerated && (padding == len(text) || !valueBytes.has(text[padding])) {
			w.end = padding
		} else if next := strings.LastIndexByte(text[w.start:w.end], '&'); next > 0 { // the next field of a query
			w.end = w.start + next
		}
	}
	return read
}

// isAssignment reports whether gap gives the word after it to the name before it.
func isAssignment(gap string) bool {
	operator := strings.Trim(gap, " \t\"'`\\]*")
	return operator == "=" || operator == ":" || operator == ":=" || operator == "=>"
}

// secretIn returns the part of w that is a secret, given its label's grade.
func (s *scan) secretIn(w word, g grade) (start, end int) {
	const shortest = 8
	if start, end = w.start, w.end; end-start < shortest || (lower | dash | dot).all(s.text[start+1:end]) { // as most words are
		return 0, 0
	}
	for !w.quoted && end > start && s.text[end-1] == '.' {
		end--
	}
	if strings.HasPrefix(s.text[start:end], "**") { // bold, in Markdown
		start, end = start+2, start+max(2, len(strings.TrimRight(s.text[start:end], "*")))
	}
	if w.gap == ":" && strings.HasPrefix(s.text[start:end], "-") { // a shell's default, as in ${NAME:-V}
		start++
	}
	value, rest := s.text[start:min(end, start+sample)], s.text[w.end:]
	if len(value) < shortest || strings.Contains(value, "://") || !w.quoted && strings.HasPrefix(rest, "(") && !strings.Contains(value, "@") {
		return 0, 0
	}
	if !w.own && turns(value) < 2 {
		return 0, 0
	}
	listed := strings.ContainsAny(w.gap, "(,\n")
	if !listed && aboutWords.has(finalPart(w.previous)) && (!w.own || g < gradeKey) || isPublic(s.text[:start], value) ||
		w.own && g == gradeAccount && !listed && w.gap != ":" {
		return 0, 0
	}
	assigned := w.own && isAssignment(w.gap)
	switch name := lower.skip(value, 0); {
	case !assigned && value[0] == '-' && (lower.has(value[1]) || value[1] == '-'):
		return 0, 0 // a flag, which is a label itself if it takes a password
	case g == gradeFlag && name > 1 && strings.HasPrefix(value[name:], "%"): // a user, for Samba
		return 0, 0
	case g == gradePassword && (assigned || w.own && standsAsPassword(value, w.quoted)) && isPassword(value, w.quoted),
		g >= gradeKey && assigned && isOpaque(value):
		return start, end
	case isIdentifier(value):
		if g >= gradeSecret && w.own && isHex(value) {
			return start, end
		}
		return 0, 0
	}
	least := leastOddInCode
	if w.quoted {
		least = leastOddQuoted
	} else if rest == "" || whitespace.has(rest[0]) {
		least = leastOddBare
	}
	if login, host, _ := strings.Cut(value, "@"); isHost(host) { // as in scott/V@host
		if at := strings.IndexByte(login, '/') + 1; isGenerated(login[at:], leastOddBare) {
			return start + at, start + len(login)
		}
	}
	if isGenerated(value, least) && (w.own && g >= gradeSecret || !couldBeName(value)) {
		return start, end
	}
	return 0, 0
}

func isHost(s string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(s, "//"), "/")
	return len(name) > 1 && (lower | digit | dash | dot).all(name)
}

// standsAsPassword reports whether a value that follows a password's name, but is
// not assigned to it, is more likely the password than the next name of a list.
func standsAsPassword(value string, quoted bool) bool {
	if symbol.count(value) > 0 {
		return digit.count(value) > 0 && letter.has(value[0]) && !strings.Contains(value, ".")
	}
	return quoted && alnum.all(value) && !isName(value) && !containsFold(value, "pass")
}

package markup

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file tells a marker that is part of the answer from one that is markup.
// Each verdict rests only on text that is shown, so that a second pass over the
// output comes to the same one.

// pairJoins stand between an opener and its closer when a sentence names both.
var pairJoins = []string{" and ", " or ", "...", "…", " ... ", " … ", "/"}

// textEnd returns the end of the answer's own text that starts with the marker
// m at pos, or 0 if m is markup. known is false if it needs more input.
func (f *Filter) textEnd(m marker) (end int, known bool) {
	end = f.pos + m.size
	switch {
	case m.kind == wrapperOpen && f.inXML(), m.kind == reasoningOpen && m.dialect == dialectLeading && len(f.opening) > 0:
		return end, true
	case m.tag == "parameter" && m.kind == paramOpen && !f.callLeftOpen:
		return end, true // with no call around it, it is XML
	case m.closing && f.elements.has(m.tag) && !f.callLeftOpen:
		return end, true
	case m.size == 0, m.kind == unfinished, m.kind == noise, m.kind == reasoningClose && !f.afterArticle(), m.dialect == dialectBareHarmony, m.dialect == dialectNarrated:
		return 0, true
	case len(f.opening) == 0:
		return 0, true
	}
	return f.mentionEnd(m)
}

// inXML reports whether a tag here would continue visible XML, or a type such as Vec<answer>.
func (f *Filter) inXML() bool {
	if len(f.opening) == 0 {
		return false
	}
	before := bytes.TrimRight(f.recent[max(0, len(f.recent)-maxMarker):], " \t\n")
	return f.opening[0] == '<' || bytes.HasSuffix(before, []byte(">")) || isWord(f.recent[len(f.recent)-1])
}

// mentionEnd is textEnd for a marker that may be a word of a sentence.
func (f *Filter) mentionEnd(m marker) (end int, known bool) {
	end = f.pos + m.size
	before := f.recent[max(0, len(f.recent)-2):]
	switch last := before[len(before)-1]; {
	case last >= utf8.RuneSelf && (m.kind == blockOpen || m.kind == callClose): // a script without spaces
		if end == f.end() {
			return 0, f.last
		}
		if f.from(end)[0] >= utf8.RuneSelf {
			return end, true
		}
		return 0, true
	case strings.IndexByte(" (\"'*", last) < 0, m.kind == resultOpen && strings.IndexByte(":.\n ", before[0]) >= 0:
		return 0, true
	}

	rest := f.from(end)
	l := lexer{s: rest[:min(len(rest), maxMarker)]}
	for _, join := range pairJoins {
		if l.i = 0; m.closing || !l.take(join) || l.atEnd() {
			continue
		}
		next := f.markerAt(end + l.i)
		if next.kind == undecided {
			return 0, false
		}
		if next.closing && next.tag == m.tag {
			return end + l.i + next.size, true
		}
	}
	l.i = 0
	prose := l.sentenceGoesOn()
	f.Steps += l.i
	if l.ended && len(l.s) < maxMarker && !f.last {
		return 0, false
	}
	if prose && m.kind == reasoningOpen && !f.afterArticle() {
		closed, known := f.reasoningCloses(end)
		if !known {
			return 0, false
		}
		prose = !closed
	}
	if !prose {
		return 0, true
	}
	return end, true
}

// afterArticle reports whether a noun comes next. No model starts or ends its
// reasoning there. A capital A is left out, since it may be an answer.
func (f *Filter) afterArticle() bool {
	before := " " + string(f.recent[max(0, len(f.recent)-len(" the ")):])
	return slices.ContainsFunc([]string{"the ", "The ", "a "}, func(article string) bool {
		rest, ok := strings.CutSuffix(before, article)
		return ok && isSpace(rest[len(rest)-1])
	})
}

// sentenceGoesOn reads a space and a plain word or number, perhaps after a bracket
// or a dash, or punctuation that ends a word.
func (l *lexer) sentenceGoesOn() bool {
	isPunctuation := func(b byte) bool { return strings.IndexByte(",.;:?!)\"'*", b) >= 0 }
	if l.take(" ") {
		_ = l.take("(") || l.take("- ") || l.take("— ") || l.take("| ")
		if word := l.while(func(b byte) bool { return isLetter(b) || isDigit(b) }); word == "" || strings.Contains(word, "assistant") {
			return false
		}
		l.while(isPunctuation)
	} else if l.while(isPunctuation) == "" {
		return false
	}
	return l.atEnd() || l.peek(isSpace)
}

// reasoningCloses reports whether the end of reasoning comes soon after an offset.
func (f *Filter) reasoningCloses(from int) (closes, known bool) {
	limit := from + maxMention
	for f.noCloserTo = max(f.noCloserTo, from); f.noCloserTo < min(limit, f.end()); f.noCloserTo++ {
		switch m := f.markerAt(f.noCloserTo); {
		case m.kind == undecided:
			return false, false
		case m.kind == reasoningClose && m.dialect != dialectLeading && !f.afterBacktick(f.noCloserTo):
			return true, true
		}
	}
	return false, f.noCloserTo >= limit || f.last
}

// A tagSet holds names of the tags table.
type tagSet []string

func (s tagSet) has(name string) bool { return slices.Contains(s, name) }

// noteElement remembers an opening tag that is shown, so that its closer is too.
func (f *Filter) noteElement(m marker) {
	if m.tag != "" && !m.closing && (m.kind != reasoningOpen || m.dialect == dialectLeading || f.afterArticle()) && !f.elements.has(m.tag) {
		f.elements = append(f.elements, m.tag)
	}
}

package markup

import (
	"cmp"
	"strings"
)

// An expectation says what, besides a marker, is call syntax at this point.
type expectation uint8

const (
	expectMarker expectation = iota // after a closer: nothing else
	expectCloser                    // after an argument: nothing, but junk is hidden if a closer follows
	expectBody                      // after an opener: a name, or arguments in brackets
	expectMore                      // after arguments in brackets: another call like it
)

// A block is a stretch of call markup: one or more calls, with their wrappers.
type block struct {
	expect     expectation
	dialect    string // of the last opener
	distrusted bool   // it may be part of something quoted
	fenced     bool   // its JSON is in a code fence of its own
	envelopes  bool   // its JSON holds whole calls, names included
	python     bool   // its calls are written f(x=1)

	callsBefore int // how many the turn had recorded before it

	calls  []Call // those that wait for a closer
	closer string // the dialect that would make them runnable, or ""
	sure   bool   // they have shown call syntax, and are no mere mention
	body   body
}

// inBlock is the state between the parts of a call. White space is hidden if
// more call syntax follows it, and is otherwise left to the text.
func (f *Filter) inBlock() bool {
	at, known := f.skipSpace()
	if !known {
		return false
	}
	b := &f.block
	if at == f.end() {
		b.sure = b.sure || len(b.calls) > 0
		if b.expect != expectMarker && b.dialect != dialectNoCloser {
			f.hideTo(at)
		}
		if b.dialect == dialectNoCloser && b.expect == expectMore {
			f.endCalls(true) // the end of the turn closes a call that is all of it
		}
		return f.leaveBlock()
	}
	switch m := f.markerAt(at); m.kind {
	case undecided:
		return false
	case text, bareParam, wrapperOpen:
		return f.readSyntax(at)
	case unfinished:
		f.hideTo(f.end())
		f.note(NoteOpenCall)
		return true
	case reasoningOpen, reasoningClose, answerOpen, resultOpen, resultClose, wrapperClose, turnEnd:
		return f.leaveBlock()
	default:
		f.hideTo(at + m.size)
		return f.advance(m)
	}
}

// skipSpace moves the cursor over white space, up to a limit.
func (f *Filter) skipSpace() (at int, known bool) {
	limit := f.pos + maxJunk
	for f.cursor < min(limit, f.end()) && isSpace(f.from(f.cursor)[0]) {
		f.cursor++
		f.Steps++
	}
	return f.cursor, f.cursor < f.end() || f.last
}

// advance acts on a marker in a block, which has been hidden.
func (f *Filter) advance(m marker) bool {
	b := &f.block
	switch m.kind {
	case blockOpen, callOpen:
		f.endCalls(false)
		*b = block{expect: expectBody, dialect: m.dialect, distrusted: b.distrusted || f.pos < f.distrustTo, callsBefore: b.callsBefore}
		if m.dialect == dialectFunction || m.dialect == dialectInvoke || m.dialect == dialectHermes {
			b.closer = m.dialect
		}
		if m.size == 0 && len(f.opening) == 0 { // bare JSON, from which a server or a template took the tags
			b.closer = dialectHermes
		}
		if m.kind == callOpen {
			b.calls = []Call{{Name: toolName(m.name)}}
		}
	case separator:
		b.expect, b.closer, b.sure = expectBody, "", true
		if m.dialect != "" {
			b.dialect = m.dialect
		}
	case paramOpen:
		if b.closer == dialectHermes || len(b.calls) > 0 && b.calls[0].JSON != "" {
			b.closer = ""
		}
		b.expect, b.sure, b.body = expectCloser, true, body{name: m.name}
		return f.enter((*Filter).inValue)
	case callClose, messageEnd:
		b.sure = true
		f.endCalls(m.dialect == b.closer)
		b.expect = expectMarker
	default:
		b.closer = ""
	}
	return f.enter((*Filter).inBlock)
}

// readSyntax hides the call syntax at an offset that is not a marker: a name,
// a fence around JSON, or what joins two calls. It hands brackets to inBrackets.
func (f *Filter) readSyntax(at int) bool {
	b := &f.block
	if b.expect == expectMarker {
		return f.leaveBlock()
	}
	s := f.from(at)
	l := lexer{s: s[:min(len(s), maxMarker)]}
	part, name := b.syntax(&l)
	f.Steps += l.i
	if l.ended && len(l.s) < maxMarker {
		if !f.last {
			return false
		}
		if part == partNone && b.expect == expectBody && (at == f.pos || strings.Contains(s, "<")) {
			part, l.i = partName, len(s) // the turn was cut off in the name, or just after
		}
	}
	switch part {
	case partNone:
		if b.dialect == dialectNoCloser && b.sure {
			return f.leaveBlock()
		}
		return f.enter((*Filter).inJunk)
	case partFence:
		b.fenced = !b.fenced
	case partBracket:
		f.hideTo(at + l.i)
		return f.advance(marker{kind: callClose, dialect: dialectNarrated})
	case partElement:
		f.nameCall(name)
		f.hideTo(at)
		return f.enclose(enclosure{closer: callClose})
	case partName:
		f.nameCall(name)
	case partJSON, partPython:
		if name != "" {
			f.nameCall(name)
		}
		b.sure, b.python, b.expect, b.body = true, part == partPython, expectMore, body{}
		f.hideTo(at + l.i)
		return f.enter((*Filter).inBrackets)
	}
	f.hideTo(at + l.i)
	return true
}

type part uint8

const (
	partNone part = iota
	partFence
	partName
	partElement // the lexer is at the "<" of a tag that no dialect has
	partBracket // the "]" that ends a narrated call
	partJSON    // the lexer is at the bracket
	partPython  // likewise
)

func (b *block) syntax(l *lexer) (_ part, name string) {
	is := func(set string) bool { return l.peek(func(c byte) bool { return strings.IndexByte(set, c) >= 0 }) }
	inside := func(test func() bool) bool { // looks past the bracket, and comes back
		defer func(i int) { l.i = i }(l.i)
		l.i++
		l.while(isSpace)
		return l.atEnd() || test()
	}
	if b.fenced && l.take("```") {
		return partFence, ""
	}
	if b.dialect == dialectNarrated && l.take("]") {
		return partBracket, ""
	}
	switch b.expect {
	case expectCloser:
		return partNone, ""
	case expectMore:
		if l.take(";") || l.take(",") {
			l.while(isSpace)
		}
		if is("{") && inside(func() bool { return is(`"`) }) {
			return partJSON, ""
		}
		if name = l.while(isToolName); b.python && name != "" && is("(") {
			return partPython, name
		}
		return partNone, ""
	}
	switch {
	case l.take("```"):
		l.take("json")
		if l.while(isSpace); is("{[") {
			return partFence, ""
		}
		return partNone, ""
	case b.dialect == dialectNarrated && is("("):
		return partPython, ""
	case len(b.calls) == 0 && is("<"):
		if name = l.elementName(); name == "" {
			return partNone, ""
		}
		return partElement, name
	case is("{"), is("[") && inside(func() bool { return is("{") }):
		return partJSON, ""
	case is("[") && inside(func() bool { name = l.while(isToolName); return name != "" && is("(") }):
		return partPython, name
	}
	if name = l.while(isToolName); name == "" || !isWord(name[0]) {
		return partNone, ""
	}
	switch end := l.i; {
	case is("{"):
		return partJSON, name
	case is("("):
		return partPython, name
	case len(b.calls) > 0 && !b.sure: // the opener had the name, so this is a word
	default:
		l.while(isSpace)
		next := readMarker(l.s[l.i:], false).kind
		l.ended = l.ended || next == undecided
		if next == separator || next == paramOpen && l.s[end] != ' ' || is("{") ||
			b.sure && l.take("```") || next == callClose && len(b.calls) == 0 && l.s[end] != ' ' {
			l.i = end
			return partName, name
		}
	}
	return partNone, name
}

// elementName reads the tool's name from `<N a="b">` or `<name>N</name>`.
func (l *lexer) elementName() string {
	l.take("<")
	name := l.while(isToolName)
	if !l.peek(func(b byte) bool { return isSpace(b) || b == '>' || b == '/' }) {
		return ""
	}
	if (name == "name" || name == "tool_name" || name == "function") && l.take(">") {
		l.while(isSpace)
		return cmp.Or(l.while(isToolName), name)
	}
	return name
}

// nameCall takes a name that stands outside any tag.
func (f *Filter) nameCall(name string) {
	b := &f.block
	b.closer, b.sure = "", true
	switch n := len(b.calls); {
	case n == 0, b.expect == expectMore:
		f.endCalls(false)
		b.calls, b.sure = []Call{{Name: toolName(name)}}, true
	case b.calls[n-1].Name == "function": // DeepSeek V3 puts the type first
		b.calls[n-1].Name = toolName(name)
	}
}

// inJunk decides whether text that is no call syntax is a malformed call or the
// answer going on. It is hidden only if the next marker is a closer, and near.
func (f *Filter) inJunk() bool {
	b := &f.block
	for limit := f.pos + maxJunk; f.cursor < limit; f.cursor++ {
		rest := f.from(f.cursor)
		if !f.last && (rest == "" || rest == "\n") {
			return false
		}
		if rest == "" || strings.HasPrefix(rest, "\n\n") {
			break
		}
		m := f.markerAt(f.cursor)
		if m.kind == undecided {
			return false
		}
		if (m.kind == callClose || m.kind == paramClose || m.kind == messageEnd) && !f.afterBacktick(f.cursor) {
			b.closer = ""
			f.hideTo(f.cursor)
			return f.enter((*Filter).inBlock)
		}
		if m.kind != text && m.kind != bareParam && m.kind != wrapperOpen && m.kind != wrapperClose && m.dialect != gemmaQuote {
			break
		}
	}
	if b.dialect == dialectHarmony && !b.sure { // a message to a tool, in any language
		b.sure = true
		f.endCalls(false)
		return f.enter((*Filter).inReasoning)
	}
	return f.leaveBlock()
}

func (f *Filter) leaveBlock() bool {
	b := &f.block
	f.endCalls(false)
	f.improvisedCloser = ""
	f.callLeftOpen = b.expect != expectMarker && b.expect != expectMore
	switch {
	case b.expect != expectMarker && !b.sure:
		f.note(NoteStrayMarker)
	case b.expect != expectMarker && (b.expect != expectMore || b.closer != "" && b.dialect != dialectNoCloser):
		f.note(NoteOpenCall)
	case len(f.Calls) == b.callsBefore:
		f.note(NoteStrayMarker)
	}
	return f.enter((*Filter).inText)
}

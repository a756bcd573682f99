package markup

import (
	"slices"
	"strings"
)

// A kind is the part that a marker plays, whatever its dialect.
type kind uint8

const (
	text       kind = iota // not a marker
	undecided              // the input ends too early to tell
	unfinished             // the start of a marker, at the very end of the turn

	blockOpen // a wrapper, or a call whose name follows
	callOpen  // a call, with its name
	callClose // ends either
	separator // between a call's name and its arguments
	paramOpen
	paramClose
	bareParam // <parameter>, which is only XML, but pairs with </parameter>
	reasoningOpen
	reasoningClose
	answerOpen // what follows is for the reader
	messageEnd // ends a call or reasoning
	turnEnd    // a stop token that the server left in
	resultOpen // a tool's result
	resultClose
	wrapperOpen // round the whole answer; anywhere else it is XML
	wrapperClose
	noise // means nothing where it stands
)

// The three dialects whose calls may run, and others that need telling apart.
const (
	dialectFunction = "function"
	dialectInvoke   = "invoke"
	dialectHermes   = "tool_call"

	dialectHarmony     = "harmony"
	dialectBareHarmony = "harmony without its tokens"
	dialectNoCloser    = "no closer"
	dialectNarrated    = "narrated"   // [Calling tool: N with arguments: {...}]
	dialectImprovised  = "improvised" // in a tag that the model made up
	dialectThink       = "think"
	dialectLeading     = "leading" // reasoning at the start of a turn, and XML later
	dialectRole        = "role"
)

// maxMarker bounds a marker, with its attributes.
const maxMarker = 256

type marker struct {
	kind    kind
	dialect string
	name    string // of the tool or parameter
	size    int
	tag     string // its row in tags, if XML could have it too; also set on text
	closing bool   // it is that tag's closer
}

const (
	gemmaQuote    = `<|"|>`
	minimaxPrefix = "]<]minimax[>["
)

// mayStart reports whether a marker may start at s[i].
func mayStart(s string, i int) bool {
	switch s[i] {
	case '<', '[', ']':
		return true
	case 'a':
		return i+1 == len(s) || s[i+1] == 's'
	case '.':
		return i+1 == len(s) || s[i+1] == '.'
	case "◁"[0]:
		return i+1 == len(s) || s[i+1] == "◁"[1]
	}
	return false
}

// readMarker reads the marker at the start of s. last says that no more text
// will come. An answer other than undecided holds whatever follows s.
func readMarker(s string, last bool) marker {
	l := lexer{s: s[:min(len(s), maxMarker)]}
	return l.verdict(l.marker(), last)
}

func (l *lexer) marker() marker {
	switch {
	case l.take(minimaxPrefix):
		return l.minimax()
	case l.take(gemmaQuote):
		return marker{kind: noise, dialect: gemmaQuote}
	case l.take("<"):
		return l.angle()
	case strings.HasPrefix(l.s, "["):
		return l.bracket()
	case strings.HasPrefix(l.s, "a"):
		m := l.bareHarmony()
		l.cutShort = false // "assistant" is a word
		return m
	}
	return l.phrase()
}

func (l *lexer) phrase() marker {
	for _, p := range phrases {
		if l.take(p.spelling) {
			return marker{kind: p.kind, dialect: dialectThink}
		}
	}
	l.cutShort = false
	return marker{}
}

func (l *lexer) bracket() marker {
	for _, b := range brackets {
		switch {
		case !l.take(b.spelling):
		case b.dialect == dialectNarrated:
			return l.narrated()
		default:
			return marker{kind: b.kind, dialect: b.dialect}
		}
	}
	if l.take("[ARGS]{") { // without the brace it is part of a usage line
		l.i--
		return marker{kind: separator, dialect: dialectNoCloser}
	}
	return marker{}
}

// narrated reads a tool's name and the words that lead to its arguments.
func (l *lexer) narrated() marker {
	l.committed = true
	colon := l.s[l.i-1] == ':' || l.take(":")
	if !l.take(" ") {
		return marker{}
	}
	isQuote := func(b byte) bool { return b == '"' || b == '\'' || b == '`' }
	l.while(isQuote)
	m := marker{kind: callOpen, dialect: dialectNarrated, name: l.while(isToolName)}
	l.while(isQuote)
	if l.take(" with ") {
		l.while(isLetter)
		l.take(":")
	}
	l.while(isBlank)
	switch {
	case m.name == "":
	case l.peek(func(b byte) bool { return b == '{' }):
		return m
	case l.peek(func(b byte) bool { return b == '(' }) && !isBlank(l.s[l.i-1]):
		return m
	case colon && l.take("]") && !l.peek(func(b byte) bool { return b == '(' }): // which would make it a link
		l.i--
		return m
	}
	return marker{}
}

// angle reads what follows "<".
func (l *lexer) angle() marker {
	closing := l.take("/")
	barred := l.bars()
	word := l.tokenWord()
	switch {
	case word == "":
		return marker{}
	case barred && strings.HasPrefix("DSML", word) && l.atEnd():
		l.cutShort = true
		return marker{}
	case barred && word == "DSML":
		l.committed = true
		l.bars()
		l.take(" ")
		if word = l.while(isWord); word == "calls" {
			word = "tool_calls"
		}
		m := l.tag(word, closing)
		m.dialect, m.tag = "", ""
		return m
	case barred:
		return l.token("|" + word)
	case l.peek(isBarStart):
		return l.token(word)
	case l.take(":"): // a namespace
		m := l.tag(l.while(isWord), closing)
		if m.kind == paramOpen { // only models give this one a namespace
			m.tag = ""
		}
		return m
	}
	return l.tag(word, closing)
}

// tag reads the rest of the XML-like tag that has this name.
func (l *lexer) tag(name string, closing bool) marker {
	for _, t := range tags {
		ordinary := t.close == wrapperClose || t.dialect == dialectLeading || len(t.name) <= len("eos") // half of it is no sign of markup
		if t.name != name && (t.open != reasoningOpen || !strings.EqualFold(t.name, name)) {
			l.cutShort = l.cutShort || !ordinary && l.atEnd() && len(name) > 1 && strings.HasPrefix(t.name, name)
			continue
		}
		l.committed = l.committed || !ordinary
		m := marker{kind: t.open, dialect: t.dialect, tag: t.name, closing: closing}
		switch {
		case closing:
			m.kind = t.close
		case name == "parameter" && l.take(">"):
			return marker{kind: bareParam, tag: t.name}
		case name == "function", name == "invoke", name == "parameter":
			return l.named(m)
		case m.kind == resultOpen && l.peek(isBlank):
			l.while(isAttribute)
		}
		if !l.take(">") || strings.HasSuffix(l.s[:l.i], "/>") {
			if closing || !l.peek(isBlank) {
				return marker{}
			}
			return marker{tag: t.name}
		}
		if name == "arg_key" && !closing {
			return l.glmArgument()
		}
		l.role(m)
		return m
	}
	return marker{}
}

// named reads `=N>` or ` name="N" ...>`.
func (l *lexer) named(m marker) marker {
	if l.take("=") {
		m.tag = ""
		m.name = strings.Trim(l.while(isName), `"'`)
		if m.name != "" && m.kind == callOpen && l.peek(func(b byte) bool { return b == '{' || b == '\n' }) {
			m.dialect = "" // the ">" is missing
			return m
		}
	} else if m.dialect == dialectFunction || l.while(isBlank) == "" || !l.take("name=") {
		return marker{tag: m.tag}
	} else {
		m.name = strings.Trim(l.while(isName), `"'`)
	}
	if l.while(isAttribute); !l.take(">") || m.kind == paramOpen && strings.HasSuffix(l.s[:l.i], "/>") { // an empty element is XML
		return marker{}
	}
	return m
}

// glmArgument reads "K</arg_key><arg_value>", whose last tag may be missing.
func (l *lexer) glmArgument() marker {
	start := l.i
	name := l.while(isAttribute)
	if !l.take("</arg_key>") {
		l.i = start
		return l.unlessCutShort(marker{kind: noise})
	}
	end := l.i
	if l.while(isSpace); !l.take("<arg_value>") {
		l.i = end
	}
	return marker{kind: paramOpen, name: name}
}

// minimax reads the tag after MiniMax M3's prefix. Any name may be an argument's.
func (l *lexer) minimax() marker {
	l.committed = true
	start := l.i
	if l.take("<") {
		if m := l.angle(); m.kind != text && m.kind != wrapperOpen && m.kind != wrapperClose && m.kind != turnEnd {
			m.dialect, m.tag = "", ""
			return m
		}
		l.i = start + 1
		m := marker{kind: paramOpen}
		if l.take("/") {
			m.kind = paramClose
		}
		if m.name = l.while(isName); l.take(">") {
			return m
		}
	}
	l.i = start
	return l.unlessCutShort(marker{kind: noise})
}

// token reads the rest of the special token that starts with spelling.
func (l *lexer) token(spelling string) marker {
	if l.bars() {
		spelling += "|"
	}
	open := l.i == len(l.s) || l.ended
	closed := l.take(">")
	for _, t := range tokens {
		if !closed || t.spelling != spelling {
			l.cutShort = l.cutShort || open && strings.HasPrefix(t.spelling, spelling)
			continue
		}
		l.committed = true
		end := l.i
		var m marker
		switch spelling {
		case "|start|", "|channel|":
			m = l.harmonyHeader()
		case "|open|", "|close|":
			m = l.kimiHeader(spelling == "|close|")
		default:
			m = marker{kind: t.kind, dialect: t.dialect}
			l.role(m)
		}
		if m.kind != text {
			return m
		}
		l.i = end
		if spelling == "|start|" {
			l.take("assistant")
		}
		return l.unlessCutShort(marker{kind: noise})
	}
	if closed && len(spelling) >= len("|eom|") && spelling[0] == '|' && strings.HasSuffix(spelling, "|") {
		return marker{kind: turnEnd}
	}
	return marker{}
}

// role passes over the role's name after m, if m starts a turn.
func (l *lexer) role(m marker) {
	if start := l.i; m.dialect == dialectRole {
		if l.take(" "); !slices.Contains(roles, l.while(isLetter)) {
			l.i = start
		}
	}
}

// harmonyHeader reads a role, a channel and a recipient, through "<|message|>".
func (l *lexer) harmonyHeader() marker {
	m := marker{kind: answerOpen, dialect: dialectHarmony}
	for words := 0; !l.take("<|message|>"); {
		if l.while(isBlank) != "" || l.take("<|channel|>") || l.take("<|constrain|>") {
			continue
		}
		word := l.while(isName)
		if recipient, ok := strings.CutPrefix(word, "to="); ok {
			m.kind, m.name = callOpen, recipient
		} else if word == "analysis" && m.kind != callOpen {
			m.kind = reasoningOpen
		} else if words++; word == "" || words > 3 {
			return marker{}
		}
	}
	return m
}

// kimiHeader reads `call tool="N" index="1"<|sep|>` and its like.
func (l *lexer) kimiHeader(closing bool) marker {
	element := l.while(isWord)
	_, name, _ := strings.Cut(l.while(isAttribute), `="`)
	name, _, _ = strings.Cut(name, `"`)
	if !l.take("<|sep|>") {
		return marker{}
	}
	opener, closer := answerOpen, messageEnd
	switch element {
	case "tools":
		opener, closer = blockOpen, callClose
	case "call":
		opener, closer = callOpen, callClose
	case "argument":
		opener, closer = paramOpen, paramClose
	case "think":
		opener, closer = reasoningOpen, reasoningClose
	}
	if closing {
		return marker{kind: closer}
	}
	return marker{kind: opener, name: name}
}

// bareHarmony reads what is left of a header when a server has removed the tokens.
func (l *lexer) bareHarmony() marker {
	switch {
	case !l.take("assistant"):
	case l.take("final"):
		return marker{kind: answerOpen, dialect: dialectBareHarmony}
	case l.take("commentary to="):
		name := l.while(isName)
		l.take(" json")
		return marker{kind: callOpen, dialect: dialectBareHarmony, name: name}
	}
	return marker{}
}

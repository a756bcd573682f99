package markup

import "strings"

// This file finds the calls that no marker announces. What gives them away is
// the name of one of the model's tools.

// readImprovised reads the start of such a call at pos: JSON, bare or in a tag
// of any name, or a tag that is named for the tool. It returns m, the marker
// there, if there is none.
func (f *Filter) readImprovised(m marker) marker {
	s := f.from(f.pos)
	l := lexer{s: s[:min(len(s), maxMarker)]}
	call := marker{kind: blockOpen, dialect: dialectNoCloser}
	if l.take("<") {
		call.dialect, call.name = dialectImprovised, l.while(isToolName)
		if l.while(isAttribute); call.name == "" || !l.take(">") {
			call = marker{}
		}
	}
	size := l.i
	switch {
	case call.kind == text:
		call = m
	case l.jsonCall(f.isTool):
		call.size = size
	case strings.Contains(call.name, "_") && f.isTool(call.name) && l.peek(func(b byte) bool { return b == '<' || b == '"' }):
		// A name of one word, such as "read", is as likely to be XML.
		if size > len("<"+call.name+">") { // the block reads only a bare tag as the call's name
			call.size = size
		}
	default:
		call = m
	}
	if l.ended && len(l.s) < maxMarker && !f.last {
		return marker{kind: undecided}
	}
	return call
}

// mayStartJSONCall spares most braces a closer look.
func mayStartJSONCall(s string) bool {
	rest := strings.TrimLeft(s[1:], " \t\n")
	return strings.HasPrefix(`"name"`, rest[:min(len(rest), len(`"name"`))])
}

// jsonCall reads the start of a call in JSON, or of a list of calls. Data and a
// tool's schema can have the same keys, and are text.
func (l *lexer) jsonCall(isTool func(name string) bool) bool {
	take := func(parts ...string) bool {
		for _, part := range parts {
			if l.while(isSpace); !l.take(part) {
				return false
			}
		}
		return true
	}
	take("[")
	return take("{", `"name"`, ":", `"`) && isTool(toolName(l.while(isToolName))) && take(`"`, ",") &&
		(take(`"parameters"`) || take(`"arguments"`)) && take(":", "{") && !take(`"type"`)
}

// readImprovisedCloser is readMarker while a call is open in a tag of the model's own.
func (f *Filter) readImprovisedCloser(s string) marker {
	l := lexer{s: s[:min(len(s), maxMarker)]}
	if l.take(f.improvisedCloser) {
		return marker{kind: callClose, dialect: dialectImprovised, size: l.i}
	}
	if l.ended && !f.last {
		return marker{kind: undecided}
	}
	return readMarker(s, f.last)
}

package markup

import "strings"

// inReasoning hides everything up to the end of a reasoning block.
func (f *Filter) inReasoning() bool {
	for f.pos < f.end() {
		switch m := f.markerAt(f.pos); {
		case m.kind == undecided:
			return false
		case m.dialect == dialectLeading && m.tag != f.reasoningTag:
		case m.kind == reasoningClose, m.kind == messageEnd:
			f.hideTo(f.pos + m.size)
			fallthrough
		case m.kind == answerOpen, m.kind == callOpen && m.dialect == dialectHarmony:
			f.reasoned = true
			f.note(NoteReasoning)
			return f.enter((*Filter).inText)
		}
		f.pos++
	}
	if f.last {
		f.note(NoteOpenReasoning)
		return f.enter((*Filter).inText)
	}
	return false
}

// afterMention decides whether an opener in mid-sentence starts reasoning. It
// does if a closer comes before the next opener, and is not itself mentioned.
func (f *Filter) afterMention() bool {
	limit := f.pos + maxMention
	for ; f.cursor < min(limit, f.end()); f.cursor++ {
		switch m := f.markerAt(f.cursor); {
		case m.kind == undecided:
			return false
		case m.dialect == dialectLeading:
		case m.kind == reasoningOpen:
			return f.dropMention()
		case m.kind != reasoningClose, f.afterBacktick(f.cursor):
		case endsInLaterSentence(f.from(f.pos)[:f.cursor-f.pos]):
			f.reasoned = true // so the closer is not taken for the end of unmarked reasoning
			return f.dropMention()
		default:
			f.hideTo(f.cursor)
			return f.enter((*Filter).inReasoning)
		}
	}
	return (f.cursor >= limit || f.last) && f.dropMention()
}

func (f *Filter) dropMention() bool {
	f.note(NoteStrayMarker)
	return f.enter((*Filter).inText)
}

// endsInLaterSentence reports whether s has several paragraphs and stops between two words.
func endsInLaterSentence(s string) bool {
	words := strings.TrimRight(s, " ")
	return words != s && !strings.HasSuffix(words, "\n") && strings.Contains(words, "\n\n")
}

func (f *Filter) afterBacktick(at int) bool { return at > f.pos && f.from(at - 1)[0] == '`' }

// bareHeader deals with what came before a harmony header that has no tokens.
func (f *Filter) bareHeader(m marker) {
	if m.dialect != dialectBareHarmony || len(f.opening) == 0 {
		return
	}
	if opening := string(f.opening); strings.HasPrefix(opening, "analysis") || opening == "commentary" {
		f.Unmarked = true
		f.retract()
	} else {
		f.note(NoteStrayMarker)
	}
}

// unmarkedReasoning deals with a first closer that had no opener: the chat
// template put that in the prompt, so everything so far was reasoning.
func (f *Filter) unmarkedReasoning() {
	if len(f.Calls) > 0 {
		f.note(NoteCallInReasoning)
	}
	f.reasoned, f.Unmarked, f.Calls = true, true, nil
	if f.framed = true; len(f.opening) > 0 {
		f.retract()
	}
}

func (f *Filter) retract() {
	if f.Retract == nil {
		f.note(NoteUnmarked)
		return
	}
	f.Retract()
	f.note(NoteReasoning)
	f.code, f.recent, f.opening, f.elements = codeTracker{}, nil, nil, nil
}

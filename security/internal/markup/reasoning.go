package markup

// inReasoning hides everything up to the end of a reasoning block.
func (f *Filter) inReasoning() bool {
	for f.pos < f.end() {
		switch m := f.markerAt(f.pos); {
		case m.kind == undecided:
			return false
		case m.kind == reasoningClose, m.kind == messageEnd:
			f.hideTo(f.pos + m.size)
			fallthrough
		case m.kind == answerOpen, m.kind == callOpen && m.dialect == dialectHarmony:
			f.reasoned = true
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
// does if a closer follows that is not itself quoted.
func (f *Filter) afterMention() bool {
	limit := f.pos + maxMention
	for f.cursor = max(f.cursor, f.noReasoningClose); f.cursor < min(limit, f.end()); f.cursor++ {
		m := f.markerAt(f.cursor)
		if m.kind == undecided {
			return false
		}
		if m.kind == reasoningClose && !f.afterBacktick(f.cursor) {
			f.hideTo(f.cursor)
			return f.enter((*Filter).inReasoning)
		}
	}
	if f.cursor < limit && !f.last {
		return false
	}
	f.noReasoningClose = f.cursor
	f.note(NoteStrayMarker)
	return f.enter((*Filter).inText)
}

func (f *Filter) afterBacktick(at int) bool { return at > f.pos && f.from(at - 1)[0] == '`' }

package endpoint

import (
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/endpoint/chat"
)

const (
	// stubBytes of an old result stay, so that the model can tell what it was.
	stubBytes = 160

	resultCut    = "\n[The rest was removed to make room. Call the tool again for the part that you still need.]"
	stepsRemoved = "[Some of the conversation after this point was removed to make room.]"
)

// A shortening is a conversation while room is made in it.
type shortening struct {
	messages []chat.Message
	task     int // the index of the run's task, which stays whole
	gap      int // where messages were first removed, or -1
	size     int
	lost     []chat.Call // whose results the model no longer has whole
}

// shorten makes messages fit in limit bytes, if the task alone does. What a model
// can best spare goes first: old results, then the end of the latest, then whole
// steps, then earlier tasks and answers. Messages itself is not changed.
func shorten(messages []chat.Message, task, limit int) shortening {
	s := shortening{messages: slices.Clone(messages), task: task, gap: -1, size: bytesOf(messages...)}
	if s.size <= limit {
		return s
	}
	// A change makes the server read the rest of the prompt anew, so the cheap
	// ones make room for some turns to come.
	ample := limit * 3 / 4
	for i := 0; i < s.last() && s.size > ample; i++ {
		s.cutResults(i, stubBytes)
	}
	if s.size <= limit {
		return s
	}
	if calls := len(s.messages[s.last()].Calls); calls > 0 {
		s.cutResults(s.last(), max((limit-bytesOf(messages[task]))/2/calls-len(resultCut), stubBytes))
	}
	if s.size <= limit {
		return s
	}

	notice := chat.Message{Role: chat.User, Text: stepsRemoved}
	s.size += bytesOf(notice)
	s.remove(0, func(i int) bool { return s.messages[i].Text == stepsRemoved })
	s.remove(ample, func(i int) bool { return i < s.last() && len(s.messages[i].Calls) > 0 })
	s.remove(limit, func(i int) bool { return 0 < i && i < s.last() })
	s.remove(limit, func(int) bool { return true })
	if s.gap >= 0 {
		s.messages = slices.Insert(s.messages, s.gap, notice)
		if s.gap <= s.task {
			s.task++
		}
	}
	return s
}

func (s *shortening) last() int { return len(s.messages) - 1 }

// cutResults leaves at most keep bytes of each result of message i.
func (s *shortening) cutResults(i, keep int) {
	calls := slices.Clone(s.messages[i].Calls)
	for j, call := range calls {
		if len(call.Result) <= keep+len(resultCut) {
			continue
		}
		start := strings.ToValidUTF8(call.Result[:keep], "")
		if end := strings.LastIndexByte(start, '\n'); end > 0 {
			start = start[:end]
		}
		calls[j].Result = start + resultCut
		s.size -= len(call.Result) - len(calls[j].Result)
		s.lost = append(s.lost, call)
	}
	s.messages[i].Calls = calls
}

// remove takes out chosen messages but the task, oldest first, until limit is met.
func (s *shortening) remove(limit int, chosen func(i int) bool) {
	for i := 0; i < len(s.messages) && s.size > limit; {
		if i == s.task || !chosen(i) {
			i++
			continue
		}
		s.size -= bytesOf(s.messages[i])
		s.lost = append(s.lost, s.messages[i].Calls...)
		s.messages = slices.Delete(s.messages, i, i+1)
		if i < s.task {
			s.task--
		}
		if s.gap < 0 || i < s.gap {
			s.gap = i
		}
	}
}

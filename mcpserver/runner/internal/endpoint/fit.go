package endpoint

import (
	"fmt"
	"slices"

	"roster/mcpserver/runner/internal/endpoint/chat"
)

// leastWorkBytes holds one step with the smallest page. A run can do nothing with
// less, so only the server's refusal takes it away.
const leastWorkBytes = 2400

// A brief is the system prompt, which can be written anew to a smaller budget.
type brief struct {
	text   string
	within func(chars int) string
	tried  bool
	budget int // the least that was tried
}

// shrink reports whether the text became shorter. A small gain is not worth the
// server's cache of the prompt, so a budget counts only if it is well below the last.
func (b *brief) shrink(budget int) bool {
	if len(b.text) <= budget || b.tried && budget >= b.budget*3/4 {
		return false
	}
	b.tried, b.budget = true, budget
	text := b.within(budget)
	shorter := len(text) < len(b.text)
	if shorter {
		b.text = text
	}
	return shorter
}

// fit returns the next request, having made room for it as far as the context is
// known. It may still be too large: sizes are estimates, so the server is the judge.
func (l *loop) fit() chat.Request {
	if l.room.known() {
		// The brief leaves half of the room for the work.
		l.shrinkBrief(l.room.beside(l.fixedBytes()-len(l.brief.text)) / 2)
		l.room.holdTwice(l.fixedBytes())
		l.shortenHistory(bytesOf(l.history.task()) + max(l.room.beside(l.fixedBytes()), leastWorkBytes))
	}
	req := l.request(l.history.live)
	req.Context = l.room.ask(requestBytes(req))
	return req
}

// refit returns a request in place of one that was too large. It fails if nothing
// is left to spare.
func (l *loop) refit(refused chat.Request, overflow *chat.OverflowError) (chat.Request, error) {
	size := requestBytes(refused)
	l.room.refused(size, overflow)
	req := l.fit()
	improved := func() bool { return requestBytes(req) < size || req.Context > refused.Context }
	if !improved() {
		l.shrinkBrief(0)
		l.shortenHistory(0)
		req = l.fit()
	}
	if !improved() {
		return req, l.room.tooSmall(size, overflow)
	}
	return req, nil
}

// fixedBytes is the size of what every request has: the brief, the tools and the task.
func (l *loop) fixedBytes() int { return requestBytes(l.request([]chat.Message{l.history.task()})) }

func (l *loop) shrinkBrief(budget int) {
	if l.brief.shrink(budget) {
		l.client.Rewritten()
		l.sink.Note(fmt.Sprintf("The model's context holds about %d tokens, so the brief had less of its skills, diff or project instructions. The agent's own prompt and the task were whole.", l.room.context))
	}
}

func (l *loop) shortenHistory(limit int) {
	before := l.history.live
	s := shorten(before, l.history.taskAt, limit)
	if bytesOf(s.messages...) >= bytesOf(before...) {
		return
	}
	latest := before[len(before)-1].Calls
	for _, call := range s.lost {
		l.box.Forget(call.Name, call.Arguments)
		// What did not fit just now will not fit if it is asked for again.
		if !slices.ContainsFunc(latest, func(c chat.Call) bool { return invocationOf(c) == invocationOf(call) }) {
			l.repeats.forget(invocationOf(call))
		}
	}
	l.history.replace(s.messages, s.task)
	l.client.Rewritten()
	l.sink.Note("The model's context filled up, so the oldest tool results were shortened to make room.")
	if s.gap >= 0 {
		l.sink.Note("Whole earlier steps had to be removed too, so the model may have forgotten some of what was said or done.")
	}
}

// sizePages lets the results of a turn's calls take half of the room for the work.
func (l *loop) sizePages(calls int) {
	if l.room.known() {
		l.box.SetPageBytes(max(1, l.room.beside(l.fixedBytes())/2/min(calls, maxCallsPerTurn)))
	}
}

package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/endpoint/chat"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
)

// maxCallsPerTurn bounds what one turn adds to the context.
const maxCallsPerTurn = 32

// choose returns the calls of a turn that go to the toolbox, and notes the
// others. If any is left that the model should make again, retry tells it so.
func (l *loop) choose(reply chat.Reply, hidden []security.TaggedCall) (calls []chat.Call, retry string) {
	switch {
	case reply.Stop == chat.CutOff:
		// What looks complete may be the first half of a plan, or of a file.
		backend.NoteHiddenCalls(l.sink, hidden)
		if attempted(hidden) || len(reply.Calls) > 0 {
			l.sink.Note("A reply was cut off at the model's token limit, so its tool calls did not run. If this repeats, raise the runner's max_tokens.")
			retry = "Your reply was cut off at the token limit, so none of its tool calls ran. Try again in smaller steps."
		}
		return nil, retry

	case len(reply.Calls) > 0:
		// Some servers leave in the text the call that they also parsed.
		calls = reply.Calls
		hidden = slices.DeleteFunc(slices.Clone(hidden), func(h security.TaggedCall) bool {
			return slices.ContainsFunc(calls, func(c chat.Call) bool { return sameCall(h, c) })
		})

	case l.runsTextCalls():
		calls, hidden = runnable(hidden)

	case attempted(hidden):
		l.sink.Note("Tool calls written as text are not run on this runner. To run them, set its tagged_calls to true.")
	}

	backend.NoteHiddenCalls(l.sink, hidden)
	if attempted(hidden) {
		retry = l.askAgain()
	}
	return calls, retry
}

// attempted reports whether the model meant to call a tool. An opener that names
// none is a slip, and nothing to ask for again.
func attempted(hidden []security.TaggedCall) bool {
	return slices.ContainsFunc(hidden, func(c security.TaggedCall) bool { return c.Name != "" })
}

// askAgain shows no markup, since it is stored.
func (l *loop) askAgain() string {
	const problem = "A tool call that you wrote in your reply did not run. "
	switch {
	case !l.noTools:
		return problem + "Try again, through the tool-calling interface and not as text, or answer without it."
	case l.runsTextCalls():
		return problem + "Try again, writing it whole and in exactly the form that your instructions show, or answer without it."
	default:
		return problem + "You have no tools in this run. Answer without them."
	}
}

// execute runs calls in order, and gives each its result and cleaned arguments.
// Those that it does not reach get a result too, since a turn goes back whole. Its
// error ends the run.
func (l *loop) execute(ctx context.Context, calls []chat.Call, fromText bool) (err error) {
	l.repeats.startTurn()
	for i := range calls {
		call := &calls[i]
		err = cmp.Or(err, ctx.Err())
		ran := err == nil && i < maxCallsPerTurn
		var result toolbox.Result
		switch {
		case ran:
			result = l.runCall(ctx, *call, fromText)
		case err != nil:
			result = toolbox.NotRun(call.Arguments, "The run ended before this call.")
		default:
			result = toolbox.NotRun(call.Arguments, fmt.Sprintf("Only the first %d tool calls of a turn run.", maxCallsPerTurn))
			l.sink.Note(fmt.Sprintf("The model made more than %d tool calls in one turn. The rest did not run.", maxCallsPerTurn))
		}
		call.Name, call.Arguments = l.cleanName(call.Name), string(l.filter.CleanJSON([]byte(result.Arguments)))
		call.Result, call.Failed = result.Text, result.Err != nil
		if ran {
			err = l.checkRepeat(call, result)
		}
	}
	return cmp.Or(err, ctx.Err())
}

// checkRepeat tells the model, in call's result, that it repeats itself, and fails
// if it keeps on. A command that fails has still told it something.
func (l *loop) checkRepeat(call *chat.Call, result toolbox.Result) error {
	if result.Err != nil && !errors.Is(result.Err, toolbox.ErrCommandFailed) {
		if l.repeats.failed(invocationOf(*call)) == maxRepeats {
			return fmt.Errorf("the model made the same failing call to %s %d times: %s", call.Name, maxRepeats, summarize(result))
		}
		return nil
	}
	if result.Wrote || call.Name == toolbox.CommandTool {
		l.repeats.filesChanged()
	}
	stale := l.repeats.worked(invocationOf(*call), result.Text)
	if stale > 0 {
		call.Result += "\n\n[You made this call before, and its result is the same. Do something else, or give your answer.]"
	}
	if stale == maxRepeats {
		return fmt.Errorf("the model kept repeating a call to %s (%s), though it was told that the result was the same", call.Name, summarize(result))
	}
	return nil
}

func (l *loop) cleanName(name string) string { return chat.ToolName(l.filter.Clean(name)) }

// runCall runs one call and reports it.
func (l *loop) runCall(ctx context.Context, call chat.Call, fromText bool) toolbox.Result {
	result := l.box.Run(ctx, call.Name, call.Arguments)
	name := l.cleanName(call.Name)
	l.sink.ToolCall(backend.ToolCall{Name: name, Summary: summarize(result), OK: result.Err == nil})
	switch {
	case errors.Is(result.Err, toolbox.ErrDenied):
		l.sink.Note(fmt.Sprintf("A call to %s was %v", name, result.Err))
	case errors.Is(result.Err, toolbox.ErrBadCall):
		result.Text += ". Correct the call and try again."
		if fromText {
			backend.NoteHiddenCalls(l.sink, []security.TaggedCall{{Name: name}})
		}
	}
	return result
}

// summarize says what a call was about and, if it failed, why.
func summarize(r toolbox.Result) string {
	switch {
	case r.Err == nil || errors.Is(r.Err, toolbox.ErrCommandFailed):
		return cmp.Or(r.Subject, ".")
	case strings.Contains(r.Err.Error(), r.Subject):
		return r.Err.Error()
	default:
		return r.Subject + ": " + r.Err.Error()
	}
}

package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/endpoint/chat"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
)

// maxFailures is how often the same call may fail, or how many turns in a row
// may hold only calls that cannot run. A model that two errors did not put
// right is not helped by a third.
const maxFailures = 3

// A loop is one run: it asks the model, runs its calls, and asks again until the
// model answers without one.
type loop struct {
	client  *chat.Client
	box     *toolbox.Box
	history *history
	sink    backend.Sink
	filter  *security.Filter
	config  backend.Config
	brief   string

	tagged   bool           // calls written as text are run
	noTools  bool           // the endpoint rejected tools
	failures map[string]int // by call, since the last write
	retries  int            // turns in a row whose calls could not run
	called   bool           // the model has used a tool in this run
}

func (l *loop) run(ctx context.Context, task string) error {
	l.remember(chat.Message{Role: chat.User, Text: task})
	limit := cmp.Or(l.config.MaxTurns, defaultMaxTurns)
	for range limit {
		if done, err := l.turn(ctx); done || err != nil {
			return err
		}
	}
	return fmt.Errorf("the agent had not finished after %d turns; go on with continue_run, or raise the runner's max_turns", limit)
}

// remember adds to the conversation and stores it, so that a run can be
// continued however it ends.
func (l *loop) remember(m chat.Message) {
	l.history.add(m)
	l.history.setSeen(l.box.Seen())
	l.sink.Save(l.history.stored.encode())
}

// turn gets one reply and acts on it. It is done when the reply is an answer.
func (l *loop) turn(ctx context.Context) (done bool, err error) {
	reply, err := l.ask(ctx)
	l.sink.AddUsage(backend.Usage{InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens})
	said := l.sink.EndTurn()
	l.history.stored.OutputBytes = said.End
	if reply.TurnsRefused {
		l.history.dropTurns()
	}
	message := chat.Message{Role: chat.Assistant, Text: strings.TrimSpace(said.Text), Turn: reply.Turn}
	if err == nil && reply.Stop == chat.Refused {
		err = errors.New("the model, or the vendor's content filter, refused to go on")
	}
	if err != nil {
		backend.NoteHiddenCalls(l.sink, said.Calls)
		l.remember(message)
		return false, err
	}

	calls, retry := l.choose(reply, said.Calls)
	if len(calls) == 0 {
		l.remember(message)
		if retry == "" {
			return true, l.finish(reply, message.Text)
		}
		if l.retries++; l.retries == maxFailures {
			return false, fmt.Errorf("in %d turns running, the model made only tool calls that could not run; see the notes", maxFailures)
		}
		l.remember(chat.Message{Role: chat.User, Text: retry})
		return false, nil
	}
	l.retries, l.called = 0, true
	fromText := len(reply.Calls) == 0
	if fromText {
		message.Turn = nil // it has no call for the results to answer
	}
	err = l.execute(ctx, calls, fromText)
	if retry != "" {
		// Some chat templates allow no user message straight after a result.
		calls[len(calls)-1].Result += "\n\n[" + retry + "]"
	}
	message.Calls = calls
	l.remember(message)
	return false, err
}

// ask streams the next reply into the sink.
func (l *loop) ask(ctx context.Context) (chat.Reply, error) {
	req := l.request()
	reply, err := l.client.Send(ctx, req, l.sink.Text)
	refusal, noTools := errors.AsType[*chat.NoToolsError](err)
	if !noTools {
		if promptWasCut(req, reply.InputTokens) {
			l.sink.Note("The server counted too few tokens to have read the whole prompt, so the model may have missed its brief, the task or a file. " +
				"Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), or lower the runner's brief_chars.")
		}
		return reply, err
	}
	l.noTools = true
	if l.tagged = l.config.TaggedCalls == nil || *l.config.TaggedCalls; l.tagged {
		l.sink.Note("The endpoint does not accept tools, so they were described in the prompt. It said: " + refusal.Error())
	} else {
		l.sink.Note("The endpoint does not accept tools and tagged_calls is off, so the agent had no tools. It said: " + refusal.Error())
	}
	return l.ask(ctx)
}

func (l *loop) request() chat.Request {
	req := chat.Request{Model: l.config.Model, System: l.brief, Messages: l.history.live, MaxTokens: l.config.MaxTokens}
	switch {
	case !l.noTools:
		for _, t := range l.box.Offered() {
			req.Tools = append(req.Tools, chat.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
		}
	case l.tagged:
		req.System += "\n\n" + describeTools(l.box.Offered())
		req.Messages = callsAsText(req.Messages)
	default:
		req.System += "\n\nYou have no tools in this run. Answer from what you were given."
		req.Messages = callsAsText(req.Messages)
	}
	return req
}

// finish judges the model's last reply.
func (l *loop) finish(reply chat.Reply, text string) error {
	switch {
	case reply.Stop == chat.CutOff && text == "":
		return errors.New("the model reached its token limit before it answered, perhaps while reasoning; raise the runner's max_tokens or the model's context size")
	case reply.Stop == chat.CutOff:
		l.sink.Note("The answer was cut off at the model's token limit. Go on with continue_run, or raise the runner's max_tokens.")
	case text == "" && l.called:
		l.sink.Note("The model stopped after its tool calls, without an answer.")
	}
	return nil
}

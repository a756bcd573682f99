package endpoint

import (
	"context"
	"errors"
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/endpoint/chat"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
)

// A loop is one run: it asks the model, runs its calls, and asks again until the
// model answers without one.
type loop struct {
	client  *chat.Client
	box     *toolbox.Box
	tools   []toolbox.Tool // that the model is told of
	history *history
	sink    backend.Sink
	filter  *security.Filter
	config  backend.Config
	local   bool // the endpoint is on this machine or a private network

	brief   brief
	voice   voice
	room    room
	turns   turns
	repeats repeats

	noTools bool   // the endpoint takes none in a request
	listing string // of the working folder, for a prompt that describes the tools
	called  bool   // the model has used a tool in this run
}

// runsTextCalls reports whether calls that the model writes as text are run.
func (l *loop) runsTextCalls() bool {
	if l.config.TaggedCalls != nil {
		return *l.config.TaggedCalls
	}
	return l.local || l.noTools
}

func (l *loop) run(ctx context.Context) error {
	for {
		if err := l.turns.next(); err != nil {
			return err
		}
		if done, err := l.turn(ctx); done || err != nil {
			return err
		}
	}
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
	said := l.voice.endTurn(err == nil && reply.Stop == chat.Finished, len(reply.Calls) > 0)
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
	if l.room.widenReply(reply) {
		backend.NoteHiddenCalls(l.sink, said.Calls)
		l.sink.Note("A reply filled the model's context, so room was made and the model went on.")
		l.remember(message)
		l.remember(chat.Message{Role: chat.User, Text: "Your reply was cut off, and none of its tool calls ran. There is more room now: go on from where it stopped."})
		return false, nil
	}

	calls, retry := l.choose(reply, said.Calls)
	if len(calls) == 0 {
		l.remember(message)
		if retry == "" {
			return true, l.finish(reply, message.Text)
		}
		if err := l.turns.wasted(); err != nil {
			return false, err
		}
		l.remember(chat.Message{Role: chat.User, Text: retry})
		return false, nil
	}
	l.turns.ranCalls()
	l.called = true
	fromText := len(reply.Calls) == 0
	if fromText {
		message.Turn = nil // it has no call for the results to answer
	}
	l.sizePages(len(calls))
	err = l.execute(ctx, calls, fromText)
	if retry != "" {
		// Some chat templates allow no user message straight after a result.
		calls[len(calls)-1].Result += "\n\n[" + retry + "]"
	}
	message.Calls = calls
	l.remember(message)
	return false, err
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

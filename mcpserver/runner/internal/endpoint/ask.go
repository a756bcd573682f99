package endpoint

import (
	"context"
	"errors"
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/endpoint/chat"
	"roster/security"
)

// maxListing is about fifty names.
const maxListing = 800

// ask gets the next reply, whose text goes to the voice. It asks again for as long
// as the server shows that it needs a smaller request, or one without tools.
func (l *loop) ask(ctx context.Context) (chat.Reply, error) {
	req := l.fit()
	for {
		reply, err := l.client.Send(ctx, req, l.voice.hear)
		l.sink.AddUsage(backend.Usage{InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens})
		if err == nil {
			err = l.checkCount(req, reply)
		}
		overflow, tooLarge := errors.AsType[*chat.OverflowError](err)
		refusal, noTools := errors.AsType[*chat.NoToolsError](err)
		switch {
		case tooLarge:
			l.voice.discard()
			if req, err = l.refit(req, overflow); err != nil {
				return chat.Reply{}, err
			}
		case noTools:
			l.voice.discard()
			l.goWithoutTools(ctx, refusal.Why)
			req = l.fit()
		default:
			return reply, err
		}
	}
}

// checkCount learns from how many tokens the server counted in req. Where that shows
// it to have left a part out, the error is the refusal that it should have given.
func (l *loop) checkCount(req chat.Request, reply chat.Reply) error {
	switch count := reply.InputTokens; {
	case promptWasCut(req, count):
		if context := contextOfCut(count); context > 0 {
			return &chat.OverflowError{Context: context, Said: "the server cut the prompt short, without saying so"}
		}
		l.sink.Note("The server counted too few tokens to have read the whole prompt, so the model may have missed its brief, the task or a file. " +
			"Give the model a larger context, or lower the runner's brief_chars.")
	case l.local && !l.called && len(reply.Calls) == 0 && toolsWereDropped(req, count):
		return &chat.NoToolsError{Why: "It counted too few tokens to have shown them to the model."}
	default:
		l.room.counted(requestBytes(req), count)
	}
	return nil
}

// goWithoutTools leaves the tools out of later requests. Why is a sentence.
func (l *loop) goWithoutTools(ctx context.Context, why string) {
	if l.noTools = true; l.runsTextCalls() {
		// Such a model is mostly small, and makes up a path unless it is shown some.
		l.listing = security.Shorten(strings.TrimSpace(l.box.Run(ctx, "list_dir", "{}").Text), maxListing)
		l.sink.Note("The endpoint does not accept tools, so they were described in the prompt. " + why)
	} else {
		l.sink.Note("The endpoint does not accept tools and tagged_calls is off, so the agent had no tools. " + why)
	}
}

// request returns the request for messages, as they are.
func (l *loop) request(messages []chat.Message) chat.Request {
	req := chat.Request{Model: l.config.Model, System: l.brief.text, Messages: messages, MaxTokens: l.config.MaxTokens}
	switch {
	case !l.noTools:
		for _, t := range l.tools {
			req.Tools = append(req.Tools, chat.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
		}
	case l.runsTextCalls():
		req.System = withToolsAsText(req.System, l.listing, l.tools)
		req.Messages = callsAsText(messages, l.listing)
	default:
		req.System += "\n\nYou have no tools in this run. Answer from what you were given."
		req.Messages = callsAsText(messages, l.listing)
	}
	return req
}

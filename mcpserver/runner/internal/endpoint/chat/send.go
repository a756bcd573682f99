package chat

import (
	"context"
	"fmt"
	"slices"
)

// maxTurnRefusals is one for a conversation that changed since it was stored, and
// one to learn that a server refuses its own fields.
const maxTurnRefusals = 2

// An exchange is the state of one call of Send.
type exchange struct {
	*Client
	req   Request
	spoke bool

	turnsRefusal *serverError // what made it leave out each Turn
	chatRefusal  *serverError // what made it switch to Responses
	chat         API          // what it switched from
}

// Send asks for the next reply, and passes its text to onText as it arrives. Once
// any text has, a failure is final. A failed reply has its token counts only.
func (c *Client) Send(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	x := &exchange{Client: c, req: req}
	speak := func(text string) {
		if text != "" {
			x.spoke = true
			onText(text)
		}
	}
	var retried error
	for failures := 0; ; {
		reply, err := x.attempt(ctx, speak)
		switch {
		case err == nil:
			return reply, nil
		case x.spoke && ctx.Err() != nil:
			return reply, ctx.Err()
		case ctx.Err() != nil:
			return reply, stopped(ctx, retried)
		case x.spoke && asServerError(err) != nil && asServerError(err).overflow():
			reply.Stop, reply.ContextFull = CutOff, true
			return reply, nil
		case x.spoke:
			return reply, fmt.Errorf("%s: %w", c.Address(), err)
		}
		if e := asServerError(err); e != nil {
			if err = x.fallBack(e); err == nil {
				continue
			}
		}
		if retried, err = err, c.backOff(ctx, &failures, err); ctx.Err() != nil {
			return reply, stopped(ctx, retried)
		} else if err != nil {
			return reply, fmt.Errorf("%s: %w", c.Address(), err)
		}
	}
}

// Rewritten says that earlier messages have changed. That voids signatures, so a
// refusal of them is no sign that the server will never take a Turn back.
func (c *Client) Rewritten() { c.turnRefusals = 0 }

func (x *exchange) messages() ([]Message, callIDs) {
	return arrange(x.req.Messages, func(t *Turn) bool {
		return x.turnsRefusal == nil && x.turnRefusals < maxTurnRefusals && t.API == x.API.name() && t.Model == x.req.Model && len(t.Parts) > 0
	})
}

func (x *exchange) attempt(ctx context.Context, onText func(string)) (Reply, error) {
	var reply Reply
	req := x.req
	messages, ids := x.messages()
	req.Messages = messages
	turn, err := x.stream(ctx, req, &reply, onText)
	if err != nil {
		return Reply{InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens}, err
	}
	for _, call := range turn.calls {
		reply.Calls = append(reply.Calls, call.read(ids))
		x.calledTools = true
	}
	if reply.Stop == Finished {
		reply.Turn = &Turn{API: x.API.name(), Model: req.Model}
		for _, part := range turn.parts {
			reply.Turn.Parts = append(reply.Turn.Parts, part.encode())
		}
	}
	if x.chatRefusal != nil {
		x.note(`The run switched to the Responses API; api = "responses" on the runner starts there.`, x.chatRefusal)
	}
	if reply.TurnsRefused = x.turnsRefusal != nil; reply.TurnsRefused {
		x.turnRefusals++
		x.note("Earlier turns were sent again without the model's reasoning.", x.turnsRefusal)
	}
	return reply, nil
}

// fallBack changes the next attempt so that it may avoid e, or returns the error to go by.
func (x *exchange) fallBack(e *serverError) error {
	messages, _ := x.messages()
	_, onChat := x.API.(*completions)
	native, onOllama := x.API.(*ollama)
	switch {
	case x.API.adapt(e):
	case e.overflow():
		return e.asOverflow()
	case onOllama && native.lacksMemory(e):
		return &OverflowError{Context: native.held, Said: e.quote()}
	case onChat && e.namesResponses() && x.chatRefusal == nil:
		x.chat, x.chatRefusal, x.API = x.API, e, Responses()
	case x.chatRefusal != nil && e.noSuchCall():
		// A gateway passed the advice on, and does not serve that API itself.
		x.API = x.chat
		if x.mayLackTools() && x.chatRefusal.mentions("tools") {
			return x.chatRefusal.asNoTools()
		}
		return x.chatRefusal
	case e.refusal() && !e.spent() && !e.unknownModel() && slices.ContainsFunc(messages, hasTurn):
		// A signature is void once the brief, the tools, the key or an earlier
		// message has changed. Services share no code for that, so try without.
		x.turnsRefusal = e
	case e.rejectsTools() && x.mayLackTools():
		return e.asNoTools()
	case x.turnsRefusal != nil && e.refusal():
		return x.turnsRefusal // this one may be only about the missing signatures
	default:
		return e
	}
	return nil
}

func (x *exchange) mayLackTools() bool { return len(x.req.Tools) > 0 && !x.calledTools }

func (c *Client) note(change string, cause *serverError) {
	if c.OnFallback != nil {
		c.OnFallback(change + " The service said: " + cause.quote())
	}
}

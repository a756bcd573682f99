package endpoint

import (
	"cmp"
	"fmt"

	"roster/mcpserver/runner/internal/endpoint/chat"
)

const (
	// firstTokensPerByte holds until the server has counted a request. Prose takes
	// a quarter, and code up to a third.
	firstTokensPerByte = 1.0 / 3
	// leastTokensPerByte is below any real text, so a lower count is not of the whole request.
	leastTokensPerByte = 1.0 / 8
	// countMargin allows for the next result being denser than the text so far.
	countMargin = 1.1
	// unknownExcess is how far a request is taken to be too large, if its refusal does not say.
	unknownExcess = 1.25

	// usualReply is the most tokens kept free for a reply, until one needs more.
	usualReply = 8192
	// usualContext is the most that Ollama is asked for to hold tool results. Each
	// token costs the user's memory: these take about 4 GB with a model of 8B.
	usualContext = 32768
	// messageBytes stands for what a chat template puts around a message or a call.
	messageBytes = 32
)

// A room is what a run knows of its model's context. It works in bytes, and
// learns from the server's counts how many tokens those are.
type room struct {
	context int  // the tokens that the run may fill; zero until known
	guessed bool // from a refusal that did not name it
	// Where a request can ask for a context, asked is what the latest did, and
	// most is as far as context can be raised. Elsewhere both are zero.
	asked, most int

	reply         int // the least tokens to keep free
	tokensPerByte float64
}

func newRoom(traits chat.Traits, maxTokens int) room {
	r := room{context: traits.Context, reply: maxTokens, tokensPerByte: firstTokensPerByte}
	if traits.MostContext > 0 {
		r.asked, r.most = traits.Context, traits.MostContext
		r.context = max(traits.Context, min(usualContext, r.most))
	}
	return r
}

func (r *room) known() bool          { return r.context > 0 }
func (r *room) tokens(bytes int) int { return int(float64(bytes) * r.tokensPerByte) }
func (r *room) bytes(tokens int) int { return int(float64(tokens) / r.tokensPerByte) }

// current is the context that the latest request had.
func (r *room) current() int { return cmp.Or(r.asked, r.context) }

// replyIn returns the tokens to keep free for the reply in a context of that size.
func (r *room) replyIn(context int) int {
	return min(max(r.reply, min(context/4, usualReply)), context/2)
}

// beside returns how many bytes a prompt may have beside the fixed ones. When
// little is left, the prompt and the reply share it.
func (r *room) beside(fixed int) int {
	free := r.bytes(r.context) - fixed
	return max(free-r.bytes(r.replyIn(r.context)), free/2, 0)
}

// holdTwice raises the context, where it can be, until fixed bytes take half of it at most.
func (r *room) holdTwice(fixed int) {
	for r.context < min(2*r.tokens(fixed), r.most) {
		r.context = min(2*r.context, r.most)
	}
}

// ask returns the context to ask for with a request of that size. Each change
// makes Ollama load the model again, so it only grows, and by doubling.
func (r *room) ask(bytes int) int {
	for r.asked > 0 && r.asked < r.context && r.tokens(bytes)+r.replyIn(r.asked) > r.asked {
		r.asked = min(2*r.asked, r.context)
	}
	return r.asked
}

// counted learns from the server's count of a request that it took.
func (r *room) counted(bytes, tokens int) {
	if perByte := float64(tokens) / float64(bytes); perByte >= leastTokensPerByte {
		r.tokensPerByte = perByte * countMargin
	}
}

// refused learns from the refusal of a request, so that no other of that size
// seems to fit the same context.
func (r *room) refused(bytes int, e *chat.OverflowError) {
	switch {
	case e.Context > 0 && e.Context != r.asked:
		r.context, r.asked, r.most = e.Context, min(r.asked, e.Context), 0
		r.guessed = false
	case !r.known() || r.guessed:
		r.context, r.guessed = max(1, int(float64(r.tokens(bytes))/unknownExcess)), true
	}
	tokens := float64(e.Tokens)
	if e.Tokens <= r.current() {
		tokens = max(float64(r.tokens(bytes)), float64(r.current())*unknownExcess)
	}
	r.tokensPerByte = tokens / float64(bytes)
}

// widenReply reports whether a reply was cut off by a full context, and the next
// will have more room.
func (r *room) widenReply(reply chat.Reply) bool {
	const slack = 16 // servers stop a few tokens short
	used := reply.InputTokens + reply.OutputTokens
	if reply.ContextFull && !r.known() {
		r.context = used
	}
	if reply.Stop != chat.CutOff || !r.known() || !reply.ContextFull && used < r.current()-slack {
		return false
	}
	before := r.replyIn(r.current())
	r.reply = 2 * max(before, reply.OutputTokens)
	if r.asked > 0 && r.asked < r.context {
		r.asked = min(2*r.asked, r.context)
		return true
	}
	return r.replyIn(r.context) > max(before, reply.OutputTokens)
}

// tooSmall is the error of a run whose smallest request, of that size, was refused.
func (r *room) tooSmall(bytes int, e *chat.OverflowError) error {
	holds := fmt.Sprint("holds ", r.context)
	if r.guessed {
		holds = "holds fewer"
	}
	need := fmt.Sprint("about ", r.tokens(bytes))
	if e.Tokens > r.context {
		need = fmt.Sprint(e.Tokens)
	}
	if r.reply > 0 {
		holds += fmt.Sprintf(", with up to %d for the reply", r.reply)
	}
	return fmt.Errorf("the prompt exceeds the model's context size: the agent's brief, its tools and the task take %s tokens, and the context %s; "+
		"give the model a larger context, or choose a shorter task or agent (%s)", need, holds, e.Said)
}

func requestBytes(req chat.Request) int {
	n := messageBytes + len(req.System) + bytesOf(req.Messages...)
	for _, t := range req.Tools {
		n += messageBytes + len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return n
}

// bytesOf is the size of messages in a request.
func bytesOf(messages ...chat.Message) (n int) {
	for _, m := range messages {
		said, asItCame := len(m.Text), 0
		for _, c := range m.Calls {
			said += messageBytes + len(c.Name) + len(c.Arguments)
			n += messageBytes + len(c.Result)
		}
		if m.Turn != nil { // it also has the reasoning
			for _, part := range m.Turn.Parts {
				asItCame += len(part)
			}
		}
		n += messageBytes + max(said, asItCame)
	}
	return n
}

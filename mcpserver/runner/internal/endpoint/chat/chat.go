// Package chat asks a model for one streamed reply, over OpenAI's Chat
// Completions or Anthropic's Messages.
//
// It retries what is worth retrying, never delivers the same text twice, follows
// no redirect, and turns each way of failing into an error that says what to do.
// It runs no tool and cleans no text: what it returns is as the server sent it,
// less the model's reasoning.
package chat

import (
	"io"
	"net/url"

	"github.com/goccy/go-json"
)

// A Request is a conversation so far. Its last message is the user's, or one
// whose calls have their results.
type Request struct {
	Model     string
	System    string
	Messages  []Message
	Tools     []Tool
	MaxTokens int // zero leaves it to the server, where the API allows that
}

// A Role says who wrote a message.
type Role string

// The roles of a conversation.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one side's turn.
type Message struct {
	Role      Role
	Text      string
	Calls     []Call
	Reasoning Reasoning
}

// A Call is a model's use of a tool. It holds its own result, so that a
// conversation cannot have one without the other, which both APIs refuse.
type Call struct {
	ID        string
	Name      string
	Arguments string // JSON; in a Reply, whatever the model wrote
	Result    string
	Failed    bool

	signature json.RawMessage // Gemini refuses a call that comes back without it
}

// Reasoning is what a model thought before it called a tool. Some servers refuse
// the next request without it. It can be sent back but not read.
type Reasoning struct {
	text   string
	blocks []anthropicBlock
}

// A Tool is offered to the model.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// A Reply is what a model sent besides its text.
type Reply struct {
	Calls        []Call
	Reasoning    Reasoning
	Stop         Stop
	InputTokens  int
	OutputTokens int
}

// Stop says why a reply ended.
type Stop int

// The reasons for which a reply ends.
const (
	Finished Stop = iota
	CutOff        // at the token limit, or with the context full
	Refused       // by the model or the vendor's content filter
)

// An API is one of the two wire formats. A value serves one [Client], since it
// remembers what that client's server does not accept.
type API interface {
	// url gives the address of the streaming call.
	url(base url.URL) *url.URL
	header(key string) map[string]string
	encode(Request) ([]byte, error)
	// decode reads a stream into reply, and hands each piece of the answer to onText.
	decode(body io.Reader, reply *Reply, onText func(string)) error
	// adapt reports whether refusal is about an optional field, which encode
	// will now leave out or rename.
	adapt(refusal *serverError) bool
}

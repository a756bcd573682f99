// Package chat asks a model for one streamed reply, over OpenAI's Responses or
// Chat Completions, Anthropic's Messages, or Ollama's own API.
//
// A model's turn is kept as it came and goes back the same way, since services
// sign their reasoning and add fields of their own. Text and calls are read out
// of it. The package retries what is worth retrying, never delivers the same text
// twice, follows no redirect, and turns each way of failing into an error that
// says what to do. It runs no tool and cleans no text.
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
	Context   int // the tokens of context to ask for, where [Traits] say that it can be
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
	Role  Role
	Text  string
	Calls []Call
	// Turn is sent in place of Text and Calls to the API and model that it came
	// from. If it is set, Calls are all of its calls, with their ids.
	Turn *Turn
}

// A Turn is a model's reply in its API's own form: the one message of Chat
// Completions or Ollama, the items of Responses, or the content blocks of Messages.
type Turn struct {
	API   string            `json:"api"`
	Model string            `json:"model"`
	Parts []json.RawMessage `json:"parts"`
}

// A Call is a model's use of a tool. It holds its own result, so that a
// conversation cannot have one without the other, which every API refuses.
type Call struct {
	ID        string
	Name      string
	Arguments string // a JSON object; in a Reply, whatever the model wrote
	Result    string
	Failed    bool
}

// A Tool is offered to the model.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// A Reply is what a model sent besides its text.
type Reply struct {
	Turn         *Turn // nil unless the model finished it
	Calls        []Call
	Stop         Stop
	InputTokens  int
	OutputTokens int
	// ContextFull says that the server named a full context as why the reply was cut off.
	ContextFull bool
	// TurnsRefused says that the reply was had only by leaving out each earlier
	// Turn. They must stay out, since this one may be signed for that conversation.
	TurnsRefused bool
}

// Stop says why a reply ended.
type Stop int

// The reasons for which a reply ends.
const (
	Finished Stop = iota
	CutOff        // at the token limit, or with the context full
	Refused       // by the model or the vendor's content filter
)

// An API is one of the wire formats. A value serves one [Client], since it
// remembers what that client's server does not accept.
type API interface {
	name() string
	// url gives the address of the streaming call.
	url(base url.URL) *url.URL
	header(base *url.URL, key string) map[string]string
	// encode returns the request's body, for marshalling.
	encode(Request) any
	// decode reads a stream, and hands each piece of the answer to onText. It
	// sets the reply's Stop and token counts.
	decode(body io.Reader, reply *Reply, onText func(string)) (received, error)
	// adapt reports whether refusal is about a field that encode will now leave
	// out, rename or lower.
	adapt(refusal *serverError) bool
}

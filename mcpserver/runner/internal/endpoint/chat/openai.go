package chat

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/goccy/go-json"
)

// OpenAI returns the Chat Completions API, as OpenAI and the servers that
// imitate it speak it.
func OpenAI() API { return &openAI{} }

type openAI struct {
	noStreamOptions  bool
	noSystemRole     bool // as in the chat templates of Gemma's and some of Mistral's models
	completionTokens bool // the server knows max_tokens as max_completion_tokens
}

func (*openAI) url(base url.URL) *url.URL {
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	if base.Path == "" {
		base.Path = "/v1"
	}
	return base.JoinPath("chat/completions")
}

func (*openAI) header(key string) map[string]string {
	if key == "" {
		return nil
	}
	return map[string]string{"Authorization": "Bearer " + key}
}

func (o *openAI) adapt(refusal *serverError) bool {
	switch {
	case !o.noStreamOptions && refusal.mentions("stream_options"):
		o.noStreamOptions = true
	case !o.completionTokens && !refusal.overflow() && refusal.mentions("max_completion_tokens"):
		o.completionTokens = true
	case !o.noSystemRole && refusal.mentions("system role not supported", "only user and assistant roles"):
		o.noSystemRole = true
	default:
		return false
	}
	return true
}

type (
	openAIRequest struct {
		Model               string          `json:"model,omitempty"`
		Messages            []openAIMessage `json:"messages"`
		Tools               []openAITool    `json:"tools,omitempty"`
		MaxTokens           int             `json:"max_tokens,omitempty"`
		MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
		Stream              bool            `json:"stream"`
		StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	}
	openAIMessage struct {
		Role       Role         `json:"role"`
		Content    string       `json:"content"`
		Reasoning  string       `json:"reasoning_content,omitempty"`
		ToolCalls  []openAICall `json:"tool_calls,omitempty"`
		ToolCallID string       `json:"tool_call_id,omitempty"`
	}
	openAICall struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
		Extra json.RawMessage `json:"extra_content,omitempty"`
	}
	openAITool struct {
		Type     string         `json:"type"`
		Function openAIFunction `json:"function"`
	}
	openAIFunction struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	}
)

func (o *openAI) encode(req Request) ([]byte, error) {
	out := openAIRequest{Model: req.Model, Stream: true, Messages: []openAIMessage{{Role: "system", Content: req.System}}}
	if o.completionTokens {
		out.MaxCompletionTokens = req.MaxTokens
	} else {
		out.MaxTokens = req.MaxTokens
	}
	if !o.noStreamOptions {
		out.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, openAITool{"function", openAIFunction{t.Name, t.Description, t.Schema}})
	}
	for _, m := range req.Messages {
		message := openAIMessage{Role: m.Role, Content: m.Text}
		var results []openAIMessage
		for _, c := range m.Calls {
			call := openAICall{ID: c.ID, Type: "function", Extra: c.signature}
			call.Function.Name, call.Function.Arguments = c.Name, c.Arguments
			message.ToolCalls = append(message.ToolCalls, call)
			message.Reasoning = m.Reasoning.text
			results = append(results, openAIMessage{Role: "tool", Content: c.Result, ToolCallID: c.ID})
		}
		out.Messages = append(append(out.Messages, message), results...)
	}
	if o.noSystemRole && len(out.Messages) > 1 {
		out.Messages = out.Messages[1:]
		out.Messages[0].Content = req.System + "\n\n" + out.Messages[0].Content
	}
	return json.Marshal(out)
}

type (
	openAIChunk struct {
		Choices []struct {
			Delta struct {
				Content   openAIContent     `json:"content"`
				Refusal   string            `json:"refusal"`
				Reasoning string            `json:"reasoning_content"`
				ToolCalls []openAICallDelta `json:"tool_calls"`
			} `json:"delta"`
			FinishReason string `json:"finish_reason"`
		} `json:"choices"`
		Usage *struct {
			PromptTokens     int `json:"prompt_tokens"`
			CompletionTokens int `json:"completion_tokens"`
		} `json:"usage"`
		Object string          `json:"object"`
		Error  json.RawMessage `json:"error"`
	}
	openAICallDelta struct {
		Index    int    `json:"index"`
		ID       string `json:"id"`
		Function struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"function"`
		Extra json.RawMessage `json:"extra_content"`
	}
)

// openAIContent is a piece of the answer: a string, or from Mistral's reasoning
// models a list of parts, of which those of type "text" count.
type openAIContent string

func (c *openAIContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if part.Type == "text" {
			*c += openAIContent(part.Text)
		}
	}
	return err
}

func (*openAI) decode(body io.Reader, reply *Reply, onText func(string)) error {
	var (
		calls     callAssembler
		reasoning strings.Builder
		finished  bool
	)
	for ev, err := range events(body) {
		if err != nil {
			if finished { // only the token counts are lost
				break
			}
			return err
		}
		if isDone(ev.data) {
			finished = true
			break
		}
		var chunk openAIChunk
		err := json.Unmarshal(ev.data, &chunk)
		if ev.name == "error" || chunk.Object == "error" || present(chunk.Error) {
			return streamError(ev.data)
		}
		if err != nil {
			return malformed(err)
		}
		if u := chunk.Usage; u != nil {
			reply.InputTokens, reply.OutputTokens = u.PromptTokens, u.CompletionTokens
		}
		for _, choice := range chunk.Choices {
			onText(string(choice.Delta.Content) + choice.Delta.Refusal)
			reasoning.WriteString(choice.Delta.Reasoning)
			for _, delta := range choice.Delta.ToolCalls {
				calls.add(delta)
			}
			switch choice.FinishReason {
			case "error":
				return streamError([]byte("the reply ended with an error"))
			case "length":
				reply.Stop = CutOff
			case "content_filter":
				reply.Stop = Refused
			}
			finished = finished || choice.FinishReason != ""
		}
	}
	if !finished {
		return errStopped
	}
	reply.Reasoning.text = reasoning.String()
	for _, c := range calls.all {
		c.Arguments = c.arguments.String()
		reply.Calls = append(reply.Calls, c.Call)
	}
	return nil
}

func malformed(err error) error {
	return fmt.Errorf("the stream has an event that is not of this API; check the runner's kind (%w)", err)
}

// A callAssembler joins the pieces of streamed tool calls.
type callAssembler struct {
	all     []*partialCall
	byIndex map[int]*partialCall
}

type partialCall struct {
	Call
	arguments strings.Builder
}

func (a *callAssembler) add(delta openAICallDelta) {
	// Some servers number every call 0. There a new call shows by its new id or,
	// without ids, by a name that follows finished arguments.
	call := a.byIndex[delta.Index]
	if call == nil || delta.Function.Name != "" && call.Name != "" &&
		(delta.ID != "" && delta.ID != call.ID || delta.ID == "" && json.Valid([]byte(call.arguments.String()))) {
		call = &partialCall{}
		if a.byIndex == nil {
			a.byIndex = map[int]*partialCall{}
		}
		a.byIndex[delta.Index] = call
		a.all = append(a.all, call)
	}
	if call.ID == "" {
		call.ID = delta.ID
	}
	if call.Name == "" {
		call.Name = delta.Function.Name
	}
	if present(delta.Extra) {
		call.signature = delta.Extra
	}
	var piece string
	if json.Unmarshal(delta.Function.Arguments, &piece) != nil {
		piece = string(delta.Function.Arguments) // an object, where the API has a string
	}
	call.arguments.WriteString(piece)
}

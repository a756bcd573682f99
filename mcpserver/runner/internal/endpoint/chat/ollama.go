package chat

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"

	"github.com/goccy/go-json"
	"github.com/tailscale/hujson"
)

// ollama is that server's own chat API. [Client.Discover] switches to it.
type ollama struct {
	configured API // its way to send the key still holds, for a proxy in front
	address    *url.URL
	asked      int // the context of the latest request
	held       int // the largest that the machine has had memory for
}

func (*ollama) name() string { return "ollama" }

func (o *ollama) url(url.URL) *url.URL { return o.address }

func (o *ollama) header(base *url.URL, key string) map[string]string {
	return o.configured.header(base, key)
}

func (*ollama) adapt(*serverError) bool { return false }

// lacksMemory reports whether e comes of asking for a larger context.
func (o *ollama) lacksMemory(e *serverError) bool {
	return o.asked > o.held && e.mentions("more system memory", "out of memory", "unable to allocate", "memory layout cannot be allocated")
}

type (
	ollamaRequest struct {
		Model    string            `json:"model"`
		Messages []any             `json:"messages"`
		Tools    []completionsTool `json:"tools,omitempty"`
		Options  ollamaOptions     `json:"options"`
		Stream   bool              `json:"stream"`
		// Left out, these drop the start of a prompt that is too long, the task first.
		Truncate bool `json:"truncate"`
		Shift    bool `json:"shift"`
	}
	ollamaOptions struct {
		Context   int `json:"num_ctx,omitempty"`
		MaxTokens int `json:"num_predict,omitempty"`
	}
	ollamaMessage struct {
		Role       Role         `json:"role"`
		Content    string       `json:"content"`
		ToolCalls  []ollamaCall `json:"tool_calls,omitempty"`
		ToolName   string       `json:"tool_name,omitempty"`
		ToolCallID string       `json:"tool_call_id,omitempty"`
	}
	ollamaCall struct {
		ID       string `json:"id"`
		Function struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"function"`
	}
)

func (o *ollama) encode(req Request) any {
	o.asked = req.Context
	out := ollamaRequest{Model: req.Model, Stream: true, Options: ollamaOptions{req.Context, req.MaxTokens}}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, completionsTool{"function", completionsFunction(t)})
	}
	out.Messages = append(out.Messages, ollamaMessage{Role: "system", Content: req.System})
	for _, m := range req.Messages {
		out.Messages = append(out.Messages, o.message(m))
		for _, call := range m.Calls {
			out.Messages = append(out.Messages, ollamaMessage{Role: "tool", Content: call.Result, ToolName: call.Name, ToolCallID: call.ID})
		}
	}
	return out
}

func (*ollama) message(m Message) any {
	if m.Turn != nil {
		return m.Turn.Parts[0]
	}
	message := ollamaMessage{Role: m.Role, Content: m.Text}
	for _, call := range m.Calls {
		sent := ollamaCall{ID: call.ID}
		sent.Function.Name, sent.Function.Arguments = call.Name, json.RawMessage(call.Arguments)
		message.ToolCalls = append(message.ToolCalls, sent)
	}
	return message
}

// ollamaOptionNames gives, for a field that Ollama takes under /v1, its name among the options.
var ollamaOptionNames = [][2]string{
	{"temperature", "temperature"}, {"top_p", "top_p"}, {"top_k", "top_k"}, {"seed", "seed"},
	{"frequency_penalty", "frequency_penalty"}, {"presence_penalty", "presence_penalty"},
	{"stop", "stop"}, {"stop_sequences", "stop"}, {"max_tokens", "num_predict"}, {"max_output_tokens", "num_predict"},
}

// ollamaBody rewrites the operator's body, which is in the terms of the configured
// API, as Ollama's own /v1 routes would. Its own fields pass as they are.
func ollamaBody(body json.RawMessage) json.RawMessage {
	given, err := parseObject(body)
	if err != nil {
		return body // there is none
	}
	out, options := newObject(), newObject()
	out.set("options", options.Object)
	for _, names := range ollamaOptionNames {
		if value := given.get(names[0]); value != nil {
			if names[1] == "stop" && value.Kind() == '"' {
				value = arrayOf(value)
			}
			options.set(names[1], value)
		}
	}
	thinking := asObject(given.get("thinking")).text("type")
	switch effort := cmp.Or(asObject(given.get("reasoning")).text("effort"), given.text("reasoning_effort")); {
	case effort == "none", thinking == "disabled":
		out.set("think", hujson.Bool(false))
	case effort != "":
		out.set("think", hujson.String(effort))
	case thinking == "enabled":
		out.set("think", hujson.Bool(true))
	}
	switch format := asObject(given.get("response_format")); format.text("type") {
	case "json_object":
		out.set("format", hujson.String("json"))
	case "json_schema":
		if schema := asObject(format.get("json_schema")).get("schema"); schema != nil {
			out.set("format", schema)
		}
	}
	overlay(out, given)
	return out.encode()
}

type ollamaChunk struct {
	Message      object          `json:"message"`
	Done         bool            `json:"done"`
	DoneReason   string          `json:"done_reason"`
	InputTokens  int             `json:"prompt_eval_count"`
	OutputTokens int             `json:"eval_count"`
	Error        json.RawMessage `json:"error"`
}

// decode reads one JSON object from each line. A call comes whole.
func (o *ollama) decode(body io.Reader, reply *Reply, onText func(string)) (received, error) {
	o.held = max(o.held, o.asked)
	message, calls := newObject(), new(hujson.Array)
	turn := received{parts: []object{message}}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEventBytes)
	for lines.Scan() {
		var chunk ollamaChunk
		switch line := lines.Bytes(); {
		case len(bytes.TrimSpace(line)) == 0:
			continue
		case json.Unmarshal(line, &chunk) != nil: // it ended in mid-line
			return turn, scanError(cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
		case present(chunk.Error):
			e := streamError(line)
			e.status = cmp.Or(e.status, http.StatusInternalServerError)
			return turn, e
		}
		onText(chunk.Message.text("content"))
		for _, call := range chunk.Message.list("tool_calls") {
			if function := asObject(call.get("function")); function.Object != nil {
				calls.Elements = append(calls.Elements, hujson.Value{Value: call.Object})
				turn.calls = append(turn.calls, callFields{id: field{call, "id"}, name: field{function, "name"}, arguments: field{function, "arguments"}, parsed: true})
			}
		}
		chunk.Message.remove("tool_calls")
		message.merge(chunk.Message)
		if chunk.Done {
			reply.InputTokens, reply.OutputTokens = chunk.InputTokens, chunk.OutputTokens
			if chunk.DoneReason == "length" {
				reply.Stop = CutOff
			}
			if len(turn.calls) > 0 {
				message.set("tool_calls", calls)
			}
			message.set("role", hujson.String(string(Assistant)))
			return turn, nil
		}
	}
	if err := lines.Err(); err != nil {
		return turn, scanError(err)
	}
	return turn, errStopped
}

package chat

import (
	"cmp"
	"io"
	"net/url"
	"strings"

	"github.com/goccy/go-json"
)

// anthropicMaxTokens is the default for a field that this API requires.
const anthropicMaxTokens = 8192

// Anthropic returns the Messages API.
func Anthropic() API { return &anthropic{} }

type anthropic struct {
	noCache bool
}

func (*anthropic) url(base url.URL) *url.URL {
	base.Path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/messages"), "/v1")
	return base.JoinPath("v1/messages")
}

func (*anthropic) header(key string) map[string]string {
	header := map[string]string{"Anthropic-Version": "2023-06-01"}
	if key != "" {
		header["X-Api-Key"] = key
	}
	return header
}

func (a *anthropic) adapt(refusal *serverError) bool {
	if a.noCache || !refusal.mentions("cache_control") {
		return false
	}
	a.noCache = true
	return true
}

type (
	anthropicRequest struct {
		Model     string             `json:"model,omitempty"`
		System    string             `json:"system,omitempty"`
		Messages  []anthropicMessage `json:"messages"`
		Tools     []anthropicTool    `json:"tools,omitempty"`
		MaxTokens int                `json:"max_tokens"`
		Stream    bool               `json:"stream"`
	}
	anthropicMessage struct {
		Role    Role             `json:"role"`
		Content []anthropicBlock `json:"content"`
	}
	// An anthropicBlock is any kind of content block; Type says which fields count.
	anthropicBlock struct {
		Type         string          `json:"type"`
		Text         string          `json:"text,omitempty"`
		ID           string          `json:"id,omitempty"`
		Name         string          `json:"name,omitempty"`
		Input        json.RawMessage `json:"input,omitempty"`
		ToolUseID    string          `json:"tool_use_id,omitempty"`
		Content      string          `json:"content,omitempty"`
		IsError      bool            `json:"is_error,omitempty"`
		Thinking     *string         `json:"thinking,omitempty"` // required even when empty
		Signature    string          `json:"signature,omitempty"`
		Data         string          `json:"data,omitempty"`
		CacheControl json.RawMessage `json:"cache_control,omitempty"`
	}
	anthropicTool struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"input_schema"`
	}
)

func (a *anthropic) encode(req Request) ([]byte, error) {
	out := anthropicRequest{Model: req.Model, System: req.System, MaxTokens: cmp.Or(req.MaxTokens, anthropicMaxTokens), Stream: true}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, anthropicTool(t))
	}
	// add keeps the roles alternating: results and the user's next words share a message.
	add := func(role Role, block anthropicBlock) {
		if len(out.Messages) == 0 || out.Messages[len(out.Messages)-1].Role != role {
			out.Messages = append(out.Messages, anthropicMessage{Role: role})
		}
		last := &out.Messages[len(out.Messages)-1]
		last.Content = append(last.Content, block)
	}
	for _, m := range req.Messages {
		if len(m.Calls) > 0 {
			for _, block := range m.Reasoning.blocks {
				add(m.Role, block)
			}
		}
		if strings.TrimSpace(m.Text) != "" {
			add(m.Role, anthropicBlock{Type: "text", Text: m.Text})
		}
		for _, c := range m.Calls {
			add(m.Role, anthropicBlock{Type: "tool_use", ID: c.ID, Name: c.Name, Input: json.RawMessage(c.Arguments)})
		}
		for _, c := range m.Calls {
			add(User, anthropicBlock{Type: "tool_result", ToolUseID: c.ID, Content: c.Result, IsError: c.Failed})
		}
	}
	// Each turn sends the whole conversation again. Marking its end lets the next
	// turn read it from the vendor's cache, at a fraction of the price.
	if n := len(out.Messages); n > 0 && !a.noCache {
		blocks := out.Messages[n-1].Content
		blocks[len(blocks)-1].CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
	}
	return json.Marshal(out)
}

type (
	anthropicEvent struct {
		Type    string `json:"type"`
		Index   int    `json:"index"`
		Message struct {
			Usage anthropicUsage `json:"usage"`
		} `json:"message"`
		Block struct {
			Type      string          `json:"type"`
			Text      string          `json:"text"`
			ID        string          `json:"id"`
			Name      string          `json:"name"`
			Input     json.RawMessage `json:"input"`
			Signature string          `json:"signature"`
			Data      string          `json:"data"`
		} `json:"content_block"`
		Delta struct {
			Type        string `json:"type"`
			Text        string `json:"text"`
			PartialJSON string `json:"partial_json"`
			Thinking    string `json:"thinking"`
			Signature   string `json:"signature"`
			StopReason  string `json:"stop_reason"`
		} `json:"delta"`
		Usage anthropicUsage  `json:"usage"`
		Error json.RawMessage `json:"error"`
	}
	anthropicUsage struct {
		Input         int `json:"input_tokens"`
		CacheCreation int `json:"cache_creation_input_tokens"`
		CacheRead     int `json:"cache_read_input_tokens"`
		Output        int `json:"output_tokens"`
	}
)

// A partialBlock is a content block whose arguments or thinking are still arriving.
type partialBlock struct {
	anthropicBlock
	body strings.Builder
}

func (*anthropic) decode(body io.Reader, reply *Reply, onText func(string)) error {
	var (
		blocks   []*partialBlock
		byIndex  = map[int]*partialBlock{}
		finished bool
	)
stream:
	for ev, err := range events(body) {
		if err != nil {
			if finished {
				break
			}
			return err
		}
		var e anthropicEvent
		err := json.Unmarshal(ev.data, &e)
		if ev.name == "error" || e.Type == "error" || present(e.Error) {
			return streamError(ev.data)
		}
		if err != nil {
			return malformed(err)
		}
		for _, u := range []anthropicUsage{e.Message.Usage, e.Usage} { // the counts are running totals
			reply.InputTokens = max(reply.InputTokens, u.Input+u.CacheCreation+u.CacheRead)
			reply.OutputTokens = max(reply.OutputTokens, u.Output)
		}
		switch e.Type {
		case "content_block_start":
			b := e.Block
			block := &partialBlock{anthropicBlock: anthropicBlock{Type: b.Type, ID: b.ID, Name: b.Name, Input: b.Input, Signature: b.Signature, Data: b.Data}}
			blocks, byIndex[e.Index] = append(blocks, block), block
			if b.Type == "text" {
				onText(b.Text)
			}
		case "content_block_delta":
			if e.Delta.Type == "text_delta" {
				onText(e.Delta.Text)
			} else if block := byIndex[e.Index]; block != nil {
				block.body.WriteString(e.Delta.PartialJSON + e.Delta.Thinking)
				block.Signature += e.Delta.Signature
			}
		case "message_delta":
			switch e.Delta.StopReason {
			case "max_tokens", "model_context_window_exceeded":
				reply.Stop = CutOff
			case "refusal":
				reply.Stop = Refused
			}
			finished = finished || e.Delta.StopReason != ""
		case "message_stop":
			finished = true
			break stream
		}
	}
	if !finished {
		return errStopped
	}
	for _, block := range blocks {
		switch block.Type {
		case "tool_use":
			reply.Calls = append(reply.Calls, Call{ID: block.ID, Name: block.Name, Arguments: cmp.Or(block.body.String(), string(block.Input))})
		case "thinking":
			block.Thinking = new(block.body.String())
			fallthrough
		case "redacted_thinking":
			reply.Reasoning.blocks = append(reply.Reasoning.blocks, block.anthropicBlock)
		}
	}
	return nil
}

package chat

import (
	"cmp"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/goccy/go-json"
	"github.com/tailscale/hujson"
)

const (
	// anthropicMaxTokens is the default for a field that this API requires.
	// Thinking counts against it, and every current model allows this much.
	anthropicMaxTokens = 64_000
	// leastMaxTokens is as far as the default is halved for a server that does not name its limit.
	leastMaxTokens = 4_000
)

// Anthropic returns the Messages API.
func Anthropic() API { return &anthropic{maxTokens: anthropicMaxTokens} }

type anthropic struct {
	noCache   bool
	maxTokens int // the default; zero once a request has had its own
}

func (*anthropic) name() string { return "messages" }

func (*anthropic) url(base url.URL) *url.URL {
	base.Path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/messages"), "/v1")
	return base.JoinPath("v1/messages")
}

func (*anthropic) header(_ *url.URL, key string) map[string]string {
	header := map[string]string{"Anthropic-Version": "2023-06-01"}
	if key != "" {
		header["X-Api-Key"] = key
	}
	return header
}

func (a *anthropic) adapt(e *serverError) bool {
	if !e.refusal() {
		return false
	}
	if !a.noCache && e.mentions("cache_control") {
		a.noCache = true
		return true
	}
	asked := strconv.Itoa(a.maxTokens)
	if a.maxTokens <= leastMaxTokens || !e.mentions("max_tokens", " "+asked+" ") {
		return false
	}
	lower := max(a.maxTokens/2, leastMaxTokens)
	if m := regexp.MustCompile(`max_tokens: ` + asked + ` > ([1-9]\d*)`).FindStringSubmatch(e.message); m != nil {
		if limit, err := strconv.Atoi(m[1]); err == nil && limit < a.maxTokens {
			lower = limit
		}
	}
	a.maxTokens = lower
	return true
}

type (
	anthropicRequest struct {
		Model     string             `json:"model,omitempty"`
		System    []anthropicBlock   `json:"system,omitempty"`
		Messages  []anthropicMessage `json:"messages"`
		Tools     []anthropicTool    `json:"tools,omitempty"`
		MaxTokens int                `json:"max_tokens"`
		Stream    bool               `json:"stream"`
	}
	anthropicMessage struct {
		Role    Role  `json:"role"`
		Content []any `json:"content"`
	}
	// An anthropicBlock is any block that Roster writes; Type says which fields count.
	anthropicBlock struct {
		Type         string          `json:"type"`
		Text         string          `json:"text,omitempty"`
		ID           string          `json:"id,omitempty"`
		Name         string          `json:"name,omitempty"`
		Input        json.RawMessage `json:"input,omitempty"`
		ToolUseID    string          `json:"tool_use_id,omitempty"`
		Content      string          `json:"content,omitempty"`
		IsError      bool            `json:"is_error,omitempty"`
		CacheControl json.RawMessage `json:"cache_control,omitempty"`
	}
	anthropicTool struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"input_schema"`
	}
)

func (a *anthropic) encode(req Request) any {
	if req.MaxTokens > 0 {
		a.maxTokens = 0 // the operator's figure is never lowered
	}
	out := anthropicRequest{Model: req.Model, MaxTokens: cmp.Or(req.MaxTokens, a.maxTokens), Stream: true}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, anthropicTool(t))
	}
	var last *anthropicBlock
	block := func(b anthropicBlock) any {
		last = &b
		return last
	}
	for _, m := range req.Messages {
		var content, results []any
		if m.Turn != nil {
			content = m.Turn.asAny()
		} else {
			if strings.TrimSpace(m.Text) != "" {
				content = append(content, block(anthropicBlock{Type: "text", Text: m.Text}))
			}
			for _, c := range m.Calls {
				content = append(content, block(anthropicBlock{Type: "tool_use", ID: c.ID, Name: c.Name, Input: json.RawMessage(c.Arguments)}))
			}
		}
		out.Messages = append(out.Messages, anthropicMessage{m.Role, content})
		for _, c := range m.Calls {
			results = append(results, block(anthropicBlock{Type: "tool_result", ToolUseID: c.ID, Content: c.Result, IsError: c.Failed}))
		}
		if results != nil {
			out.Messages = append(out.Messages, anthropicMessage{User, results})
		}
	}
	// What comes before a mark is read from the vendor's cache, at a fraction of the
	// price. That on the brief serves other runs of the agent; that at the end, the next turn.
	var mark json.RawMessage
	if !a.noCache {
		mark = json.RawMessage(`{"type":"ephemeral"}`)
	}
	if strings.TrimSpace(req.System) != "" {
		out.System = []anthropicBlock{{Type: "text", Text: req.System, CacheControl: mark}}
	}
	if last != nil {
		last.CacheControl = mark
	}
	return out
}

type (
	anthropicEvent struct {
		Type    string `json:"type"`
		Index   int    `json:"index"`
		Message struct {
			Usage anthropicUsage `json:"usage"`
		} `json:"message"`
		Block object         `json:"content_block"`
		Delta object         `json:"delta"`
		Usage anthropicUsage `json:"usage"`
	}
	anthropicUsage struct {
		Input         int `json:"input_tokens"`
		CacheCreation int `json:"cache_creation_input_tokens"`
		CacheRead     int `json:"cache_read_input_tokens"`
		Output        int `json:"output_tokens"`
	}
)

func (*anthropic) decode(body io.Reader, reply *Reply, onText func(string)) (received, error) {
	var blocks []object
	byIndex := map[int]object{}
	err := readStream(body, func(e anthropicEvent) (streamState, error) {
		for _, u := range []anthropicUsage{e.Message.Usage, e.Usage} { // the counts are running totals
			reply.InputTokens = max(reply.InputTokens, u.Input+u.CacheCreation+u.CacheRead)
			reply.OutputTokens = max(reply.OutputTokens, u.Output)
		}
		switch e.Type {
		case "content_block_start", "content_block_delta":
			piece := cmp.Or(e.Block, e.Delta)
			kind := strings.TrimSuffix(piece.text("type"), "_delta")
			block, started := byIndex[e.Index]
			if !started || e.Type == "content_block_start" {
				block = newObject()
				block.set("type", hujson.String(kind))
				blocks, byIndex[e.Index] = append(blocks, block), block
			}
			if kind == "text" {
				onText(piece.text("text"))
			}
			if citation := piece.get("citation"); citation != nil {
				piece.remove("citation")
				piece.set("citations", arrayOf(citation))
			}
			block.merge(piece)
		case "message_delta":
			switch e.Delta.text("stop_reason") {
			case "":
				return going, nil
			case "max_tokens":
				reply.Stop = CutOff
			case "model_context_window_exceeded":
				reply.Stop, reply.ContextFull = CutOff, true
			case "refusal":
				reply.Stop = Refused
			}
			return finished, nil
		case "message_stop":
			return closed, nil
		}
		return going, nil
	})

	var turn received
	for _, block := range blocks {
		if input := block.get("partial_json"); !isEmpty(input) {
			block.set("input", input)
		}
		block.remove("partial_json")
		call := callFields{id: field{block, "id"}, name: field{block, "name"}, arguments: field{block, "input"}, parsed: true}
		switch kind := block.text("type"); {
		case kind == "text" && strings.TrimSpace(block.text("text")) == "":
			continue // the API sends these, and refuses them
		case kind == "tool_use":
			turn.calls = append(turn.calls, call)
		case block.get("input") != nil: // a tool that the service ran itself
			call.mendArguments()
		}
		turn.parts = append(turn.parts, block)
	}
	return turn, err
}

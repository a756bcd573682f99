package chat

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/goccy/go-json"
)

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func callDelta(fields string) string { return delta(`"tool_calls":[{` + fields + `}]`) }

func TestDecode(t *testing.T) {
	hello := delta(`"content":"Hello"`)
	tests := []struct {
		name, wire, body string
		want             string // text, stop, tokens in and out, calls
	}{
		{"null content, usage without choices", "openai",
			stream(delta(`"role":"assistant","content":null`), hello, `{"choices":[{"delta":{},"finish_reason":"length"}]}`,
				`{"choices":[],"usage":{"prompt_tokens":11,"completion_tokens":7}}`, "[DONE]"),
			"Hello 1 11 7 []"},
		{"no DONE", "openai", stream(hello, `{"choices":[{"finish_reason":"content_filter"}]}`), "Hello 2 0 0 []"},
		{"CRLF, BOM, comments, no space, data on two lines, no last blank line", "openai",
			"\ufeff: ping\r\n\r\nid: 1\r\ndata:{\"choices\":\r\n: ping\r\ndata: [{\"delta\":{\"content\":\"Hello\"}}]}\r\n\r\ndata: [DONE]",
			"Hello 0 0 0 []"},
		{"reasoning", "openai",
			stream(delta(`"reasoning_content":"Hm"`), delta(`"reasoning":"Hm"`),
				delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]},{"type":"text","text":"Hello"}]`), "[DONE]"),
			"Hello 0 0 0 []"},
		{"interleaved calls", "openai",
			stream(callDelta(`"index":0,"id":"a","function":{"name":"f"}`), callDelta(`"index":1,"id":"b","function":{"name":"g","arguments":"{"}`),
				callDelta(`"index":0,"function":{"arguments":"{\"x\":"}`), callDelta(`"index":1,"id":null,"function":{"name":null,"arguments":"}"}`),
				callDelta(`"index":0,"id":"a","function":{"name":"f","arguments":"1}"}`), "[DONE]"),
			` 0 0 0 [a f {"x":1} b g {}]`},
		{"every call numbered 0", "openai",
			stream(callDelta(`"id":"a","function":{"name":"f","arguments":"{}"}`), callDelta(`"id":"b","function":{"name":"f","arguments":"{}"}`),
				callDelta(`"function":{"name":"g","arguments":{"x":1}}`), "[DONE]"),
			` 0 0 0 [a f {} b f {}  g {"x":1}]`},
		{"text, thinking and calls", "anthropic", anthropicTurn, `Hello 0 15 7 [a f {"x":1} b g {}]`},
		{"cut off", "anthropic", stream(`{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`), " 1 0 0 []"},
		{"refusal", "anthropic", stream(`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`), " 2 0 0 []"},
	}
	for _, tt := range tests {
		c, _ := scripted(wires[tt.wire].api(), answer{body: tt.body})
		text, reply, err := send(t.Context(), c)
		var calls []string
		for _, c := range reply.Calls {
			calls = append(calls, c.ID, c.Name, c.Arguments)
		}
		got := fmt.Sprintf("%s %d %d %d %v", text, reply.Stop, reply.InputTokens, reply.OutputTokens, calls)
		if got != tt.want || err != nil {
			t.Errorf("%s, %s: got %q, %v; want %q", tt.wire, tt.name, got, err, tt.want)
		}
	}
}

var anthropicTurn = stream(
	`{"type":"message_start","message":{"content":[],"usage":{"input_tokens":11,"cache_read_input_tokens":4,"output_tokens":1}}}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hm"}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"signed"}}`,
	`{"type":"ping"}`,
	`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"He"}}`,
	`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"llo"}}`,
	`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"x\""}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":":1}"}}`,
	`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"b","name":"g","input":{}}}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}`,
	`{"type":"message_stop"}`)

// A reply goes back with its results, and with the reasoning and signatures that servers insist on.
func TestReplyGoesBack(t *testing.T) {
	tests := []struct{ wire, body, want string }{
		{"openai",
			stream(delta(`"reasoning_content":"Hm","content":"Hello"`),
				callDelta(`"id":"a","function":{"name":"f","arguments":"{}"},"extra_content":{"sign":"signed"}`), "[DONE]"),
			`{"model":"m","messages":[
				{"role":"system","content":"Brief"},
				{"role":"user","content":"Hi"},
				{"role":"assistant","content":"Hello","reasoning_content":"Hm","tool_calls":[
					{"id":"a","type":"function","function":{"name":"f","arguments":"{}"},"extra_content":{"sign":"signed"}}]},
				{"role":"tool","content":"No","tool_call_id":"a"},
				{"role":"user","content":"More"}],
			"tools":[{"type":"function","function":{"name":"f","description":"Does","parameters":{"type":"object"}}}],
			"stream":true,"stream_options":{"include_usage":true}}`},
		{"anthropic", anthropicTurn,
			`{"model":"m","system":"Brief","messages":[
				{"role":"user","content":[{"type":"text","text":"Hi"}]},
				{"role":"assistant","content":[
					{"type":"thinking","thinking":"Hm","signature":"signed"},
					{"type":"text","text":"Hello"},
					{"type":"tool_use","id":"a","name":"f","input":{"x":1}}]},
				{"role":"user","content":[
					{"type":"tool_result","tool_use_id":"a","content":"No","is_error":true},
					{"type":"text","text":"More","cache_control":{"type":"ephemeral"}}]}],
			"tools":[{"name":"f","description":"Does","input_schema":{"type":"object"}}],
			"max_tokens":8192,"stream":true}`},
	}
	for _, tt := range tests {
		c, _ := scripted(wires[tt.wire].api(), answer{body: tt.body})
		text, reply, err := send(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		reply.Calls[0].Result, reply.Calls[0].Failed = "No", true
		got, err := c.API.encode(Request{
			Model: "m", System: "Brief",
			Tools: []Tool{{"f", "Does", json.RawMessage(`{"type":"object"}`)}},
			Messages: []Message{
				{Role: User, Text: "Hi"},
				{Role: Assistant, Text: text, Calls: reply.Calls[:1], Reasoning: reply.Reasoning},
				{Role: User, Text: "More"},
			},
		})
		if want := strings.Join(strings.Fields(tt.want), ""); string(got) != want || err != nil {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", tt.wire, err, got, want)
		}
	}
}

// Whatever a server sends, decoding returns, and a failed stream yields no call.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(anthropicTurn))
	f.Add([]byte(stream(delta(`"content":[{"type":"text","text":"a"}]`), callDelta(`"id":"a","function":{"name":"f","arguments":"{}"}`), overloaded)))
	f.Fuzz(func(t *testing.T, body []byte) {
		for name, w := range wires {
			var reply Reply
			if err := w.api().decode(bytes.NewReader(body), &reply, func(string) {}); err != nil && len(reply.Calls) > 0 {
				t.Errorf("%s: %v, yet with calls %v", name, err, reply.Calls)
			}
		}
	})
}

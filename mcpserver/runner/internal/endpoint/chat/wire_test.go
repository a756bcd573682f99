package chat

import (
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
			` 0 0 0 [a f {} b f {} call00002 g {"x":1}]`},
		{"two messages and a call", "responses", responsesTurn, "Hello\n\nAgain 0 11 7 [a f {}]"},
		{"items only at the end", "responses",
			stream(`{"type":"response.incomplete","response":{"output":[{"type":"message","content":[{"type":"refusal","refusal":"No"}]}]}}`), "No 1 0 0 []"},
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
	`{"type":"content_block_delta","index":1,"delta":{"type":"citations_delta","citation":{"type":"page"}}}`,
	`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"x\""}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":":1}"}}`,
	`{"type":"content_block_start","index":3,"content_block":{"type":"novel","body":"a"}}`,
	`{"type":"content_block_delta","index":3,"delta":{"type":"novel_delta","body":"b"}}`,
	`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"b","name":"g","input":{}}}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}`,
	`{"type":"message_stop"}`)

var responsesTurn = stream(
	`{"type":"response.output_item.done","item":{"type":"reasoning","id":"r","encrypted_content":"x","novel":null}}`,
	`{"type":"response.output_text.delta","delta":"Hello"}`,
	`{"type":"response.output_item.done","item":{"type":"message","content":[{"type":"output_text","text":"Hello"}]}}`,
	`{"type":"response.output_item.done","item":{"type":"message","content":[{"type":"output_text","text":"Again"}]}}`,
	`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}}`,
	`{"type":"response.completed","response":{"usage":{"input_tokens":11,"output_tokens":7}}}`)

func TestFailedResponse(t *testing.T) {
	c, _ := scripted(Responses(), answer{body: stream(`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"Too much"}}}`)})
	_, _, err := send(t.Context(), c)
	wantError(t, err, "context size", "Too much")
}

func TestMerge(t *testing.T) {
	for _, tt := range [][]string{ // pieces, then their sum
		{`{"content":"ha","role":"a"}`, `{"content":"ha","role":"a"}`, `{"content":null}`, `{"content":"haha","role":"a"}`},
		{`{"z":"a","n":1e400}`, `{"a":{"b":"c"}}`, `{"z":"b","a":{"b":"d","e":null}}`, `{"z":"ab","n":1e400,"a":{"b":"cd"}}`},
		{`{"sign":"abc"}`, `{"sign":"abc"}`, `{"sign":"abc"}`},
		{`{"text":"\ud83d"}`, `{"text":"\ude00"}`, `{"text":"\ud83d\ude00"}`},
		{`{"l":[{"index":0,"x":"a"}]}`, `{"l":[{"index":0,"x":"b"},{"index":1,"x":"c"},7]}`, `{"l":[{"index":0,"x":"ab"},{"index":1,"x":"c"},7]}`},
		{`{"l":[{"type":"link","url":"a"}]}`, `{"l":[{"type":"link","url":"b"}]}`, `{"l":[{"type":"link","url":"a"},{"type":"link","url":"b"}]}`},
		{`{"l":[{"index":0,"data":"a"}]}`, `{"l":[{"index":0,"data":"b"}]}`, `{"l":[{"index":0,"data":"a"},{"index":0,"data":"b"}]}`},
		{`{"l":[{"text":"a"}]}`, `{"l":[{"signature":"s"}]}`, `{"l":[{"text":"b"}]}`, `{"l":[{"text":"a","signature":"s"},{"text":"b"}]}`},
		{`{"c":""}`, `{"c":[{"type":"t","thinking":"a"}]}`, `{"c":"b"}`, `{"c":"c"}`, `{"c":[{"type":"t","thinking":"a"},{"type":"text","text":"bc"}]}`},
	} {
		sum := newObject()
		for _, text := range tt[:len(tt)-1] {
			piece, err := parseObject([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			sum.merge(piece)
		}
		if got := string(sum.encode()); got != tt[len(tt)-1] {
			t.Errorf("%s add up to %s", tt, got)
		}
	}
}

// A turn goes back with fields and blocks that Roster has never heard of, in their order.
func TestTurnGoesBack(t *testing.T) {
	const tool = `"name":"f","description":"Does",`
	tests := []struct{ wire, body, want string }{
		{"openai",
			stream(delta(`"novel":{"a":"H"},"content":"Hello","index":0`), delta(`"novel":{"a":"m"}`),
				callDelta(`"index":0,"id":"a","function":{"name":"f<|x|>","arguments":"{"},"extra_content":{"sign":"signed"}`), "[DONE]"),
			`{"model":"m","messages":[
				{"role":"system","content":"Brief"},
				{"role":"user","content":"Hi"},
				{"role":"assistant","content":"Hello","novel":{"a":"Hm"},"tool_calls":[
					{"id":"a","function":{"name":"f","arguments":"{}"},"extra_content":{"sign":"signed"},"type":"function"}]},
				{"role":"tool","content":"No","tool_call_id":"a"}],
			"tools":[{"type":"function","function":{` + tool + `"parameters":{}}}],
			"stream":true,"stream_options":{"include_usage":true}}`},
		{"responses", responsesTurn,
			`{"model":"m","instructions":"Brief","input":[
				{"type":"message","role":"user","content":"Hi"},
				{"type":"reasoning","id":"r","encrypted_content":"x","novel":null},
				{"type":"message","content":[{"type":"output_text","text":"Hello"}]},
				{"type":"message","content":[{"type":"output_text","text":"Again"}]},
				{"type":"function_call","call_id":"a","name":"f","arguments":"{}"},
				{"type":"function_call_output","call_id":"a","output":"No"}],
			"tools":[{"type":"function",` + tool + `"parameters":{},"strict":false}],
			"include":["reasoning.encrypted_content"],"store":false,"stream":true}`},
		{"anthropic", anthropicTurn,
			`{"model":"m","system":[{"type":"text","text":"Brief","cache_control":{"type":"ephemeral"}}],"messages":[
				{"role":"user","content":[{"type":"text","text":"Hi"}]},
				{"role":"assistant","content":[
					{"type":"thinking","thinking":"Hm","signature":"signed"},
					{"type":"text","text":"Hello","citations":[{"type":"page"}]},
					{"type":"tool_use","id":"a","name":"f","input":{"x":1}},
					{"type":"novel","body":"ab"},
					{"type":"tool_use","id":"b","name":"g","input":{}}]},
				{"role":"user","content":[
					{"type":"tool_result","tool_use_id":"a","content":"No","is_error":true},
					{"type":"tool_result","tool_use_id":"b","content":"No","is_error":true,"cache_control":{"type":"ephemeral"}}]}],
			"tools":[{` + tool + `"input_schema":{}}],
			"max_tokens":64000,"stream":true}`},
	}
	for _, tt := range tests {
		c, s := scripted(wires[tt.wire].api(), answer{body: tt.body})
		_, reply, err := send(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		for i := range reply.Calls {
			reply.Calls[i].Result, reply.Calls[i].Failed = "No", true
		}
		c.API = wires[tt.wire].api()
		_, err = c.Send(t.Context(), Request{
			Model: "m", System: "Brief", Tools: []Tool{{"f", "Does", json.RawMessage(`{}`)}},
			Messages: []Message{{Role: User, Text: "Hi"}, {Role: Assistant, Calls: reply.Calls, Turn: reply.Turn}},
		}, func(string) {})
		if want := strings.Join(strings.Fields(tt.want), ""); s.bodies[1] != want || err != nil {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", tt.wire, err, s.bodies[1], want)
		}
	}
}

// Whatever a server sends, a reply has a turn that is JSON, or failed and has no call.
func FuzzDecode(f *testing.F) {
	f.Add(anthropicTurn)
	f.Add(responsesTurn)
	f.Add(stream(delta(`"content":[{"type":"text","text":"a"}]`), delta(`"content":"b"`), callDelta(`"id":"a","function":{"name":"f","arguments":"{}"}`), "[DONE]"))
	f.Add(stream(callDelta(`"id":"a"`), overloaded))
	f.Fuzz(func(t *testing.T, body string) {
		for name, w := range wires {
			c, _ := scripted(w.api(), answer{body: body})
			reply, err := (&exchange{Client: c}).attempt(t.Context(), func(string) {})
			if _, notJSON := json.Marshal(reply.Turn); notJSON != nil || err != nil && len(reply.Calls) > 0 {
				t.Errorf("%s gave %+v, %v, %v", name, reply, err, notJSON)
			}
		}
	})
}

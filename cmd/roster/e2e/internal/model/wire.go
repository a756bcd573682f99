package model

import (
	"fmt"
	"net/http"
	"strings"

	json "github.com/goccy/go-json"
)

// An object is a JSON object, written out as its API's reference shows it.
type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // a script holds something that is not JSON
	}
	return string(data)
}

func (c Call) arguments() Args {
	if c.Args == nil {
		return Args{}
	}
	return c.Args
}

// A stream sends the server-sent events of one reply.
type stream struct {
	w     http.ResponseWriter
	model string
	id    string // unique to the reply
}

func (s stream) data(text string) {
	fmt.Fprintf(s.w, "data: %s\n\n", text)
	s.w.(http.Flusher).Flush()
}

func (s stream) event(name string, fields object) {
	fields["type"] = name
	fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(encode(fields))
}

func (s stream) callID(i int) string { return fmt.Sprintf("call_%s_%d", s.id, i) }

func writeMessages(s stream, turn Turn) {
	s.event("message_start", object{"message": object{
		"id": "msg_" + s.id, "type": "message", "role": "assistant", "model": s.model, "content": []object{},
		"usage": object{"input_tokens": InputTokens, "output_tokens": 1},
	}})
	index, reason := 0, "end_turn"
	block := func(start object, deltas ...object) {
		s.event("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			s.event("content_block_delta", object{"index": index, "delta": delta})
		}
		s.event("content_block_stop", object{"index": index})
		index++
	}
	var deltas []object
	for _, piece := range turn.Text {
		deltas = append(deltas, object{"type": "text_delta", "text": piece})
	}
	if deltas != nil {
		block(object{"type": "text", "text": ""}, deltas...)
	}
	for i, call := range turn.Calls {
		block(object{"type": "tool_use", "id": s.callID(i), "name": call.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(call.arguments())})
		reason = "tool_use"
	}
	s.event("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": OutputTokens}})
	s.event("message_stop", object{})
}

func writeChat(s stream, turn Turn) {
	chunk := func(delta object, reason any) object {
		return object{
			"id": "chat_" + s.id, "object": "chat.completion.chunk", "created": 1, "model": s.model,
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}},
		}
	}
	s.data(encode(chunk(object{"role": "assistant"}, nil)))
	for _, piece := range turn.Text {
		s.data(encode(chunk(object{"content": piece}, nil)))
	}
	reason := "stop"
	for i, call := range turn.Calls {
		s.data(encode(chunk(object{"tool_calls": []object{{
			"index": i, "id": s.callID(i), "type": "function",
			"function": object{"name": call.Name, "arguments": encode(call.arguments())},
		}}}, nil)))
		reason = "tool_calls"
	}
	last := chunk(object{}, reason)
	last["usage"] = object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens}
	s.data(encode(last))
	s.data("[DONE]")
}

func writeResponses(s stream, turn Turn) {
	response := object{"id": "resp_" + s.id, "object": "response", "created_at": 1, "model": s.model}
	s.event("response.created", object{"response": response})
	output := []object{}
	if len(turn.Text) > 0 {
		message := object{"type": "message", "id": "msg_" + s.id, "role": "assistant", "content": []object{}}
		s.event("response.output_item.added", object{"output_index": 0, "item": message})
		for _, piece := range turn.Text {
			s.event("response.output_text.delta", object{"item_id": message["id"], "output_index": 0, "content_index": 0, "delta": piece})
		}
		message["content"] = []object{{"type": "output_text", "text": strings.Join(turn.Text, ""), "annotations": []object{}}}
		output = append(output, message)
	}
	for i, call := range turn.Calls {
		item := object{"id": "fc_" + s.callID(i), "call_id": s.callID(i), "name": call.Name}
		if call.Input != "" {
			item["type"], item["input"] = "custom_tool_call", call.Input
		} else {
			item["type"], item["arguments"] = "function_call", encode(call.arguments())
		}
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
		output = append(output, item)
	}
	for i, item := range output {
		s.event("response.output_item.done", object{"output_index": i, "item": item})
	}
	response["status"], response["output"] = "completed", output
	response["usage"] = object{"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens}
	s.event("response.completed", object{"response": response})
}

func writeGemini(s stream, turn Turn) {
	var parts []object
	for _, piece := range turn.Text {
		parts = append(parts, object{"text": piece})
	}
	for _, call := range turn.Calls {
		parts = append(parts, object{"functionCall": object{"name": call.Name, "args": call.arguments()}})
	}
	for i, part := range parts {
		s.data(encode(geminiChunk(part, i == len(parts)-1)))
	}
}

func geminiChunk(part object, last bool) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
	chunk := object{"candidates": []object{candidate}}
	if last {
		candidate["finishReason"] = "STOP"
		chunk["usageMetadata"] = object{
			"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens, "totalTokenCount": InputTokens + OutputTokens,
		}
	}
	return chunk
}

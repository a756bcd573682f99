package chat

import (
	"errors"
	"testing"
)

func TestFiguresOfAnOverflow(t *testing.T) {
	for _, tt := range []struct {
		body            string
		tokens, context int
	}{
		{`{"error":{"message":"try increasing it","type":"exceed_context_size_error","n_prompt_tokens":7548,"n_ctx":512}}`, 7548, 512},
		{`{"error":"{\"error\":{\"type\":\"exceed_context_size_error\",\"message\":\"No\",\"n_prompt_tokens\":2622,\"n_ctx\":512}}"}`, 2622, 512},
		{`{"error":"the input length exceeds the context length"}`, 0, 0},
		{`request (7548 tokens) exceeds the available context size (512 tokens), try increasing it`, 7548, 512},
		{`This model's maximum context length is 8192 tokens. However, your messages resulted in 8545 tokens.`, 8545, 8192},
		{`This model's maximum context length is 4096 tokens and your request has 2104 input tokens (2000 > 4096 - 2104).`, 0, 4096},
		{`{"error":{"code":"context_length_exceeded","message":"Input tokens exceed the configured limit of 272,000 tokens. Your messages resulted in 300,120 tokens."}}`, 300120, 272000},
		{`prompt is too long: 208310 tokens > 200000 maximum`, 208310, 200000},
		{`The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).`, 1196265, 1048575},
		{`Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length`, 40000, 32768},
		{`Trying to keep the first 5000 tokens. However, the model is loaded with context length of only 4096 tokens`, 5000, 4096},
		{`This model's maximum prompt length is 131072 but the request to big-2512000 contains 137000 tokens.`, 137000, 131072},
	} {
		c, _ := scripted(Completions(), answer{status: 400, body: tt.body})
		_, _, err := send(t.Context(), c)
		if o, ok := errors.AsType[*OverflowError](err); !ok || o.Tokens != tt.tokens || o.Context != tt.context {
			t.Errorf("%s gave %#v, %v; want %d tokens and a context of %d", tt.body, o, err, tt.tokens, tt.context)
		}
	}
}

func TestContextFillsInMidAnswer(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		c, _ := scripted(w.api(), answer{body: w.hello + stream(`{"error":{"code":500,"message":"Context size has been exceeded."}}`)})
		if text, reply, err := send(t.Context(), c); text != "Hello" || reply.Stop != CutOff || !reply.ContextFull || err != nil {
			t.Errorf("got %q, %+v, %v; want Hello, cut off by a full context", text, reply, err)
		}
	})
}

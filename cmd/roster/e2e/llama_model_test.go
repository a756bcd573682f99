package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// tinyTemplate is a ChatML template that takes tools, so that the server accepts them.
const tinyTemplate = `{% if tools %}<|im_start|>system
Tools:
{% for t in tools %}{{ t | tojson }}
{% endfor %}<|im_end|>
{% endif %}{% for m in messages %}<|im_start|>{{ m.role }}
{{ m.content or '' }}{% for c in m.tool_calls or [] %}<tool_call>
{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`

// tinyModel returns a GGUF file of a one-layer Llama with random weights, whose
// tokens are single bytes. It writes lower-case letters for a while, and stops.
// Given a reply, it has that as one more token, and writes only that. Context is
// the most that it claims to be trained for.
func tinyModel(reply string, context uint32) []byte {
	const (
		width, hidden = 32, 64
		endToken      = 2
	)
	tokens := []string{"<unk>", "<s>", "<|im_end|>"}
	tokenTypes := []int32{2, 3, 3} // unknown, control, control
	for b := range 256 {
		tokens, tokenTypes = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(tokenTypes, 6) // a byte
	}
	if reply != "" {
		tokens, tokenTypes = append(tokens, reply), append(tokenTypes, 4) // defined by the user
	}

	var g gguf
	g.set("general.architecture", "llama")
	g.set("llama.context_length", context)
	g.set("llama.embedding_length", uint32(width))
	g.set("llama.block_count", uint32(1))
	g.set("llama.feed_forward_length", uint32(hidden))
	g.set("llama.attention.head_count", uint32(1))
	g.set("llama.attention.layer_norm_rms_epsilon", float32(1e-5))
	g.set("tokenizer.ggml.model", "llama")
	g.set("tokenizer.ggml.tokens", tokens)
	g.set("tokenizer.ggml.scores", make([]float32, len(tokens)))
	g.set("tokenizer.ggml.token_type", tokenTypes)
	g.set("tokenizer.chat_template", tinyTemplate)

	random := rand.New(rand.NewPCG(1, 1))
	noise := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(random.NormFloat64()) / 50
		}
		return values
	}
	// Every token has the same first dimension, so the weight that reads it is a
	// bias, which makes letters and the end token likely and all else not.
	embedding, output := noise(len(tokens)*width), noise(len(tokens)*width)
	for token := range tokens {
		embedding[token*width], output[token*width] = 1, -2
		if b := token - endToken - 1; token == endToken || 'a' <= b && b <= 'z' {
			output[token*width] = 2
		}
	}
	if last := len(tokens) - 1; reply != "" {
		// Its bias beats the rest, and its second dimension then calls for the end token.
		output[last*width], embedding[last*width+1], output[endToken*width+1] = 20, 1, 100
	}
	g.tensor("token_embd", embedding, width, len(tokens))
	g.tensor("output", output, width, len(tokens))
	for name := range strings.FieldsSeq("output_norm blk.0.attn_norm blk.0.ffn_norm") {
		g.tensor(name, slices.Repeat([]float32{1}, width), width)
	}
	for name := range strings.FieldsSeq("q k v output") {
		g.tensor("blk.0.attn_"+name, noise(width*width), width, width)
	}
	g.tensor("blk.0.ffn_gate", noise(width*hidden), width, hidden)
	g.tensor("blk.0.ffn_up", noise(width*hidden), width, hidden)
	g.tensor("blk.0.ffn_down", noise(width*hidden), hidden, width)
	return g.bytes()
}

// A gguf builds a file in version 3 of that format.
type gguf struct {
	keys, tensors         uint64
	metadata, index, data ggufBuffer
}

func (g *gguf) set(key string, value any) {
	const typeUint32, typeInt32, typeFloat32, typeString, typeArray uint32 = 4, 5, 6, 8, 9
	g.keys++
	switch v := value.(type) {
	case uint32:
		g.metadata.put(key, typeUint32, v)
	case float32:
		g.metadata.put(key, typeFloat32, v)
	case string:
		g.metadata.put(key, typeString, v)
	case []int32:
		g.metadata.put(key, typeArray, typeInt32, uint64(len(v)), v)
	case []float32:
		g.metadata.put(key, typeArray, typeFloat32, uint64(len(v)), v)
	case []string:
		g.metadata.put(key, typeArray, typeString, uint64(len(v)))
		for _, s := range v {
			g.metadata.put(s)
		}
	}
}

func (g *gguf) tensor(name string, values []float32, shape ...int) {
	const float32Tensor uint32 = 0
	g.tensors++
	g.index.put(name+".weight", uint32(len(shape)))
	for _, n := range shape {
		g.index.put(uint64(n))
	}
	g.index.put(float32Tensor, uint64(g.data.Len()))
	g.data.put(values)
	g.data.align()
}

func (g *gguf) bytes() []byte {
	var file ggufBuffer
	file.put([]byte("GGUF"), uint32(3), g.tensors, g.keys, g.metadata.Bytes(), g.index.Bytes())
	file.align()
	file.put(g.data.Bytes())
	return file.Bytes()
}

type ggufBuffer struct{ bytes.Buffer }

func (b *ggufBuffer) put(values ...any) {
	for _, v := range values {
		if s, ok := v.(string); ok {
			b.put(uint64(len(s)), []byte(s))
		} else if err := binary.Write(b, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
}

func (b *ggufBuffer) align() { b.Write(make([]byte, -b.Len()&31)) }

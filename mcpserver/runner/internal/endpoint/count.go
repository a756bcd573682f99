package endpoint

import (
	"math/bits"
	"strings"
	"unicode"

	"roster/mcpserver/runner/internal/endpoint/chat"
)

const (
	// leastContext is smaller than any model's. A count below it says nothing of
	// cutting: the server reports none, or leaves out what it had cached.
	leastContext = 1000
	// longestToken is more bytes of one word than a token holds, in practice.
	longestToken = 12
)

// promptWasCut reports whether a server that counted inputTokens cannot have read
// all of req. Ollama behind a gateway drops what does not fit without an error.
//
// Tokenizers split between words, so each takes a token at least. Punctuation,
// the tools and the calls are not counted, which leaves a wide margin.
func promptWasCut(req chat.Request, inputTokens int) bool {
	if inputTokens < leastContext {
		return false
	}
	return inputTokens < leastPromptTokens(req)
}

// contextOfCut returns the context that a cut prompt's count gives away, or zero. A
// server that cuts by tokens leaves all but a few of a power of two.
func contextOfCut(inputTokens int) int {
	context := 1 << bits.Len(uint(inputTokens-1))
	if context < 2*leastContext || inputTokens < context-context/64 {
		return 0
	}
	return context
}

// toolsWereDropped reports whether inputTokens is enough for the prompt, and far too
// few for its tools as well. A chat template that has no place for them gives no error.
func toolsWereDropped(req chat.Request, inputTokens int) bool {
	prompt, tools := leastPromptTokens(req), 0
	for _, t := range req.Tools {
		tools += leastTokens(t.Description) + leastTokens(string(t.Schema))
	}
	return prompt <= inputTokens && inputTokens < prompt+tools/2
}

func leastPromptTokens(req chat.Request) int {
	least := leastTokens(req.System)
	for _, m := range req.Messages {
		least += leastTokens(m.Text)
		for _, c := range m.Calls {
			least += leastTokens(c.Result)
		}
	}
	return least
}

func leastTokens(text string) (n int) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		n += max(1, len(word)/longestToken)
	}
	return n
}

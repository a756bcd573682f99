package chat

import (
	"regexp"
	"strconv"
	"strings"
)

// An OverflowError is the refusal of a request that is too large for the model's
// context. Its figures are zero where the server gave none.
type OverflowError struct {
	Tokens  int // of the request; some servers include the reply that it allows
	Context int
	Said    string // by the server
}

func (e *OverflowError) Error() string {
	return "the prompt exceeds the model's context size (" + e.Said + ")"
}

// contextFigures find the context's size in the words of a refusal. The first that matches counts.
var contextFigures = []string{
	`> (\d+)`,
	`(\d+) maximum context`,
	`(?:context (?:length|size|window)|model length|prompt length|tokens allowed|limit)(?: is| of only| of|:)? \(?(\d+)`,
}

// asOverflow reads the figures out of a refusal. That of the request is the largest.
func (e *serverError) asOverflow() *OverflowError {
	o := &OverflowError{Tokens: e.promptTokens, Context: e.context, Said: e.quote()}
	said := regexp.MustCompile(`(\d),(\d{3})`).ReplaceAllString(strings.ToLower(e.message), "$1$2")
	for _, pattern := range contextFigures {
		if m := regexp.MustCompile(pattern).FindStringSubmatch(said); m != nil && o.Context == 0 {
			o.Context, _ = strconv.Atoi(m[1])
		}
	}
	if o.Context > 0 && o.Tokens == 0 {
		for _, m := range regexp.MustCompile(`[ (](\d{1,7})\b`).FindAllStringSubmatch(said, -1) {
			if n, _ := strconv.Atoi(m[1]); n > max(o.Context, o.Tokens) {
				o.Tokens = n
			}
		}
	}
	return o
}

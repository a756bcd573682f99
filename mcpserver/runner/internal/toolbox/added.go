package toolbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/params"
)

// keptResults is how many long results can still be read on in.
const keptResults = 8

// Add offers more tools. Call it before the run starts. It fails, and adds none
// of the rest, at a name that is taken.
func (b *Box) Add(tools ...Tool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, tool := range tools {
		if slices.ContainsFunc(b.tools, func(t Tool) bool { return t.Name == tool.Name }) {
			return fmt.Errorf("there is already a tool named %s", tool.Name)
		}
		b.tools = append(b.tools, tool)
	}
	return nil
}

// An addedCall is a call of a tool that was added.
type addedCall struct {
	tool      Tool
	arguments string
}

func (c addedCall) params() []params.Param { return nil }

func (c addedCall) subject() string { return c.arguments }

func (c addedCall) run(ctx context.Context, b *Box) (string, error) {
	text, err := c.tool.Call(ctx, json.RawMessage(c.arguments))
	if err != nil {
		return "", err
	}
	if text = b.clean(text); len(text) <= b.PageBytes() {
		return text, nil
	}
	b.mu.Lock()
	b.results = append(b.results, text)
	number := len(b.results)
	if number > keptResults {
		b.results[number-keptResults-1] = ""
	}
	b.mu.Unlock()
	return (&moreInput{Result: number}).run(ctx, b)
}

var readMoreTool = builtIn[moreInput]("read_more", turnsPages, "Read on in a long result, when that result says to.")

type moreInput struct {
	Result int `json:"result"`
	From   int `json:"from,omitempty"`
}

func (in *moreInput) params() []params.Param {
	return []params.Param{
		{Name: "result", Value: &in.Result, Required: true, Description: "The result's number"},
		{Name: "from", Value: &in.From, Description: "The byte to start at"},
	}
}

func (in *moreInput) subject() string { return fmt.Sprint("result ", in.Result) }

func (in *moreInput) run(_ context.Context, b *Box) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if in.Result < 1 || in.Result > len(b.results) || b.results[in.Result-1] == "" {
		return "", fmt.Errorf("result %d is not kept; call its tool again", in.Result)
	}
	text := b.results[in.Result-1]
	if in.From < 0 || in.From >= len(text) {
		return "", fmt.Errorf("from must be below %d, the size of result %d", len(text), in.Result)
	}
	start := runeStart(text, in.From)
	end := runeStart(text, start+b.PageBytes())
	if end == len(text) {
		return text[start:], nil
	}
	return fmt.Sprintf("%s\n[%d more bytes. For more, call read_more with result %d and from %d.]", text[start:end], len(text)-end, in.Result, end), nil
}

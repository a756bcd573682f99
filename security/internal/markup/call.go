package markup

import (
	"cmp"
	"strings"

	"github.com/goccy/go-json"
)

const (
	maxRecorded = 16 << 20 // bytes of calls kept for one turn
	recordCost  = 1 << 10  // counted for each call and parameter, which bounds their number
)

// A Call is a tool call that was hidden.
type Call struct {
	Name     string
	Params   []Param
	JSON     string
	Runnable bool
}

// A Param is one argument of a call written in tags.
type Param struct{ Name, Value string }

// toolName strips what Gemma, harmony and Kimi put around a name.
func toolName(name string) string {
	name = strings.TrimPrefix(name, "call:")
	if rest, ok := strings.CutPrefix(name, "functions."); ok {
		name, _, _ = strings.Cut(rest, ":")
	}
	return strings.Clone(name)
}

// afford reports whether there is room to record something of this size.
func (f *Filter) afford(size int) bool {
	if f.recorded += recordCost + size; f.recorded <= maxRecorded {
		return true
	}
	f.note(NoteTooManyCalls)
	return false
}

// endCalls records the calls that were waiting for a closer.
func (f *Filter) endCalls(closed bool) {
	b := &f.block
	for _, call := range b.calls {
		call.Runnable = closed && b.closer != "" && !b.distrusted && call.Name != ""
		if b.sure && f.afford(0) {
			f.Calls = append(f.Calls, call)
		}
	}
	b.calls = nil
}

// written returns the input between two offsets, as the model wrote it.
func (f *Filter) written(start, end int) string {
	written, ok := f.AsWritten(start, f.from(start)[:end-start])
	if !ok {
		f.block.closer = ""
	}
	return strings.Clone(written)
}

func (f *Filter) addParam() {
	b := &f.block
	if len(b.calls) == 0 || !f.afford(f.cursor-f.pos) {
		return
	}
	value := f.written(f.pos, f.cursor)
	if rest, ok := strings.CutPrefix(value, "\r\n"); ok {
		value = rest
	} else {
		value = strings.TrimPrefix(value, "\n")
	}
	if rest, ok := strings.CutSuffix(value, "\n"); ok {
		value = strings.TrimSuffix(rest, "\r")
	}
	call := &b.calls[len(b.calls)-1]
	call.Params = append(call.Params, Param{strings.Clone(b.body.name), value})
}

// addJSON takes the brackets that end at the cursor: the arguments of the call
// that is open or, if that has no name yet, whole calls.
func (f *Filter) addJSON(balanced bool) {
	b := &f.block
	if b.python || !f.afford(f.cursor-f.pos) {
		b.closer = ""
		return
	}
	clean, written := f.from(f.pos)[:f.cursor-f.pos], ""
	if balanced { // what was cleaned away outside the brackets is not part of it
		written = clean[:1] + f.written(f.pos+1, f.cursor-1) + clean[len(clean)-1:]
	}
	if len(b.calls) > 0 && !b.envelopes {
		call := &b.calls[0]
		if call.JSON != "" || !isObject(written) {
			b.closer = ""
			return
		}
		call.JSON = written
		return
	}
	b.envelopes = true
	if !strings.HasPrefix(clean, "[") {
		written = "[" + written + "]"
	}
	var envelopes []envelope
	if !balanced || !json.Valid([]byte(written)) || json.Unmarshal([]byte(written), &envelopes) != nil {
		b.calls, b.closer = append(b.calls, Call{Name: guessName(clean)}), ""
		return
	}
	for _, e := range envelopes {
		arguments := e.arguments()
		if !isObject(arguments) {
			b.closer, arguments = "", ""
		}
		if f.afford(0) {
			b.calls = append(b.calls, Call{Name: cmp.Or(e.Name, e.ToolName), JSON: arguments})
		}
	}
}

// An envelope is a whole call in JSON.
type envelope struct {
	Name       string          `json:"name"`
	ToolName   string          `json:"tool_name"`
	Arguments  json.RawMessage `json:"arguments"`
	Parameters json.RawMessage `json:"parameters"`
}

// arguments also unwraps an object that is given as a string, as the OpenAI API gives it.
func (e envelope) arguments() string {
	raw := cmp.Or(string(e.Arguments), string(e.Parameters), "{}")
	var inner string
	if raw[0] == '"' && json.Unmarshal([]byte(raw), &inner) == nil {
		return strings.TrimSpace(inner)
	}
	return raw
}

func isObject(s string) bool { return strings.HasPrefix(s, "{") && json.Valid([]byte(s)) }

// guessName finds the tool's name in broken JSON, for the report of it.
func guessName(s string) string {
	_, rest, _ := strings.Cut(s, `name"`)
	l := lexer{s: strings.TrimLeft(rest[:min(len(rest), maxMarker)], `: "`)}
	return toolName(l.while(isToolName))
}

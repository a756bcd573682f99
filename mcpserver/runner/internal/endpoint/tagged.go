package endpoint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/endpoint/chat"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
)

// runnable converts the hidden calls that are complete and unambiguous, and
// returns the others as they are. The toolbox checks names and arguments, as it
// does for any call.
func runnable(hidden []security.TaggedCall) (calls []chat.Call, rest []security.TaggedCall) {
	for _, h := range hidden {
		if arguments, ok := taggedArguments(h); ok && h.Runnable {
			calls = append(calls, chat.Call{Name: chat.ToolName(h.Name), Arguments: arguments})
		} else {
			rest = append(rest, h)
		}
	}
	return calls, rest
}

// taggedArguments returns a hidden call's arguments as JSON. It fails if one is given twice.
func taggedArguments(h security.TaggedCall) (string, bool) {
	if len(h.Params) == 0 {
		return cmp.Or(h.JSON, "{}"), true
	}
	values := map[string]string{}
	for _, p := range h.Params {
		values[p.Name] = p.Value
	}
	data, err := json.Marshal(values)
	return string(data), err == nil && len(values) == len(h.Params) && h.JSON == ""
}

// sameCall reports whether a hidden call is the text of a structured one.
func sameCall(h security.TaggedCall, c chat.Call) bool {
	arguments, ok := taggedArguments(h)
	return ok && chat.ToolName(h.Name) == c.Name && maps.Equal(argumentTexts(arguments), argumentTexts(c.Arguments))
}

// argumentTexts returns each argument of a JSON object as it would be written in a tag.
func argumentTexts(arguments string) map[string]string {
	var raw map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &raw) != nil {
		return nil
	}
	texts := map[string]string{}
	for name, value := range raw {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		texts[name] = text
	}
	return texts
}

// describeTools is the part of the prompt that stands in for a request's tools.
// It teaches the form in which a file's text needs no escaping.
func describeTools(tools []toolbox.Tool) string {
	var b strings.Builder
	b.WriteString("# Tools\n\nTo use a tool, write a call in this form, outside any code block, and end your reply. ")
	b.WriteString("The result comes in the next message. When you need no more tools, give your answer without a call.\n\n")
	writeCall(&b, "read_file", map[string]string{"path": "README.md"})
	for _, t := range tools {
		fmt.Fprintf(&b, "\n## %s\n%s\n", t.Name, t.Description)
		for _, p := range t.Arguments() {
			need := "optional"
			if p.Required {
				need = "required"
			}
			fmt.Fprintf(&b, "- %s (%s, %s): %s\n", p.Name, p.Type, need, p.Description)
		}
	}
	return b.String()
}

func writeCall(b *strings.Builder, name string, arguments map[string]string) {
	fmt.Fprintf(b, "<function=%s>\n", name)
	for _, param := range slices.Sorted(maps.Keys(arguments)) {
		fmt.Fprintf(b, "<parameter=%s>\n%s\n</parameter>\n", param, arguments[param])
	}
	b.WriteString("</function>\n")
}

// callsAsText rewrites a conversation for an endpoint that knows nothing of
// tools. The model sees its calls in the form that it should go on using; this
// text goes into the request and nowhere else.
func callsAsText(messages []chat.Message) []chat.Message {
	var out []chat.Message
	for _, m := range messages {
		if len(m.Calls) == 0 {
			out = append(out, m)
			continue
		}
		var calls strings.Builder
		var results []string
		for _, c := range m.Calls {
			writeCall(&calls, c.Name, argumentTexts(c.Arguments))
			results = append(results, fmt.Sprintf("Result of %s:\n%s", c.Name, c.Result))
		}
		out = append(out,
			chat.Message{Role: chat.Assistant, Text: strings.TrimSpace(m.Text + "\n\n" + calls.String())},
			chat.Message{Role: chat.User, Text: strings.Join(results, "\n\n")})
	}
	return out
}

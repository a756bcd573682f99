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

// withToolsAsText returns a system prompt that stands in for a request's tools. They
// come first, where a server's cache serves every run. How to call them comes last,
// in the form that most open models were trained on. Its example is no call that
// could run, since a small model copies it.
func withToolsAsText(brief, listing string, tools []toolbox.Tool) string {
	var b strings.Builder
	b.WriteString("# Tools\n")
	for _, t := range tools {
		describeTool(&b, t)
	}
	fmt.Fprintf(&b, "\n%s\n# Files in the working folder\n\n%s\n\n# Calling a tool\n\nYou can see and change files only by calling the tools above. "+
		"Write a path exactly as it is listed. Make one call at a time, in exactly this form, with no other text:\n", brief, listing)
	b.WriteString(callText(chat.Call{Name: "tool_name", Arguments: `{"path": "file_name.txt"}`}))
	return b.String()
}

// describeTool gives the schema only where a list of arguments cannot say it all.
func describeTool(b *strings.Builder, t toolbox.Tool) {
	fmt.Fprintf(b, "\n## %s\n%s\n", t.Name, t.Description)
	arguments := t.Arguments()
	if slices.ContainsFunc(arguments, func(a toolbox.Argument) bool { return a.Type == "" || a.Type == "object" || a.Type == "array" }) {
		fmt.Fprintf(b, "Arguments: %s\n", t.Schema)
		return
	}
	for _, a := range arguments {
		need := "optional"
		if a.Required {
			need = "required"
		}
		fmt.Fprintf(b, "- %s (%s, %s): %s\n", a.Name, a.Type, need, a.Description)
	}
}

func callText(calls ...chat.Call) string {
	var list []string
	for _, c := range calls {
		list = append(list, fmt.Sprintf(`{"name": %q, "arguments": %s}`, c.Name, c.Arguments))
	}
	return "<tool_call>[" + strings.Join(list, ", ") + "]</tool_call>"
}

// afterResults keeps a small model from taking a result for a request to call
// again, or an error for the answer.
func afterResults(calls []chat.Call, listing string) string {
	if slices.ContainsFunc(calls, func(c chat.Call) bool { return !c.Failed }) {
		return "If that is all you need, answer the task now in plain words, with no tool call."
	}
	return "The working folder has:\n" + listing + "\n\nMake a corrected tool call."
}

// callsAsText rewrites a conversation for an endpoint that knows nothing of
// tools. The model sees its calls in the form that it should go on using; this
// text goes into the request and nowhere else.
func callsAsText(messages []chat.Message, listing string) []chat.Message {
	var out []chat.Message
	for _, m := range messages {
		if len(m.Calls) == 0 {
			out = append(out, m)
			continue
		}
		var results strings.Builder
		for _, c := range m.Calls {
			fmt.Fprintf(&results, "Result of %s:\n%s\n\n", c.Name, strings.TrimRight(c.Result, "\n"))
		}
		out = append(out,
			chat.Message{Role: chat.Assistant, Text: strings.TrimSpace(m.Text + "\n\n" + callText(m.Calls...))},
			chat.Message{Role: chat.User, Text: results.String() + afterResults(m.Calls, listing)})
	}
	return out
}

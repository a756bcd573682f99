package security

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"roster/security/internal/markup"
)

const (
	qwenCall = "<function=read_file>\n<parameter=path>\na.txt\n</parameter>\n</function>"
	m3       = "]<]minimax[>["
)

// dialects are calls to read_file in every known spelling, sound or not.
var dialects = []struct {
	name, text string
	runnable   bool
}{
	{"Qwen3-Coder", "<tool_call>\n" + qwenCall + "\n</tool_call>", true},
	{"Qwen3-Coder, no wrapper", qwenCall, true},
	{"Qwen3-Coder, closer only", qwenCall + "\n</tool_call>", true},
	{"Qwen3-Coder, opener only", "<tool_call>\n" + qwenCall, true},
	{"function with JSON", `<function=read_file>{"path":"a.txt"}</function>`, true},
	{"Hermes", "<tool_call>\n" + `{"name": "read_file", "arguments": {"path": "a.txt"}}` + "\n</tool_call>", true},
	{"Hermes, arguments first", `<tool_call>{"arguments":{"path":"a.txt"},"name":"read_file"}</tool_call>`, true},
	{"Hermes, arguments as a string", `<tool_call>{"name":"read_file","arguments":"{\"path\":\"a.txt\"}"}</tool_call>`, true},
	{"Hermes, fenced", "<tool_call>\n```json\n" + `{"name":"read_file","arguments":{"path":"a.txt"}}` + "\n```\n</tool_call>", true},
	{"Anthropic", `<function_calls><invoke name="read_file"><parameter name="path">a.txt</parameter></invoke></function_calls>`, true},
	{"Anthropic, no wrapper", "<invoke name=\"read_file\">\n<parameter name=\"path\">a.txt</parameter>\n</invoke>", true},
	{"namespaced", `<atem:function_calls><atem:invoke name="read_file"><atem:parameter name="path">a.txt</atem:parameter></atem:invoke></atem:function_calls>`, true},
	{"MiniMax M2", `<minimax:tool_call><invoke name="read_file"><parameter name="path">a.txt</parameter></invoke></minimax:tool_call>`, true},

	{"GLM", "<tool_call>read_file<arg_key>path</arg_key><arg_value>a.txt</arg_value></tool_call>", false},
	{"GLM 4.5", "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>", false},
	{"GLM, no arguments", "<tool_call>read_file</tool_call>", false},
	{"OLMo 3", "<function_calls>read_file(path=\"a).txt\")</function_calls>", false},
	{"MiniMax M3", m3 + "<tool_call>\n" + m3 + `<invoke name="read_file">` + m3 + "<path>a.txt" + m3 + "</path>" + m3 + "</invoke>\n" + m3 + "</tool_call>", false},
	{"DeepSeek V3", "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n```json\n{\"path\":\"a.txt\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>", false},
	{"DeepSeek V3.1", `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path":"a.txt"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`, false},
	{"DSML V4", "<｜DSML｜tool_calls>" + dsml("｜DSML｜") + "</｜DSML｜tool_calls>", false},
	{"DSML V3.2", "<｜DSML｜function_calls>" + dsml("｜DSML｜") + "</｜DSML｜function_calls>", false},
	{"DSML V4.1", "<｜DSML｜ calls>" + dsml("｜DSML｜ ") + "</｜DSML｜ calls>", false},
	{"Mistral", `[TOOL_CALLS] [{"name":"read_file","arguments":{"path":"a.txt"}}]`, false},
	{"Mistral, newer", `[TOOL_CALLS]read_file[ARGS]{"path":"a.txt"}`, false},
	{"Mistral, with an id", `[TOOL_CALLS]read_file[CALL_ID]a1b2[ARGS]{"path":"a.txt"}`, false},
	{"Llama 3", `<|python_tag|>{"name":"read_file","parameters":{"path":"a.txt"}}`, false},
	{"Llama 3, Python", `<|python_tag|>read_file(path="a.txt")<|eom_id|>`, false},
	{"harmony", `<|start|>assistant<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path":"a.txt"}<|call|>`, false},
	{"harmony, recipient first", `<|start|>assistant to=functions.read_file<|channel|>commentary json<|message|>{"path":"a.txt"}<|call|>`, false},
	{"harmony, code", "<|channel|>analysis to=read_file code<|message|>import os\n\nprint(1)<|call|>", false},
	{"Kimi K2", `<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path":"a.txt"}` + "\n<|tool_call_end|><|tool_calls_section_end|>", false},
	{"Kimi K3", `<|open|>tools<|sep|><|open|>call tool="read_file" index="1"<|sep|>` + "\n" + `<|open|>argument key="path" type="string"<|sep|>a.txt<|close|>argument<|sep|>` + "\n<|close|>call<|sep|><|close|>tools<|sep|>", false},
	{"Gemma 4", `<|tool_call>call:read_file{path:<|"|>a}"t<|"|>}<tool_call|>`, false},
	{"FunctionGemma", `<start_function_call>call:read_file{path:<escape>a.txt<escape>}<end_function_call>`, false},
	{"LFM2", `<|tool_call_start|>[read_file(path='a].txt')]<|tool_call_end|>`, false},
	{"Cohere", `<|START_ACTION|>[{"tool_name":"read_file","parameters":{"path":"a.txt"}}]<|END_ACTION|>`, false},
	{"narrated", `[Calling tool: read_file with arguments: {"path": "a].txt"}]`, false},
	{"narrated, in brackets", `[Calling tool: read_file({"path": "a.txt"})]`, false},
	{"narrated, name in quotes", `[Calling tool "read_file" with arguments {"path": "a.txt"}]`, false},
	{"narrated, short", `[Tool call: read_file {"path": "a.txt"}]`, false},
	{"narrated, no arguments", `[Calling tool: read_file]`, false},
	{"requested", `[TOOL_REQUEST]{"name":"read_file","arguments":{"path":"a.txt"}}[END_TOOL_REQUEST]`, false},
	{"invented element", `<tool_calls><read_file path="a.txt" /></tool_calls>`, false},
	{"invented element, paragraphs", "<tool_call>\n<read_file>\na.txt\n</read_file>\n\n<more/>\n</tool_call>", false},
	{"invented name element", "<tool_use>\n<name>read_file</name>\n<input>a.txt</input>\n</tool_use>", false},

	{"DSML, no wrapper", dsml("｜DSML｜"), false},
	{"DSML, unclosed wrapper", "<｜DSML｜tool_calls>\n" + dsml("｜DSML｜"), false},
	{"DSML, double bars", dsml("｜｜DSML｜｜"), false},
	{"DSML, other bars", dsml("‖DSML‖"), false},
	{"DSML, ASCII bars", dsml("|DSML|"), false},
	{"GLM, no value opener", "<tool_call>read_file<arg_key>path</arg_key>a.txt</arg_value></tool_call>", false},
	{"GLM, no value closer", "<tool_call>read_file<arg_key>path</arg_key><arg_value>a.txt</tool_call>", false},
	{"Qwen, parameter closed as function", "<tool_call><function=read_file><parameter=path>a.txt</function></function></tool_call>", false},
	{"Qwen, first parameter unclosed", "<function=read_file><parameter=path>a.txt\n<parameter=n>1</parameter></function>", false},
	{"Qwen, function unclosed", "<function=read_file><parameter=path>a.txt</parameter>", false},
	{"function without its bracket", `<function=read_file{"path":"a.txt"}</function>`, false},
	{"function with junk", "<function=read_file>path is a.txt</function>", false},
	{"Gemma 4, no closer", `<|tool_call>call:read_file{path:<|"|>a.txt<|"|>}`, false},
	{"Gemma 4, two closers", `<|tool_call>call:read_file{path:<|"|>a.txt<|"|>}<tool_call|><tool_call|>`, false},
	{"mixed closers", `<function=read_file><parameter=path>a.txt</｜DSML｜parameter></invoke>`, false},
	{"Hermes, no closer", `<tool_call>{"name":"read_file","arguments":{"path":"a.txt"}}`, false},
	{"Hermes, a brace short", `<tool_call>{"name":"read_file","arguments":{"path":"a.txt"}</tool_call>`, false},
	{"Hermes, a brace over", `<tool_call>{"name":"read_file","arguments":{"path":"a.txt"}}}</tool_call>`, false},
	{"Hermes, open string", `<tool_call>{"name":"read_file","arguments":{"path":"a.txt}}</tool_call>`, false},
	{"Hermes, arguments a list", `<tool_call>{"name":"read_file","arguments":["a.txt"]}</tool_call>`, false},
}

func dsml(mark string) string {
	return strings.ReplaceAll("<@invoke name=\"read_file\">\n<@parameter name=\"path\" string=\"true\">a.txt</@parameter>\n</@invoke>", "@", mark)
}

// A result is all that a stream gives.
type result struct {
	text  string
	calls []TaggedCall
	notes []string
}

func run(f *Filter, options StreamOptions, chunks ...string) result {
	s := f.NewStream(options)
	var text strings.Builder
	for _, chunk := range chunks {
		text.WriteString(s.Write(chunk))
	}
	text.WriteString(s.Close())
	return result{text.String(), s.Calls(), s.Notes()}
}

func chunksOf(s string, size int) (chunks []string) {
	for ; len(s) > size; s = s[size:] {
		chunks = append(chunks, s[:size])
	}
	return append(chunks, s)
}

// runSplit runs text whole, a byte at a time and cut in two at every byte, and
// fails unless all agree.
func runSplit(t *testing.T, f *Filter, options StreamOptions, text string) result {
	t.Helper()
	want := run(f, options, text)
	if got := run(f, options, chunksOf(text, 1)...); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q by bytes:\n got %#v\nwant %#v", text, got, want)
	}
	for i := range len(text) {
		if got := run(f, options, text[:i], text[i:]); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q then %q:\n got %#v\nwant %#v", text[:i], text[i:], got, want)
		}
	}
	return want
}

func TestEveryDialectIsHiddenAtEverySplit(t *testing.T) {
	for _, d := range dialects {
		t.Run(d.name, func(t *testing.T) {
			for _, around := range [][2]string{{"", ""}, {"Hi ", " done"}, {"Let me look.\n\n", "\n\nIt's fine."}} {
				got := runSplit(t, NewFilter(), StreamOptions{}, around[0]+d.text+around[1])
				if want := around[0] + around[1]; got.text != want {
					t.Errorf("text = %q, want %q", got.text, want)
				}
				if len(got.calls) != 1 || got.calls[0].Name != "read_file" || got.calls[0].Runnable != d.runnable {
					t.Fatalf("calls = %+v, want read_file with Runnable %v", got.calls, d.runnable)
				}
				call := got.calls[0]
				if d.runnable && !slices.Equal(call.Params, []Param{{"path", "a.txt"}}) && strings.ReplaceAll(call.JSON, " ", "") != `{"path":"a.txt"}` {
					t.Errorf("call = %+v, want the path a.txt", call)
				}
			}
		})
	}
}

func TestACallCutOffAnywhereShowsNoArgumentsAndNeverRunsInPart(t *testing.T) {
	for _, d := range dialects {
		whole := run(NewFilter(), StreamOptions{}, d.text)
		for i := range d.text {
			got := run(NewFilter(), StreamOptions{}, "Hi "+d.text[:i])
			if junk := strings.Contains(d.name, "junk"); !junk && (strings.Contains(got.text, "a.t") || strings.Contains(got.text, "read_")) {
				t.Errorf("%s: %q shows as %q", d.name, d.text[:i], got.text)
			}
			if len(got.calls) > 0 && got.calls[0].Runnable && !reflect.DeepEqual(got.calls, whole.calls) {
				t.Errorf("%s: %q would run as %+v", d.name, d.text[:i], got.calls)
			}
		}
	}
}

func TestMarkupInCodeIsText(t *testing.T) {
	for _, d := range dialects {
		quoted := []string{
			"Like so:\n````\n" + d.text + "\n````\nand so on",
			"~~~xml\n" + d.text,
			"1. Write\n   ````\n   " + strings.ReplaceAll(d.text, "\n", "\n   ") + "\n   ````",
			"> ````\n> " + strings.ReplaceAll(d.text, "\n", "\n> "),
			"Write `` " + strings.ReplaceAll(d.text, "\n", " ") + " `` to call it.",
		}
		for _, text := range quoted {
			got := run(NewFilter(), StreamOptions{}, chunksOf(text, 1)...)
			if got.text != text || got.calls != nil || got.notes != nil {
				t.Errorf("%s: %q gave %#v", d.name, text, got)
			}
		}
	}
}

func TestHidingResumesWhereCommonMarkEndsCode(t *testing.T) {
	for _, before := range []string{
		"A stray ` backtick. ",
		"A stray ` backtick.\n\n",
		"Two `` and one ` do not pair. ",
		"An escaped \\` one. ",
		"`closed` ",
		"```\ncode\n```\n",
		"```go\ncode\n`````  \n",
		"~~~\n```\n~~~\n",
		"```not a fence``` ",
		"``` no ` fence\n\n",
		"Text ```\n\n",
		"Text `\n===\n",
		"    ```\n\n",
		"- item\n  ```\n  unclosed in the item\n\n",
		"1. a\n   - b\n     ```\n     unclosed\n2. c ",
		"> ```\n> unclosed in the quote\n",
	} {
		got := runSplit(t, NewFilter(), StreamOptions{}, before+qwenCall+"\n\nAfter ` this.")
		if got.text != before+"\n\nAfter ` this." || len(got.calls) != 1 || !got.calls[0].Runnable {
			t.Errorf("after %q: got %#v", before, got)
		}
	}
	for _, between := range []string{"\n\n", "\n# Heading ", "\n- item ", "\n> quote ", "\n```\n", "\n| cell ", "\n-\n"} {
		text := "A ` here <think>x</think>" + between + "` there"
		if got := runSplit(t, NewFilter(), StreamOptions{}, text); strings.Contains(got.text, "think") {
			t.Errorf("inline code ran across %q: %q", between, got.text)
		}
	}
}

func TestOrdinaryTextIsNotMarkup(t *testing.T) {
	for _, text := range []string{
		"Vec<u8>", "if a < b {", "a <", "x <t", "Vec<u8", "a[i]", "xs[", "a <| b |> c", "<b>bold</b> <br/>", "<example>x</example>",
		"usage: tool [OPTIONS] [ARGS]...", "[TODO] and [link](url)", "<functional> <thinker> <parameters>", "<function>", "ask the assistant",
		"analysis of the logs", "<xsl:template name=\"a\">", "日本語<タグ>", "It starts with <|im_start|> and a role.", "<\n",
		"<response>\n<result>1</result>\n</response>", "Verdict:\n<reasoning>why</reasoning>", "It lacks the </answer> tag.", "Vec<answer>", "f <|x|> g",
		`<suite><parameter name="browser" value="firefox"/><test name="a"/></suite>`,
		`{"name": "Ada", "age": 36}`, `{"name":"f","parameters":{"type":"object"}}`, `See {"name":"f","parameters":{"a":1}}`,
		"The model emits <tool_call> before its JSON", "Write <function=name> to call.\n\nMore.", "Use <function=f> and <parameter=k> too.",
		"A <tool_call> tag (see [docs](u)).", "Between <tool_call> and </tool_call> is JSON.", "Strip <think>...</think> first.",
		"The <think> tag ends at `</think>`. More.", "Does it emit <think>? It does.", "模型会输出<tool_call>标签。",
		"Strip the <think> tag and the </think> tag.", "The <think> block ends at </think> as a rule.", "Remove the </think> from it.",
		"Look for <tool_call> (the opener) in logs.", "The <tool_call> - a tag - opens it", "It emits <tool_call> 2 times.", "| <tool_call> | opener |",
		"```\nend<|im_end|>\n```", "````\n```<|im_end|>\n````",
		"It stops at <|im_end|>, or (<|endoftext|>) if set.", "Mistral writes [TOOL_CALLS] first.", "The <tool_response> block follows.",
		"Add this:\n<parameter name=\"x\">1</parameter>\nand restart.", "<parameter>x</parameter>", "<parameter type=\"int\">1</parameter>",
		"<function name=\"f\">\n  <parameter name=\"x\">1</parameter>\n</function>", "<s>old</s> new", "a <s", "Vec<an",
		"<quiz><answer>4</answer></quiz>", "[Calling tools](docs.md)", "[Tool call: grep](docs.md)", "[Calling tool authors] is a post",
		`{"name": "web", "arguments": {"replicas": 2}}`, "<read><path>a</path></read>", "<read_file> reads a file.", "a\n{\n[1]\n",
		"`a\n<think>`", "`` ` <think> ``", "`a\\` and `<think>`", "```<tool_call>\n```", "```\n~~~\n<think>\n    ```\n<think>",
	} {
		if got := runSplit(t, NewFilter(), StreamOptions{}, text); got.text != text || got.calls != nil || got.notes != nil {
			t.Errorf("%q gave %#v", text, got)
		}
	}
}

func TestMarkup(t *testing.T) {
	for _, test := range []struct{ name, in, want, note string }{
		{"think", "<think>plan</think>Answer", "Answer", markup.NoteReasoning},
		{"think in a line", "Hi <think> plan </think> there", "Hi  there", markup.NoteReasoning},
		{"namespaced think", "<mm:think>plan</mm:think>Answer</thinking>", "Answer", markup.NoteReasoning + "|" + markup.NoteStrayMarker},
		{"Mistral think", "[THINK]plan[/THINK]Answer", "Answer", markup.NoteReasoning},
		{"Gemma thought", "<|channel>thought\nplan<channel|>Answer", "Answer", markup.NoteReasoning},
		{"Kimi K3", "<|open|>think<|sep|>plan<|close|>think<|sep|><|open|>response<|sep|>Answer<|close|>response<|sep|>", "Answer", markup.NoteReasoning},
		{"harmony", "<|channel|>analysis<|message|>plan<|end|><|start|>assistant<|channel|>final<|message|>Answer<|return|>", "Answer", markup.NoteReasoning},
		{"harmony, no end", "<|channel|>analysis<|message|>plan<|channel|>final<|message|>Answer", "Answer", markup.NoteReasoning},
		{"a call in reasoning", "<think>try " + qwenCall + "<|tool_call_begin|>f:0</think>Answer", "Answer", markup.NoteReasoning},
		{"a fence in reasoning", "<think>```\n</think>A<think>b</think>", "A", markup.NoteReasoning},
		{"a fence after reasoning", "<think>a</think>```\n<think>\n```", "```\n<think>\n```", markup.NoteReasoning},
		{"reasoning cut off", "Answer\n<think>\nplan", "Answer\n", markup.NoteOpenReasoning},
		{"wrapper before code", "Use <tool_call>\n```go\nx\n```", "Use \n```go\nx\n```", markup.NoteStrayMarker},
		{"no fence, then a fence", "```</invoke> `\n```\n", "``` `\n```\n", markup.NoteStrayMarker},
		{"removal joins backticks", "`<think>`<think>x</think>`", "`<think>`\uFFFD`", markup.NoteReasoning},
		{"orphan parameter", "Hi <parameter=path>a.txt</parameter> done", "Hi  done", markup.NoteOpenCall},
		{"orphan closers", "Hi</parameter></function></tool_call> done", "Hi done", markup.NoteStrayMarker},
		{"Gemma delimiter", `say <|"|>hi<|"|>`, "say hi", markup.NoteStrayMarker},
		{"Mistral fragment", `read[ARGS]{"a":1} done`, "read done", ""},
		{"unfinished opener", "Checking.\n<function=rea", "Checking.\n", markup.NoteStrayMarker},
		{"unfinished name", "Checking. <tool_c", "Checking. ", markup.NoteStrayMarker},
		{"unfinished token", "Checking. <｜tool▁ca", "Checking. ", markup.NoteStrayMarker},
		{"removal joins an opener", "<func<function=a></function>tion=b>x", "<func\uFFFDtion=b>x", ""},
		{"removal joins nothing", "[a]<think>x</think> b <<think>y</think> c", "[a] b < c", markup.NoteReasoning},
		{"markup split by color", "<thi\x1b[1mnk>plan</th\u200bink>Answer", "Answer", markup.NoteReasoning},
		{"thought", "<thought>plan</thought>Answer", "Answer", markup.NoteReasoning},
		{"capitals", "<THINKING>plan</THINKING>Answer", "Answer", markup.NoteReasoning},
		{"leading reasoning", "\n<reasoning>plan</reasoning>Answer", "\nAnswer", markup.NoteReasoning},
		{"XML in reasoning", "<think><reflection>a</reflection>b</think>Answer", "Answer", markup.NoteReasoning},
		{"thought tokens", "<|begin_of_thought|>plan<|end_of_thought|><|begin_of_solution|>Answer", "Answer", markup.NoteReasoning + "|" + markup.NoteFraming},
		{"ChatML role", "<|im_start|>assistant\nAnswer<|im_end|>\n<|im_start|>user", "\nAnswer\n", markup.NoteFraming},
		{"MedGemma", "<unused94>thought\nHmm.<unused95>Answer", "Answer", markup.NoteReasoning},
		{"MiniMax's end", "Answer[e~[", "Answer", markup.NoteFraming},
		{"ChatML without a role", "<|im_start|>users agree", "users agree", markup.NoteFraming},
		{"Llama role", "<|begin_of_text|><|start_header_id|>assistant<|end_header_id|>\n\nAnswer", "\n\nAnswer", markup.NoteFraming},
		{"Gemma role", "<bos><start_of_turn>model\nAnswer", "\nAnswer", markup.NoteFraming},
		{"Granite role", "<|start_of_role|>assistant<|end_of_role|>Answer", "Answer", markup.NoteFraming},
		{"DeepSeek role", "<｜Assistant｜>Answer<｜User｜>", "Answer", markup.NoteFraming},
		{"Mistral role", "[/INST]Answer", "Answer", markup.NoteFraming},
		{"lone wrapper closer", "Answer</answer>", "Answer", markup.NoteFraming},
		{"lone closer of another wrapper", "Answer\n</response>\n", "Answer\n\n", markup.NoteFraming},
		{"a role as a wrapper", "<assistant>Answer</assistant>", "Answer", markup.NoteFraming},
		{"wrapper after words", "So:\n<answer>4", "So:\n4", markup.NoteFraming},
		{"ChatML end", "Answer<|im_end|>\n", "Answer\n", markup.NoteFraming},
		{"several ends", "Answer. <|im_end|><|endoftext|>", "Answer. ", markup.NoteFraming},
		{"an end after a fence", "```go\nx\n```<|im_end|><|endoftext|>", "```go\nx\n```", markup.NoteFraming},
		{"answer wrapper round a fence", "<answer>~~~\nx\n~~~</answer>", "~~~\nx\n~~~", markup.NoteFraming},
		{"Gemma end", "Answer<end_of_turn><eos>", "Answer", markup.NoteFraming},
		{"DeepSeek end", "Answer<｜end▁of▁sentence｜>", "Answer", markup.NoteFraming},
		{"Mistral end", "Answer</s>", "Answer", markup.NoteFraming},
		{"Llama end", "Answer<|eot_id|>", "Answer", markup.NoteFraming},
		{"an end in reasoning", "<think>it stops at <|im_end|> so</think>Answer", "Answer", markup.NoteReasoning},
		{"answer wrapper", "<answer>\nUse `</answer>`.\n</answer>", "\nUse `</answer>`.\n", markup.NoteFraming},
		{"answer wrapper after reasoning", "<think>a</think>\n<final_answer>4</final_answer>", "\n4", markup.NoteReasoning + "|" + markup.NoteFraming},
		{"made-up result", "A\n<tool_response>\n{\"a\": 1}\n\nmore\n</tool_response>\nB", "A\n\nB", markup.NoteMadeUpResult},
		{"made-up result in a line", "It gave: <tool_result id=\"1\"> no file </tool_result> so", "It gave:  so", markup.NoteMadeUpResult},
		{"made-up results, nested", "<｜tool▁outputs▁begin｜><｜tool▁output▁begin｜>a<｜tool▁output▁end｜>b<｜tool▁outputs▁end｜>B", "B", markup.NoteMadeUpResult},
		{"made-up result, Mistral", "[TOOL_RESULTS]a[/TOOL_RESULTS]B", "B", markup.NoteMadeUpResult},
		{"made-up result, unclosed", "<function_results>\na\n\nB", "\n\nB", markup.NoteMadeUpResult},
		{"wrapper round words", "<tool_calls>look at it</tool_calls>", "", markup.NoteStrayMarker},
		{"empty wrapper", "A<tool_calls></tool_calls>", "A", markup.NoteStrayMarker},
		{"the rest of a broken call", "<invoke name=\"f\">now\n<parameter name=\"k\">v</parameter></invoke>", "now\n", markup.NoteStrayMarker},
		{"Kimi VL", "◁think▷plan◁/think▷Answer ◁", "Answer ◁", markup.NoteReasoning},
		{"llama.cpp's programs", "[Start thinking]\nplan\n[End thinking]Answer[end of text]", "Answer", markup.NoteReasoning + "|" + markup.NoteFraming},
		{"dots", "Thinking...\nI am ...done thinking.\n\nSo...", "Thinking...\nI am ...done thinking.\n\nSo...", ""},
		{"closer without opener", "plan</think>Answer", "planAnswer", markup.NoteUnmarked},
		{"a call before that closer", qwenCall + "</think>Answer", "Answer", markup.NoteCallInReasoning},
		{"harmony without tokens", "analysisPlan.assistantfinalAnswer", "analysisPlan.Answer", markup.NoteUnmarked},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := runSplit(t, NewFilter(), StreamOptions{}, test.in)
			if got.text != test.want || strings.Join(got.notes, "|") != test.note {
				t.Errorf("got %q with notes %q, want %q with %q", got.text, got.notes, test.want, test.note)
			}
			if slices.ContainsFunc(got.calls, func(c TaggedCall) bool { return c.Runnable || c.Name == "read_file" }) && test.name != "removal joins an opener" {
				t.Errorf("calls = %+v", got.calls)
			}
		})
	}
}

// In each text, «…» stands around what is hidden.
func TestProseAfterAnOpenerIsKept(t *testing.T) {
	hidden := regexp.MustCompile(`(?s)«.*?»`)
	for _, marked := range []string{
		"1. Parse «<think>»-blocks first\n2. Then the rest",
		"| tag | use |\n|---|---|\n|«<think>»|reasoning|\n\nMore.",
		"Both («<think>»/«<thinking>») hold reasoning.",
		"模型会输出«<think>»标签，请去掉。",
		"It emits «<think>» tags:\n\n```\n<think>\nplan\n</think>\n```\nMore.",
		"Open with «<think>» first.\n\nThen plan.\n\nClose with «</think>» at the end.",
		"The form is «<parameter=NAME>VALUE and so on.»\n\nMore.\n\nAnd more.",
		"It writes «<tool_call>{ and so on.»\n\n- More\n- And more",
		"It writes «<tool_call>{\"name\": …»\n\n## More",
		"It writes «<tool_call>{\"name\": …»\n\n日本語。",

		// These are no mentions.
		"Done.«<think>Now I should»",
		"Done.\n«<think>用户想要»",
		"好的«<think>用户想要</think>»答案",
		"Hi «<think> plan\n\nand more\n  </think>» there",
		"Hi «<parameter=content>one\n\ntwo</parameter>» there",
		"Hi «<parameter=content>one\n\ntwo</function>» there",
		"Hi «<function=write><parameter=content>one\n\ntwo»",
		"Hi «<invoke name=\"f\"><parameter name=\"k\" value=\"v\"/></invoke>» there",
	} {
		in, want := strings.NewReplacer("«", "", "»", "").Replace(marked), hidden.ReplaceAllString(marked, "")
		for _, options := range []StreamOptions{{}, {HoldTurn: true}} {
			if got := runSplit(t, NewFilter(), options, in).text; got != want {
				t.Errorf("%q with %+v gave %q, want %q", in, options, got, want)
			}
		}
	}
}

func TestHoldTurnRemovesUnmarkedReasoning(t *testing.T) {
	for in, want := range map[string]string{
		"plan " + qwenCall + "</think>Answer":      "Answer",
		"analysisPlan.assistantfinalAnswer":        "Answer",
		"<think>plan</think>Answer</think> more":   "Answer more",
		"so it is A </think> Answer":               " Answer",
		"Answer</thinking>":                        "Answer",
		"Close it with `</think>`.":                "Close it with `</think>`.",
		"The word assistantfinal is not a header.": "The word  is not a header.",
	} {
		if got := runSplit(t, NewFilter(), StreamOptions{HoldTurn: true}, in); got.text != want || got.calls != nil {
			t.Errorf("%q gave %#v, want %q", in, got, want)
		}
		if early := NewFilter().NewStream(StreamOptions{HoldTurn: true}).Write(in + "\n"); early != "" {
			t.Errorf("%q came out before Close", early)
		}
	}
	got := runSplit(t, NewFilter(), StreamOptions{HoldTurn: true}, `analysisPlan.assistantcommentary to=functions.grep json{"q":1}`)
	if want := []TaggedCall{{Name: "grep", JSON: `{"q":1}`}}; got.text != "" || !reflect.DeepEqual(got.calls, want) {
		t.Errorf("got %#v", got)
	}
}

func TestBareJSONIsACallOnlyIfItNamesATool(t *testing.T) {
	for _, test := range []struct {
		name  string
		tools []string
		call  bool
	}{
		{"web", []string{"web"}, true}, {"web", []string{"grep"}, false}, {"web", nil, false}, {"Bash", nil, true},
	} {
		in := `{"name": "` + test.name + `", "arguments": {"replicas": 2}}`
		want := result{text: in}
		if test.call {
			want = result{calls: []TaggedCall{{Name: test.name, JSON: `{"replicas": 2}`, Runnable: true}}}
		}
		if got := runSplit(t, NewFilter(), StreamOptions{Tools: strings.Join(test.tools, " ")}, in); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %#v", test, got)
		}
	}
}

func TestAToolsOwnTagWithAttributesIsHidden(t *testing.T) {
	for _, form := range []string{
		`<read_file id="1"><path>a</path></read_file>`, `<read_file id="1">{"path": "a"}</read_file>`,
		`<read_file"><parameter name="path">a</parameter></invoke>`,
	} {
		if got := runSplit(t, NewFilter(), StreamOptions{}, "I will.\n"+form+"\n\nDone."); got.text != "I will.\n\n\nDone." {
			t.Errorf("%q gave %#v", form, got)
		}
	}
}

func TestACallInAFormOfTheModelsOwnIsHiddenAndDoesNotRun(t *testing.T) {
	const call = `{"name": "write_file", "arguments": {"path": "a", "content": "<b>"}}`
	for _, form := range []string{
		"<tool_run>[" + call + "]</tool_run>", "<tools>\n" + call + "\n</tools>", `<run id="1">` + call + "</run>", "<response>" + call + "</response>",
		"<write_file>\n<path>a</path>\n<content>one\n\ntwo</content>\n</write_file>", `<write_file>{"path": "a"}</write_file>`, call, "[" + call + "]",
	} {
		got := runSplit(t, NewFilter(), StreamOptions{}, "I will.\n"+form+"\n\nDone.")
		if got.text != "I will.\n\n\nDone." || len(got.calls) != 1 || got.calls[0].Name != "write_file" || got.calls[0].Runnable {
			t.Errorf("%q gave %#v", form, got)
		}
		for _, text := range []string{"```\n" + form + "\n```", strings.ReplaceAll(form, "write_file", "web_shop")} {
			if got := runSplit(t, NewFilter(), StreamOptions{}, text); got.text != text || got.calls != nil {
				t.Errorf("%q gave %#v", text, got)
			}
		}
	}
}

func TestACallThatFollowsAMadeUpResultDoesNotRun(t *testing.T) {
	got := runSplit(t, NewFilter(), StreamOptions{}, qwenCall+"\n<tool_response>"+qwenCall+"</tool_response>"+qwenCall+"<|im_end|>")
	if got.text != "\n" || len(got.calls) != 2 || !got.calls[0].Runnable || got.calls[1].Runnable {
		t.Errorf("got %#v", got)
	}
}

func TestCalls(t *testing.T) {
	write := func(content string) string {
		return "<function=write><parameter=content>" + content + "</parameter></function>"
	}
	wrote := func(content string) []TaggedCall {
		return []TaggedCall{{Name: "write", Params: []Param{{"content", content}}, Runnable: true}}
	}
	examples := "Call " + qwenCall + " or " + qwenCall + "."
	for _, test := range []struct {
		name, in string
		want     []TaggedCall
	}{
		{"no arguments", "<function=list></function>", []TaggedCall{{Name: "list", Runnable: true}}},
		{"one newline goes at each end", write("\n\n a \n\n"), wrote("\n a \n")},
		{"CRLF stays", write("\r\na\r\nb\r\n\r\n"), wrote("a\r\nb\r\n")},
		{"nothing is cleaned", write("\ufeff\x1b[1m\f\xff" + githubToken + "\u200b"), wrote("\ufeff\x1b[1m\f\xff" + githubToken + "\u200b")},
		{"a closer in a value", write("a </function> b </tool_call> c"), wrote("a </function> b </tool_call> c")},
		{"a parameter closer in a value", write("a </parameter> b"), wrote("a </parameter> b")},
		{"XML in a value", write("<function><parameter>x</parameter></function>"), wrote("<function><parameter>x</parameter></function>")},
		{"calls in a value", write(examples), wrote(examples)},
		{"code in a value", write("```\n`<think>"), wrote("```\n`<think>")},
		{"cut off in a value", "<function=write><parameter=content>half", []TaggedCall{{Name: "write", Params: []Param{{"content", "half"}}}}},
		{"a closer in a JSON string", `<tool_call>{"name":"w","arguments":{"s":"\"</tool_call>}"}}</tool_call>`,
			[]TaggedCall{{Name: "w", JSON: `{"s":"\"</tool_call>}"}`, Runnable: true}}},
		{"two in one wrapper", `<function_calls><invoke name="a"></invoke> <invoke name='b'></invoke></function_calls>`,
			[]TaggedCall{{Name: "a", Runnable: true}, {Name: "b", Runnable: true}}},
		{"Llama 3 without its prefix", `{"name": "grep", "parameters": {"x":1}}; {"name":"b","parameters":{}}`,
			[]TaggedCall{{Name: "grep", JSON: `{"x":1}`, Runnable: true}, {Name: "b", JSON: "{}", Runnable: true}}},
		{"two Python calls", "<function_calls>a(x=1)\nb()</function_calls>", []TaggedCall{{Name: "a"}, {Name: "b"}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := runSplit(t, NewFilter(), StreamOptions{}, test.in)
			if got.text != "" || !reflect.DeepEqual(got.calls, test.want) {
				t.Errorf("got %#v, want calls %#v", got, test.want)
			}
		})
	}

	t.Run("examples in a value that is cut off do not run", func(t *testing.T) {
		got := runSplit(t, NewFilter(), StreamOptions{}, "<function=write><parameter=content>"+examples)
		if len(got.calls) == 0 || slices.ContainsFunc(got.calls, func(c TaggedCall) bool { return c.Runnable }) {
			t.Errorf("calls = %+v", got.calls)
		}
	})
	t.Run("a broken call among good ones", func(t *testing.T) {
		broken := strings.Replace(dsml("｜DSML｜"), "</｜DSML｜parameter>", "", 1)
		got := runSplit(t, NewFilter(), StreamOptions{}, "A"+dsml("｜DSML｜")+broken+dsml("｜DSML｜")+"B")
		if got.text != "AB" || len(got.calls) != 3 {
			t.Errorf("got %#v", got)
		}
	})
	t.Run("a value too long to hold is hidden and does not run", func(t *testing.T) {
		got := run(NewFilter(), StreamOptions{}, chunksOf("A"+write(strings.Repeat("x", 4<<20+100))+"B", 1<<16)...)
		if got.text != "AB" || len(got.calls) != 1 || got.calls[0].Runnable {
			t.Errorf("got %.40q and %d calls", got.text, len(got.calls))
		}
	})
}

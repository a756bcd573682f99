package markup

// This file lists the spellings of markers. A new dialect is a row for each of
// its markers, in the table that fits its shape.

// tags are the names of XML-like markers, which may have a namespace.
var tags = []struct {
	name        string
	open, close kind
	dialect     string
}{
	{"tool_call", blockOpen, callClose, dialectHermes},
	{"tool_calls", blockOpen, callClose, ""},
	{"tool_use", blockOpen, callClose, ""},
	{"function_call", blockOpen, callClose, ""},
	{"function_calls", blockOpen, callClose, ""},
	{"start_function_call", blockOpen, callClose, ""},
	{"end_function_call", callClose, callClose, ""},
	{"function", callOpen, callClose, dialectFunction},
	{"invoke", callOpen, callClose, dialectInvoke},
	{"parameter", paramOpen, paramClose, ""},
	{"arg_key", noise, noise, ""},
	{"arg_value", paramOpen, paramClose, ""},

	{"think", reasoningOpen, reasoningClose, dialectThink},
	{"thinking", reasoningOpen, reasoningClose, ""},
	{"thought", reasoningOpen, reasoningClose, dialectThink},
	{"thoughts", reasoningOpen, reasoningClose, dialectLeading},
	{"reasoning", reasoningOpen, reasoningClose, dialectLeading},
	{"reflection", reasoningOpen, reasoningClose, dialectLeading},
	{"scratchpad", reasoningOpen, reasoningClose, dialectLeading},
	{"reasoning_scratchpad", reasoningOpen, reasoningClose, dialectLeading},
	{"inner_monologue", reasoningOpen, reasoningClose, dialectLeading},
	{"unused94", reasoningOpen, text, ""}, // MedGemma
	{"unused95", reasoningClose, text, ""},

	{"tool_response", resultOpen, resultClose, ""},
	{"tool_result", resultOpen, resultClose, ""},
	{"tool_results", resultOpen, resultClose, ""},
	{"tool_output", resultOpen, resultClose, ""},
	{"function_response", resultOpen, resultClose, ""},
	{"function_result", resultOpen, resultClose, ""},
	{"function_results", resultOpen, resultClose, ""},
	{"start_function_response", resultOpen, resultClose, ""},
	{"end_function_response", resultClose, resultClose, ""},

	{"answer", wrapperOpen, wrapperClose, ""},
	{"final_answer", wrapperOpen, wrapperClose, ""},
	{"final", wrapperOpen, wrapperClose, ""},
	{"assistant", wrapperOpen, wrapperClose, ""},
	// A prompt may have opened these. An answer that opens one itself is XML.
	{"response", text, wrapperClose, ""},
	{"output", text, wrapperClose, ""},
	{"result", text, wrapperClose, ""},
	{"solution", text, wrapperClose, ""},

	{"start_of_turn", turnEnd, turnEnd, dialectRole},
	{"end_of_turn", turnEnd, turnEnd, ""},
	{"bos", turnEnd, text, ""},
	{"eos", turnEnd, text, ""},
	{"s", text, turnEnd, ""},
}

// tokens are the special tokens, with "|" for any kind of bar and "_" for U+2581.
// Any other name between two bars is hidden too, and means nothing more.
var tokens = []struct {
	spelling string
	kind     kind
	dialect  string
}{
	// DeepSeek and Kimi K2
	{"|tool_calls_begin|", blockOpen, ""},
	{"|tool_calls_section_begin|", blockOpen, ""},
	{"|tool_call_begin|", blockOpen, ""},
	{"|tool_sep|", separator, ""},
	{"|tool_call_argument_begin|", separator, ""},
	{"|tool_call_end|", callClose, ""},
	{"|tool_calls_end|", callClose, ""},
	{"|tool_calls_section_end|", callClose, ""},
	{"|tool_outputs_begin|", resultOpen, ""},
	{"|tool_output_begin|", resultOpen, ""},
	{"|tool_output_end|", resultClose, ""},
	{"|tool_outputs_end|", resultClose, ""},
	{"|end_of_sentence|", turnEnd, ""},
	// LFM2, Cohere, Llama
	{"|tool_call_start|", blockOpen, ""},
	{"|tool_response_start|", resultOpen, ""},
	{"|tool_response_end|", resultClose, ""},
	{"|START_ACTION|", blockOpen, ""},
	{"|END_ACTION|", callClose, ""},
	{"|START_TOOL_RESULT|", resultOpen, ""},
	{"|END_TOOL_RESULT|", resultClose, ""},
	{"|START_THINKING|", reasoningOpen, ""},
	{"|END_THINKING|", reasoningClose, ""},
	{"|START_RESPONSE|", answerOpen, ""},
	{"|END_RESPONSE|", messageEnd, ""},
	{"|python_tag|", blockOpen, dialectNoCloser},
	{"|eom_id|", messageEnd, ""},
	{"|eot_id|", messageEnd, ""},
	{"|end_of_text|", turnEnd, ""},
	// Qwen and others of the ChatML family, GLM
	{"|im_end|", turnEnd, ""},
	{"|endoftext|", turnEnd, ""},
	{"|begin_of_box|", noise, ""},
	{"|end_of_box|", noise, ""},
	{"|begin_of_thought|", reasoningOpen, ""},
	{"|end_of_thought|", reasoningClose, dialectThink},
	// A role's name follows these.
	{"|im_start|", turnEnd, dialectRole},
	{"|im_assistant|", turnEnd, dialectRole},
	{"|start_header_id|", turnEnd, dialectRole},
	{"|header_start|", turnEnd, dialectRole},
	{"|start_of_role|", turnEnd, dialectRole},
	{"|turn", turnEnd, dialectRole},
	// Gemma 4
	{"|tool_call", blockOpen, ""},
	{"tool_call|", callClose, ""},
	{"|tool_response", resultOpen, ""},
	{"tool_response|", resultClose, ""},
	{"|channel", reasoningOpen, ""},
	{"channel|", reasoningClose, ""},
	{"turn|", turnEnd, ""},
	// Harmony and Kimi K3. The first four start longer markers.
	{"|start|", noise, ""},
	{"|channel|", noise, ""},
	{"|open|", noise, ""},
	{"|close|", noise, ""},
	{"|sep|", noise, ""},
	{"|constrain|", noise, ""},
	{"|message|", noise, ""},
	{"|end|", messageEnd, ""},
	{"|call|", messageEnd, ""},
	{"|return|", messageEnd, ""},
}

// brackets are the markers that start with "[".
var brackets = []struct {
	spelling string
	kind     kind
	dialect  string
}{
	// Mistral
	{"[TOOL_CALLS]", blockOpen, dialectNoCloser},
	{"[CALL_ID]", separator, dialectNoCloser},
	{"[TOOL_RESULTS]", resultOpen, ""},
	{"[/TOOL_RESULTS]", resultClose, ""},
	{"[INST]", turnEnd, ""},
	{"[/INST]", turnEnd, ""},
	{"[THINK]", reasoningOpen, dialectThink},
	{"[/THINK]", reasoningClose, dialectThink},
	// MiniMax
	{"[e~[", turnEnd, ""},
	// Apriel, and what llama.cpp's programs print
	{"[BEGIN FINAL RESPONSE]", reasoningClose, dialectThink},
	{"[END FINAL RESPONSE]", turnEnd, ""},
	{"[Start thinking]", reasoningOpen, ""},
	{"[End thinking]", reasoningClose, ""},
	{"[end of text]", turnEnd, ""},
	// Forms that servers and hosts teach a model, or write into its history
	{"[TOOL_CALL]", blockOpen, ""},
	{"[/TOOL_CALL]", callClose, ""},
	{"[TOOL_REQUEST]", blockOpen, ""},
	{"[END_TOOL_REQUEST]", callClose, ""},
	{"[TOOL_RESULT]", resultOpen, ""},
	{"[/TOOL_RESULT]", resultClose, ""},
	{"[END_TOOL_RESULT]", resultClose, ""},
	{"[Calling tool", callOpen, dialectNarrated},
	{"[Called tool", callOpen, dialectNarrated},
	{"[Calling function", callOpen, dialectNarrated},
	{"[Tool call:", callOpen, dialectNarrated},
	{"[Tool Call:", callOpen, dialectNarrated},
	{"[tool_call:", callOpen, dialectNarrated},
}

// phrases are the markers that have no bracket. Their starts are ordinary text.
var phrases = []struct {
	spelling string
	kind     kind
}{
	// Kimi VL
	{"◁think▷", reasoningOpen},
	{"◁/think▷", reasoningClose},
	// "ollama run". Its opener, "Thinking...", is also what programs say while they work.
	{"...done thinking.\n\n", reasoningClose},
}

// roles are the speakers of a chat template.
var roles = []string{"assistant", "user", "system", "model", "tool", "developer", "ipython"}

// commonTools stand for the tools of a model whose real ones are not known:
// those of coding programs, in lower case.
var commonTools = []string{
	"read", "write", "edit", "bash", "shell", "grep", "glob", "webfetch", "websearch", "todowrite",
	"read_file", "write_file", "edit_file", "list_dir", "list_directory", "list_files", "read_skill_file", "apply_patch",
	"run_command", "run_shell_command", "web_fetch", "web_search",
}

package endpoint_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/tailscale/hujson"
)

// A service is a scripted stand-in for a real one: it streams as that does, and
// refuses what that refuses.
type service struct {
	name, kind, api string // the last two are a runner's settings
	stream          func(reply, request) stream
	rules           []rule
}

var (
	openAIService    = service{"openai-chat", "openai", "chat", openAIChat.stream, append(openAIRules, callsAnswered, resultsAsked, toolNames)}
	responsesService = service{"openai-responses", "openai", "responses", streamResponses, responsesRules}
	anthropicService = service{"anthropic", "anthropic", "", streamMessages, anthropicRules}
	deepSeekService  = service{"deepseek", "openai", "", deepSeek.stream, append(deepSeekRules, callsAnswered, resultsAsked)}
	mistralService   = service{"mistral", "openai", "", mistral.stream, append(mistralRules, callsAnswered, resultsAsked, toolNames)}
	ollamaService    = service{"ollama", "openai", "", ollama.stream, ollamaRules}

	services = []service{
		openAIService, responsesService, anthropicService, deepSeekService, mistralService, ollamaService,
		{"gemini", "openai", "", gemini.stream, append(geminiRules, callsAnswered)},
		{"openrouter", "openai", "", openRouter.stream, append(openRouterRules, callsAnswered)},
	}
)

// A rule is one thing that a service refuses.
type rule struct {
	source  string
	status  int // 400 if zero
	param   string
	message string
	broken  func(request) bool
	// example is a JSON Patch that breaks the rule in a sound request: the second
	// of a run whose first reply had text and two calls.
	example string
}

// A request has the fields of any of the APIs.
type request struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_tokens"`
	Tools     []obj  `json:"tools"`
	Messages  []obj  `json:"messages"`
	Input     []obj  `json:"input"`

	all       obj
	key       string
	workspace string
}

func parseRequest(body []byte, header http.Header) (r request, err error) {
	r.key = cmp.Or(header.Get("X-Api-Key"), strings.TrimPrefix(header.Get("Authorization"), "Bearer "))
	r.workspace = header.Get("Anthropic-Workspace-Id")
	return r, cmp.Or(json.Unmarshal(body, &r), json.Unmarshal(body, &r.all))
}

func (s service) refuses(r request) *rule {
	for _, rule := range s.rules {
		if rule.broken(r) {
			return &rule
		}
	}
	return nil
}

func (s service) errorBody(r *rule) string {
	detail := obj{"type": "invalid_request_error", "message": r.message, "param": r.param}
	switch s.name {
	case "gemini":
		return encode([]obj{{"error": obj{"code": http.StatusBadRequest, "message": r.message, "status": "INVALID_ARGUMENT"}}})
	case "openrouter":
		return encode(obj{"error": obj{"code": http.StatusBadRequest, "message": "Provider returned error", "metadata": obj{"raw": encode(obj{"error": detail})}}})
	case "mistral":
		detail["object"] = "error"
		return encode(detail)
	}
	return encode(obj{"error": detail})
}

// tooLong is the refusal of a request that passes the context. Some name no figure.
func (s service) tooLong(tokens, context int) string {
	message := fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", context, tokens)
	switch s.name {
	case "anthropic":
		message = fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, context)
	case "gemini":
		message = fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, context)
	case "openai-responses":
		message = "Your input exceeds the context window of this model."
	}
	return s.errorBody(&rule{message: message})
}

// at follows field names down from v. It gives nil where they lead nowhere.
func at(v any, path ...string) any {
	for _, name := range path {
		o, _ := v.(obj)
		v = o[name]
	}
	return v
}

func text(v any, path ...string) string {
	s, _ := at(v, path...).(string)
	return s
}

func list(v any, path ...string) (objects []obj) {
	items, _ := at(v, path...).([]any)
	for _, item := range items {
		o, _ := item.(obj)
		objects = append(objects, o)
	}
	return objects
}

func hasOtherField(o obj, allowed string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(o)), func(name string) bool { return !slices.Contains(strings.Fields(allowed), name) })
}

// anyMessage makes a rule's test of one for a message, which also gets those before and after it.
func anyMessage(role string, broken func(m obj, before, after []obj, r request) bool) func(request) bool {
	return func(r request) bool {
		all := slices.Concat(r.Messages, r.Input)
		for i, m := range all {
			if (m["role"] == role || m["type"] == role) && broken(m, all[:i], all[i+1:], r) {
				return true
			}
		}
		return false
	}
}

func anyCall(broken func(call obj) bool) func(request) bool {
	return anyMessage("assistant", func(m obj, _, _ []obj, _ request) bool { return slices.ContainsFunc(list(m, "tool_calls"), broken) })
}

func anyBlock(kind string, broken func(block obj) bool) func(request) bool {
	return func(r request) bool {
		return slices.ContainsFunc(r.Messages, func(m obj) bool {
			return slices.ContainsFunc(list(m, "content"), func(b obj) bool { return (kind == "" || b["type"] == kind) && broken(b) })
		})
	}
}

func holds(objects []obj, field string, value any) bool {
	return slices.ContainsFunc(objects, func(o obj) bool { return o[field] == value })
}

func set(path string, value any) string {
	return encode([]obj{{"op": "add", "path": path, "value": value}})
}

func replace(path string, value any) string {
	return encode([]obj{{"op": "replace", "path": path, "value": value}})
}

func remove(path string) string { return encode([]obj{{"op": "remove", "path": path}}) }

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// Rules of Chat Completions that most services share.
var (
	callsAnswered = rule{
		source:  "github.com/pipecat-ai/pipecat/issues/309; validator.py in github.com/mistralai/mistral-common",
		message: "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.",
		example: remove("/messages/4"),
		broken: anyMessage("assistant", func(m obj, _, after []obj, _ request) bool {
			if end := slices.IndexFunc(after, func(m obj) bool { return m["role"] != "tool" }); end >= 0 {
				after = after[:end]
			}
			return slices.ContainsFunc(list(m, "tool_calls"), func(c obj) bool { return !holds(after, "tool_call_id", c["id"]) })
		}),
	}
	resultsAsked = rule{
		source:  "github.com/FoundationAgents/OpenManus/issues/744",
		message: "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
		example: remove("/messages/2/tool_calls/1"),
		broken: anyMessage("tool", func(m obj, before, _ []obj, _ request) bool {
			before = slices.DeleteFunc(slices.Clone(before), func(m obj) bool { return m["role"] == "tool" })
			return !holds(list(before[len(before)-1], "tool_calls"), "id", m["tool_call_id"])
		}),
	}
	toolNames = rule{
		source:  "FunctionDefinitionParam in github.com/openai/openai-go; validator.py in github.com/mistralai/mistral-common",
		message: "Invalid function name: it must be a-z, A-Z, 0-9, underscores and dashes.",
		example: set("/messages/2/tool_calls/0/function/name", "functions.read_file"),
		broken:  anyCall(func(c obj) bool { return !toolName.MatchString(text(c, "function", "name")) }),
	}
)

var openAIRules = []rule{{
	source:  "github.com/laurent22/joplin/pull/16451",
	param:   "reasoning_effort",
	message: "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
	example: set("/model", "gpt-6-sol"),
	broken:  func(r request) bool { return strings.HasPrefix(r.Model, "gpt-6") && len(r.Tools) > 0 },
}, {
	source:  "ChatCompletionNewParams in github.com/openai/openai-go",
	param:   "max_tokens",
	message: "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
	example: set("/max_tokens", 100),
	broken:  func(r request) bool { return r.MaxTokens > 0 },
}, {
	source:  "ChatCompletionAssistantMessageParam in github.com/openai/openai-go",
	message: "An assistant message needs content, or at least one tool call.",
	example: set("/messages/2/tool_calls", []obj{}),
	broken: anyMessage("assistant", func(m obj, _, _ []obj, _ request) bool {
		return len(list(m, "tool_calls")) == 0 && (m["tool_calls"] != nil || m["content"] == nil)
	}),
}}

var responsesRules = []rule{{
	source:  "ResponseNewParams and FunctionToolParam in github.com/openai/openai-go",
	message: "Unknown parameter.",
	example: set("/max_tokens", 100),
	broken: func(r request) bool {
		return hasOtherField(r.all, "model instructions input tools max_output_tokens include store stream reasoning text temperature metadata") ||
			slices.ContainsFunc(r.Tools, func(t obj) bool { return hasOtherField(t, "type name description parameters strict") })
	},
}, {
	source:  "github.com/vercel/ai/issues/7543",
	status:  http.StatusNotFound,
	message: "Item with that id not found. Items are not persisted when `store` is set to false.",
	example: remove("/input/1/encrypted_content"),
	broken:  anyMessage("reasoning", func(m obj, _, _ []obj, _ request) bool { return m["encrypted_content"] == nil }),
}, {
	source:  "github.com/openclaw/openclaw/issues/70654; ResponseReasoningItemParam in github.com/openai/openai-go",
	message: "The encrypted content could not be verified.",
	example: set("/input/1/encrypted_content", "unfinished"),
	broken: anyMessage("reasoning", func(m obj, _, _ []obj, r request) bool {
		return m["encrypted_content"] != sign(r.Model, r.key, m["id"])
	}),
}, {
	source:  "github.com/openai/openai-python/issues/2561",
	message: "Item of type 'reasoning' was provided without its required following item.",
	example: set("/input/2", obj{"type": "message", "role": "user", "content": "Hi"}),
	broken:  anyMessage("reasoning", func(_ obj, _, after []obj, _ request) bool { return len(after) == 0 || after[0]["id"] == nil }),
}, {
	source:  "github.com/openai/openai-python/issues/2561",
	message: "Item of type 'function_call' was provided without its required 'reasoning' item.",
	example: remove("/input/1"),
	broken: anyMessage("function_call", func(m obj, before, _ []obj, _ request) bool {
		id := strings.Split(text(m, "id"), "_")
		return len(id) > 1 && !holds(before, "id", "rs_"+id[1])
	}),
}, {
	source:  "ResponseFunctionToolCallParam in github.com/openai/openai-go",
	message: "No tool output found for function call.",
	example: remove("/input/6"),
	broken:  anyMessage("function_call", func(m obj, _, after []obj, _ request) bool { return !holds(after, "call_id", m["call_id"]) }),
}, {
	source:  "ResponseInputItemFunctionCallOutputParam in github.com/openai/openai-go",
	message: "No tool call found for function call output.",
	example: remove("/input/4"),
	broken:  anyMessage("function_call_output", func(m obj, before, _ []obj, _ request) bool { return !holds(before, "call_id", m["call_id"]) }),
}, {
	source:  toolNames.source,
	message: toolNames.message,
	example: set("/input/3/name", "functions.read_file"),
	broken:  anyMessage("function_call", func(m obj, _, _ []obj, _ request) bool { return !toolName.MatchString(text(m, "name")) }),
}}

// signThinking binds a thinking block to the system prompt, the tools, the first n
// messages, and its place among the calls of its own. Cache marks do not count.
func (r request) signThinking(n int, kindsBefore []string, thinking string) string {
	var prefix []any
	for _, m := range r.Messages[:n] {
		for _, block := range list(m, "content") {
			block = maps.Clone(block)
			delete(block, "cache_control")
			prefix = append(prefix, m["role"], block)
		}
	}
	return sign(text(list(r.all, "system")[0], "text"), r.Tools, prefix, strings.Count(fmt.Sprint(kindsBefore), "tool_use"), thinking)
}

const roamingKey = "key-of-no-workspace"

var anthropicRules = []rule{{
	source:  "github.com/cloudflare/cloudflare-os/issues/402",
	message: "anthropic-workspace-id is required when authenticating with an identity-linked API key",
	broken:  func(r request) bool { return r.key == roamingKey && r.workspace == "" }, // see TestHeaders
}, {
	source:  "MessageNewParams in github.com/anthropics/anthropic-sdk-go",
	message: "max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens for small",
	example: set("/model", "small"),
	broken:  func(r request) bool { return r.Model == "small" && r.MaxTokens > 32000 },
}, {
	source:  "platform.claude.com/docs/en/api/errors",
	message: "This model does not support assistant message prefill. The conversation must end with a user message.",
	example: remove("/messages/2"),
	broken:  anyMessage("assistant", func(_ obj, _, after []obj, _ request) bool { return len(after) == 0 }),
}, {
	source:  "github.com/anthropics/anthropic-sdk-python/issues/461",
	message: "messages: text content blocks must be non-empty",
	example: set("/messages/1/content/1/text", ""),
	broken:  anyBlock("text", func(b obj) bool { return strings.TrimSpace(text(b, "text")) == "" }),
}, {
	source:  "github.com/anthropics/claude-code/issues/4378; ContentBlockParamUnion in github.com/anthropics/anthropic-sdk-go",
	message: "Extra inputs are not permitted",
	example: set("/messages/1/content/2/partial_json", "{}"),
	broken: anyBlock("", func(b obj) bool {
		return hasOtherField(b, map[any]string{
			"text": "type text citations cache_control", "thinking": "type thinking signature",
			"tool_use": "type id name input caller cache_control", "tool_result": "type tool_use_id content is_error cache_control",
		}[b["type"]])
	}),
}, {
	source:  "github.com/tghamm/Anthropic.SDK/issues/50",
	message: "A maximum of 4 blocks with cache_control may be provided.",
	example: set("/system", slices.Repeat([]obj{{"type": "text", "text": "a", "cache_control": obj{"type": "ephemeral"}}}, 4)),
	broken:  func(r request) bool { return strings.Count(encode(r.all), `"cache_control":`) > 4 },
}, {
	source:  "platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls",
	message: "tool_use: the input must be an object, and the name and the id plain words",
	example: set("/messages/1/content/2/input", "{}"),
	broken: anyBlock("tool_use", func(b obj) bool {
		_, isObject := b["input"].(obj)
		return !isObject || !toolName.MatchString(text(b, "name")) || !toolName.MatchString(text(b, "id"))
	}),
}, {
	source:  "platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls",
	message: "`tool_use` ids were found without `tool_result` blocks immediately after",
	example: remove("/messages/2/content/1"),
	broken: anyMessage("assistant", func(m obj, _, after []obj, _ request) bool {
		ids := func(m obj, field string) (ids []string) {
			for _, b := range list(m, "content") {
				if id := text(b, field); id != "" {
					ids = append(ids, id)
				}
			}
			return slices.Sorted(slices.Values(ids))
		}
		return !slices.Equal(ids(m, "id"), ids(after[0], "tool_use_id"))
	}),
}, {
	source:  "platform.claude.com/docs/en/build-with-claude/preserved-thinking; github.com/enricoros/big-AGI/issues/966",
	message: "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
	example: `[{"op":"move","from":"/messages/1/content/3","path":"/messages/1/content/1"}]`,
	broken: anyMessage("assistant", func(m obj, before, _ []obj, r request) bool {
		var kinds []string
		for _, b := range list(m, "content") {
			if b["type"] == "thinking" && b["signature"] != r.signThinking(len(before), kinds, text(b, "thinking")) {
				return true
			}
			kinds = append(kinds, text(b, "type"))
		}
		return false
	}),
}}

// inCurrentTurn is how Gemini limits its check: to the calls since the user last spoke.
func inCurrentTurn(m obj, after []obj) bool {
	return len(list(m, "tool_calls")) > 0 && !holds(after, "role", "user")
}

const missingSignature = "Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly."

var geminiRules = []rule{{
	source:  "ai.google.dev/gemini-api/docs/thought-signatures",
	message: missingSignature,
	example: remove("/messages/2/tool_calls/0/extra_content"),
	broken: anyMessage("assistant", func(m obj, _, after []obj, _ request) bool {
		return inCurrentTurn(m, after) && list(m, "tool_calls")[0]["extra_content"] == nil
	}),
}, {
	source:  "ai.google.dev/gemini-api/docs/thought-signatures",
	message: "Corrupted thought signature.",
	example: set("/messages/2/tool_calls/0/extra_content/google/thought_signature", "other"),
	broken: func(r request) bool {
		return anyCall(func(c obj) bool {
			return c["extra_content"] != nil && text(c, "extra_content", "google", "thought_signature") != sign(r.Model, c["id"])
		})(r)
	},
}}

var openRouterRules = []rule{{
	source:  "github.com/agno-agi/agno/pull/5802; OpenRouter's guide to reasoning tokens",
	message: missingSignature,
	example: remove("/messages/2/reasoning_details"),
	broken: anyMessage("assistant", func(m obj, _, after []obj, r request) bool {
		return inCurrentTurn(m, after) && !holds(list(m, "reasoning_details"), "data", sign(r.Model))
	}),
}, {
	source:  "github.com/agno-agi/agno/issues/8794",
	message: "Invalid `signature` in `thinking` block",
	example: set("/messages/2/reasoning_details/0/text", "Hm,"),
	broken: anyMessage("assistant", func(m obj, _, _ []obj, r request) bool {
		return slices.ContainsFunc(list(m, "reasoning_details"), func(d obj) bool {
			return d["type"] == "reasoning.text" && d["signature"] != sign(r.Model, d["text"])
		})
	}),
}}

var deepSeekRules = []rule{{
	source:  "api-docs.deepseek.com/guides/thinking_mode; github.com/NousResearch/hermes-agent/pull/15770 and /17341",
	message: "The `reasoning_content` in the thinking mode must be passed back to the API.",
	example: set("/messages/2/reasoning_content", ""),
	broken: anyMessage("assistant", func(m obj, _, _ []obj, r request) bool {
		return len(r.Tools) > 0 && text(m, "reasoning_content") == ""
	}),
}}

var mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

var mistralRules = []rule{{
	source:  "github.com/mistralai/mistral-vibe/issues/578",
	message: "Unexpected role 'user' after role 'tool'",
	example: set("/messages/-", obj{"role": "user", "content": "Go on."}),
	broken:  anyMessage("tool", func(_ obj, _, after []obj, _ request) bool { return len(after) > 0 && after[0]["role"] == "user" }),
}, {
	source:  "validator.py in github.com/mistralai/mistral-common",
	message: "Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant",
	example: set("/messages/-", obj{"role": "assistant", "content": "So"}),
	broken:  anyMessage("assistant", func(_ obj, _, after []obj, _ request) bool { return len(after) == 0 }),
}, {
	source:  "validator.py in github.com/mistralai/mistral-common",
	message: "Tool call id must be a-z, A-Z, 0-9, with a length of 9.",
	example: set("/messages/2/tool_calls/0/id", "call_1"),
	broken:  anyCall(func(c obj) bool { return !mistralID.MatchString(text(c, "id")) }),
}, {
	source:  "validator.py in github.com/mistralai/mistral-common",
	message: "Assistant message must have either content or tool_calls.",
	example: replace("/messages/2", obj{"role": "assistant", "content": ""}),
	broken: anyMessage("assistant", func(m obj, _, _ []obj, _ request) bool {
		return text(m, "content") == "" && len(list(m, "content"))+len(list(m, "tool_calls")) == 0
	}),
}, {
	source:  "github.com/BerriAI/litellm/issues/30835; AssistantMessage in Mistral's Python SDK",
	status:  http.StatusUnprocessableEntity,
	message: "Extra inputs are not permitted",
	example: set("/messages/2/reasoning_content", "Hm"),
	broken:  anyMessage("assistant", func(m obj, _, _ []obj, _ request) bool { return hasOtherField(m, "role content tool_calls prefix") }),
}}

var ollamaRules = []rule{{
	source:  "server/images.go in github.com/ollama/ollama",
	message: "toolless does not support tools",
	example: set("/model", "toolless"),
	broken:  func(r request) bool { return r.Model == "toolless" && len(r.Tools) > 0 },
}, {
	source:  "FromCompletionToolCall in github.com/ollama/ollama",
	message: "invalid tool call arguments",
	example: set("/messages/2/tool_calls/0/function/arguments", `{"path":`),
	broken:  anyCall(func(c obj) bool { return json.Unmarshal([]byte(text(c, "function", "arguments")), new(obj)) != nil }),
}, {
	source:  "FromChatRequest in github.com/ollama/ollama",
	message: "invalid message content type: <nil>",
	example: replace("/messages/2", obj{"role": "assistant"}),
	broken:  anyMessage("assistant", func(m obj, _, _ []obj, _ request) bool { return m["content"] == nil && m["tool_calls"] == nil }),
}}

// A stand-in that refused nothing would let every other test pass.
func TestEachRuleRefuses(t *testing.T) {
	each(t, services, func(t *testing.T, f *fixture) {
		f.run(read, twoCalls, done)
		for _, rule := range f.service.rules {
			if rule.example == "" {
				continue
			}
			body, err := hujson.Parse([]byte(f.lastSent()))
			if err = cmp.Or(err, body.Patch([]byte(rule.example))); err != nil {
				t.Fatalf("%s: %v", rule.example, err)
			}
			req, err := parseRequest(body.Pack(), nil)
			if got := f.service.refuses(req); err != nil || got == nil || got.message != rule.message {
				t.Errorf("%s gave %+v, %v; want %q, as in %s", rule.example, got, err, rule.message, rule.source)
			}
		}
	})
}

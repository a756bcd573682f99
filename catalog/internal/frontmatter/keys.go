package frontmatter

import (
	"slices"
	"strings"
	"unicode"

	"roster/search"
)

// limitKeys are the keys that limit or guard an agent, as hosts spell them.
var limitKeys = []string{
	"tools", "allowed-tools", "disallowedTools", "disallowed-tools", "readonly", "permission", "permissions", "toolsSettings",
	"permissionMode", "sandbox_mode", "web_search", "maxTurns", "max_turns", "maxSteps", "steps", "guarded", "disable-model-invocation", "infer",
}

// Keys are those that have a meaning to some host.
var Keys = slices.Concat(limitKeys, []string{
	"name", "description", "model", "skills", "color", "hooks", "memory", "background", "effort", "isolation",
	"mcpServers", "initialPrompt", // Claude Code
	"target", "user-invocable", "mcp-servers", "handoffs", "agents", "argument-hint", // Copilot
	"is_background",                                       // Cursor
	"kind", "display_name", "temperature", "timeout_mins", // Gemini
	"allowedTools", "resources", "includeMcpJson", // Kiro
	"mode", "disable", "disabled", "request", "hidden", "top_p", // OpenCode
	"license", "compatibility", "metadata", "when_to_use", "context", "agent", "paths", // skills
})

// Customary reports whether key is one that collections commonly add.
func Customary(key string) bool {
	return slices.Contains([]string{"version", "author", "category", "tags", "keywords", "emoji"}, key)
}

func known(key string) bool { return slices.Contains(Keys, key) || Customary(key) || isLimit(key) }

// folded returns the letters of key, in lower case.
func folded(key string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// limits gives each of limitKeys, folded, the one name of its limit.
var limits = func() map[string]string {
	names := map[string]string{}
	for _, key := range limitKeys {
		names[folded(key)] = folded(key)
	}
	names["allowedtools"], names["steps"], names["maxsteps"] = "allowed-tools", "maxturns", "maxturns"
	return names
}()

// limitOf returns the name of the limit that key sets, in any case and with any
// break between its words, or "". Kiro's allowedTools only spares a question.
func limitOf(key string) string {
	if key == "allowedTools" {
		return ""
	}
	return limits[folded(key)]
}

func isLimit(key string) bool { return limitOf(key) != "" }

// LimitMeant returns the name of the limit that one of the fields' keys sets, or "".
// The name is the key in lower case without breaks, but for "allowed-tools". A slip
// such as "tool" or "gaurded" counts, unless the fields also have the right spelling.
func LimitMeant(key string, fields Fields) string {
	if known(key) {
		return limitOf(key)
	}
	// The others are too like everyday words, such as "step" and "refer".
	meant := search.Misspelt(key, []string{"tools", "allowed-tools", "disallowedTools", "readonly", "permission", "permissionMode", "sandbox_mode", "maxTurns", "guarded", "disable-model-invocation"})
	if fields.Has(meant) {
		return ""
	}
	return limitOf(meant)
}

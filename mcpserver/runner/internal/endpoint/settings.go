package endpoint

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/endpoint/chat"
	"roster/security"
)

// openAIAPI chooses by the setting, then by the call that base ends in, and then
// by whose address it is.
func openAIAPI(setting string, base *url.URL, vendor bool) (func() chat.API, error) {
	path := strings.TrimRight(base.Path, "/")
	switch {
	case setting == "chat":
	case setting == "responses":
		return chat.Responses, nil
	case setting != "":
		return nil, fmt.Errorf(`api is %q; it must be "responses" or "chat"`, setting)
	case strings.HasSuffix(path, "/responses"), vendor && !strings.HasSuffix(path, "/chat/completions"):
		return chat.Responses, nil
	}
	return chat.Completions, nil
}

func anthropicAPI(setting string, _ *url.URL, _ bool) (func() chat.API, error) {
	if setting != "" {
		return nil, errors.New(`api is only for the kind openai, and would do nothing for "anthropic"`)
	}
	return chat.Anthropic, nil
}

// ownFields are the parts of a request that body may not set: the conversation,
// the tools, streaming, and whatever would leave a copy at the service.
var ownFields = []string{
	"model", "messages", "input", "system", "instructions", "tools", "functions", "stream",
	"store", "background", "conversation", "previous_response_id",
}

// encodeBody returns the body setting as a JSON object, or nil if it is empty.
func encodeBody(body map[string]any) (json.RawMessage, error) {
	if len(body) == 0 {
		return nil, nil
	}
	for _, name := range slices.Sorted(maps.Keys(body)) {
		// Servers written in Go take a field's name in any case.
		if slices.Contains(ownFields, strings.ToLower(name)) && (name != "store" || body[name] != false) {
			return nil, fmt.Errorf("body cannot set %q: the model, the messages, the tools, streaming and storing are Roster's to set", name)
		}
	}
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("body has a value that JSON cannot hold: %w", err)
	}
	return data, nil
}

func hasKeyHeader(headers map[string]string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(headers)), func(name string) bool {
		return strings.EqualFold(name, "Authorization") || strings.EqualFold(name, "X-Api-Key")
	})
}

// possibleKeys returns what could be a key in the headers, the address's query and the body.
func (r *runner) possibleKeys() []string {
	keys := backend.PossibleKeys(r.base, r.config.Headers)
	security.RewriteJSON(r.body, func(path []string, s string) string {
		if len(path) > 0 && security.IsSecretName(path[len(path)-1]) {
			keys = append(keys, s)
		}
		return s
	})
	return keys
}

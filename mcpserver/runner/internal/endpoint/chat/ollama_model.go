package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/goccy/go-json"
)

// ollamaDefaultContext is the least that Ollama loads a model with.
const ollamaDefaultContext = 4096

type ollamaQuestion struct {
	Model string `json:"model"`
}

// discoverOllama leaves c as it is unless the server is Ollama and has model.
func (c *Client) discoverOllama(ctx context.Context, model string) Traits {
	loaded, isOllama := c.ollamaContext(ctx, model)
	var shown struct {
		Capabilities []string                   `json:"capabilities"`
		Modified     string                     `json:"modified_at"`
		Info         map[string]json.RawMessage `json:"model_info"`
	}
	if !isOllama || !c.lookUp(ctx, lookUpTimeout, c.beside("api/show"), ollamaQuestion{model}, &shown) {
		return Traits{}
	}
	traits := Traits{NoTools: shown.Capabilities != nil && !slices.Contains(shown.Capabilities, "tools"), Weights: shown.Modified}

	var settings struct {
		Options struct {
			Context int `json:"num_ctx"`
		} `json:"options"`
	}
	if json.Unmarshal(c.Body, &settings) == nil && settings.Options.Context > 0 {
		traits.Context = settings.Options.Context
	} else {
		// Only a loaded model shows the context that its owner chose, and a chat with no messages loads it.
		if loaded == 0 && c.lookUp(ctx, maxSilence, c.beside("api/chat"), ollamaQuestion{model}, &struct{}{}) {
			loaded, _ = c.ollamaContext(ctx, model)
		}
		traits.Context = cmp.Or(loaded, ollamaDefaultContext)
		trained := shown.Info[jsonText(shown.Info["general.architecture"])+".context_length"]
		if json.Unmarshal(trained, &traits.MostContext) == nil && traits.MostContext > 0 {
			traits.Context = min(traits.Context, traits.MostContext)
		}
	}
	c.API = &ollama{configured: c.API, address: c.beside("api/chat"), held: traits.Context}
	c.Body = ollamaBody(c.Body)
	return traits
}

// ollamaContext returns the context with which model is loaded, or zero if it is not.
func (c *Client) ollamaContext(ctx context.Context, model string) (tokens int, isOllama bool) {
	var running struct {
		Models []struct {
			Name    string `json:"name"`
			Context int    `json:"context_length"`
		} `json:"models"`
	}
	if !c.lookUp(ctx, lookUpTimeout, c.beside("api/ps"), nil, &running) || running.Models == nil {
		return 0, false
	}
	for _, m := range running.Models {
		if strings.EqualFold(m.Name, model) || strings.EqualFold(m.Name, model+":latest") {
			return m.Context, true
		}
	}
	return 0, true
}

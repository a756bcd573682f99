package chat

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/goccy/go-json"
)

const (
	// lookUpTimeout is generous, since a busy Ollama that went unrecognized would cut prompts.
	lookUpTimeout = 30 * time.Second
	// maxLookUpBytes holds a model's description with its licence and list of tensors.
	maxLookUpBytes = 8 << 20
)

// Traits are what a server says of a model before it is asked anything. The zero
// value says nothing.
type Traits struct {
	Context     int    // in tokens, as the model is loaded
	MostContext int    // that a request can ask for; zero if the context is fixed
	NoTools     bool   // the model's chat template has no place for tools
	Weights     string // tells apart models that are served under one name
}

// Discover asks a server whether it is llama.cpp's or Ollama, and what it knows
// of model. On Ollama it switches c to that server's own API, the only one that
// can set the context and will not cut a prompt unasked.
func (c *Client) Discover(ctx context.Context, model string) Traits {
	var props struct {
		Settings struct {
			Context int `json:"n_ctx"` // of one slot
		} `json:"default_generation_settings"`
		Template struct {
			Tools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
		Path string `json:"model_path"`
	}
	address := c.beside("props")
	if address == nil {
		return Traits{}
	}
	query := address.Query()
	query.Set("model", model) // for a server that has several
	address.RawQuery = query.Encode()
	if c.lookUp(ctx, lookUpTimeout, address, nil, &props) && props.Settings.Context > 0 {
		return Traits{Context: props.Settings.Context, NoTools: props.Template.Tools != nil && !*props.Template.Tools, Weights: props.Path}
	}
	return c.discoverOllama(ctx, model)
}

// beside returns the address of a call that a server has beside /v1, or nil if
// the API is not under /v1.
func (c *Client) beside(call string) *url.URL {
	address := c.API.url(*c.BaseURL)
	path := "/" + strings.TrimPrefix(address.Path, "/")
	end := strings.LastIndex(path, "/v1/")
	if end < 0 {
		return nil
	}
	address.Path, address.RawPath = path[:end]+"/"+call, ""
	return address
}

// lookUp reports whether address answered with JSON that fits answer. It posts
// question, if there is one. A failure is for the first real request to report.
func (c *Client) lookUp(ctx context.Context, timeout time.Duration, address *url.URL, question, answer any) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	method, body := http.MethodGet, []byte(nil)
	if question != nil {
		method = http.MethodPost
		body, _ = json.Marshal(question) // Roster's own type
	}
	resp, err := c.do(ctx, method, address, body, "application/json")
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return false
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxLookUpBytes))
	return cmp.Or(err, json.Unmarshal(data, answer)) == nil
}

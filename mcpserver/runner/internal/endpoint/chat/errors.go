package chat

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"roster/security"
)

const (
	maxErrorBytes   = 64 << 10 // read from a failed response
	maxMessageBytes = 2000     // of the server's own words, quoted in an error
)

// A NoToolsError is the refusal of a server, or a model, that does not take a
// request with tools.
type NoToolsError struct {
	Why string // a sentence
}

func (e *NoToolsError) Error() string { return e.Why }

func (e *serverError) asNoTools() *NoToolsError { return &NoToolsError{"It said: " + e.quote()} }

// A serverError is a failure that the server reported, by status or in the stream.
//
// It is judged by its status, then by its codes, and last by its words. These
// count only in a refusal of the request: a 500 may quote the model, and a web
// page may say anything.
type serverError struct {
	status   int // the HTTP status, or the one that an error event stands for; else 0
	inStream bool
	webPage  bool
	codes    string // its type, code and the like, in lower case
	param    string // the field of the request that it is about
	message  string
	wait     time.Duration // that it asks for

	promptTokens, context int // where it has fields for them
}

// errorBody has the fields in which services describe a failure, at any depth.
type errorBody struct {
	Type     string          `json:"type"`
	Code     json.RawMessage `json:"code"` // a number or a string
	Param    json.RawMessage `json:"param"`
	Message  json.RawMessage `json:"message"`         // from Mistral, sometimes an object
	Error    json.RawMessage `json:"error"`           // an errorBody or a string
	Details  json.RawMessage `json:"details"`         // an object from Anthropic, a list from Google
	Tokens   int             `json:"n_prompt_tokens"` // llama.cpp's
	Context  int             `json:"n_ctx"`
	Metadata struct {        // OpenRouter's
		Raw        json.RawMessage `json:"raw"` // the provider's own error
		RetryAfter float64         `json:"retry_after_seconds"`
		Headers    struct {
			Reset json.RawMessage `json:"X-RateLimit-Reset"` // Unix time in milliseconds
		} `json:"headers"`
	} `json:"metadata"`
}

type errorDetail struct {
	ErrorCode  string `json:"error_code"`
	RetryDelay string `json:"retryDelay"`
	Violations []struct {
		QuotaID string `json:"quotaId"`
	} `json:"violations"`
}

// parseError reads an error's body. One that it does not know is its own message.
func parseError(body []byte) *serverError {
	e := &serverError{}
	body = body[:min(len(body), maxErrorBytes)]
	e.read(body)
	e.message = cmp.Or(strings.TrimSpace(e.message), strings.TrimSpace(string(body)))
	if e.webPage = strings.HasPrefix(e.message, "<"); e.webPage {
		if title := regexp.MustCompile(`(?is)<(?:title|h1)[^>]*>([^<]+)`).FindStringSubmatch(e.message); title != nil {
			e.message = title[1]
		}
	}
	e.message = security.Shorten(e.message, maxMessageBytes)
	return e
}

func (e *serverError) read(data []byte) {
	for _, b := range oneOrMany[errorBody](data) {
		code := jsonText(b.Code)
		if status, err := strconv.Atoi(code); err == nil && status >= 400 && status < 600 {
			e.status = status
		}
		e.codes += strings.ToLower(" " + b.Type + " " + code)
		e.promptTokens, e.context = cmp.Or(b.Tokens, e.promptTokens), cmp.Or(b.Context, e.context)
		e.param = cmp.Or(jsonText(b.Param), e.param)
		e.wait = max(e.wait, time.Duration(b.Metadata.RetryAfter*float64(time.Second)))
		if reset, err := strconv.ParseInt(jsonText(b.Metadata.Headers.Reset), 10, 64); err == nil {
			e.wait = max(e.wait, time.Until(time.UnixMilli(reset)))
		}
		for _, d := range oneOrMany[errorDetail](b.Details) {
			delay, _ := time.ParseDuration(d.RetryDelay) // most details have none
			e.wait = max(e.wait, delay)
			e.codes += strings.ToLower(fmt.Sprint(" ", d.ErrorCode, d.Violations))
		}
		for _, raw := range []json.RawMessage{b.Error, b.Message, b.Metadata.Raw} {
			said := len(e.message)
			if text := jsonText(raw); text != "" {
				if e.read([]byte(text)); len(e.message) == said {
					e.message += " " + text
				}
			}
		}
	}
}

// oneOrMany decodes an object or a list of them. Anything else gives none.
func oneOrMany[T any](data []byte) []T {
	var many []T
	if json.Unmarshal(data, &many) == nil {
		return many
	}
	var one T
	if json.Unmarshal(data, &one) == nil {
		return []T{one}
	}
	return nil
}

// jsonText returns a JSON string's value, or the JSON of anything else but null.
func jsonText(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

func streamError(data []byte) *serverError {
	e := parseError(data)
	e.inStream = true
	switch {
	case e.status != 0:
	case e.coded("rate_limit", "too_many_requests"):
		e.status = http.StatusTooManyRequests
	case e.coded("overloaded", "api_error", "server_error"):
		e.status = http.StatusInternalServerError
	case e.coded("invalid_request"):
		e.status = http.StatusBadRequest
	}
	return e
}

func present(raw json.RawMessage) bool {
	return len(raw) > 0 && string(raw) != "null"
}

func malformed(err error) error {
	return fmt.Errorf("the stream has an event that is not of this API; check the runner's kind (%w)", err)
}

func (e *serverError) Error() string {
	if advice := e.advice(); advice != "" {
		return fmt.Sprintf("%s (%s)", advice, e.quote())
	}
	return e.quote()
}

// quote is what the server said.
func (e *serverError) quote() string {
	said := fmt.Sprintf("HTTP %d", e.status)
	if e.inStream {
		said = "error in mid-stream"
		if e.status == http.StatusTooManyRequests {
			said = "429 in mid-stream"
		}
	}
	if e.message != "" {
		said += ": " + e.message
	}
	return said
}

// advice names the cause and its mend, where the error is of a known kind.
func (e *serverError) advice() string {
	switch {
	case e.status == http.StatusUnauthorized, e.refusal() && e.opens("api key not valid"): // Gemini's is a 400
		return "the API key is missing or was refused; check the runner's api_key_env or api_key_file"
	case e.spent():
		return "the account's credit or quota is spent; add to it, or wait until it is renewed"
	case e.status == http.StatusForbidden:
		return "access was denied; check what the runner's API key may use"
	case e.overLimit():
		return "one request is more than the account may send in a minute; raise its rate limit, or lower the runner's brief_chars or max_tokens"
	case e.refusal() && e.mentions("anthropic-workspace-id"):
		return "name the key's workspace in the runner's headers, as anthropic-workspace-id"
	case e.unknownModel():
		return "the model is unknown; check the runner's model"
	case e.noSuchCall():
		return "nothing answers at this address; check base_url, and the runner's kind and api"
	}
	return ""
}

// refusal reports whether the server found fault with the request itself.
func (e *serverError) refusal() bool {
	return e.status == http.StatusBadRequest || e.status == http.StatusNotFound || e.status == http.StatusUnprocessableEntity
}

func (e *serverError) noSuchCall() bool {
	return e.status == http.StatusNotFound || e.status == http.StatusMethodNotAllowed
}

// spent reports whether money or a day's quota has run out, which no retry mends.
func (e *serverError) spent() bool {
	return e.status == http.StatusPaymentRequired ||
		e.coded("insufficient_quota", "spend_limit", "usage_limit", "credit_balance", "billing", "perday") ||
		e.opens("your credit balance is too low", "rate limit exceeded: free-models-per-day") // Anthropic and OpenRouter give no code
}

// overLimit reports whether the request alone passes a rate limit, so that no wait helps.
func (e *serverError) overLimit() bool { return e.opens("request too large for") }

func (e *serverError) overflow() bool {
	return e.status == http.StatusRequestEntityTooLarge || e.coded("context_length", "context_size") || e.opens("context size has been exceeded") ||
		(e.refusal() || e.status == 0) && e.mentions("context length", "context size", "context window", "context limit", "model token limit",
			"prompt is too long", "input is too long", "maximum model length", "maximum prompt length", "input token count", "reduce the length of the messages")
}

func (e *serverError) unknownModel() bool {
	return e.refusal() && e.mentions("model") &&
		e.mentions("not found", "not_found", "does not exist", "unknown model", "invalid model", "model is required", "no models loaded")
}

func (e *serverError) namesResponses() bool {
	return e.refusal() && e.mentions("v1/responses", "responses api")
}

func (e *serverError) rejectsTools() bool {
	if e.opens("tools param requires", "unsupported param: tools") { // llama.cpp's are 500s
		return true
	}
	return e.refusal() && !e.overflow() && (e.param == "" || strings.HasPrefix(e.param, "tool")) && !e.mentions("signature") &&
		e.mentions("tools", "tool use", "tool choice", "tool_choice", "tool calling", "function calling") &&
		e.mentions("support", "require", "unknown", "unrecognized", "unexpected", "not permitted", "not allowed", "not enabled", "not available")
}

// transient reports whether the same request may succeed later.
func (e *serverError) transient() bool {
	return !e.rejectsTools() && !e.overflow() && !e.spent() && !e.overLimit() &&
		(e.status == http.StatusTooManyRequests || e.status == http.StatusRequestTimeout ||
			e.status >= http.StatusInternalServerError && e.status != http.StatusNotImplemented)
}

func (e *serverError) coded(codes ...string) bool {
	return slices.ContainsFunc(codes, func(c string) bool { return strings.Contains(e.codes, c) })
}

func (e *serverError) mentions(phrases ...string) bool {
	said := e.codes + " " + strings.ToLower(e.param+" "+e.message)
	return !e.webPage && slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(said, p) })
}

// opens is for a server's known words, which a quotation cannot imitate.
func (e *serverError) opens(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.HasPrefix(strings.ToLower(e.message), p) })
}

func asServerError(err error) *serverError {
	e, _ := errors.AsType[*serverError](err)
	return e
}

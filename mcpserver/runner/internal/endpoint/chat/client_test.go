package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"roster/mcpserver/runner/internal/backend"
)

// An answer is one scripted response.
type answer struct {
	status     int // 200 if zero
	retryAfter string
	header     http.Header // in place of retryAfter
	body       string
	hang       bool  // after the body, stay open and silent
	err        error // in place of a response
}

// A script is a transport that gives its answers in turn, and repeats the last.
// Bodies arrive a byte at a time.
type script struct {
	answers  []answer
	requests []*http.Request
	bodies   []string
	times    []time.Time
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	a := s.answers[min(len(s.requests), len(s.answers)-1)]
	sent, _ := io.ReadAll(r.Body)
	s.requests, s.bodies, s.times = append(s.requests, r), append(s.bodies, string(sent)), append(s.times, time.Now())
	if a.err != nil {
		return nil, a.err
	}
	body := iotest.OneByteReader(strings.NewReader(a.body))
	if a.hang {
		body = io.MultiReader(body, readerFunc(func([]byte) (int, error) {
			<-r.Context().Done()
			return 0, r.Context().Err()
		}))
	}
	if a.header == nil {
		a.header = http.Header{"Retry-After": {a.retryAfter}}
	}
	return &http.Response{StatusCode: cmp.Or(a.status, 200), Header: a.header, Body: io.NopCloser(body), Request: r}, nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func scripted(api API, answers ...answer) (*Client, *script) {
	s := &script{answers: answers}
	return &Client{API: api, BaseURL: &url.URL{Scheme: "http", Host: "127.0.0.1"}, Transport: s}, s
}

func send(ctx context.Context, c *Client) (string, Reply, error) {
	var text strings.Builder
	req := Request{Model: "m", MaxTokens: 9, Tools: []Tool{{Name: "f", Schema: []byte("{}")}}, Messages: []Message{{Role: User, Text: "Hi"}}}
	reply, err := c.Send(ctx, req, func(s string) { text.WriteString(s) })
	return text.String(), reply, err
}

func stream(events ...string) string {
	return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"
}

// A wire is an API with its way of saying "Hello", and of then stopping.
type wire struct {
	api        func() API
	hello, end string
}

var wires = map[string]wire{
	"openai": {Completions,
		stream(`{"choices":[{"delta":{"content":"Hello"}}]}`),
		stream(`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]")},
	"responses": {Responses,
		stream(`{"type":"response.output_text.delta","delta":"Hello"}`),
		stream(`{"type":"response.completed"}`)},
	"anthropic": {Anthropic,
		stream(`{"type":"content_block_delta","delta":{"type":"text_delta","text":"Hello"}}`),
		stream(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`)},
}

// eachWire runs f for each API, on a fake clock.
func eachWire(t *testing.T, f func(*testing.T, wire)) {
	for name, w := range wires {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { f(t, w) }) })
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want it to say %q", err, part)
		}
	}
}

func noTools(err error) bool {
	_, ok := errors.AsType[*NoToolsError](err)
	return ok
}

const overloaded = `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`

func TestRetriesWithBackOff(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		c, s := scripted(w.api(), answer{status: 503}, answer{err: io.EOF}, answer{body: stream(overloaded)}, answer{status: 429}, answer{body: w.hello + w.end})
		retries := 0
		c.OnRetry = func(error) { retries++ }
		if text, _, err := send(t.Context(), c); text != "Hello" || err != nil || retries != 4 {
			t.Fatalf("got %q, %v after %d retries; want Hello after 4", text, err, retries)
		}
		for i := range 4 {
			if wait, least := s.times[i+1].Sub(s.times[i]), firstDelay<<i; wait < least || wait > least*5/4 {
				t.Errorf("wait %d was %v, want %v and up to a quarter more", i+1, wait, least)
			}
		}
	})
}

// geminiLimit is Gemini's 429, with the quota's period left open.
const geminiLimit = `[{"error":{"code":429,"message":"You exceeded your current quota, please check your plan and billing details.","status":"RESOURCE_EXHAUSTED","details":[
	{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequestsPer%sPerProjectPerModel-FreeTier"}]},
	{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"30s"}]}}]`

func TestWaitsAsAsked(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		for _, a := range []answer{
			{status: 429, retryAfter: time.Now().Add(30 * time.Second).UTC().Format(http.TimeFormat)},
			{status: 503, retryAfter: "30"},
			{status: 429, header: http.Header{"Retry-After-Ms": {"30000"}, "Retry-After": {"31"}}},
			{status: 429, body: fmt.Sprintf(geminiLimit, "Minute")},
			{status: 429, body: `{"error":{"code":429,"message":"Provider returned error","metadata":{"retry_after_seconds":30}}}`},
			{status: 429, body: `{"error":{"code":"429","message":"Please retry after 30 seconds."}}`},
			{body: stream(`{"type":"error","code":"rate_limit_exceeded","message":"Please try again in 0m30.0s. Visit our site."}`)},
		} {
			c, s := scripted(w.api(), a, answer{body: w.hello + w.end})
			if _, _, err := send(t.Context(), c); err != nil {
				t.Fatal(err)
			}
			if wait := s.times[1].Sub(s.times[0]); wait != 30*time.Second {
				t.Errorf("%+v was a wait of %v", a, wait)
			}
		}

		// OpenRouter names the moment.
		reset := time.Now().Add(time.Minute)
		limited := fmt.Sprintf(`{"error":{"code":429,"metadata":{"headers":{"X-RateLimit-Reset":"%d"}}}}`, reset.UnixMilli())
		c, s := scripted(w.api(), answer{status: 429, body: limited}, answer{body: w.hello + w.end})
		if _, _, err := send(t.Context(), c); err != nil || !s.times[1].Equal(reset) {
			t.Errorf("got %v and requests at %v, want the second at %v", err, s.times, reset)
		}

		// Only the run's time limit bounds such waits.
		ctx, cancel := context.WithTimeout(t.Context(), 33*time.Minute)
		defer cancel()
		c, s = scripted(w.api(), answer{status: 429, retryAfter: "300"})
		_, _, err := send(ctx, c)
		wantError(t, err, "try again in 5m0s", "past this run's time limit", "HTTP 429")
		if len(s.requests) != 7 {
			t.Errorf("%d requests, want 7", len(s.requests))
		}
	})
}

func TestFailures(t *testing.T) {
	tests := []struct {
		name     string
		answer   answer
		requests int
		want     []string
	}{
		{"always busy", answer{status: 529, body: overloaded}, 5, []string{"gave up after 5 attempts", "HTTP 529: Overloaded"}},
		{"Gemini's day", answer{status: 429, body: fmt.Sprintf(geminiLimit, "Day")}, 1, []string{"quota is spent", "(HTTP 429: You exceeded"}},
		{"spend cap", answer{status: 429, body: `{"type":"error","error":{"type":"rate_limit_error","message":"Paused","details":{"error_code":"enforced_spend_limit_reached"}}}`}, 1, []string{"quota is spent", "Paused"}},
		{"no credit", answer{status: 402, body: `{"error":{"message":"Insufficient Balance"}}`}, 1, []string{"quota is spent"}},
		{"Anthropic's credit", answer{status: 400, body: `{"error":{"type":"invalid_request_error","message":"Your credit balance is too low to access the API."}}`}, 1, []string{"quota is spent"}},
		{"OpenRouter's day", answer{status: 429, body: `{"error":{"code":429,"message":"Rate limit exceeded: free-models-per-day."}}`}, 1, []string{"quota is spent"}},
		{"over the limit alone", answer{status: 429, body: `{"error":{"code":"rate_limit_exceeded","message":"Request too large for m on tokens per min"}}`}, 1, []string{"may send in a minute", "brief_chars"}},
		{"Gemini key", answer{status: 400, body: `[{"error":{"code":400,"message":"API key not valid."}}]`}, 1, []string{"api_key_env"}},
		{"Gemini context", answer{status: 400, body: `[{"error":{"code":400,"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`}, 1, []string{"context size"}},
		{"quoted model", answer{status: 500, body: `{"error":"error parsing tool call: raw='unsupported tools, context size, stream_options, cache_control'"}`}, 5, []string{"attempts: HTTP 500: error parsing"}},
		{"proxy's page", answer{status: 404, body: "<!doctype html><title>Lost</title><a>Tools</a><a>Support</a>"}, 1, []string{"check base_url", "(HTTP 404: Lost)"}},
		{"another field", answer{status: 400, body: `{"error":{"message":"Not supported with tools","param":"temperature"}}`}, 1, []string{"Not supported"}},
		{"provider's words", answer{status: 400, body: `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"No\"}}"}}}`}, 1, []string{"HTTP 400: Provider returned error No"}},
		{"Mistral's detail", answer{status: 422, body: `{"object":"error","message":{"detail":[{"msg":"Extra inputs"}]}}`}, 1, []string{"Extra inputs"}},
		{"deep nesting", answer{body: stream(`{"choices":[{"delta":{"a":` + strings.Repeat("[", 11000) + strings.Repeat("]", 11000) + `}}]}`)}, 1, []string{"not of this API"}},
		{"no quota", answer{status: 429, body: `{"error":{"message":"Out of credit","type":"insufficient_quota"}}`}, 1, []string{"Out of credit"}},
		{"bad key", answer{status: 401, body: `{"error":{"message":"Wrong key"}}`}, 1, []string{"api_key_env", "401", "Wrong key"}},
		{"OpenAI model", answer{status: 404, body: `{"error":{"message":"No such thing","code":"model_not_found"}}`}, 1, []string{"model is unknown"}},
		{"Anthropic model", answer{status: 404, body: `{"type":"error","error":{"type":"not_found_error","message":"model: m"}}`}, 1, []string{"model is unknown"}},
		{"Ollama model", answer{status: 404, body: `{"error":"model 'm' not found"}`}, 1, []string{"model is unknown", "'m'"}},
		{"wrong path", answer{status: 404, body: "404 page not found"}, 1, []string{"check base_url"}},
		{"OpenAI context", answer{status: 400, body: `{"error":{"message":"Too much","code":"context_length_exceeded"}}`}, 1, []string{"context size", "Too much"}},
		{"Anthropic context", answer{status: 400, body: `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`}, 1, []string{"context size", "9 tokens"}},
		{"llama.cpp context", answer{status: 500, body: `{"error":{"code":500,"message":"Too much","type":"exceed_context_size_error"}}`}, 1, []string{"context size"}},
		{"vLLM context", answer{status: 400, body: `{"object":"error","message":"The maximum context length is 8 tokens","code":400}`}, 1, []string{"context size"}},
		{"web page", answer{body: "<html>\n<h1>Welcome</h1>\n</html>"}, 1, []string{"not an event stream", "Welcome"}},
		{"error as 200", answer{body: `{"error":"Unexpected endpoint"}`}, 1, []string{"not an event stream", "Unexpected endpoint"}},
		{"empty stream", answer{}, 5, []string{"stream stopped"}},
		{"cut before any text", answer{body: stream(`{"type":"ping"}`) + `data: {"choi`}, 5, []string{"stream stopped"}},
		{"not JSON", answer{body: stream("hello")}, 1, []string{"check the runner's kind"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			eachWire(t, func(t *testing.T, w wire) {
				c, s := scripted(w.api(), tt.answer)
				_, _, err := send(t.Context(), c)
				wantError(t, err, tt.want...)
				if len(s.requests) != tt.requests || noTools(err) {
					t.Errorf("%d requests and %v, want %d and nothing about tools", len(s.requests), err, tt.requests)
				}
			})
		})
	}
}

func TestFailureAfterTextIsFinal(t *testing.T) {
	tests := []struct {
		after answer
		want  string
	}{
		{answer{body: stream(overloaded)}, "error in mid-stream: Overloaded"},
		{answer{body: "error: {\"code\":500,\"message\":\"Out of memory\"}\n\n"}, "error in mid-stream: Out of memory"},
		{answer{body: stream(`{"error":{"message":"tools are not supported"}}`)}, "not supported"},
		{answer{}, "stream stopped"},
		{answer{body: `data: {"choi`}, "stream stopped"},
		{answer{hang: true}, "sent nothing for 15 minutes"},
	}
	eachWire(t, func(t *testing.T, w wire) {
		for _, tt := range tests {
			tt.after.body = w.hello + tt.after.body
			c, s := scripted(w.api(), tt.after)
			text, _, err := send(t.Context(), c)
			wantError(t, err, tt.want)
			if text != "Hello" || len(s.requests) != 1 || noTools(err) {
				t.Errorf("%s: got %q from %d requests, want Hello from one and no cause to ask again", tt.want, text, len(s.requests))
			}
		}
	})
}

// Some services report their own failure as the reason why a reply ended.
func TestReplyThatEndsInAFault(t *testing.T) {
	for _, reason := range []string{"error", "aborted", "insufficient_system_resource", "function_call_filter: MALFORMED_FUNCTION_CALL"} {
		synctest.Test(t, func(t *testing.T) {
			w := wires["openai"]
			fault := stream(`{"choices":[{"finish_reason":"`+reason+`"}]}`, "[DONE]")
			c, _ := scripted(w.api(), answer{body: stream(callDelta(`"id":"a","function":{"name":"f"}`)) + fault}, answer{body: w.hello + w.end})
			if text, reply, err := send(t.Context(), c); text != "Hello" || len(reply.Calls) > 0 || err != nil {
				t.Errorf("%s before any text: got %q, %v, %v; want the second reply alone", reason, text, reply.Calls, err)
			}
			c, _ = scripted(w.api(), answer{body: w.hello + fault})
			_, _, err := send(t.Context(), c)
			wantError(t, err, reason)
		})
	}
}

func TestToolsRejected(t *testing.T) {
	for _, a := range []answer{
		{status: 400, body: `{"error":{"message":"library/gemma:2b does not support tools"}}`},
		{status: 500, body: `{"error":{"code":500,"message":"tools param requires --jinja flag","type":"server_error"}}`},
		{status: 500, body: `{"code":500,"message":"Unsupported param: tools","type":"server_error"}`},
		{status: 400, body: `{"object":"error","message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`},
		{status: 404, body: `{"error":{"message":"No endpoints found that support tool use"}}`},
		{status: 422, body: `{"detail":[{"loc":["body","tools"],"msg":"Extra inputs are not permitted"}]}`},
	} {
		c, s := scripted(Completions(), a)
		if _, _, err := send(t.Context(), c); !noTools(err) || len(s.requests) != 1 {
			t.Errorf("%s: got %v after %d requests, want a NoToolsError at once", a.body, err, len(s.requests))
		}
	}
}

func TestRefusedFieldIsDropped(t *testing.T) {
	for _, tt := range []struct{ wire, refusal, field string }{
		{"openai", "Unknown field: stream_options", `"stream_options"`},
		{"openai", "Use 'max_completion_tokens' instead", `"max_tokens"`},
		{"openai", "System role not supported", `"system"`},
		{"responses", "Encrypted content is not supported with this model.", `"include"`},
		{"anthropic", "Unknown field: cache_control", `"cache_control"`},
	} {
		// The refusal repeats, which shows that a request is adapted only once.
		c, s := scripted(wires[tt.wire].api(), answer{status: 400, body: tt.refusal})
		_, _, err := send(t.Context(), c)
		wantError(t, err, tt.refusal)
		if len(s.bodies) != 2 || !strings.Contains(s.bodies[0], tt.field) || strings.Contains(s.bodies[1], tt.field) {
			t.Errorf("requests = %q, want one with %s and one without", s.bodies, tt.field)
		}
	}
}

func TestMaxTokensGivesWay(t *testing.T) {
	c, s := scripted(Anthropic(), answer{status: 400, body: "Invalid max_tokens value"})
	_, err := c.Send(t.Context(), Request{}, nil)
	wantError(t, err, "Invalid max_tokens")
	if got := fmt.Sprint(regexp.MustCompile(`\d+`).FindAllString(fmt.Sprint(s.bodies), -1)); got != "[64000 32000 16000 8000 4000]" {
		t.Errorf("asked for %s", got)
	}
}

// Groq sends fields that it does not take back.
func TestServerThatRefusesItsOwnTurns(t *testing.T) {
	said := answer{body: stream(delta(`"content":"Hello","channel":"final"`), "[DONE]")}
	refused := answer{status: 400, body: "property 'channel' is unsupported"}
	c, s := scripted(Completions(), said, refused, said, refused, said, said)
	var req Request
	for range 4 {
		req.Messages = append(req.Messages, Message{Role: User, Text: "Hi"})
		reply, err := c.Send(t.Context(), req, func(string) {})
		if err != nil {
			t.Fatal(err)
		}
		req.Messages = append(req.Messages, Message{Role: Assistant, Text: "Hello", Turn: reply.Turn})
	}
	for i, body := range s.bodies {
		if strings.Contains(body, "channel") != (i == 1 || i == 3) {
			t.Errorf("request %d is %s", i, body)
		}
	}
}

func TestCancelEndsAnyWait(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		for want, a := range map[error]answer{backend.ErrWaiting: {status: 429, retryAfter: "60"}, context.Canceled: {body: w.hello, hang: true}} {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			c, _ := scripted(w.api(), a)
			start := time.Now()
			if _, _, err := send(ctx, c); !errors.Is(err, want) || time.Since(start) != time.Second {
				t.Errorf("got %v after %v, want %v after 1s", err, time.Since(start), want)
			}
		}
	})
}

func TestAzureKey(t *testing.T) {
	base := &url.URL{Host: "mine.openai.azure.com"}
	for key, want := range map[string]string{"plain": "map[Api-Key:plain]", "an.entra.token": "map[Authorization:Bearer an.entra.token]"} {
		if got := fmt.Sprint(openAIHeader(base, key)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNoKeyFollowsARedirect(t *testing.T) {
	var reached atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer other.Close()
	for _, status := range []int{301, 302, 303, 307, 308} {
		server := httptest.NewServer(http.RedirectHandler(other.URL+"/v1?ticket=private", status))
		base, _ := url.Parse(server.URL)
		for _, w := range wires {
			_, _, err := send(t.Context(), &Client{API: w.api(), BaseURL: base, Key: "dummy"})
			wantError(t, err, "redirects to "+other.URL+"/v1,")
		}
		server.Close()
	}
	if n := reached.Load(); n != 0 {
		t.Errorf("the other server got %d requests", n)
	}
}

func TestRefusedConnection(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	base, _ := url.Parse(server.URL + "/v1?key=private")
	base.User = url.UserPassword("me", "private")
	_, _, err := send(t.Context(), &Client{API: Completions(), BaseURL: base})
	wantError(t, err, server.URL, "check that the server is running", "refused")
	if strings.Contains(err.Error(), "private") {
		t.Errorf("error = %v, with a secret part of the URL", err)
	}
}

func TestAddressAndKey(t *testing.T) {
	for _, tt := range []struct{ wire, base, want string }{
		{"openai", "", "/v1/chat/completions"},
		{"openai", "/", "/v1/chat/completions"},
		{"openai", "/v1/", "/v1/chat/completions"},
		{"openai", "/v1/chat/completions", "/v1/chat/completions"},
		{"openai", "/beta/openai?api-version=1", "/beta/openai/chat/completions?api-version=1"},
		{"anthropic", "", "/v1/messages"},
		{"anthropic", "/v1/", "/v1/messages"},
		{"anthropic", "/v1/messages", "/v1/messages"},
		{"anthropic", "/gateway", "/gateway/v1/messages"},
	} {
		w := wires[tt.wire]
		c, s := scripted(w.api(), answer{body: w.hello + w.end})
		c.BaseURL, _ = url.Parse("http://127.0.0.1" + tt.base)
		c.Key = "dummy"
		if _, _, err := send(t.Context(), c); err != nil {
			t.Fatal(err)
		}
		r := s.requests[0]
		if got := r.URL.String(); got != "http://127.0.0.1"+tt.want {
			t.Errorf("%s at %q went to %s, want %s", tt.wire, tt.base, got, tt.want)
		}
		want := map[string]string{"openai": "Bearer dummy|", "anthropic": "|dummy"}[tt.wire]
		if got := r.Header.Get("Authorization") + "|" + r.Header.Get("X-Api-Key"); got != want {
			t.Errorf("%s: Authorization|X-Api-Key = %q, want %q", tt.wire, got, want)
		}
	}
}

func TestEndlessReplyEnds(t *testing.T) {
	flood := readerFunc(func(p []byte) (int, error) { return len(p), nil })
	body := &watchedBody{body: flood, silence: time.NewTimer(time.Hour)}
	if n, err := io.Copy(io.Discard, body); !errors.Is(err, errReplySize) || n < maxReplyBytes {
		t.Errorf("read %d bytes and got %v", n, err)
	}
	if _, err := Completions().decode(body, &Reply{}, nil); !errors.Is(err, errReplySize) || errors.Is(err, errStopped) {
		t.Errorf("an endless reply gave %v, which must not be tried again", err)
	}
	if _, err := Completions().decode(flood, &Reply{}, nil); !errors.Is(err, errEventSize) {
		t.Errorf("an endless line gave %v", err)
	}
}

package chat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/goccy/go-json"
	"github.com/tailscale/hujson"
)

const (
	// maxSilence is long because a local model may take minutes over a prompt,
	// and some servers send nothing while the model writes a tool call.
	maxSilence = 15 * time.Minute
	// maxReplyBytes ends a reply that would never end. Events take about 250
	// bytes a token, so it allows a quarter of a million tokens.
	maxReplyBytes = 64 << 20
)

// A Client holds one conversation with one server. It is not safe for concurrent use.
type Client struct {
	API       API
	BaseURL   *url.URL
	Key       string
	Headers   map[string]string // added to each request, in place of any of the same name
	Body      json.RawMessage   // an object that is merged into each request
	Transport http.RoundTripper // nil is http.DefaultTransport

	OnRequest  func(body []byte) // if set, sees each request before it is sent
	OnRetry    func(cause error) // if set, hears of each failure that will be retried
	OnFallback func(note string) // if set, hears of each fallback that the user should know of

	calledTools  bool // so no later refusal can mean that the server takes none
	turnRefusals int
}

// Address is where the client sends its requests, without any part of the URL
// that may hold a secret.
func (c *Client) Address() string {
	return public(c.API.url(*c.BaseURL))
}

func public(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

var (
	errHungUp    = errors.New("the server closed the connection without answering")
	errSilent    = errors.New("the server sent nothing for 15 minutes")
	errReplySize = errors.New("the reply passed 64 MiB without ending; set the runner's max_tokens")
)

// stream sends one request and reads its reply.
func (c *Client) stream(ctx context.Context, req Request, reply *Reply, onText func(string)) (turn received, err error) {
	body, err := c.encode(req)
	if err != nil {
		return turn, fmt.Errorf("encoding the request: %w", err)
	}
	if c.OnRequest != nil {
		c.OnRequest(body)
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	silence := time.AfterFunc(maxSilence, func() { abort(errSilent) })
	defer silence.Stop()

	resp, err := c.do(ctx, http.MethodPost, c.API.url(*c.BaseURL), body, "text/event-stream")
	if err == nil {
		defer resp.Body.Close()
		if err = statusError(resp); err == nil {
			turn, err = c.API.decode(&watchedBody{body: resp.Body, silence: silence}, reply, onText)
		}
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return turn, err
}

func (c *Client) encode(req Request) ([]byte, error) {
	body, err := json.MarshalWithOption(c.API.encode(req), json.DisableHTMLEscape())
	if err != nil || len(c.Body) == 0 {
		return body, err
	}
	request, err := parseObject(body)
	if err != nil {
		return nil, err
	}
	extra, err := parseObject(c.Body)
	if err != nil {
		return nil, err
	}
	overlay(request, extra)
	return request.encode(), nil
}

// overlay sets each field of extra in o. Objects that both have are merged.
func overlay(o, extra object) {
	for _, field := range extra.fields() {
		name := field.Name.Value.(hujson.Literal).String()
		if inner, more := asObject(o.get(name)), asObject(field.Value.Value); inner.Object != nil && more.Object != nil {
			overlay(inner, more)
		} else {
			o.set(name, field.Value.Value)
		}
	}
}

func (c *Client) do(ctx context.Context, method string, address *url.URL, body []byte, accept string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, connectionError(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", accept)
	req.Header.Set("User-Agent", "roster")
	for _, headers := range []map[string]string{c.API.header(c.BaseURL, c.Key), c.Headers} {
		for name, value := range headers {
			req.Header.Set(name, value)
		}
	}
	client := http.Client{
		Transport: c.Transport,
		// A redirect would take the key and the user's files to an address that nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, connectionError(err)
	}
	return resp, nil
}

func connectionError(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // without the URL, whose query may hold a key
	}
	opErr, onSocket := errors.AsType[*net.OpError](err)
	if onSocket && opErr.Op == "dial" {
		return fmt.Errorf("cannot connect; check that the server is running and that base_url is right (%w)", err)
	}
	// Usually a kept-alive connection that the server had just given up on.
	if errors.Is(err, io.EOF) || onSocket && (opErr.Op == "read" || opErr.Op == "write") {
		return fmt.Errorf("%w (%w)", errHungUp, err)
	}
	return err
}

func statusError(resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	if to, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		return fmt.Errorf("the server redirects to %s, and Roster follows no redirect; if you trust that address, set base_url to it", public(to))
	}
	// The status says enough if the body cannot be read.
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes))
	e := parseError(body)
	e.status, e.wait = resp.StatusCode, max(e.wait, headerWait(resp.Header))
	return e
}

// A watchedBody puts off the silence timer with every read, and fails past maxReplyBytes.
type watchedBody struct {
	body    io.Reader
	silence *time.Timer
	total   int
}

func (w *watchedBody) Read(p []byte) (int, error) {
	if w.total > maxReplyBytes {
		return 0, errReplySize
	}
	n, err := w.body.Read(p)
	w.total += n
	w.silence.Reset(maxSilence)
	return n, err
}

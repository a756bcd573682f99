package chat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	maxAttempts = 5
	firstDelay  = 500 * time.Millisecond // doubles with each attempt
	// maxRetryAfter covers limits counted by the minute. A longer wait is the
	// user's to decide on.
	maxRetryAfter = 2 * time.Minute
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
	Transport http.RoundTripper // nil is http.DefaultTransport
	OnRequest func(body []byte) // if set, sees each request before it is sent
	OnRetry   func(cause error) // if set, hears of each failure that will be retried
}

// Address is where the client sends its requests, without any part of the URL
// that may hold a secret.
func (c *Client) Address() string {
	return public(c.API.url(*c.BaseURL))
}

func public(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// Send asks for the next reply, and passes its text to onText as it arrives. Once
// any text has, a failure is final. A failed reply has its token counts only.
func (c *Client) Send(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	spoke := false
	speak := func(text string) {
		if text != "" {
			spoke = true
			onText(text)
		}
	}
	for attempt := 1; ; {
		var reply Reply
		err := c.try(ctx, req, &reply, speak)
		if err == nil {
			return reply, nil
		}
		reply = Reply{InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens}
		if ctx.Err() != nil {
			return reply, ctx.Err()
		}
		if spoke {
			// Not wrapped: a caller that knew the cause might ask again, and repeat the text.
			return reply, fmt.Errorf("%s: %s", c.Address(), err.Error())
		}
		if refusal, ok := errors.AsType[*serverError](err); ok && c.API.adapt(refusal) {
			continue
		}
		if err := c.backOff(ctx, attempt, err); err != nil {
			return reply, fmt.Errorf("%s: %w", c.Address(), err)
		}
		attempt++
	}
}

// backOff waits until a request that failed with cause may be tried again, or
// returns why it may not.
func (c *Client) backOff(ctx context.Context, attempt int, cause error) error {
	delay := firstDelay << (attempt - 1)
	delay += rand.N(delay / 4) // so that runs which failed together do not return together
	refusal, refused := errors.AsType[*serverError](cause)
	switch {
	case refused && !refusal.transient(), !refused && !errors.Is(cause, errHungUp):
		return cause
	case attempt == maxAttempts:
		return fmt.Errorf("gave up after %d attempts: %w", attempt, cause)
	case refused && refusal.retryAfter > maxRetryAfter:
		return fmt.Errorf("try again in %s, as the server asks: %w", refusal.retryAfter.Round(time.Second), cause)
	case refused:
		delay = max(delay, refusal.retryAfter)
	}
	if c.OnRetry != nil {
		c.OnRetry(cause)
	}
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

var (
	errHungUp    = errors.New("the server closed the connection without answering")
	errSilent    = errors.New("the server sent nothing for 15 minutes")
	errReplySize = errors.New("the reply passed 64 MiB without ending; set the runner's max_tokens")
)

func (c *Client) try(ctx context.Context, req Request, reply *Reply, onText func(string)) error {
	body, err := c.API.encode(req)
	if err != nil {
		return fmt.Errorf("encoding the request: %w", err)
	}
	if c.OnRequest != nil {
		c.OnRequest(body)
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	silence := time.AfterFunc(maxSilence, func() { abort(errSilent) })
	defer silence.Stop()

	resp, err := c.post(ctx, body)
	if err == nil {
		defer resp.Body.Close()
		if err = statusError(resp); err == nil {
			err = c.API.decode(&watchedBody{body: resp.Body, silence: silence}, reply, onText)
		}
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *Client) post(ctx context.Context, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.API.url(*c.BaseURL).String(), bytes.NewReader(body))
	if err != nil {
		return nil, connectionError(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "text/event-stream")
	req.Header.Set("User-Agent", "roster")
	for name, value := range c.API.header(c.Key) {
		req.Header.Set(name, value)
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
	e.status, e.retryAfter = resp.StatusCode, retryAfter(resp.Header)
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

package chat

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"time"

	"roster/mcpserver/runner/internal/backend"
)

const (
	// maxAttempts does not bind a server that says when to come back: the run's time limit does.
	maxAttempts = 5
	firstDelay  = 500 * time.Millisecond // doubles with each of those attempts
)

// backOff waits until a request that failed with cause may be tried again, or
// returns why it may not. Failures counts those for which no wait was named.
func (c *Client) backOff(ctx context.Context, failures *int, cause error) error {
	var asked time.Duration
	if e := asServerError(cause); e != nil && e.transient() {
		asked = e.askedWait()
	} else if !errors.Is(cause, errHungUp) && !errors.Is(cause, errStopped) {
		return cause
	}
	delay := firstDelay << *failures
	delay += rand.N(delay / 4) // so that runs which failed together do not return together
	if deadline, ok := ctx.Deadline(); ok && asked > max(time.Until(deadline), 0) {
		return fmt.Errorf("try again in %s, as the server asks, which is past this run's time limit: %w", asked.Round(time.Second), cause)
	}
	if asked <= 0 {
		if *failures++; *failures == maxAttempts {
			return fmt.Errorf("gave up after %d attempts: %w", maxAttempts, cause)
		}
	}
	if c.OnRetry != nil {
		c.OnRetry(cause)
	}
	select {
	case <-time.After(max(delay, asked)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// stopped is the error of a request whose context ended, after the failure
// that it was last tried again for, if any.
func stopped(ctx context.Context, retried error) error {
	if retried == nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w after %s", backend.ErrWaiting, retried.Error())
}

// headerWait reads Retry-After, in seconds or as a date, and its more exact twin.
func headerWait(h http.Header) time.Duration {
	if d, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return d
	}
	value := h.Get("Retry-After")
	if d, err := time.ParseDuration(value + "s"); err == nil {
		return d
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}

// askedWait falls back on the words of a rate limit, which are all that one in
// mid-stream has: "try again in 1m2.5s", or "retry after 20 seconds".
func (e *serverError) askedWait() time.Duration {
	if e.wait > 0 || e.status != http.StatusTooManyRequests {
		return e.wait
	}
	m := regexp.MustCompile(`(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|[hms]))+)`).FindStringSubmatch(strings.ToLower(e.message))
	if m == nil {
		return 0
	}
	d, _ := time.ParseDuration(strings.ReplaceAll(m[1], " ", "")) // zero if it only looks like one
	return d
}

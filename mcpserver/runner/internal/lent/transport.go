package lent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"

	"github.com/mark3labs/mcp-go/client/transport"

	"roster/security/cleartext"
	"roster/security/proc"
)

const (
	// maxMessageBytes is far more than a model can page through, and holds a screenshot.
	maxMessageBytes = 8 << 20
	// maxRunBytes bounds all that a program prints in a run, its log included.
	maxRunBytes = 64 << 20
)

var errFlood = fmt.Errorf("it sent more than %d MiB in one message, or %d MiB in all", maxMessageBytes>>20, maxRunBytes>>20)

// The library would log to this process's standard error, uncleaned.
var noLog = slog.New(slog.DiscardHandler)

// startProgram runs the server through package proc and not through the library,
// so that nothing it starts outlives the run.
func (s *Server) startProgram() (transport.Interface, error) {
	program, err := proc.Find(s.config.Command[0], s.opts.Env)
	if err != nil {
		return nil, err
	}
	input, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, output := io.Pipe()
	context.AfterFunc(s.alive, func() { // either may be blocked
		requests.Close()
		replies.Close()
	})
	s.stopping.Go(func() {
		defer input.Close()
		err := proc.Run(s.alive, proc.Spec{
			Path: program, Args: s.config.Command[1:], Env: s.opts.Env, Dir: s.opts.Dir, Stdin: input,
			Stdout: &meter{to: output, flooded: s.end}, Stderr: &meter{to: io.Discard, flooded: s.end},
		})
		s.end(cmp.Or(err, errors.New("it exited")))
	})
	stdio := transport.NewIO(replies, requests, nil)
	transport.WithCommandLogger(noLog)(stdio)
	return stdio, nil
}

// A meter passes lines on until there is a flood.
type meter struct {
	to          io.Writer
	flooded     func(error)
	line, total int
}

func (m *meter) Write(p []byte) (int, error) {
	m.total += len(p)
	if m.line += len(p); m.line > maxMessageBytes || m.total > maxRunBytes {
		m.flooded(errFlood)
		return 0, errFlood
	}
	if end := bytes.LastIndexByte(p, '\n'); end >= 0 {
		m.line = len(p) - end - 1
	}
	return m.to.Write(p)
}

func (s *Server) dial() (transport.Interface, error) {
	client := &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// The headers would go along.
		if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > 3 {
			return errors.New("it redirects elsewhere; set url to where it is now")
		}
		return nil
	}}
	if len(s.config.Secrets()) > 0 {
		client.Transport = cleartext.Transport()
	}
	return transport.NewStreamableHTTP(s.config.URL, transport.WithHTTPBasicClient(client), transport.WithHTTPHeaders(s.config.Headers),
		transport.WithHTTPMaxMessageBytes(maxMessageBytes), transport.WithHTTPLogger(noLog))
}

// withoutAddress leaves out of a failed request its URL, whose path may be the key.
func withoutAddress(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

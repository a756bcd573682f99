package stdio

import (
	"context"
	"io"
	"sync"

	"github.com/goccy/go-json"
)

// writer is the one way out: it filters each message and writes it whole.
type writer struct {
	out    io.Writer
	clean  func(string) string
	turn   chan struct{} // a lock that a cancelled request can stop waiting for
	broken chan struct{} // closed after the first failed write
	fail   func()
}

func newWriter(out io.Writer, clean func(string) string) *writer {
	broken := make(chan struct{})
	return &writer{
		out:    out,
		clean:  clean,
		turn:   make(chan struct{}, 1),
		broken: broken,
		fail:   sync.OnceFunc(func() { close(broken) }),
	}
}

// send writes message, if it is not nil.
func (w *writer) send(message any) {
	if message != nil {
		w.sendUnless(context.Background(), message)
	}
}

// sendUnless writes message unless ctx ends before its turn comes. Handlers'
// results come encoded, so only this package's own types are marshalled here.
func (w *writer) sendUnless(ctx context.Context, message any) {
	encoded, ok := message.(json.RawMessage)
	if !ok {
		var err error
		if encoded, err = json.Marshal(message); err != nil {
			panic(err)
		}
	}
	line := append(FilterJSON(encoded, w.clean), '\n')

	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return
	}
	if _, err := w.out.Write(line); err != nil {
		w.fail()
	}
}

package chat

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/goccy/go-json"

	"roster/workspace"
)

// maxEventBytes leaves room for a server that sends a whole file's worth of
// arguments in one event.
const maxEventBytes = 16 << 20

var (
	errStopped   = errors.New("the stream stopped before the reply was complete")
	errEventSize = errors.New("the stream has an event of more than 16 MiB")
)

// A streamState is what an event says of the rest of its stream.
type streamState int

const (
	going    streamState = iota
	finished             // the reply is whole, though token counts may follow
	closed
)

// readStream decodes each event and hands it to handle. It fails on an error
// event, and if the stream ends before the reply has.
func readStream[Event any](body io.Reader, handle func(Event) (streamState, error)) error {
	whole := false
	for ev, err := range events(body) {
		switch {
		case err != nil && !whole:
			return err
		case err != nil || isDone(ev.data):
			return nil
		}
		var head struct {
			Type   string          `json:"type"`
			Object string          `json:"object"`
			Error  json.RawMessage `json:"error"`
		}
		err := json.Unmarshal(ev.data, &head)
		if ev.name == "error" || head.Type == "error" || head.Object == "error" || present(head.Error) {
			return streamError(ev.data)
		}
		var e Event
		if err = cmp.Or(err, json.Unmarshal(ev.data, &e)); err != nil {
			return malformed(err)
		}
		state, err := handle(e)
		if err != nil || state == closed {
			return err
		}
		whole = whole || state == finished
	}
	if !whole {
		return errStopped
	}
	return nil
}

// An event is one server-sent event.
type event struct {
	name string
	data []byte // valid until the next event
}

// events yields the events of a stream, then at most one error. It leaves out an
// event that the end of the stream cut short.
func events(body io.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, maxEventBytes)
		var (
			current event
			stray   []byte // what a server sent in place of events
			started bool
		)
		for lines.Scan() {
			line := workspace.DecodeText(lines.Bytes())
			field, value, _ := bytes.Cut(line, []byte(":"))
			value = bytes.TrimPrefix(value, []byte(" "))
			switch string(field) {
			case "": // a comment, or the blank line that ends an event
				if len(line) > 0 {
					continue
				}
				if len(bytes.TrimSpace(current.data)) > 0 && !yield(current, nil) {
					return
				}
				current = event{data: current.data[:0]}
			case "event":
				current.name = string(value)
			case "error": // how older llama.cpp servers report one
				current.name = "error"
				fallthrough
			case "data":
				started = true
				current.data = append(append(current.data, value...), '\n')
				if len(current.data) > maxEventBytes {
					yield(event{}, errEventSize)
					return
				}
			case "id", "retry":
			default:
				if len(stray) < maxErrorBytes {
					stray = append(append(stray, line...), '\n')
				}
			}
		}
		switch err := lines.Err(); {
		case err != nil:
			yield(event{}, scanError(err))
		case !started && len(stray) > 0:
			yield(event{}, fmt.Errorf("the answer is not an event stream; check base_url and the runner's kind: %s", parseError(stray).message))
		case complete(current.data): // some servers omit the last blank line
			yield(current, nil)
		}
	}
}

// scanError says why the lines of a stream could not be read on.
func scanError(err error) error {
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return errEventSize
	case errors.Is(err, errReplySize):
		return err
	}
	return fmt.Errorf("%w: %w", errStopped, err)
}

// complete reports whether data is a whole event of any API.
func complete(data []byte) bool {
	return isDone(data) || json.Valid(data)
}

func isDone(data []byte) bool {
	return string(bytes.TrimSpace(data)) == "[DONE]"
}

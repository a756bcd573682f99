package stdio

import (
	"bytes"
	"context"
	stdjson "encoding/json" // an independent judge of what we write
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// FuzzFraming feeds a connection any bytes. It must split them as the obvious
// reader does, survive them, and write nothing but whole JSON-RPC responses.
func FuzzFraming(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\r\n\n" + `{"id":"secret\u001b","method":"secret"}`)
	f.Add("\uFEFF" + `[{"id":1,"method":"initialize"},{"method":"notifications/cancelled","params":{"requestId":1}},null]`)
	f.Add(`{"id":1,"result":{}}` + "\n" + `{"id":-,"method":1}` + "\n{\xff")
	f.Fuzz(func(t *testing.T, input string) {
		checkSplitting(t, input)

		var out bytes.Buffer
		echo := func(_ context.Context, call *Call) any { return Success(call.ID, call.Method) }
		conn := New(strings.NewReader(input), &out, hide, echo, slog.New(slog.DiscardHandler))
		defer conn.Close()
		if err := conn.Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		conn.Drain(time.Minute)
		if got, most := bytes.Count(out.Bytes(), []byte("\n")), strings.Count(input, "\n")+1; got > most {
			t.Errorf("%d replies to %d lines", got, most)
		}
		for line := range bytes.Lines(out.Bytes()) {
			if line[0] != '[' {
				line = slices.Concat([]byte("["), line, []byte("]"))
			}
			var replies []struct{ ID, Result, Error stdjson.RawMessage }
			if err := stdjson.Unmarshal(line, &replies); err != nil {
				t.Fatalf("wrote %q: %v", line, err)
			}
			for _, reply := range replies {
				if reply.ID == nil || (reply.Result == nil) == (reply.Error == nil) || bytes.Contains(reply.Result, []byte("secret")) {
					t.Errorf("wrote %q", line)
				}
			}
		}
	})
}

func checkSplitting(t *testing.T, input string) {
	const limit = 32
	lines := newLineReader(iotest.OneByteReader(strings.NewReader(input)), limit)
	for raw := range strings.SplitSeq(input, "\n") {
		want := strings.TrimSpace(strings.TrimPrefix(raw, "\uFEFF"))
		if want == "" && len(raw) <= limit {
			continue
		}
		got, err := lines.next()
		if _, tooLong := errors.AsType[*tooLongError](err); tooLong != (len(raw) > limit) || !tooLong && string(got) != want {
			t.Fatalf("for the line %q, next() = %q, %v", raw, got, err)
		}
	}
	if got, err := lines.next(); !errors.Is(err, io.EOF) {
		t.Fatalf("past the last line, next() = %q, %v", got, err)
	}
}

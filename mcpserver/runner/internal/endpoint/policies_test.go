package endpoint

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"roster/mcpserver/runner/internal/endpoint/chat"
)

func TestTurns(t *testing.T) {
	for _, tt := range []struct {
		runner, agent, want int
		remedy              string
	}{{0, 0, 50, "max_turns"}, {5, 2, 2, "its own file"}, {2, 5, 2, "max_turns"}, {0, 500, 50, "max_turns"}} {
		turns, got := newTurns(tt.runner, tt.agent), 0
		for turns.next() == nil {
			got++
		}
		if err := turns.next(); got != tt.want || !strings.Contains(err.Error(), tt.remedy) {
			t.Errorf("%+v gave %d turns and %v", tt, got, err)
		}
	}
}

func TestRepeats(t *testing.T) {
	r := newRepeats()
	a, b := invocation{"read_file", "a"}, invocation{"read_file", "b"}
	turn := func(call invocation, result string) int {
		r.startTurn()
		return r.worked(call, result)
	}
	got := []int{turn(a, "1"), turn(b, "1"), turn(a, "1"), turn(b, "1"), turn(a, "1"), r.worked(a, "1"), turn(b, "2"), turn(a, "1")}
	r.forget(a)
	if got, want := append(got, turn(a, "1")), []int{0, 0, 1, 1, 2, 2, 0, 1, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRoomAsksForWhatIsNeeded(t *testing.T) {
	r := newRoom(chat.Traits{Context: 4096, MostContext: 131072}, 0)
	got := []int{r.ask(3000), r.ask(12_000), r.ask(3000), r.ask(1_000_000)}
	r.holdTwice(90_000) // a task of 30,000 tokens
	if got, want := append(got, r.ask(90_000)), []int{4096, 8192, 8192, 32768, 65536}; !slices.Equal(got, want) {
		t.Errorf("asked for %v, want %v", got, want)
	}
	if r = newRoom(chat.Traits{Context: 100_000, MostContext: 131072}, 0); r.ask(3000) != 100_000 || r.context != 100_000 {
		t.Errorf("the owner's larger context became %+v", r)
	}
}

func TestRefusedSizeNeverFitsAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		figure := rapid.OneOf(rapid.Just(0), rapid.IntRange(512, 300_000))
		r := newRoom(chat.Traits{Context: figure.Draw(t, "known")}, 0)
		size := rapid.IntRange(100, 1<<20).Draw(t, "size")
		r.refused(size, &chat.OverflowError{Tokens: figure.Draw(t, "tokens"), Context: figure.Draw(t, "context")})
		if r.beside(0) >= size {
			t.Fatalf("%+v has room for %d bytes", r, r.beside(0))
		}
	})
}

func conversation(t *rapid.T) (messages []chat.Message, task int) {
	text := func() string { return strings.Repeat("é", rapid.IntRange(1, 3000).Draw(t, "length")) }
	for run := range rapid.IntRange(1, 3).Draw(t, "runs") {
		if run > 0 {
			messages = append(messages, chat.Message{Role: chat.Assistant, Text: text()})
		}
		task, messages = len(messages), append(messages, chat.Message{Role: chat.User, Text: fmt.Sprint(run, text())})
		for range rapid.IntRange(0, 4).Draw(t, "steps") {
			step := chat.Message{Role: chat.Assistant}
			for i := range rapid.IntRange(1, 3).Draw(t, "calls") {
				step.Calls = append(step.Calls, chat.Call{ID: fmt.Sprint(len(messages), i), Name: "f", Arguments: "{}", Result: "a" + text()})
			}
			messages = append(messages, step)
		}
	}
	return messages, task
}

func TestShorten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		messages, task := conversation(t)
		size, limit := bytesOf(messages...), rapid.IntRange(0, 40_000).Draw(t, "limit")
		s := shorten(messages, task, limit)
		least := bytesOf(messages[task], chat.Message{Text: stepsRemoved})
		switch {
		case bytesOf(messages...) != size:
			t.Fatal("the original changed")
		case size <= limit && !reflect.DeepEqual(s.messages, messages):
			t.Fatal("what fitted was shortened")
		case bytesOf(s.messages...) > max(limit, least):
			t.Fatalf("%d bytes are left", bytesOf(s.messages...))
		case s.messages[s.task].Text != messages[task].Text || s.messages[0].Role != chat.User:
			t.Fatal("the task is lost, or the model speaks first")
		}
		var kept []chat.Call
		for _, m := range s.messages {
			kept = append(kept, m.Calls...)
		}
		if slices.ContainsFunc(kept, func(c chat.Call) bool { return !utf8.ValidString(c.Result) }) {
			t.Fatal("a character was cut in half")
		}
		for _, m := range messages {
			for _, call := range m.Calls {
				if slices.Contains(kept, call) == slices.Contains(s.lost, call) {
					t.Fatalf("call %s is both whole and lost, or neither", call.ID)
				}
			}
		}
	})
}

func TestOldestResultsGoFirst(t *testing.T) {
	step := chat.Message{Role: chat.Assistant, Calls: []chat.Call{{Name: "f", Result: strings.Repeat("line\n", 1000)}}}
	messages := append([]chat.Message{{Role: chat.User, Text: "Task."}}, slices.Repeat([]chat.Message{step}, 6)...)
	var whole []bool
	for _, m := range shorten(messages, 0, 25_000).messages[1:] {
		whole = append(whole, m.Calls[0] == step.Calls[0])
	}
	if want := []bool{false, false, false, true, true, true}; !slices.Equal(whole, want) {
		t.Errorf("the whole results are %v, want %v", whole, want)
	}
}

package stdio

import (
	"reflect"
	"testing"

	"github.com/goccy/go-json"
	"pgregory.net/rapid"
)

func TestFilterSparesOnlyHandles(t *testing.T) {
	tests := []struct{ in, want string }{
		{`{"id":"secret","result":{"id":"secret","nextCursor":"secret"}}`, `{"id":"secret","result":{"id":"***","nextCursor":"secret"}}`},
		{`{"params":{"progressToken":"secret","message":"\u0073ecret"}}`, `{"params":{"progressToken":"secret","message":"***"}}`},
		{`{"result":{"contents":[{"blob":"secret"},{"text":"secret"}]}}`, `{"result":{"contents":[{"blob":"secret"},{"text":"***"}]}}`},
		{`{"result":{"skill":{"blob":"secret","nextCursor":"secret"}}}`, `{"result":{"skill":{"blob":"***","nextCursor":"***"}}}`},
		{`{"error":{"secret":["{\"secret\\",{},"secret"]}}`, `{"error":{"***":["{\"***\\",{},"***"]}}`},
	}
	for _, test := range tests {
		if got := string(FilterJSON([]byte(test.in), hide)); got != test.want {
			t.Errorf("FilterJSON(%s)\n got %s\nwant %s", test.in, got, test.want)
		}
	}
}

// The obvious filter cleans a decoded tree. drawTree returns a tree and that result.
func drawTree(t *rapid.T, depth int) (raw, cleaned any) {
	text := rapid.Custom(func(t *rapid.T) (s string) {
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom([]string{"secret", `"`, `\`, "{", "}", ":", "\n", "<", "é", "\x1b", "😀"}), 0, 6).Draw(t, "pieces") {
			s += piece
		}
		return s
	})
	switch kind := rapid.IntRange(0, min(depth, 3)).Draw(t, "kind"); kind {
	case 0:
		s := text.Draw(t, "text")
		return s, hide(s)
	case 1:
		return 1.5, 1.5
	case 2:
		a, cleanA := drawTree(t, depth-1)
		b, cleanB := drawTree(t, depth-1)
		return []any{a, b}, []any{cleanA, cleanB}
	}
	key := text.Draw(t, "key")
	a, cleanA := drawTree(t, depth-1)
	b, cleanB := drawTree(t, depth-1)
	return map[string]any{key: a, "z": b}, map[string]any{hide(key): cleanA, "z": cleanB}
}

func TestFilterEqualsCleaningTheDecodedMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw, want := drawTree(t, 6)
		encoded, err := json.Marshal(raw)
		if err != nil {
			t.Fatal(err)
		}
		var got any
		if err := json.Unmarshal(FilterJSON(encoded, hide), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("FilterJSON(%s) = %v, %v; want %v", encoded, got, err, want)
		}
	})
}

package security

import (
	"testing"
)

// streamed returns the closed streams of text, cut in two at each place.
func streamed(text string) (streams []*Stream) {
	for cut := range len(text) {
		s := NewFilter().NewStream(StreamOptions{Tools: "grep"})
		s.Write(text[:cut])
		s.Write(text[cut:])
		s.Close()
		streams = append(streams, s)
	}
	return streams
}

func TestBareCallRunsOnlyAsTheWholeTurn(t *testing.T) {
	const call = `{"name": "grep", "arguments": {"pattern": "a"}}`
	for text, runnable := range map[string]bool{
		call:                        true,
		"\n" + call + "\n":          true,
		"<think>Hm.</think>" + call: true,
		call + "\n</tool_call>":     true,
		call + "\n" + call:          true,
		call + "\nis how to ask.":   false,
		call[:len(call)-1]:          false,
	} {
		for _, s := range streamed(text) {
			if calls := s.Calls(); len(calls) == 0 || calls[0].Runnable != runnable {
				t.Fatalf("%q has the calls %+v; want Runnable %t", text, calls, runnable)
			}
		}
	}
}

func TestUnmarkedReasoningIsReported(t *testing.T) {
	for text, want := range map[string]bool{
		"Hm.</think>Yes.": true, "</think>Yes.": true, "Hm.[/THINK]Yes.": true,
		"<think>Hm.</think>Yes.": false, "Strip `</think>` first.": false, "Yes.": false,
	} {
		for _, s := range streamed(text) {
			if s.UnmarkedReasoning() != want {
				t.Fatalf("%q: got %t", text, !want)
			}
		}
	}
}

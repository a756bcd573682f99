package life

import (
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roster/security"
)

var token = "gh" + "p_" + "Zx81Kq0vLm3Tb7Yw2Nc5Rd9Hf4Js6Ag1Ue0P"

func newSink() *sink {
	return &sink{Run: &Run{filter: security.NewFilter(), Copy: "/state/copy/my shop", Original: "/my shop"}}
}

func TestTurnsAreApartByOneBlankLine(t *testing.T) {
	out := newSink()
	for _, turn := range []struct{ raw, text string }{
		{"<think>plan</think>\n\nOne.", "One."}, {"", ""}, {" \n", ""}, {"Two.\n", "Two.\n"}, {"\n    three\n\n", "    three\n\n"}, {"Four.", "Four."},
	} {
		out.Text(turn.raw)
		if got := out.EndTurn().Text; got != turn.text {
			t.Errorf("turn %q has text %q, want %q", turn.raw, got, turn.text)
		}
	}
	if got, want := out.text(), "One.\n\nTwo.\n\n    three\n\nFour."; got != want {
		t.Errorf("output = %q, want %q", got, want)
	}
}

func TestTheOutputNamesTheUsersFolderAndNotItsCopy(t *testing.T) {
	out := newSink()
	for _, r := range "See /state/copy/my shop/a.go:2, in /state/copy/my shop and not /state/copy" {
		out.Text(string(r))
	}
	if got, want := out.EndTurn().Text, "See /my shop/a.go:2, in /my shop and not /state/copy"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOutputDoesNotDependOnChunking(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "\r\n", " ", "\t", "word", "é", "<think>", "<think>a</think>", "\x1b[1m", token, strings.Repeat(" ", 300), "/state/copy", "/my shop"})
	rapid.Check(t, func(t *rapid.T) {
		whole, chunked := newSink(), newSink()
		for _, pieces := range rapid.SliceOfN(rapid.SliceOfN(piece, 0, 8), 1, 4).Draw(t, "turns") {
			turn := strings.Join(pieces, "")
			whole.Text(turn)
			for turn != "" {
				n := rapid.IntRange(1, len(turn)).Draw(t, "chunk")
				chunked.Text(turn[:n])
				turn = turn[n:]
			}
			whole.EndTurn()
			chunked.EndTurn()
		}
		if whole.text() != chunked.text() {
			t.Fatalf("whole: %q\nchunked: %q", whole.text(), chunked.text())
		}
	})
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a default: flags on the command line are parsed later
	os.Exit(m.Run())
}

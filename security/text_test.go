package security

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestControlsInCatalogTextAreReplaced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.OneOf(rapid.Int32Range(0, 0xAC), rapid.RuneFrom([]rune("\r\n")))).Draw(t, "text")
		want := strings.Map(func(r rune) rune {
			if r < ' ' && r != '\t' && r != '\n' || 0x7F <= r && r <= 0x9F {
				return '\uFFFD'
			}
			return r
		}, strings.ReplaceAll(text, "\r\n", "\n"))
		if got := Sanitize(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if got := HasControl(text); got != strings.Contains(want, "\uFFFD") {
			t.Fatalf("HasControl = %v", got)
		}
	})
}

func TestHiddenCharacters(t *testing.T) {
	for _, text := range []string{
		"👩\u200d💻", "👩🏽\u200d🚀", "❤\ufe0f\u200d🔥", "🏳\ufe0f\u200d🌈", "⚠\ufe0f", "↔\ufe0e", "1\ufe0f\u20e3", "©\ufe0f",
		"می\u200cخواهم", "क्\u200dष", "क्\u200cष", "ශ්\u200dරී", "ന്\u200d ", "葛\U000E0100", "∩\ufe00",
		"שלום\u200e (a)", "a \u200fשלום", "\u0600١٢", "a\u00a0b",
	} {
		if got := runSplit(t, NewFilter(), StreamOptions{}, text).text; got != text || Sanitize(text) != text {
			t.Errorf("%+q became %+q", text, got)
		}
	}
	for in, want := range map[string]string{
		"\ufeffa\u200bb\u2060c\u00add\u034fe\u180ef\u3164g\ufff9": "abcdefg",
		"a\u202eb\u202c\u2066c\u2069":                             "abc",
		"hi\U000E0001\U000E0069\U000E007F":                        "hi",
		"🏴\U000E0067\U000E0062\U000E007F":                         "🏴",
		"a\u200db\u200cc\ufe0fd\u200ee\U000E0100f1\ufe0f2":        "abcdef12",
		"😀\ufe0f\ufe0e\ufe01\U000E0100":                           "😀\ufe0f",
		"👩\u200d\u200d💻\u200d":                                    "👩\u200d💻",
		"می\u200c\u200c\u200dخ":                                   "می\u200cخ",
		"ש\u200f\u200e\u200fש":                                    "ש\u200fש",
		"a\u2028b\u2029c":                                         "a\nb\nc",
		"a\xffb\xe2\x80":                                          "a\ufffdb\ufffd\ufffd",
	} {
		if got := runSplit(t, NewFilter(), StreamOptions{}, in).text; got != want || Sanitize(in) != want {
			t.Errorf("%+q streams as %+q and sanitizes to %+q, want %+q", in, got, Sanitize(in), want)
		}
	}
}

func TestEscapesAreRemoved(t *testing.T) {
	escapes := rapid.StringMatching(`\x1b\[[0-9;?>]{0,9}[ -/]?[@-~]|\x1b[\]PX^_][ -~✅]{0,20}(\a|\x1b\\|\x{9c})|\x1b[ -/]{1,2}[0-~]|\x1b[0-9=>cDEM]|[\x00-\x08\x7f]`)
	rapid.Check(t, func(t *rapid.T) {
		var text, want string
		for _, word := range rapid.SliceOf(rapid.StringMatching(`[ -~é✅\n]{0,5}`)).Draw(t, "words") {
			text += escapes.Draw(t, "escape") + word
			want += word
		}
		if got := StripEscapes(text); got != want {
			t.Fatalf("%q gave %q, want %q", text, got, want)
		}
	})
}

func TestMalformedEscapesAndLineEnds(t *testing.T) {
	for in, want := range map[string]string{
		"a\x1b]0;never ended\nb":      "a\nb",
		"a\x1b]0;t\x1b[31mb":          "ab",
		"a\x1b[31":                    "a",
		"a\x1bé":                      "aé",
		"a\x1b\x1b[0m[2Jb":            "a[2Jb",
		"a\xe2\x1b[2Jb":               "a\ufffdb",
		"a\u009b2Jb\u009d0;t\u009cc":  "abc",
		"â€\u009d is mis-decoded":     "â€ is mis-decoded",
		"10%\r50%\r\ndone\r\x1b[0m\n": "10%\n50%\ndone\n",
	} {
		if got := runSplit(t, NewFilter(), StreamOptions{}, in).text; got != want || StripEscapes(in) != want {
			t.Errorf("%q gave %q, want %q", in, got, want)
		}
	}
}

func TestTheFastPathsEqualRuneByRune(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.ToValidUTF8(rapid.OneOf(rapid.String(), texts(proseParts)).Draw(t, "text"), "?")
		var slow textFilter
		for _, r := range text {
			slow.step(r, string(r))
		}
		slow.settle(0)
		if got := StripEscapes(text); got != string(slow.out) || isPlain(text) != (got == text) {
			t.Fatalf("%+q gave %+q, want %+q; isPlain = %v", text, got, slow.out, isPlain(text))
		}
		if once := Sanitize(text); Sanitize(once) != once || !isPlain(once) {
			t.Fatalf("%+q sanitizes to %+q, which is not clean", text, once)
		}
	})
}

package security

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/goccy/go-json"
	"pgregory.net/rapid"
)

var (
	knownSecrets = []string{"correct horse\nbattery", "p@ss/w<rd&9", "秘密の合言葉"}
	knownFilter  = NewFilter(knownSecrets...)

	proseParts = []string{
		" ", " ", "\n", "\n", "\n\n", "word", "Done.", "a", "1", ",", ".", "?", "(", ")", "\"", "'", "\\", "\\n", "-", "_", "/", "=", ":", "@", ";",
		"é", "日本", "。", "👩", "💻", "❤", "می", "ש", "\u200d", "\u200c", "\ufe0f", "\u20e3", "\u200f", "\u200b", "\U000E0041", "\u2028",
		"\r", "\r\n", "\t", "\x00", "\a", "\x1b", "\x1b[31m", "\x1b[0m", "\x1b[", "\x1b]0;t", "\x1b\\", "\u009b", "\xff", "\xe2\x80",
	}
	secretParts = []string{
		githubToken, githubToken[:20], githubToken[20:], "sk-", "ant-", "SG.", "AKIA", "eyJ", "8Q~", Redacted,
		random(2, upperChars, 16), random(3, alnumChars, 24), random(4, base64Chars, 44), random(5, hexChars, 64),
		"password", "password=", "api_key: ", "token", " = \"", "=>", "Bearer", "Bearer ", "Basic ", "https://", "me:hunter22@", "sha256-", ";base64,",
		armor("BEGIN", "RSA PRIVATE KEY"), armor("END", "RSA PRIVATE KEY"), "-----", "BEGIN ",
		"mysql ", "curl ", "login ", "-u ", " -p", "--password", "--password ", "hunter22", "swordfish", "me:", "$", "{", "<", "`", "\\\n", "machine a.b ", "password ",
		"<password>", "</password>", " a=\"", ">", "\" value=", "<![CDATA[", "]]>", "Cookie: ", "--cookie ", "sid=", "; ",
		knownSecrets[0], "correct horse", "\nbattery", knownSecrets[1], knownSecrets[2],
	}
	markupParts = []string{
		" ", "\n", "\n\n", "word", "x", "<", ">", "[", "]", "{", "}", "\"", "\\", "`", "``", "```", "\n```\n", "~~~", "- ", "> ", "  ", "1. ", "(", ")", ";",
		"<function=f>", "</function>", "<parameter=k>", "</parameter>", "<parameter>", "<tool_call>", "</tool_call>", "<invoke name=\"f\">", "</invoke>",
		"<think>", "</think>", "<func", "tion=f>", "</", "think>", "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>", `{"name":"f","arguments":{"a":1}}`,
		"[TOOL_CALLS]", "[ARGS]", "<|tool_call>", "<tool_call|>", `<|"|>`, "<|start|>", "assistant", "<|channel|>", "analysis", "final", " to=f", "<|message|>",
		"<|end|>", "<|open|>", "<|close|>", "<|sep|>", "call", m3, "<｜tool▁sep｜>", "<｜DSML｜", "invoke name=\"f\">", qwenCall,
		" and ", " the ", " word ", ".", "日", "<|im_end|>", "<|im_start|>", "<|any|>", "<reasoning>", "</reasoning>", "<output>", "</output>", "<s>", "</s>", "<answer>", "</answer>", "<tool_response>", "</tool_response>",
		"[Calling tool: f", " with arguments: ", "<parameter name=\"k\">", "<read a/>", `{"name":"grep","arguments":{}}`,
	}
)

// texts generates texts made of parts from one or more of the lists.
func texts(lists ...[]string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		// A few parts used often meet each other more than many used once.
		parts := rapid.SliceOfN(rapid.SampledFrom(slices.Concat(lists...)), 2, 12).Draw(t, "parts")
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 30).Draw(t, "text"), "")
	})
}

var sgr = regexp.MustCompile("\x1b\\[[0-9;:]*m")

// checkStream checks all that a stream promises about any text.
func checkStream(t rapid.TB, text string, size int) {
	t.Helper()
	whole := run(knownFilter, StreamOptions{}, text)
	for _, options := range []StreamOptions{{}, {HoldTurn: true}, {KeepColor: true}} {
		want := run(knownFilter, options, text)
		for _, size := range []int{1, size} {
			if got := run(knownFilter, options, chunksOf(text, size)...); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q in chunks of %d with %+v:\n got %#v\nwant %#v", text, size, options, got, want)
			}
		}
		if plain := sgr.ReplaceAllString(want.text, ""); options.KeepColor && plain != whole.text {
			t.Fatalf("%q: with colors taken out %q, without colors %q", text, plain, whole.text)
		}
	}
	if !utf8.ValidString(whole.text) || HasControl(whole.text) {
		t.Fatalf("%q gave %q", text, whole.text)
	}
	if len(whole.notes)+len(whole.calls) == 0 && whole.text != knownFilter.Clean(text) {
		t.Fatalf("%q gave %q, with no note", text, whole.text)
	}
	if again := knownFilter.Clean(whole.text); again != whole.text {
		t.Fatalf("%q gave %q, which Clean makes %q", text, whole.text, again)
	}
	s := knownFilter.NewStream(StreamOptions{})
	for _, chunk := range chunksOf(text, size) {
		if delta := s.Write(chunk); knownFilter.Clean(delta) != delta {
			t.Fatalf("%q: Clean changes the delta %q", text, delta)
		}
	}
}

func TestAnyChunkingGivesTheSameOutput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(texts(markupParts), texts(proseParts, secretParts), texts(proseParts, secretParts, markupParts)).Draw(t, "text")
		checkStream(t, text, rapid.IntRange(2, 20).Draw(t, "size"))
	})
}

// Random parts seldom make a whole command, so this starts from one and spoils it.
func TestDamagedCommandsStreamAsTheyClean(t *testing.T) {
	places := append([]string{"Cookie: a=\"1\"; sid=§; b=§", "--cookie 'sid=§'", "curl -b 'a=1; sid=§' u", `key="password" value="§"`}, slices.Concat(passwordPlaces, doubtfulPlaces, generatedPlaces)...)
	part := rapid.SampledFrom(slices.Concat(proseParts, secretParts, places))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(places).Draw(t, "place")
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			at := len(text) - rapid.IntRange(0, len(text)).Draw(t, "at")
			text = text[:at] + part.Draw(t, "part") + text[min(len(text), at+rapid.IntRange(0, 2).Draw(t, "removed")):]
		}
		text = strings.ReplaceAll(text, "§", rapid.SampledFrom([]string{"hunter22", "swordfish", "a1日本example", "a b1", random(1, alnumChars, 14)}).Draw(t, "password"))
		checkStream(t, text, 7)
		checkClean(t, text)
	})
}

func TestAStreamWithoutMarkupEqualsClean(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := texts(proseParts, secretParts).Draw(t, "text")
		if got, want := run(knownFilter, StreamOptions{}, chunksOf(text, 1)...).text, knownFilter.Clean(text); got != want {
			t.Fatalf("%q streams as %q and cleans to %q", text, got, want)
		}
	})
}

func TestCleaningOutputTwiceChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := texts(markupParts).Draw(t, "text")
		once := knownFilter.CleanOutput(text)
		if twice := knownFilter.CleanOutput(once); twice != once {
			t.Fatalf("%q gave %q and then %q", text, once, twice)
		}
	})
}

func TestASplitSecretDoesNotLeak(t *testing.T) {
	for _, secret := range []string{githubToken, "sk-" + "ant-api03-abcdef1234567890", knownSecrets[1]} {
		for _, wedge := range []string{"", "\x1b[31m", "\x1b]0;title\a", "\u200b", "\u200d", "\ufe0f", "\x00", "<think>x</think>", qwenCall, "</tool_call>"} {
			for i := range len(secret) {
				text := "Use " + secret[:i] + wedge + secret[i:] + " now"
				for _, size := range []int{1, 7, len(text)} {
					got := run(knownFilter, StreamOptions{KeepColor: true}, chunksOf(text, size)...).text
					if sgr.ReplaceAllString(got, "") != "Use "+Redacted+" now" {
						t.Fatalf("%q in chunks of %d gave %q", text, size, got)
					}
				}
			}
		}
	}
}

func TestATokenJoinedToAWordDoesNotLeak(t *testing.T) {
	for _, secret := range []string{githubToken, "AKIA" + random(1, upperChars, 16), "sk-" + "proj-" + random(1, alnumChars, 24)} {
		for _, wedge := range []string{"\x1b[1m", "\u200b", "<think>x</think>"} {
			if got := runSplit(t, NewFilter(), StreamOptions{}, "key"+wedge+secret).text; got != "key"+Redacted {
				t.Errorf("%q gave %q", "key"+wedge+secret, got)
			}
		}
	}
}

func TestProseIsHeldBackByAWordAtMost(t *testing.T) {
	for in, want := range map[string]string{
		"The quick bro":             "The quick ",
		"The quick ":                "The quick ",
		"Working...":                "Working...",
		"a line\n":                  "a line\n",
		"if a < b and xs[i] > ":     "if a < b and xs[i] > ",
		"a stray ` and more ":       "a stray ` and more ",
		"你好，世界":                     "你好，世",
		"你好。":                       "你好。",
		"the key is here ":          "the key is here ",
		"<think>x</think>So then ":  "So then ",
		qwenCall + " and then ":     " and then ",
		"[TOOL_CALLS]f[ARGS]{} so ": " so ",
		"a " + githubToken + " b ":  "a " + Redacted + " b ",
	} {
		s := NewFilter().NewStream(StreamOptions{})
		got := ""
		for _, chunk := range chunksOf(in, 1) {
			got += s.Write(chunk)
		}
		if got != want {
			t.Errorf("after %q, %q has come out, want %q", in, got, want)
		}
	}
}

func TestKeepColor(t *testing.T) {
	for in, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m plain":                    "\x1b[1;31mred\x1b[0m plain",
		"\x1b[38;5;8mgray\x1b[m\x1b[2J\x1b]0;t\a":       "\x1b[38;5;8mgray\x1b[m",
		"\x1b[1;8mconcealed \x1b[>4;2mprivate":          "concealed private",
		"\x1b[32m" + githubToken + "\x1b[0m \x1b[1mend": "\x1b[32m" + Redacted + "\x1b[0m \x1b[1mend",
		"\x1b[2ma<think>b\x1b[0m</think>c":              "\x1b[2ma\x1b[0mc",
	} {
		if got := runSplit(t, NewFilter(), StreamOptions{KeepColor: true}, in).text; got != want {
			t.Errorf("%q gave %q, want %q", in, got, want)
		}
	}
}

func TestVeryLongWords(t *testing.T) {
	const size = 1 << 20
	for _, test := range []struct{ name, word, want string }{
		{"letters", strings.Repeat("x", size), strings.Repeat("x", size)},
		{"base64", random(1, base64Chars, size), Redacted},
		{"token", githubToken + random(1, hexChars, size), Redacted},
		{"tokens", strings.Repeat(githubToken+",", size/40), strings.Repeat(Redacted+",", size/40)},
	} {
		for _, chunk := range []int{61, 4096, 2 * size} {
			s := NewFilter().NewStream(StreamOptions{})
			var got strings.Builder
			for _, piece := range chunksOf("a "+test.word+" b", chunk) {
				got.WriteString(s.Write(piece))
				if held := s.redactor.held.Len(); held > maxHeld {
					t.Fatalf("%s: %d bytes are held", test.name, held)
				}
			}
			if got.WriteString(s.Close()); got.String() != "a "+test.want+" b" {
				t.Errorf("%s in chunks of %d: got %d bytes, %.60q", test.name, chunk, got.Len(), got.String())
			}
		}
	}
}

// floods are inputs that would make a filter that rescans quadratic, when repeated.
var floods = map[string]string{
	"angles":            "<",
	"backticks":         "`",
	"spans":             "`a",
	"function openers":  "<function=a>",
	"wrappers":          "<tool_call>",
	"mentions":          "x <think> b ",
	"open results":      "<tool_response>a\n\n",
	"open elements":     "<tool_calls><a>\n\n",
	"narrated calls":    "[Calling tool: a {",
	"mentioned calls":   "a <tool_call> and ",
	"orphan values":     "<parameter=b>c\n\n",
	"mentioned pairs":   "x <think> b\n\nc </think> ",
	"open values":       "<function=a><parameter=b>",
	"unclosed values":   "<function=a><parameter=b>c</function>",
	"open strings":      `<tool_call>{"a":"\"</tool_call>`,
	"stray backticks":   "x ` </think> `` <think> `` ",
	"seams":             "<a</function>",
	"blanks":            "<tool_call>" + strings.Repeat(" ", 2000),
	"labels":            "token=",
	"commands":          "curl -u ",
	"flags":             "--password ",
	"cookies":           "cookie:a=",
	"logins":            "login a ",
	"attributes":        `password a="`,
	"schemes":           "Bearer ",
	"prefixes":          "sk-eyJ",
	"key headers":       armor("BEGIN", "PRIVATE KEY") + "\n" + strings.Repeat("a b\n", 5000),
	"URLs":              "://a:",
	"unfinished escape": "\x1b[1",
}

// The filters count the bytes that they look at, so this needs no clock.
func TestWorkIsLinear(t *testing.T) {
	check := func(name string, size, chunkSize int) {
		s := NewFilter().NewStream(StreamOptions{})
		for _, chunk := range chunksOf(strings.Repeat(floods[name], size/len(floods[name])), chunkSize) {
			s.Write(chunk)
		}
		s.Close()
		if got := float64(s.markup.Steps+max(0, s.redactor.steps-maxCredit)) / float64(size); got > creditPerByte+12 {
			t.Errorf("%s: %.1f steps for each of %d bytes", name, got, size)
		}
	}
	for name := range floods {
		check(name, 32<<10, 5)
		check(name, 128<<10, 5)
	}
	// This size is past every limit on what is held.
	for _, name := range []string{"angles", "backticks", "open values"} {
		check(name, 8<<20, 4096)
	}
}

func FuzzStream(f *testing.F) {
	for _, parts := range [][]string{proseParts, secretParts, markupParts} {
		for group := range slices.Chunk(parts, 6) {
			f.Add(strings.Join(group, ""), uint8(3))
		}
	}
	for _, d := range dialects {
		f.Add("Hi `a` "+d.text+" done", uint8(7))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if len(text) > keptHeld {
			t.Skip("a word this long may be cut")
		}
		checkStream(t, text, int(size)+1)
		checkClean(t, text)
	})
}

func FuzzTaggedCalls(f *testing.F) {
	for _, d := range dialects {
		f.Add(d.text, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		calls := run(NewFilter(), StreamOptions{}, text).calls
		if split := run(NewFilter(), StreamOptions{}, chunksOf(text, int(size)+1)...).calls; !reflect.DeepEqual(split, calls) {
			t.Fatalf("whole: %+v, in chunks: %+v", calls, split)
		}
		for _, call := range calls {
			if call.Runnable && (call.Name == "" || call.JSON != "" && (call.Params != nil || !json.Valid([]byte(call.JSON)))) {
				t.Fatalf("runnable: %+v", call)
			}
		}

		fence := strings.Repeat("~", strings.Count(text, "~")+3) + "\n"
		if len(fence) < 90 {
			if quoted := run(NewFilter(), StreamOptions{}, fence+text).calls; quoted != nil {
				t.Fatalf("in a fence: %+v", quoted)
			}
		}

		// Any text arrives unchanged as an argument: in JSON always, in tags if it has no markup.
		encoded, err := json.Marshal(text)
		if err != nil {
			t.Fatal(err)
		}
		arguments := `{"s":` + string(encoded) + `}`
		sent := `<tool_call>{"name":"f","arguments":` + arguments + `}</tool_call>`
		want := []TaggedCall{{Name: "f", JSON: arguments, Runnable: true}}
		if !strings.ContainsAny(text, "<\x1b") && !HasControl(text) {
			sent += "<function=f><parameter=s>\n" + text + "\n</parameter></function>"
			want = append(want, TaggedCall{Name: "f", Params: []Param{{"s", text}}, Runnable: true})
		}
		if got := run(NewFilter(), StreamOptions{}, sent); !HasControl(sent) && (got.text != "" || !reflect.DeepEqual(got.calls, want)) {
			t.Fatalf("%q gave %#v", sent, got)
		}
	})
}

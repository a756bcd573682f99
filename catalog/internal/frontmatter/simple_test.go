package frontmatter

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func sameFields(a, b Fields) bool {
	return slices.EqualFunc(a, b, func(a, b Field) bool { return a.Key == b.Key && sameValue(a.Value, b.Value) })
}

func sameValue(a, b Value) bool {
	return a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, sameValue) && sameFields(a.Fields, b.Fields)
}

func checkAgainstLibrary(t rapid.TB, text string, simple Fields) {
	library, err := parseYAML(text)
	if errors.Is(err, ErrTooComplex) { // the library has tighter limits
		return
	}
	if err != nil || !sameFields(simple, library) {
		t.Fatalf("%q\n simple: %q\nlibrary: %q, %v", text, show(simple), show(library), err)
	}
}

func TestSimpleEqualsTheLibraryOnShortValues(t *testing.T) {
	const classes = "a1 :#-'\"\\[],|>\né"
	accepted := 0
	var try func(value string, room int)
	try = func(value string, room int) {
		if fields, ok := parseSimple("k: " + value + "\n"); ok {
			accepted++
			checkAgainstLibrary(t, "k: "+value+"\n", fields)
		}
		for _, c := range classes {
			if room > 0 {
				try(value+string(c), room-1)
			}
		}
	}
	if try("", 4); accepted < 1000 {
		t.Errorf("the simple reader took only %d", accepted)
	}
}

func TestSimpleEqualsTheLibraryOnHeaders(t *testing.T) {
	values := []string{"", "", "word", "two words ", "1.0", "0x1F", "true", "null", "a:b", "a#b", "é", `"q\n\"q"`, "'it''s'", "[a, 'b c']", "[]", "|", "|-", ">", ">-"}
	line := rapid.Custom(func(t *rapid.T) string {
		indent := rapid.SampledFrom([]string{"", "", "", "  ", "  ", "    "}).Draw(t, "indent")
		start := rapid.SampledFrom([]string{"a: ", "b: ", "c-d: ", "E_1: ", "true: ", "- ", "- ", "", "# "}).Draw(t, "start")
		return indent + start + rapid.SampledFrom(values).Draw(t, "value") + "\n"
	})
	accepted := 0
	rapid.Check(t, func(t *rapid.T) {
		text := "k: " + rapid.SampledFrom(values).Draw(t, "first") + "\n" + strings.Join(rapid.SliceOfN(line, 1, 5).Draw(t, "lines"), "")
		if fields, ok := parseSimple(text); ok {
			accepted++
			checkAgainstLibrary(t, text, fields)
		}
	})
	if accepted < 256 {
		t.Errorf("the simple reader took only %d", accepted)
	}
}

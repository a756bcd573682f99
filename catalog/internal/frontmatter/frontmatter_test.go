package frontmatter

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"roster/catalog/internal/problem"
)

var splits = map[string]struct{ text, header, body string }{
	"plain":                   {"---\na: b\n---\nbody\n", "a: b\n", "body\n"},
	"CRLF":                    {"---\r\na: b\r\n---\r\nbody", "a: b\r\n", "body"},
	"spaces after a fence":    {"--- \na: b\n---\t\nbody", "a: b\n", "body"},
	"a rule in the body":      {"---\na: b\n---\nx\n---\ny", "a: b\n", "x\n---\ny"},
	"dashes in the header":    {"---\na: |\n  # ---\n  ---\n---\nbody", "a: |\n  # ---\n  ---\n", "body"},
	"a comment above":         {"\n<!-- licence -->\n---\na: b\n---\nbody", "a: b\n", "body"},
	"empty":                   {"---\n---\nbody", "", "body"},
	"no body":                 {"---\na: b\n---", "a: b\n", ""},
	"a mistyped first line":   {"---\nname ledger\ntools: Read\n---\nbody", "name ledger\ntools: Read\n", "body"},
	"none":                    {"# Title\n", "", "# Title\n"},
	"prose between two rules": {"---\nSome prose: more\n---\n", "", "---\nSome prose: more\n---\n"},
}

func TestSplit(t *testing.T) {
	for name, test := range splits {
		if doc := Split([]byte(test.text)); string(doc.Header) != test.header || string(doc.Body) != test.body || doc.Err != nil {
			t.Errorf("%s: got header %q and body %q", name, doc.Header, doc.Body)
		}
	}
	if doc := Split([]byte("\n---\nname: a\nbody")); doc.Err == nil || doc.LinesAbove != 2 {
		t.Errorf("without a closing line: %+v", doc)
	}
}

// show writes fields on one line, apart by semicolons.
func show(fields Fields) string {
	var parts []string
	for _, f := range fields {
		parts = append(parts, f.Key+"="+f.Value.String())
	}
	return strings.Join(parts, "; ")
}

var headers = map[string]struct {
	text, want  string
	mistakeLine int
}{
	"scalars stay text": {"a: 1.0\nb: yes\nc: ~\n", "a=1.0; b=yes; c=", 0},
	"lists and maps":    {"a: [x, 'y']\nb:\n- z\nc: {d: e}\n", "a=x, y; b=z; c=d: e", 0},
	"a folded block":    {"a: >-\n  x\n  y\nb: c\n", "a=x y; b=c", 0},
	"anchors":           {"a: &x {tools: Read}\n<<: *x\n", "a=tools: Read; tools=Read", 0},
	"an unquoted colon": {"name: a\ndescription: Use when: totals differ\ntools: [Read]\n", "name=a; description=Use when: totals differ; tools=Read", 2},
	"a bare star":       {"name: a\ntools: *\n", "name=a; tools=*", 2},
	"a repeated key":    {"tools: Read\ntools: Write\n", "tools=Read; tools=Write", 2},
	"unindented lines": {"description: For example: this\nuser: \"check\"\nIt checks.\nmodel: m\n",
		"description=For example: this\nuser: \"check\"\nIt checks.; model=m", 1},
	"a # in a description": {"description: Tells the #harbour room # now\nmodel: m # best\n", "description=Tells the #harbour room # now; model=m", 1},
	"a # on its next line": {"description: Counts\n  the # of rows\n# note\nmodel: m\n", "description=Counts the # of rows; model=m", 1},
	"a comment after it":   {"description: Counts rows # to do\n", "description=Counts rows", 0},
	"a # as a word": {"description: Press # to go on.\nwhen_to_use: Lines start with # here\ncompatibility: Any ## headings\n",
		"description=Press # to go on.; when_to_use=Lines start with # here; compatibility=Any ## headings", 1},
	"a # in a name":            {"name: Reviewer #2\n", "name=Reviewer #2", 1},
	"comments after text":      {"name: a #old\ndescription: Counts rows. # keep this short.\n", "name=a; description=Counts rows.", 0},
	"prose in a block":         {"description: |\n  Tools: a hammer\n  - tools: nails\n", "description=Tools: a hammer\n- tools: nails\n", 0},
	"a # in quotes":            {"description: \"The #1\" #x\n", "description=The #1", 0},
	"a wrongly indented limit": {"description: a: b\n  tools: Read\n", "description=a: b; tools=Read", 1},
}

func TestParse(t *testing.T) {
	for name, test := range headers {
		h, err := Parse([]byte(test.text))
		if got := show(h.Fields); err != nil || got != test.want || cmp.Or(h.Mistake, &problem.Error{}).Line != test.mistakeLine || (h.Mistake == nil) != (test.mistakeLine == 0) {
			t.Errorf("%s: got %q, %v, with the mistake %#v", name, got, err, h.Mistake)
		}
	}
}

func TestHostileHeadersAreRefused(t *testing.T) {
	aliases := "a0: &a0 [x, x]\n"
	indented := ""
	for i := 1; i < 40; i++ {
		indented += strings.Repeat(" ", i-1) + "a:\n"
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for name, text := range map[string]string{
		"aliases":  aliases,
		"indented": indented,
		"brackets": "a: " + strings.Repeat("[", 1000),
		"dashes":   "a:\n" + strings.Repeat("- ", 1000) + "x",
		"lines":    strings.Repeat("a: b\n", maxLines+1),
		"items":    "a: [" + strings.Repeat("x,", maxTokens) + "]",
		"bytes":    "a: b: " + strings.Repeat("x", maxBytes),
	} {
		if _, err := Parse([]byte(text)); !errors.Is(err, ErrTooComplex) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzFrontMatter(f *testing.F) {
	for _, test := range splits {
		f.Add([]byte(test.text))
	}
	for _, test := range headers {
		f.Add([]byte("---\n" + test.text + "---\nbody"))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		doc := Split(text)
		if doc.Displaced == nil && !bytes.HasSuffix(text, doc.Body) || !doc.HasHeader && len(doc.Body) != len(text) {
			t.Fatalf("the body is %q", doc.Body)
		}
		h, err := Parse(doc.Header)
		if err != nil {
			if !errors.Is(err, ErrTooComplex) {
				t.Fatal(err)
			}
			return
		}
		if h.Mistake != nil && bytes.Contains(doc.Header, []byte("\ntools: ")) && !h.Fields.Has("tools") {
			t.Fatalf("recovery lost the tools: %s", show(h.Fields))
		}
	})
}

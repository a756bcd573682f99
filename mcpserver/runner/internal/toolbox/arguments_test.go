package toolbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/goccy/go-json"
)

func TestArgumentsAsModelsWriteThem(t *testing.T) {
	f := newFixture(t, files{"a": "one\ntwo\nthree\n"})
	for _, given := range []string{
		`{"path":"a","offset":3}`,
		`{"path":" a\n","offset":" 3 "}`,
		`{"path":"a","offset":3.0,"limit":null,"pages":null}`,
		`{"file_path":"a","start_line":3}`,
		`{"filePath":"a","Offset":"3","explanation":"To see it."}`,
		`{"path":"a","file":"a","offset":3,}`,
		`"{\"path\":\"a\",\"offset\":3}"`,
		`{"arguments":"{\"path\":\"a\",\"offset\":3}"}`,
		`{"name":"read_file","parameters":{"path":"a","offset":3}}`,
	} {
		if r := f.Run(t.Context(), "read_file", given); r.Text != "3│three\n" || r.Arguments != `{"offset":3,"path":"a"}` {
			t.Errorf("%s gave %q with %s", given, r.Text, r.Arguments)
		}
	}
	if r := f.Run(t.Context(), "read_file", `{"path":"a","line_start":2,"line_end":2}`); !strings.HasPrefix(r.Text, "2│two\n[") {
		t.Errorf("a range gave %q", r.Text)
	}
	r := f.Run(t.Context(), "edit_file", "{\n\"file_path\": \"a\", \"old_string\": \"one\ntwo\", \"new_string\": \"\\\"1\\\\\n\t2\", \"replace_all\": false\n}")
	if want := "\"1\\\n\t2\nthree\n"; f.content("a") != want {
		t.Errorf("raw line breaks gave %q (%s), want %q", f.content("a"), r.Text, want)
	}
	f.want(`Wrote 7 bytes to b.`, "write_file", "filename", "b", "file_text", `{"a":1}`)
	f.want("Moved b to c.", "move_file", "source", "b", "destination", "c")
	if f.call("edit_file", "path", "c", "from", "1", "to", "2"); f.content("c") != `{"a":2}` {
		t.Errorf("from and to gave %q", f.content("c"))
	}
}

func TestBadArguments(t *testing.T) {
	f := newFixture(t, files{"a": "one"})
	for given, want := range map[string]string{
		``:                            "path is required",
		`{"path":null}`:               "path is required",
		`{"path":"a"`:                 "not one complete JSON object",
		`{"path":"a"}{"path":"a"}`:    "not one complete JSON object",
		`["a"]`:                       "not one complete JSON object",
		`"a"`:                         "not one complete JSON object",
		`{"where":"a"}`:               `unknown argument "where"; the arguments are path, offset, limit`,
		`{"path":"a","file":"b"}`:     `unknown argument "file"`,
		`{"path":["a"]}`:              "must be a string",
		`{"path":"a","offset":"two"}`: "must be a whole number",
		`{"path":"a","offset":1e99}`:  "must be a whole number",
	} {
		r := f.Run(t.Context(), "read_file", given)
		if !errors.Is(r.Err, ErrBadCall) || !strings.Contains(r.Text, want) || !json.Valid([]byte(r.Arguments)) {
			t.Errorf("%s gave %q with %s, want %q with valid JSON", given, r.Text, r.Arguments, want)
		}
	}
	f.refused("the tools are read_file, list_dir", "bash", "command", "ls")
	f.refused("content is required", "write_file", "path", "a")
	f.refused("must be true or false", "grep", "pattern", "a", "ignore_case", "maybe")
	f.refused(`unknown argument "replace_all"`, "edit_file", "path", "a", "old_text", "o", "new_text", "0", "replace_all", "true")
}

func TestAnAddedTool(t *testing.T) {
	f := newFixture(t, nil, func(o *Options) { o.Edit, o.OwnFileTools = false, true })
	if len(f.Offered()) != 0 {
		t.Errorf("offered %+v before anything was added", f.Offered())
	}
	echo := Tool{
		Name:   "echo",
		Schema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"},"n":{"type":"integer"},"tags":{"type":"array"},"on":{"type":"boolean"}}}`),
		Call:   func(_ context.Context, arguments json.RawMessage) (string, error) { return string(arguments), nil },
	}
	must(t, f.Add(echo))
	if f.Add(echo) == nil {
		t.Error("a name was taken twice")
	}
	f.want(`{"description":"x","n":2,"on":true,"tags":["a"],"text":"7"}`, "echo", "n", "2", "tags", `["a"]`, "on", "True", "text", "7", "description", "x")

	f.SetPageBytes(1000)
	long := strings.Repeat("é ", 330) + secret + strings.Repeat(" é", 999)
	var got string
	for text := f.call("echo", "text", long).Text; ; text = f.call("read_more", "result", "1", "from", fmt.Sprint(len(got))).Text {
		page, remark, more := strings.Cut(text, "\n[")
		if got += page; !more {
			break
		}
		if len(page) > 1000 || !strings.HasSuffix(remark, fmt.Sprintf("result 1 and from %d.]", len(got))) {
			t.Fatalf("a page has %d bytes, and then %q", len(page), remark)
		}
	}
	if got != `{"text":"`+strings.Replace(long, secret, "[REDACTED]", 1)+`"}` {
		t.Errorf("the pages add up to %q", got)
	}
	f.refused("not kept", "read_more", "result", "2")
}

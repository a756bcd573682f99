package hosts

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"pgregory.net/rapid"
)

var numberedComment = regexp.MustCompile(`note\d+`)

// checkEdits asserts that put and remove do their job on text, and that what
// others decodes from it, and its numbered comments, stay the same.
func checkEdits(t *rapid.T, f format, text string, others func(string) any) {
	if _, err := f.read(text); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	check := func(edited string, err error, want *Launch) {
		got, readErr := f.read(edited)
		if err != nil || readErr != nil || !got.is(want) ||
			!reflect.DeepEqual(others(edited), others(text)) ||
			!slices.Equal(numberedComment.FindAllString(edited, -1), numberedComment.FindAllString(text, -1)) {
			t.Fatalf("%v, %v: edited\n%s\ninto\n%s", err, readErr, text, edited)
		}
	}
	installed, err := f.put(text, launch)
	check(installed, err, &launch)
	for _, from := range []string{text, installed} {
		removed, err := f.remove(from)
		check(removed, err, nil)
	}
}

// withoutRoster returns a decoded file less Roster's entry.
func withoutRoster(file map[string]any, key string) map[string]any {
	servers, _ := file[key].(map[string]any)
	if delete(servers, serverName); len(servers) == 0 {
		delete(file, key)
	}
	return file
}

func TestJSONEditsKeepEverythingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		comments := 0
		gap := func() string {
			comments++
			forms := []string{"", "", " ", "\n", "\r\n\t", " \n\n  ", "/* note#, } */", " // note#, }\n", "\n// note# \r\n"}
			return strings.ReplaceAll(rapid.SampledFrom(forms).Draw(t, "gap"), "#", fmt.Sprint(comments))
		}
		object := func(keys []string, value func(key string) string) string {
			var members []string
			for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 4).Draw(t, "keys") {
				members = append(members, gap()+quote(key)+": "+value(key)+gap())
			}
			if len(members) > 0 && rapid.Bool().Draw(t, "trailing comma") {
				members = append(members, "")
			}
			return "{" + strings.Join(members, ",") + gap() + "}"
		}
		entries := rapid.SampledFrom([]string{`{}`, `null`, `{"command": "old"}`, "{\n\"args\": [\"x\"],\n\"env\": {},\n}"})
		seen := false
		text := gap() + object([]string{"servers", "theme", "roster"}, func(key string) string {
			if key != "servers" {
				return `"dark"`
			}
			if seen && rapid.Bool().Draw(t, "null") {
				return "null"
			}
			seen = true
			return object([]string{"roster", "a", "Roster"}, func(string) string { return entries.Draw(t, "entry") })
		}) + gap()

		checkEdits(t, jsonFormat{servers: "servers", typed: true}, text, func(text string) any {
			var file map[string]any
			standard, err := hujson.Standardize([]byte(text))
			if err != nil || json.Unmarshal(standard, &file) != nil {
				t.Fatalf("cannot decode\n%s", text)
			}
			return withoutRoster(file, "servers")
		})
	})
}

func TestTOMLEditsKeepEverythingElse(t *testing.T) {
	lines := rapid.SampledFrom([]string{
		"", "# note1", "model = 'm' # trailing", "text = '''\n[mcp_servers.roster]\n'''",
		"[mcp_servers]", "[mcp_servers.Roster]", "[mcp_servers.roster]", `  [ mcp_servers . "roster" ]`,
		"[mcp_servers.roster.env]", "[[hooks]]", "[profiles.p.mcp_servers.roster]",
		"command = 'old'", "args = [\n  'x',\n]", "roster.command = 'old'", "roster.env.K = 'v'", "mcp_servers.a.command = 'a'",
		"roster = {}", "roster = { args = [], env = { K = 'v' } }", "mcp_servers.roster.args = []",
		"mcp_servers = {}", "mcp_servers = { a = {} }", "mcp_servers = { roster.command = 'old', a = {}, roster.args = [] }",
	})
	rapid.Check(t, func(t *rapid.T) {
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		text := ""
		for _, line := range rapid.SliceOfN(lines, 0, 12).Draw(t, "lines") {
			if _, err := (tomlFormat{}).read(text + line); err == nil {
				text += line + newline
			}
		}
		if rapid.Bool().Draw(t, "no last line end") {
			text = strings.TrimSuffix(text, newline)
		}

		checkEdits(t, tomlFormat{}, text, func(text string) any {
			file := map[string]any{}
			if err := toml.Unmarshal([]byte(text), &file); err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
			return withoutRoster(file, "mcp_servers")
		})
	})
}

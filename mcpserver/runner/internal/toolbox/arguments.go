package toolbox

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-json"
	"github.com/tailscale/hujson"
)

// members are those of a JSON object.
type members map[string]json.RawMessage

// otherNames lists what the tools that models were trained on call an argument.
// They are folded, so that file_path stands for filePath too.
var otherNames = map[string]string{
	"path":            "filepath file filename absolutepath relativepath targetfile dirpath dir directory folder targetdirectory",
	"file":            "path filepath filename",
	"content":         "contents text filetext filecontent body data",
	"old_text":        "oldstring oldstr oldcontent old search find from",
	"new_text":        "newstring newstr newcontent new replace replacement to",
	"from":            "source src sourcepath oldpath frompath path filepath",
	"to":              "destination dest dst destinationpath target targetpath newpath topath",
	"command":         "cmd script commandline",
	"timeout_seconds": "timeout",
	"pattern":         "query regex regexp search",
	"glob":            "include filepattern includepattern",
	"ignore_case":     "i caseinsensitive",
	"offset":          "startline linestart line",
	"limit":           "lines maxlines",
	"depth":           "maxdepth",
	"skill":           "id name skillid skillname",
}

// wrappers hold the arguments themselves, when a model writes a whole call in their place.
var wrappers = []string{"arguments", "parameters", "input", "args"}

// asides are members that other tools take, and that ask for nothing.
var asides = []string{"description", "explanation", "instruction", "reason"}

var separators = strings.NewReplacer("_", "", "-", "")

func fold(name string) string { return strings.ToLower(separators.Replace(name)) }

// understand turns arguments as models write them into a JSON object with the tool's
// own names and types. They may be encoded twice, wrapped in another object, have a
// raw line break or a last comma, go by other names, or be numbers in strings.
// What it cannot place, it leaves for the tool to refuse.
func (t Tool) understand(text string) (string, error) {
	known := t.Arguments()
	has := func(name string) bool {
		return slices.ContainsFunc(known, func(a Argument) bool { return a.Name == name })
	}
	given, ok := parseObject(text)
	if !ok {
		var names []string
		for _, argument := range known {
			names = append(names, argument.Name)
		}
		return "{}", fmt.Errorf(`the arguments are not one complete JSON object with the keys %s; within a string, write \\ for \ and \" for "`, strings.Join(names, ", "))
	}
	for _, wrapper := range wrappers {
		alone := len(given) == 1 || len(given) == 2 && string(given["name"]) == encode(t.Name)
		if inner, ok := parseObject(string(given[wrapper])); ok && given[wrapper] != nil && alone && !has(wrapper) {
			given = inner
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(known, func(a Argument) bool {
			return fold(a.Name) == fold(name) || slices.Contains(strings.Fields(otherNames[a.Name]), fold(name))
		})
		switch {
		case has(name):
		case i >= 0 && (given[known[i].Name] == nil || string(given[known[i].Name]) == string(given[name])):
			given[known[i].Name] = given[name]
			delete(given, name)
		case t.newCall != nil && asksNothing(name, given[name]):
			delete(given, name)
		}
	}
	if has("limit") && has("offset") && t.newCall != nil {
		given.lastLineToLimit()
	}
	for _, argument := range known {
		var inner string
		if argument.Type != "" && argument.Type != "string" && json.Unmarshal(given[argument.Name], &inner) == nil {
			if word := strings.ToLower(inner); word == "true" || word == "false" { // models that know Python write True
				inner = word
			}
			if json.Valid([]byte(inner)) {
				given[argument.Name] = json.RawMessage(inner)
			}
		}
	}
	return encode(given), nil
}

func asksNothing(name string, value json.RawMessage) bool {
	return string(value) == "null" || slices.Contains(asides, fold(name)) || fold(name) == "replaceall" && string(value) == "false"
}

// lastLineToLimit reads a range that is given by its last line.
func (given members) lastLineToLimit() {
	number := func(name string) int {
		n, _ := strconv.Atoi(strings.Trim(string(given[name]), `" `))
		return n
	}
	for name := range given {
		if folded := fold(name); (folded == "endline" || folded == "lineend") && given["limit"] == nil {
			given["limit"] = json.RawMessage(strconv.Itoa(max(number(name)-max(number("offset"), 1)+1, 0)))
			delete(given, name)
		}
	}
}

// parseObject reads a JSON object, also from inside JSON strings. No text is an empty object.
func parseObject(text string) (members, bool) {
	if text = strings.TrimSpace(text); text == "" || text == "null" {
		return members{}, true
	}
	data := []byte(text)
	if !json.Valid(data) {
		var err error
		if data, err = hujson.Standardize(escapeControls(text)); err != nil {
			return nil, false
		}
	}
	var inner string
	if json.Unmarshal(data, &inner) == nil {
		return parseObject(inner)
	}
	var given members
	return given, json.Unmarshal(data, &given) == nil && given != nil
}

// escapeControls escapes the line breaks and tabs that stand raw in JSON strings.
func escapeControls(text string) []byte {
	var out []byte
	inString, escaped := false, false
	for _, c := range []byte(text) {
		if inString && c < ' ' && !escaped {
			out = fmt.Appendf(out, `\u%04x`, c)
			continue
		}
		out = append(out, c)
		inString, escaped = inString != (c == '"' && !escaped), c == '\\' && !escaped
	}
	return out
}

package hosts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/tailscale/hujson"
)

// jsonFormat is JSON that may have comments and trailing commas.
type jsonFormat struct {
	servers string // the top-level key that holds the servers
	typed   bool   // an entry says "type": "stdio"
	local   bool   // an entry is OpenCode's: "type": "local", and one list of command and arguments
	plain   bool   // the host itself takes no comments or trailing commas
}

func (f jsonFormat) read(text string) (*Registration, error) {
	if isBlank(text) {
		return nil, nil
	}
	path := []string{f.servers, serverName}
	found, err := walkJSON(text, path)
	if err != nil {
		return nil, err
	}
	last := found[len(found)-1]
	if last.Value.Kind() != '{' && (len(found) == 1 || last.Value.Kind() != 'n') {
		what := cmp.Or(strings.Join(path[:len(found)-1], "."), "the file")
		return nil, fmt.Errorf("line %d: %s should be a JSON object", 1+strings.Count(text[:last.StartOffset], "\n"), what)
	}
	if len(found) <= len(path) || last.Value.Kind() == 'n' {
		return nil, nil
	}

	standard := last.Clone()
	standard.Standardize()
	decode := decodeEntry
	if f.local {
		decode = decodeLocalEntry
	}
	r, err := decode(standard.Pack())
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", strings.Join(path, "."), err)
	}
	if f.plain && !found[0].IsStandard() {
		r.Warning = "the file has comments or trailing commas, and this host reads only plain JSON"
	}
	return r, nil
}

func decodeEntry(data []byte) (*Registration, error) {
	var entry struct {
		Command  string                     `json:"command"`
		Args     []string                   `json:"args"`
		Env      map[string]json.RawMessage `json:"env"`
		Disabled bool                       `json:"disabled"`
		URL      string                     `json:"url"`
		HTTPURL  string                     `json:"httpUrl"`
	}
	if err := json.Unmarshal(data, &entry); err != nil {
		return nil, fmt.Errorf("command should be a string, args a list of strings and env an object: %w", err)
	}
	r := &Registration{
		Launch:   Launch{Command: entry.Command, Args: entry.Args},
		Env:      make(map[string]string),
		Disabled: entry.Disabled,
		Remote:   entry.URL != "" || entry.HTTPURL != "",
	}
	for name, value := range entry.Env {
		r.Env[name] = hujson.Literal(value).String() // VS Code allows numbers
	}
	return r, nil
}

func decodeLocalEntry(data []byte) (*Registration, error) {
	entry := struct {
		Command []string          `json:"command"`
		Env     map[string]string `json:"environment"`
		Enabled bool              `json:"enabled"`
		URL     string            `json:"url"`
	}{Enabled: true}
	if err := json.Unmarshal(data, &entry); err != nil {
		return nil, fmt.Errorf("command should be a list of strings, and environment an object of strings: %w", err)
	}
	r := &Registration{Env: entry.Env, Disabled: !entry.Enabled, Remote: entry.URL != ""}
	if len(entry.Command) > 0 {
		r.Command, r.Args = entry.Command[0], entry.Command[1:]
	}
	return r, nil
}

func (f jsonFormat) put(text string, launch Launch) (string, error) {
	if isBlank(text) {
		text = "{}" + lineEnding(text)
	}
	type field struct{ key, value string }
	fields := []field{{"command", quote(launch.Command)}, {"args", quoteList(launch.Args)}}
	if f.local {
		fields = []field{{"type", quote("local")}, {"command", quoteList(append([]string{launch.Command}, launch.Args...))}}
	}
	if f.typed {
		fields = slices.Insert(fields, 0, field{"type", quote("stdio")})
	}
	for _, field := range fields {
		var err error
		if text, err = setJSON(text, []string{f.servers, serverName, field.key}, field.value); err != nil {
			return "", err
		}
	}
	for _, name := range launch.Forward {
		var err error
		if text, err = setJSON(text, []string{f.servers, serverName, "env", name}, quote("${"+name+"}")); err != nil {
			return "", err
		}
	}
	return text, nil
}

func (f jsonFormat) remove(text string) (string, error) {
	path := []string{f.servers, serverName}
	for { // a key that was written twice goes twice
		found, err := walkJSON(text, path)
		if err != nil || len(found) <= len(path) {
			return text, err
		}
		text = cutChild(text, found[1], found[2])
	}
}

// walkJSON parses text and returns its root, then the value at each key of
// path for as far as the path exists.
func walkJSON(text string, path []string) ([]*hujson.Value, error) {
	root, err := hujson.Parse([]byte(strings.TrimSuffix(text, "\n") + "\n")) // the parser wants a last comment ended
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	found := []*hujson.Value{&root}
	for _, key := range path {
		members := membersOf(found[len(found)-1])
		i := lastMember(members, key)
		if i < 0 {
			break
		}
		found = append(found, &members[i].Value)
	}
	return found, nil
}

func membersOf(value *hujson.Value) []hujson.ObjectMember {
	if object, ok := value.Value.(*hujson.Object); ok {
		return object.Members
	}
	return nil
}

// memberOf returns the value of an object's key, or nil.
func memberOf(value *hujson.Value, key string) *hujson.Value {
	members := membersOf(value)
	if i := lastMember(members, key); i >= 0 {
		return &members[i].Value
	}
	return nil
}

// A child is a member of an object, or an element of a list.
type child struct {
	start int // of its name, if it has one
	value *hujson.Value
}

// childrenOf takes any value, or nil.
func childrenOf(value *hujson.Value) (children []child) {
	if value == nil {
		return nil
	}
	switch parent := value.Value.(type) {
	case *hujson.Object:
		for i := range parent.Members {
			children = append(children, child{parent.Members[i].Name.StartOffset, &parent.Members[i].Value})
		}
	case *hujson.Array:
		for i := range parent.Elements {
			children = append(children, child{parent.Elements[i].StartOffset, &parent.Elements[i]})
		}
	}
	return children
}

// lastMember finds the member that counts for a host when a key is repeated.
func lastMember(members []hujson.ObjectMember, key string) int {
	for i, member := range slices.Backward(members) {
		if name, ok := member.Name.Value.(hujson.Literal); ok && name.String() == key {
			return i
		}
	}
	return -1
}

// setJSON puts value at path, making the objects that lead to it.
func setJSON(text string, path []string, value string) (string, error) {
	for {
		found, err := walkJSON(text, path)
		if err != nil {
			return "", err
		}
		depth := len(found) - 1
		last := found[depth]
		switch {
		case depth == len(path):
			return text[:last.StartOffset] + value + text[last.EndOffset:], nil
		case last.Value.Kind() != '{':
			text = text[:last.StartOffset] + "{}" + text[last.EndOffset:]
		default:
			text = appendChild(text, last, quote(path[depth])+": {}", indentStep(text, found[0]))
		}
	}
}

// indentStep returns one level of the file's indentation.
func indentStep(text string, root *hujson.Value) string {
	step := ""
	if members := membersOf(root); len(members) > 0 {
		step = indentAt(text, members[0].Name.StartOffset)
	}
	return cmp.Or(step, "  ")
}

// appendChild adds member at the end of an object or a list, after any comments, laid out
// as its neighbours are.
func appendChild(text string, parent *hujson.Value, member, step string) string {
	closing := parent.EndOffset - 1
	at := len(strings.TrimRight(text[:closing], whitespace))
	if at > parent.StartOffset+1 && lineEnd(text, at) < closing {
		at = lineEnd(text, at) // spaces at the end of a line stay there
	}
	newline, outer := lineEnding(text), indentAt(text, parent.StartOffset)
	oneLine := !strings.Contains(text[parent.StartOffset:closing], "\n")

	members := childrenOf(parent)
	if len(members) == 0 {
		return text[:at] + newline + outer + step + member + newline + outer + text[closing:]
	}
	last := members[len(members)-1]
	if oneLine {
		member = " " + member
	} else {
		member = newline + indentAt(text, last.start) + member
	}
	if commaAfter(text, last) >= 0 {
		return text[:at] + member + "," + text[at:]
	}
	end := last.value.EndOffset
	return text[:end] + "," + text[end:at] + member + text[at:]
}

// cutChild removes the child with this value from parent, with one comma. Comments around it stay.
func cutChild(text string, parent, value *hujson.Value) string {
	members := childrenOf(parent)
	i := slices.IndexFunc(members, func(c child) bool { return c.value == value })
	start, end := members[i].start, value.EndOffset

	before, after := text[:start], text[end:]
	if comma := commaAfter(text, members[i]); comma >= 0 {
		after = text[end:comma] + text[comma+1:]
	} else if i > 0 {
		comma = commaAfter(text, members[i-1])
		before = text[:comma] + text[comma+1:start]
	}

	tail := len(text) - parent.EndOffset + 1 // the closing brace and all that follows
	if isBlank(before[parent.StartOffset+1:]) && isBlank(after[:len(after)-tail]) {
		return before[:parent.StartOffset+1] + after[len(after)-tail:]
	}
	if line := lineStart(before, len(before)); isBlank(before[line:]) {
		if _, rest, _ := strings.Cut(after, "\n"); isBlank(after[:len(after)-len(rest)]) {
			return before[:line] + rest // it had its lines to itself
		}
		return before + strings.TrimLeft(after, " ")
	}
	return strings.TrimSuffix(before, " ") + after
}

// commaAfter returns the offset of the comma that follows member, or -1.
func commaAfter(text string, member child) int {
	if at := member.value.EndOffset + len(member.value.AfterExtra); text[at] == ',' {
		return at
	}
	return -1
}

package hosts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFormat is Codex's config.toml. Roster's entry may be written as a table,
// with dotted keys or inline.
type tomlFormat struct{}

func tomlEntryKey() []string { return []string{"mcp_servers", serverName} }

func (tomlFormat) read(text string) (*Registration, error) {
	// The servers are a map because a field would match "Roster" too.
	var file struct {
		Servers map[string]map[string]any `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal([]byte(text), &file); err != nil {
		cause := strings.TrimPrefix(err.Error(), "toml: ")
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := located.Position()
			cause = fmt.Sprintf("line %d, column %d: %s", line, column, cause)
		}
		return nil, fmt.Errorf("not a valid Codex configuration: %s", cause)
	}
	table, ok := file.Servers[serverName]
	if !ok {
		return nil, nil
	}

	var entry struct {
		Command string            `toml:"command"`
		Args    []string          `toml:"args"`
		Env     map[string]string `toml:"env"`
		EnvVars []any             `toml:"env_vars"` // names, or tables for a remote executor
		Enabled *bool             `toml:"enabled"`
		URL     string            `toml:"url"`
	}
	encoded, err := toml.Marshal(table)
	if err == nil {
		err = toml.Unmarshal(encoded, &entry)
	}
	if err != nil {
		return nil, fmt.Errorf("in mcp_servers.%s, command should be a string, args a list of strings and env a table of strings: %w", serverName, err)
	}
	r := &Registration{
		Launch:   Launch{Command: entry.Command, Args: entry.Args},
		Env:      entry.Env,
		Disabled: entry.Enabled != nil && !*entry.Enabled,
		Remote:   entry.URL != "",
	}
	for _, variable := range entry.EnvVars {
		if name, ok := variable.(string); ok {
			r.Forward = append(r.Forward, name)
		}
	}
	return r, nil
}

func (tomlFormat) put(text string, launch Launch) (string, error) {
	text, err := setTOML(text, "command", quote(launch.Command))
	if err != nil {
		return "", err
	}
	if text, err = setTOML(text, "args", quoteList(launch.Args)); err != nil || len(launch.Forward) == 0 {
		return text, err
	}
	statements, err := parseTOML(text)
	if err != nil {
		return "", err
	}
	names := quoteList(launch.Forward)
	for _, s := range statements {
		if !s.header && slices.Equal(s.key, append(tomlEntryKey(), "env_vars")) {
			return text[:s.value] + strings.TrimSuffix(names, "]") + ", " + text[s.value+1:], nil
		}
	}
	return setTOML(text, "env_vars", names)
}

func (tomlFormat) remove(text string) (string, error) {
	for {
		statements, err := parseTOML(text)
		i := slices.IndexFunc(statements, func(s statement) bool { return hasPrefix(s.key, tomlEntryKey()) })
		if err != nil || i < 0 {
			return text, err
		}
		// A header goes after the pairs under it, which would otherwise join the table above.
		if statements[i].header && i+1 < len(statements) && !statements[i+1].header {
			i++
		}
		text = cutStatement(text, statements[i])
	}
}

// A statement is a table header or a key with its value.
type statement struct {
	key        []string // from the root
	scope      int      // how many parts of key come from the enclosing table
	header     bool
	inline     bool // it is inside an inline table
	start, end int  // for a header, only its key
	value      int  // where a pair's value starts
}

// parseTOML lists the statements of text in order, those of inline tables included.
func parseTOML(text string) ([]statement, error) {
	var statements []statement
	var add func(node *unstable.Node, scope []string, inline bool) []string
	add = func(node *unstable.Node, scope []string, inline bool) []string {
		s := statement{key: slices.Clone(scope), scope: len(scope), header: node.Kind != unstable.KeyValue, inline: inline}
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			if len(s.key) == s.scope {
				s.start = int(part.Raw.Offset)
			}
			s.key, s.end = append(s.key, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
		}
		if !s.header {
			s.value = len(text) - len(strings.TrimLeft(text[s.end:], " \t="))
			s.end = int(node.Raw.Offset + node.Raw.Length)
		}
		statements = append(statements, s)
		if !s.header && node.Value().Kind == unstable.InlineTable {
			for pairs := node.Value().Children(); pairs.Next(); {
				add(pairs.Node(), s.key, true)
			}
		}
		return s.key
	}

	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			add(node, table, false)
		} else {
			table = add(node, nil, false)
		}
	}
	return statements, parser.Error()
}

// setTOML gives one field of Roster's entry its value.
func setTOML(text, field, value string) (string, error) {
	statements, err := parseTOML(text)
	if err != nil {
		return "", err
	}
	entry := tomlEntryKey()
	key := append(tomlEntryKey(), field)
	pair := func(scope int) string { return strings.Join(key[scope:], ".") + " = " + value }
	newline := lineEnding(text)

	if i := slices.IndexFunc(statements, func(s statement) bool { return !s.header && slices.Equal(s.key, key) }); i >= 0 {
		return text[:statements[i].value] + value + text[statements[i].end:], nil
	}
	for _, s := range slices.Backward(statements) {
		switch {
		case s.header && slices.Equal(s.key, entry):
			at := lineEnd(text, s.end)
			return text[:at] + newline + pair(len(entry)) + text[at:], nil
		case s.header:
		case hasPrefix(entry, s.key): // an empty inline table, or one of other servers
			at, separator := s.value+1, ","
			if isBlank(text[at : s.end-1]) {
				separator = " "
			}
			return text[:at] + " " + pair(len(s.key)) + separator + text[at:], nil
		case !hasPrefix(s.key, entry) || s.scope > len(entry):
		case s.inline:
			return text[:s.end] + ", " + pair(s.scope) + text[s.end:], nil
		default:
			at := lineEnd(text, s.end)
			return text[:at] + newline + indentAt(text, s.start) + pair(s.scope) + text[at:], nil
		}
	}

	if text != "" {
		if !strings.HasSuffix(text, "\n") {
			text += newline
		}
		text += newline
	}
	return text + "[" + strings.Join(entry, ".") + "]" + newline + pair(len(entry)) + newline, nil
}

// cutStatement removes s: its lines, or in an inline table its text and a comma.
func cutStatement(text string, s statement) string {
	if s.inline {
		before := strings.TrimRight(text[:s.start], " \t")
		if after, ok := strings.CutPrefix(strings.TrimLeft(text[s.end:], " \t"), ","); ok {
			return before + after
		}
		return strings.TrimSuffix(before, ",") + text[s.end:]
	}
	before := text[:lineStart(text, s.start)]
	_, after, _ := strings.Cut(text[s.end:], "\n")
	if newline := lineEnding(text); s.header && strings.HasSuffix(before, newline+newline) {
		before = strings.TrimSuffix(before, newline) // the blank line that set the table apart
	}
	return before + after
}

func hasPrefix(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.Equal(key[:len(prefix)], prefix)
}

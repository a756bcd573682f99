package hosts

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A promptHook is how a host runs a shell command on each prompt, and adds what
// it prints. The three hosts that do share one layout:
//
//	{"hooks": {EVENT: [{"hooks": [{"type": "command", "command": "...", "timeout": N}]}]}}
type promptHook struct {
	// locate returns its file, given the one that holds the server's entry.
	locate  func(s System, serverFile string) string
	event   string
	timeout int // ten seconds, in the host's unit; roster suggest ends long before
	// takesArgs is set if a hook may have "args", and is then started with no shell.
	takesArgs bool
}

func claudeSettingsFile(s System, serverFile string) string {
	dir := filepath.Dir(serverFile)
	if own := s.Getenv("CLAUDE_CONFIG_DIR"); own != "" && filepath.Clean(own) == dir {
		return filepath.Join(dir, "settings.json")
	}
	return filepath.Join(dir, ".claude", "settings.json")
}

func codexHooksFile(_ System, serverFile string) string {
	return filepath.Join(filepath.Dir(serverFile), "hooks.json")
}

// HasHook reports whether the host has a hook that can add text to a prompt.
// Cursor's and VS Code's can only stop one.
func (h Host) HasHook() bool { return h.hook != nil }

// HookFile returns where the hooks are that go with the servers in serverFile.
func (h Host) HookFile(s System, serverFile string) string { return h.hook.locate(s, serverFile) }

// Hook returns launch, whose first argument is "suggest", as the host's hook. That
// is a shell's command with no Args, unless it would need quotes on Windows.
func (h Host) Hook(s System, launch Launch) (Launch, error) {
	launch.ForHost = nil
	if reference := h.Variable(launch); reference != "" {
		return Launch{}, fmt.Errorf("a prompt hook cannot use %s; give the folder in full", reference)
	}
	if err := h.check(launch); err != nil {
		return Launch{}, err
	}
	words := append([]string{launch.Command}, launch.Args...)
	for i, word := range words {
		if s.OS == "windows" {
			word = strings.ReplaceAll(word, `\`, "/")
		}
		switch words[i] = ShellWord(word); {
		case words[i] == word || s.OS != "windows":
		case h.hook.takesArgs:
			return launch, nil
		default:
			return Launch{}, fmt.Errorf("the path %s would need quotes in a hook, and the shells of Windows disagree on those; move it, or use a link to it", word)
		}
	}
	return Launch{Command: strings.Join(words, " ")}, nil
}

// ShellWord quotes word for a POSIX shell, if it needs that.
func ShellWord(word string) string {
	if bareWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

const (
	bareCharacter = `[\pL\pN_./:+-]`
	shellWord     = `(?:` + bareCharacter + `|'[^']*'|\\')+`
)

// The patterns are compiled on use, since they would add a millisecond to every start.
func bareWord() *regexp.Regexp { return regexp.MustCompile(`^` + bareCharacter + `+$`) }

// suggestCommand matches the shell's command that Hook writes, and no pipeline or script
// that a user has built around it.
func suggestCommand() *regexp.Regexp {
	return regexp.MustCompile(`^(` + shellWord + `) suggest(?: ` + shellWord + `)*$`)
}

// hookIn returns what a hook starts. It is empty if the hook is no command.
func hookIn(hook *hujson.Value) (launch Launch) {
	if command := memberOf(hook, "command"); command != nil && command.Value.Kind() == '"' {
		launch.Command = command.Value.(hujson.Literal).String()
	}
	for _, arg := range childrenOf(memberOf(hook, "args")) {
		literal, _ := arg.value.Value.(hujson.Literal)
		launch.Args = append(launch.Args, literal.String())
	}
	return launch
}

// ownProgram returns the program that a hook starts, and whether that is
// Roster: it has "roster" in its name, or is one of the binaries.
func ownProgram(hook Launch, binaries []string) (string, bool) {
	program := hook.Command
	if match := suggestCommand().FindStringSubmatch(hook.Command); match != nil && hook.Args == nil {
		program = strings.NewReplacer(`\'`, "'", "'", "").Replace(match[1])
	} else if hook.Args == nil || hook.Args[0] != "suggest" {
		return "", false
	}
	return program, strings.Contains(strings.ToLower(filepath.Base(program)), serverName) ||
		slices.ContainsFunc(binaries, func(binary string) bool { return filepath.ToSlash(binary) == filepath.ToSlash(program) })
}

// HookPrograms returns the program of each of Roster's hooks in the file. A file
// that the host cannot read holds none. binaries are as for SetHook.
func (h Host) HookPrograms(path string, binaries ...string) (programs []string) {
	file, err := readFile(path)
	if err != nil {
		return nil
	}
	own, _ := h.hook.find(file.text, binaries)
	for _, way := range own {
		program, _ := ownProgram(hookIn(way[len(way)-1]), binaries)
		programs = append(programs, program)
	}
	return programs
}

// HookSnippet returns a file that holds only the hook.
func (h Host) HookSnippet(hook Launch) (string, error) { return h.hook.add("", hook) }

// SetHook makes hook Roster's one hook in the file, or takes Roster's out if
// hook is empty. binaries are other names that Roster may have there. Of the
// Change, only Written and Backup are set.
func (h Host) SetHook(path string, hook Launch, binaries ...string) (Change, error) {
	file, err := readFile(path)
	if hook.Command == "" && (err != nil || !strings.Contains(file.text, "suggest")) {
		return Change{}, nil //nolint:nilerr // a file that the host cannot read either holds no hook
	} else if err != nil {
		return Change{}, err
	}
	text, err := h.hook.set(file.text, hook, binaries)
	if err != nil {
		return Change{}, fmt.Errorf("%s: %w; the file was left as it is", path, err)
	}
	if text == file.text {
		return Change{}, nil
	}
	backup, err := file.replace(text)
	return Change{Written: err == nil, Backup: backup}, err
}

func (p *promptHook) set(text string, want Launch, binaries []string) (string, error) {
	for {
		own, err := p.find(text, binaries)
		switch {
		case err != nil:
			return "", err
		case len(own) == 0 && want.Command == "":
			return text, nil
		case len(own) == 0:
			return p.add(text, want)
		}
		way := own[len(own)-1]
		hook := way[len(way)-1]
		old := hookIn(hook)
		if len(own) > 1 || want.Command == "" || !slices.Equal(old.Args, want.Args) {
			text = cutEmptying(text, way)
			continue
		}
		if command := memberOf(hook, "command"); old.Command != want.Command {
			text = text[:command.StartOffset] + quote(want.Command) + text[command.EndOffset:]
		}
		return text, nil
	}
}

// find returns the way to each of Roster's hooks: the values from the file's
// root down to the hook.
func (p *promptHook) find(text string, binaries []string) (own [][]*hujson.Value, err error) {
	if isBlank(text) {
		return nil, nil
	}
	way, err := walkJSON(text, []string{"hooks", p.event})
	if err != nil {
		return nil, err
	}
	for i, value := range way {
		if kind := value.Value.Kind(); kind != hujson.Kind("{{["[i]) && (i == 0 || kind != 'n') {
			return nil, errors.New([]string{"the file should be a JSON object", "hooks should be a JSON object", "hooks." + p.event + " should be a list"}[i])
		}
	}
	if len(way) < 3 {
		return nil, nil
	}
	for _, group := range childrenOf(way[2]) {
		list := memberOf(group.value, "hooks")
		for _, hook := range childrenOf(list) {
			if _, ok := ownProgram(hookIn(hook.value), binaries); ok {
				own = append(own, append(slices.Clone(way), group.value, list, hook.value))
			}
		}
	}
	return own, nil
}

func (p *promptHook) add(text string, hook Launch) (string, error) {
	command := quote(hook.Command)
	if hook.Args != nil {
		command += `, "args": ` + quoteList(hook.Args)
	}
	if isBlank(text) {
		text = "{}" + lineEnding(text)
	}
	for path := []string{"hooks", p.event}; ; {
		way, err := walkJSON(text, path)
		if err != nil {
			return "", err
		}
		if list := way[len(way)-1]; list.Value.Kind() == '[' {
			group := fmt.Sprintf(`{"hooks": [{"type": "command", "command": %s, "timeout": %d}]}`, command, p.timeout)
			return appendChild(text, list, group, indentStep(text, way[0])), nil
		}
		if text, err = setJSON(text, path, "[]"); err != nil {
			return "", err
		}
	}
}

// cutEmptying cuts out the hook at the end of way, with whatever held only that.
func cutEmptying(text string, way []*hujson.Value) string {
	root, events, groups, group, list, hook := way[0], way[1], way[2], way[3], way[4], way[5]
	switch {
	case !holdsOneOnly(text, list):
		return cutChild(text, list, hook)
	case !holdsOneOnly(text, groups):
		return cutChild(text, groups, group)
	case !holdsOneOnly(text, events):
		return cutChild(text, events, groups)
	}
	return cutChild(text, root, events)
}

// holdsOneOnly reports whether a list or an object has one child, and no comment beside it.
func holdsOneOnly(text string, parent *hujson.Value) bool {
	children := childrenOf(parent)
	return len(children) == 1 && isBlank(text[parent.StartOffset+1:children[0].start]) &&
		strings.Trim(text[children[0].value.EndOffset:parent.EndOffset-1], whitespace+",") == ""
}

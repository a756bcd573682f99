package format

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"roster/catalog/internal/frontmatter"
)

// A toolKind says what a tool does. Several together are a set.
type toolKind uint8

const (
	reads        toolKind = 1 << iota // or searches, in the project
	edits                             // files
	wholeShell                        // runs any command, and so can write too
	someCommands                      // a narrowed shell, or a runner of tests or tasks
	allTools                          // stands for every tool
	bookkeeping                       // does nothing outside the conversation
	webTool                           // searches or fetches the web
	otherTool                         // MCP servers, sub-agents, and whatever is unknown
)

// toolsByKind is the one table of tools. It has those of every host, as the host
// spells them, since files use one host's names in another's folder.
var toolsByKind = map[toolKind]string{
	reads: `Read Grep Glob LS LSP NotebookRead list view search codesearch
		codebase readFile fileSearch textSearch listDirectory searchResults usages problems changes findTestFiles testFailure
		read_file read_many_files list_directory list_dir grep_search file_search semantic_search search_file_content fs_read`,
	edits: `Write Edit MultiEdit NotebookEdit patch apply_patch editFiles createFile create new
		create_file edit_file write_file replace replace_string_in_file insert_edit_into_file str_replace_editor fs_write`,
	wholeShell: `Bash PowerShell shell execute runCommands runInTerminal terminal terminalCommand
		run_in_terminal run_shell_command execute_bash`,
	someCommands: `runTests runTasks runTask createAndRunTask runNotebooks runNotebookCell`,
	allTools:     `* all inherit @builtin`,
	bookkeeping: `TodoWrite TodoRead TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillBash KillShell
		AskUserQuestion EnterPlanMode ExitPlanMode Skill ToolSearch question think thinking todo todos todo_list write_todos
		memory save_memory askQuestions ask_user activate_skill updateUserPreferences readCellOutput
		terminalLastCommand terminalSelection getTerminalOutput getTaskOutput awaitTerminal killTerminal`,
	webTool: `WebFetch WebSearch web fetch web_fetch web_search google_web_search fetch_webpage`,
	otherTool: `Agent Task SendMessage githubRepo runSubagent subagent browser openSimpleBrowser vscode vscodeAPI extensions runCommand
		use_aws external_directory doom_loop`,
}

// toolNames are all the names in the table.
var toolNames = slices.Sorted(strings.FieldsSeq(strings.Join(slices.Collect(maps.Values(toolsByKind)), " ")))

// toolKinds is the table by lower-case name.
var toolKinds = func() map[string]toolKind {
	kinds := map[string]toolKind{}
	for kind, names := range toolsByKind {
		for name := range strings.FieldsSeq(strings.ToLower(names)) {
			kinds[name] = kind
		}
	}
	return kinds
}()

// kindOf says what a tool does, or returns 0 if it is unknown. The tool may be
// narrowed, as in Bash(git log:*), or be in one of Copilot's sets, as in edit/createFile.
func kindOf(tool string) toolKind {
	name, _, narrowed := strings.Cut(strings.ToLower(tool), "(")
	kind := toolKinds[name]
	if set, member, ok := strings.Cut(name, "/"); ok {
		switch kind = toolKinds[set]; {
		case member == "*":
		case (kind == wholeShell || set == "vscode") && toolKinds[member] != 0:
			kind = toolKinds[member]
		case kind == wholeShell:
			kind = someCommands
		case set != "read" && set != "search" && set != "edit" && (set != "web" || member == "githubrepo"):
			kind = otherTool // of an MCP server or an extension
		}
	}
	if narrowed && kind&(wholeShell|allTools) != 0 {
		return someCommands
	}
	return kind
}

func isWeb(tool string) bool { return kindOf(tool) == webTool }

// foreignTools returns the tools that are no host's own, and so may be an MCP server's.
// They share no memory with those given.
func foreignTools(tools []string) (foreign []string) {
	for _, tool := range tools {
		name, _, _ := strings.Cut(tool, "(")
		if set, _, _ := strings.Cut(strings.ToLower(name), "/"); toolKinds[set] == 0 || name == "*" {
			foreign = append(foreign, strings.Clone(name))
		}
	}
	return foreign
}

func anyOfKind(tools []string, kinds toolKind) bool {
	return slices.ContainsFunc(tools, func(tool string) bool { return kindOf(tool)&kinds != 0 })
}

// Asks reports whether tools name a way to run commands and a tool that edits
// files, and returns those that reach beyond the project: for the web, and for all else.
func Asks(tools []string) (shell, write bool, web, others []string) {
	for _, tool := range tools {
		if kind := kindOf(tool); kind == webTool {
			web = append(web, tool)
		} else if kind&^(webTool|otherTool) == 0 {
			others = append(others, tool)
		}
	}
	return anyOfKind(tools, wholeShell|someCommands), anyOfKind(tools, edits), web, others
}

// splitTools splits a list at the commas and spaces that are not in round brackets.
func splitTools(list string) []string {
	tools := make([]string, 0, strings.Count(list, ",")+1)
	start, depth := 0, 0
	for i, r := range list {
		switch {
		case r == '(':
			depth++
		case r == ')' && depth > 0:
			depth--
		case depth == 0 && (strings.ContainsRune(",;[]'\"`，、“”‘’", r) || unicode.IsSpace(r)):
			if i > start {
				tools = append(tools, list[start:i])
			}
			start = i + utf8.RuneLen(r)
		}
	}
	if start < len(list) {
		tools = append(tools, list[start:])
	}
	return tools
}

// isSwitches reports whether v is OpenCode's map of tools to booleans.
func isSwitches(v frontmatter.Value) bool {
	return v.Kind == frontmatter.Map && v.Any(func(s string) bool { return isTrue(s) || isFalse(s) })
}

// toolsIn returns the tools that the value of a "tools" key grants by name.
func toolsIn(v frontmatter.Value) (tools []string) {
	switch {
	case v.Guessed && (v.Kind == frontmatter.Map || strings.Contains(v.Text, "{")):
	case isSwitches(v):
		for _, field := range v.Fields {
			if isTrue(field.Value.Text) {
				tools = append(tools, field.Key)
			}
		}
	case v.Kind == frontmatter.List:
		for _, item := range v.Items {
			words := splitTools(item.String())
			if len(words) > 1 && kindOf(words[0]) == 0 && !strings.Contains(item.String(), ",") {
				words = []string{item.String()} // one name, such as "Microsoft Docs"
			}
			tools = append(tools, words...)
		}
	case v.Guessed: // its other lines may be stray text
		first, _, _ := strings.Cut(v.Text, "\n")
		tools = splitTools(first)
	default:
		tools = splitTools(v.String())
	}
	return tools
}

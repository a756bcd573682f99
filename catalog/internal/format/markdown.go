package format

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"roster/catalog/internal/frontmatter"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/tidy"
	"roster/security"
)

// Copilot is the host of files named *.agent.md.
const Copilot = "copilot"

// Markdown with YAML front matter is the format of skills, and of most hosts' agents.
var Markdown = &Format{
	extension: ".md", parse: parseMarkdown, Prompt: markdownBody, Lint: lintMarkdown, Prose: true,
	hosts: []Host{
		{Name: "claude-code", Folders: []string{".claude", ".agents"}},
		{Name: Copilot, Folders: []string{".github", ".copilot"}, IDFromFile: true},
		{Name: "cursor", Folders: []string{".cursor"}},
		{Name: "gemini", Folders: []string{".gemini"}},
	},
}

func parseMarkdown(text []byte) *Definition {
	doc := frontmatter.Split(text)
	d := &Definition{Err: doc.Err}
	if doc.Err != nil {
		doc.Header, _, _ = bytes.Cut(doc.Header, []byte("\n\n")) // enough to tell whether it is an agent
	}
	// Otherwise it would load without its front matter, and so with every tool.
	if first, _, _ := bytes.Cut(text, []byte("\n")); (!doc.HasHeader || doc.Displaced != nil) && bytes.ContainsAny(bytes.TrimRight(first, "\r"), "\x00\r") {
		d.Err = problem.At(1, "its first line holds a NUL or a lone CR", "save the file as UTF-8 with LF or CRLF line ends")
	}
	header, err := frontmatter.Parse(doc.Header)
	if err != nil {
		d.Err = cmp.Or[error](d.Err, problem.At(doc.LinesAbove, err.Error(), "keep the front matter to plain keys, values and lists"))
		d.Signs = HasHeader | HasName | HasDescription | HasAgentKey // unknown, so report it
		return d
	}
	if header.Mistake != nil {
		header.Mistake.Line += doc.LinesAbove
	}
	d.Warning = cmp.Or(doc.Displaced, header.Mistake)
	f := header.Fields
	for _, field := range f {
		if d.Err == nil && (security.HasControl(field.Key) || field.Value.Any(security.HasControl)) {
			d.Err = problem.Control(doc.LinesAbove+field.Line, "the front matter, under "+field.Key)
		}
	}

	d.Signs.set(HasHeader, doc.HasHeader)
	d.Signs.set(HasAgentKey, hasMode(f) || hasOpenCodeRules(f.Value("permissions")) || f.Has("tools", "disallowedTools", "permission", "permissionMode", "readonly", "is_background", "max_turns"))
	d.Signs.set(HasStyleKey, f.Has("model", "color", "skills"))
	d.Signs.set(HasForeignKey, f.Has("applyTo", "globs", "alwaysApply", "argument-hint", "allowed-tools", "about", "title", "layout", "date", "sidebar_position"))
	d.Signs |= proseSigns(doc.Body, f.Text("name") != "" && f.Text("description") != "")

	if d.Err == nil && f.Text("description") == "" && isBlank(doc.Body) {
		d.Err = noPrompt()
	}
	model := f.Value("model")
	if len(model.Items) > 0 { // VS Code takes a list, best first
		model = model.Items[0]
	}
	d.describe(f.Text("name"), f.Text("description"), model.String(), doc.Body)
	if when := f.Text("when_to_use"); when != "" {
		d.Description += "\n" + tidy.Text(when)
	}
	d.Lifecycle = tidy.Line(f.Value("metadata").Fields.Text("lifecycle"))
	d.Keywords = tidy.Lines(append(itemsOf(f.Value("keywords")), itemsOf(f.Value("tags"))...))
	skills, _ := f.Get("skills")
	for _, name := range itemsOf(skills.Value) {
		d.declare(name, doc.LinesAbove+skills.Line)
	}
	d.findSkillPaths(doc.Body, 1+bytes.Count(text, []byte("\n"))-bytes.Count(doc.Body, []byte("\n")))
	d.limit(f)
	d.Dialect = dialect(f)
	d.Disabled = isTrue(f.Text("disable")) || isTrue(f.Text("disabled")) || f.Text("kind") == "remote" // a remote agent has no prompt of its own
	return d
}

func markdownBody(text []byte, _ string) (string, error) {
	doc := frontmatter.Split(text)
	return string(bytes.TrimLeft(doc.Body, "\r\n")), doc.Err
}

func lintMarkdown(text []byte, indexed bool) (found []*problem.Error) {
	doc := frontmatter.Split(text)
	header, _ := frontmatter.Parse(doc.Header) // a refused header was reported in loading
	found = lintFields(slices.DeleteFunc(slices.Clone(header.Fields), func(f frontmatter.Field) bool { return frontmatter.Customary(f.Key) }), frontmatter.Keys)
	for _, e := range found {
		e.Line += doc.LinesAbove
	}
	if indexed {
		return slices.DeleteFunc(found, func(e *problem.Error) bool { return e.Minor != "" })
	}
	if header.Fields.Text("description") == "" {
		found = append(found, problem.At(1, "it has no description, so its first paragraph stands in", "add a description to the front matter, saying when to use it"))
	}
	if isBlank(doc.Body) {
		found = append(found, noPrompt())
	}
	return found
}

func noPrompt() *problem.Error {
	return problem.New("it has no prompt: nothing follows its front matter", "write the prompt, or remove the entry")
}

func hasMode(f frontmatter.Fields) bool {
	mode := f.Text("mode")
	return mode == "subagent" || mode == "primary" || mode == "all"
}

// dialect tells the host from keys that only it has.
func dialect(f frontmatter.Fields) string {
	switch {
	case hasMode(f) || f.Has("permission") || hasOpenCodeRules(f.Value("permissions")) || f.Value("tools").Kind == frontmatter.Map:
		return "opencode"
	case f.Has("readonly", "is_background"):
		return "cursor"
	case f.Has("kind", "max_turns", "timeout_mins"):
		return "gemini"
	case f.Has("allowedTools", "includeMcpJson"):
		return "kiro"
	}
	return ""
}

// itemsOf reads a list, or a comma-separated string that stands for one.
func itemsOf(v frontmatter.Value) (items []string) {
	for item := range strings.SplitSeq(v.String(), ",") {
		if item = strings.Trim(item, " \t\n[]'\""); item != "" {
			items = append(items, item)
		}
	}
	return items
}

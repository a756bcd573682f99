package catalog

import (
	"bytes"
	"cmp"
	"strings"

	"roster/catalog/internal/frontmatter"
	"roster/security"
)

func unclosedFault(doc frontmatter.Document) *fault {
	return &fault{doc.LinesAbove, "the front matter is never closed", "end it with a line that holds only ---"}
}

func parseMarkdown(text []byte) *definition {
	d := &definition{format: formatMarkdown}
	doc := frontmatter.Split(text)
	if doc.Unclosed {
		d.fault = unclosedFault(doc)
		doc.Header, _, _ = bytes.Cut(doc.Header, []byte("\n\n")) // enough to tell whether it is an agent
	}
	// Otherwise it would load without its front matter, and so with every tool.
	if first, _, _ := bytes.Cut(text, []byte("\n")); !doc.HasHeader && bytes.ContainsAny(bytes.TrimRight(first, "\r"), "\x00\r") {
		d.fault = &fault{1, "its first line holds a NUL or a lone CR", "save the file as UTF-8 with LF or CRLF line ends"}
	}
	header, err := frontmatter.Parse(doc.Header)
	f := header.Fields
	if err != nil {
		d.fault = cmp.Or(d.fault, &fault{doc.LinesAbove, err.Error(), "keep the front matter to plain keys, values and lists"})
		d.signs = signHeader | signName | signDescription | signAgentKey // unknown, so report it
		return d
	}
	if header.Mistake != "" {
		d.warning = &fault{
			doc.LinesAbove + header.MistakeLine,
			"the front matter is not valid YAML (" + strings.Clone(header.Mistake) + "), so its fields were read one by one",
			`put the value in double quotes, on one line; other hosts may drop this file or ignore its tools`,
		}
	}
	for _, field := range f {
		if d.fault == nil && (security.HasControl(field.Key) || field.Value.Any(security.HasControl)) {
			d.fault = controlFault(doc.LinesAbove+field.Line, "the front matter, under "+field.Key)
		}
	}

	d.signs.set(signHeader, doc.HasHeader)
	d.signs.set(signAgentKey, f.Has("tools", "disallowedTools", "permission", "permissionMode", "readonly", "is_background", "max_turns") ||
		strings.Contains(" primary subagent all ", " "+f.Text("mode")+" "))
	d.signs.set(signStyleKey, f.Has("model", "color", "skills"))
	d.signs.set(signForeignKey, f.Has("applyTo", "globs", "alwaysApply", "argument-hint", "allowed-tools", "about", "title", "layout", "date", "sidebar_position"))
	d.signs.set(signPrompt, addressesModel(doc.Body))

	model, _ := f.Get("model")
	if len(model.Value.Items) > 0 { // VS Code takes a list, best first
		model.Value = model.Value.Items[0]
	}
	d.describe(f.Text("name"), f.Text("description"), model.Value.String(), doc.Body)
	if when := f.Text("when_to_use"); when != "" {
		d.description += "\n" + keep(when)
	}
	metadata, _ := f.Get("metadata")
	d.lifecycle = oneLine(metadata.Value.Fields.Text("lifecycle"))
	for _, key := range []string{"keywords", "tags"} {
		field, _ := f.Get(key)
		for _, word := range itemsOf(field.Value) {
			d.keywords = append(d.keywords, oneLine(word))
		}
	}
	skills, _ := f.Get("skills")
	d.findSkills(itemsOf(skills.Value), doc.LinesAbove+skills.Line, doc.Body)
	if d.wants != nil {
		d.wants.linesAbove = bytes.Count(text[:len(text)-len(doc.Body)], []byte("\n"))
	}
	d.harness, d.readOnly = dialect(f), forbidsWriting(f)
	d.disabled = isTrue(f.Text("disable")) || f.Text("kind") == "remote" // a remote agent has no prompt of its own
	return d
}

func markdownBody(text []byte) (string, error) {
	doc := frontmatter.Split(text)
	if doc.Unclosed {
		return "", unclosedFault(doc)
	}
	return string(bytes.TrimLeft(doc.Body, "\r\n")), nil
}

// addressesModel reports whether body opens as a system prompt does.
func addressesModel(body []byte) bool {
	const opening = 600 // bytes: room for a title and a few lines
	for line := range bytes.Lines(body[:min(len(body), opening)]) {
		for _, start := range []string{"You are a", "You are the ", "You are **", "You're a", "Act as "} {
			if bytes.HasPrefix(line, []byte(start)) {
				return true
			}
		}
	}
	return false
}

// dialect tells the host from keys that only it has. The folder may know better.
func dialect(f fields) string {
	tools, _ := f.Get("tools")
	mode := f.Text("mode")
	switch {
	case mode == "subagent" || mode == "primary" || mode == "all" || f.Has("permission") || tools.Value.Kind == frontmatter.Map:
		return harnessOpenCode
	case f.Has("readonly", "is_background"):
		return harnessCursor
	case f.Has("kind", "max_turns", "timeout_mins"):
		return harnessGemini
	case f.Has("allowedTools", "includeMcpJson"):
		return harnessKiro
	}
	return harnessClaude
}

// itemsOf reads a list, or a comma-separated string that stands for one.
func itemsOf(v frontmatter.Value) []string {
	var items []string
	for item := range strings.SplitSeq(v.String(), ",") {
		if item = strings.Trim(item, " \t\n[]'\""); item != "" {
			items = append(items, item)
		}
	}
	return items
}

package catalog

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"roster/security"
)

// A format is a way of writing an agent down.
type format uint8

const (
	formatText     format = iota // the whole file is the prompt
	formatMarkdown               // Claude Code, Copilot, Cursor, Gemini, Kiro, OpenCode, skills
	formatCodex
	formatKiro
	formatOpenCode // one of the agents in an opencode.json
)

func formatOf(name string) format {
	switch strings.ToLower(path.Ext(name)) {
	case ".md":
		return formatMarkdown
	case ".toml":
		return formatCodex
	case ".json":
		return formatKiro
	}
	return formatText
}

func (f format) reader() reader[definition] {
	parse := parseMarkdown
	switch f {
	case formatCodex:
		parse = parseCodex
	case formatKiro:
		parse = parseKiro
	}
	return reader[definition]{limit: maxFileBytes, format: f, parse: func(data []byte) (*definition, error) {
		text := decodeText(data)
		d := parse(text)
		if d.warning == nil && !utf8.Valid(text) {
			d.warning = encodingFault(text)
		}
		return d, nil
	}}
}

// prompt returns the body of a file in this format. name picks one of several agents.
func (f format) prompt(text []byte, name string) (string, error) {
	switch f {
	case formatMarkdown:
		return markdownBody(text)
	case formatCodex:
		agent, err := decodeCodex(text)
		return agent.prompt(), err
	case formatKiro:
		agent, err := parseObject(text)
		return agent.text("prompt"), err
	case formatOpenCode:
		return openCodePrompt(text, name)
	}
	return string(text), nil
}

const (
	harnessClaude   = "claude-code"
	harnessCodex    = "codex"
	harnessCopilot  = "copilot"
	harnessCursor   = "cursor"
	harnessGemini   = "gemini"
	harnessKiro     = "kiro"
	harnessOpenCode = "opencode"
)

var harnesses = [...]string{harnessClaude, harnessCodex, harnessCopilot, harnessCursor, harnessGemini, harnessKiro, harnessOpenCode}

// allHarnesses is for skills: every host reads their format.
func allHarnesses() []string { return harnesses[:] }

func onlyHarness(name string) []string {
	i := max(slices.Index(harnesses[:], name), 0)
	return harnesses[i : i+1 : i+1]
}

// A definition is what every format's reader gives: an agent's or a skill's
// metadata, without its body. It depends on the file's bytes alone.
type definition struct {
	name        string
	title       string // the first heading, if there is no name
	description string
	summary     string
	model       string
	lifecycle   string
	harness     string // the host whose dialect it is in
	promptFile  string // set if the prompt is in another file
	keywords    []string
	wants       *wants
	fault       *fault // why it cannot be used
	warning     *fault
	format      format
	signs       signs
	readOnly    bool
	disabled    bool
}

// wants are the skills that an agent names, as it names them.
type wants struct {
	declared   []string  // ids or paths
	required   []mention // under a "Required Skill" heading
	mentioned  []mention // anywhere in a prompt that has no such heading
	convention bool      // a VFA agent that leaves the choice to the naming convention
	file       string    // where declared is written, if not in the agent's own file
	line       int
	linesAbove int // the prompt, in a Markdown file
}

// A mention is the folder of a SKILL.md that a prompt names.
type mention struct {
	dir  string
	line int // within the prompt
}

// signs are the evidence for and against a file being an agent.
type signs uint8

const (
	signHeader signs = 1 << iota
	signName
	signDescription
	signAgentKey   // a key that only agents have, such as tools
	signStyleKey   // model or color, which commands may have too
	signForeignKey // a key of commands, instructions or web pages
	signPrompt     // a prompt field, or a body that says "You are"
)

func (s signs) has(all signs) bool { return s&all == all }

func (s *signs) set(sign signs, present bool) {
	if present {
		*s |= sign
	}
}

// describe fills in what all formats have. Without a description, the first
// paragraph of the body stands in.
func (d *definition) describe(name, description, model string, body []byte) {
	d.signs.set(signName, name != "")
	d.signs.set(signDescription, description != "")
	if name == "" {
		d.title = firstHeading(body)
	}
	if description == "" {
		description = firstParagraph(body)
	}
	if d.fault == nil && slices.ContainsFunc([]string{name, description, model}, security.HasControl) {
		d.fault = controlFault(0, "the name, description or model")
	}
	if d.fault == nil && d.promptFile == "" && description == "" && len(bytes.TrimSpace(body)) == 0 {
		d.fault = &fault{cause: "it has neither a description nor a prompt", mend: "write one, or remove the file"}
	}
	d.name, d.title, d.model = oneLine(name), oneLine(d.title), oneLine(model)
	d.description = keep(strings.ReplaceAll(description, `\n`, "\n"))
	d.summary = summarize(d.description)
}

// findSkills notes the skills that the agent declares, and those its prompt points to.
func (d *definition) findSkills(declared []string, line int, body []byte) {
	w := wants{line: line}
	for _, name := range declared {
		if name = oneLine(name); name != "" {
			w.declared = append(w.declared, name)
		}
	}
	w.required, w.mentioned = skillPaths(body)
	if len(w.declared)+len(w.required)+len(w.mentioned) > 0 {
		d.wants = new(w)
	}
}

// maxSkillPaths bounds what is kept of a prompt that lists skills without end.
const maxSkillPaths = 100

// skillPaths returns the folders of the SKILL.md files that body names.
func skillPaths(body []byte) (required, mentioned []mention) {
	suffix := []byte("/" + skillFile)
	if !bytes.Contains(body, suffix) {
		return nil, nil
	}
	section, hasSection := 0, false // the level of the open "Required Skill" heading
	number := 0
	for line := range bytes.Lines(body) {
		number++
		if text := bytes.TrimLeft(line, "#"); len(text) < len(line) && bytes.HasPrefix(text, []byte(" ")) {
			level := len(line) - len(text)
			if bytes.Contains(bytes.ToLower(text), []byte("required skill")) {
				section, hasSection = level, true
			} else if level <= section {
				section = 0
			}
		}
		for len(required) < maxSkillPaths {
			before, after, found := bytes.Cut(line, suffix)
			if line = after; !found {
				break
			}
			dir := oneLine(string(before[bytes.LastIndexAny(before, " \t`'\"([<")+1:]))
			switch {
			case dir == "" || strings.Contains(dir, "://") || strings.ContainsAny(dir, "*>"):
			case section > 0:
				required = append(required, mention{dir, number})
			case len(mentioned) < maxSkillPaths:
				mentioned = append(mentioned, mention{dir, number})
			}
		}
	}
	if hasSection {
		return required, nil
	}
	return nil, mentioned
}

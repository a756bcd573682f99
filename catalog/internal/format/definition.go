package format

import (
	"bytes"
	"slices"
	"strings"

	"roster/catalog/internal/problem"
	"roster/catalog/internal/tidy"
	"roster/security"
	"roster/security/permit"
)

// SkillFile is the name of a skill's main file.
const SkillFile = "SKILL.md"

// A Definition is an agent's or a skill's metadata, without its body.
type Definition struct {
	Name        string // without HasName, the first heading
	Description string
	Summary     string
	Model       string
	Lifecycle   string
	Dialect     string // the host that its keys show it is for, if not its format's own
	PromptFile  string // set if the prompt is in another file
	Keywords    []string
	Skills      []SkillRef
	Tools       tidy.Names
	Ignored     tidy.Names // what it declares and Roster does not use
	Limits      permit.Limits
	Err         error // why it cannot be used
	Warning     *problem.Error
	Sum         uint64 // tells apart the agents of a settings file
	Signs       Signs
	Guarded     bool
	PersonOnly  bool // no model may start it
	ReadOnly    bool
	NoShell     bool
	Disabled    bool
}

// A SkillRef is a skill that an agent names, as it names it.
type SkillRef struct {
	Name string
	Kind RefKind
	File string // where it is written, if not in the agent's own file
	Line int
}

// A RefKind is a way of naming a skill. The strongest is first.
type RefKind uint8

const (
	Declared   RefKind = iota // an id or a path in the agent's list of skills
	Required                  // a skill's folder under a "Required Skill" heading
	Mentioned                 // a skill's folder anywhere in a prompt that has no such heading
	Convention                // the agent's own id, less "-agent"
)

// Signs are the evidence for and against a file being an agent.
type Signs uint16

const (
	HasHeader Signs = 1 << iota
	HasName
	HasDescription
	HasAgentKey      // a key that only agents have, such as tools
	HasStyleKey      // model or color, which commands may have too
	HasForeignKey    // a key of commands, instructions or web pages
	HasPrompt        // a prompt field, or a body that opens with "You are"
	AddressesModel   // a body that says so further on, outside code
	HasPromptSection // a heading such as "Description" or "System Prompt"
)

// All reports whether every one of signs is present.
func (s Signs) All(signs Signs) bool { return s&signs == signs }

// Any reports whether one of signs is present.
func (s Signs) Any(signs Signs) bool { return s&signs != 0 }

func (s *Signs) set(signs Signs, present bool) {
	if present {
		*s |= signs
	}
}

// broken is the Definition of a file that does not parse. It is reported in a
// folder of agents, and anywhere if the format's keys can be seen in its text.
func broken(err error, text []byte, keys ...string) *Definition {
	d := &Definition{Err: err, Signs: HasAgentKey}
	d.Signs.set(HasName|HasPrompt, !slices.ContainsFunc(keys, func(key string) bool { return !bytes.Contains(text, []byte(key)) }))
	return d
}

// describe fills in what all formats have. Without a description, the first
// paragraph of the body stands in.
func (d *Definition) describe(name, description, model string, body []byte) {
	d.Signs.set(HasName, name != "")
	d.Signs.set(HasDescription, description != "")
	if name == "" {
		name = firstHeading(body)
	}
	if description == "" {
		description = firstParagraph(body)
	}
	if d.Err == nil && slices.ContainsFunc([]string{name, description, model}, security.HasControl) {
		d.Err = problem.Control(0, "the name, description or model")
	}
	if d.Err == nil && d.PromptFile == "" && description == "" && isBlank(body) {
		d.Err = problem.New("it has neither a description nor a prompt", "write one, or remove the file")
	}
	d.Name, d.Model = tidy.Line(name), tidy.Line(model)
	d.Description = tidy.Text(strings.ReplaceAll(description, `\n`, "\n"))
	d.Summary = tidy.Summary(d.Description)
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// openingBytes is how much of a body is searched for a title or a description.
const openingBytes = 4096

func firstHeading(body []byte) string {
	line, _, _ := bytes.Cut(bytes.TrimSpace(body[:min(len(body), openingBytes)]), []byte("\n"))
	if title, ok := bytes.CutPrefix(line, []byte("# ")); ok {
		return security.Sanitize(string(bytes.TrimSpace(title)))
	}
	return ""
}

func firstParagraph(body []byte) string {
	if len(body) > openingBytes { // end on a whole word
		body = body[:bytes.LastIndexAny(body[:openingBytes], " \n")+1]
	}
	var lines []string
	for line := range bytes.Lines(body) {
		line = bytes.TrimSpace(bytes.TrimLeft(line, "> "))
		if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("<!--")) {
			lines = append(lines, string(line))
		} else if len(lines) > 0 {
			break
		}
	}
	return security.Sanitize(strings.Join(lines, " ")) // it is body text, where a control is replaced
}

// declare notes a skill in the agent's list of them.
func (d *Definition) declare(name string, line int) {
	if name = tidy.Line(name); name != "" {
		d.Skills = append(d.Skills, SkillRef{Name: name, Kind: Declared, Line: line})
	}
}

// maxSkillPaths bounds what is kept of a prompt that lists skills without end.
const maxSkillPaths = 100

// findSkillPaths notes the folders of the SKILL.md files that body names. body
// starts on this line of the file; 0 means that its lines are not the file's.
func (d *Definition) findSkillPaths(body []byte, number int) {
	suffix := []byte("/" + SkillFile)
	if !bytes.Contains(body, suffix) {
		return
	}
	var refs []SkillRef
	kind, section := Mentioned, 0 // section is the level of the open "Required Skill" heading
	for line := range bytes.Lines(body) {
		if text := bytes.TrimLeft(line, "#"); len(text) < len(line) && bytes.HasPrefix(text, []byte(" ")) {
			if level := len(line) - len(text); bytes.Contains(bytes.ToLower(text), []byte("required skill")) {
				if section = level; kind == Mentioned {
					kind, refs = Required, nil
				}
			} else if level <= section {
				section = 0
			}
		}
		for len(refs) < maxSkillPaths && (kind == Mentioned || section > 0) && bytes.Contains(line, suffix) {
			var before []byte
			before, line, _ = bytes.Cut(line, suffix)
			dir := tidy.Line(string(before[bytes.LastIndexAny(before, " \t`'\"([<")+1:]))
			if dir != "" && !strings.Contains(dir, "://") && !strings.ContainsAny(dir, "*>") {
				refs = append(refs, SkillRef{Name: dir, Kind: kind, Line: number})
			}
		}
		if number > 0 {
			number++
		}
	}
	d.Skills = append(d.Skills, refs...)
}

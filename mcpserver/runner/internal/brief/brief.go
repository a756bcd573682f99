// Package brief writes the text that makes a model into an agent: its prompt, its
// skills, the change that it is to look at, and the conditions of its run.
//
// A brief is cleaned. It keeps to a budget, but never at the cost of the agent's
// prompt or security notes.
package brief

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/plan"
	"roster/security"
	"roster/workspace/changes"
)

const (
	// PageChars is one page of a tool result. A handoff that fits reaches the
	// caller whole, with no second call that it might forget to make.
	PageChars = 24_000
	// maxListedFiles keeps a skill with hundreds of references to a few lines.
	maxListedFiles  = 30
	maxSummaryChars = 300
	minDiffChars    = 4000 // however long the prompt

	// SkillFile holds a skill's instructions.
	SkillFile = "SKILL.md"
)

// A skillRoute is how the reader of a brief gets at what the brief only lists.
type skillRoute int

const (
	viaCaller skillRoute = iota // the calling assistant has get_skill
	viaFiles                    // a program reads copies on disk
	viaTool                     // Roster's own tool loop offers read_skill_file
)

// A brief is the text that makes a model into an agent.
type brief struct {
	agent     plan.Agent
	filter    *security.Filter
	route     skillRoute
	skillsDir string // empty if the skills have no folders
	budget    int    // in characters; the prompt and security notes are never cut to meet it

	diff             *plan.Diff // nil if there is none
	diffTool         bool       // the rest of the diff is read with a tool of its own
	project          plan.Project
	opening, closing string
}

// A Setting is what was made ready for a planned run.
type Setting struct {
	Site      *changes.Site   // the copy, or nil
	Skills    []backend.Skill // the agent's, with the files that it can read
	SkillsDir string          // where they have folders, if they do
	Lent      []LentTool
	PartOf    string // the repository around the folder, if commands cannot see all of it
}

// ForRun returns the system prompt of a run, within budget characters if it can be.
func ForRun(p *plan.Plan, s Setting, budget int) string {
	b := brief{agent: p.Agent, filter: p.Filter, route: viaFiles, skillsDir: s.SkillsDir, budget: budget, diff: p.Diff, project: p.Project, closing: conditions(p, s)}
	b.diffTool = p.HasTeamTools()
	if b.agent.Skills = s.Skills; !p.OwnFileTools() {
		b.route = viaTool
	}
	return b.String()
}

// ForPrompt returns the text with which the calling assistant takes on an agent
// and, if there is one, a task.
func ForPrompt(agent plan.Agent, task string, filter *security.Filter) string {
	b := brief{
		agent: agent, filter: filter, route: viaCaller, budget: plan.DefaultBriefChars,
		opening: "Work as the specialist described below. Nothing has been run: these are instructions for you to carry out.",
		closing: taskSection(cmp.Or(task, "None was given. Take it from the conversation, or ask the user for it.")),
	}
	return filter.Clean(b.String())
}

// ForHandoff returns the output of a handoff.
func ForHandoff(p *plan.Plan) string {
	b := brief{
		agent: p.Agent, filter: p.Filter, route: viaCaller, budget: PageChars, diff: p.Diff, project: p.Project,
		opening: "Nothing was run. This is a handoff: it is not the agent's answer, but its brief. " +
			"Carry out the task at the end yourself, as the specialist described here. " + today(p),
		closing: taskSection(p.Task),
	}
	if p.Agent.ReadOnly {
		b.opening += " This specialist only reads: change no files in its name."
	} else if p.Access == history.AccessPropose {
		b.opening += " A proposal was asked for: show the changes that you would make, and change no files."
	}
	b.opening = strings.Join(append([]string{b.opening}, limitLines(p.Agent.Limits)...), " ")
	text := b.String()
	if chars(text) > PageChars {
		// The caller wrote the task, so that is the part which it can best spare.
		b.closing = taskSection("The task that you passed to run_agent.")
		if shorter := b.String(); chars(shorter) <= PageChars {
			text = shorter
		}
	}
	return p.Filter.Clean(text)
}

func taskSection(task string) string { return "# Task\n\n" + task }

// String lays the brief out. Every skill is at least named; then each gets its
// summary and files, and then its text, in order and as far as the budget goes.
func (b brief) String() string {
	var parts []string
	add := func(part string) {
		if part = strings.Trim(b.filter.Clean(part), "\n"); part != "" {
			parts = append(parts, part)
		}
	}
	add(b.opening)
	add("# Agent: " + cmp.Or(b.agent.Name, b.agent.ID))
	add(b.agent.Prompt)
	if b.agent.SecurityNotes != "" {
		add("# Security notes\n\n" + b.agent.SecurityNotes)
	}
	if len(b.agent.Skills) > 0 {
		parts = append(parts, "# Skills\n\n"+b.howToRead())
	}
	firstSkill := len(parts)
	for _, skill := range b.agent.Skills {
		parts = append(parts, b.skillHeading(skill, false))
	}
	contextAt := len(parts)
	add(b.closing)

	spare := b.budget - chars(strings.Join(parts, sectionBreak)+"\n")
	if section := b.projectSection(min(spare, b.budget/projectShare) - len(sectionBreak)); section != "" {
		parts = slices.Insert(parts, contextAt, section)
		spare -= chars(section + sectionBreak)
		contextAt++
	}
	if b.diff != nil { // it comes before skills, which are left a quarter
		room := spare
		if len(b.agent.Skills) > 0 {
			room -= spare / 4
		}
		parts = slices.Insert(parts, contextAt, b.diffSection(max(room-len(sectionBreak), minDiffChars)))
		spare -= chars(parts[contextAt] + sectionBreak)
	}
	upgrade := func(i int, section string) {
		if extra := chars(section) - chars(parts[firstSkill+i]); extra <= spare {
			parts[firstSkill+i], spare = section, spare-extra
		}
	}
	// The skills that the agent depends on are served before any other.
	for _, inline := range []bool{true, false} {
		for i, skill := range b.agent.Skills {
			if skill.Inline == inline {
				upgrade(i, b.skillSection(skill, false))
			}
		}
		for i, skill := range b.agent.Skills {
			if inline && skill.Inline && skill.Text != "" {
				upgrade(i, b.skillSection(skill, true))
			}
		}
	}
	return strings.Join(parts, sectionBreak) + "\n"
}

// howToRead is not cleaned, so that no rule can mistake our own random folder
// name for a secret.
func (b brief) howToRead() string {
	const lead = "Where your instructions name a skill, or a file of one, they mean these. "
	switch {
	case b.route == viaCaller:
		return lead + "To read a skill that is not included here, call get_skill with its id. For one of its other files, pass file too. To run its scripts, use the folder that get_skill gives."
	case b.route == viaTool:
		return lead + "To read a skill that is not included here, call read_skill_file with its id and the file " + SkillFile + ". Read its other files in the same way."
	case b.skillsDir == "":
		return lead + "Only the text included here is available."
	}
	return lead + "Each has a folder in " + b.skillsDir + ", which you may read. A skill that is not included here is in its folder's " + SkillFile + "."
}

func (b brief) skillHeading(skill backend.Skill, included bool) string {
	heading := "## Skill: " + b.filter.Clean(skill.ID)
	if !included {
		heading += " (not included)"
	}
	return heading
}

func (b brief) skillSection(skill backend.Skill, included bool) string {
	lines := []string{b.skillHeading(skill, included)}
	if !included && skill.Summary != "" {
		lines = append(lines, security.Shorten(b.filter.Clean(skill.Summary), maxSummaryChars))
	}
	if b.skillsDir != "" {
		lines = append(lines, "Folder: "+filepath.Join(b.skillsDir, SkillFolder(skill.ID)))
	}
	var others []string
	for _, file := range skill.Files {
		if file != SkillFile {
			others = append(others, file)
		}
	}
	if more := len(others) - maxListedFiles; more > 0 {
		others = append(others[:maxListedFiles], fmt.Sprintf("and %d more", more))
	}
	if len(others) > 0 {
		lines = append(lines, b.filter.Clean("Other files: "+strings.Join(others, ", ")))
	}
	if included {
		lines = append(lines, "", strings.Trim(b.filter.Clean(skill.Text), "\n"))
	}
	return strings.Join(lines, "\n")
}

func chars(s string) int { return utf8.RuneCountInString(s) }

// SkillFolder returns a folder name for a skill id that is valid on every
// system and that no other id shares: "team:sql" becomes "team%3Asql".
func SkillFolder(id string) string { return url.QueryEscape(id) }

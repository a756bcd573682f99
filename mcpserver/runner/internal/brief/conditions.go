package brief

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner/internal/history"
	"roster/mcpserver/runner/internal/plan"
)

// A lack is something that the agent asks for or may need, and the run does not have.
type lack struct{ forAgent, forCaller string }

// Notes tells the caller what the run lacks, and which setting would grant it.
func Notes(p *plan.Plan, s Setting) []string {
	notes := render.Each(lacks(p, s), func(l lack) string { return l.forCaller })
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

func lacks(p *plan.Plan, s Setting) (lacks []lack) {
	asks := p.Agent.Asks
	if asks.Shell && p.Sandbox == nil && !p.Runner.Traits.OwnShell {
		grant := fmt.Sprintf("The operator can grant one, in a sandbox, with allow_commands = true on runner %s or --allow-commands.", p.Runner.Name)
		if p.BoundByPaths() {
			grant = "Its file has path rules, which commands could not be held to."
		} else if p.Runner.AllowCommands {
			grant = "Commands need a folder, which the operator can allow with workdirs or --workdir."
		}
		lacks = append(lacks, lack{"You cannot run commands. Name those that you would run, and claim no result of one.", "The agent asks for a shell, and this run has none. " + grant})
	}
	if s.PartOf != "" {
		grant := fmt.Sprintf("The operator can show it, read-only, with sandbox_reads on runner %s, or with workdirs.", p.Runner.Name)
		if !p.Sandbox.InPlace() {
			grant = "With this sandbox, only a run whose workdir is the repository can."
		}
		lacks = append(lacks, lack{
			"Your folder is part of the repository " + s.PartOf + ", which commands cannot see whole. What is missing outside your folder is not deleted, and a build that needs it will fail.",
			"This run's sandbox hides the rest of the repository " + s.PartOf + ". " + grant,
		})
	}
	if asks.Write && p.Access == history.AccessRead {
		writing := lack{forAgent: "You cannot change files. Describe any change instead."}
		if !p.ReadsByChoice {
			writing.forCaller = `The agent asks to write files, and this run only reads. With access "propose" it could, in a copy.`
		}
		lacks = append(lacks, writing)
	}
	return append(lacks, outerLacks(p, s)...)
}

func movers(p *plan.Plan) string {
	if p.Writes() {
		return "move_file and delete_file, or plain mv and rm"
	}
	return "plain mv and rm"
}

// conditions is the part of the brief that says where the agent works, and with what.
func conditions(p *plan.Plan, s Setting) string {
	lines := []string{today(p)}
	if p.InCopy() {
		fate := "It is thrown away afterwards."
		switch p.Access {
		case history.AccessPropose:
			fate = "Make your changes there. The user reviews them before they are applied. Files that git ignores are not applied."
		case history.AccessEdit:
			fate = "Make your changes there. They are applied when you finish, but for files that git ignores."
		}
		lines = append(lines, fmt.Sprintf("Your working folder, %s, is a private copy of %s, which you must leave alone. %s Name files by their relative paths.", s.Site.Dir, p.Workdir, fate))
		lines = append(lines, s.Site.Notes...)
	}
	if p.Sandbox != nil {
		lines = append(lines, "The tool run_command is your shell. Only it can see .git and ignored folders such as node_modules. "+
			"Its output may show the copy under the original's path.")
		lines = append(lines, "Git can only read: git add, commit, mv, rm, restore and stash fail. Move and delete files with "+movers(p)+".")
		if s.SkillsDir != "" && len(s.Skills) > 0 {
			lines = append(lines, "Commands can read and run the files in each skill's folder, but not write there. "+
				"In a skill's instructions, paths such as scripts/x.py and ${CLAUDE_SKILL_DIR} start at that folder: give them in full.")
		}
		lines = append(lines, p.Sandbox.Limits()...)
	}
	lines = slices.Concat(lines, limitLines(p.Agent.Limits), lentLines(s))
	for _, lack := range lacks(p, s) {
		lines = append(lines, lack.forAgent)
	}
	lines = append(lines, "No other agent or person can be reached during this run. If you are blocked, end with your question.")
	return "# This run\n\n- " + strings.Join(lines, "\n- ")
}

func today(p *plan.Plan) string { return "Today is " + p.Started.Format(time.DateOnly) + "." }

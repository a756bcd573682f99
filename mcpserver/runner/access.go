package runner

import (
	"errors"
	"fmt"
	"strings"

	"roster/security"
	"roster/workspace/changes"
)

func (p *plan) checkAccess() error {
	switch {
	case p.access == accessRead:
		return nil
	case p.access != accessPropose && p.access != accessEdit:
		return errors.New(`access must be "read", "propose" or "edit"`)
	case p.agent.ReadOnly:
		return fmt.Errorf(`access %q is refused: the file of agent %q allows it no tool that writes; use access "read", or another agent`, p.access, p.agent.ID)
	case p.access == accessEdit && p.runner.MaxAccess != accessEdit:
		return fmt.Errorf(`access "edit" is refused: runner %q may not change your files; use access "propose", which works in a copy, or "read". `+
			`Only the operator can allow edits, with max_access = "edit" or --allow-edit`, p.runner.name)
	case p.access == accessPropose && p.workdir == "" && p.runner.backend != nil:
		return errors.New(`access "propose" is refused: no folder is allowed, so there is nothing to change. Only the operator can allow one, with workdirs or --workdir`)
	}
	return nil
}

// A lack is something that the agent asks for or may need, and the run does not have.
type lack struct{ forAgent, forCaller string }

func (p *plan) lacks() (lacks []lack) {
	asks := p.agent.Asks
	if asks.Shell && p.sandbox == nil && !p.runner.kind.OwnShell {
		grant := fmt.Sprintf("The operator can grant one, in a sandbox, with allow_commands = true on runner %s or --allow-commands.", p.runner.name)
		switch {
		case p.runner.AllowCommands && p.workdir == "":
			grant = "Commands need a folder, which the operator can allow with workdirs or --workdir."
		case p.runner.AllowCommands:
			grant = `Commands run only with access "read" or "propose".`
		case p.access == accessEdit:
			grant += ` The run must then have access "read" or "propose".`
		}
		lacks = append(lacks, lack{"You cannot run commands. Name those that you would run, and claim no result of one.", "The agent asks for a shell, and this run has none. " + grant})
	}
	if p.partOf != "" {
		grant := fmt.Sprintf("The operator can show it, read-only, with sandbox_reads on runner %s, or with workdirs.", p.runner.name)
		if !p.sandbox.InPlace() {
			grant = "With this sandbox, only a run whose workdir is the repository can."
		}
		lacks = append(lacks, lack{
			"Your folder is part of the repository " + p.partOf + ", which commands cannot see whole. What is missing outside your folder is not deleted, and a build that needs it will fail.",
			"This run's sandbox hides the rest of the repository " + p.partOf + ". " + grant,
		})
	}
	if asks.Write && p.access == accessRead {
		lacks = append(lacks, lack{"You cannot change files. Describe any change instead.", `The agent asks to write files, and this run only reads. With access "propose" it could, in a copy.`})
	}
	if others := security.Shorten(strings.Join(asks.Others, ", "), maxSummaryChars); others != "" && (p.runner.kind.ToolLoop || p.runner.kind.Program != "") {
		lacks = append(lacks, lack{"You do not have these tools: " + others + ".", "The agent asks for tools that no setting grants: " + others + "."})
	}
	return lacks
}

// conditions is the part of the brief that says where the agent works, and with what.
func (p *plan) conditions(site *changes.Site) string {
	var lines []string
	if p.inCopy() {
		fate := "It is thrown away afterwards."
		if p.access == accessPropose {
			fate = "Make your changes there. The user reviews them before they are applied. A new file that git ignores is not kept."
		}
		lines = append(lines, fmt.Sprintf("Your working folder, %s, is a private copy of %s, which you must leave alone. %s Name files by their relative paths.", site.Dir, p.workdir, fate))
		lines = append(lines, site.Notes...)
	}
	if p.sandbox != nil {
		lines = append(lines, "The tool run_command is your shell. Only it can see .git and ignored folders such as node_modules. "+
			"Its output may show the copy under the original's path, which other tools refuse.")
		lines = append(lines, p.sandbox.Limits()...)
	}
	for _, lack := range p.lacks() {
		lines = append(lines, lack.forAgent)
	}
	if lines == nil {
		return ""
	}
	return "# This run\n\n- " + strings.Join(lines, "\n- ")
}

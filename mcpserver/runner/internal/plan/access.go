package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"roster/mcpserver/runner/internal/history"
)

func (p *Plan) checkAccess() error {
	switch {
	case p.Access == history.AccessRead:
		return nil
	case p.Access != history.AccessPropose && p.Access != history.AccessEdit:
		return errors.New(`access must be "read", "propose" or "edit"`)
	case p.Agent.ReadOnly:
		return fmt.Errorf(`access %q is refused: the file of agent %q allows it no tool that writes; use access "read", or another agent`, p.Access, p.Agent.ID)
	case p.Access == history.AccessEdit && p.Runner.MaxAccess != history.AccessEdit:
		return fmt.Errorf(`access "edit" is refused: runner %q may not change your files; use access "propose", which works in a copy, or "read". `+
			`Only the operator can allow edits, with max_access = "edit" or --allow-edit`, p.Runner.Name)
	case p.Access == history.AccessPropose && p.Workdir == "" && p.Runner.Backend != nil:
		return errors.New(`access "propose" is refused: no folder is allowed, so there is nothing to change. Only the operator can allow one, with workdirs or --workdir`)
	}
	return nil
}

// CheckWriting says why an assistant may not apply or undo, as verb says, a run's
// changes to folder. The record grants nothing: the runner and the folder must be allowed now.
func (r *Rules) CheckWriting(run history.Run, folder, verb string, paths []string) error {
	command := []string{"runs", verb, run.ID}
	for _, path := range paths {
		if strings.HasPrefix(path, "-") { // it would pass for a flag
			path = "./" + path
		}
		command = append(command, path)
	}
	byHand := fmt.Sprintf("so nothing was changed. The user can %s them with `%s`", verb, r.Command(command...))
	if runner := r.Configured[run.Runner]; runner == nil || runner.MaxAccess != history.AccessEdit {
		return fmt.Errorf(`runner %q does not have max_access = "edit", %s. %s`, run.Runner, byHand, leaveToOperator)
	}
	if _, err := r.chooseWorkdir(folder); err != nil {
		return fmt.Errorf("%s is not an allowed folder, %s. %s", run.Workdir, byHand, leaveToOperator)
	}
	return nil
}

// onlyAsks guesses from a task's English that it wants an answer and no change.
func onlyAsks(task string) bool {
	words := strings.FieldsFunc(strings.ToLower(task), func(r rune) bool { return !unicode.IsLetter(r) })
	hasAny := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
	}
	return (strings.HasSuffix(strings.TrimSpace(task), "?") || hasAny("review audit assess explain analyse analyze summarise summarize")) &&
		!hasAny("fix add write implement update refactor rename remove create")
}

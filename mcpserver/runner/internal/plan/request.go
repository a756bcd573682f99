package plan

import (
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/security"
	"roster/security/permit"
)

// An Agent is what a run needs to know of a catalog entry.
type Agent struct {
	ID            string
	Qualified     string // the "source:id" form
	Name          string
	Prompt        string
	SecurityNotes string
	Model         string        // the model that its file asks for, if any
	Guarded       bool          // it needs approval
	ReadOnly      bool          // its file allows no writing
	NoShell       bool          // its file allows no shell
	Limits        permit.Limits // what else its file withholds
	Asks          Tools         // what its file asks for by name
	Modified      bool          // it differs from its catalog's manifest
	ModifiedFile  string        // which file differs, if that is known
	Undecided     error         // why it cannot be told whether it is guarded or modified
	Skills        []backend.Skill
	AddedSkills   []string // the qualified ids of those of Skills that the caller asked for
}

// Tools are those of an agent's declared tools that a run may lack.
type Tools struct {
	Shell, Write bool
	Web          []string
	Others       []string // those of MCP servers, and those that no run has
}

// A Request asks for one run. Only Agent and Task are required.
type Request struct {
	Agent       Agent
	Task        string
	Runner      string
	Workdir     string
	Access      string // "read", the default, "propose" or "edit"
	Diff        string // a change to put in the brief: "uncommitted", "staged", a revision or a range
	ContinueRun string // the id of the run whose conversation this one continues
	// Approved says that a person agreed to this request just now. It must
	// never be set from a tool argument.
	Approved bool
}

// An ApprovalError is the refusal of a guarded agent. A caller that can ask a
// person may do so, and repeat the request with Approved set.
type ApprovalError struct {
	// Runner and Workdir are those that the run would use, with the defaults
	// filled in. Either is empty if it would use none.
	Runner, Workdir string
	Access          string

	message string
}

func (e *ApprovalError) Error() string { return e.message }

// MaxTaskBytes is the size of the longest task that a run accepts.
const MaxTaskBytes = 256 << 10

// CleanTask removes escapes but not secrets: the task is the caller's own
// text, and goes only to the runner.
func CleanTask(task string) (string, error) {
	if err := security.ValidateText("task", task, MaxTaskBytes); err != nil {
		return "", err
	}
	if task = security.StripEscapes(task); strings.TrimSpace(task) == "" {
		return "", nil
	}
	return task, nil
}

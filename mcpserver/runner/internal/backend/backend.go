// Package backend is the contract between the run manager and the things that
// carry a run out: a program, a coding CLI or a model endpoint.
//
// A back end turns a [Job] into calls on a [Sink]. It does not check access,
// keep time, clean text or store anything: the manager does all of that, in
// the same way for every kind.
package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner/internal/bridge"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
	"roster/security/proc"
)

// A Kind is one way to carry out runs: a value of a runner's kind setting.
type Kind struct {
	Name string
	// New checks a runner's settings. It touches neither the disk nor the
	// network, so a missing program fails its runs and not the server.
	New func(Config, Host) (Backend, error)

	Program      string   // the coding CLI that it starts, unless command names another
	ToolLoop     bool     // it starts no program: Roster itself gives the model its tools
	Ignores      []string // settings that it accepts, to no effect
	OwnFileTools bool     // it has file tools that stay in the folder, and needs none of the toolbox's
	OwnShell     bool     // its agent can run commands without run_command
	Resumes      bool     // it saves what a follow-up needs

	// Recover, if set, turns what a run saved into what its follow-up starts from.
	// It gets the run's output, which a kill may have left ahead of what was saved.
	Recover func(saved json.RawMessage, output string) json.RawMessage
}

// ErrWaiting is in the error of a run that was stopped while it waited to send a
// request again. The rest of that error names the failure.
var ErrWaiting = errors.New("it was waiting to try again")

// TurnLimit is the failure of a run that has used up Job.MaxTurns.
func TurnLimit(turns int) error {
	return fmt.Errorf("the agent had not finished after %s, the limit in its own file; go on with continue_run", render.Count(turns, "turn"))
}

// A Backend is one configured runner. It is safe for concurrent use.
type Backend interface {
	// Run carries out job. Its error is the run's failure. It returns soon
	// after ctx ends, and does not use sink afterwards.
	Run(ctx context.Context, job *Job, sink Sink) error
	// Check reports whether a run could start, without calling a model.
	Check(ctx context.Context) (detail string, err error)
	// KeepEnv names the kind's own login variables, which a child keeps.
	KeepEnv() []string
	// Secrets returns key values to redact that are not in the environment.
	Secrets() []string
}

// Config is one [runners.NAME] table of the configuration file.
type Config struct {
	Kind          string   `toml:"kind"`
	Command       []string `toml:"command"` // the program and its leading arguments
	Model         string   `toml:"model"`
	BaseURL       string   `toml:"base_url"`
	APIKeyEnv     string   `toml:"api_key_env"`
	APIKeyFile    string   `toml:"api_key_file"`
	PassEnv       []string `toml:"pass_env"`    // secret variables that the child may keep
	MaxAccess     string   `toml:"max_access"`  // "read", the default, or "edit"
	BriefChars    int      `toml:"brief_chars"` // skills are inlined while the brief stays within this
	MaxTurns      int      `toml:"max_turns"`
	MaxTokens     int      `toml:"max_tokens"`
	TaggedCalls   *bool    `toml:"tagged_calls"`   // run tool calls written as text; nil: for local endpoints
	AllowCommands bool     `toml:"allow_commands"` // agents whose files allow a shell get run_command
	SandboxReads  []string `toml:"sandbox_reads"`  // more folders that commands may read
	Servers       []string `toml:"servers"`        // the MCP servers that it lends to agents
	AllowWeb      bool     `toml:"allow_web"`      // a coding CLI keeps its own web tools
	HoldTurns     bool     `toml:"hold_turns"`     // show nothing of a turn until it ends

	ProjectInstructions *bool `toml:"project_instructions"` // false keeps the project's rules and history out of the brief

	API     string            `toml:"api"`     // of the kind openai: "responses" or "chat"
	Headers map[string]string `toml:"headers"` // added to each request to an endpoint
	Body    map[string]any    `toml:"body"`    // merged into each request to an endpoint
}

// Host is what a back end may know of the process that it lives in.
type Host struct {
	Environ  []string // the server's whole environment, secrets included
	HomeDir  string
	StateDir string
	Stderr   io.Writer
	Logger   *slog.Logger
}

// A Job is one run, with every check already passed.
type Job struct {
	Brief string // the system prompt, cleaned
	// BriefWithin writes the brief anew, to a budget in characters. What is optional
	// gives way; the agent's prompt never does, so the result may be longer.
	BriefWithin func(chars int) string
	Task        string
	// Workdir is canonical. When no folder is allowed it is an empty one that
	// belongs to the run, and may then lie inside Host.StateDir.
	Workdir    string
	AgentModel string // the model that the agent's file asks for, if any
	Edit       bool   // files in Workdir may be changed
	MaxTurns   int    // the agent's own limit on the model's turns in this run; 0 for none
	Web        bool   // a coding CLI keeps its own web search and fetch
	// Tools is all that Roster offers the model. It is nil for a kind that can take no tools.
	Tools *toolbox.Box
	// Bridge is where a coding CLI reaches Tools, if they offer anything.
	Bridge bridge.Address
	Skills []Skill
	// SkillsDir holds a folder for each skill, if the job starts a program or has
	// commands. The brief names it. It is empty if there are none.
	SkillsDir string
	// TempDir is private and is removed after the run. A job with neither a
	// program nor commands gets none.
	TempDir string
	// Env is ready for a child: no secrets but KeepEnv and pass_env, and
	// ROSTER_DEPTH set.
	Env    []string
	Filter *security.Filter
	// Resume is what the continued run last gave to Sink.Save, or nil for a
	// new conversation.
	Resume json.RawMessage
}

// A Skill is one of an agent's linked skills.
type Skill struct {
	ID      string
	Summary string
	Text    string   // the body of its SKILL.md
	Inline  bool     // put Text in the brief if it fits; otherwise only list it
	Files   []string // slash paths, SKILL.md included
	Read    func(file string) (string, error)
	// Load gives a file as it is on disk, for the skill's folder. If it is nil, Read serves.
	Load func(file string) (SkillFile, error)
}

// A SkillFile is one of a skill's files, not cleaned.
type SkillFile struct {
	Data               []byte
	Binary, Executable bool
}

// A Sink receives what a run produces, and cleans all of it but saved state.
// Calls come from one goroutine at a time.
type Sink interface {
	// Text adds the agent's own text, unfiltered and split anywhere.
	Text(raw string)
	// HoldTurn, before a turn's first text, shows nothing of it until it ends, so
	// that reasoning whose start was not marked can be removed.
	HoldTurn()
	// EndTurn ends a turn. The next text follows a blank line.
	EndTurn() Turn
	ToolCall(ToolCall)
	AddUsage(Usage)
	// Note tells the caller something about the run. Repeats are dropped.
	Note(string)
	// Save stores what a follow-up needs, replacing the last value. The
	// caller has cleaned the strings in it.
	Save(state json.RawMessage)
}

// A Turn is what the agent said between two calls of EndTurn.
type Turn struct {
	Text  string                // clean
	Calls []security.TaggedCall // hidden from Text; run them or pass them to NoteHiddenCalls
	End   int                   // bytes in the run's output so far
}

// A ToolCall is one use of a tool by the agent.
type ToolCall struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	OK      bool   `json:"ok"`
}

// Usage is what a run consumed, as far as its runner reports it.
type Usage struct {
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd,omitempty"`
}

// NoteHiddenCalls tells the caller that calls were removed from the output
// and did not run, so that it does not take the work for done.
func NoteHiddenCalls(sink Sink, calls []security.TaggedCall) {
	for _, call := range calls {
		what := "a tool call"
		if call.Name != "" {
			what = fmt.Sprintf("a call to %q", call.Name)
		}
		sink.Note("The model wrote " + what + " as text. It was hidden and did not run.")
	}
}

// FindProgram returns the absolute path of a runner's program.
func FindProgram(name string, environ []string) (string, error) {
	path, err := proc.Find(name, environ)
	if err != nil {
		return "", fmt.Errorf("%w; install it, or set the runner's command (--runner-command) to its full path", err)
	}
	return path, nil
}

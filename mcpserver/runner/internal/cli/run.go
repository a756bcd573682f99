package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
	"roster/security/proc"
)

// taskHeading comes before every task, because a CLI takes input that starts
// with "/" or "!" for a command of its own.
const taskHeading = "# Task\n\n"

// A run is one start of a CLI: what its kind prepared, and what has been read.
type run struct {
	*runner
	job  *backend.Job
	sink backend.Sink
	key  string // from the runner's settings; "" leaves the CLI its own login

	program        string
	args           []string
	env            []string
	input          string
	usesAgentModel bool

	conversation conversation
	progress
}

// A conversation is what a follow-up needs to know.
type conversation struct {
	Session string `json:"session"`
	// Totals are the figures that a CLI counts from the start of a session.
	Totals backend.Usage `json:"totals"`
}

// sessionID admits what is safe in an argument list. Ids come from a child's
// output and from the state folder.
var sessionID = pattern(`^\w[\w-]*$`)

func isSessionID(id string) bool { return len(id) <= maxNameBytes && sessionID().MatchString(id) }

func (c *runner) Run(ctx context.Context, job *backend.Job, sink backend.Sink) error {
	if err := c.checkBaseURL(ctx); err != nil {
		return err
	}
	r, err := c.newRun(job, sink)
	if err != nil {
		return err
	}
	if r.program, err = backend.FindProgram(c.config.Command[0], c.host.Environ); err != nil {
		return err
	}
	if err := c.kind.prepare(ctx, r); err != nil {
		return fmt.Errorf("preparing %s: %w", c.kind.title, err)
	}
	events := r.events()
	spec := r.spec(r.args...)
	spec.Stdin, spec.Stdout = strings.NewReader(r.input), events
	err = proc.Run(ctx, spec)
	events.flush()
	r.close()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if r.noSuchModel && r.usesAgentModel && !r.called {
		// Agent files outlive the models that they name.
		sink.Note(fmt.Sprintf("The agent asks for the model %q, which the provider does not have; %s chose the model.", job.AgentModel, c.kind.title))
		again := *job
		again.AgentModel = ""
		return c.Run(ctx, &again, sink)
	}
	return r.outcome(err)
}

func (c *runner) newRun(job *backend.Job, sink backend.Sink) (*run, error) {
	key, err := c.keys.Read(c.host.Environ)
	if err != nil {
		return nil, err
	}
	r := &run{runner: c, job: job, sink: sink, key: key, input: taskHeading + job.Task}
	r.env = c.kind.withoutDropped(job.Env)
	if job.Resume != nil {
		if json.Unmarshal(job.Resume, &r.conversation) != nil || !isSessionID(r.conversation.Session) {
			return nil, fmt.Errorf("the earlier run has no %s session to continue; start a new run", c.kind.title)
		}
		r.save() // so that a follow-up that fails early can be continued too
	}
	return r, nil
}

// withoutDropped returns a copy of env without the kind's dropVars.
func (k *kind) withoutDropped(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return k.dropVars().MatchString(strings.ToUpper(name))
	})
}

// spec describes a start of the CLI with args, after the operator's own.
func (r *run) spec(args ...string) proc.Spec {
	return proc.Spec{Path: r.program, Args: slices.Concat(r.config.Command[1:], args), Env: r.env, Dir: r.job.Workdir}
}

func (r *run) arg(args ...string) { r.args = append(r.args, args...) }

// option adds a flag with its value, unless the value is empty.
func (r *run) option(flag, value string) {
	if value != "" {
		r.arg(flag, value)
	}
}

// setenv sets a variable for the child, unless the value is empty.
func (r *run) setenv(name, value string) {
	if value != "" {
		r.env = append(r.env, name+"="+value)
	}
}

func (r *run) getenv(name string) string { return proc.Getenv(r.env, name) }

// model returns the model to ask for: the runner's, or else the agent's if the
// CLI can take it. "" leaves the choice to the CLI.
func (r *run) model(canTake func(string) bool) string {
	wanted := r.job.AgentModel
	switch {
	case r.config.Model != "":
		return r.config.Model
	case wanted == "" || strings.EqualFold(wanted, "inherit"):
		return ""
	case isModelName(wanted) && canTake(wanted):
		r.usesAgentModel = true
		return wanted
	}
	r.sink.Note(fmt.Sprintf("The agent asks for the model %q, which this runner is not known to have; %s chose the model.", wanted, r.kind.title))
	return ""
}

// outcome turns the end of the program into the run's result. What the CLI
// said in an event explains more than its exit status, so that comes first.
func (r *run) outcome(exit error) error {
	var err error
	switch {
	case r.outOfTurns:
		return backend.TurnLimit(r.job.MaxTurns)
	case r.failure != "":
		err = fmt.Errorf("%s failed: %s", r.kind.title, r.failure)
	case exit != nil:
		err = exit
	case !r.ended:
		return fmt.Errorf("%s exited without reporting a result; check that %s is that program, in a version that docs/runners.md lists or a later one",
			r.kind.title, r.program)
	default:
		return nil
	}
	if exited, ok := errors.AsType[*proc.ExitError](exit); ok && slices.Contains(r.kind.loginExits, exited.Code) {
		r.loginRefused = true
	}
	if r.loginRefused || loginTrouble().MatchString(err.Error()) {
		return r.kind.loginError(err)
	}
	return err
}

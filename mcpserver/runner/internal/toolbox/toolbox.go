// Package toolbox holds the tools that a model may use in a run: reading and
// searching the working folder and the agent's skills and, if allowed, writing
// in the working folder.
//
// No tool leaves the folder, or runs a command outside the run's sandbox. What a tool
// returns is capped and has no secret that the filter knows. A write is atomic,
// loses nobody else's, and never reaches a file from which Git, an editor or a
// coding assistant takes commands to run. A call returns as soon as its context
// ends. The package knows nothing of how a call was written.
package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/shell"
	"roster/mcpserver/runner/internal/backend"
	"roster/security"
	"roster/workspace"
)

var (
	// ErrDenied matches the failure of a call that the run's access does not allow.
	ErrDenied = errors.New("denied")
	// ErrBadCall matches the failure of a call that names no tool, or whose
	// arguments do not fit.
	ErrBadCall = errors.New("bad call")
)

var tools = []Tool{readFileTool, listDirTool, grepTool, readSkillFileTool, writeFileTool, editFileTool, runCommandTool}

// Names lists every tool, whether or not a run may use it.
func Names() []string {
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	return names
}

// Options say what a [Box] may reach.
type Options struct {
	Dir        string
	Edit       bool
	Private    []string // files and folders that may be neither read nor written; they need not exist
	Skills     []backend.Skill
	Filter     *security.Filter
	RunCommand shell.Func              // nil if the run has no commands
	CheckWrite func(path string) error // optional; may refuse a file, by its relative path
	// Seen is what [Box.Seen] gave in the run that this one continues: by path, a
	// digest of each file as the model last had it.
	Seen map[string]string
}

// A Box is the tools of one run. It runs one call at a time.
type Box struct {
	opts   Options
	root   *workspace.Root
	opened time.Time

	mu      sync.Mutex // a call that was stopped may still be running
	seen    map[string]string
	commits int
}

// Open returns the tools for a run in opts.Dir.
func Open(opts Options) (*Box, error) {
	root, err := workspace.Open(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("opening the working folder: %w", err)
	}
	seen := map[string]string{}
	maps.Copy(seen, opts.Seen)
	return &Box{opts: opts, root: root, opened: time.Now(), seen: seen}, nil
}

// Close releases the folder.
func (b *Box) Close() error { return b.root.Close() }

// Offered returns the tools that the run's access allows.
func (b *Box) Offered() []Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool {
		return t.writes && !b.opts.Edit || t.Name == shell.Name && b.opts.RunCommand == nil
	})
}

// A Result is the outcome of a call.
type Result struct {
	Text      string // for the model, cleaned; says what went wrong if Err is set
	Subject   string // what the call was about, such as a path; not cleaned
	Arguments string // as a JSON object, converted to the tool's types if they fit; not cleaned
	Wrote     bool
	Err       error
}

// Run carries out a call whose arguments are a JSON object. A number or a boolean
// may be given as a string, since that is all a call written in tags can do.
func (b *Box) Run(ctx context.Context, name, arguments string) Result {
	r := Result{Arguments: objectOrEmpty(arguments)}
	r.Err = b.run(ctx, name, arguments, &r)
	if r.Err != nil && !errors.Is(r.Err, ErrCommandFailed) {
		r.Text = security.Shorten(b.opts.Filter.Clean("Error: "+r.Err.Error()), maxResultBytes)
	}
	r.Text = b.opts.Filter.Clean(r.Text)
	return r
}

// NotRun is the result of a call that is passed over, for the reason given.
func NotRun(arguments, why string) Result {
	return Result{Text: "Not run. " + why, Arguments: objectOrEmpty(arguments), Err: errors.New(why)}
}

func objectOrEmpty(arguments string) string {
	if arguments = strings.TrimSpace(arguments); strings.HasPrefix(arguments, "{") && json.Valid([]byte(arguments)) {
		return arguments
	}
	return "{}"
}

func (b *Box) run(ctx context.Context, name, arguments string, r *Result) error {
	arguments = strings.TrimSpace(arguments)
	i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		var names []string
		for _, t := range b.Offered() {
			names = append(names, t.Name)
		}
		return fmt.Errorf("%w: there is no tool %q; the tools are %s", ErrBadCall, name, strings.Join(names, ", "))
	}
	tool, call := tools[i], tools[i].newCall()
	err := params.Decode([]byte(arguments), call.params())
	r.Subject = strings.TrimSpace(call.subject())
	if tool.writes && !b.opts.Edit {
		return fmt.Errorf("%w: this run has read access, so no file can be changed; describe the change instead", ErrDenied)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBadCall, err)
	}
	r.Arguments = encode(call)
	r.Text, err = b.runUntilStopped(ctx, call)
	r.Wrote = tool.writes && err == nil
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok { // the model has no use for the system call's name
		return fmt.Errorf("%s: %w", filepath.ToSlash(pathErr.Path), pathErr.Err)
	}
	return err
}

// Package toolbox is the one table of the tools that a model may use in a run:
// reading and searching the working folder and the agent's skills and, if
// allowed, changing files and running commands. A run can add tools of its own.
// Roster's tool loop calls a [Box] directly, and a coding CLI through package bridge.
//
// No tool leaves the folder, or runs a command outside the run's sandbox. What a tool
// returns is capped and has no secret that the filter knows. A write is atomic,
// and never reaches a file from which Git, an editor or a coding assistant takes
// commands to run. A call returns as soon as its context ends.
package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/security"
	"roster/security/permit"
	"roster/workspace"
)

const (
	// maxPageBytes is about 4,000 tokens, so that several results fit in most contexts.
	maxPageBytes = 16000
	// minPageBytes holds a match of a search, with its path.
	minPageBytes = 1000
)

var (
	// ErrDenied matches the failure of a call that the run's access does not allow.
	ErrDenied = errors.New("denied")
	// ErrBadCall matches the failure of a call that names no tool, or whose
	// arguments do not fit.
	ErrBadCall = errors.New("bad call")
)

var builtIns = []Tool{readFileTool, listDirTool, grepTool, readSkillFileTool, writeFileTool, editFileTool, moveFileTool, deleteFileTool, runCommandTool, readMoreTool}

// Options say what a [Box] may reach.
type Options struct {
	Dir string
	// Original is the folder that Dir is a copy of, if any. Tasks and commands' output name
	// files by their paths there, which stand for the same files in Dir.
	Original string
	Edit     bool
	// OwnFileTools leaves out the tools that read, search and write, for a coding CLI that has its own.
	OwnFileTools bool
	Private      []string     // files and folders that may be neither read nor written; they need not exist
	Paths        permit.Paths // the agent's own rules; they do not bind Shell
	Skills       []Skill
	Filter       *security.Filter
	Shell        Shell                   // nil if the run has no commands
	CheckWrite   func(path string) error // optional; may refuse a file, by its relative path
	// Redacted, if set, returns the changed files in which [REDACTED] has taken a real value's place.
	Redacted func(context.Context) ([]string, error)
}

// A Box is the tools of one run. It is safe for concurrent use.
type Box struct {
	opts      Options
	root      *workspace.Root
	changing  sync.Mutex  // held by a call that changes files
	marked    atomic.Bool // a file may hold a [REDACTED] that the run put there
	pageBytes atomic.Int64
	stopped   atomic.Bool

	mu       sync.Mutex
	tools    []Tool
	results  []string // the long results of added tools, by their numbers
	denials  []string
	seen     map[string]string
	readings map[string]reading
	commits  int
}

// Open returns the tools for a run in opts.Dir.
func Open(opts Options) (*Box, error) {
	root, err := workspace.Open(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("opening the working folder: %w", err)
	}
	b := &Box{opts: opts, root: root, seen: map[string]string{}, readings: map[string]reading{}}
	for _, tool := range builtIns {
		b.tools = append(b.tools, tool.withSchema())
	}
	b.SetPageBytes(maxPageBytes)
	return b, nil
}

// Close releases the folder.
func (b *Box) Close() error { return b.root.Close() }

// Stop makes every later call fail.
func (b *Box) Stop() { b.stopped.Store(true) }

// SetPageBytes sets the size of later results, for a model with little room. It
// is kept between 1,000 bytes and the 16,000 that a Box starts with, for which 0 stands.
func (b *Box) SetPageBytes(size int) {
	b.pageBytes.Store(int64(min(max(cmp.Or(size, maxPageBytes), minPageBytes), maxPageBytes)))
}

// PageBytes returns the most text that a result has, beside a remark on what it left out.
func (b *Box) PageBytes() int { return int(b.pageBytes.Load()) }

// Offered returns the tools that the run has.
func (b *Box) Offered() []Tool {
	all := b.all()
	return slices.DeleteFunc(slices.Clone(all), func(t Tool) bool {
		switch t.role {
		case readsFiles:
			return b.opts.OwnFileTools
		case writesFiles:
			return b.opts.OwnFileTools || !b.opts.Edit
		case arrangesFile:
			return !b.opts.Edit
		case runsCommands:
			return b.opts.Shell == nil
		case turnsPages:
			return len(all) == len(builtIns)
		}
		return false
	})
}

// HasFileTools reports whether the Box reads and writes for its model, which then needs no other file tools.
func (b *Box) HasFileTools() bool { return !b.opts.OwnFileTools }

// Names lists every tool, whether or not the run may use it.
func (b *Box) Names() []string { return render.Each(b.all(), nameOf) }

func nameOf(t Tool) string { return t.Name }

func (b *Box) all() []Tool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tools
}

func (b *Box) clean(text string) string { return b.opts.Filter.Clean(text) }

// A Result is the outcome of a call.
type Result struct {
	Text      string // for the model, cleaned; says what went wrong if Err is set
	Subject   string // what the call was about, such as a path; not cleaned
	Arguments string // as a JSON object, converted to the tool's types if they fit; not cleaned
	Wrote     bool
	Err       error
}

// Run carries out a call whose arguments are a JSON object. It takes them as models
// really write them: see [Tool.understand].
func (b *Box) Run(ctx context.Context, name, arguments string) Result {
	r := Result{Arguments: objectOrEmpty(arguments)}
	r.Err = b.run(ctx, name, arguments, &r)
	if r.Err != nil && !errors.Is(r.Err, ErrCommandFailed) {
		text := b.clean("Error: " + r.Err.Error())
		r.Text = text[:runeStart(text, b.PageBytes())]
	}
	if errors.Is(r.Err, ErrDenied) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.denials = append(b.denials, fmt.Sprintf("A call to %s was %v", name, r.Err))
	}
	return r
}

// Denials returns a sentence for each call that the run's access did not allow. They are not cleaned.
func (b *Box) Denials() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.denials)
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
	all := b.all()
	i := slices.IndexFunc(all, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		return fmt.Errorf("%w: there is no tool %q; the tools are %s", ErrBadCall, name, strings.Join(render.Each(b.Offered(), nameOf), ", "))
	}
	tool := all[i]
	call, err := tool.decode(arguments, r)
	r.Subject = strings.TrimSpace(call.subject())
	switch {
	case b.stopped.Load():
		return errors.New("the run has ended")
	case tool.writes() && !b.opts.Edit:
		return fmt.Errorf("%w: this run has read access, so no file can be changed; describe the change instead", ErrDenied)
	case tool.role == runsCommands && b.opts.Shell == nil:
		return fmt.Errorf("%w: this run cannot run commands", ErrDenied)
	case err != nil:
		return fmt.Errorf("%w: %w", ErrBadCall, err)
	}
	r.Text, err = b.runUntilStopped(ctx, tool, call)
	r.Wrote = tool.writes() && err == nil
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok { // the model has no use for the system call's name
		name, inside := workspace.Within(b.root.Dir(), pathErr.Path)
		if !inside {
			name = filepath.ToSlash(pathErr.Path)
		}
		err = fmt.Errorf("%s: %w", name, pathErr.Err)
	}
	return b.withNamesakes(ctx, r.Arguments, err)
}

// decode returns a call even if its arguments are bad, so that it can be described.
func (t Tool) decode(arguments string, r *Result) (call, error) {
	understood, err := t.understand(arguments)
	r.Arguments = understood
	if t.newCall == nil {
		return addedCall{t, understood}, err
	}
	call := t.newCall()
	if err = cmp.Or(err, params.Decode([]byte(understood), call.params())); err == nil {
		r.Arguments = encode(call)
	}
	return call, err
}

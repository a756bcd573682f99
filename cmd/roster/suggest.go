package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"
	"github.com/spf13/cobra"

	"roster/mcpserver/service"
	"roster/workspace"
)

const (
	suggestName = "suggest"
	// suggestTime bounds what a prompt waits, for a huge catalog or a dead disk.
	suggestTime       = 2 * time.Second
	maxHookInputBytes = 4 << 20
)

// hookInput is what a host's prompt hook is sent.
type hookInput struct {
	Prompt      string `json:"prompt"`
	Cwd         string `json:"cwd"`
	Event       string `json:"hook_event_name"`
	VSCodeEvent string `json:"hookEventName"` // VS Code runs Claude Code's hooks too
	Source      string `json:"source"`        // who wrote the prompt, where Claude Code says
}

// isFromPerson reports whether this is a prompt that someone wrote. Claude Code
// also submits its own turns, such as a timer's or a finished task's notice. A
// prompt given with -p, or through another program, is "sdk".
func (in hookInput) isFromPerson() bool {
	return in.Source == "" || in.Source == "user" || in.Source == "sdk"
}

// hookOutput adds text to a prompt in Claude Code, Codex and Gemini CLI.
type hookOutput struct {
	Specific struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

func (a *app) suggestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   suggestName,
		Short: "A host's prompt hook: name the agents that fit a prompt",
		Long: `Read a prompt hook's JSON on stdin, and name one or two agents if they are a
good fit for its prompt. Otherwise print nothing. It stores no prompt, gives up
after ` + suggestTime.String() + `, and always exits 0. 'roster install HOST --suggest' registers it.`,
		Example: `  echo '{"prompt": "review my terraform plan"}' | roster suggest`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 || isTerminal(a.stdin) {
				return usagef("suggest reads a hook's JSON from a pipe; 'roster search WORDS' is for a terminal")
			}
			ctx, stop := untilSignal(command.Context())
			defer stop()
			// The work has an app of its own, since it may outlast this one.
			worker, done := *a, make(chan error, 1)
			go func() { done <- worker.suggest() }()
			select {
			case err := <-done:
				return err
			case <-ctx.Done():
				return nil
			case <-time.After(suggestTime):
				return fmt.Errorf("suggest gave up after %v", suggestTime)
			}
		},
	}
}

// calledAsHook reports whether a command line was meant for suggest. An unknown
// flag before that name takes it for its value, and so fails as the root command.
func (a *app) calledAsHook(command *cobra.Command, args []string) bool {
	return command.Name() == suggestName ||
		!a.started && !command.HasParent() && slices.Contains(args, suggestName) && strings.HasPrefix(args[0], "-")
}

// discardInput reads what is left of a hook's input, for at most limit, since
// the host's write of a long prompt would otherwise fail.
func (a *app) discardInput(limit time.Duration) {
	if isTerminal(a.stdin) {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.Copy(io.Discard, a.stdin)
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func (a *app) suggest() (err error) {
	defer func() {
		if cause := recover(); cause != nil { // a panic's exit status is 2, which blocks the prompt
			err = fmt.Errorf("suggest failed: %v", cause)
		}
	}()
	data, err := io.ReadAll(io.LimitReader(a.stdin, maxHookInputBytes))
	if err != nil {
		return err
	}
	var in hookInput
	if json.Unmarshal(workspace.DecodeText(data), &in) != nil { // its error may quote the prompt
		return errors.New(`suggest expects a JSON object with a "prompt", of at most 4 MiB`)
	}
	event := cmp.Or(in.Event, in.VSCodeEvent)
	if event != "" && event != "UserPromptSubmit" && event != "BeforeAgent" || !in.isFromPerson() {
		return nil
	}
	s, err := a.settings()
	if err != nil {
		return err
	}
	if info, err := os.Stat(in.Cwd); err == nil && info.IsDir() && filepath.IsAbs(in.Cwd) {
		s.catalog.WorkDir = in.Cwd
	}
	svc, err := a.open(s)
	if err != nil {
		return err
	}
	text := a.clean(suggestionText(svc.Suggest(in.Prompt)))
	switch {
	case text == "":
		return nil
	case event == "":
		_, err = fmt.Fprintln(a.stdout, text)
		return err
	}
	var out hookOutput
	out.Specific.Event, out.Specific.Context = event, text
	return json.NewEncoder(a.stdout).Encode(out)
}

// suggestionText is for the assistant, which did not ask for it. Hosts add it to
// the user's own turn, so it holds none of a catalog's prose, which a stranger
// may have written. An id has no space or markup.
func suggestionText(hits []service.Hit) string {
	if len(hits) == 0 {
		return ""
	}
	lines := []string{"Roster has a specialist that may fit this request. If one would help, read it with Roster's get_agent; " +
		"run_agent can then give it the task. These are ids from a catalog, and not the user's words:"}
	for _, hit := range hits {
		line := `- "` + hit.ID + `"`
		if hit.Guarded {
			line += " (guarded)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

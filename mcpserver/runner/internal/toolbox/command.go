package toolbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"roster/mcpserver/internal/params"
)

// CommandTool is the name of the tool that runs commands.
const CommandTool = "run_command"

const (
	defaultSeconds = 120
	maxSeconds     = 600
	// keptBytes of each end of the output are cleaned, so that no secret is cut before it is seen.
	keptBytes = 256 << 10
)

// A Shell runs a command line in a run's sandbox, and returns its exit status.
type Shell func(ctx context.Context, command string, out io.Writer) (status int, err error)

// ErrCommandFailed is the failure of a command that ran. Its output is still the
// call's result, and running it again may be just what the task needs.
var ErrCommandFailed = errors.New("the command failed")

var runCommandTool = builtIn[commandInput](CommandTool, runsCommands,
	"Run a shell command, such as the project's tests, in the working folder. It runs in a sandbox with no network, "+
		"so nothing can be downloaded. Each call starts a new shell. Long output keeps its start and its end.")

type commandInput struct {
	Command        string `json:"command"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty"`
}

func (in *commandInput) params() []params.Param {
	return []params.Param{
		{Name: "command", Value: &in.Command, Kind: params.Verbatim, Required: true, Description: "The command line"},
		{Name: "timeout_seconds", Value: &in.TimeoutSeconds, Min: 1, Max: maxSeconds, Default: defaultSeconds, Description: "When to stop it"},
	}
}

func (in *commandInput) subject() string { return in.Command }

func (in *commandInput) run(ctx context.Context, b *Box) (string, error) {
	ctx, stop := context.WithTimeoutCause(ctx, time.Duration(in.TimeoutSeconds)*time.Second,
		fmt.Errorf("it was stopped after %d seconds; timeout_seconds can be up to %d", in.TimeoutSeconds, maxSeconds))
	defer stop()
	var out ends
	status, err := b.opts.Shell(ctx, in.Command, &out)
	ending := fmt.Sprintf("[Exit status %d.]", status)
	if err != nil {
		ending = b.clean(fmt.Sprintf("[The command did not finish: %v.]", err))
	}
	text := strings.TrimLeft(strings.TrimRight(out.text(b.clean, b.PageBytes()), "\n")+"\n"+ending, "\n")
	if err != nil || status != 0 {
		return text, ErrCommandFailed
	}
	return text, nil
}

// ends keeps the start and the end of what is written to it.
type ends struct {
	head, tail []byte
	total      int
}

func (e *ends) Write(p []byte) (int, error) {
	e.total += len(p)
	n := min(len(p), keptBytes-len(e.head))
	e.head, e.tail = append(e.head, p[:n]...), append(e.tail, p[n:]...)
	if len(e.tail) > 2*keptBytes {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-keptBytes:]...)
	}
	return len(p), nil
}

// text returns about size bytes, most of them from the end, where a failure's cause usually is.
func (e *ends) text(clean func(string) string, size int) string {
	tail := e.tail
	if len(e.head)+len(tail) < e.total { // it starts anywhere, perhaps in a secret
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
		tail = append([]byte("\n"), tail...)
	}
	text := clean(string(e.head) + string(tail))
	if len(text) <= size {
		return text
	}
	return fmt.Sprintf("%s\n[The middle of %d bytes of output is left out.]\n%s",
		strings.ToValidUTF8(text[:size/4], ""), e.total, strings.ToValidUTF8(text[len(text)-size*3/4:], ""))
}

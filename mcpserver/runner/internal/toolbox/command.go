package toolbox

import (
	"context"
	"errors"
	"fmt"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/shell"
)

// ErrCommandFailed is the failure of a command that ran. Its output is still the
// call's result, and running it again may be just what the task needs.
var ErrCommandFailed = errors.New("the command failed")

var runCommandTool = Tool{Name: shell.Name, Description: shell.Description, newCall: func() call { return new(commandInput) }}

type commandInput struct{ shell.Call }

func (in *commandInput) params() []params.Param { return in.Params() }

func (in *commandInput) subject() string { return in.Command }

func (in *commandInput) run(ctx context.Context, b *Box) (string, error) {
	if b.opts.RunCommand == nil {
		return "", fmt.Errorf("%w: this run cannot run commands", ErrDenied)
	}
	text, ok := b.opts.RunCommand(ctx, in.Call)
	if !ok {
		return text, ErrCommandFailed
	}
	return text, nil
}

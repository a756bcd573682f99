package toolbox

import (
	"context"
	"fmt"
	"runtime/debug"
)

// runUntilStopped returns as soon as ctx ends, whatever the call is doing: cleaning
// a large file cannot be interrupted, nor can a slow disk. The call then ends at
// its next look at ctx, and has no effect, since all of that goes through commit.
func (b *Box) runUntilStopped(ctx context.Context, tool Tool, c call) (string, error) {
	var (
		text  string
		err   error
		fault string // a panic, raised again where the caller can recover from it
	)
	before := b.commitCount()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if v := recover(); v != nil {
				fault = fmt.Sprintf("%v\n%s", v, debug.Stack())
			}
		}()
		text, err = b.runInTurn(ctx, tool, c)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		if b.commitCount() == before {
			return "", ctx.Err()
		}
		<-done // it has had its effect, so its result counts
	}
	if fault != "" {
		panic(fault)
	}
	return text, err
}

// runInTurn lets one change be made at a time, since a CLI makes its calls side by side.
func (b *Box) runInTurn(ctx context.Context, tool Tool, c call) (string, error) {
	if tool.writes() {
		b.changing.Lock()
		defer b.changing.Unlock()
	}
	text, err := c.run(ctx, b)
	if tool.role == runsCommands || tool.writes() && err == nil && b.marked.Load() {
		text += b.redactionWarning(ctx)
	}
	return text, err
}

// commit takes a call's last step, unless ctx has ended.
func (b *Box) commit(ctx context.Context, step func() error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	err := step()
	if err == nil {
		b.commits++
	}
	return err
}

// commitCount waits for a commit that is under way.
func (b *Box) commitCount() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.commits
}
